"""mlbench's WMT16Tokenizer."""

from __future__ import annotations

from vocabbridge.core.settings import (
    BPE_SEPARATOR,
)
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab, VocabError

_CLASS = "mlbench_core.dataset.nlp.pytorch.wmt16.wmt16_tokenizer.WMT16Tokenizer"
# The class has these ids as constants, whatever tokens sit there.
_FIXED_IDS = {"pad": 0, "bos": 2, "eos": 3}


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if not view.class_path or not view.has("tok2idx", "idx2tok", "vocab_size", "separator"):
        return None
    backward = kit.as_table(view.fields["idx2tok"])
    ids = kit.as_ids(backward.keys) if backward else None
    if backward is None or ids is None:
        raise VocabError("its idx2tok is not a table of ids and tokens.")
    # The earlier ids of a duplicate vanish from both tables, and only the size counts them.
    table = kit.IdTable(kit.required_tokens(backward.values, "idx2tok"), ids)
    listed = kit.in_id_order(table, kit.integer(view.fields["vocab_size"]) or 0)
    notes: list[Note] = []
    unk_id = kit.default_id(view.fields["tok2idx"])
    numbering = kit.reconcile(
        listed, kit.required_table(view.fields["tok2idx"], "tok2idx"), notes, unk_id=unk_id
    )
    separator = view.fields["separator"]
    settings = {BPE_SEPARATOR.key: separator} if isinstance(separator, str) else {}
    vocab = numbering.vocab(unk_id=unk_id, settings=settings)
    roles = {role: listed[index] for role, index in _FIXED_IDS.items() if index < len(listed)}
    return kit.single_bundle(
        kit.with_roles(vocab, {**roles, "unk": kit.unknown_token(vocab)}), FORMAT.name, notes
    )


def _to_records(vocab: Vocab, notes: list[Note]) -> kit.Record:
    ids = {role: vocab[token] for role, token in vocab.specials.items()}
    if any(ids.get(role) != index for role, index in _FIXED_IDS.items()):
        message = (
            "mlbench always pads with id 0 and puts ids 2 and 3 around a sentence, and those are"
            " not this vocabulary's pad, bos and eos."
        )
        notes.append(Note("fixed-roles", message))
    state = {
        "separator": BPE_SEPARATOR.of(vocab) or "@@",
        "vocab_size": len(vocab),
        "tok2idx": kit.table_to_records(vocab),
        "idx2tok": {index: token for index, token in enumerate(vocab.tokens) if token is not None},
    }
    return kit.instance(_CLASS, state)


def _rewrite(view: NodeView, replacement: kit.Replacement) -> None:
    replacement.store_settings(view.node, {"separator": BPE_SEPARATOR})


FORMAT = Format(
    "mlbench",
    "mlbench's WMT16Tokenizer",
    _read,
    writers=(kit.Writer("pickle", kit.of_one(_to_records)),),
    rewrite=_rewrite,
)
