"""Lines to the ids that a model takes, and the tokens that it gives to text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy

from vocabbridge.core import limits
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.settings import LOWER
from vocabbridge.core.subwords import as_text
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, text_handling
from vocabbridge.core.wording import counted, short_repr
from vocabbridge.seq2seq.onnx_folder import Config
from vocabbridge.tokenizing.steps import stored_tokenizer
from vocabbridge.vocabs.copy_attention.backends import Ids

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
        self._tokenizes_source = has_tokenizer(vocabs["src"])
        self._tokenizes_target = has_tokenizer(self.target_vocab)

    def source(self, line: str) -> Sentence:
        return self.of_columns(self._source_columns(_checked(line)))

    def of_columns(self, columns: list[list[str]]) -> Sentence:
        """From its tokens, then each feature of them."""
        columns = [column[: self._cut] for column in columns]
        _check_length(len(columns[0]))
        ids = [vocab.encode(cased_for(vocab, c)) for vocab, c in zip(self.source_vocabs, columns)]
        return Sentence(columns[0], numpy.array(ids, numpy.int64).T)

    def target(self, line: str) -> list[str]:
        split = self.target_vocab.tokenize if self._tokenizes_target else self._split
        words = split(_checked(line))
        _check_length(len(words) + 1)  # The start token takes a position too.
        return words

    def unknown_among(self, sources: Sequence[Sentence]) -> tuple[int, int]:
        """The number of unknown words, and of all."""
        ids = [index for source in sources for index in source.ids[:, 0].tolist()]
        return ids.count(self.source_vocabs[0].unk_id), len(ids)

    def text(self, tokens: Sequence[Token]) -> str:
        if self._tokenizes_target:  # Unlike `detokenize`, this leaves <unk> in.
            return text_handling(self.target_vocab).joined(tokens, None, ())
        return " ".join(map(as_text, tokens))

    def _split(self, line: str) -> list[str]:
        if self._splits_at_spaces:  # In version 3 a token may hold a no-break space.
            return [word for word in line.strip().split(" ") if word]
        return line.split()

    def _source_columns(self, line: str) -> list[list[str]]:
        """The tokens, then each feature of them. Each piece of a word has the word's features."""
        tokenize = self.source_vocabs[0].tokenize
        if len(self.source_vocabs) == 1:
            return [tokenize(line) if self._tokenizes_source else self._split(line)]
        rows = [
            [token, *features]
            for word, *features in map(self._with_features, self._split(line))
            for token in (tokenize(word) if self._tokenizes_source else [word])
        ]
        return [[row[column] for row in rows] for column in range(len(self.source_vocabs))]

    def _with_features(self, word: str) -> list[str]:
        features = len(self.source_vocabs) - 1
        columns = word.split(_FEATURE_MARK)
        if len(columns) != 1 + features:
            raise VocabError(
                f"{short_repr(word)} has {counted(len(columns) - 1, 'feature')}, and the"
                " model takes "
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


def _checked(line: object) -> str:
    """A blank line is empty, even to a tokenizer that keeps spaces."""
    if not isinstance(line, str):
        raise ArgumentError(f"a line must be a str, not a {type(line).__name__}.")
    return line.rstrip("\r\n") if line.strip() else ""


def has_tokenizer(vocab: Vocab) -> bool:
    """Without one, text comes and goes as tokens with spaces between, as in OpenNMT-py."""
    if not stored_tokenizer(vocab):
        return False
    from vocabbridge.tokenizing.tokenizer import tokenizer_of

    kinds = {step["kind"] for step in tokenizer_of(vocab).steps}
    # OpenNMT-py too applies a transform of the training only when it is asked to.
    if "pyonmttok" in kinds and stored_tokenizer(vocab).get("implied"):
        return False
    return "missing" not in kinds and not kinds <= {"whitespace", "lower"}
