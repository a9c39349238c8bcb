"""An epoch of BucketIterator over 100,000 examples: the stand-in against torchtext 0.6.0."""

import hashlib
import json
import random
import sys
import time

from benchmarks.harness import measure_in_turns, python_of, report

EXAMPLES = 100_000
WORDS = 50_000


def time_an_epoch():
    """Print the best of three epochs, and a digest of the last one's batches."""
    from torchtext import data

    random.seed(1)
    words = [f"word{rank}" for rank in range(WORDS)]
    text = random.choices(words, [1 / rank for rank in range(1, WORDS + 1)], k=20 * EXAMPLES + 35)
    fields = [("text", data.Field(include_lengths=True)), ("label", data.LabelField())]
    rows = (
        [text[20 * row : 20 * row + random.randint(5, 35)], random.choice("abc")]
        for row in range(EXAMPLES)
    )
    dataset = data.Dataset([data.Example.fromlist(row, fields) for row in rows], fields)
    for _, field in fields:
        field.build_vocab(dataset)
    iterator = data.BucketIterator(
        dataset, 64, sort_key=lambda example: len(example.text), sort_within_batch=True
    )
    times = []
    for _ in range(3):
        started = time.process_time()
        batches = list(iterator)
        times.append(time.process_time() - started)
    ids = b"".join(batch.text[0].numpy().tobytes() for batch in batches)
    print(json.dumps({"seconds": min(times), "digest": hashlib.sha256(ids).hexdigest()}))


def main():
    work = ("-m", "benchmarks.iterators", "epoch")
    runs = measure_in_turns(
        (python_of("torch"), "-m", "vocabbridge", "run", *work),
        (python_of("torchtext060"), *work),
        repeats=3,
        key=lambda run: run.result["seconds"],
    )
    ours, theirs = (run.result for run in runs)
    if ours["digest"] != theirs["digest"]:
        raise SystemExit("the stand-in and torchtext gave different batches")
    report(
        f"BucketIterator: an epoch of {EXAMPLES:,} examples",
        ours["seconds"],
        theirs["seconds"],
        unit="s",
        peer="torchtext 0.6.0",
        at_most=1.3,
    )


if __name__ == "__main__":
    time_an_epoch() if sys.argv[1:] == ["epoch"] else main()
