"""The transforms that an OpenNMT-py checkpoint's options name, from 2.0 on.

The options give a model's path on the machine that trained it. That is shown, and never opened.
"""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from typing import Any

from vocabbridge.containers.pickles.views import as_list, entries
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import printable
from vocabbridge.tokenizing.missing import missing
from vocabbridge.tokenizing.opennmt_tokenizer import KIND, safe_options
from vocabbridge.tokenizing.steps import Step, stored_tokenizer, with_steps

_MODELS = {"sentencepiece": "the SentencePiece model", "bpe": "the BPE codes"}
_PYONMTTOK = "onmt_tokenize"
TOKENIZING = (*_MODELS, _PYONMTTOK)
_LONGEST_OPTIONS = 2000
_STRIPPED: Step = {"kind": "replace", "pattern": r"\A\s+|(?<!\s)\s+\Z", "by": ""}


def named_transforms(options: Mapping[str, Any]) -> list[str]:
    """Those for all the data, and those of each corpus."""
    corpora = [entries(corpus) for corpus in entries(options.get("data")).values()]
    lists = (as_list(each.get("transforms")) or () for each in (options, *corpora))
    return list(dict.fromkeys(n for names in lists for n in names if isinstance(n, str)))


def with_transforms(bundle: Bundle, options: Mapping[str, Any]) -> Bundle:
    """Gives `src` and `tgt` the tokenizer that `options`, as they are stored, say."""
    name = next((n for n in named_transforms(options) if n in TOKENIZING), None)
    if name is None:
        return bundle
    made: dict[int, Vocab] = {}
    notes = bundle.notes
    for side in ("src", "tgt"):
        vocab = bundle.get(side)
        if vocab is None or id(vocab) in made or stored_tokenizer(vocab):
            continue
        sides = [other for other in ("src", "tgt") if bundle.get(other) is vocab]
        step = _step(name, options, sides)
        # Version 2 splits a line at any whitespace before its transforms, and 3.5 at spaces.
        step["spaces_only"] = bundle.format == "opennmt-3"
        made[id(vocab)] = with_steps(
            vocab, [*_rare_pieces(step, options, side), step], implied=True
        )
        if "what" in step:
            message = printable(f"its text was split with {step['what']}: give it as --tokenizer.")
            notes.append(Note("needs-tokenizer", message, "info", side))
    vocabs = {key: made.get(id(vocab), vocab) for key, vocab in bundle.items()}
    return Bundle(vocabs, format=bundle.format, notes=notes, settings=bundle.settings)


def with_model(stated: Step, model: Step) -> list[Step]:
    """The steps of the transform that the options `stated`, once the user has given its model."""
    model = {**model, "spaces_only": bool(stated["spaces_only"])}
    if "options" in stated:
        return [{**model, "kind": KIND.name, "options": stated["options"]}]
    return [_STRIPPED if model["spaces_only"] else {"kind": "whitespace"}, model]


def _step(transform: str, options: Mapping[str, Any], sides: Sequence[str]) -> Step:
    side = sides[0]
    model = options.get(f"{side}_subword_type") if transform == _PYONMTTOK else transform
    words = safe_options(_keywords(options.get(f"{side}_onmttok_kwargs")))
    if not isinstance(model, str) or model not in _MODELS:
        return {"kind": KIND.name, "options": words}
    paths = [options.get(f"{each}_subword_model") for each in sides]
    files = " and ".join(
        dict.fromkeys(repr(path[-200:]) for path in paths if isinstance(path, str))
    )
    step = missing(f"{_MODELS[model]} {files}".strip(), "FILE")
    # `with_tokenizer` gives the model to pyonmttok, with these options.
    return {**step, "options": words} if transform == _PYONMTTOK else step


def _rare_pieces(model: Step, options: Mapping[str, Any], side: str) -> list[Step]:
    """The transform splits a rare piece further, by counts that are in a file of their own."""
    option, counts = f"{side}_vocab_threshold", options.get(f"{side}_subword_vocab")
    threshold = options.get(option)
    if "what" not in model or not counts or type(threshold) is not int or threshold <= 0:
        return []
    what = f"-{option}, splitting rare pieces by a list of counts"
    spec = "whitespace, and give text that OpenNMT-py's transform has split"
    return [{**missing(what, spec, splits=False), "goes_with_model": True}]


def _keywords(stored: Any) -> dict[str, Any]:
    """A dict, or before the options were checked its text."""
    if isinstance(stored, str) and len(stored) <= _LONGEST_OPTIONS:
        try:
            stored = ast.literal_eval(stored)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return {}
    keywords: dict[str, Any] = {}
    for key, value in entries(stored).items():
        if isinstance(value, (str, bool)):
            keywords[key] = value
        elif (items := as_list(value)) is not None:
            keywords[key] = [item for item in items if isinstance(item, str)]
    return keywords
