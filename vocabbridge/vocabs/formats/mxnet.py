"""`mxnet.contrib.text`'s Vocabulary, and its embeddings, which are vocabularies with vectors."""

from __future__ import annotations

from typing import Any

from vocabbridge.containers import mxnet_arrays
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab, refusals

_PACKAGE = "mxnet.contrib.text."


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if not view.class_path.startswith(_PACKAGE) or not view.has("_idx_to_token", "_token_to_idx"):
        return None
    notes: list[Note] = []
    # The file does not say so, but the class sends every unknown word to 0.
    numbering = kit.reconcile(
        *kit.required_pair(view, "_idx_to_token", "_token_to_idx"), notes, unk_id=0
    )
    vectors = kit.vectors_of(view.fields.get("_idx_to_vec"), len(numbering.tokens), notes)
    vocab = numbering.vocab(unk_id=0, vectors=vectors)
    vocab = kit.with_roles(vocab, {"unk": view.fields.get("_unknown_token")})
    vocab = kit.with_reserved(
        kit.with_guessed_roles(vocab, notes), view.fields.get("_reserved_tokens")
    )
    return kit.single_bundle(vocab, FORMAT.name, notes)


def _to_records(vocab: Vocab, notes: list[Note]) -> kit.Record:
    state: dict[str, Any] = {
        "_unknown_token": kit.unknown_token(vocab),
        "_idx_to_token": list(vocab.tokens),
        "_reserved_tokens": kit.reserved_tokens(vocab, vocab.specials.values()),
        "_token_to_idx": kit.as_table(kit.id_table(vocab)),
    }
    if vocab.vectors is None:
        return kit.instance(f"{_PACKAGE}vocab.Vocabulary", state)
    state["_vec_len"] = vocab.vectors.shape[1]
    state["_idx_to_vec"] = mxnet_arrays.to_records(kit.Tensor.from_array(vocab.vectors))
    return kit.instance(f"{_PACKAGE}embedding.CustomEmbedding", state)


_WRITER = kit.Writer("pickle", kit.of_one(_to_records), (refusals.UNKNOWN_NOT_ZERO,))

FORMAT = Format(
    "mxnet",
    "mxnet.contrib.text's Vocabulary",
    _read,
    writers=(_WRITER,),
    live=kit.Live(kit.Library("mxnet", "mxnet==1.9.1 'numpy<1.24'", (1, 1), (2,)), _WRITER),
)
