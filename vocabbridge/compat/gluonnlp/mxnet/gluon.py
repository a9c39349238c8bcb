"""The datasets of `mxnet.gluon.data`. torch's DataLoader takes them as they are."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any


class Dataset:
    """Samples by position. A subclass gives `__getitem__` and `__len__`."""

    def __getitem__(self, idx: Any) -> Any:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError

    def transform(self, fn: Callable[..., Any], lazy: bool = True) -> Dataset:
        """`fn` of each sample. A sample that is a tuple is passed as several arguments."""
        view = _View(self, fn=fn)
        return view if lazy else SimpleDataset([view[place] for place in range(len(view))])

    def transform_first(self, fn: Callable[[Any], Any], lazy: bool = True) -> Dataset:
        return self.transform(partial(_change_first, fn), lazy)

    def filter(self, fn: Callable[[Any], object]) -> Dataset:
        return _View(self, places=[place for place in range(len(self)) if fn(self[place])])

    def take(self, count: int | None) -> Dataset:
        return _View(self, places=range(len(self) if count is None else min(count, len(self))))

    def sample(self, sampler: Iterable[int]) -> Dataset:
        return _View(self, places=list(sampler))

    def shard(self, num_shards: int, index: int) -> Dataset:
        """One of `num_shards` runs of samples. The first runs take the remainder."""
        if not 0 <= index < num_shards:
            raise AssertionError(f"there is no shard {index} among {num_shards}.")
        size, longer = divmod(len(self), num_shards)
        start, stop = (shard * size + min(shard, longer) for shard in (index, index + 1))
        return _View(self, places=range(start, stop))


class SimpleDataset(Dataset):
    """A list or an array as a dataset."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __getitem__(self, idx: Any) -> Any:
        return self._data[idx]

    def __len__(self) -> int:
        return len(self._data)


class _View(Dataset):
    """Some of another dataset's samples, or all of them changed, worked out at each lookup."""

    def __init__(
        self,
        source: Dataset,
        *,
        places: Sequence[int] | None = None,
        fn: Callable[..., Any] | None = None,
    ) -> None:
        self._source = source
        self._places = places
        self._fn = fn

    def __getitem__(self, idx: Any) -> Any:
        sample = self._source[idx if self._places is None else self._places[idx]]
        if self._fn is None:
            return sample
        return self._fn(*sample) if isinstance(sample, tuple) else self._fn(sample)

    def __len__(self) -> int:
        return len(self._source if self._places is None else self._places)


def _change_first(fn: Callable[[Any], Any], first: Any, *others: Any) -> Any:
    return (fn(first), *others) if others else fn(first)
