"""`vocabbridge wheels`: write packages named torchtext and gluonnlp that give the stand-ins."""

from __future__ import annotations

import argparse
from pathlib import Path

from vocabbridge.cli import terminal
from vocabbridge.compat.wheels import find_blocking_packages, write_wheels
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.shell import as_argument, shell_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "With `-f FOLDER`, pip and uv then take these in place of the real libraries, for any pin. "
        "Nothing is downloaded."
    )
    parser.add_argument("folder", metavar="FOLDER", help="the folder to write the wheels into")


def run(arguments: argparse.Namespace) -> int:
    folder = Path(arguments.folder)
    with prefix_errors(arguments.folder):
        if arguments.folder == "-" or (folder.exists() and not folder.is_dir()):
            raise VocabError("it is not a folder.", "name a folder, which need not exist yet.")
        folder.mkdir(parents=True, exist_ok=True)
    written = write_wheels(folder)
    terminal.err_line(f"wrote {len(written)} wheels to {arguments.folder}. Install with:")
    if blocking := find_blocking_packages(written[0]):
        terminal.out(shell_line("pip", "uninstall", "-y", *blocking))
    terminal.out(shell_line("pip", "install", "-f", as_argument(folder), "-r", "requirements.txt"))
    return 0
