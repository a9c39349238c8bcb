"""`Translator`: an OpenNMT-py model that translates and scores without torch."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.notes import Note, issue_warnings
from vocabbridge.core.stored_names import public
from vocabbridge.core.wording import counted
from vocabbridge.seq2seq.translate.engine import BATCH_SIZE, Engine, Translation

if TYPE_CHECKING:
    from vocabbridge.tokenizing.specs import Specs

Read = TypeVar("Read")


@public
class Translator:
    """An OpenNMT-py checkpoint, or a folder from `migrate(..., to="onnx")`, on onnxruntime.

    `model` is its path. Lines are split into tokens already, unless the folder has a tokenizer or
    `tokenizer` gives one, as for `Vocab.with_tokenizer`. `target_tokenizer` defaults to that.
    `threads` defaults to one for each core, and `encoding` is that of Python 2 strings in a
    checkpoint.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        tokenizer: Specs | None = None,
        target_tokenizer: Specs | None = None,
        threads: int | None = None,
        encoding: str | None = None,
    ) -> None:
        self._engine = Engine(
            model,
            tokenizer=tokenizer,
            target_tokenizer=target_tokenizer,
            threads=threads,
            encoding=encoding,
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
        batch_size: int = BATCH_SIZE,
    ) -> list[list[Translation]]:
        """For each of `lines`, its `n_best` results in order, with `.text`, `.tokens` and `.score`.

        The options are OpenNMT-py's. One that is None has the default of 2.3 or, for a later model,
        of 3.5.1: a `beam_size` of 5 and an `n_best` of 1 in both. `batch_size` changes the speed
        and not the results. An empty line has one empty result.

        `min_length` and `max_length` bound a result's tokens. So does a `max_length_ratio` above 0:
        to that many for each source token, and 5 more. `length_penalty` is `none`, `avg` or `wu`,
        with the weight `alpha`. `coverage_penalty` is `none`, `wu` or `summary`, with the weight
        `beta`, and with `stepwise_penalty` it steers each step. No n-gram of the size
        `block_ngram_repeat` occurs twice, unless it has a token from `ignore_when_blocking`.
        `replace_unk` turns each `<unk>` into the source word with the most attention, and with
        `ban_unk_token` none is chosen.
        """
        decoding = self._engine.decoding(
            {
                "beam_size": beam_size,
                "n_best": n_best,
                "min_length": min_length,
                "max_length": max_length,
                "max_length_ratio": max_length_ratio,
                "length_penalty": length_penalty,
                "alpha": alpha,
                "coverage_penalty": coverage_penalty,
                "beta": beta,
                "stepwise_penalty": stepwise_penalty,
                "block_ngram_repeat": block_ngram_repeat,
                "ignore_when_blocking": ignore_when_blocking,
                "replace_unk": replace_unk,
                "ban_unk_token": ban_unk_token,
            }
        )
        sources = read_each(self._engine.sentences.source, lines, "line")
        return self._engine.translate(sources, decoding, batch_size)

    def score(
        self, sources: Iterable[str], targets: Iterable[str], *, batch_size: int = BATCH_SIZE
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
