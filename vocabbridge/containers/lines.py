"""The one reader of lines of text, so that every command sees the same lines in the same input.

- A line ends at LF, and any CR before that LF is dropped. As in OpenNMT-py, a CR elsewhere ends no
  line, since that would shift all the later lines.
- If the first million characters have no LF, CR ends a line, as on old Macs.
- A byte order mark at the start of a line is dropped. Files that were joined have several.
"""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError

# Enough lines for a translator to sort into batches of like length.
_CHUNK_BYTES = 2**17
_CHARACTERS_BEFORE_LF = 1_000_000
_MARKS_AFTER_LF = re.compile("\n\ufeff+")
# Windows' copy ends the files that it joins with this.
_CTRL_Z = "\x1a"


class Lines:
    """The lines of a binary stream. None waits for a later one, so a pipe gets each answer at once.

    Errors give `name` and the line's number. `encoding_flag` is the flag that they advise.
    `holds_tokens` is for a file of word vectors, whose words are as a program counted them: only
    its first byte order mark is dropped, and a byte that cannot be decoded becomes a surrogate.
    """

    def __init__(
        self,
        stream: Any,
        name: str,
        encoding: str | None,
        encoding_flag: str = "--input-encoding",
        *,
        holds_tokens: bool = False,
    ) -> None:
        self._stream, self._name, self._holds_tokens = stream, name, holds_tokens
        self._encoding, self._encoding_flag = encoding or "utf-8", encoding_flag
        self._lines_read = 0
        self.bytes_read = 0

    @property
    def size(self) -> int:
        """In bytes, or 0 for a pipe."""
        try:
            return os.fstat(self._stream.fileno()).st_size
        except OSError:
            return 0

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.groups())

    def groups(self, limit: limits.Limit | None = limits.LINE_LENGTH) -> Iterator[list[str]]:
        """Whole lines, without their ends, in the groups in which they arrive."""
        unfinished: list[str] = []
        length = 0
        for text in self._texts():
            *lines, rest = text.split("\n")
            # A chunk is shorter than the limit, so only its first line can be past it.
            length += len(lines[0] if lines else rest)
            if limit and length > limit.most:
                with self.naming_line(self._lines_read + 1):
                    raise limit.error(f"it has {length:,} characters or more")
            if lines:
                lines[0] = "".join([*unfinished, lines[0]])
                unfinished, length = [], len(rest)
                self._lines_read += len(lines)
                yield lines
            unfinished.append(rest)

    def blocks(self) -> Iterator[str]:
        """The text in bounded memory, for splitting at whitespace. text8 is one line of 100 MB.

        A block is whole lines, each with its LF, or else a part of one long line that ends with a
        whole word. The next block then goes on with that line.
        """
        rest = ""
        for text in self._texts():
            text = rest + text
            end = text.rfind("\n") + 1
            if not end and len(text) > _CHUNK_BYTES:
                word = "" if text[-1].isspace() else text.rsplit(None, 1)[-1]
                with self.naming_line(self._lines_read + 1):
                    limits.WORD_LENGTH.check(len(word), f"a word has {len(word):,} characters")
                end = len(text) - len(word)
            rest = text[end:]
            if end:
                self._lines_read += text.count("\n")
                yield text[:end]

    @contextmanager
    def naming_line(self, number: int) -> Iterator[None]:
        """Put the name and a line's number in front of the errors raised in this block."""
        try:
            yield
        except VocabError as error:
            place = f"{self._name}, line {number:,}" if self._name else f"line {number:,}"
            error.message = f"{place}: {error.message}"
            error.args = (error.message,)
            raise

    def _texts(self) -> Iterator[str]:
        """The text in pieces that are cut anywhere. Every line ends in LF alone, the last too."""
        held, starts_line, ends_at_cr = "", True, None
        for text, is_last, problem in self._decoded():
            text = held + text
            if ends_at_cr is None:
                if "\n" not in text and len(text) < _CHARACTERS_BEFORE_LF and not is_last:
                    held = text
                    continue
                ends_at_cr = "\n" not in text[:_CHARACTERS_BEFORE_LF]
            # What a CR or a Ctrl-Z means depends on what follows it.
            end = len(text) if is_last else len(text.rstrip("\r" + _CTRL_Z))
            text, held = _with_line_feeds(text[:end], ends_at_cr), text[end:]
            if self._holds_tokens:
                text = text.removeprefix("\ufeff") if starts_line and not self._lines_read else text
            elif "\ufeff" in text:
                text = _MARKS_AFTER_LF.sub("\n", text.lstrip("\ufeff") if starts_line else text)
            if is_last and not problem:
                text = _with_last_line_ended(text, starts_line)
            if text:
                yield text
                starts_line = text.endswith("\n")
            if problem:
                with self.naming_line(self._lines_read + 1):
                    raise problem

    def _decoded(self) -> Iterator[tuple[str, bool, VocabError | None]]:
        """Each chunk's text, whether it is the last, and why the bytes after it are not text."""
        errors = "surrogateescape" if self._holds_tokens else "strict"
        decoder = codecs.getincrementaldecoder(self._encoding)(errors)
        is_last = False
        while not is_last:
            data = self._stream.read1(_CHUNK_BYTES)
            self.bytes_read += len(data)
            state, problem = decoder.getstate(), None
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                # UTF-16 without its mark has no position.
                rest = (
                    error.object[error.start :] if isinstance(error, UnicodeDecodeError) else data
                )
                decoder.setstate(state)
                text = decoder.decode(data[: max(len(data) - len(rest), 0)])
                problem = self._not_text(f"it has the byte 0x{rest[:1].hex()}")
            if "\0" in text and text.count("\0") > max(1, len(text) // 4):
                text, problem = "", self._not_text("it is full of NUL characters, as UTF-16 is")
            is_last = not data or problem is not None
            yield text, is_last, problem

    def _not_text(self, reason: str) -> VocabError:
        return VocabError(
            f"it is not {self._encoding} text: {reason}.",
            f"fix that line or, if all the input has another encoding, name it with"
            f" {self._encoding_flag} (cp1252, utf-16, gbk ...).",
        )


def _with_line_feeds(text: str, ends_at_cr: bool) -> str:
    if "\r" not in text:
        return text
    text = text.replace("\r\n", "\n")
    if "\r\n" in text:  # csv.writer's CRLF, through a file that Windows had opened as text
        *lines, rest = text.split("\n")
        text = "\n".join([*(line.rstrip("\r") for line in lines), rest])
    return text.replace("\r", "\n") if ends_at_cr else text


def _with_last_line_ended(text: str, starts_line: bool) -> str:
    ended, line_feed, last = text.rpartition("\n")
    last = last.removesuffix(_CTRL_Z).rstrip("\r")
    is_open = last or not (line_feed or starts_line)
    return ended + line_feed + (last + "\n" if is_open else "")
