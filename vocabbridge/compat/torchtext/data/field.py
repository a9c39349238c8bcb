"""How one column of text becomes a tensor: preprocess each example, then pad and numericalize."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, takewhile
from typing import Any, ClassVar

import numpy
import torch

from vocabbridge.compat.errors import import_optional
from vocabbridge.compat.torchtext import releases
from vocabbridge.compat.torchtext.data.dataset import Dataset
from vocabbridge.compat.torchtext.data.tokenizers import (
    DeferredSpacy,
    Tokenizer,
    get_tokenizer,
    is_tokenizer_serializable,
)
from vocabbridge.compat.torchtext.vocab.classic import Vocab

Processing = Callable[..., Any]

# What a Field that was pickled before 0.4 may lack.
_LATER_SETTINGS = {"stop_words": None, "is_target": False, "truncate_first": False}


class RawField:
    """A column whose values reach the batch as a list, through the program's own two steps."""

    is_target = False

    def __init__(
        self,
        preprocessing: Processing | None = None,
        postprocessing: Processing | None = None,
        is_target: bool = False,
    ) -> None:
        self.preprocessing = preprocessing
        self.postprocessing = postprocessing
        self.is_target = is_target

    def preprocess(self, x: Any) -> Any:
        return x if self.preprocessing is None else self.preprocessing(x)

    def process(self, batch: Any, *args: Any, **kwargs: Any) -> Any:
        return batch if self.postprocessing is None else self.postprocessing(batch)


