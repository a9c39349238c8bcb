"""The names under which our classes are pickled, so that files pass to and from torchtext."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from pickle import UnpicklingError
from types import ModuleType
from typing import Any

import torch

from vocabbridge.compat.torchtext import data, datasets, encoders, nn, releases, transforms
from vocabbridge.compat.torchtext.data import shuffling, tokenizers
from vocabbridge.compat.torchtext.vocab import classic, modern, vectors

_FIELDS = [data.RawField, data.Field, data.LabelField, data.NestedField, data.ReversibleField]
_NAMED_TOKENIZERS = [tokenizers._split_tokenizer, tokenizers._basic_english_normalize]
_PLAIN_TRANSFORMS = [
    transforms.AddToken,
    transforms.MaskTransform,
    transforms.PadTransform,
    transforms.RegexTokenizer,
    transforms.Sequential,
    transforms.StrToIntTransform,
    transforms.ToTensor,
    transforms.Truncate,
    transforms.VocabTransform,
]
# Their constructors open the paths that they are given.
_FILE_TRANSFORMS = [
    transforms.BERTTokenizer,
    transforms.CharBPETokenizer,
    transforms.CLIPTokenizer,
    transforms.GPT2BPETokenizer,
    transforms.LabelToIndex,
    transforms.SentencePieceTokenizer,
]
_ENCODERS = [getattr(encoders, name) for name in encoders.__all__]

# These moved under `torchtext.legacy` in 0.9.
_MOVED: dict[str, list[Any]] = {
    "data.batch": [data.Batch],
    "data.dataset": [data.Dataset, data.TabularDataset],
    "data.example": [data.Example],
    "data.field": _FIELDS,
    "data.iterator": [data.Iterator, data.BucketIterator, data.BPTTIterator],
    "data.pipeline": [data.Pipeline],
    **{
        f"datasets.{module}": [getattr(home, name) for name in home.__all__]
        for module, home in vars(datasets).items()
        if isinstance(home, ModuleType) and "__all__" in vars(home)
    },
    "datasets.text_classification": [datasets.TextClassificationDataset],
}
_STAYED: dict[str, list[Any]] = {
    "data.utils": [*_NAMED_TOKENIZERS, tokenizers._spacy_tokenize, shuffling.RandomShuffler],
    "transforms": [*_PLAIN_TRANSFORMS, *_FILE_TRANSFORMS],
    "nn.modules.multiheadattention": [getattr(nn, name) for name in nn.__all__],
    "_torchtext": _ENCODERS,
    "vocab": [
        classic._default_unk_index,
        vectors.CharNGram,
        vectors.FastText,
        vectors.GloVe,
        vectors.Vectors,
    ],
}

# What `weights_only=True` may load.
_SAFE: dict[str, list[Any]] = {
    "data.example": [data.Example],
    "data.field": _FIELDS,
    "data.pipeline": [data.Pipeline],
    "data.utils": _NAMED_TOKENIZERS,
    "transforms": [*_PLAIN_TRANSFORMS, *_FILE_TRANSFORMS],
    "vocab": [classic.Vocab, classic._default_unk_index],
    "vocab.vocab": [modern.Vocab],
    "_torchtext": _ENCODERS,
}
# Beside a real torchtext, our objects are saved under these names.
_OWN_NAMES = {
    member: f"{member.__module__}.{member.__name__}"
    for members in _SAFE.values()
    for member in members
}
# The modules that saved files name, each with the names that some real releases of it lack.
_MOVED_DATA = [module for module in _MOVED if module.startswith("data.")]
PICKLED_MODULES: dict[str, list[Any]] = {
    **{f"torchtext.{module}": members for module, members in _STAYED.items()},
    **{f"torchtext.{module}": [] for module in [*_MOVED_DATA, "vocab.vectors", "vocab.vocab"]},
    **{f"torchtext.legacy.{module}": [] for module in [*_MOVED_DATA, "vocab"]},
}

_have_old_names = False


def take_old_names() -> None:
    """Call this only where `import torchtext` gives the stand-in, since pickle checks the names."""
    global _have_old_names
    _have_old_names = True
    home = "torchtext.legacy" if releases.uses_legacy() else "torchtext"
    for package, modules in ((home, _MOVED), ("torchtext", _STAYED)):
        for module, members in modules.items():
            for member in members:
                member.__module__ = f"{package}.{module}"
    # The classic class moved a release after the others, and `vocab` became a package one later.
    classic.Vocab.__module__ = "torchtext.vocab" if releases.before(10) else f"{home}.vocab"
    is_flat = releases.since(10) and releases.before(11)
    modern.Vocab.__module__ = "torchtext.vocab" if is_flat else "torchtext.vocab.vocab"


def follow_legacy_use() -> None:
    """A program that takes a name from `torchtext.legacy` saves under that package's names."""
    if not releases.uses_legacy():
        releases.notice_legacy()
        if _have_old_names:
            take_old_names()


