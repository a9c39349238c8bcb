"""The names under which our classes are pickled, so that files pass to and from torchtext."""

from __future__ import annotations

from collections import Counter, defaultdict
from pickle import UnpicklingError
from types import ModuleType
from typing import Any

import torch

from vocabbridge.compat.torchtext import data, datasets, encoders, releases, transforms
from vocabbridge.compat.torchtext.data import shuffling, tokenizers
from vocabbridge.compat.torchtext.vocab import classic, modern, token_table, vectors

_FIELDS = [data.RawField, data.Field, data.LabelField, data.NestedField, data.ReversibleField]
_NAMED_TOKENIZERS = [tokenizers._split_tokenizer, tokenizers._basic_english_normalize]
_PLAIN_TRANSFORMS = [
    transforms.AddToken,
    transforms.PadTransform,
    transforms.Sequential,
    transforms.StrToIntTransform,
    transforms.ToTensor,
    transforms.Truncate,
    transforms.VocabTransform,
]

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
    "transforms": [
        *_PLAIN_TRANSFORMS,
        transforms.LabelToIndex,
        transforms.BERTTokenizer,
        transforms.GPT2BPETokenizer,
        transforms.RegexTokenizer,
        transforms.SentencePieceTokenizer,
    ],
    "_torchtext": [getattr(encoders, name) for name in encoders.__all__],
    "vocab": [
        classic._default_unk_index,
        vectors.CharNGram,
        vectors.FastText,
        vectors.GloVe,
        vectors.Vectors,
    ],
}

# A file may call whatever is registered, so the classes that open a path of its choice are not.
_SAFE: dict[str, list[Any]] = {
    "data.example": [data.Example],
    "data.field": _FIELDS,
    "data.pipeline": [data.Pipeline],
    "data.utils": _NAMED_TOKENIZERS,
    "transforms": _PLAIN_TRANSFORMS,
    "vocab": [classic.Vocab, classic._default_unk_index],
    "vocab.vocab": [modern.Vocab],
    "_torchtext": [token_table.Vocab],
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
    named = [
        (member, f"{package}.{module}.{member.__name__}")
        for package in ("torchtext", "torchtext.legacy")
        for module, members in _SAFE.items()
        for member in members
    ]
    # `list` is the usual tokenizer for letters, and is as harmless as the `set` that torch allows.
    torch.serialization.add_safe_globals([*named, list, (_early_stoi, "collections.defaultdict")])


def _early_stoi(*args: Any) -> Any:
    """Stands for `defaultdict` under `weights_only`, to admit the `stoi` of 0.2 and 0.3 alone."""
    if args == (classic._default_unk_index,):
        # torch will fill a Counter but not a defaultdict, and it too gives 0 for an unknown word.
        return Counter()
    if defaultdict in torch.serialization.get_safe_globals():
        return defaultdict(*args)
    raise UnpicklingError(
        "Unsupported global: GLOBAL collections.defaultdict was not an allowed global by default."
    )
