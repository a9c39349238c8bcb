"""Opens a file as whichever container its first bytes show it to be."""

from __future__ import annotations

import codecs
import os
import re
import stat
from typing import BinaryIO

from vocabbridge.containers import (
    mxnet_arrays,
    numpy_records,
    pickle_file,
    safetensors_file,
    sentencepiece_file,
    text,
    torch_reading,
)
from vocabbridge.containers.compression import (
    SIGNATURE_BYTES,
    compression_of,
    unpack,
    unpacked_chunks,
)
from vocabbridge.containers.document import Document
from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.span import OpenFile, Span

# Windows has no name for it, and no file there can have this one.
STANDARD_INPUT = "<stdin>" if os.name == "nt" else "/dev/stdin"
# A smaller file is read whole and closed, so that it can be replaced or removed at once.
_KEPT_OPEN_FROM_BYTES = 8 * 2**20
_HEAD_BYTES = 1024
_FIRST_PART_BYTES = 2**18
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_TAR = rb"(?s).{257}ustar(  )?\x00"
# A table or an object, which is the first that is numbered.
_TORCH7_STARTS = (b"\3\0\0\0\1\0\0\0", b"\4\0\0\0\1\0\0\0")
# fastText with and without its magic number, or word2vec's numbers of rows and columns
_MAYBE_WORD_LIST = rb"(?s)\xba\x16O/|..\0\0..\0\0|(\xef\xbb\xbf)?[0-9]+ [0-9]+\s"

# Files that people mistake for a vocabulary: how each starts, what it is, and the way forward.
_MISTAKEN = [
    (rb"\Z", "the file is empty.", "its download or its save may have failed."),
    (
        rb"(\xef\xbb\xbf)?version https://git-lfs\.",
        "it is a Git LFS pointer, not the file itself.",
        "fetch the real file with 'git lfs pull'.",
    ),
    (
        rb"(?i)(\xef\xbb\xbf)?\s*(<!doctype html|<html\s+\w+=|<html>\s*<head|<\?xml )",
        "it is a saved web page, not the file that the page showed.",
        "download the file again, through the page's raw or download link.",
    ),
    (
        _TAR,
        "it is a tar archive, or a checkpoint in torch's earliest (tar) layout, which is not read.",
        "unpack an archive first; save such a checkpoint again with a torch from 0.2 to 1.x.",
    ),
    (
        rb"3\r?\n1\r?\n[0-9]+\r?\n(1\r?\n1\r?\n)?2\r?\n[0-9]+\r?\n.*\n[1-5]\r?\n",
        "it is a Torch7 file that was saved as ASCII.",
        "load it in Torch7, and save it again without 'ascii'.",
    ),
    (
        rb"\x89HDF\r\n",
        "it is an HDF5 file, such as a Keras model.",
        "look for the tokenizer's pickle or JSON file that was saved beside it.",
    ),
    (
        rb"\x04\x22\x4d\x18|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
        "it is compressed with lz4, zstd, 7z or rar.",
        "unpack it first. gzip, bz2 and xz are read as they are.",
    ),
]


def _is_windows_stdin(path: str | os.PathLike[str]) -> bool:
    return os.name == "nt" and os.fspath(path) == STANDARD_INPUT


def open_input(path: str | os.PathLike[str]) -> BinaryIO:
    """`open`, for a path that may be `STANDARD_INPUT`."""
    return open(os.dup(0) if _is_windows_stdin(path) else path, "rb")


def stat_input(path: str | os.PathLike[str]) -> os.stat_result:
    """`os.stat`, for a path that may be `STANDARD_INPUT`."""
    return os.stat(0 if _is_windows_stdin(path) else path)


def open_span(path: str | os.PathLike[str]) -> Span:
    """A file's bytes, unread if it is large. Call it under `prefix_errors(path)`."""
    if os.path.isdir(path):
        raise VocabError("it is a folder.", "give the vocabulary or checkpoint file inside it.")
    file = open_input(path)  # The OpenFile closes it.
    status = os.fstat(file.fileno())
    if stat.S_ISREG(status.st_mode) and status.st_size >= _KEPT_OPEN_FROM_BYTES:
        return Span(OpenFile(file, on_disk=True), 0, status.st_size)
    with file:
        return Span.of(file.read())


def open_document(
    path: str | os.PathLike[str], encoding: str | None = None, *, as_text: bool = False
) -> Document:
    """A file as records. Call it under `prefix_errors(path)`, so that errors name the file."""
    return with_side_files(
        read_document(open_span(path), encoding, as_text=as_text), path, encoding
    )


def with_side_files(
    document: Document, path: str | os.PathLike[str], encoding: str | None
) -> Document:
    """The document of the file at `path`, with the arrays that joblib 0.9 kept beside it."""
    if document.container == "joblib":
        name, codec = os.fspath(path), checked_encoding(encoding)
        pickle_file.read_side_files(document.root, name, codec, open_span)
    return document


