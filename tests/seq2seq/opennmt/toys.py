"""The toy models in the fixtures, what their own versions said, and where each must go."""

import functools
import tarfile
from typing import NamedTuple

from tests.locations import FIXTURES
from tests.seq2seq.opennmt import editing

TARGETS = ("opennmt-2", "opennmt-3", "eole", "ctranslate2", "transformers")
AFTER_2 = TARGETS[1:]

# A word in a model's name or version, the targets that must refuse it, and what they must say.
REFUSALS = [
    ("3.5.1", ["opennmt-2"], "from OpenNMT-py 3"),
    ("copy", AFTER_2, "-copy_attn"),
    ("sparse_output", AFTER_2, "-generator_function"),
    ("both_positions", AFTER_2, "-max_relative_positions"),
    ("features", ["eole", "transformers"], "source features"),
    ("average", AFTER_2[1:], "-self_attn_type"),
    ("cnn", AFTER_2, "-encoder_type"),
    ("relative", ["eole", "transformers"], "-max_relative_positions"),
    ("positioned_rnn", ["eole"], "-position_encoding"),
    ("sparse_attention", ["eole"], "-global_attention_function"),
    ("rotary", ["ctranslate2", "transformers"], "-max_relative_positions -1"),
    ("rms", ["transformers"], "-layer_norm 'rms'"),
    ("1.2.0/bridge", ["eole"], "-bridge"),
]
TRANSFORMERS = (
    "transformer",
    "relative",
    "positions",
    "gelu",
    "biases",
    "rotary",
    "rms",
    "average",
)


@functools.cache
def files_of(version):
    """The name and the bytes of each file that a version wrote, archives opened."""
    folder = FIXTURES / f"opennmt-{version}"
    folder = folder if version.startswith("0.") else folder / "models"
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    if files.pop("shapes.tar.xz", None):
        with tarfile.open(folder / "shapes.tar.xz") as archive:
            files.update({member.name: archive.extractfile(member).read() for member in archive})
    return files


class Toy(NamedTuple):
    version: str
    name: str
    # A function of `editing.py`, which changes the checkpoint and not what it says.
    edit: object = None

    def __str__(self):
        return f"{self.version}/{self.name}" + (f"-{self.edit.__name__}" if self.edit else "")

    def copied_to(self, folder):
        files = files_of(self.version)
        name = f"{self.name}.pt" if f"{self.name}.pt" in files else f"{self.name}.pt.xz"
        (folder / name).write_bytes(files[name])
        if not self.edit:
            return folder / name
        parts = editing.parts_of(folder / name)
        self.edit(parts)
        return editing.saved(parts, folder / "edited.pt")

    def source_lines(self):
        name = "copy" if "copy" in self.name else "feats" if "features" in self.name else "plain"
        return (FIXTURES / "opennmt-inputs" / f"{name}.src").read_text("utf-8").splitlines()

    def translations(self, beam):
        return files_of(self.version)[f"{self.name}.beam{beam}.txt"].decode().splitlines()

    def scores(self):
        """The sorted scores at beam 5, which the versions before 1.2.0 did not leave."""
        recorded = files_of(self.version).get(f"{self.name}.beam5.scores")
        return recorded and [float(score) for score in recorded.split()]

    def refusals(self, target):
        """What the refusal of a target must mention. With nothing to mention, it must accept."""
        words = [say for word, targets, say in REFUSALS if word in str(self) and target in targets]
        only = {"ctranslate2": "only transformers", "transformers": "-encoder_type"}
        if target in only and not any(word in self.name for word in TRANSFORMERS):
            words.append(only[target])
        return words


TOYS = [
    Toy(version, name.removesuffix(".beam1.txt"))
    for version in ("0.4.1", "0.7.1", "1.2.0", "2.3.0", "3.5.1")
    for name in sorted(files_of(version))
    if name.endswith(".beam1.txt")
]
TOYS += [
    Toy("0.4.1", "transformer", editing.add_duplicates),
    Toy("1.2.0", "transformer_copy", editing.add_idle_attention),
    Toy("1.2.0", "features", editing.misstate_feature_size),
    Toy("1.2.0", "features_sized", editing.widen_feature),
    Toy("3.5.1", "rotary", editing.forget_interleaving),
]


def accepted_by(target):
    return [toy for toy in TOYS if not toy.refusals(target)]
