"""Runs every benchmark, or the ones named."""

import argparse
import subprocess
import sys

NAMES = [
    "loading",
    "encoding",
    "tokenizing",
    "vectors",
    "scaling",
    "copy_attention",
    "checkpoints",
    "iterators",
    "translating",
]

parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
for name in parser.parse_args().names or NAMES:
    # A process each, since a child's peak memory starts from its parent's.
    subprocess.run([sys.executable, "-u", "-m", f"benchmarks.{name}"], check=True)
