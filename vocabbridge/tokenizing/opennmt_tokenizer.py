"""OpenNMT's own tokenizer, pyonmttok: it finds the words, and may apply a subword model."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vocabbridge.core.errors import VocabError
from vocabbridge.core.extras import import_extra
from vocabbridge.core.subwords import MARKINGS, Marking
from vocabbridge.core.wording import printable
from vocabbridge.tokenizing import bpe, sentencepiece_model
from vocabbridge.tokenizing.steps import Split, Step, StepKind, rejoined

_JOINER = "￭"
# The options that are passed on. The others name files, or make the result random.
_OPTIONS = (
    "mode",
    "no_substitution",
    "with_separators",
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


def safe_options(options: dict[Any, Any]) -> dict[str, Any]:
    return {"mode": "none", **{key: options[key] for key in _OPTIONS if key in options}}


def takes(model: Step) -> bool:
    return model["kind"] in (bpe.SUBWORD_NMT.name, sentencepiece_model.KIND.name)


def _model_files(step: Step) -> dict[str, bytes]:
    if isinstance(step.get("model"), str):
        return {"sp_model_path": sentencepiece_model.content_of(step)}
    if isinstance(step.get("merges"), str):
        return {"bpe_model_path": bpe.codes_text(step).encode()}
    return {}


def _tokenizer(step: Step) -> Any:
    make, options = import_extra("pyonmttok").Tokenizer, safe_options(step["options"])
    with tempfile.TemporaryDirectory() as folder:  # It reads a model only from a file.
        for option, content in _model_files(step).items():
            options[option] = str(Path(folder, option))
            Path(folder, option).write_bytes(content)
        try:
            return make(**options)
        except (TypeError, ValueError, RuntimeError) as error:
            fact = printable(str(error).partition("\n")[0])
            raise VocabError(f"pyonmttok refuses the tokenizer's options: {fact}") from None


def _splitter(step: Step, *_: object) -> Split:
    tokenizer = _tokenizer(step)
    if step.get("spaces_only"):
        return rejoined(lambda text: tokenizer.tokenize(text.strip())[0])
    return rejoined(lambda text: tokenizer.tokenize(" ".join(text.split()))[0])


def _joiner(step: Step) -> Callable[[str], str]:
    if not step["options"].get("case_markup"):
        return str
    tokenizer = _tokenizer(step)
    return lambda text: tokenizer.detokenize(text.split())


def _marking(step: Step) -> Marking:
    options = step["options"]
    if options.get("case_markup"):  # Only pyonmttok can put the capitals back, from its pieces.
        return MARKINGS["none"]
    if options.get("joiner_annotate"):
        return Marking("joiner", str(options.get("joiner") or _JOINER))
    has_spacers = options.get("spacer_annotate") or (
        "model" in step and options.get("mode") == "none"
    )
    return MARKINGS["sentencepiece" if has_spacers else "none"]


KIND = StepKind(
    "pyonmttok",
    _splitter,
    lambda step, pipeline: pipeline.needs_split_text("pyonmttok"),
    {"options": dict},
    marking=_marking,
    joiner=_joiner,
)
