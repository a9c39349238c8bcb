"""OpenNMT-py 3.5."""

from __future__ import annotations

import os

from onmt.bin.translate import ArgumentParser, InferenceEnginePY, _get_parser

from vocabbridge.seq2seq.verify.programs.contract import Line, Setup
from vocabbridge.seq2seq.verify.programs.forcing import forced_log_probs, search_flags, tokens_of


class Runner:
    def __init__(self, setup: Setup) -> None:
        flags = ["-model", setup.path, "-src", os.devnull, "-output", os.devnull]
        flags += ["-max_length_ratio", "0", "-n_src_feats", str(len(setup.feature_names))]
        if setup.self_attn_type == "average":
            flags += ["-self_attn_type", "average"]
        options = _get_parser().parse_args([*flags, *search_flags(setup.length_power)])
        ArgumentParser._get_all_transform_translate(options)
        self._engine = InferenceEnginePY(options)
        self._engine.translator.report_score = False

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        line = line._replace(longest=len(ids))
        return forced_log_probs(self._engine.translator, ids, lambda: self.best(line, 1))

    def best(self, line: Line, beam_size: int) -> list[str]:
        translator = self._engine.translator
        translator.beam_size, translator.max_length = beam_size, line.longest
        _, [[text]] = self._engine.infer_list([" ".join(line.with_inline_features())])
        return tokens_of(text)
