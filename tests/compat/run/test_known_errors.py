"""The manual lists each error as the table has it."""

from tests.locations import DOCS
from vocabbridge.compat.run.known_errors import KNOWN_ERRORS


def row(known):
    texts = "<br>".join(f"`` {text} ``" if "`" in text else f"`{text}`" for text in known.texts)
    place = f"<br>at `{known.line}`" if known.line else ""
    return f"| {texts}{place} | {known.advice} |"


def test_the_manual_lists_every_known_error():
    page = (DOCS / "errors.md").read_text("utf-8")
    assert [row(known) for known in KNOWN_ERRORS if row(known) not in page] == []
