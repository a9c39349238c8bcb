"""The vectors of gensim's KeyedVectors: in the pickle, in a file beside it, or to be computed."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.views import as_list, attributes, entries
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Storage, Tensor, computed_span
from vocabbridge.core.tokens import Token
from vocabbridge.core.wording import short_repr
from vocabbridge.vocabs.kit.id_tables import integer, vectors_of
from vocabbridge.vocabs.kit.reading import NodeView, ReadContext

if TYPE_CHECKING:
    from numpy.typing import NDArray

# gensim 3.3 renamed it.
_VECTORS = ("vectors", "syn0")
_FNV_START, _FNV_PRIME = 2166136261, 16777619


class _MissingError(VocabError):
    """The vectors cannot be had, which leaves the vocabulary whole."""


def read(
    view: NodeView, tokens: Sequence[Token], context: ReadContext, notes: list[Note]
) -> Tensor | None:
    try:
        for name in _VECTORS:
            if stored := _array(view, name, context):
                return vectors_of(stored, len(tokens), notes)
        if view.has("bucket", "min_n", "max_n"):
            return _fasttext_vectors(view, tokens, context, notes)
    except _MissingError as error:
        notes.append(Note("vectors-missing", error.message))
    return None


def _array(view: NodeView, name: str, context: ReadContext) -> Tensor | None:
    inside = as_tensor(view.fields.get(name))
    # A model that was loaded and then pickled whole still lists the arrays that were once apart.
    if inside is not None or name not in (as_list(view.fields.get("__numpys")) or ()):
        return inside
    holders = _attribute_path(context.document.root, view.node)
    if context.path is None or holders is None:
        raise _MissingError(f"its {name} are in a separate file, whose name is not known.")
    is_packed = context.path.endswith((".gz", ".bz2"))
    path = f"{context.path}{holders}.{name}.{'npz' if is_packed else 'npy'}"
    if not os.path.isfile(path):
        file = short_repr(os.path.basename(path))
        raise _MissingError(f"its {name} are in the separate file {file}, which is not beside it.")
    from vocabbridge.containers.output import protect_side_file  # A plain `load` writes nothing.

    protect_side_file(path)
    with prefix_errors(path):
        root = open_document(path).root
        apart = as_tensor(entries(root).get("val") if is_packed else root)
        if apart is None:
            raise VocabError("it is not the array of numbers that gensim saved there.")
    return apart


def _attribute_path(root: object, node: object) -> str | None:
    """How `save` reached the node, such as ".dv". No name in it can lead out of the folder."""
    pending, seen = [("", root)], {id(root)}
    for path, holder in pending:
        if holder is node:
            return path
        held = attributes(holder)
        for name in as_list(held.get("__recursive_saveloads")) or ():
            is_plain = isinstance(name, str) and name.isidentifier()
            if is_plain and name in held and id(held[name]) not in seen:
                seen.add(id(held[name]))
                pending.append((f"{path}.{name}", held[name]))
    return None


def _fasttext_vectors(
    view: NodeView, tokens: Sequence[Token], context: ReadContext, notes: list[Note]
) -> Tensor | None:
    """gensim 4 saves none: each is the mean of the word's own row and those of its n-grams."""
    own = vectors_of(_array(view, "vectors_vocab", context), len(tokens), notes)
    buckets, least, most = (integer(view.fields[name]) for name in ("bucket", "min_n", "max_n"))
    if own is None or buckets == 0:
        return own
    ngrams = _array(view, "vectors_ngrams", context)
    words = [token for token in tokens if isinstance(token, str)]
    fits = len(words) == len(tokens) and view.fields.get("compatible_hash") is True
    if not fits or ngrams is None or ngrams.shape != (buckets, own.shape[1]):
        raise _MissingError("its FastText vectors cannot be computed from what it stores.")
    lengths = range(least or 0, (most or 0) + 1)
    ngram_rows = functools.cache(ngrams.array)

    def make(start: int, stop: int) -> bytes:
        rows = own.rows(start, stop).array().astype("<f4")
        for row, word in zip(rows, words[start:stop]):
            _average_with(row, ngram_rows(), list(_ngram_hashes(word, lengths)))
        return rows.tobytes()

    return Tensor(Storage("float32", computed_span("float32", own.shape, make)), own.shape)


def _average_with(row: NDArray[Any], table: NDArray[Any], hashes: list[int]) -> None:
    for number in hashes:  # One at a time, which rounds as gensim does.
        row += table[number % len(table)]
    row /= len(hashes) + 1


def _ngram_hashes(word: str, lengths: range) -> Iterator[int]:
    """fastText's FNV-1a of each n-gram of <word>, which takes the bytes for signed."""
    characters = [memoryview(c.encode(errors="surrogatepass")).cast("b") for c in f"<{word}>"]
    for start in range(len(characters)):
        number = _FNV_START
        for length, character in enumerate(characters[start : start + lengths.stop - 1], 1):
            for byte in character:
                number = ((number ^ byte) * _FNV_PRIME) & 0xFFFFFFFF
            is_bare_bracket = length == 1 and start in (0, len(characters) - 1)
            if length in lengths and not is_bare_bracket:
                yield number
