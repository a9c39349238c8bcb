"""CTranslate2."""

from __future__ import annotations

import ctranslate2

from vocabbridge.seq2seq.verify.programs.contract import Line, Setup


class Runner:
    def __init__(self, setup: Setup) -> None:
        self._translator = ctranslate2.Translator(setup.path, intra_threads=setup.threads or 0)
        self._length_power = setup.length_power

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        source = line.with_inline_features()
        [result] = self._translator.score_batch([source], [tokens], max_input_length=0)
        return list(result.log_probs)

    def best(self, line: Line, beam_size: int) -> list[str]:
        [result] = self._translator.translate_batch(
            [line.with_inline_features()],
            beam_size=beam_size,
            length_penalty=self._length_power,
            max_input_length=0,
            min_decoding_length=0,
            max_decoding_length=line.longest,
        )
        return list(result.hypotheses[0])
