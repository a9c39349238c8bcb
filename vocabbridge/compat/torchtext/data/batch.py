"""Several examples as tensors, with an attribute for each field."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from vocabbridge.compat.torchtext import releases


class Batch:
    """Unpacks as `inputs, targets`, going by each field's `is_target`."""

    def __init__(
        self,
        data: Sequence[Any] | None = None,
        dataset: Any = None,
        device: Any = None,
        train: bool = True,
    ) -> None:
        if data is None:
            return
        self._describe(dataset, len(data), train)
        used = {name: field for name, field in dataset.fields.items() if field is not None}
        self.input_fields = [name for name in used if not used[name].is_target]
        self.target_fields = [name for name in used if used[name].is_target]
        options = {"train": train} if releases.before(3) else {}
        for name, field in used.items():
            column = [getattr(example, name) for example in data]
            setattr(self, name, field.process(column, device=device, **options))

    @classmethod
    def fromvars(cls, dataset: Any, batch_size: int, train: bool = True, **kwargs: Any) -> Batch:
        """A batch of tensors that are made already."""
        made = cls()
        made._describe(dataset, batch_size, train)
        for name, value in kwargs.items():
            setattr(made, name, value)
        return made

    def _describe(self, dataset: Any, size: int, train: bool) -> None:
        self.batch_size = size
        self.dataset = dataset
        self.fields = dataset.fields.keys()
        if releases.before(3):
            self.train = train

    def __len__(self) -> int:
        return self.batch_size

    def __iter__(self) -> Iterator[Any]:
        yield self._get_field_values(self.input_fields)
        yield self._get_field_values(self.target_fields)

    def _get_field_values(self, fields: Sequence[str]) -> Any:
        values = tuple(getattr(self, name) for name in fields)
        return values[0] if len(values) == 1 else values or None

    def __str__(self) -> str:
        kind = torch.typename(self)
        if not vars(self):
            return f"Empty {kind} instance"
        source = getattr(self.dataset, "name", None)
        origin = f" from {source.upper()}" if isinstance(source, str) else ""
        names = [name for name in self.fields if name is not None and hasattr(self, name)]
        rows = "\n".join(f"\t[.{name}]:{_summary(getattr(self, name))}" for name in names)
        return f"\n[{kind} of size {self.batch_size}{origin}]\n{rows}"

    def __repr__(self) -> str:
        return str(self)


def _summary(value: Any) -> str:
    if isinstance(value, tuple):
        return str(tuple(map(_summary, value)))
    if not torch.is_tensor(value):
        return str(value)
    place = f" (GPU {value.get_device()})" if value.is_cuda else ""
    return f"[{torch.typename(value)} of size {'x'.join(map(str, value.shape))}{place}]"
