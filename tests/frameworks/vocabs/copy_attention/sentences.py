"""Seeded sentences with many ties in count, and with special tokens among the words."""

import random

SPECIALS = ["<unk>", "<blank>", "<s>", "</s>"]
KNOWN = ["a", "b", "Zed", "é", "日本", "10", "9", "<", "￭,"]
RARE = ["A", "zed", "e\u0301", "😀", "\uffee", "<pad>", "[UNK]", "x_y"]
TARGET_TOKENS = SPECIALS + KNOWN


def random_batches(count=60):
    """Pairs of (sources, targets). The last ones use no copy id past the specials."""
    rng = random.Random(5)

    def sentences(size):
        words = rng.sample(SPECIALS + KNOWN + RARE, rng.randint(3, 20))
        return [rng.choices(words, k=rng.randint(1, 14)) for _ in range(size)]

    sizes = [rng.randint(1, 9) for _ in range(count)]
    batches = [(sentences(size), sentences(size)) for size in sizes]
    return batches + [([[special]], [SPECIALS]) for special in SPECIALS]
