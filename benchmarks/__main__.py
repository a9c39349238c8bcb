"""Runs every benchmark, or the ones named. It exits with 1 if a row misses its limit."""

import argparse
import subprocess
import sys

from benchmarks.harness import MISSED

NAMES = [
    "loading",
    "converting",
    "encoding",
    "raw_text",
    "tokenizing",
    "subwords",
    "tables",
    "vectors",
    "scaling",
    "copy_attention",
    "checkpoints",
    "iterators",
    "stand_ins",
    "translating",
]

parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
misses = []
for name in parser.parse_args().names or NAMES:
    # A process each, since a child's peak memory starts from its parent's.
    command = [sys.executable, "-u", "-m", f"benchmarks.{name}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            if MISSED in line:
                misses.append(line)
    if process.returncode:
        misses.append(f"{name} failed with exit code {process.returncode}\n")
sys.exit("".join(["These missed:\n", *misses]) if misses else 0)
