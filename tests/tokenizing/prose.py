"""Seeded English-like prose, with the punctuation on which word tokenizers disagree."""

import random
from collections import Counter
from itertools import accumulate, product

import vocabbridge as vb

_COMMON = """the of and to a in is that it was for on are as with his they at be this from have or
by one had not but what all were when we there can an your which their said if do will each about
time people good new day like man get"""
_MADE_UP = [
    "".join(parts)
    for parts in product("bdfgklmnprstv", "aeiou", "lmnrstk", "aeiou", "bdgmnprtvz", ["", "a"])
]
random.Random(0).shuffle(_MADE_UP)
_WORDS = _COMMON.split() + _MADE_UP
# Zipf's law, with a tail so long that a few thousand lines have 20,000 words.
_WEIGHTS = list(accumulate(1 / rank + 1 / 6000 for rank in range(1, len(_WORDS) + 1)))
_ODD = """don't can't didn't it's I'm we've they're she'll I Mr. Dr. U.S. e.g. 3.14 1,000 1999 42 7
$5 50% a/b & -- - ... cannot gonna café naïve"""


def sentences(count, seed):
    generator = random.Random(seed)

    def word():
        return generator.choices(_WORDS, cum_weights=_WEIGHTS)[0]

    def phrase():
        form = generator.choices(
            ["{}", "{},", "{}'s", "{}-{}", '"{} {}"', "({} {})", "{};", "{}:", "title", "odd"],
            [100, 10, 2, 2, 2, 1, 1, 1, 6, 8],
        )[0]
        if form == "odd":
            return generator.choice(_ODD.split())
        return word().title() if form == "title" else form.format(word(), word())

    def sentence():
        middle = [phrase() for _ in range(generator.randrange(2, 24))]
        return " ".join([word().title(), *middle, word()]) + generator.choice("......!?")

    return [
        " ".join(sentence() for _ in range(generator.choice([1] * 9 + [2]))) for _ in range(count)
    ]


def counts_of(split, lines):
    return Counter(token for line in lines for token in split(line))


def commonest(counts, size):
    """A vocabulary that names no tokenizer, as torchtext's does from 0.10 on."""
    tokens = ["<unk>", "<pad>", *(token for token, _ in counts.most_common(size))]
    return vb.Vocab(tokens, unk_id=0, specials={"unk": "<unk>", "pad": "<pad>"})


def share_answered(vocab, split, lines):
    """Each line gets the ids that `split` gives, or a refusal that says what to do."""
    answered = 0
    for line in lines:
        try:
            ids = vocab.encode_text(line)
        except vb.VocabError as error:
            hint = error.hint
            assert "--tokenizer" in hint or "install" in hint or "punkt_tab" in hint
            continue
        assert ids == vocab.encode(split(line)), line
        answered += 1
    return answered / len(lines)
