"""A whole process that loads a framework's file and looks a word up, beside that framework.

A text table is loaded beside the csv module, a plain pickle beside `pickle.load`, and a home-made
model beside `torch.load`.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import measure, measure_in_turns, python_of, report

# Tokens in the file, and the most of the peer's time and memory that we may take.
TARGETS = {50_000: (0.15, 0.2), 1_000_000: (0.9, 0.8)}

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

TABLE_ROWS, TABLE_TARGET = 1_000_000, 3
# The separator and the rows of each table. One quoted token makes the whole file CSV.
TABLES = {
    "ids": (",", "zip([*list(counts)[:-1], ','], range(size))"),
    "counts": ("\t", "counts.items()"),
}
WRITE_TABLE = (
    "import csv; csv.writer(open(sys.argv[1], 'w', newline=''), delimiter={!r}).writerows({})"
)
# A table of counts does not say whose it is, so its format is named.
OURS_FOR_TABLE = """
import sys, vocabbridge

print(len(vocabbridge.load(sys.argv[1], format="counts" if sys.argv[2] == "counts" else None)))
"""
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
                (sys.executable, "-c", OURS_FOR_TABLE, path, name),
                (sys.executable, "-c", CSV_READER, path, separator),
                repeats=5,
                key=lambda run: run.cpu,
            )
        assert ours.result == theirs.result, "the two read different numbers of rows"
        for what, field, unit in [("time", "cpu", "s"), ("memory", "peak_mb", "MB")]:
            figures = getattr(ours, field), getattr(theirs, field)
            work = f"load: a table of {TABLE_ROWS:,} {name}, {what}"
            report(work, *figures, unit=unit, peer="csv.reader", at_most=TABLE_TARGET)


PICKLE_TOKENS, PICKLE_TARGET = 500_000, 4
# The protocol of each pickle, and what lies beside its table.
PICKLES = {
    "protocol 0": (0, "None"),
    "protocol 0, with its reverse": (0, "dict(enumerate(counts))"),
    "beside a float for each word": (2, "{word: generator.random() for word in counts}"),
    "beside lists of floats": (4, "[[generator.random() for _ in range(8)] for _ in counts]"),
    "beside pairs": (4, "counts.most_common()"),
    "beside rows of ids": (4, "[generator.sample(range(size), 2 + n % 15) for n in range(size)]"),
}
WRITE_PICKLE = """
import pickle
ids = {{word: index for index, word in enumerate(counts)}}
pickle.dump({{"word2idx": ids, "data": {1}}}, open(sys.argv[1], "wb"), {0})
"""
PICKLE_LOAD = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))['word2idx']['word'])"


def pickles():
    for name, layout in PICKLES.items():
        with tempfile.TemporaryDirectory() as folder:
            path, write = Path(folder, "pickle"), COUNTS + WRITE_PICKLE.format(*layout)
            measure(sys.executable, "-c", write, path, str(PICKLE_TOKENS), repeats=1)
            ours, theirs = measure_in_turns(
                *((sys.executable, "-c", code, path) for code in (OURS, PICKLE_LOAD)),
                repeats=3,
                key=lambda run: run.cpu,
            )
        assert ours.result == theirs.result, "the two gave different ids"
        work = f"load: {PICKLE_TOKENS:,} tokens, {name}"
        report(work, ours.cpu, theirs.cpu, unit="s", peer="pickle.load", at_most=PICKLE_TARGET)


WRITE_MODEL = """
import sys, torch
from torch import nn
rows, width = int(sys.argv[2]), int(sys.argv[3])
model = nn.Sequential(nn.Embedding(rows, width), nn.LSTM(width, width, 6), nn.Linear(width, rows))
words = ["<unk>", *(f"w{index}" for index in range(rows - 1))]
is_zip = sys.argv[4] == "zip"
torch.save({"model": model, "vocab": words}, sys.argv[1], _use_new_zipfile_serialization=is_zip)
"""
# It prints the time of the call alone, after torch has been imported.
TIME_LOADING = """
import sys, time, torch
started = time.process_time()
{}
print(time.process_time() - started)
"""
LOADERS = (
    "import vocabbridge; loaded = vocabbridge.load_checkpoint(sys.argv[1])",
    "loaded = torch.load(sys.argv[1], weights_only=False)",
)
# Tokens, width and layout.
MODELS = [(2000, 64, "zip"), (24_000, 1024, "zip"), (24_000, 1024, "stream")]


def own_models():
    for tokens, width, layout in MODELS:
        with tempfile.TemporaryDirectory() as folder:
            path, python = Path(folder, "model.pt"), python_of("torch")
            measure(python, "-c", WRITE_MODEL, path, str(tokens), str(width), layout, repeats=1)
            size = path.stat().st_size
            loads = ((python, "-c", TIME_LOADING.format(code), path) for code in LOADERS)
            ours, theirs = measure_in_turns(*loads, repeats=3, key=lambda run: run.result)
            model = f"a model of {size / 1e6:.0f} MB, {layout}"
            rows = [("time", "cpu", "s", 1.2), ("memory", "peak_mb", "MB", 1.2)]
            # Unlike torch.load, we test each tensor's checksum.
            rows += [("the call alone", "result", "s", 2)] if size > 1e8 else []
            for what, field, unit, at_most in rows:
                figures = getattr(ours, field), getattr(theirs, field)
                work = f"load_checkpoint: {model}, {what}"
                report(work, *figures, unit=unit, peer="torch.load", at_most=at_most)
            for words in (["check"], ["inspect", "--layers"]):
                run = measure(sys.executable, "-m", "vocabbridge", *words, path)
                work = f"{' '.join(words)}: {model}"
                report(
                    work, run.cpu, theirs.cpu, unit="s", peer="import and torch.load", at_most=0.5
                )


def main():
    tables()
    pickles()
    own_models()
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
