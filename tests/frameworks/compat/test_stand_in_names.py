"""The pinned names of the stand-in for torchtext, which the core suite cannot import."""

from tests.interface import pin, stand_ins

ENVIRONMENTS = ["torch"]


def test_the_names_are_those_pinned():
    pinned = {line for line in pin.pinned() if line.startswith("stand-in ")}
    assert "stand-in torchtext.data.Field" in pinned
    assert set(stand_ins.lines()) == pinned, "with torch, run: python -m tests.interface"
