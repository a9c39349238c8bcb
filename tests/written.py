"""Small archives and binary files, written from their layouts."""

import io
import struct
import tarfile
import zipfile
from typing import Any, NamedTuple


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def tarred(files):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def word2vec(words, *, binary, width=3):
    numbers = struct.pack("<f", 0.5) * width if binary else b" ".join([b"0.5"] * width)
    rows = (word if isinstance(word, bytes) else word.encode() for word in words)
    return b"%d %d\n" % (len(words), width) + b"".join(b"%b %b\n" % (row, numbers) for row in rows)


class LuaObject(NamedTuple):
    name: str
    content: Any


class LuaTensor(NamedTuple):
    size: int


class LuaFunction:
    pass


class LuaNil:
    """As a key, where None could stand only once."""


def t7(root):
    """What Torch7's `torch.save` writes. A list is a table from 1."""
    file, numbers = io.BytesIO(), {}

    def pack(layout, *values):
        file.write(struct.pack("<" + layout, *values))

    def string(text):
        data = text if isinstance(text, bytes) else text.encode()
        pack(f"i{len(data)}s", len(data), data)

    def is_new(tag, value):
        was_known = id(value) in numbers
        pack("ii", tag, numbers.setdefault(id(value), (len(numbers) + 1, value))[0])
        return not was_known

    def begins_object(value, name):
        if not is_new(4, value):
            return False
        string("V 1")
        string(name)
        return True

    def write_all(layout, count, values):
        pack(layout, count)
        for value in values:
            write(value)

    def write(value):
        if value is None or isinstance(value, LuaNil):
            pack("i", 0)
        elif isinstance(value, bool):
            pack("ii", 5, value)
        elif isinstance(value, (int, float)):
            pack("id", 1, value)
        elif isinstance(value, (str, bytes)):
            pack("i", 2)
            string(value)
        elif isinstance(value, LuaFunction):
            if is_new(8, value):
                string(b"\x1bLJ")
                write({})
        elif isinstance(value, LuaTensor):
            if begins_object(value, "torch.FloatTensor"):
                pack("iqqq", 1, value.size, 1, 1)
                begins_object(object(), "torch.FloatStorage")
                pack(f"q{4 * value.size}x", value.size)
        elif isinstance(value, LuaObject):
            if begins_object(value, value.name):
                write_content(*value)
        elif is_new(3, value):
            pairs = value.items() if isinstance(value, dict) else enumerate(value, 1)
            write_all("i", len(value), (part for pair in pairs for part in pair))

    def write_content(name, content):
        if name == "tds.Hash":
            write_all("q", len(content), (part for pair in content.items() for part in pair))
        elif name == "tds.Vec":
            write_all("q", len(content), content)
        else:
            write(content)

    write(root)
    return file.getvalue()
