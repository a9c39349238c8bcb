"""`vocabbridge encode`: lines of text to lines of ids, prepared as the original prepared them."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

from vocabbridge.cli import filtering, options, terminal
from vocabbridge.model import settings
from vocabbridge.model.errors import VocabError, naming
from vocabbridge.model.notes import Note
from vocabbridge.model.subwords import as_text
from vocabbridge.model.vocab import Vocab, id_table, marking_in_use, replace
from vocabbridge.model.wording import examples, shown

# Each is applied, or has a note of its own.
_HANDLED = (
    settings.LOWER,
    settings.SEQUENTIAL,
    settings.STOP_WORDS,
    settings.NUM_WORDS,
    settings.TOKENIZER,
    settings.TOKENIZER_LANGUAGE,
    settings.PREPROCESSING,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    filtering.add_arguments(parser)
    parser.add_argument("--bos", action="store_true", help="begin each line with the start token")
    parser.add_argument("--eos", action="store_true", help="finish each line with the end token")
    parser.add_argument(
        "--lower",
        action=argparse.BooleanOptionalAction,
        help="lower-case the text (default: as the original did)",
    )
    parser.add_argument(
        "--frequent-only", action="store_true", help="treat cotk's rare words as unknown"
    )


def run(arguments: argparse.Namespace) -> int:
    vocab = options.load_one(arguments.vocab, arguments)
    with naming(arguments.vocab):
        encoder = _Encoder(_as_used(vocab, arguments.frequent_only), arguments)
    terminal.report_notes(_unrepeatable_steps(vocab))
    filtering.filter_lines(arguments, encoder.encode)
    filtering.report_unknown(encoder.unknown, encoder.total)
    return 0


def _as_used(vocab: Vocab, frequent_only: bool) -> Vocab:
    """The part of the vocabulary that lookups reached, with every token reachable from text."""
    vocab = replace(vocab, vectors=None)
    if frequent_only and settings.FREQUENT_SIZE.of(vocab) is None:
        raise VocabError("--frequent-only is for a cotk vocabulary, and this has no rare words.")
    if frequent_only:
        vocab = vocab.truncated()
    if size := settings.NUM_WORDS.of(
        vocab
    ):  # Keras indexes every word and uses only this many ids.
        vocab = vocab.truncated(size)
    spelled = {
        as_text(token): index
        for token, index in id_table(vocab).items()
        if isinstance(token, (int, bytes)) and as_text(token) not in vocab
    }
    return replace(vocab, aliases={**vocab.aliases, **spelled}) if spelled else vocab


def _unrepeatable_steps(vocab: Vocab) -> Iterator[Note]:
    tokenizer = settings.TOKENIZER.of(vocab)
    if tokenizer != settings.TOKENIZER.default and settings.SEQUENTIAL.of(vocab):
        message = (
            f"the original split text with the tokenizer {shown(tokenizer)}, and this splits on "
            "whitespace. Tokenize the input the same way first, or the ids will be wrong."
        )
        yield Note("other-tokenizer", message)
    elif mark := marking_in_use(vocab).mark:
        yield Note("subwords", f"the input must be split into subwords ({mark}) already.", "info")
    elif ignored := _ignored_settings(vocab):
        message = f"these settings change ids, and are not applied: {examples(ignored, 12)}."
        yield Note("ignored-settings", message)
    if step := settings.PREPROCESSING.of(vocab):
        message = f"the original also passed the words through {shown(step)}, which is not run."
        yield Note("preprocessing", message)
    if length := settings.FIX_LENGTH.of(vocab):
        message = f"the original cut or padded each sentence to {length} ids; these are left whole."
        yield Note("fixed-length", message, "info")


def _ignored_settings(vocab: Vocab) -> list[str]:
    in_force = settings.in_force(vocab.settings)
    return [setting.key for setting in in_force if setting.changes_ids and setting not in _HANDLED]


class _Encoder:
    def __init__(self, vocab: Vocab, arguments: argparse.Namespace) -> None:
        self.unknown = self.total = 0
        self._vocab = vocab
        self._is_known = id_table(vocab).__contains__
        self._marks = {role: getattr(arguments, role) for role in ("bos", "eos")}
        for role, is_wanted in self._marks.items():
            if is_wanted and role not in vocab.specials:
                raise VocabError(f"it names no {role!r} token.", f"leave out --{role}.")
        self._lower = settings.LOWER.of(vocab) if arguments.lower is None else arguments.lower
        self._is_label = not settings.SEQUENTIAL.of(vocab)
        self._stop_words = frozenset(map(str, settings.STOP_WORDS.of(vocab) or ()))

    def encode(self, line: str) -> str:
        words = self._words(line.lower() if self._lower else line)
        self.total += len(words)
        self.unknown += len(words) - sum(map(self._is_known, words))
        return " ".join(map(str, self._vocab.encode(words, **self._marks)))

    def _words(self, line: str) -> list[str]:
        if self._is_label:
            label = line if self._is_known(line) else line.strip()
            return [label] if label else []
        words = line.split()
        return (
            [word for word in words if word not in self._stop_words] if self._stop_words else words
        )
