"""The tokenizers that know a language: Moses, spaCy, NLTK and revtok, run by their own packages."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.extras import import_extra
from vocabbridge.core.lazy_patterns import lazy_pattern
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
_SPACY_NAME = lazy_pattern(
    f"({_SPACY_CODES})(_(?:core|dep|ent|sent|vectors)_(?:web|news|wiki|ud)_(?:sm|md|lg|trf))?"
)
# spaCy's models for these languages split otherwise than `spacy.blank` does.
SPACY_MODEL_SPLITS = ("zh", "ko")
_MOSES_OPTIONS = ("escape", "no-escape", "a")
# A full stop at which a sentence may end, before more text.
_INNER_FULL_STOP = lazy_pattern(r"""(?<!\.)\.(?![\w.,/-]|[\]\)}>"'»”’]*\s*$)""")


def is_spacy_name(name: object) -> bool:
    """Whether it is a language code or one of spaCy's own models, and so safe for `spacy.load`."""
    return isinstance(name, str) and _SPACY_NAME.fullmatch(name.removeprefix("blank:")) is not None


def _checked_language(step: Step) -> str:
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


def _spacy_from_spec(language: str) -> Step:
    step = {"kind": SPACY.name, "language": language}
    _checked_language(step)
    return step


def _spacy(step: Step, *_: object) -> Split:
    tokenizer = _spacy_tokenizer(_checked_language(step).removeprefix("blank:"))
    return split_each(lambda text: [token.text for token in tokenizer(text)])


@cache
def _spacy_tokenizer(name: str) -> Any:
    spacy, code = import_extra("spacy"), name.partition("_")[0]
    try:
        is_installed = name != code and spacy.util.is_package(name)
        if name != code and code in SPACY_MODEL_SPLITS and not is_installed:
            raise ArgumentError(
                f"spaCy's model {name!r} has its own way to split text, and is not installed.",
                f"python -m spacy download {name}",
            )
        return (spacy.load(name) if is_installed else spacy.blank(code)).tokenizer
    except ImportError as error:
        raise ArgumentError(f"spaCy cannot split {short_repr(name)} here: {error}") from None


def _moses_from_spec(argument: str) -> Step:
    language, *options = argument.split(":")
    step: Step = {"kind": MOSES.name, "language": language}
    _checked_language(step)
    options = [option.lstrip("-") for option in options]
    if not set(options) <= set(_MOSES_OPTIONS):
        raise ArgumentError(
            f"{short_repr(argument)} has an option that Moses lacks.",
            "write it as in moses:en:no-escape:a.",
        )
    return {**step, "escape": "no-escape" not in options, "a": "a" in options} if options else step


def with_moses_options(step: Step, vocab: Vocab) -> Step:
    """A Moses step that states no option gets those that the tokens show."""
    if step["kind"] != MOSES.name or "escape" in step:
        return step
    is_escaped = any(token in vocab for token in ("&apos;s", "&apos;", "&quot;"))
    is_plain = any(token in vocab for token in ("'s", "'", '"')) and not is_escaped
    has_dashes = "@-@" in vocab
    return {**step, "escape": not is_plain, "a": has_dashes} if is_plain or has_dashes else step


def _moses(step: Step, *_: object) -> Split:
    tokenizer = import_extra("sacremoses").MosesTokenizer(_checked_language(step))
    options = {"escape": step.get("escape", True), "aggressive_dash_splits": step.get("a")}
    return split_each(partial(tokenizer.tokenize, **options))


def _moses_joiner(step: Step) -> Callable[[str], str]:
    detokenizer = import_extra("sacremoses").MosesDetokenizer(_checked_language(step))
    unescape = bool(step.get("escape", True))
    return lambda text: str(detokenizer.detokenize(text.split(), unescape=unescape))


def _nltk(*_: object) -> Split:
    split = import_extra("nltk").word_tokenize

    def split_one_sentence(text: str) -> list[str]:
        if _INNER_FULL_STOP.search(text):
            error = VocabError(
                f"{short_repr(text)} may be several sentences, and NLTK's sentence splitter is not"
                " installed.",
                "python -m nltk.downloader punkt_tab",
            )
            error.notes = [Note("no-sentence-splitter", error.message, "error")]
            raise error
        return list(split(text.rstrip(), preserve_line=True))

    try:
        split("")
    except LookupError:
        return split_each(split_one_sentence)
    return split_each(split)


def _toktok(*_: object) -> Split:
    return split_each(import_extra("nltk.tokenize.toktok").ToktokTokenizer().tokenize)


def _tweet(*_: object) -> Split:
    return split_each(import_extra("nltk").TweetTokenizer().tokenize)


def _revtok(step: Step, *_: object) -> Split:
    tokenize = import_extra("revtok").tokenize

    def split(text: str) -> list[str]:
        try:
            return list(tokenize(text, decap=bool(step.get("decap"))))
        except IndexError:
            raise VocabError(
                f"revtok itself fails on {short_repr(text)}.",
                "remove the spaces at its ends, and any doubled ones.",
            ) from None

    return split_each(split)


def _left_to(name: str) -> Callable[[Step, Pipeline], None]:
    return lambda step, pipeline: pipeline.needs_split_text(name)


_LANGUAGE = {"language": str}
MOSES = StepKind(
    "moses",
    _moses,
    _left_to("Moses"),
    _LANGUAGE,
    "moses:LANG[:no-escape][:a]",
    from_spec=_moses_from_spec,
    joiner=_moses_joiner,
    reads_case=True,
)
SPACY = StepKind(
    "spacy",
    _spacy,
    _left_to("spaCy"),
    _LANGUAGE,
    "spacy:LANG",
    from_spec=_spacy_from_spec,
    reads_case=True,
)
NLTK = StepKind("nltk", _nltk, _left_to("NLTK"), spec="nltk", reads_case=True)
TOKTOK = StepKind("toktok", _toktok, _left_to("NLTK's Toktok"), spec="toktok", reads_case=True)
TWEET = StepKind("tweet", _tweet, _left_to("NLTK's TweetTokenizer"), spec="tweet", reads_case=True)
REVTOK = StepKind("revtok", _revtok, _left_to("revtok"), reads_case=True)
