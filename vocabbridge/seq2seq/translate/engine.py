"""Runs sentences through a model in batches. `Translator` and the commands stand on this."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from vocabbridge.core import limits
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.notes import Note
from vocabbridge.core.tokens import Token
from vocabbridge.seq2seq import onnx_folder
from vocabbridge.seq2seq.translate.decoding import (
    Decoding,
    check_at_least,
    check_threads,
    decoding_with,
)
from vocabbridge.seq2seq.translate.network import Batch, Drift
from vocabbridge.seq2seq.translate.opening import open_model
from vocabbridge.seq2seq.translate.search import ForcedSearch, Hypothesis, Search, forced_log_probs
from vocabbridge.seq2seq.translate.sentences import Sentence, Sentences, cased_for
from vocabbridge.vocabs.copy_attention.batch import CopyBatch
from vocabbridge.vocabs.copy_attention.vocab import CopyVocab

if TYPE_CHECKING:
    from vocabbridge.tokenizing.specs import Specs

BATCH_SIZE = 30


class Translation(NamedTuple):
    """One result for a line. `score` is its log-probability, after any penalties."""

    text: str
    tokens: list[Token]
    score: float


class Engine:
    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        tokenizer: Specs | None = None,
        target_tokenizer: Specs | None = None,
        threads: int | None = None,
        encoding: str | None = None,
    ) -> None:
        check_threads(threads)
        self.config, vocabs, self._sessions = open_model(model, threads, encoding)
        self.notes = [Note(*note) for note in self.config.notes]
        self.vocabs = onnx_folder.with_tokenizers(vocabs, tokenizer, target_tokenizer, self.notes)
        self.notes += onnx_folder.about_missing_tokenizer(self.vocabs["src"])
        self.sentences = Sentences(self.config, self.vocabs)
        self._target = self.vocabs["tgt"]
        self._unk_id = self._target.unk_id or 0

    def decoding(self, options: Mapping[str, Any]) -> Decoding:
        """The model's defaults, under those of `options` that are not None."""
        decoding = decoding_with(self.config.decoding, options)
        needs_attention = decoding.replace_unk or decoding.coverage_penalty != "none"
        if needs_attention and "attention" not in self._sessions[1].outputs:
            raise ArgumentError(
                "replacing unknown words and a coverage penalty need attention, and this model "
                "has none.",
                "leave them out.",
            )
        return decoding

    def translate(
        self,
        sources: Sequence[Sentence],
        decoding: Decoding,
        batch_size: int = BATCH_SIZE,
        progress: Callable[[int], None] = lambda sentences: None,
        drift: Drift | None = None,
    ) -> list[list[Translation]]:
        """`progress` gets the number of sentences done. Calls that share a `drift` are one run."""
        batches = _batches(sources, batch_size)
        drift = (drift or Drift()) if self._sessions[1].drifts else None
        if drift:  # Each sentence meets the kernels as those before it left them.
            batches = [[number] for number, source in enumerate(sources) if source.words]
        results = [[Translation("", [], 0.0)] for _ in sources]
        done = 0
        for numbers in batches:
            batch = self._batch([sources[number] for number in numbers], drift)
            found = Search(batch, self.config, decoding, self._target).results()
            for place, (number, best) in enumerate(zip(numbers, found)):
                results[number] = [self._worded(h, sources[number], batch, place) for h in best]
            done += len(numbers)
            progress(done)
        return results

    def score(
        self,
        sources: Sequence[Sentence],
        targets: Sequence[Sequence[str]],
        batch_size: int = BATCH_SIZE,
        progress: Callable[[int], None] = lambda sentences: None,
        *,
        as_searched: bool = False,
    ) -> list[list[float]]:
        at_0 = as_searched and self.config.searches_at_position_0
        results: list[list[float]] = [[] for _ in sources]
        done = 0
        for numbers in _batches(sources, batch_size):
            batch = self._batch([sources[number] for number in numbers])
            ids = [self.target_ids(sources[number], targets[number]) for number in numbers]
            scores = forced_log_probs(batch, self.config.start_id, ids, at_position_0=at_0)
            for number, found in zip(numbers, scores):
                results[number] = found
            done += len(numbers)
            progress(done)
        return results

    def searched_score(self, source: Sentence, words: Sequence[str], decoding: Decoding) -> float:
        """The score that a search would give these words, penalties included."""
        if not source.words:
            return -math.inf if words else 0.0
        if len(words) > decoding.longest(len(source.words)):
            return -math.inf
        narrow = decoding._replace(beam_size=1, n_best=1)
        search = ForcedSearch(self._batch([source]), self.config, narrow, self._target)
        return search.score(self.target_ids(source, words))

    @property
    def copies(self) -> bool:
        return "probs" in self._sessions[1].outputs

    def _batch(self, sources: Sequence[Sentence], drift: Drift | None = None) -> Batch:
        copies = None
        if self.copies:
            vocabs = [CopyVocab(source.words) for source in sources]
            copies = CopyBatch(vocabs, self._target, batch_first=True)
        return Batch(self._sessions, [source.ids for source in sources], copies, drift)

    def target_ids(self, source: Sentence, words: Sequence[str]) -> list[int]:
        ids = self._target.encode(cased_for(self._target, words))
        if self.copies:
            copy_ids = CopyVocab(source.words).alignment(words)[1:]
            ids = [
                len(self._target) + copy_id if copy_id and index == self._unk_id else index
                for index, copy_id in zip(ids, copy_ids)
            ]
        return [*ids, self.config.end_id]

    def _worded(self, found: Hypothesis, source: Sentence, batch: Batch, place: int) -> Translation:
        ids = found.ids.tolist()
        if self.config.end_id in ids:
            ids = ids[: ids.index(self.config.end_id)]
        known = self._target.tokens
        tokens = batch.copies.decode(ids, place) if batch.copies else [known[i] for i in ids]
        for index, position in enumerate(found.attended.tolist()[: len(tokens)]):
            if tokens[index] == known[self._unk_id]:
                tokens[index] = self._replacement(source, position)
        return Translation(self.sentences.text(tokens), tokens, found.score)

    def _replacement(self, source: Sentence, position: int) -> Token:
        vocab = self.sentences.source_vocabs[0]
        if self.config.search == "2.3":
            return cased_for(vocab, source.words)[position]
        # 3.5.1 has only the source's ids by then, so an unknown source word stays unknown.
        return vocab.tokens[int(source.ids[position, 0])]


def _batches(sources: Sequence[Sentence], size: int) -> list[list[int]]:
    """The numbers of sentences of like length. An empty one is in no batch."""
    check_at_least("batch_size", size, 1)
    lengths = [len(source.words) for source in sources]
    order = sorted(filter(lengths.__getitem__, range(len(sources))), key=lengths.__getitem__)
    batches = []
    while order:
        # Attention's memory grows with the square of the length.
        fitting = (limits.SENTENCE_LENGTH.most // lengths[order[-1]]) ** 2
        batches.append(order[-min(size, fitting) :])
        del order[-len(batches[-1]) :]
    return batches
