"""`vocabbridge encode`: lines of text to lines of ids, prepared as the original prepared them."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator

from vocabbridge.cli import filtering, options, terminal
from vocabbridge.core import settings
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab, marking_in_use, replace
from vocabbridge.core.wording import examples, short_repr
from vocabbridge.tokenizing import from_settings, specs
from vocabbridge.tokenizing.steps import stored_steps, stored_tokenizer
from vocabbridge.tokenizing.text_handling import TextEncoder, TokenLookup

# Each is applied, or has a note of its own.
_HANDLED = (
    settings.LOWER,
    settings.SEQUENTIAL,
    settings.STOP_WORDS,
    settings.NUM_WORDS,
    settings.TOKENIZER,
    settings.TOKENIZER_LANGUAGE,
    settings.PREPROCESSING,
    settings.SPLITTING,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    filtering.add_arguments(parser)
    parser.add_argument(
        "--tokenize",
        action="store_true",
        help="split raw text with the vocabulary's own tokenizer (default: at whitespace)",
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
        if arguments.tokenize or arguments.tokenizer:
            vocab = specs.as_stated(vocab, arguments.tokenizer, notes, arguments.lower)
            text_encoder = TextEncoder(vocab)
            notes += text_encoder.notes
            encoder = _Encoder(vocab, text_encoder.tokenize, arguments)
        else:
            notes += _unrepeatable_steps(vocab)
            encoder = _Encoder(vocab, _at_whitespace(vocab, arguments.lower), arguments)
    if length := settings.FIX_LENGTH.of(vocab):
        message = f"the original cut or padded each sentence to {length} ids; these are left whole."
        notes.append(Note("fixed-length", message, "info"))
    terminal.report_notes(notes)
    filtering.filter_lines(arguments, encoder.encode)
    filtering.report_unknown(encoder.unknown, encoder.total)
    return 0


def _frequent_part(vocab: Vocab) -> Vocab:
    if settings.FREQUENT_SIZE.of(vocab) is None:
        raise VocabError("--frequent-only is for a cotk vocabulary, and this has no rare words.")
    return replace(vocab, vectors=None).truncated()


def _at_whitespace(vocab: Vocab, lower: bool | None) -> Callable[[str], list[str]]:
    """For text that is split already, or for a label on each line."""
    lowers = settings.LOWER.of(vocab) if lower is None else lower
    stop_words = frozenset(from_settings.stop_words(vocab))
    is_label = not settings.SEQUENTIAL.of(vocab)

    def split(line: str) -> list[str]:
        line = line.lower() if lowers else line
        if is_label:
            label = line if line in vocab else line.strip()
            return [label] if label else []
        words = line.split()
        return [word for word in words if word not in stop_words] if stop_words else words

    return split


def _unrepeatable_steps(vocab: Vocab) -> Iterator[Note]:
    tokenizer = settings.TOKENIZER.of(vocab)
    if not stored_tokenizer(vocab).get("implied") and tokenizer == settings.TOKENIZER.default:
        kinds = [step.get("kind") for step in stored_steps(vocab)]
        tokenizer = next((k for k in kinds if k not in ("lower", "stop_words")), tokenizer)
    if tokenizer != settings.TOKENIZER.default and settings.SEQUENTIAL.of(vocab):
        message = (
            f"the original split text with the tokenizer {short_repr(tokenizer)}, and this"
            " splits on "
            "whitespace. Add --tokenize, or split the input the same way first."
        )
        yield Note("other-tokenizer", message)
    elif mark := marking_in_use(vocab).mark:
        yield Note(
            "subwords",
            f"the input must be split into subwords ({mark}) already; --tokenize does that.",
            "info",
        )
    elif ignored := _ignored_settings(vocab):
        message = f"these settings change ids, and are not applied: {examples(ignored, 12)}."
        yield Note("ignored-settings", message)
    if step := settings.PREPROCESSING.of(vocab):
        message = (
            f"the original also passed the words through {short_repr(step)}, which is not run."
        )
        yield Note("preprocessing", message)


def _ignored_settings(vocab: Vocab) -> list[str]:
    in_force = settings.in_force(vocab.settings)
    return [setting.key for setting in in_force if setting.changes_ids and setting not in _HANDLED]


class _Encoder:
    def __init__(
        self, vocab: Vocab, split: Callable[[str], list[str]], arguments: argparse.Namespace
    ) -> None:
        self.unknown = self.total = 0
        self._split = split
        self._look_up = TokenLookup(vocab)
        for role in ("bos", "eos"):
            if getattr(arguments, role) and role not in vocab.specials:
                raise VocabError(f"it names no {role!r} token.", f"leave out --{role}.")
        self._start = vocab.encode((), bos=arguments.bos)
        self._end = vocab.encode((), eos=arguments.eos)
        # A subword tokenizer gives the unknown token in place of what it cannot spell.
        is_raw = arguments.tokenize or arguments.tokenizer
        self._stand_in = vocab.specials.get("unk") if is_raw else None

    def encode(self, line: str) -> str:
        words = self._split(line)
        self.total += len(words)
        self.unknown += len(words) - sum(map(self._look_up.table.__contains__, words))
        if self._stand_in is not None:
            self.unknown += words.count(str(self._stand_in))
        return " ".join(map(str, self._start + self._look_up(words) + self._end))
