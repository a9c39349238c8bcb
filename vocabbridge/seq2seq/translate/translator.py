"""`Translator`, and the `Engine` under it, which the commands use too."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Sized
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from vocabbridge.checkpoints.files import FilePath
from vocabbridge.core import limits
from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.notes import Note, issue_warnings, refuse_differences
from vocabbridge.core.stored_names import public
from vocabbridge.core.tokens import Token
from vocabbridge.core.wording import counted
from vocabbridge.seq2seq import onnx_folder
from vocabbridge.seq2seq.translate.decoding import (
    Decoding,
    check_at_least,
    decoding_with,
    refuse_ignored_options,
)
from vocabbridge.seq2seq.translate.network import Batch, Drift
from vocabbridge.seq2seq.translate.opening import Opened, open_model
from vocabbridge.seq2seq.translate.search import ForcedSearch, Hypothesis, Search, forced_log_probs
from vocabbridge.seq2seq.translate.sentences import Sentence, Sentences, cased_for
from vocabbridge.vocabs.copy_attention.batch import CopyBatch
from vocabbridge.vocabs.copy_attention.vocab import CopyVocab

if TYPE_CHECKING:
    from vocabbridge.tokenizing.specs import Specs

Read = TypeVar("Read")

BATCH_SIZE = 30
# Scoring has one row for a sentence, where a search has a beam, and needs as many rows for speed.
SCORING_BATCH_SIZE = 150
# A batch has at most this many tokens for each sentence of its size, so long ones come in fewer.
_TOKENS_PER_SENTENCE = 128
# Padding up to this length costs less than another batch.
_SHORT = 32
# Scoring sorts the pairs of this many batches of like sources by the length of their targets.
_SORTED_BATCHES = 4


class Translation(NamedTuple):
    """One result for a line. `score` is its log-probability, after any penalties."""

    text: str
    tokens: list[Token]
    score: float


class Engine:
    """Works on sentences that are read already, so that a command can name a bad line itself."""

    def __init__(
        self, model: Opened, tokenizer: Specs | None = None, target_tokenizer: Specs | None = None
    ) -> None:
        self.config, vocabs, self._sessions = model
        self.notes = [Note._make([*note, None]) for note in self.config.notes]
        self.vocabs = onnx_folder.with_tokenizers(vocabs, tokenizer, target_tokenizer, self.notes)
        self.notes += onnx_folder.about_split_input(self.vocabs["src"])
        refuse_differences(self.notes)
        self.sentences = Sentences(self.config, self.vocabs)
        self._target = self.vocabs["tgt"]
        self._unk_id = self._target.unk_id or 0

    def decoding(self, options: Mapping[str, Any]) -> Decoding:
        """The model's defaults, under those of `options` that are not None."""
        decoding = decoding_with(self.config.decoding, options)
        refuse_ignored_options(decoding, options, self.config)
        if self.config.is_greedy_only and decoding.beam_size > 1:
            raise ArgumentError(
                f"at a beam size of {decoding.beam_size} the old program mixed this model's "
                "hypotheses, and that cannot be repeated.",
                "use a beam size of 1: --beam-size 1.",
            )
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
        batch_size: int = SCORING_BATCH_SIZE,
        progress: Callable[[int], None] = lambda sentences: None,
        *,
        as_searched: bool = False,
    ) -> list[list[float]]:
        at_0 = as_searched and self.config.searches_at_position_0
        results: list[list[float]] = [[] for _ in sources]
        done = 0
        for numbers in _scoring_batches(sources, targets, batch_size):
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
        if len(words) > decoding.longest(len(source.ids), self.config):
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
        if self.config.rules.family != "opennmt-3":
            # fairseq names the end of the source so.
            return [*cased_for(vocab, source.words), "<eos>"][position]
        # Version 3 has only the source's ids by then, so an unknown source word stays unknown.
        return vocab.tokens[int(source.ids[position, 0])]


def _batches(sources: Sequence[Sentence], size: int) -> list[list[int]]:
    """The numbers of sentences of like length. An empty one is in no batch."""
    check_at_least("batch_size", size, 1)
    lengths = [len(source.words) for source in sources]
    order = sorted(filter(lengths.__getitem__, range(len(sources))), key=lengths.__getitem__)
    batches = []
    while order:
        longest = lengths[order[-1]]
        last = order[-_most_in_batch(size, longest) :]
        batches.append([n for n in last if longest <= max(2 * lengths[n], _SHORT)])
        del order[-len(batches[-1]) :]
    return batches


def _scoring_batches(
    sources: Sequence[Sentence], targets: Sequence[Sized], size: int
) -> Iterator[list[int]]:
    """Targets of like length, the longest first, since a step with few rows left is slow."""
    check_at_least("batch_size", size, 1)
    for alike in _batches(sources, size * _SORTED_BATCHES):
        count = _most_in_batch(size, len(sources[alike[-1]].words))
        alike.sort(key=lambda number: -len(targets[number]))
        yield from (alike[start : start + count] for start in range(0, len(alike), count))


