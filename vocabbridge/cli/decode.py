"""`vocabbridge decode`: lines of ids to lines of text."""

from __future__ import annotations

import argparse
import re
import sys

from vocabbridge.cli import filtering, options, terminal
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.subwords import MARKINGS, as_text
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import printable, short_repr
from vocabbridge.tokenizing.from_settings import is_keras

# Ids are often pasted as a printed list or a row of a table.
_FIELD = re.compile(r"[^\s,;\[\]]+")
_ID = re.compile(r"[-+]?[0-9]{1,18}")
# These would split one sentence over two lines, or act on a terminal at the end of the pipe.
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    filtering.add_arguments(parser)
    parser.add_argument("--stop-at-eos", action="store_true", help="stop at the end token")
    parser.add_argument(
        "--skip-specials", action="store_true", help="drop special tokens but the unknown one"
    )
    parser.add_argument(
        "--detokenize", action="store_true", help="also join subwords, and drop special tokens"
    )
    parser.add_argument(
        "--marks", choices=MARKINGS, help="detokenize by these marks (default: the vocabulary's)"
    )


def run(arguments: argparse.Namespace) -> int:
    vocab = options.load_one(arguments.vocab, arguments)
    with prefix_errors(arguments.vocab):
        if arguments.stop_at_eos and "eos" not in vocab.specials:
            raise VocabError("it names no 'eos' token.", "leave out --stop-at-eos.")
    decoder = _Decoder(vocab, arguments)
    filtering.filter_lines(arguments, decoder.decode)
    if decoder.has_escaped:
        message = "control characters in tokens were written as escapes, such as \\n."
        terminal.report_notes([Note("escaped-tokens", message)])
    filtering.report_unknown(decoder.unknown, decoder.total)
    return 0


class _Decoder:
    def __init__(self, vocab: Vocab, arguments: argparse.Namespace) -> None:
        self.unknown = self.total = 0
        self.has_escaped = False
        self._vocab = vocab
        self._arguments = arguments
        self._pads_with_zero = is_keras(vocab) and vocab.tokens[:1] == (None,)
        self._on_terminal = sys.stdout.isatty()

    def decode(self, line: str) -> str:
        ids = _parsed_ids(line)
        if self._pads_with_zero:
            ids = [index for index in ids if index != 0]
        tokens = self._vocab.decode(ids, stop_at_eos=self._arguments.stop_at_eos)
        ids = ids[: len(tokens)]
        if None in tokens:
            raise VocabError(f"no token has the id {ids[tokens.index(None)]}.")
        self.total += len(ids)
        self.unknown += sum(index == self._vocab.unk_id for index in ids)
        text, escapes = _CONTROL.subn(lambda found: printable(found[0]), self._text(ids))
        if escapes:
            self.has_escaped = True
        return printable(text) if self._on_terminal else text

    def _text(self, ids: list[int]) -> str:
        if self._arguments.detokenize or self._arguments.marks:
            return self._vocab.detokenize(ids, marks=self._arguments.marks)
        tokens = self._vocab.decode(ids, skip_specials=self._arguments.skip_specials)
        return " ".join(map(as_text, tokens))


def _parsed_ids(line: str) -> list[int]:
    fields = _FIELD.findall(line)
    for field in fields:
        if not _ID.fullmatch(field):
            raise VocabError(
                f"{short_repr(field)} is not an id.",
                "give whole numbers, between spaces or commas.",
            )
    return list(map(int, fields))
