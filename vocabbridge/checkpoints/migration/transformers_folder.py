"""The folder that Hugging Face transformers loads with its stock classes, whatever the source."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from vocabbridge.checkpoints.migration.contract import Request
from vocabbridge.containers import safetensors_file
from vocabbridge.containers.output import replacing_folder
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.wording import printable

WEIGHTS = "model.safetensors"

_README = """\
# {title}

Written by vocabbridge for Hugging Face transformers. Every token has the id that it had.
Run this in the folder:

```python
{example}
```
"""


def as_json(settings: Mapping[str, Any]) -> bytes:
    return f"{json.dumps(settings, indent=2)}\n".encode()


def readme(title: str, example: str, *paragraphs: str) -> bytes:
    return "\n".join([_README.format(title=title, example=example), *paragraphs]).encode()


def write(
    request: Request, weights: Mapping[str, Mapping[str, Tensor]], files: Mapping[str, bytes]
) -> None:
    """`weights` has the tensors of each safetensors file, and `files` has all the others."""
    with replacing_folder(request.destination) as folder:
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
        for name, tensors in weights.items():
            with open(folder / name, "wb") as file:
                progress = request.progress if name == WEIGHTS else None
                safetensors_file.write(tensors, {"format": "pt"}, file, progress)


def loading_note(model_class: str, request: Request) -> Note:
    call = f"transformers.{model_class}.from_pretrained({str(request.destination)!r})"
    message = f"its README.md has an example. To load it, run: {call}"
    return Note("loading-command", printable(message), "info")
