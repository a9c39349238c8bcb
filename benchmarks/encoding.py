"""Encoding 1M tokens in sentences of 20 with a 50k vocabulary, beside each framework's best way."""

import json
import random
import sys
from collections import Counter
from itertools import accumulate

from benchmarks.harness import fastest_seconds, measure, python_of, report

SIZE, SENTENCES, LENGTH, UNKNOWN_SHARE = 50_000, 50_000, 20, 0.05
ROUNDS = 15
PEERS = {
    "stoi": "torchtext060",
    "C++ Vocab": "torchtext0120",
    "pyonmttok": "onmt351",
    "gluonnlp": "gluonnlp",
}
TARGETS = {"encode_batch": 0.7, "encode": 1.1}


def corpus():
    generator = random.Random(0)
    words = [f"word{rank}" for rank in range(SIZE)]
    zipf = list(accumulate(1 / rank for rank in range(1, SIZE + 1)))
    sentences = []
    for _ in range(SENTENCES):
        drawn = generator.choices(words, cum_weights=zipf, k=LENGTH)
        # Split from text, as real input is, so that no token is the vocabulary's own string.
        text = " ".join(w + "?" if generator.random() < UNKNOWN_SHARE else w for w in drawn)
        sentences.append(text.split())
    return Counter({word: SIZE - rank for rank, word in enumerate(words)}), sentences


def peer_encoder(peer, counts, tokens):
    """A function from sentences to lists of ids, with no call that the peer does not need."""
    if peer == "stoi":
        from torchtext.vocab import Vocab

        stoi = Vocab(counts).stoi
        return lambda sentences: [[stoi[word] for word in words] for words in sentences]
    if peer == "C++ Vocab":
        from torchtext.vocab import vocab

        table = vocab(dict.fromkeys(tokens, 1))
        table.set_default_index(0)
        encode = table.vocab.lookup_indices
    elif peer == "pyonmttok":
        import pyonmttok

        encode = pyonmttok.build_vocab_from_tokens(tokens)
    else:
        import gluonnlp

        encode = gluonnlp.Vocab(counts, bos_token=None, eos_token=None).__getitem__
    return lambda sentences: [encode(words) for words in sentences]


def padded(rows):
    import numpy

    lengths = [len(row) for row in rows]
    width = max(lengths)
    full = [row if len(row) == width else row + [1] * (width - len(row)) for row in rows]
    return numpy.array(full, "int64"), numpy.array(lengths)


def race(peer):
    """Both sides take turns in one process, so that they share its Python and its noise."""
    import numpy

    import vocabbridge as vb

    counts, sentences = corpus()
    vocab = vb.build(counts, like="torchtext-classic")
    theirs = peer_encoder(peer, counts, list(vocab))
    jobs = {
        "encode": [lambda: [vocab.encode(words) for words in sentences], lambda: theirs(sentences)],
        "encode_batch": [
            lambda: vocab.encode_batch(sentences)[0],
            lambda: padded(theirs(sentences))[0],
        ],
    }
    best = {}
    for name, sides in jobs.items():
        assert numpy.array_equal(*(side() for side in sides))
        best[name] = fastest_seconds(*sides, repeats=ROUNDS)
    print(json.dumps(best))


def main():
    results = {
        peer: measure(python_of(env), "-m", "benchmarks.encoding", peer, repeats=1).result
        for peer, env in PEERS.items()
    }
    for job, at_most in TARGETS.items():
        # The fastest peer is the one that we gain least on.
        peer = max(results, key=lambda name: results[name][job][0] / results[name][job][1])
        ours, theirs = results[peer][job]
        report(f"{job}: 1M tokens", ours, theirs, unit="s", peer=peer, at_most=at_most)


if __name__ == "__main__":
    race(sys.argv[1]) if sys.argv[1:] else main()
