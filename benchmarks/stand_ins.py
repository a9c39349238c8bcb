"""The stand-in's modern Vocab against torchtext 0.12, and its cached vectors against 0.6."""

import hashlib
import json
import os
import pickle
import random
import sys
import tempfile
import warnings
from collections import Counter
from functools import partial

from benchmarks.harness import fastest_seconds, measure_in_turns, python_of, report

SIZES = [1_000, 100_000]
CALLS = 100_000
VECTORS = [10_000, 200_000]


def vocab_calls(size):
    from torchtext.vocab import build_vocab_from_iterator, vocab

    random.seed(1)
    words = [f"word{rank}" for rank in range(size)]
    text = random.choices([*words, *(f"new{word}" for word in words[::20])], k=CALLS)
    ids = random.choices(range(size), k=CALLS)
    lines, rows = ([each[at : at + 20] for at in range(0, CALLS, 20)] for each in (text, ids))
    counts = Counter(words)
    table = vocab(counts)
    table.set_default_index(0)
    saved, repeats = pickle.dumps(table), range(min(CALLS // size, 5))

    def grown(add):
        new = vocab({"a": 1})
        add(new)
        return len(new)

    def inserted():
        copy = pickle.loads(saved)
        for word in text[:20]:
            copy.insert_token(f"{len(copy)}{word}", 0)
        return copy[words[0]]

    return {
        "[token]": lambda: [table[token] for token in text],
        "in": lambda: [token in table for token in text],
        "len": lambda: [len(table) for _ in text],
        "(tokens)": lambda: [table(line) for line in lines],
        "lookup_indices": lambda: [table.lookup_indices(line) for line in lines],
        "lookup_token": lambda: [table.lookup_token(index) for index in ids],
        "lookup_tokens": lambda: [table.lookup_tokens(row) for row in rows],
        "get_itos": lambda: [table.get_itos() for _ in repeats][-1],
        "get_stoi": lambda: [table.get_stoi() for _ in repeats][-1]["word7"],
        "get_default_index": lambda: [table.get_default_index() for _ in text],
        "set_default_index": lambda: [table.set_default_index(0) for _ in text],
        "append_token": lambda: [
            grown(lambda new: [*map(new.append_token, words)]) for _ in repeats
        ],
        "insert_token": inserted,
        "vocab": lambda: [len(vocab(counts)) for _ in repeats],
        "build_vocab_from_iterator": lambda: build_vocab_from_iterator(
            lines, specials=[]
        ).get_itos(),
        "pickle.loads": lambda: [len(pickle.loads(saved)) for _ in repeats],
    }


def vector_calls(size, folder):
    import torch
    from torchtext.vocab import GloVe

    # torchtext is then as fast as it was before torch's safe and slow default.
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"
    warnings.simplefilter("ignore")
    torch.manual_seed(1)
    words = [f"word{rank}" for rank in range(size)]
    cached = words, {word: row for row, word in enumerate(words)}, torch.rand(size, 100), 100
    torch.save(cached, f"{folder}/glove.6B.100d.txt.pt")
    return {"GloVe from its cache": lambda: GloVe("6B", 100, cache=folder)["word7"].tolist()}


def time_calls(subject):
    """Print the best time of each call, and a digest of its result."""
    timed = {}
    with tempfile.TemporaryDirectory() as folder:
        sizes = SIZES if subject == "Vocab" else VECTORS
        make_calls = vocab_calls if subject == "Vocab" else partial(vector_calls, folder=folder)
        for size in sizes:
            for name, call in make_calls(size).items():
                digest = hashlib.sha256(repr(call()).encode()).hexdigest()
                timed[f"{name}, {size:,} tokens"] = *fastest_seconds(call, repeats=3), digest
    print(json.dumps(timed))


def compare(subject, environment, release, at_most, when_small):
    # Both sides run in one environment, and so on the same Python and torch.
    python, work = python_of(environment), ("-m", "benchmarks.stand_ins", subject)
    runs = measure_in_turns((python, "-m", "vocabbridge", "run", *work), (python, *work), repeats=1)
    ours, theirs = (run.result for run in runs)
    for name, (seconds, digest) in ours.items():
        if digest != theirs[name][1]:
            raise SystemExit(f"the stand-in and torchtext differ in {name}")
        report(
            f"{subject}: {name}",
            1000 * seconds,
            1000 * theirs[name][0],
            unit="ms",
            peer=f"torchtext {release}",
            at_most=when_small if name.endswith((" 1,000 tokens", " 10,000 tokens")) else at_most,
        )


def main():
    compare("Vocab", "torchtext0120", "0.12.0", at_most=1.4, when_small=2)
    compare("Vectors", "torchtext060", "0.6.0", at_most=1.2, when_small=6)


if __name__ == "__main__":
    time_calls(sys.argv[1]) if sys.argv[1:] else main()
