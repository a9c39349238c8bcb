"""Refuses a large file of other text from its first part, before the rest is read."""

from __future__ import annotations

from vocabbridge.containers import text
from vocabbridge.containers.document import Document
from vocabbridge.containers.opening import checked_encoding, first_part, read_any, read_document
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import Span
from vocabbridge.vocabs.kit.reading import NoVocabularyError
from vocabbridge.vocabs.search import find_vocabs

# From this size, reading the first part twice costs a few percent.
_LARGE_BYTES = 4 * 2**20


def open_file(span: Span, encoding: str | None, *, as_text: bool, is_named: bool) -> Document:
    """A file in which to find vocabularies. `is_named` says that the user has given its format."""
    if span.size >= _LARGE_BYTES and not as_text and not is_named:
        _refuse_other_text(first_part(span), checked_encoding(encoding))
    return read_any(span, encoding, as_text=as_text)


def _refuse_other_text(head: bytes, encoding: str) -> None:
    try:
        start = text.start_of(head, encoding)
        document = read_document(Span.of(start.encode(errors="replace")))
        if document.container == "text":
            find_vocabs(document)
    except NoVocabularyError:
        raise
    except VocabError:
        pass  # It is no text, or the fault may lie in the cut.
