"""`vocabbridge encode`: lines of text to lines of ids, prepared as the original prepared them."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from vocabbridge.cli import filtering, options, terminal
from vocabbridge.core import settings
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, marking_in_use, replace
from vocabbridge.core.wording import short_repr
from vocabbridge.tokenizing import from_settings, specs
from vocabbridge.tokenizing.steps import with_steps
from vocabbridge.tokenizing.table import kind_of
from vocabbridge.tokenizing.text_handling import Remembered, TextEncoder
from vocabbridge.tokenizing.tokenizer import shortcomings, tokenizer_of
from vocabbridge.tokenizing.words import BASIC_ENGLISH

# These follow an unknown word's id, or stand for a skipped one, until they have been counted.
_UNKNOWN, _SKIPPED = "\t", "\0"
_LONG_LINE = 2**17
_ON_WORDS = {"whitespace", "lower", "stop_words"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    filtering.add_arguments(parser)
    parser.add_argument(
        "--tokenize",
        action="store_true",
        help="split raw text with the file's tokenizer, or the one that its tokens show (default:"
        " the text is split already)",
    )
    options.add_tokenizer(parser)
    parser.add_argument("--bos", action="store_true", help="begin each line with the start token")
    parser.add_argument("--eos", action="store_true", help="finish each line with the end token")
    options.add_lower(parser)
    parser.add_argument(
        "--frequent-only", action="store_true", help="treat cotk's rare words as unknown"
    )


def run(arguments: argparse.Namespace) -> int:
    vocab = options.load_one(arguments.vocab, arguments)
    notes: list[Note] = []
    with prefix_errors(arguments.vocab):
        if arguments.frequent_only:
            vocab = _frequent_part(vocab)
        start, end = (_role_id(vocab, role, arguments) for role in ("bos", "eos"))
        check = None
        if arguments.tokenize or arguments.tokenizer:
            vocab_in_use = specs.as_stated(vocab, arguments.tokenizer, notes, arguments.lower)
        else:
            vocab_in_use = _for_split_text(vocab, arguments.lower)
            check = _RawTextCheck(vocab, vocab_in_use)
            notes += _notes_on_split_text(vocab)
        encoder = _Encoder(vocab_in_use, check, notes)
    if length := settings.FIX_LENGTH.of(vocab):
        message = f"the original cut or padded each sentence to {length} ids; these are left whole."
        notes.append(Note("fixed-length", message, "info"))
    terminal.report_notes(notes)
    filtering.filter_lines(
        arguments, encoder.encode, start=start, end=end, in_parts=encoder.takes_parts
    )
    filtering.report_unknown(encoder.unknown, encoder.total)
    return 0


def _frequent_part(vocab: Vocab) -> Vocab:
    if settings.FREQUENT_SIZE.of(vocab) is None:
        raise VocabError("--frequent-only is for a cotk vocabulary, and this has no rare words.")
    return replace(vocab, vectors=None).truncated()


def _role_id(vocab: Vocab, role: str, arguments: argparse.Namespace) -> str:
    if not getattr(arguments, role):
        return ""
    if role not in vocab.specials:
        raise VocabError(f"it names no {role!r} token.", f"leave out --{role}.")
    return f"{vocab[vocab.specials[role]]} "


def _for_split_text(vocab: Vocab, lower: bool | None) -> Vocab:
    """With only the steps that the original applied to words, or to a label on each line."""
    lowers = settings.LOWER.of(vocab) if lower is None else lower
    steps = [from_settings.LOWER] if lowers else []
    if settings.SEQUENTIAL.of(vocab):
        steps += [from_settings.WHITESPACE, *from_settings.later_steps(vocab)]
    return with_steps(vocab, steps)


def _notes_on_split_text(vocab: Vocab) -> Iterator[Note]:
    if mark := marking_in_use(vocab).mark:
        message = f"the input must be split into subwords ({mark}) already; --tokenize does that."
        yield Note("subwords", message, "info")
    elif not from_settings.names_no_tokenizer(vocab):
        yield from shortcomings(vocab)
    if function := settings.POSTPROCESSING.of(vocab):
        message = f"the original passed these ids on through {short_repr(function)}."
        yield Note("ignored-settings", message, "info")


class _RawTextCheck:
    """Refuses an unknown word if the file's own tokenizer shows that the text is not split yet."""

    def __init__(self, vocab: Vocab, for_split_text: Vocab) -> None:
        self._vocab, self._for_split_text = vocab, for_split_text

    @cached_property
    def _has_tokenizer(self) -> bool:
        kinds = {step["kind"] for step in tokenizer_of(self._vocab).steps}
        applied = {step["kind"] for step in tokenizer_of(self._for_split_text).steps}
        return not kinds <= {*applied, "lower", "affix"}

    @cached_property
    def _mark(self) -> str:
        return marking_in_use(self._vocab).mark

    @cached_property
    def _tokenize(self) -> Callable[[str], list[str]]:
        # A prefix is added to each line, and says nothing of a word.
        steps = [step for step in tokenizer_of(self._vocab).steps if step["kind"] != "affix"]
        try:
            return TextEncoder(with_steps(self._vocab, steps)).tokenize
        except VocabError:  # It is not in the file, or its library is not installed.
            return self._likely_tokens

    def _likely_tokens(self, word: str) -> list[str]:
        """A word's letters apart from the punctuation around it, in the case that is known."""
        found = re.fullmatch(r"""([("]*)(\w+)(?:n't|'s)?([.,;:!?)"]*)""", word)
        stems = [found[2], found[2].lower()] if found and found[2] != word else []
        if self._mark == "##" and word.isalpha():
            stems += [cased[:end] for cased in (word, word.lower()) for end in (4, 3, 2, 1)]
        return next(([stem] for stem in stems if stem in self._vocab), [word])

    def __call__(self, word: str, table: Mapping[Token, int]) -> None:
        if not self._has_tokenizer:
            return
        # A subword's mark, Moses's escape or an n-gram's space shows that the text is split.
        if (self._mark and self._mark in word) or word.startswith("&") or " " in word:
            return
        try:
            tokens = self._tokenize(word)
        except VocabError:
            tokens = self._likely_tokens(word)
        known = [t for t in tokens if table.get(t, self._vocab.unk_id) != self._vocab.unk_id]
        # A rare subword is unknown too, and some of its characters may be known.
        if known and (len(known) == len(tokens) or not self._mark):
            error = VocabError(
                f"{short_repr(word)} is unknown as it stands, but the file's tokenizer makes"
                f" {short_repr(known[0])} of it, so this text is not split yet.",
                "add --tokenize, or --tokenizer whitespace to take the words as they are.",
            )
            error.notes = [Note("other-tokenizer", error.message, "error")]
            raise error


