"""One source sentence's own vocabulary."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from typing import Any, NamedTuple

from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.settings import FrozenDict
from vocabbridge.core.stored_names import public
from vocabbridge.core.tokens import Token, checked_tokens
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import examples, short_repr

# Every style lists the unknown token first, whatever its id is in the target vocabulary.
COPY_UNK_ID = 0
_UNK_IDS = repeat(COPY_UNK_ID)  # Endless, so it has no state to share.
_SPECIAL_ROLES = ("unk", "pad", "bos", "eos")


def _number_by_frequency(source: Sequence[Any], ids: dict[Token, int]) -> tuple[int, ...]:
    try:
        words = sorted(source)
    except TypeError:
        raise ArgumentError(
            "style 'opennmt-2' sorts the source tokens, and these are of kinds that have no order.",
            "give every token as text, or every token as an integer.",
        ) from None
    # Most words of a sentence occur once, so only the repeated ones are counted and sorted again.
    repeats: dict[Token, int] = {}
    previous = None
    for word in words:
        if word == previous:
            repeats[word] = repeats.get(word, 0) + 1
        previous = word
    for word in sorted(repeats, key=repeats.__getitem__, reverse=True) + words:
        ids.setdefault(word, len(ids))
    # itemgetter is the quickest lookup, and gives a tuple only for two keys or more.
    return itemgetter(*source)(ids) if len(source) > 1 else tuple(map(ids.__getitem__, source))


def _number_by_occurrence(source: Sequence[Token], ids: dict[Token, int]) -> tuple[int, ...]:
    return tuple([ids.setdefault(word, len(ids)) for word in source])


class Style(NamedTuple):
    """How a framework numbers a sentence's words and lays out a batch."""

    # The specials that follow the unknown and padding tokens.
    markers: tuple[str, ...]
    # Adds a source's words to the table of the specials, and returns the id of each.
    number: Callable[[Sequence[Token], dict[Token, int]], tuple[int, ...]]
    batch_first: bool


STYLES = {
    "opennmt-2": Style(markers=(), number=_number_by_frequency, batch_first=False),
    "opennmt-3": Style(markers=("<s>", "</s>"), number=_number_by_occurrence, batch_first=True),
}


class _IdsOrUnknown(FrozenDict[Token, int]):
    """Answers for a missing word as torchtext's `defaultdict` does, but does not store it."""

    __slots__ = ()

    def __missing__(self, token: Token) -> int:
        return COPY_UNK_ID

    def __reduce__(self) -> tuple[Any, ...]:
        return _IdsOrUnknown, (dict(self),)


@public
class CopyVocab:
    """The special tokens, then the distinct words of one source sentence. It is immutable.

    `source_tokens` is the sentence. `style` is `opennmt-2` or `opennmt-3`, whose rules number the
    words, and `unk_token` and `pad_token` are the first two special tokens.
    """

    __slots__ = ("_ids", "_src_map", "_stoi", "_style")

    def __init__(
        self,
        source_tokens: Iterable[Token],
        *,
        style: str = "opennmt-2",
        unk_token: Token = "<unk>",
        pad_token: Token = "<blank>",
    ) -> None:
        self._ids = _special_ids(style, unk_token, pad_token).copy()
        self._src_map = STYLES[style].number(sentence_tokens(source_tokens), self._ids)
        self._style = style
        self._stoi: _IdsOrUnknown | None = None

    @property
    def style(self) -> str:
        """The name of the rules that numbered it."""
        return self._style

    @property
    def tokens(self) -> tuple[Token, ...]:
        """The tokens in copy id order."""
        return tuple(self._ids)

    @property
    def specials(self) -> Mapping[str, Token]:
        """Role (`unk`, `pad`, and `bos` and `eos` where the style has them) to token."""
        count = 2 + len(STYLES[self._style].markers)
        return FrozenDict(zip(_SPECIAL_ROLES, self.tokens[:count]))

    @property
    def source_tokens(self) -> tuple[Token, ...]:
        """The sentence that it was made from."""
        return tuple(map(self.tokens.__getitem__, self._src_map))

    @property
    def src_map(self) -> list[int]:
        """The copy id of each source token."""
        return list(self._src_map)

    def alignment(self, target_tokens: Iterable[Token]) -> list[int]:
        """The copy id of each of `target_tokens`, or 0, between 0s for the start and the end."""
        ids = map(self._ids.get, sentence_tokens(target_tokens), _UNK_IDS)
        return [COPY_UNK_ID, *ids, COPY_UNK_ID]

    @property
    def itos(self) -> list[Token]:
        """The tokens as a list, for code written for torchtext."""
        return list(self._ids)

    @property
    def stoi(self) -> Mapping[Token, int]:
        """Token to copy id, for code written for torchtext. Any other word gives 0."""
        if self._stoi is None:
            self._stoi = _IdsOrUnknown(self._ids)
        return self._stoi

    def to_vocab(self) -> Vocab:
        """The same table as a `Vocab`, with the counts of the sentence's words."""
        counts = Counter(self.source_tokens)
        return Vocab(self.tokens, unk_id=COPY_UNK_ID, specials=self.specials, counts=counts)

    def __getitem__(self, token: Token) -> int:
        return self._ids.get(token, COPY_UNK_ID)

    def __contains__(self, token: object) -> bool:
        return token in self._ids

    def __iter__(self) -> Iterator[Token]:
        return iter(self._ids)

    def __reversed__(self) -> Iterator[Token]:
        return reversed(self._ids)

    def __len__(self) -> int:
        return len(self._ids)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CopyVocab):
            return NotImplemented
        return self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.__getstate__())

    def __repr__(self) -> str:
        return f"<CopyVocab of {len(self):,} tokens, style={self._style!r}>"

    def __getstate__(self) -> tuple[str, tuple[Token, ...], tuple[int, ...]]:
        return self._style, self.tokens, self._src_map

    def __setstate__(self, state: tuple[str, tuple[Token, ...], tuple[int, ...]]) -> None:
        self._style, tokens, self._src_map = state
        self._ids = {token: index for index, token in enumerate(tokens)}
        self._stoi = None


def sentence_tokens(sentence: Any) -> Sequence[Token]:
    """A sentence's tokens, checked. Each example comes through twice, so a list is not copied."""
    tokens = sentence if type(sentence) is list else _listed(sentence)
    try:
        "".join(tokens)  # The quickest proof that all are text.
    except TypeError:
        if None in (checked := checked_tokens(tokens)):
            raise ArgumentError("a sentence holds None, which is not a token.") from None
        return checked
    return tokens


def _listed(sentence: Any) -> list[Any]:
    # Text that was never split would pass for a list of its letters.
    if isinstance(sentence, (str, bytes, Set, Mapping)) or not isinstance(sentence, Iterable):
        raise ArgumentError(
            f"a sentence is a list of tokens, not a {type(sentence).__name__}.",
            "pass its tokens in order, such as text.split().",
        )
    return list(sentence)


@lru_cache
def _special_ids(style: str, unk_token: Token, pad_token: Token) -> dict[Token, int]:
    if style not in STYLES:
        raise ArgumentError(
            f"there is no copy style named {short_repr(style)}.", f"choose from {examples(STYLES)}."
        )
    specials = checked_tokens((unk_token, pad_token, *STYLES[style].markers))
    if len(set(specials) - {None}) != len(specials):
        raise ArgumentError(
            f"the special tokens must all be named, and differ: {examples(specials, most=4)}.",
            "choose another unk_token or pad_token.",
        )
    return {token: index for index, token in enumerate(specials)}
