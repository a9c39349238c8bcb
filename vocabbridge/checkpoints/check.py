"""Compare the rows of a checkpoint's embedding and output tensors with its vocabularies."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from vocabbridge.checkpoints.files import FilePath, Vocabs
from vocabbridge.checkpoints.layer_names import (
    feature_number,
    is_bias,
    is_word_output,
    layer_of,
    names_words,
    owner_of,
    role_of,
    side_of,
    side_of_weight,
)
from vocabbridge.checkpoints.migration.table import folder_layouts
from vocabbridge.checkpoints.model_folders import model_folder
from vocabbridge.checkpoints.size_causes import evident_cause, is_near
from vocabbridge.checkpoints.weights import Weight, find_weights
from vocabbridge.containers.opening import open_document, open_folder
from vocabbridge.core.bundle import Bundle, as_bundle, choose
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, printable
from vocabbridge.vocabs.load import open_for, read_bundle
from vocabbridge.vocabs.search import find_vocabs

ORDER_UNPROVEN = Note(
    "order-unproven",
    "equal sizes do not prove equal order: another vocabulary of the same size would pass too.",
    "info",
)


def check(
    checkpoint: FilePath,
    vocab: Vocabs | None = None,
    *,
    name: str | None = None,
    encoding: str | None = None,
) -> list[Note]:
    """Compare a model's tensors with `vocab`, or else with the vocabularies stored beside them.

    `checkpoint` is a file, or a folder such as those that `migrate` writes. `vocab` is a `Vocab`,
    several by name, or a file. `name` picks one, or says which a lone one is (such as `tgt`).
    `encoding` is that of text and of Python 2 strings. A note has the level `warning` if and only
    if something does not fit.
    """
    if isinstance(vocab, (str, os.PathLike)):
        vocab = read_to_compare(vocab, None, encoding)
    return compare(checkpoint, None if vocab is None else as_bundle(vocab), name, encoding).notes


def read_to_compare(path: FilePath, format: str | None, encoding: str | None) -> Bundle:
    """A file's vocabularies, even those in doubt: a model's size may be what settles the doubt."""
    with prefix_errors(path):
        return read_bundle(open_for(path, format, encoding), os.fspath(path), format)


class CheckResult(NamedTuple):
    notes: list[Note]
    # The model's rows and the vocabulary, by the name of each one that has to be found again.
    misfits: dict[str, tuple[int, Vocab]]


def compare(
    checkpoint: FilePath, given: Bundle | None, name: str | None, encoding: str | None
) -> CheckResult:
    with prefix_errors(checkpoint):
        model = _open_model(checkpoint, encoding)
        if not model.layers:
            raise VocabError(
                "it holds no embedding or output tensor.", "give the file with the model's weights."
            )
        bundle = model.vocabs if given is None else given
        if not bundle:
            raise VocabError("it holds no vocabulary.", "give one with --vocab FILE.")
        vocabs = dict(bundle)
        if name is not None and given is not None and len(given) == 1:
            # The stored ones still tell which tensors are another vocabulary's.
            stored = model.vocabs if name in model.vocabs else {}
            vocabs = {**stored, name: choose(given, None)}
        elif name is not None:
            choose(bundle, name)
    comparison = _Comparison(model, vocabs)
    notes = [note for each in ([name] if name else vocabs) for note in comparison.notes_on(each)]
    reading = [note._replace(level="info") for note in bundle.notes if note.level != "info"]
    notes = [*reading, *notes, *comparison.notes_on_the_rest(), ORDER_UNPROVEN]
    return CheckResult(notes, comparison.misfits)


def embedding_rows(checkpoint: FilePath) -> dict[int, str]:
    """Each number of rows that the model's vocabulary may have, with a tensor that has it."""
    with prefix_errors(checkpoint):
        layers = [weight for weight in _open_model(checkpoint, None).layers if not is_bias(weight)]
        if not layers:
            raise VocabError("it holds no embedding.", "give the file with the model's weights.")
    tables = [w for w in layers if role_of(w) == "embedding"] or [max(layers, key=_rows)]
    # A much smaller one is for labels or features.
    least = max(map(_rows, tables)) // 10
    return {_rows(weight): weight.name for weight in reversed(tables) if _rows(weight) >= least}


