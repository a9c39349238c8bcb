"""Random models that eight releases built, with the log-probabilities that each gave."""

import json
import re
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

# The targets that must refuse a model, by a part of its name.
_REFUSED_BY = {
    r"^3\.": ["opennmt-2"],
    "cnn|copy": ["opennmt-3", "eole", "ctranslate2"],
    "rnn|gate|mean|bridge|nofeed|sparse|aan|3.4.3-rot": ["ctranslate2"],
    "aan|sparse|rnnpos|-rel|3.4.3-brnn": ["eole"],
    "rms": ["opennmt-3"],
}


def scored_for(target):
    refused = [pattern for pattern, targets in _REFUSED_BY.items() if target in targets]
    return [model for name, model in SCORED.items() if not re.search("|".join(refused), name)]
