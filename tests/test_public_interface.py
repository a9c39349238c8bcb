"""What programs are written against. `test_reference.py` holds the rest to the manual."""

import ast
import subprocess
import sys

import pytest

import vocabbridge as vb
from tests.interface import json_keys, note_codes, signatures
from tests.locations import FIXTURES, ROOT

FLAGS = ROOT / "tests" / "interface" / "flags.txt"
HEAVY = {"numpy", "rich", "safetensors", "torch", "torchtext", "mxnet", "gluonnlp"}


def test_the_commands_have_the_flags_of_the_snapshot():
    """A flag is part of the released interface, so it changes only on purpose."""
    assert list(signatures.command_interface()) == FLAGS.read_text("utf-8").splitlines()


def test_the_reference_covers_every_json_output():
    offering = {line.split()[1] for line in signatures.command_interface() if " --json" in line}
    assert offering == {line.split()[1] for line in json_keys.lines()}


def test_pickles_name_each_public_class_in_the_package():
    classes = [value for name in vb.__all__ if isinstance(value := getattr(vb, name), type)]
    assert {kind.__module__ for kind in classes} == {"vocabbridge"}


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
