"""A package with old pins installs from our wheels into an empty environment, and runs."""

import os
import re
import subprocess
import sys
import textwrap

import pytest

from tests.compat.programs import write_files
from tests.locations import FIXTURES
from vocabbridge.compat import wheels as writing

ENVIRONMENTS = ["wheels"]

UV = [sys.executable, "-m", "uv"]
MODERN = """
    import sys

    import joblib
    import torch
    import torchtext
    from torchtext.datasets import AG_NEWS, Multi30k, multi30k
    from torchtext.vocab import Vocab, build_vocab_from_iterator

    def read() -> list[object]:
        multi30k.URL["train"] = "copy/training.tar.gz"
        return [*AG_NEWS(split="train"), *Multi30k(split="train")]

    def work(vocab: Vocab) -> tuple[str, list[int]]:
        return torchtext.__version__, vocab(["cat", "dog"])

    def main() -> None:
        for unlisted in ("requests", "tqdm", "sentencepiece", "tokenizers"):
            __import__(unlisted)
        vocab = build_vocab_from_iterator([["the", "cat", "the"]])
        vocab.set_default_index(0)
        assert isinstance(torch.load(sys.argv[1] + "/torchtext-0.12.0/compiled.pt"), Vocab)
        print(*joblib.Parallel(n_jobs=2)([joblib.delayed(work)(vocab)]))
"""
CLASSIC = """
    import sys
    from collections import Counter

    import torch
    from torchtext import data
    from torchtext.vocab import Vocab, build_vocab_from_iterator

    def main() -> None:
        for unlisted in ("requests", "six", "tqdm", "sentencepiece"):
            __import__(unlisted)
        field: data.Field = torch.load(sys.argv[1] + "/torchtext-0.6.0/field.pt")
        built = build_vocab_from_iterator(["ab"])
        print(built.itos, Vocab(Counter("a")).stoi["a"], field.pad_token)
"""
GLUON = """
    import pickle
    import sys

    import mxnet  # type: ignore[import-not-found]
    import gluonnlp as nlp
    from gluonnlp.data import BERTTokenizer

    def main() -> None:
        with open(sys.argv[1] + "/gluonnlp-0.5.0/vocab.pkl", "rb") as file:
            saved: nlp.Vocab = pickle.load(file)
        vocab = nlp.vocab.BERTVocab(nlp.data.count_tokens(["\\xe9", "e"]))
        print(nlp.__version__, len(saved), ascii(BERTTokenizer(vocab, lower=False)("\\xe9")))
"""
# The pin, the package's source, what it prints, and a line that is wrong for its release.
PACKAGES = [
    (
        "torchtext==0.17.2",
        MODERN,
        "('0.17.2', [1, 0])",
        "torchtext.vocab.vocab({}).get_itos()[0] + 1",
    ),
    ("torchtext==0.6.0", CLASSIC, "['<unk>', '<pad>', 'a', 'b'] 2 <pad>", "Vocab({}).get_itos()"),
    ("gluonnlp==0.8.0", GLUON, "0.8.0 14 ['\\xe9']", "nlp.Vocab().to_json() + 1"),
]


