import io

import pytest

import vocabbridge as vb
from vocabbridge.containers.lines import Lines


class Trickle(io.BytesIO):
    """A pipe that gives a few bytes at a time."""

    def __init__(self, data, step):
        super().__init__(data)
        self.step = step

    def read1(self, size):
        return super().read1(min(size, self.step))


@pytest.mark.parametrize("step", [1, 2, 3, 1000])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("\ufeff", []),
        ("\n", [""]),
        ("a é\n\nb", ["a é", "", "b"]),
        ("a\r\n\r\nb\r\n", ["a", "", "b"]),
        ("a\r\r\nb\r\r\n", ["a", "b"]),
        ("a\r\rb\r", ["a", "", "b"]),
        ("a\rb\nc\r", ["a\rb", "c"]),
        ("a\x85b\u2028c\x0cd\n", ["a\x85b\u2028c\x0cd"]),
        ("\ufeffa\n\ufeff\ufeffb\ufeff\r\n\ufeff", ["a", "b\ufeff"]),
        ("a\x1a\r\nb\r\n\x1a", ["a\x1a", "b"]),
    ],
)
def test_lines_are_the_same_however_the_bytes_arrive(text, expected, encoding, step):
    def lines():
        return Lines(Trickle(text.encode(encoding), step), "in", encoding)

    assert list(lines()) == expected
    assert "".join(lines().blocks()) == "".join(f"{line}\n" for line in expected)


@pytest.mark.parametrize("step", [1, 7, 10**6])
@pytest.mark.parametrize(
    ("encoding", "bad"), [("utf-8", b"\xe9 "), ("utf-16", b"\x00\xdc"), ("gbk", b"\xff ")]
)
def test_a_bad_byte_is_reported_with_its_line_after_the_lines_before(encoding, bad, step):
    data = ("中 文\n" * 1200 + "a").encode(encoding) + bad + b"more"
    seen = []
    with pytest.raises(vb.VocabError, match=f"^in, line 1,201: it is not {encoding} text"):
        seen.extend(Lines(Trickle(data, step), "in", encoding))
    assert seen == ["中 文"] * 1200


@pytest.mark.parametrize("encoding", [None, "utf-16"])
def test_utf16_without_its_mark_is_refused(encoding):
    with pytest.raises(vb.VocabError, match="--input-encoding"):
        list(Lines(io.BytesIO("the cat\n".encode("utf-16-le")), "in", encoding))


def test_a_long_line_comes_in_blocks_of_whole_words():
    words = [f"wörd{number}" for number in range(400_000)]
    data = ("first\n" + " ".join(words) + "\nlast").encode()
    blocks = list(Lines(io.BytesIO(data), "in", None).blocks())
    assert max(map(len, blocks)) < 300_000
    assert [word for block in blocks for word in block.split()] == ["first", *words, "last"]
    assert all(block.endswith("\n") or "\n" not in block for block in blocks)
    groups = Lines(io.BytesIO(data), "in", None).groups(limit=None)
    assert [line for group in groups for line in group] == ["first", " ".join(words), "last"]


def test_a_large_file_with_only_carriage_returns_is_streamed():
    groups = list(Lines(io.BytesIO(b"the cat\r" * 300_000), "in", None).groups())
    assert len(groups) > 1
    assert [line for group in groups for line in group] == ["the cat"] * 300_000