class _Model(NamedTuple):
    # Those that may have a row for each token.
    layers: list[Weight]
    vocabs: Bundle
    # The layers that are known to be a vocabulary's, by its name.
    tables: Mapping[str, list[Weight]] = {}
    # The number of rows that every table is filled up to, if there is one.
    padded_to: int | None = None


def _open_model(checkpoint: FilePath, encoding: str | None) -> _Model:
    if not os.path.isdir(checkpoint):
        document = open_document(checkpoint, encoding)
        findings = find_vocabs(document)
        weights = find_weights(document.root, findings.places)
        return _Model(list(filter(_may_have_token_rows, weights)), findings.bundle)
    folder = model_folder(open_folder(checkpoint, encoding))
    if folder is None:
        raise VocabError(
            f"it is a folder, and holds no model for {', '.join(folder_layouts())}.",
            "give the file with the model's weights.",
        )
    folder.layout.refuse_damage(folder.document)
    weights, vocabs = folder.weights(), folder.vocabs()
    tables = folder.tables(weights, vocabs)
    if not tables or not all(tables.values()):  # Such as a model of another architecture
        return _Model(list(filter(_may_have_token_rows, weights)), vocabs)
    padded_to = max(map(len, vocabs.values())) if folder.layout.has_one_size else None
    return _Model([weight for own in tables.values() for weight in own], vocabs, tables, padded_to)


def _may_have_token_rows(weight: Weight) -> bool:
    is_layer = len(weight.shape) == 2 or (len(weight.shape) == 1 and is_bias(weight))
    return weight.part == "model" and is_layer and _rows(weight) > 1 and role_of(weight) != "inner"


def _rows(weight: Weight) -> int:
    return math.prod(weight.shape) if is_bias(weight) else weight.shape[0]


