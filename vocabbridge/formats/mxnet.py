"""`mxnet.contrib.text`'s Vocabulary, and its embeddings, which are vocabularies with vectors."""

from __future__ import annotations

from typing import Any

from vocabbridge.containers import mxnet_arrays
from vocabbridge.format_kit import refusals
from vocabbridge.format_kit.format import Format, Library, Live, Writer, lone, of_one
from vocabbridge.format_kit.id_tables import reconcile, required_pair, vectors_of
from vocabbridge.format_kit.reading import NodeView, ReadContext
from vocabbridge.format_kit.special_tokens import (
    reserved_tokens,
    unknown_token,
    with_guessed_roles,
    with_reserved,
    with_roles,
)
from vocabbridge.model.bundle import Bundle
from vocabbridge.model.notes import Note
from vocabbridge.model.tensor import Tensor
from vocabbridge.model.vocab import Vocab, id_table
from vocabbridge.pickles.records import Record, instance
from vocabbridge.pickles.views import as_table

_PACKAGE = "mxnet.contrib.text."


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if not view.class_path.startswith(_PACKAGE) or not view.has("_idx_to_token", "_token_to_idx"):
        return None
    notes: list[Note] = []
    # The file does not say so, but the class sends every unknown word to 0.
    numbering = reconcile(*required_pair(view, "_idx_to_token", "_token_to_idx"), notes, unk_id=0)
    vectors = vectors_of(view.fields.get("_idx_to_vec"), len(numbering.tokens), notes)
    vocab = numbering.vocab(unk_id=0, vectors=vectors)
    vocab = with_roles(vocab, {"unk": view.fields.get("_unknown_token")})
    vocab = with_reserved(with_guessed_roles(vocab, notes), view.fields.get("_reserved_tokens"))
    return lone(vocab, FORMAT.name, notes)


def _to_records(vocab: Vocab, notes: list[Note]) -> Record:
    state: dict[str, Any] = {
        "_unknown_token": unknown_token(vocab),
        "_idx_to_token": list(vocab.tokens),
        "_reserved_tokens": reserved_tokens(vocab, vocab.specials.values()),
        "_token_to_idx": as_table(id_table(vocab)),
    }
    if vocab.vectors is None:
        return instance(f"{_PACKAGE}vocab.Vocabulary", state)
    state["_vec_len"] = vocab.vectors.shape[1]
    state["_idx_to_vec"] = mxnet_arrays.to_records(Tensor.from_array(vocab.vectors))
    return instance(f"{_PACKAGE}embedding.CustomEmbedding", state)


_WRITER = Writer("pickle", of_one(_to_records), (refusals.UNKNOWN_NOT_ZERO,))

FORMAT = Format(
    "mxnet",
    "mxnet.contrib.text's Vocabulary",
    _read,
    writers=(_WRITER,),
    live=Live(Library("mxnet", "mxnet==1.9.1 'numpy<1.24'", (1, 1), (2,)), _WRITER),
)