class Field(RawField):
    """A column of text or numbers. Each argument is kept as an attribute of the same name.

    `tensor_type` and the `train` arguments are those of 0.2.
    """

    vocab_cls: Any = Vocab
    # How a numeral is read when there is no vocabulary.
    dtypes: ClassVar[dict[Any, type]] = {
        **dict.fromkeys([torch.float16, torch.float32, torch.float64], float),
        **dict.fromkeys([torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64], int),
    }
    # The attributes that a pickle leaves out, or holds in another form.
    ignore: ClassVar[list[str]] = ["dtype", "tokenize"]

    def __init__(
        self,
        sequential: bool = True,
        use_vocab: bool = True,
        init_token: Any = None,
        eos_token: Any = None,
        fix_length: int | None = None,
        dtype: Any = torch.long,
        preprocessing: Processing | None = None,
        postprocessing: Processing | None = None,
        lower: bool = False,
        tokenize: Tokenizer | str | None = None,
        tokenizer_language: str = "en",
        include_lengths: bool = False,
        batch_first: bool = False,
        pad_token: Any = "<pad>",
        unk_token: Any = "<unk>",
        pad_first: bool = False,
        truncate_first: bool = False,
        stop_words: Iterable[str] | None = None,
        is_target: bool = False,
        *,
        tensor_type: Any = None,
    ) -> None:
        if not (stop_words is None or isinstance(stop_words, Iterable)):
            raise ValueError(f"stop_words is a collection of words, not {stop_words!r}.")
        if tokenize == "spacy":
            import_optional("spacy")
        RawField.__init__(self, preprocessing, postprocessing, is_target)
        self.sequential, self.use_vocab, self.lower = sequential, use_vocab, lower
        self.tokenizer_args = (tokenize, tokenizer_language)
        self.tokenize = _tokenizer(*self.tokenizer_args)
        self.stop_words = None if stop_words is None else set(stop_words)
        self.init_token, self.eos_token, self.unk_token = init_token, eos_token, unk_token
        self.pad_token = pad_token if sequential else None
        self.fix_length, self.pad_first, self.truncate_first = fix_length, pad_first, truncate_first
        self.include_lengths, self.batch_first = include_lengths, batch_first
        self.dtype = dtype if tensor_type is None else tensor_type.dtype

    @property
    def tensor_type(self) -> Any:
        """`dtype` as 0.2 gave it, such as `torch.LongTensor`."""
        return getattr(torch, torch.empty(0, dtype=self.dtype).type().rpartition(".")[2])

    @tensor_type.setter
    def tensor_type(self, kind: Any) -> None:
        self.dtype = kind.dtype

    def preprocess(self, x: Any) -> Any:
        """Tokenize, lower the case, drop the stop words, and apply `preprocessing`."""
        if self.sequential and isinstance(x, str):
            x = self.tokenize(x.rstrip("\n"))
        if self.lower:
            x = list(map(str.lower, x)) if isinstance(x, list) else str.lower(x)
        if self.stop_words is not None and self.sequential and self.use_vocab:
            x = [word for word in x if word not in self.stop_words]
        return RawField.preprocess(self, x)

    def build_vocab(self, *args: Any, **kwargs: Any) -> None:
        """Count this field's columns of each dataset, or the examples of any other iterable."""
        counts: Counter[Any] = Counter()
        for value in _values_of(self, args):
            tokens = value if self.sequential else [value]
            try:
                counts.update(tokens)
            except TypeError:  # It is a list of lists.
                counts.update(chain.from_iterable(tokens))
        own = [self.unk_token, self.pad_token, self.init_token, self.eos_token]
        wanted = dict.fromkeys([*own, *kwargs.pop("specials", ())])
        specials = [token for token in wanted if token is not None]
        self.vocab = self.vocab_cls(counts, specials=specials, **kwargs)

    def process(self, batch: Any, device: Any = None, train: bool = True) -> Any:
        options = {"train": train} if releases.before(3) else {}
        return self.numericalize(self.pad(batch), device=device, **options)

    def pad(self, minibatch: Iterable[Any]) -> Any:
        """Lists of one length, and with `include_lengths` the lengths before the padding."""
        examples = list(minibatch)
        if not self.sequential:
            return examples
        rows, width = _cut_and_mark(self, examples, *_start_and_end_tokens(self))
        padded = _pad_rows(self, rows, width, self.pad_token)
        return (padded, list(map(len, rows))) if self.include_lengths else padded

    def numericalize(self, arr: Any, device: Any = None, train: bool = True) -> Any:
        """The tensor for what `pad` returned, and with `include_lengths` one of the lengths."""
        lengths = None
        if isinstance(arr, tuple):
            arr, lengths = arr
        elif self.include_lengths:
            raise ValueError("with include_lengths, numericalize takes (examples, lengths).")
        numbers = _ids(self, arr) if self.use_vocab else _plain_numbers(self, arr)
        if self.postprocessing is not None:
            extra = [train] if releases.before(3) else []
            numbers = self.postprocessing(numbers, self.vocab if self.use_vocab else None, *extra)
        elif self.use_vocab and self.dtype is torch.long:
            # numpy reads nested lists several times faster than torch does.
            numbers = numpy.array(numbers, numpy.int64)
        tensor = _tensor(self, numbers, device)
        if self.sequential:
            tensor = (tensor if self.batch_first else tensor.t()).contiguous()
        return (tensor, _tensor(self, lengths, device)) if self.include_lengths else tensor

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RawField) and vars(self) == vars(other)

    def __hash__(self) -> int:
        # Equal fields must hash alike, and every attribute that they compare can change.
        return 0

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in self.ignore}
        tokenize = self.tokenize if is_tokenizer_serializable(*self.tokenizer_args) else None
        return {**state, "dtype": dtype_to_attr(self.dtype), "tokenize": tokenize}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({**_LATER_SETTINGS, "tokenizer_args": (state["tokenize"], "en"), **state})
        dtype = state.get("dtype", vars(self).pop("tensor_type", torch.LongTensor).dtype)
        self.dtype = vars(torch).get(dtype) if isinstance(dtype, str) else dtype
        if not isinstance(self.dtype, torch.dtype):
            raise ValueError(f"a saved Field has the dtype {dtype!r}, which torch lacks.")
        self.tokenize = state["tokenize"] or _tokenizer(*self.tokenizer_args)


