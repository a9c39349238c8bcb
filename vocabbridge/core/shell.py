"""Commands that we print, quoted so that they are safe to paste into this platform's shell."""

from __future__ import annotations

import os
import re
import shlex
import sys

from vocabbridge.core.wording import printable

_BARE_ON_WINDOWS = re.compile(r"[A-Za-z0-9_./:=\\-]+")
# cmd or PowerShell acts on these even between double quotes, and the two share no escape.
# A $ that starts no name is text, as in the share \\host\c$\ and at the end of a pattern.
_ACTIVE_ON_WINDOWS = re.compile(r'["%`\u201c-\u201e\x00-\x1f]|\$(?![\\/ )|]|\Z)')


def shell_line(*words: str) -> str:
    """The words as a command, or a part of one. Every command that we suggest is made here."""
    if sys.platform == "win32":
        return " ".join(map(_quoted_for_windows, words))
    return " ".join(map(_quoted_for_posix, words))


def with_variable(setting: str, command: str) -> str:
    """The command, after `setting`, such as A=1, has gone into its environment."""
    return (
        f'set "{setting}" && {command}' if sys.platform == "win32" else f"env {setting} {command}"
    )


def as_argument(path: str | os.PathLike[str]) -> str:
    """The path, spelled so that no command takes it for an option."""
    name = os.fspath(path)
    return os.path.join(".", name) if name.startswith("-") else name


def _quoted_for_posix(word: str) -> str:
    if printable(word) == word:
        return shlex.quote(word)
    # A control character is never printed, so the shell gets the bytes as escapes.
    data = word.encode(
        errors="surrogateescape" if re.search("[\udc80-\udcff]", word) else "replace"
    )
    escaped = re.sub(rb"[^\w ./=-]", lambda found: b"\\%03o" % found[0][0], data)
    return f"$'{escaped.decode()}'"


def _quoted_for_windows(word: str) -> str:
    if _BARE_ON_WINDOWS.fullmatch(word):
        return word
    inert = _ACTIVE_ON_WINDOWS.sub("?", word)
    # Backslashes before the closing quote would escape it.
    quoted = '"' + inert + "\\" * (len(inert) - len(inert.rstrip("\\"))) + '"'
    # A changed token or pattern would give other ids. No program takes this flag, so it stops.
    return quoted if inert == word else f"--retype-the-next-word {quoted}"
