"""The functions that build a modern Vocab, one of which shares its name with a classic one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, MutableMapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from vocabbridge.compat.errors import ask_for_release
from vocabbridge.compat.torchtext import releases
from vocabbridge.compat.torchtext.releases import Era
from vocabbridge.compat.torchtext.vocab import classic, modern, token_table
from vocabbridge.vocabs.build.recipes import RECIPES, Order, ordered_tokens

__all__ = ["build_vocab_from_iterator", "vocab"]

_BY_COUNT = RECIPES["torchtext"]
_AS_GIVEN = _BY_COUNT._replace(order=Order.AS_GIVEN)

if TYPE_CHECKING:

    class EitherVocab(modern.Vocab):
        """What `Vocab` is to a type checker, which cannot know the program's release."""

        freqs: Counter[Any]
        itos: list[Any]
        stoi: dict[Any, int]
        unk_index: int | None
        vectors: Any
        extend: Callable[..., None]
        load_vectors: Callable[..., None]
        set_vectors: Callable[..., None]

        def __init__(self, *args: Any, **kwargs: Any) -> None: ...


def vocab(
    ordered_dict: MutableMapping[str, float],
    min_freq: float = 1,
    specials: Sequence[str] | None = None,
    special_first: bool = True,
) -> EitherVocab:
    """Number the words in the mapping's own order. As in torchtext, it loses the specials."""
    reserved = list(specials or ())
    for token in reserved:
        ordered_dict.pop(token, None)
    tokens = ordered_tokens(
        ordered_dict, _AS_GIVEN, reserved, min_freq=min_freq, specials_first=bool(special_first)
    )
    return cast("EitherVocab", modern.Vocab(token_table.Vocab(tokens, None)))


def build_vocab_from_iterator(
    iterator: Iterable[Iterable[Any]], *args: Any, **kwargs: Any
) -> EitherVocab:
    """Count the tokens of each sentence, and number them as the program's torchtext did.

    From 0.10 the other arguments are `min_freq`, `specials`, `special_first` and `max_tokens`.
    Before that there was only `num_lines`, and `<unk>` and `<pad>` always came first.
    """
    era = releases.era() if releases.is_named() else _era_of_call(args, kwargs) or releases.era()
    if era is None:
        raise ask_for_release(
            "build_vocab_from_iterator put <unk> and <pad> first up to torchtext 0.9 and left "
            "them out from 0.10, so the two give different ids",
            "0.6",
            "0.12",
            otherwise="pass specials=[...], which only the later one takes",
        )
    build = classic.build_vocab_from_iterator if era is Era.CLASSIC else _build_modern
    return cast("EitherVocab", build(iterator, *args, **kwargs))


def _era_of_call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Era | None:
    if "num_lines" in kwargs:
        return Era.CLASSIC
    # A lone second argument could be `num_lines` or `min_freq`.
    return Era.MODERN if kwargs or len(args) > 1 else None


def _build_modern(
    iterator: Iterable[Iterable[str]],
    min_freq: float = 1,
    specials: Sequence[str] | None = None,
    special_first: bool = True,
    max_tokens: int | None = None,
) -> modern.Vocab:
    reserved = list(specials or ())
    if releases.is_named() and releases.before(12):
        reserved = _without_repeats(reserved, keep_first=special_first)
    if max_tokens is not None and max_tokens <= len(reserved):
        raise AssertionError(f"max_tokens={max_tokens} leaves no room beside the special tokens.")
    tokens = ordered_tokens(
        classic.count_tokens(iterator),
        _BY_COUNT,
        reserved,
        max_size=max_tokens,
        min_freq=min_freq,
        specials_first=bool(special_first),
    )
    return modern.Vocab(token_table.Vocab(tokens, None))


def _without_repeats(tokens: list[str], *, keep_first: bool) -> list[str]:
    step = 1 if keep_first else -1
    return list(dict.fromkeys(tokens[::step]))[::step]
