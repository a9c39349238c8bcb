"""eole 0.6."""

from __future__ import annotations

import os

from eole.config.run import PredictConfig
from eole.inference_engine import InferenceEnginePY

from vocabbridge.seq2seq.verify.programs.contract import Line, Setup
from vocabbridge.seq2seq.verify.programs.forcing import forced_log_probs, tokens_of


class Runner:
    def __init__(self, setup: Setup) -> None:
        # What is named here cannot be set by the folder's config.json.
        config = PredictConfig(
            model_path=[setup.path],
            src=os.devnull,
            output=os.devnull,
            log_file="",
            dump_beam="",
            transforms=[],
            batch_size=1,
            n_best=1,
            max_length_ratio=0,
            length_penalty="avg" if setup.length_power else "none",
            alpha=setup.length_power,
        )
        self._engine = InferenceEnginePY(config)
        self._engine.predictor.report_score = False

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        line = line._replace(longest=len(ids))
        return forced_log_probs(self._engine.predictor, ids, lambda: self.best(line, 1))

    def best(self, line: Line, beam_size: int) -> list[str]:
        settings = {"beam_size": beam_size, "max_length": line.longest}
        _, _, [[text]] = self._engine.infer_list([" ".join(line.words)], settings)
        return tokens_of(text)
