"""`encode_text` on 20,000 lines, beside the old tokenizer and its lookup."""

import json
import random
import string
import sys
import timeit
from collections import Counter
from itertools import accumulate

from benchmarks.harness import measure, python_of, report

WORDS, LINES, LENGTH, ROUNDS = 50_000, 20_000, 20, 5
# A peer's environment, and the most that our time may be of its time.
PEERS = {"BERTTokenizer": ("gluonnlp", 0.6), "basic_english": ("torchtext060", 1.0)}


def corpus(count=LINES):
    """Words by Zipf's law, some with a capital or a punctuation mark."""
    generator = random.Random(0)
    lengths = generator.choices(range(2, 11), k=WORDS)
    words = ["".join(generator.choices(string.ascii_lowercase, k=length)) for length in lengths]
    zipf = list(accumulate(1 / rank for rank in range(1, WORDS + 1)))
    forms = [str] * 16 + [str.title] * 2 + ["{},".format, "{}.".format]
    rows = (generator.choices(words, cum_weights=zipf, k=LENGTH) for _ in range(count))
    return words, [" ".join(generator.choice(forms)(word) for word in row) for row in rows]


def peer_parts(peer, words):
    """Its vocabulary, and a function from a line to ids."""
    known = [*words[:25_000], *string.ascii_lowercase, ",", "."]
    if peer == "basic_english":
        from torchtext.data import get_tokenizer
        from torchtext.vocab import Vocab

        vocab, split = Vocab(Counter(known)), get_tokenizer(peer)
        stoi = vocab.stoi
        return vocab, lambda line: [stoi[token] for token in split(line)]
    import gluonnlp

    endings = {f"##{word[-size:]}" for word in words[:2500] for size in (1, 2, 3)}
    vocab = gluonnlp.vocab.BERTVocab(Counter([*known, *endings]))
    split = gluonnlp.data.BERTTokenizer(vocab)
    return vocab, lambda line: vocab[split(line)]


def race(peer):
    """Each of our turns has a new vocabulary, which remembers no word from the turn before."""
    import vocabbridge as vb

    words, lines = corpus()
    theirs, encode = peer_parts(peer, words)
    vocab = vb.from_object(theirs)
    spec = "bert" if peer == "BERTTokenizer" else peer
    sides = [lambda: vocab.with_tokenizer(spec).encode_text(lines), lambda: [*map(encode, lines)]]
    assert sides[0]() == sides[1]()
    turns = [[timeit.timeit(side, number=1) for side in sides] for _ in range(ROUNDS)]
    print(json.dumps([min(side) for side in zip(*turns)]))


def main():
    for peer, (environment, at_most) in PEERS.items():
        run = measure(python_of(environment), "-m", "benchmarks.tokenizing", peer, repeats=1)
        report("encode_text: 400k words", *run.result, unit="s", peer=peer, at_most=at_most)


if __name__ == "__main__":
    race(sys.argv[1]) if sys.argv[1:] else main()
