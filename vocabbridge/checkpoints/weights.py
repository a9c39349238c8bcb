"""Every tensor in a checkpoint, with its name. None of their values is read."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple

from vocabbridge.checkpoints import torch_objects
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.pickles.views import as_table
from vocabbridge.containers.pickles.walking import SCALARS, children
from vocabbridge.containers.safetensors_file import OpaqueTensor
from vocabbridge.containers.torch_reading import declared_shape
from vocabbridge.core import limits
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.vocab import Vocab, constructor_arguments
from vocabbridge.core.wording import printable
from vocabbridge.vocabs.kit.reading import StoredAt

# `attribute` is a tensor that an object holds outside any state dict.
WeightOwner = Literal["model", "optimizer", "vocabulary", "attribute"]

_OPTIMIZER_KEY = re.compile(r"(?i)optim(i[sz]ers?)?(?![a-z])|exp_avg|momentum_buffer")


class Weight:
    """A tensor under one of its names. Weights compare by identity."""

    def __init__(self, holder: str, key: str, node: Any, part: WeightOwner) -> None:
        # The dotted path of the dict, list or model that holds it, and its name there.
        self.holder = holder
        self.key = key
        self.node = node
        # None for a sparse or quantised tensor, whose elements do not lie in plain rows.
        self.tensor = as_tensor(node)
        self.part = part

    @property
    def name(self) -> str:
        return dotted(self.holder, self.key)

    @property
    def shape(self) -> tuple[int, ...]:
        if isinstance(self.node, OpaqueTensor):
            return self.node.shape
        return declared_shape(self.node) if self.tensor is None else self.tensor.shape

    def __str__(self) -> str:
        sizes = " x ".join(map(str, self.shape)) or "scalar"
        return f"{printable(self.name) or 'the tensor'} ({sizes})"


class Visit(NamedTuple):
    holder: str
    key: str
    node: Any
    part: WeightOwner
    depth: int


def dotted(holder: str, key: str) -> str:
    return f"{holder}.{key}" if holder and key else holder or key


def view_of(tensor: Tensor) -> tuple[object, ...]:
    """Equal for tensors that are one and the same: tied weights."""
    return (tensor.storage, tensor.offset, tensor.shape, tensor.strides)


def find_weights(root: object, places: Collection[StoredAt] = ()) -> list[Weight]:
    """The tensors in file order. `places` are the records that hold a vocabulary."""
    return [
        Weight(visit.holder, visit.key, visit.node, visit.part)
        for visit in visits(root, places)
        if is_tensor(visit.node)
    ]


def visits(root: object, places: Collection[StoredAt] = ()) -> Iterator[Visit]:
    """Each container and object once, and each tensor under every name that they give it."""
    # A home-made class may hold anything beside its tables, and may even be the model.
    holds_vocabulary = {id(place.node) for place in places if not place.is_guessed}
    # The nodes are kept, since an id is unique only while its object lives.
    seen: dict[int, object] = {}
    pending = [Visit("", "", root, "model", 0)]
    while pending:
        visit = pending.pop()
        if is_tensor(visit.node):
            yield visit
        elif id(visit.node) not in seen:
            seen[id(visit.node)] = visit.node
            limits.NESTING.check(visit.depth, "its data is nested too deeply")
            if id(visit.node) in holds_vocabulary:
                visit = visit._replace(part="vocabulary")
            elif torch_objects.optimizer_parts(visit.node):
                visit = visit._replace(part="optimizer")
            yield visit
            pending += reversed(list(_visits_below(visit)))


def vectors_of(vocab: Vocab) -> Tensor | None:
    """A vocabulary's word vectors, unread if they still are."""
    vectors = constructor_arguments(vocab)["vectors"]
    return vectors if vectors is None or type(vectors) is Tensor else Tensor.from_array(vectors)


def is_tensor(node: object) -> bool:
    is_opaque = isinstance(node, OpaqueTensor)
    return is_opaque or torch_objects.is_torch_tensor(node) or as_tensor(node) is not None


def _visits_below(visit: Visit) -> Iterator[Visit]:
    name = dotted(visit.holder, visit.key)
    for key, node, part in _children(visit.node, visit.part):
        if type(node) not in SCALARS:
            if visit.part in ("optimizer", "vocabulary"):
                part = visit.part
            elif _OPTIMIZER_KEY.search(key):
                part = "optimizer"
            yield Visit(name, key, node, part, visit.depth + 1)


def _children(node: Any, part: WeightOwner) -> Iterator[tuple[str, Any, WeightOwner]]:
    if torch_objects.is_module(node):
        for prefix, module in torch_objects.submodules(node):
            yield from (
                (prefix + k, v, "model") for k, v in torch_objects.own_state(module).items()
            )
            others = torch_objects.other_attributes(module)
            yield from ((prefix + k, v, "attribute") for k, v in others.items())
        return
    table, items, named = children(node)
    if table is not None and not SCALARS.issuperset(map(type, table.values)):
        for position, (key, value) in enumerate(zip(table.keys, table.values)):
            yield torch_objects.key_text(key, position), value, part
    if items is not None and not SCALARS.issuperset(map(type, items)):
        yield from ((str(position), item, part) for position, item in enumerate(items))
    for key, value in named.items():
        # A wrapper object may keep a whole state dict in one attribute.
        yield key, value, part if as_table(value) else "attribute"
