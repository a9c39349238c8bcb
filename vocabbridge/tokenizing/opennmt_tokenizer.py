"""OpenNMT's own tokenizer, pyonmttok: it finds the words, and may apply a subword model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from vocabbridge.containers.pickles.views import as_list, entries
from vocabbridge.core.errors import ArgumentError, VocabError, prefix_errors
from vocabbridge.core.extras import import_extra
from vocabbridge.core.subwords import BYTE_CHARACTERS, JOINER, MARKINGS, Marking, joined
from vocabbridge.core.wording import examples, printable
from vocabbridge.tokenizing import bpe, sentencepiece_model
from vocabbridge.tokenizing.steps import Split, Step, StepKind
from vocabbridge.tokenizing.subword_steps import NEWLINE, as_transform

_MODES = ("aggressive", "char", "conservative", "none", "space")
# The options that are passed on as they are.
_OPTIONS = (
    "mode",
    "lang",
    "no_substitution",
    "with_separators",
    "allow_isolated_marks",
    "case_feature",
    "case_markup",
    "soft_case_regions",
    "joiner_annotate",
    "joiner",
    "joiner_new",
    "support_prior_joiners",
    "spacer_annotate",
    "spacer_new",
    "preserve_placeholders",
    "preserve_segmented_tokens",
    "segment_case",
    "segment_numbers",
    "segment_alphabet",
    "segment_alphabet_change",
)
# These name a file, whose content a step holds instead.
MODEL_OPTIONS = {"bpe": "bpe_model_path", "sentencepiece": "sp_model_path"}
# The file of counts, the option of its threshold, and that option's default.
_THRESHOLDS = (
    ("vocabulary_path", "vocabulary_threshold", 0),
    ("bpe_vocab_path", "bpe_vocab_threshold", 50),
)
# These make the pieces random, which is only for training.
_RANDOM = ("bpe_dropout", "sp_nbest_size", "sp_alpha")
_LONGEST_OPTIONS = 100_000
_AS_BYTE_CHARACTERS = dict(enumerate(BYTE_CHARACTERS))


def read_keywords(stored: Any) -> dict[str, Any] | None:
    """pyonmttok's arguments, from a dict or its text. None for text that is not plain data."""
    if isinstance(stored, str):
        import ast

        try:
            stored = ast.literal_eval(stored[:_LONGEST_OPTIONS].strip())
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return None
    keywords: dict[str, Any] = {}
    for key, value in entries(stored).items():
        if isinstance(value, (str, int, float)):
            keywords[key] = value
        elif (items := as_list(value)) is not None:
            keywords[key] = [item for item in items if isinstance(item, str)]
    return keywords


def options(keywords: Mapping[Any, Any]) -> dict[str, Any]:
    """Those that name no file, so that a stored step can make pyonmttok open none."""
    return {"mode": "none", **{key: keywords[key] for key in _OPTIONS if key in keywords}}


def threshold_among(keywords: Mapping[str, Any]) -> tuple[Any, Any]:
    """The path of the file of counts, or None, and the count that a piece needs."""
    for path, threshold, default in _THRESHOLDS:
        if keywords.get(path):
            return keywords[path], keywords.get(threshold, default)
    return None, 0


def _from_spec(text: str) -> Step:
    """`aggressive,joiner_annotate,bpe_model_path=codes`, or the dict of an OpenNMT-py config."""
    keywords = read_keywords(text) if text.lstrip().startswith("{") else _listed_keywords(text)
    if keywords is None or keywords.get("mode") not in _MODES:
        raise ArgumentError(
            f"the tokenizer pyonmttok is written as {KIND.spec}.",
            f"MODE is one of {', '.join(_MODES)}, as in pyonmttok:aggressive,joiner_annotate.",
        )
    thresholds = [option for row in _THRESHOLDS for option in row[:2]]
    known = (*_OPTIONS, *MODEL_OPTIONS.values(), *thresholds, *_RANDOM, "vocabulary")
    if unknown := [key for key in keywords if key not in known]:
        raise ArgumentError(
            f"pyonmttok has no option {examples(unknown)}.", f"it has {', '.join(known[1:])}."
        )
    # By itself, pyonmttok gets tabs as they are. OpenNMT-py 2 made each a space first.
    step: Step = {"options": options(keywords), "keeps_whitespace": True}
    for option, kind in zip(MODEL_OPTIONS.values(), (bpe.SUBWORD_NMT, sentencepiece_model.KIND)):
        if (path := keywords.get(option)) and kind.from_file:
            with prefix_errors(str(path)):
                if (model := kind.from_file(Path(str(path)).read_bytes())) is None:
                    raise VocabError(f"it is not the kind of model that {option} takes.")
            step.update(model)
    counts, least = threshold_among(keywords)
    if counts:
        step["frequent"] = bpe.threshold_step(f"{least}:{counts}")["frequent"]
    elif "vocabulary" in keywords:
        step["frequent"] = keywords["vocabulary"]
    return {**step, "kind": KIND.name}


