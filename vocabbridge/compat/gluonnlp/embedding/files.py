"""Read and write vector files with gluonnlp's rules for the unknown token."""

from __future__ import annotations

import glob
import io
import os
import warnings
import zipfile
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from typing import Any

import numpy

from vocabbridge.compat.gluonnlp.base import UNK_TOKEN
from vocabbridge.compat.gluonnlp.mxnet.ndarray import as_ndarray, as_numpy, zeros
from vocabbridge.containers import numpy_records
from vocabbridge.containers.opening import open_span, read_document
from vocabbridge.containers.output import replacing_file
from vocabbridge.containers.pickles.records import call
from vocabbridge.containers.pickles.writer import write_pickle
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.span import Span
from vocabbridge.vocabs.vectors.glove import NotANumberError, read_text_vectors
from vocabbridge.vocabs.vectors.kept_rows import VectorTable
from vocabbridge.vocabs.vectors.load_vectors import read_cached_vectors, read_vectors

_Init = Callable[..., Any]


def stack_rows(*parts: Any) -> Any:
    """Rows and tables of rows, of any library, as one numpy array."""
    return numpy.vstack([as_numpy(part) for part in parts])


def refuse_options(options: dict[str, Any], *others: str) -> None:
    for name in ("idx_to_token", "idx_to_vec", *others):
        if name in options:
            raise AssertionError(f"{name} cannot be given for an embedding that a file holds.")


def read_into_arguments(
    path: Any, separator: str | None, encoding: str, options: dict[str, Any]
) -> dict[str, Any]:
    """A constructor's `options`, with a file's tokens and vectors added."""
    refuse_options(options)
    options = {"unknown_token": UNK_TOKEN, "init_unknown_vec": zeros, **options}
    tokens, vectors, _ = read_embedding(
        path, separator, options["unknown_token"], options["init_unknown_vec"], encoding
    )
    return {**options, "init_unknown_vec": None, "idx_to_token": tokens, "idx_to_vec": vectors}


def read_embedding(
    pretrained_file_path: Any,
    elem_delim: str | None,
    unknown_token: Any,
    init_unknown_vec: _Init | None,
    encoding: str = "utf8",
) -> tuple[list[Any], Any, Any]:
    """A file's tokens, its vectors and `unknown_token`. No `elem_delim` means word2vec's binary."""
    path = os.path.expanduser(pretrained_file_path)
    if not os.path.isfile(path):
        raise ValueError(f"{path} is not a file.")
    if path.endswith(".npz"):
        tokens, vectors = _replace_unknown_token(*read_npz(path), unknown_token, init_unknown_vec)
    else:
        table = _read_rows(path, elem_delim, encoding, unknown_token)
        for note in table.notes:
            warnings.warn(f"{path}: {note}", stacklevel=4)
        tokens, vectors = _put_unknown_first(
            table.tokens, table.vectors, unknown_token, init_unknown_vec
        )
    return tokens, as_ndarray(vectors), unknown_token


def _read_rows(path: str, separator: str | None, encoding: str, unknown_token: Any) -> VectorTable:
    try:
        if separator is None:
            return read_vectors(path, encoding=encoding)
        with open(path, "rb") as file:
            # gluonnlp drops any first line with one number, even from a file of one-number vectors.
            fields = file.readline().decode(encoding, "replace").rstrip().split(separator)
            if len(fields) == 2 and fields[0] != unknown_token:
                warnings.warn(f"{path}: line 1 was skipped as a likely header.", stacklevel=5)
            else:
                file.seek(0)
            return read_text_vectors(file, encoding=encoding, separator=separator)
    # gluonnlp raised these two types, so programs catch them.
    except NotANumberError as error:
        raise ValueError(f"{path}: {error}") from None
    except VocabError as error:
        raise AssertionError(f"{path}: {error}") from None


def _put_unknown_first(
    tokens: list[Any], vectors: Any, unknown_token: Any, init: _Init | None
) -> tuple[list[Any], Any]:
    """The unknown token at id 0, with its own row if there is one, and the others in order."""
    if not unknown_token:
        return tokens, vectors
    if unknown_token in tokens:
        row = vectors[tokens.index(unknown_token)]
        tokens, vectors = _remove_token(tokens, vectors, unknown_token)
    else:
        row = numpy.zeros(vectors.shape[1], vectors.dtype)
        if init is not None:
            row[:] = as_numpy(init(shape=len(row)))
    return [unknown_token, *tokens], stack_rows(row, vectors)


