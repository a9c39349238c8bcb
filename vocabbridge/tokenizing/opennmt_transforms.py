"""The steps for the transforms that an OpenNMT-py checkpoint's options name, from 2.0 on.

The options give a model's path on the machine that trained it. That is shown, and never opened.
Such a step is `missing` until the user gives the file. A step that stands for a transform has the
key `spaces_only`: version 2 splits a line at any whitespace first, and version 3 at spaces.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from vocabbridge.containers.pickles.views import as_list, entries
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import examples, printable
from vocabbridge.tokenizing import bpe, missing, opennmt_tokenizer
from vocabbridge.tokenizing.pipeline import Pipeline, added_token, replacing
from vocabbridge.tokenizing.steps import (
    Split,
    Step,
    StepKind,
    stored_steps,
    stored_tokenizer,
    with_steps,
)

_MODELS = {"sentencepiece": "the SentencePiece model", "bpe": "the BPE codes"}
_PYONMTTOK = "onmt_tokenize"
_AFFIXES = ("prefix", "suffix")
# The transforms that become steps. Of the others, most only filter or add noise in training.
TOKENIZING = (*_MODELS, _PYONMTTOK, *_AFFIXES)
_NORMALIZE = "normalize"
_STRIPPED: Step = {"kind": "replace", "pattern": r"\A\s+|(?<!\s)\s+\Z", "by": ""}
_MARKS = re.compile("[ ▁￭]|@@")
_WHITESPACE: Step = {"kind": "whitespace"}


def named_transforms(options: Mapping[str, Any]) -> list[str]:
    """Those for all the data, and those of each corpus."""
    return list(dict.fromkeys(name for chain in _chains(options) for name in chain))


def _chains(options: Mapping[str, Any]) -> list[list[str]]:
    corpora = map(entries, entries(options.get("data")).values())
    return [_names(each.get("transforms")) for each in (*corpora, options)]


def _names(transforms: Any) -> list[str]:
    return [name for name in as_list(transforms) or () if isinstance(name, str)]


def with_transforms(bundle: Bundle, options: Mapping[str, Any]) -> Bundle:
    """Gives `src` and `tgt` the tokenizer that `options`, as they are stored, say."""
    # A corpus with a shorter chain had been through the other transforms before training.
    chains = [[n for n in chain if n in (*TOKENIZING, _NORMALIZE)] for chain in _chains(options)]
    chain = max(chains, key=len)
    vocabs, notes = dict(bundle), bundle.notes
    is_shared = bundle.get("src") is bundle.get("tgt")
    for side in ("src", "tgt"):
        if side not in bundle or stored_tokenizer(bundle[side]):
            continue
        # With a shared vocabulary, OpenNMT-py splits both sides with the source's model.
        steps = _steps(chain, options, side, "src" if is_shared else side, bundle.format)
        if side == "tgt" and is_shared and steps == stored_steps(vocabs["src"]):
            vocabs[side] = vocabs["src"]
        elif steps:
            vocabs[side] = with_steps(bundle[side], steps, implied=True)
            for what in dict.fromkeys(step["what"] for step in steps if _awaits_model(step)):
                message = printable(f"its text was split with {what}: give it as --tokenizer.")
                notes.append(Note("needs-tokenizer", message, "info", side))
    return Bundle(vocabs, format=bundle.format, notes=notes, settings=bundle.settings)


def _steps(
    chain: Sequence[str], options: Mapping[str, Any], side: str, model_side: str, format: str | None
) -> list[Step]:
    steps: list[Step] = []
    spaces_only = format == "opennmt-3"
    for name in chain:
        if name == _NORMALIZE:
            spec = "whitespace, and then its subword model, on text that is normalized already"
            steps.append(missing.missing("the normalize transform", spec, splits=False))
        elif name not in _AFFIXES:
            step = {**_tokenizing_step(name, options, model_side), "spaces_only": spaces_only}
            steps += [*_threshold_steps(step, options, model_side), step]
        elif any(choices := _affixes(name, options, side)):
            if name == "prefix" and len(choices) > 1:
                # The text brings its own prefix, which the earlier transforms never saw.
                steps = [{**step, "tags": choices} for step in steps]
            steps = steps or [_first_step(spaces_only and len({*chain} - {*_AFFIXES}) > 0)]
            steps.append({"kind": AFFIX.name, "place": name, "choices": choices})
    return steps


def _first_step(spaces_only: bool) -> Step:
    return _STRIPPED if spaces_only else _WHITESPACE


def _tokenizing_step(transform: str, options: Mapping[str, Any], side: str) -> Step:
    model, path = transform, options.get(f"{side}_subword_model")
    step: Step = {}
    if transform == _PYONMTTOK:
        keywords = opennmt_tokenizer.read_keywords(options.get(f"{side}_onmttok_kwargs"))
        if keywords is None:
            return missing.missing("pyonmttok, with options that are code", "pyonmttok:OPTIONS")
        step = {
            "kind": opennmt_tokenizer.KIND.name,
            "options": opennmt_tokenizer.options(keywords),
            **_newline_rule(options),
        }
        model = str(options.get(f"{side}_subword_type"))
        for kind, option in opennmt_tokenizer.MODEL_OPTIONS.items():
            if keywords.get(option):
                model, path = kind, keywords[option]
    if model not in _MODELS:
        return step
    file = f" {path[-200:]!r}" if isinstance(path, str) else ""
    return {**step, **missing.missing(_MODELS[model] + file, "FILE")}


def _newline_rule(options: Mapping[str, Any]) -> Step:
    """When OpenNMT-py 3 gives pyonmttok a line feed for its placeholder, on either side."""
    if options.get("gpt2_pretok"):
        return {"as_bytes": True, "newlines": True}
    target = opennmt_tokenizer.read_keywords(options.get("tgt_onmttok_kwargs")) or {}
    is_sentencepiece = options.get("src_subword_type") == "sentencepiece"
    return (
        {"newlines": True} if is_sentencepiece and not target.get("preserve_placeholders") else {}
    )


def _threshold_steps(model: Step, options: Mapping[str, Any], side: str) -> list[Step]:
    """The transform splits a rare piece further, by counts that are in a file of their own."""
    stated = options.get(f"{side}_subword_vocab"), options.get(f"{side}_vocab_threshold")
    counts, least = stated if type(stated[1]) is int and stated[1] > 0 else (None, 0)
    if "options" in model and not counts:
        keywords = opennmt_tokenizer.read_keywords(options.get(f"{side}_onmttok_kwargs")) or {}
        counts, least = opennmt_tokenizer.threshold_among(keywords)
        if "vocabulary" in keywords:
            model["frequent"] = keywords["vocabulary"]
    if not _awaits_model(model) or not counts or not isinstance(counts, str):
        return []
    what = f"a vocabulary threshold, by the counts in {counts[-200:]!r}"
    spec = f"MODEL --tokenizer {bpe.THRESHOLD.name}:{least}:COUNTS_FILE"
    return [{**missing.missing(what, spec, splits=False), "goes_with_model": True}]


def _affixes(place: str, options: Mapping[str, Any], side: str) -> list[str]:
    """Each prefix or suffix that a training corpus had, with "" for a corpus that had none."""
    key, found = f"{side}_{place}", []
    for name, corpus in entries(options.get("data")).items():
        stated = entries(corpus)
        if name != "valid":
            has_it = place in _names(stated.get("transforms", options.get("transforms")))
            found.append(stated.get(key) if has_it else None)
    texts = found if any(found) else [options.get(key)]
    return sorted({" ".join(text.split()) if isinstance(text, str) else "" for text in texts})


def _awaits_model(step: Step) -> bool:
    return step["kind"] == missing.KIND.name and step.get("spec") == "FILE"


def in_recorded_chain(vocab: Vocab, given: list[Step]) -> list[Step]:
    """The steps for the SPECs that a user gave, with what the checkpoint recorded around them.

    Subword models alone take their places in the recorded chain. Anything else replaces the chain,
    and only a prefix or suffix stays.
    """
    given, recorded = _with_thresholds(given), stored_steps(vocab)
    has_threshold = "frequent" in given[-1]
    if has_threshold:
        recorded = [step for step in recorded if not step.get("goes_with_model")]
    transforms = [step for step in recorded if "spaces_only" in step]
    slots = [s for s in transforms if _awaits_model(s) or s.keys() & {"model", "merges"}]
    slots = slots or transforms[-1:]
    files = list(dict.fromkeys(step.get("what") for step in slots))
    if len(given) != len(files) or not all(map(opennmt_tokenizer.takes, given)):
        return _around(given, recorded)
    steps: list[Step] = []
    for step in recorded:
        if step in slots:
            if "options" not in step and all(s["kind"] == missing.KIND.name for s in steps):
                steps.append(_first_step(bool(step["spaces_only"])))
            step = _with_model(step, given[files.index(step.get("what"))])
        steps.append(step)
    return steps


def _with_thresholds(steps: list[Step]) -> list[Step]:
    """A threshold is an option of the model before it, and no step of its own."""
    folded: list[Step] = []
    for step in steps:
        if step["kind"] != bpe.THRESHOLD.name:
            folded.append(step)
        elif folded and folded[-1].keys() & {"model", "merges"} and "json" not in folded[-1]:
            folded[-1] = {**folded[-1], "frequent": step["frequent"]}
        else:
            raise ArgumentError(
                f"{bpe.THRESHOLD.spec} must follow BPE codes or a SentencePiece model."
            )
    return folded


def _with_model(slot: Step, model: Step) -> Step:
    replaced = ("kind", "what", "spec", "splits", "model", "merges", "version")
    step = {**{key: value for key, value in slot.items() if key not in replaced}, **model}
    return {**step, "kind": opennmt_tokenizer.KIND.name} if "options" in slot else step


def _around(given: list[Step], recorded: list[Step]) -> list[Step]:
    """An affix that came before a subword transform comes before the last given step."""
    kept = [s for s in recorded if s.get("goes_with_model") and opennmt_tokenizer.takes(given[-1])]
    early, late = _affix_steps(recorded)
    if given == [_WHITESPACE]:  # The text is in pieces already, with any affix that was split.
        return [*given, *({**step, "is_split": True} for step in early), *late]
    return [*kept, *given[:-1], *early, given[-1], *late]


def _affix_steps(steps: list[Step]) -> tuple[list[Step], list[Step]]:
    """Those that a later transform splits, and those that stay whole."""
    end = max((i for i, step in enumerate(steps) if "spaces_only" in step), default=0)
    early, late = (
        [step for step in part if step.get("kind") == AFFIX.name]
        for part in (steps[:end], steps[end:])
    )
    return early, late


def add_affixes(vocab: Vocab, tokens: list[str]) -> list[str]:
    """Text that is split already, with the prefix and suffix that the model was trained with."""
    early, late = _affix_steps(stored_steps(vocab))
    for step in [*({**step, "is_split": True} for step in early), *late]:
        tokens = _affix_splitter(step)(tokens)
    return tokens


def _affix_splitter(step: Step, *_: object) -> Split:
    choices, is_prefix = list(map(str, step["choices"])), step["place"] == "prefix"
    has_at_its_end = str.startswith if is_prefix else str.endswith

    def has(tokens: list[str], affix: str) -> bool:
        text = " ".join(tokens)
        if step.get("is_split"):
            return has_at_its_end(_MARKS.sub("", text), _MARKS.sub("", affix))
        return not affix or has_at_its_end(f" {text} ", f" {affix} ")

    def add(tokens: list[str]) -> list[str]:
        if len(choices) == 1 and not step.get("is_split"):
            # A tag such as <2de> is never a word, so a text that has it was given it by the user.
            if not choices[0].isalnum() and has(tokens, choices[0]):
                return tokens
            return [*choices[0].split(), *tokens] if is_prefix else [*tokens, *choices[0].split()]
        if not tokens or any(has(tokens, affix) for affix in choices):
            return tokens
        split = ", split into subwords. Or give raw text, and the model as --tokenizer"
        raise VocabError(
            f"the model was trained with a {step['place']} ({examples(choices, 8)}), which this"
            " text lacks.",
            f"add {'it' if len(choices) == 1 else 'one of them'} to each line"
            f"{split if step.get('is_split') else ''}.",
        )

    return add


def _add_affix(step: Step, pipeline: Pipeline) -> None:
    choices, is_prefix = list(map(str, step["choices"])), step["place"] == "prefix"
    vocab, is_after_model = pipeline.original, "vocab" in pipeline.model
    if step.get("is_split") or (len(choices) > 1 and not is_after_model):
        return  # The text brings its own.
    words = [word for affix in choices for word in affix.split()]
    if is_prefix and not is_after_model:
        pipeline.normalizers.append({"type": "Prepend", "prepend": f"{choices[0]} "})
    elif not is_after_model:
        pipeline.normalizers.append(replacing(r"(?<=[\s\S])\z", f" {choices[0]}"))
    elif not all(word in vocab for word in words):
        pipeline.differs(f"tokenizer.json cannot add the {step['place']} {examples(choices)}.")
    elif len(choices) > 1:
        matching = {"special": False, "lstrip": True, "rstrip": True}
        tags = [{**added_token(word, vocab[word]), **matching} for word in dict.fromkeys(words)]
        pipeline.rest["added_tokens"] = [*pipeline.rest.get("added_tokens", ()), *tags]
    else:
        before, after = pipeline.affixes
        tokens = pipeline.vocab.decode(vocab.encode(words))
        pipeline.affixes = (tokens + before, after) if is_prefix else (before, after + tokens)


AFFIX = StepKind("affix", _affix_splitter, _add_affix, {"place": str, "choices": list})
