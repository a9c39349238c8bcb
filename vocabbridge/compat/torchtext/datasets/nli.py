"""Inference: on each line a JSON object with a premise, a hypothesis and how they relate."""

# mypy: disable-error-code="override"

# Programs mend dead links by assigning to items of `urls`.
# ruff: noqa: RUF012

from __future__ import annotations

from typing import Any

from vocabbridge.compat.torchtext import releases
from vocabbridge.compat.torchtext.data.dataset import TabularDataset
from vocabbridge.compat.torchtext.data.field import Field
from vocabbridge.compat.torchtext.data.iterator import BucketIterator
from vocabbridge.compat.torchtext.data.shuffling import interleave_keys
from vocabbridge.compat.torchtext.datasets.classic_form import Published

__all__ = ["SNLI", "XNLI", "MultiNLI", "NLIDataset", "ParsedTextField", "ShiftReduceField"]


class ShiftReduceField(Field):
    """A bracketed parse as the moves of a shift-reduce parser."""

    def __init__(self) -> None:
        super().__init__(preprocessing=_moves)
        self.build_vocab([["reduce"], ["shift"]])


class ParsedTextField(Field):
    """A bracketed parse as its words. In 0.2 they were always reversed, and had no lengths."""

    def __init__(
        self, eos_token: str = "<pad>", lower: bool = False, reverse: bool = False
    ) -> None:
        super().__init__(
            eos_token=eos_token,
            lower=lower,
            preprocessing=_leaves,
            postprocessing=_backwards if reverse or releases.before(3) else None,
            include_lengths=not releases.before(3),
        )


def _moves(parse: list[str]) -> list[str]:
    return ["reduce" if token == ")" else "shift" for token in parse if token != "("]


def _leaves(parse: list[str]) -> list[str]:
    return [token for token in parse if token not in ("(", ")")]


def _backwards(rows: list[list[int]], *_: Any) -> list[list[int]]:
    return [row[::-1] for row in rows]


def _has_agreed_label(example: Any) -> bool:
    return bool(example.label != "-")


def _extra(**fields: Any) -> dict[str, Any]:
    return {name: (name, field) for name, field in fields.items() if field is not None}


class NLIDataset(Published, TabularDataset):
    name = "nli"
    _files: Any = ("train.jsonl", "val.jsonl", "test.jsonl")

    @staticmethod
    def sort_key(ex: Any) -> int:
        return interleave_keys(len(ex.premise), len(ex.hypothesis))

    @classmethod
    def splits(
        cls,
        text_field: Any,
        label_field: Any,
        parse_field: Any = None,
        extra_fields: dict[str, Any] | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        fields: dict[str, Any] = {}
        for key, name in (("sentence1", "premise"), ("sentence2", "hypothesis")):
            if parse_field is None:
                fields[key] = (name, text_field)
            else:
                moves = (f"{name}_transitions", parse_field)
                fields[f"{key}_binary_parse"] = [(name, text_field), moves]
        fields["gold_label"] = ("label", label_field)
        for key, target in (extra_fields or {}).items():
            fields.setdefault(key, target)
        options = cls._split_options(args, kwargs)
        return super().splits(
            format="json", fields=fields, filter_pred=_has_agreed_label, **options
        )

    @classmethod
    def iters(
        cls,
        batch_size: int = 32,
        device: Any = 0,
        root: str = ".data",
        vectors: Any = None,
        trees: bool = False,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Iterators over the parts, with default fields."""
        text = ParsedTextField() if trees else Field(tokenize="spacy")
        label = Field(sequential=False)
        parts = cls.splits(text, label, ShiftReduceField() if trees else None, root=root, **kwargs)
        text.build_vocab(parts[0], vectors=vectors)
        label.build_vocab(parts[0])
        return BucketIterator.splits(parts, batch_size=batch_size, device=device)


class SNLI(NLIDataset):
    name = "snli"
    dirname = "snli_1.0"
    urls = ["http://nlp.stanford.edu/projects/snli/snli_1.0.zip"]
    _files = tuple(f"snli_1.0_{part}.jsonl" for part in ("train", "dev", "test"))

    @classmethod
    def splits(
        cls, text_field: Any, label_field: Any, parse_field: Any = None, *args: Any, **kwargs: Any
    ) -> tuple[Any, ...]:
        return super().splits(text_field, label_field, parse_field, None, *args, **kwargs)


class MultiNLI(NLIDataset):
    name = "multinli"
    dirname = "multinli_1.0"
    urls = ["http://www.nyu.edu/projects/bowman/multinli/multinli_1.0.zip"]
    _files = tuple(
        f"multinli_1.0_{part}.jsonl" for part in ("train", "dev_matched", "dev_mismatched")
    )

    @classmethod
    def splits(
        cls,
        text_field: Any,
        label_field: Any,
        parse_field: Any = None,
        genre_field: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        extra = _extra(genre=genre_field)
        return super().splits(text_field, label_field, parse_field, extra, *args, **kwargs)


class XNLI(NLIDataset):
    name = "xnli"
    dirname = "XNLI-1.0"
    urls = ["http://www.nyu.edu/projects/bowman/xnli/XNLI-1.0.zip"]
    _files = (None, "xnli.dev.jsonl", "xnli.test.jsonl")

    @classmethod
    def splits(
        cls,
        text_field: Any,
        label_field: Any,
        genre_field: Any = None,
        language_field: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        extra = _extra(genre=genre_field, language=language_field)
        return super().splits(text_field, label_field, None, extra, *args, **kwargs)

    @classmethod
    def iters(cls, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        raise NotImplementedError("XNLI has no training set to build the vocabularies from.")
