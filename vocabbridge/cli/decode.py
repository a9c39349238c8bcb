"""`vocabbridge decode`: lines of ids to lines of text."""

from __future__ import annotations

import argparse
import re
import sys
from itertools import takewhile

from vocabbridge.cli import filtering, options, terminal
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.subwords import MARKINGS, as_text
from vocabbridge.core.vocab import Vocab, control_tokens
from vocabbridge.core.wording import printable, short_repr
from vocabbridge.tokenizing.from_settings import is_keras
from vocabbridge.tokenizing.text_handling import Remembered

# Ids are often pasted as a printed list or a row of a table.
_SEPARATORS = str.maketrans(",;[]", "    ")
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
    """A line of ids to its tokens, with a space after each."""

    def __init__(self, vocab: Vocab, arguments: argparse.Namespace) -> None:
        self.unknown = self.total = 0
        self.has_escaped = False
        self._vocab, self._tokens, self._marks = vocab, vocab.tokens, arguments.marks
        self._detokenizes = arguments.detokenize or arguments.marks
        self._end_id = vocab[vocab.specials["eos"]] if arguments.stop_at_eos else None
        self._skipped = control_tokens(vocab) if arguments.skip_specials else []
        self._pads_with_zero = is_keras(vocab) and vocab.tokens[:1] == (None,)
        self._on_terminal = sys.stdout.isatty()
        self._spell = Remembered(self._spell_id).__getitem__
        self._parse = Remembered(_parse_id).__getitem__
        self._unknown_id = str(vocab.unk_id)

    def decode(self, line: str) -> str:
        has_separators = "," in line or ";" in line or "[" in line or "]" in line
        ids = (line.translate(_SEPARATORS) if has_separators else line).split()
        if self._pads_with_zero or self._end_id is not None:
            ids = self._sentence_of(ids)
        self.total += len(ids)
        self.unknown += ids.count(self._unknown_id)
        text = "".join(map(self._spell, ids))
        if self._detokenizes:
            text = self._vocab.detokenize([*map(int, ids)], marks=self._marks)
            return self._escaped(text) + " "
        return text

    def _sentence_of(self, fields: list[str]) -> list[str]:
        """The ids before the end token, without Keras's padding."""
        ids = takewhile(lambda index: index != self._end_id, [*map(self._parse, fields)])
        return [str(index) for index in ids if index or not self._pads_with_zero]

    def _spell_id(self, field: str) -> str:
        index = _parse_id(field)
        is_inside = 0 <= index < len(self._tokens)
        token = self._tokens[index] if is_inside else self._vocab.decode([index])[0]
        if token is None:
            raise VocabError(f"no token has the id {index}.")
        if self._detokenizes or token in self._skipped:
            return ""
        return self._escaped(as_text(token)) + " "

    def _escaped(self, text: str) -> str:
        if text.isprintable():
            return text
        text, escapes = _CONTROL.subn(lambda found: printable(found[0]), text)
        self.has_escaped |= escapes > 0
        return printable(text) if self._on_terminal else text


def _parse_id(field: str) -> int:
    if not _ID.fullmatch(field):
        raise VocabError(
            f"{short_repr(field)} is not an id.", "give whole numbers, between spaces or commas."
        )
    return int(field)