def dtype_to_attr(dtype: object) -> str:
    """A dtype's name in `torch`, which is how a Field's pickle holds it."""
    return str(dtype).removeprefix("torch.")


def _tokenizer(tokenize: Tokenizer | str | None, language: str) -> Tokenizer:
    return DeferredSpacy(language) if tokenize == "spacy" else get_tokenizer(tokenize, language)


def _values_of(field: Field, sources: Iterable[Any]) -> Iterator[Any]:
    for source in sources:
        if isinstance(source, Dataset):
            for name in [name for name, other in source.fields.items() if other is field]:
                yield from getattr(source, name)
        else:
            yield from source


def _ids(field: Field, batch: Iterable[Any]) -> list[Any]:
    look_up = field.vocab.stoi.__getitem__
    if field.sequential:
        return [list(map(look_up, tokens)) for tokens in batch]
    return list(map(look_up, batch))


def _plain_numbers(field: Field, batch: Any) -> Any:
    if field.dtype not in field.dtypes:
        raise ValueError(f"a Field with use_vocab=False cannot have the dtype {field.dtype}.")
    if field.sequential:
        return batch
    read = field.dtypes[field.dtype]
    return [read(value) if isinstance(value, str) else value for value in batch]


def _tensor(field: Field, numbers: Any, device: Any) -> Any:
    # In 0.2 the CPU was device -1.
    return torch.tensor(numbers, dtype=field.dtype, device=None if device == -1 else device)


class LabelField(Field):
    """A target that is one token, with no id for an unknown one."""

    def __init__(self, **kwargs: Any) -> None:
        kwargs.update(sequential=False, unk_token=None)
        if not releases.before(4):
            kwargs["is_target"] = True
        super().__init__(**kwargs)


class ReversibleField(Field):
    """A field that can turn ids back into text. It needs revtok, unless `tokenize` is `list`."""

    def __init__(self, **kwargs: Any) -> None:
        tokenize = kwargs.pop("tokenize", None) or "revtok"
        self.use_revtok = tokenize is not list
        super().__init__(tokenize=tokenize, **{"unk_token": " UNK ", **kwargs})

    def reverse(self, batch: Any) -> list[str]:
        join = import_optional("revtok").detokenize if self.use_revtok else "".join
        unwanted = (self.init_token, self.pad_token)
        texts = []
        for ids in (batch if self.batch_first else batch.t()).tolist():
            tokens = takewhile(lambda t: t != self.eos_token, (self.vocab.itos[i] for i in ids))
            texts.append(join([token for token in tokens if token not in unwanted]))
        return texts