class _Encoder:
    """A line to its ids as text, with a space after each."""

    def __init__(self, vocab: Vocab, check: _RawTextCheck | None, notes: list[Note]) -> None:
        self.unknown = self.total = 0
        encoder = TextEncoder(vocab)
        notes += encoder.notes
        self._look_up, self._table, self._check = encoder.look_up, encoder.look_up.table, check
        # A subword tokenizer gives the unknown token in place of what it cannot spell.
        self._stand_in = None if check else vocab.specials.get("unk")
        self._split: Callable[[str], list[str]] = encoder.tokenize
        self._spell = Remembered(self._spell_token).__getitem__
        if encoder.splits_each_word:
            tokenize, spell = self._split, self._spell
            self._split = lambda line: line.split(" ")
            self._spell = Remembered[str, str](
                lambda word: "".join(map(spell, tokenize(word)))
            ).__getitem__
        elif check and not settings.SEQUENTIAL.of(vocab):
            self._split = lambda line: self._label(encoder.tokenize(line)[0])
        kinds = [kind_of(step) for step in tokenizer_of(vocab).steps]
        names = {kind.name for kind in kinds}
        is_stated = not from_settings.names_no_tokenizer(vocab)
        self.takes_parts = is_stated and "whitespace" in names and names <= _ON_WORDS
        if self.takes_parts and len(names) == 1:
            self._split = str.split
        self._cuts_long_lines = bool(settings.SEQUENTIAL.of(vocab)) and all(
            kind.is_by_word or kind.name in _ON_WORDS or kind is BASIC_ENGLISH for kind in kinds
        )

    def _label(self, line: str) -> list[str]:
        return [*filter(None, [line if line in self._table else line.strip()])]

    def _spell_token(self, token: str) -> str:
        index = self._table.get(token)
        if index is not None and token != self._stand_in:
            return f"{index} "
        if self._check:
            self._check(token, self._table)
        ids = self._look_up([token])
        return f"{ids[0]}{_UNKNOWN}" if ids else _SKIPPED

    def encode(self, line: str) -> str:
        if len(line) > _LONG_LINE and self._cuts_long_lines:
            return "".join(map(self._encode_text, _cut_between_words(line)))
        return self._encode_text(line)

    def _encode_text(self, text: str) -> str:
        ids = "".join(map(self._spell, self._split(text)))
        if _UNKNOWN in ids:
            self.unknown += ids.count(_UNKNOWN)
            ids = ids.replace(_UNKNOWN, " ")
        if _SKIPPED in ids:
            self.unknown += ids.count(_SKIPPED)
            self.total += ids.count(_SKIPPED)
            ids = ids.replace(_SKIPPED, "")
        self.total += ids.count(" ")
        return ids


def _cut_between_words(line: str) -> Iterator[str]:
    """A list of all its tokens would take many times the memory of a long line."""
    start = 0
    while found := re.compile(r"(?<=\w )\w").search(line, start + _LONG_LINE):
        yield line[start : found.start()]
        start = found.start()
    yield line[start:]
