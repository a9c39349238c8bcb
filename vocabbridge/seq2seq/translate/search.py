"""One beam search with each framework's rules. A sentence is searched as if it were alone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vocabbridge.core.errors import VocabError
from vocabbridge.core.vocab import Vocab
from vocabbridge.seq2seq.model import DIVERGED
from vocabbridge.seq2seq.onnx_folder import Config
from vocabbridge.seq2seq.translate.decoding import Decoding
from vocabbridge.seq2seq.translate.network import Batch, Floats
from vocabbridge.vocabs.copy_attention.backends import Ids

# A hypothesis that has ended keeps its place in the beam for one step, with this score.
_ENDED = -1e10
_FORBIDDEN = -1e20


class Hypothesis(NamedTuple):
    score: float
    # Without the start. It may have the end.
    ids: Ids
    # For each id, the source position that it attended to most. Only for `replace_unk`.
    attended: Ids


class Search:
    """One batch's search, which `results` runs."""

    def __init__(self, batch: Batch, config: Config, decoding: Decoding, target: Vocab) -> None:
        self._batch, self._config, self._decoding = batch, config, decoding
        self._unk_id = target.unk_id
        self._ignored = target.encode(list(decoding.ignore_when_blocking))
        self._covers = decoding.coverage_penalty != "none"
        self._is_fairseq = config.rules.family == "fairseq"
        # How many must have ended before a sentence's search may.
        self._enough = decoding.beam_size if config.rules.waits_for_whole_beam else decoding.n_best
        # With no penalty a score only falls, so no live hypothesis can pass a better finished one.
        has_reward = self._covers or decoding.unk_penalty < 0
        scores_only_fall = decoding.length_penalty == "none" and not has_reward
        self._stops_early = scores_only_fall and not batch.drift  # Each step changes a CNN.

        count = len(batch.sentences)
        self._ended: list[list[Hypothesis]] = [[] for _ in range(count)]
        self._longest = numpy.array([decoding.longest(n, config) for n in batch.lengths.tolist()])
        self._has_top_ended = numpy.zeros(count, bool)
        self._ended_count = numpy.zeros(count, int)
        self._nth_best = numpy.full(count, -numpy.inf)

        self._parents = numpy.arange(count, dtype=numpy.int64)
        self._ids = numpy.full((count, 1), config.start_id, numpy.int64)
        self._attended = numpy.zeros((count, 0), numpy.int64)
        self._log_probs = numpy.zeros(count, numpy.float32)
        self._coverage = numpy.zeros((count, batch.lengths.max()), numpy.float32)
        self._stepwise_penalty = numpy.zeros(count, numpy.float32)

    def results(self) -> list[list[Hypothesis]]:
        """Each sentence's n best, the best first."""
        # A word that sparsemax leaves no attention has an infinite coverage penalty.
        with numpy.errstate(divide="ignore", invalid="ignore", over="ignore"):
            while len(self._batch.sentences):
                self._advance()
        return self._ended

    def _advance(self) -> None:
        """Extend the beams by one token, and drop the sentences that are done."""
        decoding, step = self._decoding, self._ids.shape[1] - 1
        log_probs, attention = self._batch.step(
            self._ids[:, -1].copy(),
            self._parents,
            0 if self._config.searches_at_position_0 else step,
            with_attention=self._covers or decoding.replace_unk,
        )
        self._forbid(log_probs, step)
        if self._covers:
            self._coverage += attention
            penalty = self._coverage_penalty()
            if decoding.stepwise_penalty and step > 0:
                self._log_probs += self._stepwise_penalty - penalty
                self._stepwise_penalty = penalty
        if self._is_fairseq:
            end_totals = self._log_probs + log_probs[:, self._config.end_id]
            log_probs[:, self._config.end_id] = -numpy.inf

        count = len(self._batch.sentences)
        rows, tokens, totals = best_extensions(
            log_probs, self._log_probs, count, decoding.beam_size
        )
        if self._is_fairseq:
            is_done = self._end_beside_beam(end_totals, totals.reshape(count, -1), step)
        self._parents, self._log_probs = rows, totals
        self._ids = numpy.column_stack([self._ids[rows], tokens])
        if attention is not None and decoding.replace_unk:
            self._attended = numpy.column_stack([self._attended, attention.argmax(1)])[rows]
        if not self._is_fairseq:
            scores = totals / numpy.float32(self._length_penalty(step + 2))
            if self._covers:
                self._coverage = self._coverage[rows]
                self._stepwise_penalty = self._stepwise_penalty[rows]
                if not decoding.stepwise_penalty:
                    scores -= penalty[rows]
            is_done = self._end_inside_beam(scores.reshape(count, -1))

        if self._stops_early:
            best_alive = self._log_probs.reshape(count, -1).max(1)
            is_done |= self._nth_best[self._batch.sentences] >= best_alive
        if is_done.any():
            self._keep(~is_done, decoding.beam_size)

    def _forbid(self, log_probs: Floats, step: int) -> None:
        decoding = self._decoding
        end_id, sentences = self._config.end_id, self._batch.sentences
        log_probs[:, self._config.banned_ids] = -numpy.inf
        is_too_short = step < decoding.min_length
        if self._is_fairseq:  # At the length limit, it allows only the end.
            at_limit = (self._longest[sentences] <= step).repeat(len(log_probs) // len(sentences))
            log_probs[at_limit, :end_id] = log_probs[at_limit, end_id + 1 :] = -numpy.inf
            log_probs[is_too_short & ~at_limit, end_id] = -numpy.inf
        elif is_too_short:
            log_probs[:, end_id] = _FORBIDDEN
        if decoding.ban_unk_token:
            log_probs[:, self._unk_id] = _FORBIDDEN
        elif decoding.unk_penalty:
            log_probs[:, self._unk_id] -= decoding.unk_penalty
        size = decoding.block_ngram_repeat
        # In both frameworks a size of 1 blocks nothing.
        if 1 < size <= self._ids.shape[1]:
            ngrams = sliding_window_view(self._ids, size, axis=1)
            repeats = (ngrams[:, :, :-1] == self._ids[:, None, 1 - size :]).all(2)
            if self._ignored:
                repeats &= ~numpy.isin(ngrams, self._ignored).any(2)
            rows, starts = repeats.nonzero()
            log_probs[rows, ngrams[rows, starts, -1]] = 10 * _FORBIDDEN

    def _length_penalty(self, length: int) -> float:
        kind, alpha = self._decoding.length_penalty, self._decoding.alpha
        if kind == "wu":
            return float(((5 + length) / 6) ** alpha)
        if kind == "avg":
            return length if self._config.rules.family == "opennmt-2" else float(length**alpha)
        return 1

    def _coverage_penalty(self) -> Floats:
        lengths = self._batch.lengths.repeat(len(self._coverage) // len(self._batch.lengths))
        is_word = numpy.arange(self._coverage.shape[1]) < lengths[:, None]
        if self._decoding.coverage_penalty == "wu":
            penalties = -numpy.log(numpy.minimum(self._coverage, 1))
        else:
            penalties = numpy.maximum(self._coverage, 1) - 1
        total: Floats = penalties.sum(1, where=is_word) * numpy.float32(self._decoding.beta)
        return total

    def _end_inside_beam(self, scores: Floats) -> NDArray[numpy.bool_]:
        """OpenNMT-py's rule: a hypothesis that ends takes a place in the beam. Gives the done."""
        sentences, width = self._batch.sentences, scores.shape[1]
        ends = self._ids[:, -1].reshape(scores.shape) == self._config.end_id
        ends |= (self._longest[sentences] < self._ids.shape[1])[:, None]
        for row in numpy.flatnonzero(ends).tolist():
            self._record(int(sentences[row // width]), row, float(scores.flat[row]))
            self._log_probs[row] = _ENDED

        has_top_ended = ends[:, 0]
        if self._config.rules.remembers_top_ended:
            self._has_top_ended[sentences] |= has_top_ended
            has_top_ended = self._has_top_ended[sentences]
        is_done: NDArray[numpy.bool_] = has_top_ended & (
            self._ended_count[sentences] >= self._enough
        )
        return is_done

    def _end_beside_beam(
        self, end_totals: Floats, totals: Floats, step: int
    ) -> NDArray[numpy.bool_]:
        """fairseq's rule: an ending counts if it would be in the beam, and then takes no place.

        `end_totals` has each row's total with the end token, and `totals` each sentence's best
        with any other. Gives the sentences that are done.
        """
        sentences, width = self._batch.sentences, totals.shape[1]
        ends = end_totals.reshape(len(sentences), -1)
        best = numpy.argsort(-numpy.hstack([ends, totals]), axis=1, kind="stable")[:, :width]
        divisor = numpy.float32(self._length_penalty(step + 1))
        for place, rank in numpy.argwhere(best < ends.shape[1]).tolist():
            row, sentence = place * ends.shape[1] + best[place, rank], int(sentences[place])
            if end_totals[row] > -numpy.inf and self._ended_count[sentence] < width:
                self._record(sentence, row, float(end_totals[row] / divisor))
        return (self._ended_count[sentences] >= self._enough) | (self._longest[sentences] <= step)

    def _record(self, sentence: int, row: int, score: float) -> None:
        n_best, ended = self._decoding.n_best, self._ended[sentence]
        attended = self._attended[row if self._decoding.replace_unk else 0]
        ended.append(Hypothesis(score, self._ids[row, 1:], attended))
        ended.sort(key=lambda hypothesis: hypothesis.score, reverse=True)
        del ended[n_best:]
        self._ended_count[sentence] += 1
        if len(ended) == n_best:
            self._nth_best[sentence] = ended[-1].score

    def _keep(self, kept: NDArray[numpy.bool_], width: int) -> None:
        self._batch.keep(kept)
        rows = kept.repeat(width)
        self._parents, self._ids = self._parents[rows], self._ids[rows]
        self._log_probs = self._log_probs[rows]
        if self._decoding.replace_unk:
            self._attended = self._attended[rows]
        if self._covers:
            self._coverage = self._coverage[rows]
            self._stepwise_penalty = self._stepwise_penalty[rows]


class ForcedSearch(Search):
    """A search of one sentence that can only follow `ids`, to learn the score that they get."""

    def score(self, ids: Sequence[int]) -> float:
        self._forced = ids
        return self.results()[0][0].score

    def _forbid(self, log_probs: Floats, step: int) -> None:
        super()._forbid(log_probs, step)
        token = self._forced[step]
        # Even an impossible token must be chosen over the others.
        kept = max(log_probs[0, token], _FORBIDDEN)
        log_probs[0] = -numpy.inf
        log_probs[0, token] = kept


def best_extensions(
    log_probs: Floats, so_far: Floats, sentences: int, width: int
) -> tuple[Ids, Ids, Floats]:
    """The row, the token and the total of each sentence's `width` best, the best first.

    Each row offers its best token, and only a row whose offer is taken is searched again. So the
    table, which this overwrites, is read twice, however wide the beam is.
    """
    every_row = numpy.arange(len(log_probs))
    first_rows = every_row[:: len(log_probs) // sentences]
    offers = log_probs.argmax(1)
    _refuse_nan(log_probs[every_row, offers])  # argmax takes a NaN first.
    totals = so_far + log_probs[every_row, offers]
    taken = []
    for turn in range(1, width + 1):
        rows = first_rows + totals.reshape(sentences, -1).argmax(1)
        tokens = offers[rows]
        taken.append((rows, tokens, totals[rows]))
        if turn < width:
            log_probs[rows, tokens] = -numpy.inf
            offers[rows] = following = log_probs[rows].argmax(1)
            totals[rows] = so_far[rows] + log_probs[rows, following]
    rows, tokens, totals = (numpy.array(part).T.ravel() for part in zip(*taken))
    return rows.astype(numpy.int64, copy=False), tokens, totals


def forced_log_probs(
    batch: Batch, start_id: int, targets: Sequence[list[int]], *, at_position_0: bool = False
) -> list[list[float]]:
    """The log-probability of each id of each target, given those before it."""
    lengths = numpy.array([len(target) for target in targets])
    ids = numpy.full((len(targets), lengths.max() + 1), start_id, numpy.int64)
    for row, target in zip(ids, targets):
        row[1 : len(target) + 1] = target
    found: Floats = numpy.zeros(ids.shape, numpy.float32)
    parents = numpy.arange(len(targets), dtype=numpy.int64)
    for step in range(lengths.max()):
        sentences = batch.sentences
        log_probs, _ = batch.step(ids[sentences, step], parents, 0 if at_position_0 else step)
        rows = numpy.arange(len(sentences), dtype=numpy.int64)
        found[sentences, step] = log_probs[rows, ids[sentences, step + 1]]
        goes_on = lengths[sentences] > step + 1
        parents = rows[goes_on]
        if not goes_on.all():
            batch.keep(goes_on)
    _refuse_nan(found)
    return [found[row, :length].tolist() for row, length in enumerate(lengths)]


def _refuse_nan(log_probs: Floats) -> None:
    if numpy.isnan(log_probs).any():
        raise VocabError("the model gives NaN in place of probabilities.", DIVERGED)
