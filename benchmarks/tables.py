"""Text tables, `build` and `diff`, each beside the plain Python that a user would write."""

import csv
import json
import os
import random
import sys
import tempfile
from collections import Counter
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy

import vocabbridge as vb
from benchmarks.harness import fastest_seconds, measure_in_turns, report

SMALL, LARGE = 5_000, 500_000
MIN_FREQ = 3
# On a small input most of the time goes to imports, and to working out what the file is.
MOST_WHEN_SMALL = 8

PLAIN = """
import csv, json, sys
from collections import Counter

def numbered(counts, min_freq=1):
    pairs = sorted(counts.items())
    pairs.sort(key=lambda pair: pair[1], reverse=True)
    return ["<unk>", "<pad>", *(word for word, count in pairs if count >= min_freq)]

def counted(texts):
    counts = Counter()
    for text in texts:
        counts.update(text.split())
    return counts

def fitted(counts, rows):
    return next(t for n in range(1, 100) if len(t := numbered(counts, n)) == rows)

def read_list(path):
    return {word: n for n, word in enumerate(open(path).read().splitlines())}

def read_table(path):
    rows = csv.reader(open(path, newline=""))
    next(rows)
    return {word: int(n) for word, n in rows}

def differences(old, new):
    moved = {t: (n, new[t]) for t, n in old.items() if t in new and new[t] != n}
    added = {t: n for t, n in new.items() if t not in old}
    return added, {t: n for t, n in old.items() if t not in new}, moved

def write(tokens):
    open("plain.txt", "w").write("".join(f"{token}\\n" for token in tokens))
"""
BUILD = ("out.txt", "--force", "--like", "torchtext-classic")
# Each command's name, its words, and the plain program that writes the same tokens
COMMANDS = [
    ("build: text", ("build", "text.txt", *BUILD), "numbered(counted(open('text.txt')))"),
    (
        "build --text-column: CSV",
        ("build", "data.csv", *BUILD, "--text-column", "text"),
        "numbered(counted(row['text'] for row in csv.DictReader(open('data.csv'))))",
    ),
    (
        "build --text-column: JSON Lines",
        ("build", "data.jsonl", *BUILD, "--text-column", "text"),
        "numbered(counted(json.loads(line)['text'] for line in open('data.jsonl')))",
    ),
    (
        "build --fit",
        ("build", "text.txt", *BUILD, "--fit", "model.npz"),
        "fitted(counted(open('text.txt')), int(open('rows').read()))",
    ),
    ("convert: a CSV table", ("convert", "ids.csv", "out.txt", "--force"), "read_table('ids.csv')"),
]


def write_inputs(size):
    """`size` distinct words, and text with eight times as many by Zipf's law."""
    generator = random.Random(0)
    words = [f"w{generator.getrandbits(48):x}" for _ in range(size)]
    weights = list(accumulate(1 / rank for rank in range(1, size + 1)))
    texts = [
        " ".join(generator.choices(words, cum_weights=weights, k=20)) for _ in range(size * 2 // 5)
    ]
    records = [{"label": number % 2, "text": text} for number, text in enumerate(texts)]
    Path("text.txt").write_text("".join(f"{text}\n" for text in texts))
    Path("data.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    with open("data.csv", "w", newline="") as data, open("ids.csv", "w", newline="") as ids:
        csv.writer(data).writerows([("label", "text"), *(record.values() for record in records)])
        csv.writer(ids).writerows([("token", "id"), *zip(words, range(size))])
    counts = Counter(" ".join(texts).split())
    rows = 2 + sum(count >= MIN_FREQ for count in counts.values())
    numpy.savez("model.npz", **{"embedding.weight": numpy.zeros((rows, 2), "float32")})
    Path("rows").write_text(str(rows))
    ranks = {word: size // rank for rank, word in enumerate(words, 1)}
    vb.save(vb.build(ranks, like="torchtext-classic"), "old.txt")
    # The same counts, with other specials and the ties in another order
    vb.save(vb.build(ranks, like="opennmt-3", max_size=0), "new.txt")
    return ranks


def compare_commands(size, folder):
    def compare(work, ours, theirs):
        start = f"import os; os.chdir({folder!r})\n"
        main = f"from vocabbridge.cli.main import main\nassert main({list(ours)!r}) < 2"
        quiet = "import io, sys; sys.stderr = io.StringIO()\n"
        runs = measure_in_turns(
            (sys.executable, "-c", start + quiet + main),
            (sys.executable, "-c", start + PLAIN + theirs),
            repeats=2,
            key=lambda run: run.cpu,
        )
        # convert also reads back what it has written, and compares.
        at_most = MOST_WHEN_SMALL if size == SMALL else 4 if ours[0] == "convert" else 2
        cpu = (run.cpu for run in runs)
        report(f"{work}, {size:,} words, command", *cpu, unit="s", peer="Python", at_most=at_most)

    for work, words, tokens in COMMANDS:
        compare(work, words, f"write({tokens})")
        assert Path("out.txt").read_text() == Path("plain.txt").read_text(), f"{work} differs"
    plain_diff = "differences(read_list('old.txt'), read_list('new.txt'))"
    compare("diff", ("diff", "old.txt", "new.txt"), plain_diff)


def compare_calls(size, counts):
    plain = {}
    exec(PLAIN, plain)
    paths = ("old.txt", "new.txt")
    old, new = (vb.load(path) for path in paths)
    tables = [plain["read_list"](path) for path in paths]
    calls = {
        "build": (
            partial(vb.build, counts, like="torchtext-classic"),
            lambda: dict(zip(plain["numbered"](counts), range(size + 2))),
        ),
        "load: a CSV table": (partial(vb.load, "ids.csv"), partial(plain["read_table"], "ids.csv")),
        "load: a list": (partial(vb.load, "old.txt"), partial(plain["read_list"], "old.txt")),
        "diff": (partial(vb.diff, old, new), partial(plain["differences"], *tables)),
    }
    for work, sides in calls.items():
        at_most = MOST_WHEN_SMALL if size == SMALL else 2
        seconds = fastest_seconds(*sides, repeats=3)
        report(f"{work}, {size:,} words", *seconds, unit="s", peer="Python", at_most=at_most)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for size in (SMALL, LARGE):
            counts = write_inputs(size)
            compare_commands(size, folder)
            compare_calls(size, counts)


if __name__ == "__main__":
    main()
