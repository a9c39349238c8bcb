"""Running text, as one long example for `BPTTIterator`."""

# mypy: disable-error-code="override"

from __future__ import annotations

from typing import Any

from vocabbridge.compat.torchtext.data.dataset import Dataset
from vocabbridge.compat.torchtext.data.example import Example
from vocabbridge.compat.torchtext.data.field import Field
from vocabbridge.compat.torchtext.data.iterator import BPTTIterator
from vocabbridge.compat.torchtext.datasets.classic_form import Published, list_urls

__all__ = ["LanguageModelingDataset", "PennTreebank", "WikiText2", "WikiText103"]


class LanguageModelingDataset(Dataset):
    def __init__(
        self,
        path: str,
        text_field: Any,
        newline_eos: bool = True,
        encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:
        line_end = ["<eos>"] if newline_eos else []
        with open(path, encoding=encoding) as lines:
            words = [word for line in lines for word in (*text_field.preprocess(line), *line_end)]
        fields = [("text", text_field)]
        # The field preprocesses the words a second time here, as it did in torchtext.
        super().__init__([Example.fromlist([words], fields)], fields, **kwargs)


class _PublishedText(Published, LanguageModelingDataset):
    @classmethod
    def splits(cls, text_field: Any, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        return super().splits(text_field=text_field, **cls._split_options(args, kwargs))

    @classmethod
    def iters(
        cls,
        batch_size: int = 32,
        bptt_len: int = 35,
        device: Any = 0,
        root: str = ".data",
        vectors: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Iterators over the three parts, with a default field."""
        field = Field()
        parts = cls.splits(field, root=root, **kwargs)
        field.build_vocab(parts[0], vectors=vectors)
        return BPTTIterator.splits(parts, batch_size=batch_size, bptt_len=bptt_len, device=device)


class WikiText2(_PublishedText):
    name = dirname = "wikitext-2"
    urls = list_urls("WikiText2")
    _files = ("wiki.train.tokens", "wiki.valid.tokens", "wiki.test.tokens")


class WikiText103(_PublishedText):
    name = dirname = "wikitext-103"
    urls = list_urls("WikiText103")
    _files = WikiText2._files


class PennTreebank(_PublishedText):
    name = "penn-treebank"
    urls = list_urls("PennTreebank")
    _files = ("ptb.train.txt", "ptb.valid.txt", "ptb.test.txt")
