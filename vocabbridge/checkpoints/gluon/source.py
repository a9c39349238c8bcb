"""An MXNet parameter file as a source: its layers, and the BERT that they may make up.

`save_parameters` names an array by the attributes that lead to it, as in `decoder.0.weight`.
`collect_params().save` and `export` join the blocks' own prefixes, as in `net0_dense0_weight`.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from vocabbridge.checkpoints.bert.model import Bert
from vocabbridge.checkpoints.gluon.bert import read_bert
from vocabbridge.checkpoints.migration.contract import CheckpointSource, Request
from vocabbridge.checkpoints.migration.tensors import Shapes, wrong_tensors
from vocabbridge.containers.document import Document
from vocabbridge.core.errors import VocabError
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.wording import examples, printable, short_repr

PARAMETER = "Parameter"

_RECURRENT = re.compile(
    r"(?:^|[._])"
    r"((?:_unfused\.\d+\.)?(?:[lr]_cell\.)?(?:[lr]\d+_)?(?:i2h|h2h|h2r)_(?:weight|bias))\Z"
)
_PLAIN = r"(weight|bias|gamma|beta|alpha|(?:running|moving)_(?:mean|var))\Z"
_CELLS = {4: "LSTM", 3: "GRU", 1: "RNN"}
_CELL_PARTS = {
    "i2h_weight": "weight_ih",
    "h2h_weight": "weight_hh",
    "i2h_bias": "bias_ih",
    "h2h_bias": "bias_hh",
    "h2r_weight": "weight_hr",
}
_NORM_PARTS = {"gamma": "weight", "beta": "bias"}


class Layer(NamedTuple):
    block: str
    # The class in `torch.nn`, and the call that makes it, with whatever else would fit.
    kind: str
    call: str
    # For each of its arrays in the file, the name within torch's layer.
    names: dict[str, str]
    # What is missing from it, or does not fit.
    faults: list[str]


class _Group(NamedTuple):
    """The arrays of one block, by the ends of their names."""

    block: str
    # What stands before those ends.
    prefix: str
    tensors: dict[str, Tensor]

    def shape(self, part: str) -> tuple[int, ...]:
        return self.tensors[part].shape if part in self.tensors else ()

    def layer(self, kind: str, call: str, names: Mapping[str, str], expected: Shapes) -> Layer:
        found = {self.prefix + part: tensor for part, tensor in self.tensors.items()}
        wanted = {self.prefix + part: shape for part, shape in expected.items()}
        faults = list(wrong_tensors(found, wanted, "its layer's other tensors"))
        in_file = {self.prefix + part: name for part, name in names.items()}
        return Layer(self.block, kind, call, in_file, faults)

    def unfit(self, fault: str) -> Layer:
        return Layer(self.block, "unknown layer", "", {}, [f"{short_repr(self.block)} {fault}"])


def _find_layers(tensors: Mapping[str, Tensor]) -> list[Layer]:
    """The `torch.nn` layers, in the order of the file. Any other array is a `Parameter`."""
    groups: dict[tuple[str, str], _Group] = {}
    separator = "." if any("." in name for name in tensors) else "_"
    for name, tensor in tensors.items():
        family, part = _family_and_part(name, separator)
        prefix = name.removesuffix(part)
        group = groups.setdefault((prefix, family), _Group(prefix[:-1], prefix, {}))
        group.tensors[part] = tensor
    # A block of the user's own may keep a `bias` beside arrays of any name.
    loose = [name for name, family in groups if family == "other"]
    layers = []
    for (prefix, family), group in groups.items():
        if family == "recurrent":
            layers += _recurrent(group)
        elif family == "norm":
            layers += _norm(group)
        elif family == "weighted" and "weight" in group.tensors:
            layers += _weighted(group)
        elif family == "weighted" and prefix and not any(n.startswith(prefix) for n in loose):
            layers.append(group.unfit(f"has a bias, and lacks {printable(prefix)}weight."))
        elif family == "slope" and len(group.shape("alpha")) == 1:
            call = f"nn.PReLU({group.shape('alpha')[0]})"
            layers.append(Layer(group.block, "PReLU", call, {f"{prefix}alpha": "weight"}, []))
        else:
            layers += _parameters(group)
    return layers


def _family_and_part(name: str, separator: str) -> tuple[str, str]:
    if found := _RECURRENT.search(name):
        return "recurrent", found[1]
    if not (found := re.search(rf"(?:^|[{separator}]){_PLAIN}", name)):
        return "other", ""
    families = {"weight": "weighted", "bias": "weighted", "alpha": "slope"}
    return families.get(found[1], "norm"), found[1]


def _parameters(group: _Group) -> list[Layer]:
    names = {group.prefix + part: tensor.shape for part, tensor in group.tensors.items()}
    return [
        Layer("", PARAMETER, f"nn.Parameter(torch.empty({shape}))", {name: name}, [])
        for name, shape in names.items()
    ]


def _weighted(group: _Group) -> list[Layer]:
    shape, has_bias = group.shape("weight"), "bias" in group.tensors
    if not 2 <= len(shape) <= 5:
        return _parameters(group)
    rows, columns, *kernel = shape
    ending = ")" if has_bias else ", bias=False)"
    if kernel:
        # Both libraries put a transposed convolution's inputs first, and a plain one's outputs.
        kind, sizes = f"Conv{len(kernel)}d", f"{columns}, {rows}"
        outputs = math.prod(group.shape("bias")) if has_bias else rows
        groups = outputs // columns if columns and outputs % columns == 0 else 0
        if outputs != rows and groups and rows % groups == 0:
            kind, sizes, rows = f"ConvTranspose{len(kernel)}d", f"{rows}, {outputs}", outputs
            ending = f", groups={groups})" if groups > 1 else ending
        call = f"nn.{kind}({sizes}, {tuple(kernel)}{ending}"
    else:
        kind, call = _table(group.block, rows, columns, ending, has_bias)
    expected = {part: shape if part == "weight" else (rows,) for part in group.tensors}
    return [group.layer(kind, call, {part: part for part in group.tensors}, expected)]


def _table(block: str, rows: int, columns: int, ending: str, has_bias: bool) -> tuple[str, str]:
    """A matrix without a bias may be either layer, and only its name can tell."""
    embedding, linear = f"nn.Embedding({rows}, {columns})", f"nn.Linear({columns}, {rows}{ending}"
    if has_bias and re.search(r"embedding\d+$", block):  # A tied Dense takes the table's prefix.
        return "Linear", f"{linear}, whose weight is also that of {embedding}"
    if has_bias or re.search(r"dense\d+$", block):
        return "Linear", linear
    if "emb" in block.lower():
        return "Embedding", embedding
    return "Linear", f"{linear} or {embedding}"


def _norm(group: _Group) -> list[Layer]:
    shape = next(iter(group.tensors.values())).shape
    statistics = [part for part in group.tensors if part not in _NORM_PARTS]
    is_alone = len(group.tensors) == 1 and "norm" not in group.block.lower()
    if len(shape) != 1 or (is_alone and not statistics):  # Such as the gamma of ELMo's mixture
        return _parameters(group)
    names = dict(_NORM_PARTS)
    kind, call = "LayerNorm", f"nn.LayerNorm({shape[0]})"
    if statistics:
        stem = statistics[0].partition("_")[0]
        names.update({f"{stem}_mean": "running_mean", f"{stem}_var": "running_var"})
        kind, call = "BatchNorm", f"nn.BatchNorm1d({shape[0]}), or its 2d or 3d"
    return [group.layer(kind, call, names, dict.fromkeys(names, shape))]


def _recurrent(group: _Group) -> list[Layer]:
    if any(len(tensor.shape) > 2 for tensor in group.tensors.values()):  # A convolutional cell
        return _parameters(group)
    cells: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for part, tensor in group.tensors.items():
        stem = re.sub(r"(i2h|h2h|h2r)_\w+$", "", part)
        cells[stem][part.removeprefix(stem)] = tensor
    shapes = {stem: {part: t.shape for part, t in cell.items()} for stem, cell in cells.items()}
    if set(cells) == {"l_cell.", "r_cell."} and shapes["l_cell."] != shapes["r_cell."]:
        # A BidirectionalCell may join two unlike cells, which torch's layers cannot.
        prefixes = {group.prefix + stem: cell for stem, cell in cells.items()}
        return [_stack(_Group(p[:-1], p, cell), [""]) for p, cell in prefixes.items()]
    return [_stack(group, list(cells))]


def _stack(group: _Group, stems: list[str]) -> Layer:
    """A layer, or a lone cell. Each stem, such as `_unfused.1.r_cell.` or `r1_`, is one cell."""
    first = min(stems, key=lambda stem: (_number(stem), "r" in stem))
    into, within, projected = (group.shape(f"{first}{n}_weight") for n in ("i2h", "h2h", "h2r"))
    if len(into) != 2 or len(within) != 2:
        start = printable(group.prefix + first)
        return group.unfit(f"needs the matrices {start}i2h_weight and {start}h2h_weight.")
    rows, outputs = within
    size = projected[-1] if projected else outputs
    kind = _CELLS.get(rows // size) if size and rows % size == 0 else None
    if kind is None or (projected and kind != "LSTM"):
        return group.unfit(f"has an h2h_weight of the shape {within}: no LSTM, GRU or RNN has.")
    numbers = sorted(set(map(_number, stems)))
    # Up to MXNet 1.2, the dropout between two layers took a number too.
    step = 2 if "_unfused" in first and numbers == list(range(0, 2 * len(numbers), 2)) else 1
    is_two_way = any("r" in stem or "_cell" in stem for stem in stems)
    directions = {"l": "", "r": "_reverse"} if is_two_way else {"l": ""}
    is_cell = stems == [""] and not projected
    names, expected = {}, {}
    for layer in range(len(numbers)):
        inputs = outputs * len(directions) if layer else into[1]
        shapes = [(rows, inputs), within, (rows,), (rows,), (outputs, size) if projected else ()]
        for letter, suffix in directions.items():
            stem = re.sub(r"\d+", str(layer * step), re.sub(r"^[lr]|[lr](?=_cell)", letter, first))
            for (part, name), shape in zip(_CELL_PARTS.items(), filter(None, shapes)):
                names[stem + part] = name if is_cell else f"{name}_l{layer}{suffix}"
                expected[stem + part] = shape
    options = {
        f"num_layers={len(numbers)}": len(numbers) > 1,
        "bidirectional=True": is_two_way,
        f"proj_size={outputs}": projected,
    }
    arguments = [str(into[1]), str(size), *(text for text, holds in options.items() if holds)]
    kind = f"{kind}Cell" if is_cell else kind
    return group.layer(kind, f"nn.{kind}({', '.join(arguments)})", names, expected)


def _number(stem: str) -> int:
    found = re.search(r"\d{1,6}", stem)
    return int(found[0]) if found else 0


class Model(NamedTuple):
    # By the file's names, less the marks that an export puts before them.
    tensors: dict[str, Tensor]
    layers: list[Layer]
    bert: Bert | None


def _read(document: Document, request: Request | None) -> Model:
    keys = document.root.keys
    if not all(type(key) is str for key in keys):
        raise VocabError(
            "its arrays have no names, so nothing tells which layer each belongs to.",
            "--to safetensors keeps them by position.",
        )
    names = [re.sub(r"^(arg|aux):", "", key) for key in keys]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise VocabError(f"it has several arrays named {examples(repeated)}.")
    tensors = dict(zip(names, document.root.values))
    return Model(tensors, _find_layers(tensors), read_bert(tensors, request))


def _refusals(model: Model) -> Iterator[str]:
    if not model.tensors:
        yield "it holds no weights."


def _describe(document: Document, model: Model | None) -> dict[str, Any]:
    if model is None:
        return {"architecture": "unknown"}
    if model.bert:
        return model.bert.describe()
    kinds = Counter(layer.kind for layer in model.layers)
    return {"architecture": ", ".join(f"{count} x {kind}" for kind, count in kinds.items())}


SOURCE = CheckpointSource(
    "an MXNet parameter file",
    lambda document: document.container == "mxnet-params",
    _read,
    _describe,
    _refusals,
)
