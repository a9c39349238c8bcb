"""onnxruntime, under our own search."""

from __future__ import annotations

from vocabbridge.core.subwords import as_text
from vocabbridge.seq2seq.translate.engine import Engine
from vocabbridge.seq2seq.translate.network import Drift
from vocabbridge.seq2seq.translate.sentences import Sentence
from vocabbridge.seq2seq.verify.programs.contract import Line, Setup


class Runner:
    def __init__(self, setup: Setup) -> None:
        self._engine, self._drift = Engine(setup.path, threads=setup.threads), Drift()
        penalty = "avg" if setup.length_power else "none"
        self._options = {"length_penalty": penalty, "alpha": setup.length_power}

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        return self._engine.score([self._source(line)], [tokens], as_searched=True)[0]

    def best(self, line: Line, beam_size: int) -> list[str]:
        search = {"beam_size": beam_size, "max_length": line.longest, "max_length_ratio": 0}
        decoding = self._engine.decoding({**self._options, **search, "n_best": 1})
        [[best]] = self._engine.translate([self._source(line)], decoding, drift=self._drift)
        return list(map(as_text, best.tokens))

    def _source(self, line: Line) -> Sentence:
        if line.text is None:
            return self._engine.sentences.of_columns([line.words, *line.features])
        return self._engine.sentences.source(line.text)
