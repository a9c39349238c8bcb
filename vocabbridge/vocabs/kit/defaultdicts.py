"""The id that a `defaultdict` gives an unknown word, read from its factory without calling it."""

from __future__ import annotations

from typing import Any

from vocabbridge.containers.pickles.records import Name, Record, call
from vocabbridge.containers.pickles.views import as_list, as_table, callee_path, class_path, name_of
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.vocabs.kit.id_tables import integer
from vocabbridge.vocabs.kit.refusals import unknown_behaviour


def is_defaultdict(node: Any) -> bool:
    return class_path(node) == "collections.defaultdict"


def factory_of(node: Any) -> Any:
    return node.args[0] if is_defaultdict(node) and node.args else None


def default_id(node: Any) -> int | None:
    """The factory's constant, or None if there is no factory or the file does not show it."""
    factory = factory_of(node)
    if name_of(factory) == "builtins.int" or name_of(factory).endswith("._default_unk_index"):
        return 0
    if class_path(factory) == "functools.partial":
        state = as_list(factory.state) or ()
        arguments = as_list(state[1]) if len(state) > 1 else None
        if arguments and name_of(state[0]) == "builtins.int":
            return integer(arguments[0])
    if callee_path(factory).endswith(("._create_function", "._make_function")) and factory.args:
        return _constant_of(factory.args[0])
    return None


def note_unread_factory(node: Any, unk_id: int | None, notes: list[Note]) -> None:
    if factory_of(node) is not None and default_id(node) is None:
        message = (
            "its table asks a function for the id of an unknown word, and that was not run. Here"
            f" an unknown word {unknown_behaviour(unk_id)}."
        )
        notes.append(Note("unknown-not-read", message))


def _constant_of(code: Any) -> int | None:
    """What a `lambda: 3` that dill stored returns: its one constant, if it uses no name."""
    tuples = [part for part in code.args if type(part) is tuple] if type(code) is Record else []
    if not tuples or any(tuples[1:]):
        return None
    constants = [constant for constant in tuples[0] if constant is not None]
    return integer(constants[0]) if len(constants) == 1 else None


def constant_factory(index: int) -> Record:
    """A factory that every Python can unpickle, as a lambda is not."""
    integer_type = Name("__builtin__", "int")
    return call("functools.partial", integer_type, state=(integer_type, (index,), {}, None))


def table_to_records(vocab: Vocab) -> Any:
    """The token-to-id table as a mapping that gives an unknown word its id by itself."""
    table = as_table(id_table(vocab))
    if vocab.unk_id is None:
        return table
    return call("collections.defaultdict", constant_factory(vocab.unk_id), table=table)