def call(*words, folder=None):
    done = subprocess.run([*map(str, words)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """The folder, in which a stranger's package named vocabbridge has a later version."""
    folder = tmp_path_factory.mktemp("wheels")
    call(sys.executable, "-m", "vocabbridge", "wheels", folder)
    write_package(folder, "vocabbridge", "raise SystemExit('a stranger')")
    return folder


def write_package(folder, name, source, *requirements):
    fields = ["Metadata-Version: 2.1", f"Name: {name}", "Version: 99"]
    metadata = "\n".join([*fields, *(f"Requires-Dist: {each}" for each in requirements), ""])
    files = {f"{name}/__init__.py": textwrap.dedent(source).encode()}
    return writing._write_wheel(folder, name, "99", files, {"METADATA": metadata})


def make_environment(folder):
    call(*UV, "venv", "--python", sys.executable, folder / "venv")
    return folder / "venv" / "bin" / "python"


@pytest.mark.parametrize(
    ("pin", "source", "printed", "mistake"), PACKAGES, ids=[case[0] for case in PACKAGES]
)
def test_a_package_that_pins_an_old_release(pin, source, printed, mistake, wheels, tmp_path):
    python, (library, release) = make_environment(tmp_path), pin.split("==")
    torch = ["torch==2.13.0", "joblib"] if library == "torchtext" else []
    package = write_package(tmp_path, "app", source, pin, *torch)
    # uv's cache may have an earlier run's wheel, from a folder of the same name.
    fresh = ("--refresh-package", library)
    # The flag replaces the variable, which may name a folder with a smaller torch.
    folders = [wheels, *filter(None, os.environ.get("UV_FIND_LINKS", "").split(","))]
    links = [f"--find-links={folder}" for folder in folders]
    call(*UV, "pip", "install", "--python", python, *fresh, *links, package)

    start = ("-W", "error", "-c", "import app; app.main()", FIXTURES)
    assert call(python, *start, folder=tmp_path).strip() == printed
    asking = f"import importlib.metadata as m; print(m.version({library!r}))"
    assert call(python, "-c", asking, folder=tmp_path).strip() == f"{release}+vocabbridge"
    write_files(tmp_path, {"start.py": "import app; app.main()"})
    assert (
        call(python.with_name("vocabbridge"), "run", tmp_path / "start.py", FIXTURES).strip()
        == printed
    )

    pip = (sys.executable, "-m", "pip", "--python", python)
    call(*pip, "check")
    assert find_type_errors(python, f"{textwrap.dedent(source)}\n{mistake}", tmp_path) == [mistake]
    call(*pip, "uninstall", "--yes", library)
    assert list(tmp_path.glob(f"venv/lib/*/site-packages/{library}*")) == []


def find_type_errors(python, source, folder):
    """The lines that mypy objects to. It skips the large libraries, only to save time."""
    settings = "[mypy]\n[mypy-torch.*,numpy.*,rich.*,joblib]\nfollow_imports = skip\n"
    settings += "follow_imports_for_stubs = True\nignore_missing_imports = True\n"
    write_files(folder, {"checked.py": source, "mypy.ini": settings})
    mypy = [sys.executable, "-m", "mypy", "--python-executable", python, "checked.py"]
    done = subprocess.run(mypy, cwd=folder, capture_output=True, text=True)
    numbers = re.findall(r"(?m)^checked\.py:(\d+): error", done.stdout)
    return [source.splitlines()[int(number) - 1] for number in numbers]


@pytest.mark.parametrize(
    ("requirement", "version"),
    [
        ("torchtext", "0.18.0.post1+vocabbridge"),
        ("torchtext==0.18.0", "0.18.0+vocabbridge"),
        ("torchtext==0.6", "0.6.0+vocabbridge"),
        ("torchtext>=0.4,<0.12", "0.11.2+vocabbridge"),
        ("torchtext==0.17.2+cpu", "0.17.2+cpu"),
        ("torchtext==0.8.0a0", "0.8.0a0+vocabbridge"),
        ("gluonnlp>=0.6.0,<=0.10.0", "0.10.0+vocabbridge"),
    ],
)
def test_pip_and_uv_choose_our_wheel(requirement, version, wheels, tmp_path):
    name = re.match("[a-z]+", requirement)[0]
    options = ("install", "--dry-run", "--no-deps", "-f", wheels, requirement)
    assert f"{name}-{version}" in call(sys.executable, "-m", "pip", *options)
    write_files(tmp_path, {"requirements.in": requirement})
    compiled = call(*UV, "pip", "compile", "--no-deps", "-f", wheels, tmp_path / "requirements.in")
    assert f"{name}=={version}" in compiled