class NestedField(Field):
    """Splits text into words, and has `nesting_field` split each word. They share a vocabulary."""

    def __init__(
        self,
        nesting_field: Field,
        use_vocab: bool = True,
        init_token: Any = None,
        eos_token: Any = None,
        fix_length: int | None = None,
        dtype: Any = torch.long,
        preprocessing: Processing | None = None,
        postprocessing: Processing | None = None,
        tokenize: Tokenizer | str | None = None,
        tokenizer_language: str = "en",
        include_lengths: bool = False,
        pad_token: Any = "<pad>",
        pad_first: bool = False,
        truncate_first: bool = False,
        *,
        tensor_type: Any = None,
    ) -> None:
        if isinstance(nesting_field, NestedField):
            raise ValueError("nesting field must not be another NestedField")
        if nesting_field.include_lengths:
            raise ValueError("nesting field cannot have include_lengths=True")
        super().__init__(
            *(True, use_vocab, init_token, eos_token, fix_length, dtype),
            *(preprocessing, postprocessing, nesting_field.lower, tokenize, tokenizer_language),
            include_lengths=include_lengths,
            batch_first=True,
            pad_token=nesting_field.pad_token if nesting_field.sequential else pad_token,
            unk_token=nesting_field.unk_token,
            pad_first=pad_first,
            truncate_first=truncate_first,
            tensor_type=tensor_type,
        )
        nesting_field.batch_first = True
        self.nesting_field = nesting_field

    def preprocess(self, xs: Any) -> Any:
        return list(map(self.nesting_field.preprocess, super().preprocess(xs)))

    def build_vocab(self, *args: Any, **kwargs: Any) -> None:
        """This field's specials come first, then all that the nesting field's vocabulary has."""
        inner = self.nesting_field
        vectors = kwargs.pop("vectors", None)
        options = {"unk_init": kwargs.pop("unk_init", None)}
        options["cache"] = kwargs.pop("vectors_cache", None)
        inner.build_vocab(*_values_of(self, args), **kwargs)
        super().build_vocab()
        self.vocab.freqs = inner.vocab.freqs.copy()
        self.vocab.extend(inner.vocab)
        inner.vocab = self.vocab
        if vectors is not None:
            self.vocab.load_vectors(vectors, **options)

    def pad(self, minibatch: Iterable[Any]) -> Any:
        """With `include_lengths`, the lengths of the sentences and of their words come too."""
        if not self.nesting_field.sequential:
            return super().pad(minibatch)
        with_lengths = _pad_nested(self, list(minibatch))
        return with_lengths if self.include_lengths else with_lengths[0]

    def numericalize(self, arrs: Any, device: Any = None, train: bool = True) -> Any:
        sentences, *lengths = arrs if self.include_lengths else [arrs]
        with _override_settings(self.nesting_field, include_lengths=False):
            rows = [self.nesting_field.numericalize(words, device=device) for words in sentences]
        tensors = (torch.stack(rows), *(_tensor(self, each, device) for each in lengths))
        return tensors if self.include_lengths else tensors[0]


def _start_and_end_tokens(field: Any) -> tuple[list[Any], list[Any]]:
    """What goes before and after each sequence: one token or none."""
    start, end = ([] if token is None else [token] for token in (field.init_token, field.eos_token))
    return start, end


def _cut_and_mark(
    field: Any, rows: Sequence[Any], start: list[Any], end: list[Any]
) -> tuple[Any, int]:
    """The rows, cut to the field's length and put between the markers, and the width to fill."""
    extra = len(start) + len(end)
    room = max(map(len, rows)) if field.fix_length is None else field.fix_length - extra
    kept = slice(-room, None) if field.truncate_first else slice(room)
    return [[*start, *row[kept], *end] for row in rows], room + extra


def _pad_rows(field: Any, rows: list[list[Any]], width: int, filler: Any) -> list[list[Any]]:
    if field.pad_first:
        return [[filler] * (width - len(row)) + row for row in rows]
    return [row + [filler] * (width - len(row)) for row in rows]


def _pad_nested(outer: Any, sentences: Sequence[Any]) -> tuple[Any, list[int], Any]:
    """Sentences of words of letters, the length of each sentence, and that of each word."""
    inner = outer.nesting_field
    word_width = inner.fix_length
    if word_width is None:
        longest = max(len(word) for sentence in sentences for word in sentence)
        word_width = longest + sum(map(len, _start_and_end_tokens(inner)))
    # A sentence's marker is a word of one letter.
    start, end = ([marker] if marker else [] for marker in _start_and_end_tokens(outer))
    rows, width = _cut_and_mark(outer, sentences, start, end)
    with _override_settings(inner, fix_length=word_width, include_lengths=True):
        results = [inner.pad(row) for row in rows]
    return (
        _pad_rows(outer, [words for words, _ in results], width, [outer.pad_token] * word_width),
        list(map(len, rows)),
        _pad_rows(outer, [lengths for _, lengths in results], width, 0),
    )


@contextmanager
def _override_settings(field: Any, **settings: Any) -> Iterator[None]:
    """Give a field other settings for a while, so that a subclass's methods see them too."""
    before = {name: getattr(field, name) for name in settings}
    vars(field).update(settings)
    try:
        yield
    finally:
        vars(field).update(before)
