"""Seeded random counters and options, for comparing `build` with the real frameworks."""

import random
from collections import Counter
from typing import NamedTuple, Optional

import pytest

import vocabbridge as vb

WORDS = [
    *["the", "a", "b", "ab", "aB", "B", "Z", "z", "0", "10", "9", ",", ".", "--"],
    *["é", "É", "e\u0301", "ß", "中", "中文", "ｚ", "😀", "𝐀", "\ufffd", "я"],
    *(f"w{number}" for number in range(12)),
    *["madeupword0000", "madeupword0002", "averyunlikelytoken0", "averyunlikelytoken2"],
]
SPECIALS = ["<unk>", "<pad>", "<bos>", "<eos>", "<s>", "</s>", "<blank>", "<go>", "[UNK]", "<x>"]
UNSEEN = "never-seen"


class Case(NamedTuple):
    random: random.Random
    counts: Counter
    max_size: Optional[int]
    min_freq: int

    def specials(self, most=4):
        """A list that now and then repeats a token."""
        size = self.random.randint(0, most)
        draw = self.random.choices if self.chance(0.15) else self.random.sample
        return draw(SPECIALS, k=size)

    def chance(self, probability):
        return self.random.random() < probability


def random_counts(generator):
    pool = WORDS + (SPECIALS if generator.random() < 0.5 else [])
    words = generator.sample(pool, generator.randint(1, len(pool)))
    return Counter({word: generator.choice([1, 1, 1, 2, 2, 3, 4, 9]) for word in words})


def cases(number):
    for seed in range(number):
        generator = random.Random(seed)
        counts = random_counts(generator)
        near_the_end = len(counts) + generator.randint(-2, 6)
        limit = generator.choice([None, generator.randint(-1, 8), near_the_end, len(counts) // 2])
        yield Case(generator, counts, limit, generator.choice([0, 1, 1, 1, 2, 3, 10]))


def assert_same(ours, tokens, look_up, miss=KeyError):
    """The same token at each id, and the same id for each token and for an unknown word."""
    expected_tokens = tuple(tokens)
    assert ours.tokens == expected_tokens, (ours.tokens, expected_tokens)
    for token in [*WORDS, *SPECIALS, UNSEEN]:
        try:
            expected = look_up(token)
        except miss:
            assert token not in ours
            assert ours.unk_id is None
        else:
            assert ours[token] == expected, token


def assert_refused(counts, **options):
    with pytest.raises(vb.VocabError):
        vb.build(counts, **options)
