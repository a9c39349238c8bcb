"""Lua Torch's tables, as char-rnn saved them, and the Dict of Lua OpenNMT. Ids start at 1."""

from __future__ import annotations

from vocabbridge.vocabs import kit
from vocabbridge.vocabs.formats.plain import read_whole_file
from vocabbridge.vocabs.guessing import home_made, table_shapes
from vocabbridge.vocabs.guessing.candidates import Candidate
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext

_OPENNMT_SPECIALS = {"pad": "<blank>", "unk": "<unk>", "bos": "<s>", "eos": "</s>"}


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if context.document.container != "torch7":
        return None
    if not view.has("labelToIdx", "idxToLabel"):
        return read_whole_file(FORMAT.name, view, context)
    forward = table_shapes.shape_of(view.fields["labelToIdx"])
    backward = table_shapes.shape_of(view.fields["idxToLabel"])
    if forward is None or backward is None:
        raise kit.NoVocabularyError("its OpenNMT Dict has no tokens.")
    notes: list[Note] = []
    stated = {f"{role}_token": token for role, token in _OPENNMT_SPECIALS.items()}
    fields = {"frequencies": view.fields.get("frequencies"), **stated}
    vocab = home_made.read(Candidate("", forward, backward), fields, notes, context)
    return kit.single_bundle(vocab, FORMAT.name, notes)


FORMAT = Format("torch7", "Lua Torch's .t7 tables", _read, is_shaped=True)
