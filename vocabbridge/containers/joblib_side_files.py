"""The arrays that joblib up to 0.9 kept beside its pickle, as NAME_01.npy or NAME_01.npy.z."""

from __future__ import annotations

import os
from collections.abc import Callable

from vocabbridge.containers import npy, numpy_records
from vocabbridge.containers.compression import unpack
from vocabbridge.containers.pickles.records import Record
from vocabbridge.containers.pickles.views import attributes, class_name
from vocabbridge.containers.pickles.walking import walk
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.span import Span

WRAPPERS = ("NDArrayWrapper", "ZNDArrayWrapper")
_ENDING = lazy_pattern(r"_[0-9]{2,9}\.npy(\.z)?\Z")


def fill_in(root: object, path: str, encoding: str, open_span: Callable[[str], Span]) -> None:
    """Make each wrapper the array that it stands for. One whose file is missing stays as it is."""
    from vocabbridge.containers.output import protect_side_file  # A plain `load` writes nothing.

    for wrapper in [node for node, _ in walk(root) if class_name(node) in WRAPPERS]:
        stated = attributes(wrapper).get("filename")
        # Only the number is the file's choice, so that it cannot have any other file read.
        ending = _ENDING.search(stated) if isinstance(stated, str) else None
        if ending and os.path.isfile(path + ending[0]):
            protect_side_file(path + ending[0])
            with prefix_errors(path + ending[0]):
                span = open_span(path + ending[0])
                array = _inflated(wrapper, span) if ending[1] else npy.read(span, encoding)
                numpy_records.become_array(wrapper, array)


def _inflated(wrapper: Record, span: Span) -> Record:
    """The wrapper has the array's pickled state, less the data."""
    state = attributes(wrapper).get("state")
    if type(state) is not tuple or len(state) != 4:
        raise VocabError("its description in the pickle is damaged.")
    _, shape, dtype, is_fortran = state
    return numpy_records.array_record(shape, dtype, is_fortran, unpack(span, "zlib"))
