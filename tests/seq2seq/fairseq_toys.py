"""The toy models that fairseq trained, with what it said of them."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from tests.locations import FIXTURES
from tests.seq2seq.opennmt import editing
from vocabbridge.containers.pickles.views import attributes

# The searches of fixtures/fairseq_models.py, under our names.
SEARCHES = {
    "greedy": {"beam_size": 1},
    "beam": {},
    "limited": {"beam_size": 3, "max_length_ratio": 0.5, "max_length": 2},
    "long": {"beam_size": 4, "min_length": 6, "alpha": 0.6},
}


class FairseqToy(NamedTuple):
    version: str
    name: str

    def __str__(self):
        return f"{self.version}/{self.name}"

    @property
    def path(self):
        return FIXTURES / f"fairseq-{self.version}" / "models" / self.name / "model.pt.xz"

    @property
    def answers(self):
        return json.loads(self.path.with_name("answers.json").read_bytes())

    def best_lines(self, search="beam"):
        return [text for (text, _), *_ in self.answers[search]]

    def edited(self, edit, folder=Path()):
        """A changed copy, with its dictionaries."""
        for dictionary in self.path.parent.glob("dict.*"):
            shutil.copy(dictionary, folder)
        parts = editing.parts_of(self.path)
        edit(parts)
        return editing.saved(parts, folder / "edited.pt")


def with_options(**options):
    def edit(parts):
        parts["args"].state = {**attributes(parts["args"]), **options}

    return edit


FAIRSEQ_TOYS = [
    FairseqToy(folder.parent.parent.name.removeprefix("fairseq-"), folder.name)
    for folder in sorted(FIXTURES.glob("fairseq-*/models/*"))
]
WITH_ARGS, WITH_CFG = FairseqToy("0.10.2", "post"), FairseqToy("0.12.2", "pre")