class _Comparison:
    def __init__(self, model: _Model, vocabs: Mapping[str, Vocab]) -> None:
        layers = model.layers
        self._model = model
        self._vocabs = vocabs
        self._layers = layers
        self._embeddings = [weight for weight in layers if role_of(weight) == "embedding"]
        # Whatever its name, the last layer gives the model's answer.
        last = layer_of(layers[-1])
        self._tables = [w for w in layers if role_of(w) != "unknown" or layer_of(w) == last]
        self._compared: set[Weight] = set()
        self.misfits: dict[str, tuple[int, Vocab]] = {}

    def notes_on(self, name: str) -> Iterator[Note]:
        vocab = self._vocabs[name]
        tokens = counted(len(vocab), "token")
        own = self._own_name(name)
        weights = (
            self._model.tables.get(own) or self._find_by_name(name) or self._find_by_size(name)
        )
        self._compared.update(weights)
        for weight in weights:
            if _rows(weight) == len(vocab):
                yield Note("size-fits", f"{weight} fits the {tokens}.", "info", name)
            elif _rows(weight) == self._model.padded_to and self._has_own_size(own, vocab):
                fact = f"{weight} fits the {tokens}, and is filled up to the other side's size."
                yield Note("size-fits", fact, "info", name)
            else:
                fact = f"{weight} has {_rows(weight):,} rows for {tokens}"
                swap = self._describe_swap(name)
                if swap is None:
                    self.misfits.setdefault(name, (_rows(weight), vocab))
                cause = swap or evident_cause(_rows(weight), vocab)
                why = f"Likely cause: {cause}." if cause else "Nothing in the two shows why."
                yield Note("size-mismatch", f"{fact}. {why}", "warning", name)
        if not weights:
            yield Note("no-tensor", f"no tensor was found for its {tokens}.", "info", name)

    def _own_name(self, name: str) -> str:
        """What the model calls a given vocabulary, going by its name's side or else by its size."""
        names = list(self._model.tables)
        if name in names or not names:
            return name
        if names_words(name):
            return next((own for own in names if side_of(own) == side_of(name)), names[0])
        return next((own for own in names if self._has_own_size(own, self._vocabs[name])), name)

    def _has_own_size(self, own: str, vocab: Vocab) -> bool:
        return own in self._model.vocabs and len(self._model.vocabs[own]) == len(vocab)

    def notes_on_the_rest(self) -> Iterator[Note]:
        for weight in self._layers:
            if (
                role_of(weight) != "unknown"
                and not is_bias(weight)
                and weight not in self._compared
            ):
                yield Note("not-compared", f"{weight} was compared with no vocabulary.", "info")

    def _find_by_name(self, name: str) -> list[Weight]:
        """The tables of the vocabulary's side of a translation model."""
        named = [weight for weight in self._layers if owner_of(weight, self._vocabs) == name]
        if not any(weight in self._embeddings for weight in named):
            return []
        size = len(self._vocabs[name])
        unnamed = [w for w in self._tables if role_of(w) == "unknown" and side_of(name) == "target"]
        return [
            weight
            for weight in self._tables
            if (weight in named and self._is_for_words(weight))
            or (weight in unnamed and (_rows(weight) == size or is_near(_rows(weight), size)))
        ]

    def _is_for_words(self, weight: Weight) -> bool:
        """Whether its name shows it to be a table, and it is no tagger's layer of classes."""
        if role_of(weight) != "output" or is_word_output(weight):
            return role_of(weight) != "unknown"
        rows = _rows(weight)
        sizes = [_rows(w) for w in self._embeddings if side_of_weight(w) == "target"]
        if side_of(weight.name) == "target":  # A decoder is far more likely to score words.
            return any(2 * rows > size for size in sizes)
        return any(rows >= size or is_near(rows, size) for size in sizes)

    def _find_by_size(self, name: str) -> list[Weight]:
        size = len(self._vocabs[name])
        taken = {len(vocab) for vocab in self._vocabs.values()} - {size}
        free = [weight for weight in self._layers if _rows(weight) not in taken]
        embeddings = [weight for weight in self._embeddings if weight in free]
        fitting = [weight for weight in free if _rows(weight) == size]
        # A hidden layer may have this size by chance, so unmatched embeddings come first.
        if fitting and (not embeddings or any(weight in self._tables for weight in fitting)):
            return [w for w in free if w in fitting or self._was_meant_to_fit(w, fitting)]
        if embeddings or len(free) == len(self._layers):
            return _nearest_in_size(embeddings or _likely_tables(free), size)
        # The others have their tables. This one may be a set of labels, or have no tensor at all.
        return [w for w in free if w in self._tables and is_near(_rows(w), size)]

    def _was_meant_to_fit(self, weight: Weight, fitting: list[Weight]) -> bool:
        if weight not in self._tables or feature_number(weight):
            return False
        # A translation model's other side has its own vocabulary, often of nearly the same size.
        if set(map(side_of_weight, self._embeddings)) >= {"source", "target"}:
            on_target = [w for w in (weight, *fitting) if side_of_weight(w) == "target"]
            return weight in on_target and len(on_target) > 1 and self._is_for_words(weight)
        has_one_table = len(set(map(_rows, self._embeddings))) <= 1
        return has_one_table and is_near(_rows(weight), _rows(fitting[0]))

    def _describe_swap(self, name: str) -> str | None:
        """The cause, if a vocabulary fits the other side of the model."""
        side, size = side_of(name), len(self._vocabs[name])
        others = [vocab for other, vocab in self._vocabs.items() if other != name]
        if any(vocab is self._vocabs[name] for vocab in others):  # One, shared by both sides
            return None
        tokens = self._vocabs[name].tokens
        if any(len(vocab) == size and vocab.tokens != tokens for vocab in others):
            return None  # The other side has its own vocabulary, and the equal size is chance.
        for weight in self._embeddings:
            is_opposite = side and side_of_weight(weight) not in (side, None)
            if is_opposite and _rows(weight) == size and not feature_number(weight):
                return f"source and target are swapped, since {printable(name)} fits {weight}"
        return None


def _likely_tables(layers: list[Weight]) -> list[Weight]:
    """Where no name says `embedding`: the output layers, or else the tallest of the matrices."""
    outputs = [weight for weight in layers if role_of(weight) == "output"]
    tallest = max(map(_rows, layers), default=0)
    return outputs or [weight for weight in layers if _rows(weight) == tallest]


def _nearest_in_size(tables: list[Weight], size: int) -> list[Weight]:
    rows = min(map(_rows, tables), key=lambda rows: abs(rows - size), default=0)
    return [weight for weight in tables if _rows(weight) == rows]
