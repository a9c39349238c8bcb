"""A tokenizer as the user names it: a SPEC is a name, a name and an argument, or a file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Any, Union

from vocabbridge.core import settings
from vocabbridge.core.bundle import Bundle, change_each
from vocabbridge.core.errors import ArgumentError, VocabError, prefix_errors
from vocabbridge.core.notes import Note, refuse_differences
from vocabbridge.core.subwords import MARKINGS, marking_of
from vocabbridge.core.vocab import Vocab, id_table, relabelled
from vocabbridge.core.wording import examples, printable, short_repr
from vocabbridge.tokenizing import bert, from_settings, tokenizer_json
from vocabbridge.tokenizing.languages import with_moses_options
from vocabbridge.tokenizing.missing import function_step
from vocabbridge.tokenizing.opennmt_transforms import in_recorded_chain
from vocabbridge.tokenizing.steps import (
    GLUONNLP,
    Step,
    is_uncased,
    lower_casing_note,
    stored_steps,
    stored_tokenizer,
    with_steps,
    with_stored,
)
from vocabbridge.tokenizing.table import KINDS, kind_of, named_step
from vocabbridge.tokenizing.text_handling import TextEncoder
from vocabbridge.tokenizing.tokenizer import found_tokenizer, tokenizer_of

Spec = Union[str, "os.PathLike[str]", Callable[[str], Iterable[str]]]
Specs = Union[Spec, Iterable[Spec]]

# The right model gives all of the smaller table but its special tokens and a few fillers.
_LEAST_SHARED = 0.8
_LARGEST_FILE = 2**28
_FILES = "a SentencePiece model, subword-nmt codes, GPT-2 merges or a tokenizer.json"


def with_specs(
    vocab: Vocab,
    specs: Specs,
    notes: list[Note],
    lower: bool | None = None,
    *,
    name: str | None = None,
) -> Vocab:
    """A copy that splits text as `specs` say, in turn. A poor fit is refused, under its `name`."""
    is_one = isinstance(specs, str) or callable(specs) or not isinstance(specs, Iterable)
    listed: list[Any] = [specs] if is_one else list(specs)  # type: ignore[arg-type]
    if not listed:
        raise ArgumentError("the list of tokenizers is empty.")
    functions = list(filter(callable, listed))
    steps = [
        function_step(spec, functions.index(spec))
        if callable(spec)
        else with_moses_options(_step_for(spec), vocab)
        for spec in listed
    ]
    last, spec = next(
        (pair for pair in zip(steps[::-1], listed[::-1]) if pair[0]["kind"] != "threshold"),
        (steps[-1], listed[-1]),
    )
    if all(kind_of(step).only_edits for step in steps):
        steps.append(from_settings.WHITESPACE)
    if lower is None and not functions and _shows_lower_casing(vocab, steps):
        message = "no token has a capital. If the original lower-cased its text, add --lower."
        notes.append(Note("guessed-case", message, "info"))
    steps = in_recorded_chain(vocab, steps)
    # pyonmttok spells a model's pieces in its own way, and a function may give any tokens.
    if any(step["kind"] == last["kind"] for step in steps) and not functions:
        refuse_differences(note._replace(vocab=name) for note in _misfits(vocab, last, spec))
    if lower is not None:
        vocab = _with_lower_setting(vocab, lower)
    if lower is None and settings.LOWER.of(vocab) and not any(map(_lowers_itself, steps)):
        # A model that knows capitals was given them.
        if _holds_lowered_pieces(vocab) and _has_capitals(last):
            steps.append(from_settings.LOWER)
        else:
            lower = True
    steps = _with_case(vocab, steps, lower, notes)
    # Whatever else the original did to the text and the words still holds.
    first = 1 if steps[0] == from_settings.LOWER else 0
    steps[first:first] = from_settings.earlier_steps(vocab)
    vocab = relabelled(vocab, functions=functions)
    return _with_stated_steps(vocab, steps + from_settings.later_steps(vocab))


def _shows_lower_casing(vocab: Vocab, steps: list[Step]) -> bool:
    """Whether the tokens show lower-casing that the file and these steps leave unsaid."""
    # A model has its own rule for case, and whitespace alone takes text as it is.
    if steps == [from_settings.WHITESPACE] or any(
        kind_of(step).pieces or step["kind"] in ("lower", "basic_english", "bert") for step in steps
    ):
        return False
    if settings.LOWER.key in vocab.settings or stored_steps(vocab):
        return False
    return found_tokenizer(vocab).lower_casings == (True,)


def with_lower_casing(vocab: Vocab, lower: bool) -> Vocab:
    """A copy whose own tokenizer lower-cases, or does not."""
    if from_settings.names_no_tokenizer(vocab):
        return _with_lower_setting(vocab, lower)
    steps = [step for step in tokenizer_of(vocab).steps if step["kind"] != "lower"]
    if not lower and any(map(_lowers_itself, steps)):
        raise VocabError("its tokenizer.json lower-cases by itself.", "leave out --no-lower.")
    vocab = _with_lower_setting(vocab, lower)
    return _with_stated_steps(vocab, _with_case(vocab, steps, lower, []))


def _with_lower_setting(vocab: Vocab, lower: bool) -> Vocab:
    return relabelled(vocab, settings={**vocab.settings, settings.LOWER.key: bool(lower)})


def _with_stated_steps(vocab: Vocab, steps: list[Step]) -> Vocab:
    kept = {key: value for key, value in stored_tokenizer(vocab).items() if key != "implied"}
    return with_stored(vocab, {**kept, "steps": steps})


def corpus_splitter(specs: Specs, lower: bool, notes: list[Note]) -> Callable[[str], list[str]]:
    """Splits text that is being counted, when there is no vocabulary yet."""
    empty = with_specs(Vocab([]), specs, [], lower)
    steps = tokenizer_of(empty).steps
    steps = [{**step, "words_only": True} if step["kind"] == "bert" else step for step in steps]
    encoder = TextEncoder(with_steps(empty, steps))
    notes += encoder.notes
    return encoder.tokenize


def as_stated(
    vocab: Vocab,
    specs: Specs | None,
    notes: list[Note],
    lower: bool | None,
    *,
    name: str | None = None,
) -> Vocab:
    """With the tokenizer and the case that the user has stated. Either may be None."""
    if specs is not None:
        return with_specs(vocab, specs, notes, lower, name=name)
    return vocab if lower is None else with_lower_casing(vocab, lower)


def bundle_as_stated(
    bundle: Bundle, specs: Specs | None, notes: list[Note], lower: bool | None
) -> Bundle:
    """The same for each of its vocabularies. What was shared stays shared."""

    def state(name: str, vocab: Vocab) -> Vocab:
        found: list[Note] = []
        vocab = as_stated(vocab, specs, found, lower, name=name)
        notes.extend(note._replace(vocab=name) for note in found)
        return vocab

    vocabs = change_each(bundle, state)
    return Bundle(vocabs, format=bundle.format, notes=bundle.notes, settings=bundle.settings)


def _step_for(spec: object) -> Step:
    if isinstance(spec, str) and (step := named_step(spec)):
        return step
    if not isinstance(spec, (str, os.PathLike)):
        raise ArgumentError(f"a tokenizer is a name, a file or a function, not {short_repr(spec)}.")
    if not os.path.exists(spec):
        names = ", ".join(kind.spec for kind in KINDS if kind.spec)
        raise ArgumentError(
            f"{short_repr(os.fspath(spec))} is no file, and no tokenizer's name.",
            f"give one of {names}; or {_FILES}.",
        )
    with prefix_errors(spec):
        with open(spec, "rb") as file:
            content = file.read(_LARGEST_FILE + 1)
        for kind in KINDS if len(content) <= _LARGEST_FILE else ():
            if kind.from_file and (step := kind.from_file(content)):
                return step
        raise VocabError(f"it is not {_FILES}.")


def _lowers_itself(step: Step) -> bool:
    if step["kind"] == tokenizer_json.KIND.name:
        return tokenizer_json.lowers(tokenizer_json.parsed(step))
    return False


def _holds_lowered_pieces(vocab: Vocab) -> bool:
    """A Field lower-cases what its tokenizer gives, marks such as `Ġ` included."""
    return from_settings.is_field(vocab) and bool(settings.LOWER.of(vocab)) and is_uncased(vocab)


def _has_capitals(step: Step) -> bool:
    pieces = kind_of(step).pieces
    return pieces is not None and any(p != p.lower() and _is_telling(p) for p in pieces(step))


def _with_case(
    vocab: Vocab, steps: list[Step], lower: bool | None, notes: list[Note]
) -> list[Step]:
    for position, step in enumerate(steps):
        if step["kind"] == bert.KIND.name:
            steps[position] = _bert_step(
                step, vocab, lower, notes, is_last=position == len(steps) - 1
            )
            return steps
    if not lower or from_settings.LOWER in steps:
        return steps
    after = max((i + 1 for i, step in enumerate(steps) if kind_of(step).reads_case), default=0)
    return [*steps[:after], from_settings.LOWER, *steps[after:]]


def _bert_step(
    given: Step, vocab: Vocab, lower: bool | None, notes: list[Note], *, is_last: bool
) -> Step:
    # Unless the SPEC names a release of gluonnlp, the file's own holds.
    own = next((step for step in stored_steps(vocab) if step.get("version") == GLUONNLP), {})
    step: Step = {**{key: own[key] for key in ("version", "keeps_accents") if key in own}, **given}
    if lower is None:
        notes.append(lower_casing_note(vocab))
    step["lower"] = is_uncased(vocab) if lower is None else bool(lower)
    # Before a subword model it only finds the words, as in gluonnlp's BERTSPTokenizer.
    return step if is_last else {**step, "words_only": True}


def _misfits(vocab: Vocab, last: Step, spec: str | os.PathLike[str]) -> list[Note]:
    kind, name = kind_of(last), printable(os.fspath(spec))
    if kind.pieces is None:
        found = marking_of(vocab.tokens, vocab.settings)
        gives = kind.marking(last) if kind.marking else MARKINGS["none"]
        # Whitespace is how a user says that the text is in pieces already.
        if found.mark in ("", gives.mark) or last == from_settings.WHITESPACE:
            return []
        message = (
            f"the vocabulary holds subwords ({found.mark}), which {name} does not give. Name their"
            " model as a further --tokenizer."
        )
        return [Note("tokenizer-misfit", message, "error")]
    with prefix_errors(spec):
        pieces = {piece for piece in kind.pieces(last) if _is_telling(piece)}
    if _holds_lowered_pieces(vocab):
        pieces = set(map(str.lower, pieces))
    specials = set(vocab.specials.values())
    tokens = [t for t in id_table(vocab) if isinstance(t, str) and t not in specials]
    tokens = list(filter(_is_telling, tokens))
    strangers = [token for token in tokens if token not in pieces]
    if len(tokens) - len(strangers) >= _LEAST_SHARED * min(len(tokens), len(pieces)):
        return []
    message = (
        f"{name} never gives {len(strangers):,} of the vocabulary's {len(tokens):,} longer tokens"
        f" ({examples(strangers)}). It is probably not the model that the vocabulary was made with."
    )
    return [Note("tokenizer-misfit", message, "error")]


def _is_telling(token: str) -> bool:
    """Any two models of one script share their letters, and brackets mark a special token."""
    if token.startswith("madeupword"):  # fairseq fills its dictionaries up with these.
        return False
    return len(token.strip("▁Ġ@#")) > 1 and token[0] + token[-1] not in ("<>", "[]")
