"""How time and memory grow from 100k to 1M tokens, for loading, each writer, diff and build."""

import json
import random
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import vocabbridge as vb
from benchmarks.harness import measure_in_turns, report
from vocabbridge.vocabs.formats.table import FORMATS

SMALL, LARGE = 100_000, 1_000_000
# Time grows more than tenfold, since the larger table leaves the processor's cache.
MOST_TIME_GROWTH, MOST_MEMORY_GROWTH = 30, 10
SPECIALS = {"unk": "<unk>", "pad": "<blank>", "bos": "<s>", "eos": "</s>"}


def job(folder, size, action, format):
    """The work alone, with its input ready."""
    path = Path(folder, f"{format}.{size}")
    if action == "load":
        return partial(vb.load_all, path, format=format)
    generator = random.Random(0)
    counts = {f"{generator.getrandbits(48):x}": size // rank for rank in range(1, size + 1)}
    if action == "build":
        return partial(vb.build, counts, like=format)
    if format == "fairseq":
        vocab = vb.build(counts, like=format)
    else:
        vocab = vb.Vocab([*SPECIALS.values(), *counts], unk_id=0, specials=SPECIALS, counts=counts)
    if action == "diff":
        return partial(vb.diff, vocab, vb.build(counts, like=format))
    return partial(vb.save, vocab, path, format=format)


def time_job(folder, size, action, format):
    work = job(folder, int(size), action, format)
    started = time.process_time()
    work()
    print(json.dumps(time.process_time() - started))


def main():
    jobs = [(action, f.name) for f in FORMATS if f.writers for action in ("write", "load")]
    jobs += [("build", "torchtext-classic"), ("build", "gluonnlp"), ("diff", "gluonnlp")]
    with tempfile.TemporaryDirectory() as folder:
        command = (sys.executable, "-m", "benchmarks.scaling", folder)
        for action, format in jobs:
            small, large = measure_in_turns(
                *((*command, str(size), action, format) for size in (SMALL, LARGE)),
                repeats=2,
                key=lambda run: run.result,
            )
            work, row = f"{action} {format}: 1M tokens", partial(report, peer="100k tokens")
            row(f"{work}, time", large.result, small.result, unit="s", at_most=MOST_TIME_GROWTH)
            row(
                f"{work}, memory",
                large.peak_mb,
                small.peak_mb,
                unit="MB",
                at_most=MOST_MEMORY_GROWTH,
            )


if __name__ == "__main__":
    time_job(*sys.argv[1:]) if sys.argv[1:] else main()
