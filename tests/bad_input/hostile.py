"""Small files that ask for vast time or memory, each with the fact that its refusal must give."""

import gzip
import io
import json
import pickle
import struct
import zipfile
import zlib

import numpy

from vocabbridge.containers import mxnet_arrays

TERABYTE = struct.pack("<Q", 10**12)
MEBIBYTE = 2**20
_VOCAB_FROM_ITOS = b"\x80\x02ctorchtext.vocab\nVocab\n)\x81}(Vstoi\n}Vitos\n%bub."
# Each tuple holds the one before it twice, so hashing the last would take 2^100 steps.
_SHARING_ITSELF = b")" + b"2\x86" * 100
_DEEP = b")" + b"\x85" * 300_000
_HOLDING_ITSELF = b"]q\x00h\x00a"


def _as_key(key):
    return b"\x80\x02}" + key + b"K\x00s."


def npy_header(dtype, shape):
    file = io.BytesIO()
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    numpy.lib.format.write_array_header_1_0(file, header)
    return file.getvalue()


def add_zeros(archive, name, mebibytes, start=b""):
    """Add a deflated member of any size, made by repeating one packed block."""
    packer = zlib.compressobj(9, wbits=-15)
    first, block = (
        packer.compress(data) + packer.flush(zlib.Z_FULL_FLUSH) for data in (start, bytes(MEBIBYTE))
    )
    archive.writestr(name, first + block * mebibytes + packer.flush())
    member = archive.getinfo(name)
    member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, len(start) + mebibytes * MEBIBYTE
    member.CRC = 0  # No checksum, which would take seconds to compute.


def _zip_of_zeros(names, mebibytes, start=b"", weights=0):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            add_zeros(archive, name, mebibytes, start)
        if weights:
            archive.writestr("archive/data/0", bytes(weights))
    return file.getvalue()


def _gzip_of(start, repeated, mebibytes):
    return gzip.compress(start) + gzip.compress(repeated * (MEBIBYTE // len(repeated))) * mebibytes


def _colliding_keys():
    keys = (pickle.dumps(index * (2**61 - 1), 2)[2:-1] for index in range(40_000))
    return b"\x80\x02}(" + b"Va\n".join(keys) + b"Va\nu."


CASES = {
    "memo index of 2^31": (lambda: b"\x80\x02]r\x00\x00\x00\x80.", "no vocabulary"),
    "fetch of memo index 2^31": (lambda: b"\x80\x02j\x00\x00\x00\x80.", "never stored"),
    "1 TB of bytes": (lambda: b"\x80\x04\x8e" + TERABYTE + b".", "more data than it holds"),
    "1 TB of text": (lambda: b"\x80\x04\x8d" + TERABYTE + b".", "more data than it holds"),
    "1 TB in .npy": (lambda: npy_header("<U250000", (10**6,)), "more data than it holds"),
    "millions of strings of no width": (lambda: npy_header("<U0", (19_000_000,)), "damaged"),
    "1 TB of MXNet name": (
        lambda: mxnet_arrays.PARAMS_MAGIC + struct.pack("<QQ", 0, 1) + TERABYTE,
        "more data than it holds",
    ),
    "4 GB of safetensors header": (lambda: b"\xff" * 4 + b"\0\0\0\0{}", "more data than it holds"),
    "3 GB of lzma dictionary": (lambda: b"]\0\0\0\xc0" + b"\xff" * 8 + bytes(50), "asks for too"),
    "key nested 300,000 deep": (lambda: _as_key(_DEEP), "nesting limit"),
    "key sharing itself": (lambda: _as_key(_SHARING_ITSELF), "no vocabulary"),
    "token nested 300,000 deep": (lambda: _VOCAB_FROM_ITOS % (b"]%ba" % _DEEP), "nesting limit"),
    "token sharing itself": (
        lambda: _VOCAB_FROM_ITOS % (b"]%ba" % _SHARING_ITSELF),
        "a token is",
    ),
    "token of 100 bits": (lambda: _VOCAB_FROM_ITOS % (b"]L%d\na" % 2**100), "more than 64 bits"),
    "list holding itself": (lambda: b"\x80\x02%b." % _HOLDING_ITSELF, "no vocabulary"),
    "token list holding itself": (lambda: _VOCAB_FROM_ITOS % _HOLDING_ITSELF, "a token is"),
    "keys whose hashes collide": (_colliding_keys, "no vocabulary"),
    "id of 10^12 in a pickle": (
        lambda: pickle.dumps(dict(zip(["<unk>", *"abcdefghi"], [*range(9), 10**12]))),
        "highest id limit",
    ),
    "id of 10^12 in JSON": (
        lambda: json.dumps({"0": "<unk>", "1": "the", str(10**12): "cat"}).encode(),
        "highest id limit",
    ),
    "id of 10^12 among three": (lambda: b'{"a":0,"b":1,"c":%d}' % 10**12, "highest id limit"),
    "id of 10^12 in bare text": (lambda: b"a 0\nb 1\nc %d\n" % 10**12, "highest id limit"),
    "id of 10^12 in text": (
        lambda: b"token\tid\n<unk>\t0\nthe\t1\ncat\t%d\n" % 10**12,
        "highest id limit",
    ),
    "JSON lists 200,000 deep": (lambda: b"[" * 200_000 + b"]" * 200_000, "nesting limit"),
    "JSON objects 200,000 deep": (
        lambda: b'{"a":' * 200_000 + b"0" + b"}" * 200_000,
        "nesting limit",
    ),
    "data.pkl of 3 GB": (lambda: _zip_of_zeros(["archive/data.pkl"], 3072), "unpacked size limit"),
    "data.pkl of 400 MB beside weights": (
        lambda: _zip_of_zeros(["archive/data.pkl"], 400, weights=10 * MEBIBYTE),
        "unpacked size limit",
    ),
    "3 GB of strings in many .npz members": (
        lambda: _zip_of_zeros(map(str, range(24)), 128, npy_header("|S128", (MEBIBYTE,))),
        "unpacked size limit",
    ),
    "3 GB of arrays in a zip of other files": (
        lambda: _zip_of_zeros(map(str, range(24)), 128, npy_header("<f4", (32, MEBIBYTE)), 1),
        "unpacked size limit",
    ),
    "gzip of 3 GB": (lambda: _gzip_of(b"", b"\0", 3072), "unpacked size limit"),
    "gzip of 30 million operations": (
        lambda: _gzip_of(b"\x80\x02", b"K\0", 60),
        "compressed pickle operations limit",
    ),
}
