"""What programs are written against. What is pinned may be added to, and never changed."""

import ast
import subprocess
import sys

import pytest

import vocabbridge as vb
from tests.interface import note_codes, pin
from tests.locations import FIXTURES

HEAVY = {"numpy", "rich", "safetensors", "torch", "torchtext", "mxnet", "gluonnlp"}


@pytest.fixture(scope="module")
def current():
    return pin.current()


def test_nothing_pinned_is_lost(current):
    assert pin.lost(pin.pinned(), current) == []


def test_everything_public_is_pinned(current):
    assert set(current) - set(pin.pinned()) == set(), "run: python -m tests.interface"


def test_every_json_output_is_pinned(current):
    offering = {line.split()[1] for line in current if line.endswith(" --json")}
    assert offering == {line.split()[1] for line in current if line.startswith("json ")}


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        ("f(a, *, b=1)", "f(a, c=2, *, d=3, b=1)", True),
        ("f(a, *, b=1)", "f(a, *, b=1, c)", False),
        ("f(a, *, b=1)", "f(a, *, b=2)", False),
        ("f(a, *, b=1)", "g(a, *, b=1)", False),
        ("f(a, b=1)", "f(a, c=2, b=1)", False),
        ("f(a, b=1)", "f(a, *, b=1)", False),
        ("f(*rest)", "f(a=1, *rest)", False),
        ("vocabbridge migrate --to a|b", "vocabbridge migrate --to a|c|b", True),
        ("vocabbridge migrate --to a|b", "vocabbridge migrate --to a|c", False),
        ("vocabbridge diff --json", "vocabbridge diff --name", False),
        ("note gaps", "note gap", False),
    ],
)
def test_a_pinned_line_stays_and_may_only_be_extended(old, new, holds):
    assert pin.lost([old], [new]) == ([] if holds else [old])
    assert pin.merged(["first", old], ["first", new]) == ["first", new, old]


def test_every_kind_of_error_has_a_public_name():
    bases = {
        node.name: set(map(ast.unparse, node.bases))
        for tree in note_codes.modules().values()
        for node in tree.body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    }
    public = {name for name in vb.__all__ if name.endswith("Error")}
    assert {name for name in bases if bases[name] & public} == public - {"VocabError"}


def test_results_and_warnings_are_of_the_public_classes(tmp_path):
    vocab = vb.Vocab(["a"])
    assert type(vb.diff(vocab, vocab)) is vb.Diff
    assert type(vocab.coverage({"a": [1.0]})) is vb.Coverage
    path = tmp_path / "vectors.txt"
    path.write_text("a 1 2\nb 3 4\na 5 6\n")
    with pytest.warns(vb.VocabWarning):
        vb.load_vectors(path)
    path.write_text("a 1 2\nb 3 x\n")
    with pytest.raises(vb.NotANumberError):
        vb.load_vectors(path)


def test_the_package_offers_only_its_public_names():
    assert set(dir(vb)) == {*vb.__all__, "__version__"}
    with pytest.raises(AttributeError):
        vb.Tensor  # noqa: B018


@pytest.mark.parametrize(
    "program",
    ["import vocabbridge", "import vocabbridge as vb; vb.load(sys.argv[1]).encode(['the'])"],
)
def test_importing_and_looking_up_load_nothing_heavy(program):
    path = FIXTURES / "torchtext-0.6.0" / "vectors.pt"
    command = [sys.executable, "-c", f"import sys; {program}; print(*sys.modules)", path]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "vocabbridge" in loaded
    assert not loaded & HEAVY