def _most_in_batch(size: int, longest: int) -> int:
    # Attention's memory grows with the square of the length.
    fitting = (limits.SENTENCE_LENGTH.most // longest) ** 2
    return max(1, min(size, size * _TOKENS_PER_SENTENCE // longest, fitting))


@public
class Translator:
    """A translation model on onnxruntime.

    `model` is the path of a checkpoint of OpenNMT-py or fairseq, or of a folder from
    `migrate(..., to="onnx")`. `vocab` is the folder of fairseq's dictionaries, or the source's
    dictionary, if they are not beside the checkpoint.

    Lines are split into tokens already, unless the folder has a tokenizer or
    `tokenizer` gives one, as for `Vocab.with_tokenizer`. `target_tokenizer` defaults to that.
    `threads` defaults to one for each core, and `encoding` is that of Python 2 strings in a
    checkpoint.
    """

    def __init__(
        self,
        model: FilePath,
        *,
        vocab: FilePath | None = None,
        tokenizer: Specs | None = None,
        target_tokenizer: Specs | None = None,
        threads: int | None = None,
        encoding: str | None = None,
    ) -> None:
        self._engine = Engine(
            open_model(model, vocab, threads, encoding), tokenizer, target_tokenizer
        )
        issue_warnings(self.notes)

    @property
    def notes(self) -> list[Note]:
        """Where the release that trained it may have differed, and doubts about a tokenizer."""
        return list(self._engine.notes)

    def translate(
        self,
        lines: Iterable[str],
        *,
        beam_size: int | None = None,
        n_best: int | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
        max_length_ratio: float | None = None,
        length_penalty: str | None = None,
        alpha: float | None = None,
        coverage_penalty: str | None = None,
        beta: float | None = None,
        stepwise_penalty: bool | None = None,
        block_ngram_repeat: int | None = None,
        ignore_when_blocking: Collection[str] | None = None,
        replace_unk: bool | None = None,
        ban_unk_token: bool | None = None,
        unk_penalty: float | None = None,
        batch_size: int = BATCH_SIZE,
    ) -> list[list[Translation]]:
        """For each of `lines`, its `n_best` results in order, with `.text`, `.tokens` and `.score`.

        An option that is None has the default of the release that trained the model: always a
        `beam_size` of 5 and an `n_best` of 1. `batch_size` changes the speed and not the results.
        An empty line has one empty result.

        `min_length` and `max_length` bound a result's tokens. So does a `max_length_ratio` above 0:
        to that many for each source token, and 5 more; for fairseq, `max_length` more.

        `length_penalty` is `none`, `avg` or `wu`,
        with the weight `alpha`. `coverage_penalty` is `none`, `wu` or `summary`, with the weight
        `beta`, and with `stepwise_penalty` it steers each step. No n-gram of the size
        `block_ngram_repeat` occurs twice, unless it has a token from `ignore_when_blocking`.
        `replace_unk` turns each `<unk>` into the source word with the most attention, and with
        `ban_unk_token` none is chosen. `unk_penalty` is taken off the log-probability of each.
        """
        given = locals()
        decoding = self._engine.decoding({name: given[name] for name in Decoding._fields})
        sources = read_each(self._engine.sentences.source, lines, "line")
        return self._engine.translate(sources, decoding, batch_size)

    def score(
        self,
        sources: Iterable[str],
        targets: Iterable[str],
        *,
        batch_size: int = SCORING_BATCH_SIZE,
    ) -> list[list[float]]:
        """For each pair of lines, the log-probability of each target token, then of the end.

        The pairs come from `sources` and `targets`, and are run `batch_size` at a time. A copy
        model's word has its generated and its copied probability together. A pair whose source is
        empty has no scores.
        """
        sentences = self._engine.sentences
        read_sources = read_each(sentences.source, sources, "source")
        read_targets = read_each(sentences.target, targets, "target")
        if len(read_sources) != len(read_targets):
            raise ArgumentError(
                f"{counted(len(read_sources), 'source')} cannot be paired with "
                f"{counted(len(read_targets), 'target')}."
            )
        return self._engine.score(read_sources, read_targets, batch_size)


def read_each(read: Callable[[str], Read], lines: Iterable[str], what: str) -> Sequence[Read]:
    if isinstance(lines, (str, bytes)) or not isinstance(lines, Iterable):
        raise ArgumentError(
            f"the {what}s must be a list of str, not a {type(lines).__name__}.",
            "for one line, pass [line].",
        )
    results = []
    for number, line in enumerate(lines, 1):
        try:
            results.append(read(line))
        except VocabError as error:
            raise type(error)(f"{what} {number:,}: {error.message}", error.hint) from None
    return results
