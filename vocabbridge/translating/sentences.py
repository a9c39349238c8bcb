"""Lines to the ids that a model takes, and the tokens that it gives to text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy

from vocabbridge.checkpoints.opennmt.onnx_folder import Config
from vocabbridge.copy_attention.backends import Ids
from vocabbridge.model import limits
from vocabbridge.model.bundle import Bundle
from vocabbridge.model.errors import ArgumentError, VocabError
from vocabbridge.model.settings import LOWER
from vocabbridge.model.subwords import as_text
from vocabbridge.model.tokens import Token
from vocabbridge.model.vocab import Vocab
from vocabbridge.model.wording import counted, shown

_FEATURE_MARK = "￨"


class Sentence(NamedTuple):
    # As they were written, which is how a copy model copies them.
    words: list[str]
    # A row for each word: its id, then those of its features.
    ids: Ids


class Sentences:
    def __init__(self, config: Config, vocabs: Bundle) -> None:
        self.source_vocabs = [vocabs[name] for name in config.source_vocabs]
        self.target_vocab = vocabs["tgt"]
        self._cut = config.source_cut or None
        self._splits_at_spaces = config.search != "2.3"

    def source(self, line: str) -> Sentence:
        rows = [self._columns(word) for word in self._split(line)][: self._cut]
        _check_length(len(rows))
        ids = numpy.empty((len(rows), len(self.source_vocabs)), numpy.int64)
        for column, (vocab, tokens) in enumerate(zip(self.source_vocabs, zip(*rows))):
            ids[:, column] = vocab.encode(cased_for(vocab, tokens))
        return Sentence([row[0] for row in rows], ids)

    def target(self, line: str) -> list[str]:
        words = self._split(line)
        _check_length(len(words) + 1)  # The start token takes a position too.
        return words

    def unknown_among(self, sources: Sequence[Sentence]) -> tuple[int, int]:
        """The number of unknown words, and of all."""
        ids = [index for source in sources for index in source.ids[:, 0].tolist()]
        return ids.count(self.source_vocabs[0].unk_id), len(ids)

    def text(self, tokens: Sequence[Token]) -> str:
        return " ".join(map(as_text, tokens))

    def _split(self, line: str) -> list[str]:
        if not isinstance(line, str):
            raise ArgumentError(f"a line must be a str, not a {type(line).__name__}.")
        if self._splits_at_spaces:  # In version 3 a token may hold a no-break space.
            return [word for word in line.strip().split(" ") if word]
        return line.split()

    def _columns(self, word: str) -> list[str]:
        features = len(self.source_vocabs) - 1
        if not features:
            return [word]
        columns = word.split(_FEATURE_MARK)
        if len(columns) != 1 + features:
            raise VocabError(
                f"{shown(word)} has {counted(len(columns) - 1, 'feature')}, and the model takes "
                f"{features}.",
                f"write each word as {_FEATURE_MARK.join(['word', *['feature'] * features])}, "
                "where the bar is U+FFE8.",
            )
        return columns


def cased_for(vocab: Vocab, words: Sequence[str]) -> Sequence[str]:
    """In lower case, if the vocabulary's Field made them so."""
    return [word.lower() for word in words] if LOWER.of(vocab) else words


def _check_length(tokens: int) -> None:
    hint = "split it into sentences."
    limits.SENTENCE_LENGTH.check(tokens, f"it has {tokens:,} tokens", hint=hint)
