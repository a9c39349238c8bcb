"""Made-up sentences. They need no meaning, since two programs must agree on any input."""

from __future__ import annotations

from itertools import cycle, islice

import numpy

from vocabbridge.core.vocab import Vocab
from vocabbridge.seq2seq.translate.sentences import Sentence, Sentences, cased_for
from vocabbridge.vocabs.kit.opennmt_sides import SPECIALS

_LENGTHS = (4, 2, 7, 12, 3, 24, 9, 17)
_MOST_SENTENCES = 64
_UNKNOWN_WORD = "unheard-of-word"


def sentence_count(*vocabs: Vocab) -> int:
    """Enough for each token of a small vocabulary, and at least one sentence of each length."""
    rounds = -(-max(map(len, vocabs)) // sum(_LENGTHS))
    return min(rounds * len(_LENGTHS), _MOST_SENTENCES)


def made_up_words(vocab: Vocab, count: int) -> list[list[str]]:
    """A third are the first ids, which are the frequent ones. The rest spread up to the last."""
    lengths = list(islice(cycle(_LENGTHS), count))
    words, room = plain_words(vocab) or [_UNKNOWN_WORD], sum(lengths)
    if len(words) > room:
        spread = numpy.linspace(room // 3, len(words) - 1, room - room // 3).round().astype(int)
        words = words[: room // 3] + [words[index] for index in spread.tolist()]
    order = numpy.random.default_rng(0).permutation(room) % len(words)
    stream = (words[index] for index in order.tolist())
    return [list(islice(stream, length)) for length in lengths]


def made_up_sources(sentences: Sentences, count: int) -> list[Sentence]:
    by_vocab = [made_up_words(vocab, count) for vocab in sentences.source_vocabs]
    for column in by_vocab:
        column[0].insert(1, _UNKNOWN_WORD)
    return [sentences.of_columns(list(columns)) for columns in zip(*by_vocab)]


def plain_words(vocab: Vocab) -> list[str]:
    """The tokens that any program's input can spell, less those that are no words."""
    specials = {*SPECIALS.values(), *vocab.specials.values(), "｟newline｠"}
    return [
        token
        for token in dict.fromkeys(vocab.tokens)
        if isinstance(token, str)
        and token.isprintable()
        and token.split() == [token]
        and "￨" not in token
        and token not in specials
        and token in cased_for(vocab, [token])
    ]