def _remove_token(tokens: list[Any], vectors: Any, token: Any) -> tuple[list[Any], Any]:
    index = tokens.index(token)
    return tokens[:index] + tokens[index + 1 :], numpy.delete(vectors, index, axis=0)


def _replace_unknown_token(
    tokens: list[Any], vectors: Any, saved_unknown: Any, unknown_token: Any, init: _Init | None
) -> tuple[list[Any], Any]:
    """A saved embedding, changed to have `unknown_token` in place of the one that it had."""
    if len(set(tokens)) < len(tokens):
        raise ValueError("the saved embedding lists a token twice.")
    if saved_unknown and not unknown_token:
        return _remove_token(tokens, vectors, saved_unknown)
    if saved_unknown:
        tokens[tokens.index(saved_unknown)] = unknown_token
    elif unknown_token and unknown_token in tokens:
        # Unlike in text, it trades places with the first token, and the rest stay.
        index = tokens.index(unknown_token)
        tokens[0], tokens[index] = unknown_token, tokens[0]
        vectors[[0, index]] = vectors[[index, 0]]
    else:
        return _put_unknown_first(tokens, vectors, unknown_token, init)
    return tokens, vectors


def read_npz(source: Any) -> tuple[list[Any], Any, Any]:
    """The tokens, vectors and unknown token of a path or a file. Its pickled list is not run."""
    is_file = hasattr(source, "read")
    if not is_file:
        os.stat(source)  # Programs catch FileNotFoundError.
    with nullcontext() if is_file else prefix_errors(source):
        span = Span.of(source.read()) if is_file else open_span(source)
        table = read_cached_vectors(read_document(span), None, "all")
    return table.tokens, table.vectors, table.unknown_token


def write_npz(
    destination: Any, tokens: list[Any], vectors: Any, unknown_token: Any, compress: bool
) -> None:
    """Write to a file, or to a path with `.npz` added as numpy adds it."""
    with ExitStack() as stack:
        if not hasattr(destination, "write"):
            path = os.fspath(destination).removesuffix(".npz") + ".npz"
            destination = stack.enter_context(replacing_file(path))
        method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
        archive = stack.enter_context(zipfile.ZipFile(destination, "w", method))
        archive.writestr("idx_to_token.npy", _object_array(tokens))
        for name, values in (("unknown_token", unknown_token or ""), ("idx_to_vec", vectors)):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                numpy.save(member, values, allow_pickle=False)


def _object_array(tokens: list[Any]) -> bytes:
    """A `.npy` of objects. numpy 2's own names modules that MXNet's numpy does not have."""
    file, shape = io.BytesIO(), (len(tokens),)
    header = {"descr": "|O", "fortran_order": False, "shape": shape}
    numpy.lib.format.write_array_header_1_0(file, header)
    dtype = call("numpy.dtype", "O8", False, True, state=numpy.dtype(object).__reduce__()[2])
    array = numpy_records.array_record(shape, dtype, False, tokens)
    return file.getvalue() + write_pickle(array, lambda numpy_scalar: numpy_scalar.item())


def find_cached_file(folder: str, name: str) -> str:
    """The file as gluonnlp cached it, or the publisher's own text file put beside it."""
    stem, suffix = os.path.splitext(os.path.join(folder, name))
    # Later sources were cached with the start of their checksum after the name.
    with_checksum = glob.glob(f"{glob.escape(stem)}-{'[0-9a-f]' * 8}*{suffix}")
    for path in (stem + suffix, *sorted(with_checksum), stem + ".txt", stem + ".vec"):
        if os.path.isfile(path):
            return path
    raise VocabError(
        f"{stem + suffix} is missing, and vocabbridge downloads nothing.",
        "copy it there from a machine that has it, or put the publisher's text file there as "
        f"{os.path.basename(stem)}.txt. Set MXNET_HOME or embedding_root= to use another folder.",
    )
