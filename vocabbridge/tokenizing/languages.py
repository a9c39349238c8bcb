"""The tokenizers that know a language: Moses, spaCy, NLTK and revtok, run by their own packages."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.extras import import_extra
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import short_repr
from vocabbridge.tokenizing.pipeline import Pipeline
from vocabbridge.tokenizing.steps import Split, Step, StepKind, split_each

# Listed, since spaCy takes any other short name, such as `py`, for a package or a folder to load.
_SPACY_CODES = (
    "af|am|ar|az|bg|bn|bo|ca|cs|da|de|dsb|el|en|es|et|eu|fa|fi|fo|fr|ga|gd|grc|gu|he|hi|hr|hsb|ht|"
    "hu|hy|id|is|it|ja|kmr|kn|ko|ky|la|lb|lg|lij|lt|lv|mk|ml|mr|ms|nb|ne|nl|nn|pl|pt|ro|ru|sa|si|"
    "sk|sl|sq|sr|sv|ta|te|th|ti|tl|tn|tr|tt|uk|ur|vi|xx|yo|zh"
)
_SPACY_NAME = re.compile(
    f"({_SPACY_CODES})(_(?:core|dep|ent|sent|vectors)_(?:web|news|wiki|ud)_(?:sm|md|lg|trf))?"
)


def is_spacy_name(name: object) -> bool:
    """Whether it is a language code or one of spaCy's own models, and so safe for `spacy.load`."""
    return isinstance(name, str) and _SPACY_NAME.fullmatch(name.removeprefix("blank:")) is not None


def check_language(step: Step) -> str:
    """The step's language, if it is plainly one: no name from a file may reach a loader."""
    name: str = step["language"]
    if step["kind"] == "spacy" and not is_spacy_name(name):
        raise ArgumentError(
            f"{short_repr(name)} is none of spaCy's languages, and none of its own models.",
            "name the language, as in spacy:en.",
        )
    if step["kind"] == "moses" and not re.fullmatch("[a-z]{2,3}", name):
        raise ArgumentError(f"{short_repr(name)} is no language code.", "write it as in moses:en.")
    return name


def _spacy(step: Step, *_: object) -> Split:
    name = check_language(step).removeprefix("blank:")
    spacy, code = import_extra("spacy"), name.partition("_")[0]
    try:
        # A model's rules are its language's, unless the language needs a trained segmenter.
        is_installed = name != code and spacy.util.is_package(name)
        tokenizer = (spacy.load(name) if is_installed else spacy.blank(code)).tokenizer
    except ImportError as error:
        raise ArgumentError(f"spaCy cannot split {short_repr(name)} here: {error}") from None
    return split_each(lambda text: [token.text for token in tokenizer(text)])


def _moses(step: Step, *_: object) -> Split:
    language = check_language(step)
    return split_each(import_extra("sacremoses").MosesTokenizer(language).tokenize)


def _moses_joiner(step: Step) -> Callable[[str], str]:
    detokenizer = import_extra("sacremoses").MosesDetokenizer(check_language(step))
    return lambda text: str(detokenizer.detokenize(text.split()))


def _nltk(step: Step, vocab: Vocab, notes: list[Note]) -> Split:
    split = import_extra("nltk").word_tokenize
    try:
        split("")
    except LookupError:
        message = (
            "NLTK's sentence splitter is not installed, so a full stop inside a line stays on its"
            " word. Install it with: python -m nltk.downloader punkt_tab"
        )
        notes.append(Note("no-sentence-splitter", message))
        split = partial(split, preserve_line=True)
    return split_each(split)


def _toktok(*_: object) -> Split:
    return split_each(import_extra("nltk.tokenize.toktok").ToktokTokenizer().tokenize)


def _revtok(step: Step, *_: object) -> Split:
    return split_each(partial(import_extra("revtok").tokenize, decap=bool(step.get("decap"))))


def _left_to(name: str) -> Callable[[Step, Pipeline], None]:
    return lambda step, pipeline: pipeline.needs_split_text(name)


_LANGUAGE = {"language": str}
MOSES = StepKind(
    "moses",
    _moses,
    _left_to("Moses"),
    _LANGUAGE,
    "moses:LANG",
    joiner=_moses_joiner,
    reads_case=True,
)
SPACY = StepKind("spacy", _spacy, _left_to("spaCy"), _LANGUAGE, "spacy:LANG", reads_case=True)
NLTK = StepKind("nltk", _nltk, _left_to("NLTK"), spec="nltk", reads_case=True)
TOKTOK = StepKind("toktok", _toktok, _left_to("NLTK's Toktok"), reads_case=True)
REVTOK = StepKind("revtok", _revtok, _left_to("revtok"), reads_case=True)
