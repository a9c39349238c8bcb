"""An eole folder as one document, so that its weights, vocabulary and optimizer move together."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any, NamedTuple

from vocabbridge.checkpoints.files import FilePath, Progress, no_progress
from vocabbridge.checkpoints.model_folders import model_folder
from vocabbridge.checkpoints.remapping import write_remapped
from vocabbridge.containers import json_file
from vocabbridge.containers.document import Document
from vocabbridge.containers.opening import open_document, open_folder
from vocabbridge.containers.output import replacing_folder
from vocabbridge.containers.pickles.records import Table
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.wording import examples

_OPTIMIZER = "optimizer.pt"
# The order of eole's parameters, by which its optimizer numbers them. The other layers come first.
_LAST_LAYERS = ("src_emb", "tgt_emb", "generator", "estimator")


class EoleFolder(NamedTuple):
    path: Path
    # The files that can change, by name.
    files: dict[str, Document]
    # Every tensor by its name, and the other files' contents by theirs.
    document: Document


def read(path: FilePath) -> EoleFolder:
    folder, files = Path(path), {}
    model = model_folder(open_folder(path, None))
    if model is None or model.target != "eole":
        raise VocabError(
            "it is a folder, and not one of eole's.",
            "remap the checkpoint in it, or the one that it was migrated from.",
        )
    eole = model.layout
    containers = {eole.weight_files: "safetensors", eole.vocab_files: "json", _OPTIMIZER: "torch"}
    for pattern, container in containers.items():
        for file in map(folder.joinpath, model.files(pattern)):
            with prefix_errors(file):
                files[file.name] = open_document(file)
                if not files[file.name].container.startswith(container):
                    raise VocabError(f"it is not the {container} file that eole writes.")
    parts: dict[str, Any] = {}
    for name, document in files.items():
        if document.container == "safetensors":
            parts.update(zip(document.root.keys, document.root.values))
        else:
            parts[Path(name).stem] = document.root
    names = sorted(parts, key=_place)
    return EoleFolder(folder, files, Document("safetensors", Table(names, map(parts.get, names))))


def _place(name: str) -> int:
    layer = name.partition(".")[0]
    return _LAST_LAYERS.index(layer) if layer in _LAST_LAYERS else -1


def write(folder: EoleFolder, destination: FilePath, progress: Progress) -> list[Note]:
    """Its other files, such as the config and subword models, are copied."""
    parts = dict(zip(folder.document.root.keys, folder.document.root.values))
    others = sorted(path for path in folder.path.iterdir() if path.name not in folder.files)
    with replacing_folder(destination) as result:
        for path in filter(Path.is_file, others):
            shutil.copyfile(path, result / path.name)
        for name, document in folder.files.items():
            with open(result / name, "wb") as file:
                if document.container == "json":
                    json_file.write(document.root, file)
                    continue
                if document.container == "safetensors":
                    document.root.values[:] = map(parts.get, document.root.keys)
                shown_progress = no_progress if name == _OPTIMIZER else progress
                write_remapped.write(document, file, shown_progress, numpy_mode=False)
    if left_out := [path.name for path in others if path.is_dir()]:
        fact = f"the folders inside it ({examples(left_out)}) have the old ids, and are left out."
        return [Note("dropped-folders", fact, "info")]
    return []
