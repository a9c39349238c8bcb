"""Read the vectors that torchtext (.pt) and gluonnlp (.npz) saved after parsing a text file."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Container
from typing import TYPE_CHECKING, Any

from vocabbridge.containers.arrays import as_sequence, as_tensor, unwrap_scalar, unwrap_scalars
from vocabbridge.containers.compression import check_unpacked_size
from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.views import as_list, entries
from vocabbridge.containers.word_lists import checked_width
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import CHUNK_BYTES
from vocabbridge.core.tensor import ITEM_SIZES, Tensor
from vocabbridge.core.tokens import checked_tokens
from vocabbridge.vocabs.vectors.kept_rows import Duplicates, RowChooser, VectorTable

if TYPE_CHECKING:
    from numpy.typing import NDArray


def read_cached_vectors(
    document: Document, only: Container[Any] | None, duplicates: Duplicates | None
) -> VectorTable:
    if document.container == "npz":
        arrays = entries(document.root)
        words, vectors = arrays.get("idx_to_token"), arrays.get("idx_to_vec")
        unknown = unwrap_scalar(arrays.get("unknown_token"))
    else:
        # torchtext saves (itos, stoi, vectors, dim).
        parts = as_list(document.root) or ()
        words, vectors = (parts[0], parts[2]) if len(parts) == 4 else (None, None)
        unknown = None
    listed, tensor = as_sequence(words), as_tensor(vectors)
    if listed is None or tensor is None or len(tensor.shape) != 2:
        raise VocabError(
            "it is not a vector file: GloVe, fastText or word2vec, torchtext's .pt cache or "
            "gluonnlp's .npz.",
            "a vocabulary file with vectors is opened with load(...), and is then a source too.",
        )
    # torchtext leaves a spare row at the end for each word that it could not decode.
    if len(listed) > tensor.shape[0] or tensor.dtype.startswith("complex"):
        raise VocabError(f"its {len(listed):,} words do not each have a row of real numbers.")
    # Both libraries look a repeated word up at its last place in these files.
    chooser = RowChooser(only, duplicates or "last")
    tokens = checked_tokens(unwrap_scalars(listed))
    rows = [row for row, token in enumerate(tokens) if chooser.takes(token)]
    table = chooser.table(_read_rows(tensor, rows))
    return table._replace(unknown_token=unknown if isinstance(unknown, str) and unknown else None)


def _read_rows(tensor: Tensor, rows: list[int]) -> NDArray[Any]:
    """Some ascending rows, read a block at a time so that the rest is never in memory at once."""
    import numpy

    width = checked_width(tensor.shape[1])
    check_unpacked_size(
        len(rows) * width * ITEM_SIZES[tensor.dtype], tensor.storage.span.stored_size
    )
    if not tensor.contiguous:
        return tensor.array()[rows].astype("float32")
    picked = numpy.empty((len(rows), width), "float32")
    block_rows = CHUNK_BYTES // (4 * width)
    done = 0
    while done < len(rows):
        first = rows[done]
        stop = bisect_left(rows, first + block_rows, done)
        shape = (rows[stop - 1] - first + 1, width)
        block = Tensor(tensor.storage, shape, offset=tensor.offset + first * width).array()
        picked[done:stop] = block[numpy.array(rows[done:stop]) - first]
        done = stop
    return picked
