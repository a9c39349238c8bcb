"""A whole process that loads a framework's file and looks a word up, beside that framework."""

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


def main():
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
