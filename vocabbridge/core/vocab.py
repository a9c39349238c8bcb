"""The vocabulary: an immutable table of tokens and their ids."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import repeat
from typing import TYPE_CHECKING, Any, overload

from vocabbridge.core import attaching, encoding, resizing, subwords
from vocabbridge.core.arguments import (
    DeferredCounts,
    NumberedTokens,
    checked_counts,
    checked_integer,
    checked_vectors,
)
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.notes import Note, issue_warnings
from vocabbridge.core.settings import (
    FIX_LENGTH,
    PAD_FIRST,
    TRUNCATE_FIRST,
    FrozenDict,
    FrozenSettings,
)
from vocabbridge.core.stored_names import public
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.tokens import Token, checked_tokens, tokens_to_json
from vocabbridge.core.wording import short_repr

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from vocabbridge.tokenizing.specs import Specs
    from vocabbridge.tokenizing.text_handling import TextHandling
    from vocabbridge.vocabs.origins import Origin

# In the order of their ids.
FAIRSEQ_SPECIALS = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>"}


@public
class Vocab:
    """Tokens in id order, and everything else that a lookup depends on.

    `tokens` has `None` for an unused id. `unk_id` is the id of an unknown word; without one,
    looking such a word up is an error. `specials` maps a role, such as `pad`, to its token, and
    `aliases` a token to its id where that is not its first position. `counts` says how often each
    word was seen, `vectors` has a row for each id, and `settings` is JSON data on how the
    vocabulary was used.
    """

    __slots__ = (
        "__weakref__",
        "_aliases",
        "_counts",
        "_fingerprint",
        "_functions",
        "_ids",
        "_origin",
        "_settings",
        "_specials",
        "_text",
        "_tokens",
        "_unk_id",
        "_unk_ids",
        "_vectors",
    )

    def __init__(
        self,
        tokens: Iterable[Token] | NumberedTokens,
        *,
        unk_id: int | None = None,
        specials: Mapping[str, Token] | None = None,
        aliases: Mapping[Any, int] | None = None,
        counts: Mapping[Any, float] | DeferredCounts | None = None,
        vectors: ArrayLike | Tensor | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        if isinstance(tokens, (str, bytes, set, frozenset, Mapping)):
            raise ArgumentError(
                f"a Vocab is made from tokens in id order, not from a {type(tokens).__name__}.",
                "pass a list, or use from_object(...) for a mapping of token to id.",
            )
        numbered = tokens if isinstance(tokens, NumberedTokens) else NumberedTokens.of(tokens)
        self._tokens, self._ids = numbered
        self._unk_id = None if unk_id is None else checked_integer(unk_id, "unk_id")
        self._unk_ids = repeat(self._unk_id)  # Endless, so it has no state to share.
        self._aliases = self._checked_aliases(aliases or {})
        self._ids.update(self._aliases)
        self._specials = self._checked_specials(specials or {})
        self._counts = (
            counts
            if counts is None or isinstance(counts, DeferredCounts)
            else checked_counts(counts)
        )
        self._vectors = checked_vectors(vectors, len(self._tokens))
        self._settings = FrozenSettings.of(settings)
        self._fingerprint: str | None = None
        self._origin: Origin | None = None
        self._text: TextHandling | None = None
        # The caller's own tokenizers, which the settings name and cannot hold.
        self._functions: tuple[Callable[[str], Any], ...] = ()

    def _checked_aliases(self, aliases: Mapping[Any, int]) -> FrozenDict[Token, int]:
        needed = {}
        for token, given in zip(checked_tokens(aliases), aliases.values()):
            index = checked_integer(given, f"the id of {short_repr(token)}")
            if not 0 <= index < len(self._tokens):
                raise ArgumentError(
                    f"the alias {short_repr(token)} has an id outside the vocabulary."
                )
            if self._ids.get(token) != index:
                needed[token] = index
        return FrozenDict(needed)

    def _checked_specials(self, specials: Mapping[str, Token]) -> FrozenDict[str, Token]:
        checked = FrozenDict(zip(specials, checked_tokens(specials.values())))
        for role, token in checked.items():
            if not isinstance(role, str):
                raise ArgumentError("a special token's role is text, such as 'pad'.")
            if token not in self._ids:
                raise ArgumentError(
                    f"the {role!r} token {short_repr(token)} is not in the vocabulary."
                )
        return checked

    @property
    def tokens(self) -> tuple[Token, ...]:
        """The tokens in id order, with `None` for an unused id."""
        return self._tokens

    @property
    def unk_id(self) -> int | None:
        """The id of an unknown word, or `None` if looking one up raises `KeyError`."""
        return self._unk_id

    @property
    def specials(self) -> Mapping[str, Token]:
        """Role (`unk`, `pad`, `bos`, `eos` or another) to token."""
        return self._specials

    @property
    def aliases(self) -> Mapping[Token, int]:
        """Token to id, where that is not the token's first position."""
        return self._aliases

    @property
    def counts(self) -> Mapping[Token, float] | None:
        """How often each word was seen. It may hold words that got no id."""
        counts = self._counts
        if isinstance(counts, DeferredCounts):
            counts = self._counts = FrozenDict(counts.pairs())
        return counts

    @property
    def vectors(self) -> NDArray[Any] | None:
        """One read-only row per id."""
        vectors = self._vectors
        if isinstance(vectors, Tensor):
            vectors = vectors.array()
            vectors.flags.writeable = False
            self._vectors = vectors
        return vectors

    @property
    def settings(self) -> Mapping[str, Any]:
        """JSON data on how the vocabulary was used, such as lower-casing before the lookup."""
        return self._settings.thawed()

    @property
    def fingerprint(self) -> str:
        """A hash of all that a lookup depends on, the same in every format and release."""
        if self._fingerprint is None:
            import hashlib

            compact = json.JSONEncoder(separators=(",", ":")).encode
            pairs = zip(tokens_to_json(list(self._aliases)), self._aliases.values())
            aliases = sorted(pairs, key=compact)
            text = compact([tokens_to_json(self._tokens), aliases, self._unk_id])
            self._fingerprint = hashlib.sha256(text.encode()).hexdigest()
        return self._fingerprint

    def encode(self, tokens: Iterable[Token], *, bos: bool = False, eos: bool = False) -> list[int]:
        """The id of each of `tokens`. `bos` and `eos` add the start and end tokens."""
        if isinstance(tokens, str):
            raise encoding.unsplit_text_error()
        if self._unk_id is None:
            ids: list[Any] = [self[token] for token in tokens]
        else:
            ids = [*map(self._ids.get, tokens, self._unk_ids)]
        if bos:
            ids.insert(0, self._role_id("bos"))
        if eos:
            ids.append(self._role_id("eos"))
        return ids

    def with_tokenizer(self, tokenizer: Specs, *, lower: bool | None = None) -> Vocab:
        """A copy that splits text with `tokenizer`, or with each of a list of them in turn.

        One is a SPEC such as `basic_english`, `regex:PATTERN` or `spacy:LANG`; the path of a
        SentencePiece model, subword-nmt codes, GPT-2 merges or a `tokenizer.json`; or a function
        from text to a list of tokens, which no file can store. `lower` lower-cases, by default if
        the original did.
        """
        from vocabbridge.tokenizing.specs import with_specs

        notes: list[Note] = []
        vocab = with_specs(self, tokenizer, notes, lower)
        issue_warnings(notes)
        return vocab

    def tokenize(self, text: str) -> list[str]:
        """The tokens of `text`, by the stored tokenizer or else the one that the tokens show."""
        encoder = text_handling(self).encoder
        issue_warnings(encoder.notes)
        return encoder.tokenize(text)

    @overload
    def encode_text(  # type: ignore[overload-overlap]
        self, text: str, *, bos: bool = False, eos: bool = False
    ) -> list[int]: ...

    @overload
    def encode_text(
        self, text: Iterable[str], *, bos: bool = False, eos: bool = False
    ) -> list[list[int]]: ...

    def encode_text(self, text: Any, *, bos: bool = False, eos: bool = False) -> list[Any]:
        """The ids of raw `text`, or a list of ids for each of a list of texts.

        Nothing is cut or padded, and only `bos` and `eos` add the start and end tokens.
        """
        encoder = text_handling(self).encoder
        issue_warnings(encoder.notes)
        is_one = isinstance(text, (str, bytes)) or not isinstance(text, Iterable)
        rows = encoder.encode_all([text] if is_one else list(text))
        if bos or eos:
            start, end = self.encode((), bos=bos), self.encode((), eos=eos)
            rows = [start + ids + end for ids in rows]
        return rows[0] if is_one else rows

    def encode_batch(
        self,
        sentences: Iterable[Iterable[Token]],
        *,
        bos: bool = False,
        eos: bool = False,
        pad_id: int | None = None,
        length: int | None = None,
        pad_first: bool | None = None,
        truncate_first: bool | None = None,
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """An int64 array with one padded row per sentence, and the sentences' lengths.

        `sentences` has lists of tokens, to which `bos` and `eos` add the start and end tokens.
        `pad_id` defaults to the padding token's. Each row is cut or padded to `length`, or else
        padded to the longest: at its start with `truncate_first` and `pad_first`, and otherwise at
        its end. Those three default to what the vocabulary's torchtext Field did, if it had one.
        """
        settings = self.settings
        length = FIX_LENGTH.among(settings) if length is None else length
        if pad_id is None and "pad" in self._specials:
            pad_id = self._role_id("pad")
        layout = encoding.BatchLayout(
            self._role_id("bos") if bos else None,
            self._role_id("eos") if eos else None,
            None if pad_id is None else checked_integer(pad_id, "pad_id"),
            None if length is None else checked_integer(length, "the length"),
            bool(PAD_FIRST.among(settings) if pad_first is None else pad_first),
            bool(TRUNCATE_FIRST.among(settings) if truncate_first is None else truncate_first),
        )
        return encoding.padded_batch(sentences, self._ids, self._unk_id, layout)

    def decode(
        self, ids: Any, *, stop_at_eos: bool = False, skip_specials: bool = False
    ) -> list[Any]:
        """The tokens of `ids`: a list, an array or a tensor. A batch gives a list per row.

        `stop_at_eos` stops before the end token. `skip_specials` leaves out the special tokens, but
        keeps the unknown one, which stands for a word.
        """
        values = encoding.to_list(ids)
        if encoding.is_batch(values):
            is_plain = not (stop_at_eos or skip_specials)
            if is_plain and all(
                type(row) is list and row and type(row[0]) is int for row in values
            ):
                return [encoding.tokens_at(self._tokens, row, None) for row in values]
            options = {"stop_at_eos": stop_at_eos, "skip_specials": skip_specials}
            return [self.decode(row, **options) for row in values]
        stop_id = self._role_id("eos") if stop_at_eos else None
        tokens = encoding.tokens_at(self._tokens, values, stop_id)
        dropped = control_tokens(self) if skip_specials else ()
        return [token for token in tokens if token not in dropped] if dropped else tokens

    def detokenize(self, ids: Any, *, marks: str | None = None, stop_at_eos: bool = False) -> str:
        """One sentence's `ids`, or tokens, as text, with subwords joined and specials dropped.

        `marks` is `@@`, `##`, `sentencepiece`, `bytes` or `none`, and by default its tokenizer's.
        `stop_at_eos` stops before the end token.
        """
        tokens = ids if type(ids) is list else encoding.to_list(ids)
        handling = text_handling(self)
        if marks is None and not stop_at_eos and (text := handling.join_ids(tokens)) is not None:
            return text
        if encoding.is_batch(tokens):
            raise ArgumentError("detokenize takes one sentence.", "call it for each row.")
        if not all(isinstance(token, (str, bytes)) for token in tokens):
            tokens = self.decode(tokens, stop_at_eos=stop_at_eos)
        elif stop_at_eos and (end := self._tokens[self._role_id("eos")]) in tokens:
            tokens = tokens[: tokens.index(end)]
        dropped = dict.fromkeys([*control_tokens(self), *handling.specials])
        return handling.joined(tokens, marks, dropped)

    def extended(
        self,
        tokens: Iterable[Token] = (),
        *,
        specials: Mapping[str, Token] | None = None,
        vectors: attaching.VectorSource | None = None,
    ) -> Vocab:
        """A copy with the missing `specials` and `tokens` at its end, and `vectors` or zeros."""
        if vectors is not None:
            _check_source(vectors)
        return replace(self, **resizing.extension(self, tokens, specials or {}, vectors))

    def truncated(self, size: int | None = None) -> Vocab:
        """A copy with the first `size` ids: by default, a cotk vocabulary's frequent words."""
        return replace(self, **resizing.truncation(self, size))

    def padded(self, multiple: int = 8, *, filler: str = "madeupword{:04d}") -> Vocab:
        """A copy with numbered fillers at its end, so that its size is a multiple of `multiple`.

        `filler` spells them, and has a place for the number.
        """
        return replace(self, **resizing.padding(self, multiple, filler))

    def with_vectors(
        self,
        *sources: attaching.VectorSource,
        missing: attaching.Missing = "zeros",
        fallback: attaching.Fallback | None = None,
    ) -> Vocab:
        """A copy with a row for each token from each of `sources`, joined by column.

        A source is a `Vocab` with vectors, or a mapping of token to vector. A token that it lacks
        is tried again as the function `fallback` respells it. If it is still `missing`, it gets
        `zeros`, the source's `unk` row, the `mean` of the rows found, an `error`, a given vector,
        or a row of what a given function returns for a shape.
        """
        for source in sources:
            _check_source(source)
        return replace(self, vectors=attaching.joined_rows(self, sources, missing, fallback))

    def coverage(
        self, source: attaching.VectorSource, *, fallback: attaching.Fallback | None = None
    ) -> attaching.Coverage:
        """Which tokens `with_vectors` would find in `source`, given the same `fallback`."""
        _check_source(source)
        return attaching.coverage_of(self._tokens, source, fallback)

    def _role_id(self, role: str) -> int:
        if role not in self._specials:
            raise ArgumentError(
                f"the vocabulary has no {role!r} token.",
                f"name it with vocab.extended(specials={{{role!r}: TOKEN}}).",
            )
        token = self._specials[role]
        if token in self._aliases:
            return reserved_ids(self).get(token, self._ids[token])
        return self._ids[token]

    def __getitem__(self, token: Token) -> int:
        index = self._ids.get(token, self._unk_id)
        if index is None:
            raise encoding.unknown_token_error(token)
        return index

    def __contains__(self, token: object) -> bool:
        return token in self._ids

    def __iter__(self) -> Iterator[Token]:
        return iter(self._tokens)

    def __reversed__(self) -> Iterator[Token]:
        # Without this, reversed() would look up the positions as if they were tokens.
        return reversed(self._tokens)

    def __len__(self) -> int:
        return len(self._tokens)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocab):
            return NotImplemented
        mine = (self._unk_id, self._aliases, self._tokens)
        return mine == (other._unk_id, other._aliases, other._tokens)

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        return f"<Vocab of {len(self):,} tokens, unk_id={self._unk_id}>"

    def __copy__(self) -> Vocab:
        return self

    def __deepcopy__(self, memo: object) -> Vocab:
        # It cannot change, and a copy through its pickle would lose the caller's functions.
        return self

    def __getstate__(self) -> dict[str, Any]:
        # The constructor's own arguments, so that a pickle outlives changes to the slots.
        return constructor_arguments(
            self, counts=self.counts and dict(self.counts), vectors=self.vectors
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        Vocab.__init__(self, **state)


def _check_source(source: object) -> None:
    if not (vector_shape(source) if isinstance(source, Vocab) else isinstance(source, Mapping)):
        raise ArgumentError(
            f"this {type(source).__name__} is no source of vectors.",
            "pass the result of load_vectors(path), or a mapping of token to vector.",
        )


def constructor_arguments(vocab: Vocab, **changes: Any) -> dict[str, Any]:
    return {
        "tokens": vocab.tokens,
        "unk_id": vocab.unk_id,
        "specials": dict(vocab.specials),
        "aliases": dict(vocab.aliases),
        "counts": vocab._counts,
        "vectors": vocab._vectors,
        "settings": dict(vocab.settings),
        **changes,
    }


def replace(vocab: Vocab, **changes: Any) -> Vocab:
    """A copy with some of the constructor's arguments changed. What was lazy stays lazy."""
    copy = Vocab(**constructor_arguments(vocab, **changes))
    copy._origin, copy._functions = vocab._origin, vocab._functions
    return copy


def relabelled(
    vocab: Vocab,
    *,
    unk_id: int | None = None,
    specials: Mapping[str, Token] | None = None,
    settings: Mapping[str, Any] | None = None,
    functions: Iterable[Callable[[str], Any]] | None = None,
) -> Vocab:
    """`replace` for what leaves the table alone, which is shared and not built again."""
    copy = object.__new__(Vocab)
    for slot in set(Vocab.__slots__) - {"__weakref__"}:
        setattr(copy, slot, getattr(vocab, slot))
    copy._text = None
    if unk_id is not None:
        copy._unk_id, copy._unk_ids, copy._fingerprint = unk_id, repeat(unk_id), None
    if specials is not None:
        copy._specials = copy._checked_specials(specials)
    if settings is not None:
        copy._settings = FrozenSettings.of(settings)
    if functions is not None:
        copy._functions = tuple(functions)
    return copy


def id_table(vocab: Vocab) -> Mapping[Token, int]:
    """The vocabulary's own token-to-id dict, aliases included. Callers must not change it."""
    return vocab._ids


def origin_of(vocab: Vocab) -> Origin | None:
    return vocab._origin


def set_origin(vocab: Vocab, origin: Origin) -> None:
    """Only for a vocabulary that has just been read."""
    vocab._origin = origin


def control_tokens(vocab: Vocab) -> list[Token]:
    """The special tokens but the unknown one, which stands for a word."""
    return [vocab._tokens[vocab._ids[t]] for role, t in vocab._specials.items() if role != "unk"]


def own_functions(vocab: Vocab) -> tuple[Callable[[str], Any], ...]:
    """The functions that `with_tokenizer` was given."""
    return vocab._functions


def reserved_ids(vocab: Vocab) -> dict[Token, int]:
    """The special tokens that keep their role at one id, even if their name encodes to another.

    A later row with the same name causes that, as one with `#fairseq:overwrite` does.
    """
    if vocab.unk_id == 3 and vocab.tokens[:4] == tuple(FAIRSEQ_SPECIALS.values()):
        return {token: index for index, token in enumerate(FAIRSEQ_SPECIALS.values())}
    return {} if vocab.unk_id is None else {"<unk>": vocab.unk_id}


def has_counts(vocab: Vocab) -> bool:
    return vocab._counts is not None


def vector_shape(vocab: Vocab) -> tuple[int, ...] | None:
    """The shape of the vectors, without reading them."""
    return None if vocab._vectors is None else tuple(vocab._vectors.shape)


def marking_in_use(vocab: Vocab) -> subwords.Marking:
    """The subword marks that `detokenize` undoes by default."""
    return text_handling(vocab).marking


def text_handling(vocab: Vocab) -> TextHandling:
    if vocab._text is None:
        from vocabbridge.tokenizing.text_handling import TextHandling

        vocab._text = TextHandling(relabelled(vocab))
    return vocab._text
