"""Epochs of batches, in the order that torchtext gives under the same seed."""

from __future__ import annotations

import collections.abc as abc
import logging
import math
import random
from typing import Any, TypeVar

from vocabbridge.compat.errors import ask_for_release
from vocabbridge.compat.torchtext import releases
from vocabbridge.compat.torchtext.data.batch import Batch
from vocabbridge.compat.torchtext.data.dataset import Dataset
from vocabbridge.compat.torchtext.data.shuffling import RandomShuffler

T = TypeVar("T")
# Given an example, the count of examples with it and the size without it, gives the new size.
SizeFunction = abc.Callable[[Any, int, Any], Any]

_BATCHES_PER_POOL = 100
_SAVED_ATTRIBUTES = {
    "iterations": "iterations",
    "iterations_this_epoch": "_iterations_this_epoch",
    "random_state_this_epoch": "_random_state_this_epoch",
}

logger = logging.getLogger("torchtext.data.iterator")


def batch(
    data: abc.Iterable[T], batch_size: float, batch_size_fn: SizeFunction | None = None
) -> abc.Iterator[list[T]]:
    """Consecutive runs of `data`. The example that overfills one starts the next."""
    members: list[T] = []
    size = 0
    for example in data:
        count = len(members) + 1
        size = count if batch_size_fn is None else batch_size_fn(example, count, size)
        if size > batch_size:
            yield members
            members = [example]
            size = 1 if batch_size_fn is None else batch_size_fn(example, 1, 0)
            continue
        members.append(example)
        if size == batch_size:
            yield members
            members, size = [], 0
    if members:
        yield members


def pool(
    data: abc.Iterable[T],
    batch_size: float,
    key: Any,
    batch_size_fn: SizeFunction | None = None,
    random_shuffler: abc.Callable[[list[list[T]]], list[list[T]]] | None = None,
    shuffle: bool = False,
    sort_within_batch: bool = False,
) -> abc.Iterator[list[T]]:
    """Batches cut from runs a hundred times their size. Each run is sorted and shuffled alone."""
    if releases.before_0_2_3():
        shuffle = sort_within_batch = True
    for run in batch(data, batch_size * _BATCHES_PER_POOL, batch_size_fn):
        if sort_within_batch:
            run.sort(key=key)
        batches = list(batch(run, batch_size, batch_size_fn))
        if shuffle and random_shuffler is not None:
            batches = random_shuffler(batches)
        elif shuffle:
            random.shuffle(batches)
        yield from batches


class Iterator:
    """Shuffles a training set and sorts any other, unless `shuffle` and `sort` say otherwise.

    Subclasses override `data`, `create_batches` or `__iter__`, and use the private attributes,
    so all of these have torchtext's names.
    """

    _would_repeat_in_0_2 = False

    def __init__(
        self,
        dataset: Any,
        batch_size: int,
        sort_key: Any = None,
        device: Any = None,
        batch_size_fn: SizeFunction | None = None,
        train: bool = True,
        repeat: bool | None = None,
        shuffle: bool | None = None,
        sort: bool | None = None,
        sort_within_batch: bool | None = None,
    ) -> None:
        self.dataset = dataset
        self.batch_size = batch_size
        self.batch_size_fn = batch_size_fn
        self.train = train
        self.repeat = _or_default(repeat, releases.before(3) and train)
        self._would_repeat_in_0_2 = repeat is None and train
        self.shuffle = _or_default(shuffle, train)
        self.sort = _or_default(sort, not train)
        self.sort_within_batch = _or_default(sort_within_batch, self.sort)
        self.sort_key = dataset.sort_key if sort_key is None else sort_key
        self.device = _device(device)
        self.random_shuffler = RandomShuffler()
        self.iterations = self._iterations_this_epoch = 0
        self._random_state_this_epoch = None
        self._restored_from_state = False

    @classmethod
    def splits(
        cls, datasets: abc.Sequence[Any], batch_sizes: Any = None, **kwargs: Any
    ) -> tuple[Any, ...]:
        """An iterator for each dataset, of which the first is the training set."""
        sizes = [kwargs.pop("batch_size")] * len(datasets) if batch_sizes is None else batch_sizes
        return tuple(
            cls(datasets[place], batch_size=sizes[place], train=place == 0, **kwargs)
            for place in range(len(datasets))
        )

    def data(self) -> Any:
        """The examples, in this epoch's order."""
        if self.sort:
            return sorted(self.dataset, key=self.sort_key)
        if self.shuffle:
            order = self.random_shuffler(range(len(self.dataset)))
            return list(map(self.dataset.__getitem__, order))
        return self.dataset

    def create_batches(self) -> None:
        self.batches: Any = batch(self.data(), self.batch_size, self.batch_size_fn)

    def init_epoch(self) -> None:
        """Start an epoch, or go back to the start of the one that `load_state_dict` described."""
        resuming = self._restored_from_state
        if resuming:
            self.random_shuffler.random_state = self._random_state_this_epoch
        self._random_state_this_epoch = self.random_shuffler.random_state
        self.create_batches()
        self._restored_from_state = False
        if not resuming:
            self._iterations_this_epoch = 0
        if not self.repeat:
            self.iterations = 0

    def __iter__(self) -> abc.Iterator[Batch]:
        yield from _one_epoch(self)
        while self.repeat:
            yield from _one_epoch(self)

    def __len__(self) -> int:
        if self.batch_size_fn is not None:
            raise NotImplementedError("with a batch_size_fn, the number of batches is not known.")
        return math.ceil(len(self.dataset) / self.batch_size)

    @property
    def epoch(self) -> float:
        # A program for 0.2 loops until `epoch` reaches its limit, and would train for only one.
        could_be_0_2 = not (releases.is_named() or releases.uses_legacy())
        if could_be_0_2 and self._would_repeat_in_0_2 and self.iterations and not self.repeat:
            raise ask_for_release(
                "a training iterator counted `epoch` and repeated for ever in torchtext 0.2, and "
                "ends after one epoch from 0.3",
                "0.2",
                "0.6",
                otherwise="pass repeat=",
            )
        if releases.before_0_2_3():
            return self.iterations / len(self)
        return self.iterations // len(self)

    def state_dict(self) -> dict[str, Any]:
        return {key: getattr(self, name) for key, name in _SAVED_ATTRIBUTES.items()}

    def load_state_dict(self, state_dict: abc.Mapping[str, Any]) -> None:
        for key, name in _SAVED_ATTRIBUTES.items():
            setattr(self, name, state_dict[key])
        self._restored_from_state = True


