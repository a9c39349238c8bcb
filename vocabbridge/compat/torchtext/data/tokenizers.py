"""Text to tokens. The private functions have the names that pickled Fields know them by."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from vocabbridge.compat.torchtext.optional import import_optional
from vocabbridge.model.notes import VocabWarning

Tokenizer = Callable[[str], Any]

_PUNCTUATION = str.maketrans({**{mark: f" {mark} " for mark in "'.,()!?"}, ";": " ", ":": " "})


def _split_tokenizer(x: str) -> list[str]:
    return x.split()


def _basic_english_normalize(line: str) -> list[str]:
    return line.lower().replace('"', "").replace("<br />", " ").translate(_PUNCTUATION).split()


def _spacy_tokenize(x: str, spacy: Any) -> list[str]:
    return [token.text for token in spacy.tokenizer(x)]


def get_tokenizer(tokenizer: Tokenizer | str | None, language: str = "en") -> Tokenizer:
    """A function from text to tokens: the one given, a named one, or for `None` a plain split."""
    if tokenizer is None:
        return _split_tokenizer
    if callable(tokenizer):
        return tokenizer
    if not isinstance(tokenizer, str) or tokenizer not in _NAMED:
        raise ValueError(f"a tokenizer is a function or one of {list(_NAMED)}, not {tokenizer!r}.")
    return _NAMED[tokenizer](language)


def _basic_english(language: str) -> Tokenizer:
    if language != "en":
        raise ValueError(f"basic_english is for the language 'en', not {language!r}.")
    return _basic_english_normalize


def _spacy(language: str) -> Tokenizer:
    spacy = import_optional("spacy")
    try:
        pipeline = spacy.load(language)
    except OSError:
        # spaCy 3 dropped short names such as `en`, but records which model each stood for.
        model = getattr(spacy.errors, "OLD_MODEL_SHORTCUTS", {}).get(language)
        if model is None:
            raise
        message = f"spaCy has no model called {language!r} now, so {model!r} is used."
        warnings.warn(message, VocabWarning, stacklevel=3)
        pipeline = spacy.load(model)
    return partial(_spacy_tokenize, spacy=pipeline)


_NAMED: dict[str, Callable[[str], Tokenizer]] = {
    "basic_english": _basic_english,
    "spacy": _spacy,
    "moses": lambda _: import_optional("sacremoses").MosesTokenizer().tokenize,
    "toktok": lambda _: import_optional("nltk.tokenize.toktok").ToktokTokenizer().tokenize,
    "revtok": lambda _: import_optional("revtok").tokenize,
    "subword": lambda _: partial(import_optional("revtok").tokenize, decap=True),
}


class DeferredSpacy:
    """A Field's spaCy tokenizer, loaded when it is first given text.

    spaCy imports the model that it is asked for, and a file that is opened with
    `weights_only=True` can make a Field but must not choose what is imported.
    """

    def __init__(self, language: str) -> None:
        self._language = language

    @cached_property
    def _tokenize(self) -> Tokenizer:
        return _spacy(self._language)

    def __call__(self, text: str) -> Any:
        return self._tokenize(text)


def is_tokenizer_serializable(tokenizer: object, language: str) -> bool:
    """Whether a Field's pickle holds its tokenizer. spaCy's is made anew from its name."""
    return tokenizer != "spacy"


def ngrams_iterator(token_list: Sequence[str], ngrams: int) -> Iterator[str]:
    """The tokens, then each pair, each triple and so on, joined by spaces."""
    yield from token_list
    for size in range(2, ngrams + 1):
        for start in range(len(token_list) - size + 1):
            yield " ".join(token_list[start : start + size])