def _listed_keywords(text: str) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    for item in text.split(","):
        key, has_value, value = map(str.strip, item.partition("="))
        if key in _MODES:
            keywords["mode"] = key
        elif key == "segment_alphabet":
            keywords[key] = value.split("+")
        else:
            flags = {"true": True, "false": False}
            keywords[key] = flags.get(value.lower(), value) if has_value else True
    return keywords


def takes(model: Step) -> bool:
    return model["kind"] in (bpe.SUBWORD_NMT.name, sentencepiece_model.KIND.name)


def _files(step: Step) -> dict[str, bytes]:
    files = {}
    if isinstance(step.get("model"), str):
        files[MODEL_OPTIONS["sentencepiece"]] = sentencepiece_model.content_of(step)
    elif isinstance(step.get("merges"), str):
        files[MODEL_OPTIONS["bpe"]] = bpe.codes_text(step).encode()
    if frequent := bpe.frequent_pieces(step):
        files["vocabulary_path"] = "".join(f"{piece} 1\n" for piece in frequent).encode()
    return files


def _tokenizer(step: Step) -> Any:
    make, keywords = import_extra("pyonmttok").Tokenizer, options(step["options"])
    import tempfile

    with tempfile.TemporaryDirectory() as folder:  # It reads a model only from a file.
        for option, content in _files(step).items():
            keywords[option] = str(Path(folder, option))
            Path(folder, option).write_bytes(content)
        try:
            return make(**keywords)
        except (TypeError, ValueError, RuntimeError) as error:
            fact = printable(str(error).partition("\n")[0])
            raise VocabError(f"pyonmttok refuses the tokenizer's options: {fact}") from None


def _splitter(step: Step, *_: object) -> Split:
    tokenize = _tokenizer(step).tokenize

    def split(text: str) -> list[str]:
        if step.get("newlines") and step.get("spaces_only"):
            text = text.replace(NEWLINE, "\n")
        if step.get("as_bytes"):
            text = text.encode(errors="replace").decode("latin-1").translate(_AS_BYTE_CHARACTERS)
        try:
            tokens: list[str] = tokenize(text)[0]
        except (TypeError, ValueError, RuntimeError) as error:
            fact = printable(str(error).partition("\n")[0])
            raise VocabError(f"pyonmttok cannot split the text: {fact}") from None
        if step.get("as_bytes"):  # OpenNMT-py parts two line feeds.
            return [part for token in tokens for part in (token if token == "ĊĊ" else [token])]
        return tokens

    transform = as_transform(step, split)
    if step.get("spaces_only"):
        return lambda parts: transform([" ".join(parts).strip()])
    if step.get("keeps_whitespace") and "spaces_only" not in step:
        return transform
    return lambda parts: transform([" ".join(" ".join(parts).split())])


def _joiner(step: Step) -> Callable[[str], str]:
    """It gets text in which a later step's pieces are joined, and pyonmttok's marks may be left."""
    if step["options"].get("case_markup"):
        tokenizer = _tokenizer(step)
        return lambda text: tokenizer.detokenize(text.split())
    marking = _marking(step)
    is_marked = marking.style in ("joiner", "sentencepiece")
    return lambda text: (
        joined(text.split(" "), marking, ()) if is_marked and marking.mark in text else text
    )


def _marking(step: Step) -> Marking:
    stated = step["options"]
    if step.get("as_bytes"):
        return MARKINGS["bytes"]
    is_sentencepiece = "model" in step and stated.get("mode") == "none"
    if stated.get("joiner_annotate"):
        marking = Marking("joiner", str(stated.get("joiner") or JOINER))
    elif stated.get("spacer_annotate") or is_sentencepiece:
        marking = MARKINGS["sentencepiece"]
    else:
        marking = MARKINGS["none"]
    # Only pyonmttok can put the capitals back, and it needs the pieces unjoined.
    return marking._replace(style="none") if stated.get("case_markup") else marking


KIND = StepKind(
    "pyonmttok",
    _splitter,
    lambda step, pipeline: pipeline.needs_split_text("pyonmttok"),
    {"options": dict},
    spec="pyonmttok:MODE[,OPTION[=VALUE]]...",
    from_spec=_from_spec,
    marking=_marking,
    joiner=_joiner,
)
