"""Text to tokens. The private functions have the names that pickled Fields know them by."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import torch.serialization

from vocabbridge.compat.errors import import_optional
from vocabbridge.compat.loading import make_spacy_loader
from vocabbridge.tokenizing.languages import SPACY_MODEL_SPLITS, is_spacy_name
from vocabbridge.tokenizing.words import basic_english

Tokenizer = Callable[[str], Any]


def _split_tokenizer(x: str) -> list[str]:
    return x.split()


def _basic_english_normalize(line: str) -> list[str]:
    return basic_english(line)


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
    pipeline = make_spacy_loader(import_optional("spacy"))(language)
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

    _is_refused = False
    _is_from_file = False

    def __init__(self, language: str) -> None:
        self._language = language
        self._is_from_file = _is_made_by_a_file()
        self._is_refused = self._is_from_file and not is_spacy_name(language)

    @cached_property
    def _tokenize(self) -> Tokenizer:
        if self._is_refused:
            raise ValueError(
                f"a saved Field asks spaCy to load {self._language!r}, which is no language code"
                " and none of spaCy's own models.\n"
                "hint: if you trust it, set field.tokenize = get_tokenizer('spacy', NAME)."
            )
        try:
            return _spacy(self._language)
        except OSError:
            # A saved Field needs only the model's rules for splitting, which are its language's.
            code = self._language.partition("_")[0]
            if not self._is_from_file or code in SPACY_MODEL_SPLITS:
                raise
            return partial(_spacy_tokenize, spacy=import_optional("spacy").blank(code))

    def __call__(self, text: str) -> Any:
        return self._tokenize(text)


def _is_made_by_a_file() -> bool:
    """Whether a Field's state is being restored, or `torch.load` is calling its constructor."""
    return any(
        frame.f_code.co_name == "__setstate__" or frame.f_globals is vars(torch.serialization)
        for frame, _ in traceback.walk_stack(sys._getframe())
    )


def is_tokenizer_serializable(tokenizer: object, language: str) -> bool:
    """Whether a Field's pickle holds its tokenizer. spaCy's is made anew from its name."""
    return tokenizer != "spacy"


def ngrams_iterator(token_list: Sequence[str], ngrams: int) -> Iterator[str]:
    """The tokens, then each pair, each triple and so on, joined by spaces."""
    yield from token_list
    for size in range(2, ngrams + 1):
        for start in range(len(token_list) - size + 1):
            yield " ".join(token_list[start : start + size])
