"""A folder that holds a model, read by the layout of the `migrate` target that it fits."""

from __future__ import annotations

import re
from functools import partial
from typing import NamedTuple

from vocabbridge.checkpoints.layer_names import side_of
from vocabbridge.checkpoints.migration.contract import FolderLayout
from vocabbridge.checkpoints.migration.table import folder_layouts
from vocabbridge.checkpoints.weights import Weight, find_weights
from vocabbridge.containers.archives import Archive
from vocabbridge.containers.document import ARCHIVES, Document
from vocabbridge.containers.opening import read_document
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import prefix_errors
from vocabbridge.core.span import Span
from vocabbridge.core.wording import printable
from vocabbridge.vocabs.load import read_bundle


class ModelFolder(NamedTuple):
    # As `migrate --to` names it.
    target: str
    layout: FolderLayout
    document: Document

    def files(self, pattern: str) -> list[str]:
        return list(filter(re.compile(pattern).fullmatch, self.document.root.names))

    def weights(self) -> list[Weight]:
        weights, read = [], self.layout.read_weights or _stored_weights
        for name in self.files(self.layout.weight_files):
            with prefix_errors(printable(name)):
                weights += read(name, self.document.root.span(name))
        return weights

    def vocabs(self) -> Bundle:
        """Those that `load_all` finds in the model's own files."""
        whole = self.document.root
        own = [(name, partial(whole.span, name)) for name in self.files(self.layout.vocab_files)]
        if not own:
            return Bundle({})
        return read_bundle(self.document._replace(root=Archive(own, whole.encoding)))

    def tables(self, weights: list[Weight], vocabs: Bundle) -> dict[str, list[Weight]]:
        """The tensors that are known to have a row for each token, by the vocabulary's name."""
        sources = [name for name in vocabs if side_of(name) != "target"]
        patterns = {name: [self.layout.source_tables.format(n)] for n, name in enumerate(sources)}
        # A vocabulary that both sides share may be stored once.
        for name in [name for name in vocabs if name not in sources] or sources[:1]:
            patterns.setdefault(name, []).append(self.layout.target_tables)
        return {
            name: [weight for weight in weights if re.fullmatch("|".join(own), weight.name)]
            for name, own in patterns.items()
        }


def model_folder(document: Document) -> ModelFolder | None:
    """A folder, or a zip or tar of its files, in the first layout whose weights it has."""
    layouts = folder_layouts() if document.container in ARCHIVES else {}
    folders = (ModelFolder(target, layout, document) for target, layout in layouts.items())
    return next((folder for folder in folders if folder.files(folder.layout.weight_files)), None)


def _stored_weights(name: str, span: Span) -> list[Weight]:
    return find_weights(read_document(span).root)