def _one_epoch(iterator: Iterator) -> abc.Iterator[Batch]:
    iterator.init_epoch()
    for place, examples in enumerate(iterator.batches):
        if place < iterator._iterations_this_epoch:
            continue  # It was served before the state was saved.
        iterator._iterations_this_epoch += 1
        iterator.iterations += 1
        # Longest first, as `pack_padded_sequence` wants them.
        if iterator.sort_within_batch and iterator.sort:
            examples.reverse()
        elif iterator.sort_within_batch:
            examples.sort(key=iterator.sort_key, reverse=True)
        extra = [iterator.train] if releases.before(3) else []
        yield Batch(examples, iterator.dataset, iterator.device, *extra)


def _or_default(given: bool | None, default: bool) -> bool:
    return default if given is None else given


def _device(device: Any) -> Any:
    if not isinstance(device, int):
        return device
    if device < 0:  # The CPU, in every release.
        return None
    if releases.before(3):
        return f"cuda:{device}"
    logger.warning("device=%d is ignored and batches stay on the CPU; pass a torch.device.", device)
    return None


class BucketIterator(Iterator):
    """Puts examples of like length together, if `sort_within_batch` is set."""

    def create_batches(self) -> None:
        if self.sort:
            super().create_batches()
            return
        self.batches = pool(
            self.data(),
            self.batch_size,
            self.sort_key,
            self.batch_size_fn,
            random_shuffler=self.random_shuffler,
            shuffle=self.shuffle,
            sort_within_batch=self.sort_within_batch,
        )


class BPTTIterator(Iterator):
    """Cuts one long `text` into `batch_size` streams. A batch's `target` is one step ahead."""

    def __init__(self, dataset: Any, batch_size: int, bptt_len: int, **kwargs: Any) -> None:
        self.bptt_len = bptt_len
        super().__init__(dataset, batch_size, **kwargs)

    def __len__(self) -> int:
        steps = len(self.dataset[0].text) / self.batch_size - 1
        return math.ceil(steps / self.bptt_len)

    def __iter__(self) -> abc.Iterator[Batch]:
        field = self.dataset.fields["text"]
        field.eos_token = None  # torchtext does this, and the program's later batches show it.
        words = self.dataset[0].text
        filler = [field.pad_token] * (-len(words) % self.batch_size)
        ids = field.numericalize([words + filler], device=self.device)
        streams = ids.view(self.batch_size, -1).t().contiguous()
        source = Dataset(self.dataset.examples, {"text": field, "target": field})
        while True:
            for step in range(len(self)):
                self.iterations += 1
                window = streams[step * self.bptt_len :][: self.bptt_len + 1]
                text, target = window[:-1], window[1:]
                if field.batch_first and not releases.before(4):
                    text, target = text.t().contiguous(), target.t().contiguous()
                yield Batch.fromvars(source, self.batch_size, self.train, text=text, target=target)
            if not self.repeat:
                return
