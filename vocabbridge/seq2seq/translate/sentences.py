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
from vocabbridge.core.vocab import Vocab, reserved_ids, text_handling
from vocabbridge.core.wording import counted, short_repr
from vocabbridge.seq2seq.onnx_folder import Config, has_tokenizer
from vocabbridge.tokenizing.opennmt_transforms import add_affixes
from vocabbridge.tokenizing.steps import stored_steps
from vocabbridge.vocabs.copy_attention.backends import Ids

_FEATURE_MARK = "￨"


class Sentence(NamedTuple):
    # As they were written, which is how a copy model copies them.
    words: list[str]
    # A row for each word: its id, then those of its features. fairseq has a row for the end too.
    ids: Ids


class Sentences:
    def __init__(self, config: Config, vocabs: Bundle) -> None:
        self.source_vocabs = [vocabs[name] for name in config.source_vocabs]
        self.target_vocab = vocabs["tgt"]
        self._config = config
        self._tokenizes_source = has_tokenizer(vocabs["src"])
        self._tokenizes_target = has_tokenizer(self.target_vocab)

    def source(self, line: str) -> Sentence:
        return self.of_columns(self._source_columns(checked_line(line)))

    def of_columns(self, columns: list[list[str]]) -> Sentence:
        """From its tokens, then each feature of them."""
        columns = [column[: self._config.source_cut or None] for column in columns]
        ids = [vocab.encode(cased_for(vocab, c)) for vocab, c in zip(self.source_vocabs, columns)]
        self._refuse_padding(self.source_vocabs[0], columns[0])
        ids[0] += self._config.source_ending
        _check_length(len(ids[0]), self._config.source_positions)
        return Sentence(columns[0], numpy.array(ids, numpy.int64).T)

    def target(self, line: str) -> list[str]:
        words = self._tokens(checked_line(line), self.target_vocab, self._tokenizes_target)
        _check_length(len(words) + 1, self._config.target_positions)  # With the start token
        self._refuse_padding(self.target_vocab, words)
        return words

    def _refuse_padding(self, vocab: Vocab, words: Sequence[str]) -> None:
        """fairseq masks a word that has the id of padding, and the graphs mask only by length."""
        is_spelled = self._config.rules.family == "fairseq" and "<pad>" in words
        if is_spelled and vocab["<pad>"] == reserved_ids(vocab).get("<pad>"):
            raise VocabError("it has the word <pad>, which is fairseq's padding.", "remove that.")

    def unknown_among(
        self, sources: Sequence[Sentence], targets: Sequence[Sequence[int]] = ()
    ) -> tuple[int, int]:
        """The number of unknown words, and of all. Each of `targets` has its end too."""
        ids = [index for s in sources for index in s.ids[: len(s.words), 0].tolist()]
        target_ids = [index for target in targets for index in target[:-1]]
        unknown = ids.count(self.source_vocabs[0].unk_id)
        unknown += sum(index == self.target_vocab.unk_id for index in target_ids)
        return unknown, len(ids) + len(target_ids)

    def text(self, tokens: Sequence[Token]) -> str:
        vocab = self.target_vocab
        if self._config.rules.family == "fairseq":  # It never prints its unused start token.
            tokens = [token for token in tokens if token != vocab.specials.get("bos")]
        if self._tokenizes_target:  # Unlike `detokenize`, this leaves <unk> in.
            return self.without_affixes(text_handling(vocab).joined(tokens, None, ()))
        return self.without_affixes(" ".join(map(as_text, tokens)))

    def without_affixes(self, text: str) -> str:
        """Less the prefix and the suffix that training gave every target."""
        for step in stored_steps(self.target_vocab):
            if step.get("kind") == "affix" and len(choices := step["choices"]) == 1:
                remove = str.removeprefix if step["place"] == "prefix" else str.removesuffix
                text = remove(f" {text} ", f" {choices[0]} ").strip(" ")
        return text

    def _tokens(self, line: str, vocab: Vocab, is_raw: bool) -> list[str]:
        if not line:  # It stays empty, and so gets no prefix.
            return []
        return vocab.tokenize(line) if is_raw else add_affixes(vocab, self._split(line))

    def _split(self, line: str) -> list[str]:
        if self._config.rules.family == "opennmt-3":  # There a token may hold a no-break space.
            return [word for word in line.strip().split(" ") if word]
        return line.split()

    def _source_columns(self, line: str) -> list[list[str]]:
        """The tokens, then each feature of them. Each piece of a word has the word's features."""
        tokenize = self.source_vocabs[0].tokenize
        if len(self.source_vocabs) == 1:
            return [self._tokens(line, self.source_vocabs[0], self._tokenizes_source)]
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


def _check_length(tokens: int, positions: int) -> None:
    hint = "split it into sentences."
    limits.SENTENCE_LENGTH.check(tokens, f"it has {tokens:,} tokens", hint=hint)
    if tokens > positions:
        raise VocabError(f"it has {tokens:,} tokens, and the model takes {positions:,}.", hint)


def checked_line(line: object) -> str:
    """A blank line is empty, even to a tokenizer that keeps spaces."""
    if not isinstance(line, str):
        raise ArgumentError(f"a line must be a str, not a {type(line).__name__}.")
    return line.rstrip("\r\n") if line.strip() else ""
