"""gensim's Dictionary and KeyedVectors, alone or inside a model.

The vectors are in the pickle, in a file beside it, or to be computed.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from vocabbridge.containers import numpy_records
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.opening import open_document
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.tensor import Storage, computed_span
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Tensor, Token, Vocab

if TYPE_CHECKING:
    from numpy.typing import NDArray

# gensim 4 renamed this attribute.
_TOKEN_LISTS = ("index_to_key", "index2word")
# gensim 3.3 renamed this one.
_VECTORS = ("vectors", "syn0")
_FNV_START, _FNV_PRIME = 2166136261, 16777619


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if not view.class_path.startswith("gensim."):
        return None
    if view.has("token2id"):
        return _read_dictionary(view)
    name = next((name for name in _TOKEN_LISTS if view.has(name)), None)
    if name is None:
        return None
    if not kit.as_list(view.fields[name]):
        raise kit.NoVocabularyError("its gensim vectors have no keys.")
    tokens = kit.required_tokens(view.fields[name], name)
    notes: list[Note] = []
    vectors = _read_vectors(view, tokens, context, notes)
    return kit.single_bundle(
        Vocab(tokens, counts=_counts(view, tokens), vectors=vectors), FORMAT.name, notes
    )


def _read_dictionary(view: NodeView) -> Bundle:
    notes: list[Note] = []
    # `id2token` is only a cache, which can be empty or stale.
    numbering = kit.reconcile(None, kit.required_table(view.fields["token2id"], "token2id"), notes)
    totals = kit.as_table(view.fields.get("cfs"))
    pairs = zip(kit.as_ids(totals.keys) or (), kit.as_ids(totals.values) or ()) if totals else ()
    counts = {
        numbering.tokens[index]: n for index, n in pairs if 0 <= index < len(numbering.tokens)
    }
    return kit.single_bundle(numbering.vocab(counts=counts or None), FORMAT.name, notes)


def _counts(view: NodeView, tokens: tuple[Token, ...]) -> dict[Token, int] | None:
    array = numpy_records.as_array(kit.entries(view.fields.get("expandos")).get("count"))
    if array is not None:
        return dict(zip(tokens, kit.as_ids(numpy_records.elements(array) or ()) or ())) or None
    words = kit.as_table(view.fields.get("vocab"))  # Before gensim 4, an object for each word
    if words is None:
        return None
    numbers = (kit.integer(kit.attributes(word).get("count")) or 0 for word in words.values)
    return dict(zip(kit.required_tokens(words.keys, "vocab"), numbers))


def _rewrite(view: NodeView, replacement: kit.Replacement) -> None:
    for name in ("cfs", "dfs"):
        replacement.move_counts(view.fields.get(name))


class _MissingError(VocabError):
    """The vectors cannot be had, which leaves the vocabulary whole."""


def _read_vectors(
    view: NodeView, tokens: Sequence[Token], context: ReadContext, notes: list[Note]
) -> Tensor | None:
    try:
        for name in _VECTORS:
            if stored := _stored_array(view, name, context):
                return kit.vectors_of(stored, len(tokens), notes)
        if view.has("bucket", "min_n", "max_n"):
            return _fasttext_vectors(view, tokens, context, notes)
    except _MissingError as error:
        notes.append(Note("vectors-missing", error.message, "error"))
    return None


def _stored_array(view: NodeView, name: str, context: ReadContext) -> Tensor | None:
    inside = as_tensor(view.fields.get(name))
    # A model that was loaded and then pickled whole still lists the arrays that were once apart.
    if inside is not None or name not in (kit.as_list(view.fields.get("__numpys")) or ()):
        return inside
    holders = _attribute_path(context.document.root, view.node)
    if context.path is None or holders is None:
        raise _MissingError(f"its {name} are in a separate file, whose name is not known.")
    is_packed = context.path.endswith((".gz", ".bz2"))
    path = f"{context.path}{holders}.{name}.{'npz' if is_packed else 'npy'}"
    if not os.path.isfile(path):
        file = kit.short_repr(os.path.basename(path))
        raise _MissingError(f"its {name} are in the separate file {file}, which is not beside it.")
    from vocabbridge.containers.output import protect_side_file  # A plain `load` writes nothing.

    protect_side_file(path)
    with prefix_errors(path):
        root = open_document(path).root
        apart = as_tensor(kit.entries(root).get("val") if is_packed else root)
        if apart is None:
            raise VocabError("it is not the array of numbers that gensim saved there.")
    return apart


def _attribute_path(root: object, node: object) -> str | None:
    """How `save` reached the node, such as ".dv". No name in it can lead out of the folder."""
    pending, seen = [("", root)], {id(root)}
    for path, holder in pending:
        if holder is node:
            return path
        held = kit.attributes(holder)
        for name in kit.as_list(held.get("__recursive_saveloads")) or ():
            is_plain = isinstance(name, str) and name.isidentifier()
            if is_plain and name in held and id(held[name]) not in seen:
                seen.add(id(held[name]))
                pending.append((f"{path}.{name}", held[name]))
    return None


def _fasttext_vectors(
    view: NodeView, tokens: Sequence[Token], context: ReadContext, notes: list[Note]
) -> Tensor | None:
    """gensim 4 saves none: each is the mean of the word's own row and those of its n-grams."""
    own = kit.vectors_of(_stored_array(view, "vectors_vocab", context), len(tokens), notes)
    buckets, least, most = (kit.integer(view.fields[name]) for name in ("bucket", "min_n", "max_n"))
    if own is None or buckets == 0:
        return own
    ngrams = _stored_array(view, "vectors_ngrams", context)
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


FORMAT = Format("gensim", "gensim's Dictionary and KeyedVectors", _read, rewrite=_rewrite)