def read_document(span: Span, encoding: str | None = None, *, as_text: bool = False) -> Document:
    return _read(span, checked_encoding(encoding), as_text=as_text, opens_archives=False)


def read_any(span: Span, encoding: str | None, *, as_text: bool) -> Document:
    """`read_document`, for finding vocabularies: a tar or a zip of other files is opened too."""
    return _read(span, checked_encoding(encoding), as_text=as_text, opens_archives=True)


def open_folder(path: str | os.PathLike[str], encoding: str | None) -> Document:
    from vocabbridge.containers.archives import of_folder

    return Document("folder", of_folder(os.fspath(path), checked_encoding(encoding), open_span))


def _read(span: Span, encoding: str, *, as_text: bool, opens_archives: bool) -> Document:
    compression = compression_of(span.head(SIGNATURE_BYTES))
    if compression and not safetensors_file.recognise(span):
        is_large = span.size >= _KEPT_OPEN_FROM_BYTES
        if (
            is_large
            and not as_text
            and (found := _read_word_list(span, first_part(span), encoding))
        ):
            return found._replace(compression=compression)
        span = unpack(span, compression)
    else:
        compression = None
    if as_text and not has_signature(span, span.head(_HEAD_BYTES)):
        return Document("text", text.lines_text(span, encoding), compression=compression)
    return _read_unpacked(span, encoding, opens_archives)._replace(compression=compression)


def first_part(span: Span) -> bytes:
    """The start of a file's content, for which the rest is neither read nor unpacked."""
    compression = compression_of(span.head(SIGNATURE_BYTES))
    if compression is None or safetensors_file.recognise(span):
        return span.head(_FIRST_PART_BYTES)
    return next(unpacked_chunks(span, compression), b"")[:_FIRST_PART_BYTES]


def checked_encoding(encoding: str | None) -> str:
    try:
        "".encode(encoding or "utf-8")
        return codecs.lookup(encoding or "utf-8").name
    except (LookupError, ValueError):
        raise ArgumentError(
            f"{encoding!r} is not a text encoding.", "try one such as latin-1, cp1252 or utf-16."
        ) from None


def refuse_mistaken(head: bytes) -> None:
    for pattern, fact, hint in _MISTAKEN:
        if re.match(pattern, head):
            raise VocabError(fact, hint)


def has_signature(span: Span, unpacked_head: bytes) -> bool:
    """Whether a file starts as a binary container does. Pickles before protocol 2 do not."""
    starts = (
        *_ZIP_STARTS,
        numpy_records.NPY_MAGIC,
        mxnet_arrays.PARAMS_MAGIC,
        *pickle_file.SIGNATURES,
    )
    return unpacked_head.startswith(starts) or safetensors_file.recognise(span)


def _read_unpacked(span: Span, encoding: str, opens_archives: bool) -> Document:
    head = span.head(_HEAD_BYTES)
    if safetensors_file.recognise(span):  # First, since its length field can look like anything.
        return safetensors_file.read(span)
    if head.startswith(_ZIP_STARTS):
        return _read_zip(span, encoding, opens_archives)
    if head.startswith(numpy_records.NPY_MAGIC):
        return Document("npy", numpy_records.read_npy(span, encoding))
    if head.startswith(mxnet_arrays.PARAMS_MAGIC):
        return Document("mxnet-params", mxnet_arrays.read_params(span))
    if torch_reading.is_stream(head):
        return Document("torch-stream", torch_reading.read_stream(span, encoding))
    if sentencepiece_file.recognise(head):
        return Document("sentencepiece", {"model": span.read()})
    if head.startswith(_TORCH7_STARTS):
        from vocabbridge.containers import torch7_file

        return torch7_file.read(span, encoding)
    if opens_archives and re.match(_TAR, head):
        from vocabbridge.containers.archives import of_tar

        archive = of_tar(span, encoding)
        if "sys_info" not in archive:  # torch's earliest layout has this member.
            return Document("tar", archive)
    refuse_mistaken(head)
    return (
        pickle_file.read_if_pickle(span, encoding)
        or _read_word_list(span, head, encoding)
        or text.read(span, encoding)
    )


def _read_word_list(span: Span, head: bytes, encoding: str) -> Document | None:
    if not re.match(_MAYBE_WORD_LIST, head):
        return None
    from vocabbridge.containers.word_lists import read_if_word_list

    return read_if_word_list(span, head, encoding)


def _read_zip(span: Span, encoding: str, opens_archives: bool) -> Document:
    from vocabbridge.containers import zip_file  # zipfile takes longer to import than we do.

    members = zip_file.Members(span)
    if checkpoint := torch_reading.read_zip(members, encoding):
        return checkpoint
    if opens_archives and not numpy_records.is_npz(members):
        from vocabbridge.containers.archives import of_zip

        return Document("zip", of_zip(members, encoding))
    return numpy_records.read_npz(members, encoding)
