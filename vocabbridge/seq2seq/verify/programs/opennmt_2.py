"""OpenNMT-py 2.3."""

from __future__ import annotations

import os
from contextlib import ExitStack
from unittest.mock import patch

from onmt.bin.translate import _get_parser
from onmt.translate.translator import build_translator

from vocabbridge.seq2seq.verify.programs.contract import Line, Setup
from vocabbridge.seq2seq.verify.programs.forcing import forced_log_probs, search_flags, tokens_of


class Runner:
    def __init__(self, setup: Setup) -> None:
        files = ["-model", setup.path, "-src", os.devnull, "-output", os.devnull]
        options = _get_parser().parse_args([*files, "-fp32", *search_flags(setup.length_power)])
        self._translator = build_translator(options, report_score=False)
        self._feature_names = setup.feature_names

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        with ExitStack() as stack:
            # A CNN's kernels move at each call. A score is that of the stored ones.
            for module in self._translator.model.modules():
                if hasattr(module, "polyak_decay"):
                    stack.enter_context(patch.object(module, "polyak_decay", 1.0))
            line = line._replace(longest=len(ids))
            return forced_log_probs(self._translator, ids, lambda: self.best(line, 1))

    def best(self, line: Line, beam_size: int) -> list[str]:
        self._translator.beam_size, self._translator.max_length = beam_size, line.longest
        words, *features = ([" ".join(each).encode()] for each in (line.words, *line.features))
        named = dict(zip(self._feature_names, features))
        _, [[text]] = self._translator.translate(words, named, batch_size=1)
        return tokens_of(text)
