"""The table of programs. Each row has the module of its target's name beside this one."""

from __future__ import annotations

from typing import NamedTuple


class Program(NamedTuple):
    # As `migrate --to` names it.
    target: str
    distribution: str
    # The start of each version number that takes the target.
    series: str
    install: str
    # Whether it lower-cases the source if the old Field did.
    lower_cases: bool = False
    # Whether its folder can hold a tokenizer.
    tokenizes: bool = False

    @property
    def module(self) -> str:
        return f"vocabbridge.seq2seq.verify.programs.{self.target.replace('-', '_')}"


_ROWS = [
    Program("opennmt-2", "OpenNMT-py", "2.", "pip install OpenNMT-py==2.3.0", lower_cases=True),
    Program(
        "opennmt-3",
        "OpenNMT-py",
        "3.5.",
        # By itself it would bring a torch below 2.3, which numpy 2 breaks.
        "pip install torch configargparse ctranslate2 fasttext-wheel pyahocorasick pyonmttok "
        "pyyaml rapidfuzz sacrebleu six spacy && pip install --no-deps OpenNMT-py==3.5.1",
    ),
    Program("eole", "eole", "0.6.", "pip install eole==0.6.4 aiohttp"),
    Program("ctranslate2", "ctranslate2", "4.", "pip install ctranslate2==4.9.4"),
    Program(
        "transformers",
        "transformers",
        "5.",
        "pip install torch transformers==5.27.1",
        tokenizes=True,
    ),
    Program(
        "onnx", "onnxruntime", "", "pip install onnx onnxruntime", lower_cases=True, tokenizes=True
    ),
]
PROGRAMS = {program.target: program for program in _ROWS}
