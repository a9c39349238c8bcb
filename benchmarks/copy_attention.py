"""Copy vocabularies and the collapse of scores, beside OpenNMT-py 2.3.0 and 3.5.1.

Each comparison runs in one process of the peer's environment, with the two sides taking turns.
"""

import functools
import gc
import json
import os
import random
import sys
from collections import Counter
from types import SimpleNamespace

import vocabbridge as vb
from benchmarks.harness import fastest_seconds, measure, python_of, report

EXAMPLES = 10_000
LENGTH = 20
TARGET_SIZE = 50_000
BATCH, BEAM, STEPS = 32, 5, 20


def lines(count, seed):
    """Sentences of Zipf-distributed words, a few of which are past the target vocabulary."""
    rng = random.Random(seed)
    ranks = range(1, 2 * TARGET_SIZE)
    words = rng.choices(ranks, [1 / rank for rank in ranks], k=count * LENGTH)
    starts = range(0, len(words), LENGTH)
    return [" ".join(f"w{rank}" for rank in words[start : start + LENGTH]) for start in starts]


def our_example(style):
    def example(source, target):
        # The peers take unsplit text, so the split is timed on this side too.
        vocab = vb.CopyVocab(source.split(" "), style=style)
        return vocab, vocab.src_map, vocab.alignment(target.split(" "))

    return example


def peer_example(style):
    if style == "opennmt-2":
        from onmt.inputters.dataset_base import _dynamic_dict
        from torchtext.data import Field

        field = Field(pad_token="<blank>")
        add_keys = functools.partial(_dynamic_dict, src_field=field, tgt_field=field)
    else:
        from onmt.inputters.text_utils import _addcopykeys

        add_keys = functools.partial(_addcopykeys, {"data_task": "seq2seq"})

    def example(source, target):
        made = add_keys({"src": {"src": source}, "tgt": {"tgt": target}})
        return made["src_ex_vocab"], made["src_map"], made["alignment"]

    return example


def resident_mb():
    gc.collect()
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def compare_examples(style):
    pairs = list(zip(lines(EXAMPLES, seed=1), lines(EXAMPLES, seed=2)))
    sides = [our_example(style), peer_example(style)]
    works = [lambda make=make: [make(*pair) for pair in pairs] for make in sides]
    # Resident memory sees what C++ holds too. Both results are kept, so neither side reuses the
    # other's pages.
    held, megabytes = [make(*pairs[0]) for make in sides], []  # Imports are not counted.
    for work in reversed(works):
        before = resident_mb()
        held.append(work())
        megabytes.insert(0, resident_mb() - before)
    held.clear()
    return {"seconds": fastest_seconds(*works, repeats=21), "megabytes": megabytes}


def compare_collapse():
    """Milliseconds per step over one batch's decoding. Ours includes making the CopyBatch."""
    import torch
    from onmt.modules.copy_generator import collapse_copy_scores
    from torchtext.vocab import Vocab

    torch.set_num_threads(1)
    tokens = ["<unk>", "<blank>", *(f"w{rank}" for rank in range(1, TARGET_SIZE - 1))]
    our_target, their_target = vb.Vocab(tokens, unk_id=0), Vocab(Counter(), specials=tokens)
    sources = lines(BATCH, seed=1)
    our_vocabs = [vb.CopyVocab(source.split(" ")) for source in sources]
    their_vocabs = [peer_example("opennmt-2")(source, "")[0] for source in sources]
    alive = torch.arange(BATCH)

    def ours(scores):
        batch = vb.CopyBatch(our_vocabs, our_target)
        for _ in range(STEPS):
            batch.collapse(scores, alive, batch_dim=0, in_place=True)
        return scores

    def theirs(scores):
        batch = SimpleNamespace(indices=alive)
        for _ in range(STEPS):
            collapse_copy_scores(scores, batch, their_target, their_vocabs, 0, alive)
        return scores

    scores = torch.rand(BATCH, BEAM, vb.CopyBatch(our_vocabs, our_target).width)
    assert torch.equal(ours(scores.clone()), theirs(scores.clone()))
    seconds = fastest_seconds(lambda: ours(scores), lambda: theirs(scores), repeats=15)
    return [1000 * side / STEPS for side in seconds]


def in_environment(environment, *work):
    command = (python_of(environment), "-W", "ignore", "-m", __spec__.name, *work)
    return measure(*command, repeats=1).result


def main():
    for environment, style, peer, at_most in [
        ("onmt230", "opennmt-2", "OpenNMT-py 2.3.0", 0.5),
        ("onmt351", "opennmt-3", "OpenNMT-py 3.5.1", 0.65),
    ]:
        result = in_environment(environment, "examples", style)
        work = f"{EXAMPLES:,} copy vocabularies with maps and alignments"
        report(work, *result["seconds"], unit="s", peer=peer, at_most=at_most)
        report("  memory held", *result["megabytes"], unit="MB", peer=peer, at_most=1)
    milliseconds = in_environment("onmt230", "collapse")
    work = f"Collapse in place, batch {BATCH}, beam {BEAM}, per step"
    report(work, *milliseconds, unit="ms", peer="OpenNMT-py 2.3.0", at_most=0.1)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        compare = {"examples": compare_examples, "collapse": compare_collapse}[sys.argv[1]]
        print(json.dumps(compare(*sys.argv[2:])))
