"""Questions: on each line a label such as `HUM:ind`, a space and the question."""

# Programs mend dead links by assigning to items of `urls`.
# ruff: noqa: RUF012

from __future__ import annotations

import os
from typing import Any

from vocabbridge.compat.torchtext.data.dataset import Dataset
from vocabbridge.compat.torchtext.data.example import Example
from vocabbridge.compat.torchtext.data.pipeline import Pipeline
from vocabbridge.compat.torchtext.datasets.classic_form import LabelledTexts

__all__ = ["TREC"]


class _Questions(Dataset):
    def __init__(
        self,
        path: str,
        text_field: Any,
        label_field: Any,
        fine_grained: bool = False,
        **kwargs: Any,
    ) -> None:
        label_field.preprocessing = Pipeline(str if fine_grained else _coarse)
        fields = [("text", text_field), ("label", label_field)]
        with open(os.path.expanduser(path), "rb") as file:
            # The published file has one stray byte, which torchtext read as a space.
            lines = [line.replace(b"\xf0", b" ").decode("utf-8-sig") for line in file]
        rows = (line.partition(" ") for line in lines if line.strip())
        examples = [Example.fromlist([text, label], fields) for label, _, text in rows]
        super().__init__(examples, fields, **kwargs)


def _coarse(label: str) -> str:
    return label.partition(":")[0]


class TREC(LabelledTexts, _Questions):
    name = "trec"
    _files = ("train_5500.label", None, "TREC_10.label")
    urls = [f"http://cogcomp.org/Data/QA/QC/{file}" for file in _files if file]
