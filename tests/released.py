"""What each release stored, its pinned answers, and how to hold this code to them."""

import functools
import json
import pickle
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import vocabbridge as vb
from fixtures.vocabbridge_questions import ask, ask_about_text
from tests.locations import FIXTURES

RELEASES = ["0.1.0", "0.2.0"]
# Of the packages that a stored thing may need, those that each environment is to try.
PACKAGES = {
    "torch": {"torch", "sentencepiece"},
    "gluonnlp": {"torch", "sentencepiece"},
    "transformers": {"torch", "sentencepiece", "subword_nmt", "tokenizers", "onnxruntime"},
    "splitting": {"nltk", "revtok", "sacremoses", "sentencepiece", "spacy", "subword_nmt"},
    "onmt351": {"pyonmttok"},
    "onnx": {"onnxruntime"},
}

_ASKING = """
import json, os, pathlib, pickle, sys, vocabbridge
sys.path.append(sys.argv[1])
from vocabbridge_questions import ask
paths = [*map(pathlib.Path, sys.argv[2:])]
if any("gluonnlp_" in path.name or "_alone" in path.name for path in paths):
    # These hold MXNet's arrays, or have the names of a library that may be missing.
    vocabbridge.compat.install()
if any("gluonnlp_" in path.name for path in paths):
    import gluonnlp
os.chdir(paths[0].parent)  # A dataset may hold the path of its files.
print(json.dumps([ask(pickle.loads(path.read_bytes())) for path in paths]))
"""


class Stored(NamedTuple):
    folder: Path
    name: str
    answers: dict

    def __str__(self):
        return f"{self.folder.name}/{self.name}"

    @property
    def path(self):
        return self.folder / self.name

    @property
    def library(self):
        """The one whose stand-in it is a pickle of, if any."""
        start = self.name.partition("_")[0]
        return start if start in ("torchtext", "gluonnlp") else None

    @property
    def is_under_the_librarys_names(self):
        return self.name.endswith("_alone.pkl")

    @property
    def needs(self):
        if "needs" in self.answers:
            return set(self.answers["needs"])
        # The answers of 0.1.0 do not list them.
        if self.library == "torchtext":
            return {"torch"}
        return {"sentencepiece"} if "sentencepiece" in self.name else set()

    def unpickled(self):
        return unpickled(self.path)


def unpickled(path):
    data = path.read_bytes()
    if b"numpy._core" in data:  # No earlier numpy can unpickle the arrays of numpy 2.
        pytest.importorskip("numpy", "1.26.1")
    return pickle.loads(data)


def folder_of(release):
    return FIXTURES / f"vocabbridge-{release}"


def _stored(section):
    return [
        Stored(folder, name, answers)
        for folder in map(folder_of, RELEASES)
        for name, answers in json.loads((folder / "answers.json").read_bytes())
        .get(section, {})
        .items()
    ]


PICKLES, VOCABS, ONNX_FOLDERS = map(_stored, ("pickles", "vocabs", "onnx"))
OUR_PICKLES = [stored for stored in PICKLES if not stored.library]
PICKLED_TOKENIZERS = [stored for stored in PICKLES if "text" in stored.answers]
STAND_INS = [stored for stored in PICKLES if stored.library]


def pickle_of(release, name):
    return next(stored for stored in PICKLES if stored.path == folder_of(release) / name)


def runnable(things, environment=None):
    """Those that need no package, or for an environment those that need some of its packages."""
    if environment is None:
        return [stored for stored in things if not stored.needs]
    return [stored for stored in things if stored.needs and stored.needs <= PACKAGES[environment]]


def assert_stand_ins_answer(things):
    """Not in this process, since unpickling a stand-in changes how imports work."""
    groups = {}
    for stored in things:
        key = (stored.folder, stored.library, stored.is_under_the_librarys_names)
        groups.setdefault(key, []).append(stored)
    assert groups
    for group in groups.values():
        command = [sys.executable, "-c", _ASKING, FIXTURES, *(stored.path for stored in group)]
        said = json.loads(subprocess.check_output(command))
        assert dict(zip(map(str, group), said)) == {str(s): s.answers["says"] for s in group}


_load_all = functools.cache(vb.load_all)


def vocab_of(stored):
    file, name = stored.name.split(":")
    return _load_all(stored.folder / "vocabs" / file)[name]


# The release split these at whitespace, for lack of their tokenizer, and so gave wrong ids.
_NOW_REFUSED = {
    "settings.json": "field_functions field_own.split field_spacy_own keras_analyzer marked_bpe"
    " marked_sentencepiece scikit_preprocessor",
    "steps.json": "keeps_rare missing missing_edit missing_with_model",
}


def assert_splits_text(vocab, stored):
    file, _, name = stored.name.partition(":")
    if name in _NOW_REFUSED.get(file, "").split():
        with pytest.raises(vb.VocabError, match="--tokenizer"):
            ask_about_text(vocab)
        return
    assert ask_about_text(vocab) == stored.answers["text"]


def assert_translates(stored):
    translator, answers = vb.Translator(stored.folder / "onnx" / stored.name), stored.answers
    for options, expected in answers["searches"]:
        assert ask(translator.translate(answers["lines"], **options)) == [
            [[text, tokens, pytest.approx(score, abs=1e-3)] for text, tokens, score in results]
            for results in expected
        ]
    scores = translator.score(answers["lines"], answers["targets"])
    assert scores == [pytest.approx(row, abs=1e-3) for row in answers["scores"]]
