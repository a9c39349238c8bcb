"""What `inspect --layers` adds to the report on a file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from vocabbridge.containers.document import ARCHIVES, Document
from vocabbridge.core.errors import VocabError

_NOT_IN_SHAPES = (
    "  These come from shapes and names. Take from the code what those do not show: batch_first,",
    "  dropout, padding_idx, a number of heads, and a convolution's stride, padding and groups.",
)


def report_layers(document: Document) -> dict[str, Any]:
    from vocabbridge.checkpoints.layer_tree import class_sources, describe_layers

    if document.container in ARCHIVES:
        raise VocabError("--layers takes one file.", "give the file with the model's weights.")
    return {"layers": describe_layers(document.root), "sources": class_sources(document.root)}


def layer_lines(report: dict[str, Any]) -> Iterator[str]:
    yield from ("", "layers" if report["layers"] else "layers: none, as it holds no weights")
    # The names of the modules above the current one.
    above: list[str] = []
    for layer in report["layers"]:
        while above and not (above[-1] == "" or layer["name"].startswith(f"{above[-1]}.")):
            above.pop()
        parent = f"{above[-1]}." if above and above[-1] and not layer["is_inferred"] else ""
        indent = "  " * (1 if layer["is_inferred"] else len(above) + 1)
        heading = filter(None, (layer["name"].removeprefix(parent), _constructor(layer)))
        yield indent + ": ".join(heading)
        yield from (f"{indent}  {name} = {v!r}" for name, v in layer["attributes"].items())
        for name, shape in layer["tensors"].items() if not layer["arguments"] else ():
            yield f"{indent}  {name} = tensor ({' x '.join(map(str, shape)) or 'scalar'})"
        above += [] if layer["is_inferred"] else [layer["name"]]
    if any(layer["is_inferred"] and layer["class"] for layer in report["layers"]):
        yield from _NOT_IN_SHAPES
    for path, source in report["sources"].items():
        yield from ("", f"the stored source of {path}")
        yield from (f"  {line}".rstrip() for line in source.expandtabs(4).splitlines())


def _constructor(layer: dict[str, Any]) -> str:
    name = layer["class"] or ""
    arguments = ", ".join(f"{key}={value!r}" for key, value in layer["arguments"].items())
    return f"{name}({arguments})" if name.startswith("nn.") else name