def register_safe_globals() -> None:
    # Registering under another name came in torch 2.6, as did this function and the safe default.
    if not hasattr(torch.serialization, "get_unsafe_globals_in_checkpoint"):
        return
    names = [
        (member, f"{package}.{module}.{member.__name__}")
        for package in ("torchtext", "torchtext.legacy")
        for module, members in _SAFE.items()
        for member in members
    ]
    # A file may call whatever it can name, so it gets a class with no constructor for those that
    # open a path. torch must still know the true class, and a pickle's name has no line break.
    named = [
        (_without_constructor(member) if member in _FILE_TRANSFORMS else member, name)
        for member, name in [*names, *_OWN_NAMES.items()]
    ]
    named += [(member, f"\n{member.__name__}") for member in _FILE_TRANSFORMS]
    # `list` is the usual tokenizer for letters, and is as harmless as the `set` that torch allows.
    stoi = [int, (_make_stoi, "collections.defaultdict"), (_UnknownId, "functools.partial")]
    torch.serialization.add_safe_globals([*named, list, *stoi])


@functools.cache
def _without_constructor(kind: type) -> type:
    """A class that gives an empty `kind` for a pickle to fill, and takes no argument."""

    def make_empty(cls: type, *args: Any) -> Any:
        if args:
            raise UnpicklingError(f"a file may not call the constructor of {kind.__name__}.")
        return object.__new__(kind)

    return type(kind.__name__, (), {"__new__": make_empty})


class _UnknownId:
    """Stands for `partial` under `weights_only`, to admit only our own `partial(int, ID)`."""

    index = 0

    def __new__(cls, *args: Any) -> Any:
        if args == (int,) and functools.partial not in torch.serialization.get_safe_globals():
            return super().__new__(cls)
        return _call_if_allowed(functools.partial, args)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        function, args, keywords, _ = state
        if function is not int or list(map(type, args)) != [int] or keywords:
            raise _unsupported_global_error(functools.partial)
        self.index = args[0]

    def __call__(self) -> int:
        return self.index

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial, (int, self.index)


def _make_stoi(*args: Any) -> Any:
    """Stands for `defaultdict` under `weights_only`, to admit a `stoi` of ours, 0.2 or 0.3."""
    if len(args) == 1 and (args[0] is classic._default_unk_index or type(args[0]) is _UnknownId):
        # torch will not fill a defaultdict. A Counter too gives 0 for an unknown word, and a dict
        # gives no wrong id. A Vocab makes its own defaultdict from either.
        return Counter() if args[0]() == 0 else {}
    return _call_if_allowed(defaultdict, args)


def _call_if_allowed(kind: type, args: tuple[Any, ...]) -> Any:
    """The program may have added the real class to torch's safe globals itself."""
    if kind not in torch.serialization.get_safe_globals():
        raise _unsupported_global_error(kind)
    return kind(*args)


def _unsupported_global_error(kind: type) -> UnpicklingError:
    name = f"{kind.__module__}.{kind.__name__}"
    return UnpicklingError(
        f"Unsupported global: GLOBAL {name} was not an allowed global by default."
    )
