"""`vocabbridge formats`."""

from __future__ import annotations

import argparse

from vocabbridge.cli import terminal
from vocabbridge.vocabs.formats.table import FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(arguments: argparse.Namespace) -> int:
    width = max(len(format.name) for format in FORMATS)
    for format in FORMATS:
        abilities = ["read"]
        if format.writers:
            abilities.append("write")
        if format.live:
            abilities.append("object")
        terminal.out(f"{format.name:<{width}}  {', '.join(abilities):<19}  {format.summary}")
    return 0
