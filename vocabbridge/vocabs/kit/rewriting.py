"""What a format gets when `remap` puts another vocabulary in the place of a stored one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from vocabbridge.containers.pickles.records import Record, Table
from vocabbridge.containers.pickles.views import as_table
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import Setting
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.vocabs.kit.id_tables import as_ids


class Replacement(NamedTuple):
    old: Vocab
    new: Vocab
    notes: list[Note]
    # Updates a dict of attributes that lay beside the tables, going by their names and shapes.
    update_by_shape: Callable[[Table], None]

    def new_name(self, token: Token) -> Token:
        """A special token that is gone passes to the one that has its role now."""
        if token not in self.new:
            for role, special in self.old.specials.items():
                if special == token and role in self.new.specials:
                    return self.new.specials[role]
        return token

    def move_counts(self, node: Any) -> None:
        """Renumber a list or a dict of counts that go by id."""
        size, new_ids = len(self.old), id_table(self.new)
        if type(node) is list and len(node) == size and as_ids(node):
            counts = dict(zip(map(self.new_name, self.old.tokens), node))
            node[:] = [counts.get(token, 0) for token in self.new.tokens]
        elif (held := as_table(node)) and (ids := as_ids(held.keys)) and min(ids) >= 0:
            pairs = ((self.old.tokens[i], n) for i, n in zip(ids, held.values) if i < size)
            named = ((self.new_name(token), count) for token, count in pairs)
            fill(node, {new_ids[token]: count for token, count in named if token in new_ids})

    def store_settings(self, node: Any, attributes: Mapping[str, Setting]) -> None:
        """Give each of the attributes the new value of its setting, where that has changed."""
        changed = {
            name: setting.of(self.new)
            for name, setting in attributes.items()
            if setting.of(self.new) != setting.of(self.old)
        }
        assign(node, changed)


def fill(node: Any, content: Mapping[Any, Any]) -> None:
    """Make the record of any kind of dict hold just `content`."""
    if isinstance(node, dict):
        node.clear()
        node.update(content)
    elif (held := as_table(node)) is not None:
        held.keys, held.values = list(content), list(content.values())


def assign(node: Any, values: Mapping[str, Any]) -> None:
    """Change those of an object's attributes, or of a dict's entries, that it has."""
    state = node.state if type(node) is Record and node.state is not None else node
    if isinstance(state, dict):
        state.update({name: value for name, value in values.items() if name in state})
    elif (held := as_table(state)) is not None:
        for position, key in enumerate(held.keys):
            if isinstance(key, str) and key in values:
                held.values[position] = values[key]
