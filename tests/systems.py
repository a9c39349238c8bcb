"""What differs between POSIX and Windows, for the tests that meet it."""

import ctypes
import os
import shlex
import tempfile

import pytest

IS_WINDOWS = os.name == "nt"


def posix_only(missing):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows has no {missing}")


def _can_make_links():
    with tempfile.TemporaryDirectory() as folder:
        link = os.path.join(folder, "link")
        try:
            os.symlink("target", link)
        except OSError:  # On Windows it takes a privilege.
            return False
        return os.path.islink(link)  # Wine reports success, and makes nothing.


HAS_LINKS = _can_make_links()
needs_links = pytest.mark.skipif(not HAS_LINKS, reason="no symbolic link can be made here")


def split_command(line):
    """The words that a program gets from a pasted command, by this system's rules."""
    if not IS_WINDOWS:
        return shlex.split(line)
    split, count = ctypes.windll.shell32.CommandLineToArgvW, ctypes.c_int()
    split.restype = ctypes.POINTER(ctypes.c_wchar_p)
    # The first word has rules of its own.
    words = split(f"program {line.strip()}", ctypes.byref(count))
    return words[1 : count.value]
