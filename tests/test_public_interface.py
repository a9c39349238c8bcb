"""What programs are written against. What is pinned may be added to, and never changed."""

import argparse
import inspect
import subprocess
import sys

import pytest

import vocabbridge as vb
from tests.locations import FIXTURES, ROOT
from vocabbridge.cli import main
from vocabbridge.formats.table import FORMATS

HEAVY = {"numpy", "rich", "safetensors", "torch", "torchtext", "mxnet", "gluonnlp"}


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([p.replace(annotation=p.empty) for p in parameters])


def members(name, kind):
    for member in sorted({*vars(kind), *getattr(kind, "__dataclass_fields__", ())}):
        if not member.startswith("_"):
            value = getattr(kind, member, None)
            yield f"{name}.{member}{signature(value) if callable(value) else ''}"


def python_interface():
    for name in vb.__all__:
        value = getattr(vb, name)
        yield f"{name}{signature(value)}"
        if isinstance(value, type):
            yield from members(name, value)
    yield f"compat.install{signature(vb.compat.install)}"
    vocab = vb.Vocab(["a"])
    yield from members("diff(...)", type(vb.diff(vocab, vocab)))
    yield from members("Vocab.coverage(...)", type(vocab.coverage({"a": [1.0]})))


def command_interface():
    for name in main._COMMANDS:
        parser = main._parser([name])
        (commands,) = (a for a in parser._actions if isinstance(a, argparse._SubParsersAction))
        for action in commands.choices[name]._actions[1:]:
            choices = f" {'|'.join(action.choices)}" if action.choices else ""
            yield f"vocabbridge {name} {' '.join(action.option_strings) or action.dest}{choices}"
    yield from (f"format {format.name}" for format in FORMATS)


def test_names_signatures_and_flags_are_those_pinned():
    pinned = (ROOT / "tests" / "public_interface.txt").read_text("utf-8").splitlines()
    assert [*python_interface(), *command_interface()] == pinned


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
