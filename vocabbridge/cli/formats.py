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
        others = "".join(f"; {w.kind} as {w.suffixes[0]}" for w in format.writers if w.suffixes)
        terminal.out(
            f"{format.name:<{width}}  {', '.join(abilities):<19}  {format.summary}{others}"
        )
    return 0
