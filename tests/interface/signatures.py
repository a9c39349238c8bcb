"""The names in `vocabbridge`, the commands with their flags, and the formats."""

import argparse
import inspect

import vocabbridge as vb
from vocabbridge.cli import commands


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
        if isinstance(value, type) and issubclass(value, BaseException):
            yield from (f"{name} subclasses {base.__name__}" for base in value.__mro__[1:-3])
        # A warning has only its built-in constructor, which shows no signature.
        if value is not vb.VocabWarning:
            yield f"{name}{signature(value)}"
        if isinstance(value, type):
            yield from members(name, value)
    yield f"compat.install{signature(vb.compat.install)}"
    vocab = vb.Vocab(["a"])
    yield from members("diff(...)", type(vb.diff(vocab, vocab)))
    yield from members("Vocab.coverage(...)", type(vocab.coverage({"a": [1.0]})))


def command_interface():
    """A line for each command, with its flags."""
    for name in commands.COMMANDS:
        parser = commands.parser(name)
        (chooser,) = (a for a in parser._actions if isinstance(a, argparse._SubParsersAction))
        flags = [
            flag for each in chooser.choices[name]._actions[1:] for flag in each.option_strings
        ]
        yield " ".join(["vocabbridge", name, *sorted(flags)])
