"""ParlAI's `.dict`: a token and its count to a line, after four specials that it may leave out."""

from __future__ import annotations

from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, Note, ReadContext, Vocab, VocabError

_SPECIALS = {"pad": "__null__", "bos": "__start__", "eos": "__end__", "unk": "__unk__"}
_UNK_ID = 3
_LOWERED = {token.upper(): token for token in _SPECIALS.values()}


def _read_text(text: str, context: ReadContext) -> Bundle | None:
    is_asked = context.requested_format == FORMAT.name
    # It gives its specials counts of about a billion, which keep them first. An id is 0.
    if not is_asked and not text.startswith(("__null__\t1", "__NULL__\t1")):
        return None
    counts = {}
    for number, line in enumerate(kit.lines_of(text), 1):
        escaped, count, *_ = *line.split("\t"), "0"
        token = escaped.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r")
        try:
            counts[_LOWERED.get(token, token)] = int(count)
        except ValueError:
            raise VocabError(
                f"line {number} is {kit.short_repr(line)}, and ParlAI needs a token and its count.",
                "mend or remove that line.",
            ) from None
    notes = []
    specials = list(_SPECIALS.values())
    if not is_asked and list(counts)[: len(specials)] != specials:
        message = (
            f"ParlAI puts {kit.examples(specials, 4)} first, and so they are here, but the file"
            " starts otherwise. For an early ParlAI that kept its order, add --from counts."
        )
        notes.append(Note("implied-specials", message))
    tokens = context.with_appended(list(dict.fromkeys([*specials, *counts])))
    words = {token: count for token, count in counts.items() if token not in specials}
    return kit.single_bundle(
        Vocab(tokens, unk_id=_UNK_ID, specials=_SPECIALS, counts=words), FORMAT.name, notes
    )


FORMAT = Format("parlai", "ParlAI's .dict", read_text=_read_text)
