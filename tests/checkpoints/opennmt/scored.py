"""Random models that eight releases built, with the log-probabilities that each gave."""

import json
from typing import NamedTuple

from tests.locations import FIXTURES

FOLDER = FIXTURES / "opennmt-scores"


class Scored(NamedTuple):
    file: str
    source: str
    target: str
    # Of each token of the target and then of the end, at batch size 1.
    log_probs: list
    # Whether its release mixed the sentences of a batch.
    depends_on_batch: bool = False

    def __str__(self):
        return self.file.removesuffix(".pt.xz")

    @property
    def path(self):
        return FOLDER / self.file


_ANSWERS = json.loads((FOLDER / "answers.json").read_bytes())
SCORED = {file.removesuffix(".pt.xz"): Scored(file, **answer) for file, answer in _ANSWERS.items()}
