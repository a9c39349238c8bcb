"""Runs a vocabulary's tokenizer: text to tokens and ids, and tokens back to text."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, TypeVar

from vocabbridge.core.encoding import unknown_token_error
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.notes import Note
from vocabbridge.core.subwords import Marking, joined, marking_named, marking_of, piece_texts
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, control_tokens
from vocabbridge.core.wording import short_repr
from vocabbridge.tokenizing import from_settings
from vocabbridge.tokenizing.steps import EncodeBatch, Split, stored_steps
from vocabbridge.tokenizing.table import kind_of, splitter_for
from vocabbridge.tokenizing.tokenizer import found_tokenizer, lookup_of, text_table, tokenizer_of

Key = TypeVar("Key")
Value = TypeVar("Value")

_MOST_REMEMBERED_WORDS = 200_000
_LONGEST_REMEMBERED_WORD = 64


class TextHandling:
    """What a vocabulary keeps for this. Each part is made when it is first needed."""

    def __init__(self, vocab: Vocab) -> None:
        self._vocab = vocab
        # Keras pads with 0, which is no token's id.
        self.pads_with_unused_id = from_settings.is_keras(vocab)
        # One that the plain settings imply joins by its marks alone, and so needs no library.
        self._stored_steps = stored_steps(vocab)

    @cached_property
    def encoder(self) -> TextEncoder:
        import logging

        encoder = TextEncoder(self._vocab)
        for note in encoder.notes:
            logging.getLogger("vocabbridge").info("%s", note)
        return encoder

    @cached_property
    def marking(self) -> Marking:
        for step in reversed(self._stored_steps):
            if marking := kind_of(step).marking:
                return marking(step)
        return marking_of(self._vocab.tokens, self._vocab.settings)

    @cached_property
    def specials(self) -> list[str]:
        """The tokenizer's own, less the unknown token, which stands for a word."""
        vocab, steps = self._vocab, self._stored_steps
        tokens = [token for step in steps for token in kind_of(step).specials(step)]
        unknown = vocab.specials.get("unk")
        return [t for t in tokens if t in vocab and t != unknown and vocab[t] != vocab.unk_id]

    @cached_property
    def _finish(self) -> Callable[[str], str]:
        for step in self._stored_steps:
            if joiner := kind_of(step).joiner:
                return joiner(step)
        return str

    @cached_property
    def _piece_texts(self) -> list[Any]:
        """Empty unless the text of a sentence is just the texts of its pieces in a row."""
        if self.marking.style != "sentencepiece" or self._finish is not str:
            return []
        dropped = {*control_tokens(self._vocab), *self.specials}
        return piece_texts(self._vocab.tokens, self.marking, dropped)

    def join_ids(self, ids: list[Any]) -> str | None:
        """A quick way for SentencePiece's ids. None for anything that needs `joined`."""
        try:
            if self._piece_texts and min(ids) >= 0:
                return "".join(itemgetter(*ids)(self._piece_texts)).removeprefix(" ")
        except (TypeError, IndexError, ValueError):
            pass
        return None

    def joined(self, tokens: Sequence[Token], marks: str | None, dropped: Collection[Token]) -> str:
        if self.pads_with_unused_id:
            tokens = [token for token in tokens if token is not None]
        if marks is not None:
            return joined(tokens, marking_named(marks), dropped)
        return self._finish(joined(tokens, self.marking, dropped))


class TokenLookup:
    """Tokens to ids, as the original looked them up."""

    def __init__(self, vocab: Vocab) -> None:
        limit, self._skips_unknown, skips_rare = lookup_of(vocab)
        self._unk_id = vocab.unk_id
        table = text_table(vocab)
        self._skipped: set[Token] = set()
        if limit is not None:
            if skips_rare:
                self._skipped = {token for token, index in table.items() if index >= limit}
            table = {token: index for token, index in table.items() if index < limit}
        self.table = table

    def __call__(self, tokens: Iterable[str]) -> list[int]:
        table = self.table
        if self._skips_unknown:
            return [table[token] for token in tokens if token in table]
        if self._skipped:
            tokens = [token for token in tokens if token not in self._skipped]
        if self._unk_id is not None:
            return [*map(table.get, tokens, repeat(self._unk_id))]
        try:
            return [table[token] for token in tokens]
        except KeyError as error:
            raise unknown_token_error(error.args[0]) from None


class Remembered(dict[Key, Value]):
    """What a function gave for the words met so far. Most words of a text have come before."""

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute

    def __missing__(self, word: Key) -> Value:
        value = self._compute(word)
        if len(self) >= _MOST_REMEMBERED_WORDS:
            self.clear()
        if not isinstance(word, str) or len(word) <= _LONGEST_REMEMBERED_WORD:
            self[word] = value
        return value


class TextEncoder:
    """Raw text to tokens and ids, by the file's tokenizer or the one that its tokens show."""

    def __init__(self, vocab: Vocab) -> None:
        self.notes: list[Note] = []
        self.look_up = TokenLookup(vocab)
        self._stored_steps = stored_steps(vocab)
        # Whether each word between spaces is split into subwords by itself.
        self.splits_each_word = False
        if from_settings.names_no_tokenizer(vocab):
            found = found_tokenizer(vocab)
            self._split: Split = lambda parts: found.split(parts[0])
            if steps := from_settings.later_steps(vocab):
                later = splitter_for(steps, vocab, [])
                self._split = lambda parts: later(found.split(parts[0]))
            self.notes.append(found.note())
        else:
            steps = tokenizer_of(vocab).steps
            self._split = splitter_for(steps, vocab, self.notes)
            kinds = list(map(kind_of, steps))
            self.splits_each_word = all(k.is_by_word for k in kinds) and any(
                k.marking for k in kinds
            )
        self._remembered: Remembered[str, list[int]] = Remembered(self._encode_at_once)

    def tokenize(self, text: str) -> list[str]:
        return self._split([_checked(text)])

    def encode(self, text: str) -> list[int]:
        if not self.splits_each_word:
            return self._encode_at_once(text)
        words = _checked(text).split(" ")
        return [*chain.from_iterable(map(self._remembered.__getitem__, words))]

    def encode_all(self, texts: list[str]) -> list[list[int]]:
        is_batch = len(texts) > 1 and set(map(type, texts)) == {str}
        if not is_batch or self.encode_batch is None:
            return [*map(self.encode, texts)]
        rows = zip(texts, self.encode_batch(texts))
        return [self.encode(text) if ids is None else ids for text, ids in rows]

    @cached_property
    def encode_batch(self) -> EncodeBatch | None:
        steps = self._stored_steps
        make = kind_of(steps[0]).batch_encoder if len(steps) == 1 else None
        return make(steps[0], self.look_up.table) if make else None

    def _encode_at_once(self, text: str) -> list[int]:
        return self.look_up(self.tokenize(text))


def _checked(text: Any) -> str:
    if not isinstance(text, str):
        raise ArgumentError(
            f"expected text, not {short_repr(text)}.",
            "use encode for tokens that are split already.",
        )
    return text
