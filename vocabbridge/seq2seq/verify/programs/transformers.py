"""Hugging Face transformers, with the folder's own tokenizers and generation config."""

from __future__ import annotations

import os
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from vocabbridge.seq2seq.verify.programs.contract import Line, Setup

_ONLY_DATA = {"trust_remote_code": False, "local_files_only": True}


class Runner:
    def __init__(self, setup: Setup) -> None:
        self._model = AutoModelForSeq2SeqLM.from_pretrained(
            setup.path, use_safetensors=True, attn_implementation="sdpa", **_ONLY_DATA
        )
        self._source, self._target = (
            AutoTokenizer.from_pretrained(folder, **_ONLY_DATA)
            for folder in (setup.path, os.path.join(setup.path, "target"))
        )

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        labels = torch.tensor([ids])
        with torch.no_grad():
            logits = self._model(self._encoded(line), labels=labels).logits
        return list(logits.log_softmax(-1).gather(-1, labels[..., None]).flatten().tolist())

    def best(self, line: Line, beam_size: int) -> list[str]:
        source = self._encoded(line)
        [[_, *ids]] = self._model.generate(
            source,
            attention_mask=torch.ones_like(source),
            num_beams=beam_size,
            max_new_tokens=line.longest,
        ).tolist()
        if ids[-1] == self._target.eos_token_id:
            ids.pop()
        return list(self._target.convert_ids_to_tokens(ids))

    def _encoded(self, line: Line) -> Any:
        if line.text is None:
            return torch.tensor([self._source.convert_tokens_to_ids(line.words)])
        return self._source(line.text, truncation=True, return_tensors="pt")["input_ids"]
