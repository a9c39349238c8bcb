"""The Vocab of torchtext 0.2 to 0.9 and of `torchtext.legacy`: plain attributes, all assignable."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch

from vocabbridge.compat.errors import ask_for_release
from vocabbridge.compat.torchtext import releases
from vocabbridge.compat.torchtext.vocab import modern
from vocabbridge.compat.torchtext.vocab.shared_name import (
    SharedName,
    choose_era_by_argument,
    in_both_eras,
    is_modern_table,
)
from vocabbridge.compat.torchtext.vocab.vectors import resolve_vectors
from vocabbridge.vocabs.build.recipes import RECIPES, ordered_tokens

__all__ = ["Vocab", "_default_unk_index", "build_vocab_from_iterator"]


def _default_unk_index() -> int:
    """The id of an unknown word before 0.4. Pickles of that time name this function."""
    return 0


class Vocab(metaclass=SharedName):
    """Numbers the words of `counter`, most frequent first, after or before the `specials`.

    `itos` lists the tokens, `stoi` gives their ids, `freqs` is the counter, and `vectors` is a
    tensor with a row for each id, or `None`.
    """

    UNK = "<unk>"

    @choose_era_by_argument(is_modern_table)
    def __init__(
        self,
        counter: Mapping[Any, float],
        max_size: int | None = None,
        min_freq: float = 1,
        specials: Sequence[Any] | None = None,
        vectors: Any = None,
        unk_init: Callable[[Any], Any] | None = None,
        vectors_cache: str | None = None,
        specials_first: bool = True,
    ) -> None:
        if specials is None:
            specials = ["<pad>"] if releases.before(4) else ["<unk>", "<pad>"]
        _check_counts(counter, specials)
        releases.notice(releases.Era.CLASSIC)
        self.freqs = counter
        self.itos = ordered_tokens(
            counter,
            RECIPES["torchtext-classic"],
            list(specials),
            max_size=None if max_size is None or max_size >= len(counter) else int(max_size),
            min_freq=min_freq,
            specials_first=bool(specials_first),
        )
        self.unk_index = self.itos.index(Vocab.UNK) if Vocab.UNK in specials else None
        if releases.before(4):
            self.unk_index = 0
        self.stoi = _with_unknown_id(self, zip(self.itos, range(len(self.itos))))
        self.vectors: Any = None
        if vectors is not None:
            self.load_vectors(vectors, unk_init=unk_init, cache=vectors_cache)
        elif unk_init is not None or vectors_cache is not None:
            raise AssertionError("unk_init and vectors_cache have no use without vectors.")

    def _default_unk_index(self) -> int | None:
        return self.unk_index

    @in_both_eras
    def __getitem__(self, token: Any) -> Any:
        """Unlike `stoi[token]`, this neither raises for an unknown word nor remembers it."""
        stoi = self.stoi
        return stoi[token] if token in stoi else stoi.get(Vocab.UNK)

    @in_both_eras
    def lookup_indices(self, tokens: Iterable[Any]) -> list[Any]:
        return [self[token] for token in tokens]

    @in_both_eras
    def __len__(self) -> int:
        return len(self.itos)

    def __eq__(self, other: Any) -> bool:
        if not hasattr(other, "stoi"):
            return NotImplemented
        if (self.itos, self.stoi, self.freqs) != (other.itos, other.stoi, other.freqs):
            return False
        if self.vectors is None or other.vectors is None:
            return self.vectors is other.vectors
        return bool(torch.equal(self.vectors, other.vectors))

    def extend(self, v: Vocab, sort: bool = False) -> None:
        """Append the tokens of `v` that `stoi` lacks. It has every word that was ever looked up."""
        for token in sorted(v.itos) if sort else v.itos:
            if token not in self.stoi:
                self.stoi[token] = len(self.itos)
                self.itos.append(token)

    def load_vectors(self, vectors: Any, **kwargs: Any) -> None:
        """Take each token's row from `Vectors`, from an alias, or from a list of them, joined."""
        given = vectors if isinstance(vectors, list) else [vectors]
        sources = [resolve_vectors(each, **kwargs) for each in given]
        self.vectors = torch.zeros(len(self), sum(source.dim for source in sources))
        columns = self.vectors.split([source.dim for source in sources], dim=1)
        # Token by token, so that a random `unk_init` draws in torchtext's order.
        for row, token in enumerate(self.itos):
            for source, part in zip(sources, columns):
                part[row] = source[token.strip()]

    def set_vectors(
        self,
        stoi: Mapping[Any, int],
        vectors: Any,
        dim: int,
        unk_init: Callable[[Any], Any] = torch.Tensor.zero_,
    ) -> None:
        """Take each token's row from `vectors[stoi[token]]`, or from `unk_init` if it has none."""
        table = self.vectors = torch.zeros(len(self), dim)
        for row, source_row in enumerate(map(stoi.get, self.itos)):
            table[row] = unk_init(table[row]) if source_row is None else vectors[source_row]

    @in_both_eras
    def __getstate__(self) -> dict[str, Any]:
        # Releases before 0.4 restore nothing, so they need the defaultdict itself.
        if getattr(self.stoi, "default_factory", None) is _default_unk_index:
            return dict(vars(self))
        return {**vars(self), "stoi": dict(self.stoi)}

    @choose_era_by_argument(modern.is_modern_state)
    def __setstate__(self, state: dict[str, Any]) -> None:
        releases.notice(releases.Era.CLASSIC)
        # A state with no `unk_index` is from before 0.4, when unknown words were always 0.
        vars(self).update({"unk_index": 0, **state})
        if getattr(self.stoi, "default_factory", _default_unk_index) is _default_unk_index:
            self.stoi = _with_unknown_id(self, self.stoi)


modern.classic_class = Vocab


def _with_unknown_id(vocab: Vocab, ids: Any) -> defaultdict[Any, Any]:
    if releases.before(4) and vocab.unk_index == 0:
        return defaultdict(_default_unk_index, ids)
    return defaultdict(None if vocab.unk_index is None else vocab._default_unk_index, ids)


def _check_counts(counter: Mapping[Any, float], specials: Sequence[Any]) -> None:
    """The classic class failed on a plain dict without the specials; the modern one took it."""
    absent = [token for token in specials if token not in counter]
    if absent and not isinstance(counter, Counter):
        question = ask_for_release(
            "Vocab(a_dict) was an error up to torchtext 0.9 and a table of ids from 0.10",
            "0.6",
            "0.12",
            otherwise="pass a collections.Counter",
        )
        raise KeyError(absent[0]) from (None if releases.is_named() else question)


def count_tokens(sentences: Iterable[Iterable[Any]]) -> Counter[Any]:
    counts: Counter[Any] = Counter()
    for tokens in sentences:
        counts.update(tokens)
    return counts


def build_vocab_from_iterator(
    iterator: Iterable[Iterable[Any]], num_lines: int | None = None
) -> Vocab:
    """A Vocab with the default specials. `num_lines` only sized torchtext's progress bar."""
    return Vocab(count_tokens(iterator))
