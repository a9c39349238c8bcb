"""A whole process that loads a framework's file and looks a word up, beside that framework.

A text table is loaded beside the csv module.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import measure, measure_in_turns, python_of, report

# Tokens in the file, and the most of the peer's time and memory that we may take.
TARGETS = {50_000: (0.1, 0.2), 1_000_000: (0.5, 0.8)}

COUNTS = """
import collections, random, string, sys

generator, size, words = random.Random(0), int(sys.argv[2]), {"word": None}
while len(words) < size:
    words["".join(generator.choices(string.ascii_lowercase, k=generator.randint(3, 11)))] = None
counts = collections.Counter({word: size // rank for rank, word in enumerate(words, 1)})
"""
OURS = "import sys, vocabbridge; print(vocabbridge.load(sys.argv[1])['word'])"
PEERS = {
    "torchtext 0.6": (
        "torchtext060",
        "import torch, torchtext; torch.save(torchtext.vocab.Vocab(counts), sys.argv[1])",
        "import sys, torch; print(torch.load(sys.argv[1], weights_only=False)['word'])",
    ),
    "gluonnlp": (
        "gluonnlp",
        "import gluonnlp, pickle; pickle.dump(gluonnlp.Vocab(counts), open(sys.argv[1], 'wb'))",
        "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))['word'])",
    ),
}

TABLE_ROWS, TABLE_TARGET = 1_000_000, 2.5
# The separator and the rows of each table. One quoted token makes the whole file CSV.
TABLES = {
    "ids": (",", "zip([*list(counts)[:-1], ','], range(size))"),
    "counts": ("\t", "counts.items()"),
}
WRITE_TABLE = (
    "import csv; csv.writer(open(sys.argv[1], 'w', newline=''), delimiter={!r}).writerows({})"
)
OURS_FOR_TABLE = "import sys, vocabbridge; print(len(vocabbridge.load_all(sys.argv[1])['vocab']))"
CSV_READER = """
import csv, sys

rows = csv.reader(open(sys.argv[1], newline=""), delimiter=sys.argv[2])
print(len({token: int(number) for token, number in rows}))
"""


def tables():
    for name, (separator, rows) in TABLES.items():
        with tempfile.TemporaryDirectory() as folder:
            path, write = Path(folder, "table"), COUNTS + WRITE_TABLE.format(separator, rows)
            measure(sys.executable, "-c", write, path, str(TABLE_ROWS), repeats=1)
            ours, theirs = measure_in_turns(
                (sys.executable, "-c", OURS_FOR_TABLE, path),
                (sys.executable, "-c", CSV_READER, path, separator),
                repeats=5,
                key=lambda run: run.cpu,
            )
        assert ours.result == theirs.result, "the two read different numbers of rows"
        for what, field, unit in [("time", "cpu", "s"), ("memory", "peak_mb", "MB")]:
            figures = getattr(ours, field), getattr(theirs, field)
            work = f"load: a table of {TABLE_ROWS:,} {name}, {what}"
            report(work, *figures, unit=unit, peer="csv.reader", at_most=TABLE_TARGET)


def main():
    tables()
    for size, (time_target, memory_target) in TARGETS.items():
        for peer, (environment, write, read) in PEERS.items():
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "vocab")
                measure(python_of(environment), "-c", COUNTS + write, path, str(size), repeats=1)
                ours, theirs = measure_in_turns(
                    (sys.executable, "-c", OURS, path),
                    (python_of(environment), "-c", read, path),
                    repeats=7,
                )
            assert ours.result == theirs.result, "the two gave different ids"
            for what, field, unit, at_most in [
                ("time", "wall", "s", time_target),
                ("memory", "peak_mb", "MB", memory_target),
            ]:
                figures = getattr(ours, field), getattr(theirs, field)
                report(
                    f"load: {size:,} tokens, {what}",
                    *figures,
                    unit=unit,
                    peer=peer,
                    at_most=at_most,
                )


if __name__ == "__main__":
    main()
