"""`torchtext.data.functional`: steps over a stream of lines."""

# mypy: allow-subclassing-any

from __future__ import annotations

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from typing import Any

import torch.utils.data

from vocabbridge.compat.errors import import_optional

LineStep = Callable[[Iterable[str]], Iterator[Any]]

_DIGITS = "zero one two three four five six seven eight nine"
# Each is applied in turn, so the order matters.
_WIKIPEDIA_RULES: list[tuple[str, Any]] = [
    ("<.*>", ""),
    *zip(["&amp;", "&lt;", "&gt;"], "&<>"),
    *((tag, "") for tag in (r"<ref[^<]*</ref>", r"<[^>]*>")),
    (r"\[http:[^] ]*", "["),
    *((option, "") for option in (r"\|thumb", r"\|left", r"\|right", r"\|\d+px")),
    (r"\[\[image:[^\[\]]*\|", ""),
    # torchtext kept Perl's `$1`, so every category becomes the word `one`.
    (r"\[\[category:[^]]*\]\]", "[[$1]]"),
    (r"\[\[[a-z-]*:[^]]*\]\]", ""),
    (r"\[\[[^|\]]*\|", "[["),
    *((markup, "") for markup in (r"\{\{[^}]*\}\}", r"\{[^}]*\}", r"[\[\]]")),
    ("&[^;]*;", " "),
    ("[A-Z]", lambda letter: letter[0].lower()),
    ("[0-9]", lambda digit: f" {_DIGITS.split()[int(digit[0])]} "),
    (r"[^a-z\n]+", " "),
    (r"\n ", ""),
    (r"\s+", " "),
]


class _ListedDataset(torch.utils.data.Dataset):
    def __init__(self, items: Iterable[Any]) -> None:
        self._data = list(items)

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, index: Any) -> Any:
        return self._data[index]


def to_map_style_dataset(iter_data: Iterable[Any]) -> _ListedDataset:
    """Read a stream to its end, into a dataset that has a length and can be indexed."""
    return _ListedDataset(iter_data)


def simple_space_split(iterator: Iterable[str]) -> Iterator[list[str]]:
    return (line.split() for line in iterator)


def custom_replace(replace_pattern: Iterable[tuple[str, str]]) -> LineStep:
    """A step that applies each (regular expression, replacement) in turn."""
    steps = [partial(re.compile(pattern).sub, new) for pattern, new in replace_pattern]

    def rewrite(line: str) -> str:
        for step in steps:
            line = step(line)
        return line

    return partial(map, rewrite)


def filter_wikipedia_xml(text_iterator: Iterable[str]) -> Iterator[str]:
    """The lines of a Wikipedia dump as lower-case words, as fastText's `wikifil.pl` gives them."""
    kept = (line for line in text_iterator if not re.search("#(redirect|REDIRECT)", line))
    return filter(None, map(str.strip, custom_replace(_WIKIPEDIA_RULES)(kept)))


def numericalize_tokens_from_iterator(
    vocab: Any, iterator: Iterable[Iterable[str]], removed_tokens: Container[str] | None = None
) -> Iterator[Iterator[int]]:
    removed = () if removed_tokens is None else removed_tokens
    return ((vocab[token] for token in tokens if token not in removed) for tokens in iterator)


def generate_sp_model(
    filename: str,
    vocab_size: int = 20000,
    model_type: str = "unigram",
    model_prefix: str = "m_user",
) -> None:
    """Train SentencePiece, which writes `model_prefix` with `.model` and with `.vocab`."""
    import_optional("sentencepiece").SentencePieceTrainer.train(
        input=filename, vocab_size=vocab_size, model_type=model_type, model_prefix=model_prefix
    )


def load_sp_model(spm_path: Any) -> Any:
    """A SentencePiece model from a path or from an open binary file."""
    processor = import_optional("sentencepiece").SentencePieceProcessor
    if hasattr(spm_path, "read"):
        return processor(model_proto=spm_path.read())
    if isinstance(spm_path, (str, os.PathLike)):
        return processor(model_file=os.fspath(spm_path))
    raise TypeError(
        f"Unsupported type for spm argument: {type(spm_path).__name__}. "
        "Supported types are: str, io.BufferedReader"
    )


def sentencepiece_tokenizer(sp_model: Any) -> LineStep:
    return partial(map, sp_model.EncodeAsPieces)


def sentencepiece_numericalizer(sp_model: Any) -> LineStep:
    return partial(map, sp_model.EncodeAsIds)
