"""mlbench's WMT16Tokenizer."""

from __future__ import annotations

from vocabbridge.format_kit.defaultdicts import default_id, table_to_records
from vocabbridge.format_kit.format import Format, Writer, lone, of_one
from vocabbridge.format_kit.id_tables import (
    IdTable,
    as_ids,
    in_id_order,
    integer,
    reconcile,
    required_table,
    required_tokens,
)
from vocabbridge.format_kit.reading import NodeView, ReadContext
from vocabbridge.format_kit.rewriting import Replacement
from vocabbridge.format_kit.special_tokens import unknown_token, with_roles
from vocabbridge.model.bundle import Bundle
from vocabbridge.model.errors import VocabError
from vocabbridge.model.notes import Note
from vocabbridge.model.settings import (
    BPE_SEPARATOR,
)
from vocabbridge.model.vocab import Vocab
from vocabbridge.pickles.records import Record, instance
from vocabbridge.pickles.views import as_table

_CLASS = "mlbench_core.dataset.nlp.pytorch.wmt16.wmt16_tokenizer.WMT16Tokenizer"
# The class has these ids as constants, whatever tokens sit there.
_FIXED_IDS = {"pad": 0, "bos": 2, "eos": 3}


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if not view.class_path or not view.has("tok2idx", "idx2tok", "vocab_size", "separator"):
        return None
    backward = as_table(view.fields["idx2tok"])
    ids = as_ids(backward.keys) if backward else None
    if backward is None or ids is None:
        raise VocabError("its idx2tok is not a table of ids and tokens.")
    # The earlier ids of a duplicate vanish from both tables, and only the size counts them.
    table = IdTable(required_tokens(backward.values, "idx2tok"), ids)
    listed = in_id_order(table, integer(view.fields["vocab_size"]) or 0)
    notes: list[Note] = []
    unk_id = default_id(view.fields["tok2idx"])
    numbering = reconcile(
        listed, required_table(view.fields["tok2idx"], "tok2idx"), notes, unk_id=unk_id
    )
    separator = view.fields["separator"]
    settings = {BPE_SEPARATOR.key: separator} if isinstance(separator, str) else {}
    vocab = numbering.vocab(unk_id=unk_id, settings=settings)
    roles = {role: listed[index] for role, index in _FIXED_IDS.items() if index < len(listed)}
    return lone(with_roles(vocab, {**roles, "unk": unknown_token(vocab)}), FORMAT.name, notes)


def _to_records(vocab: Vocab, notes: list[Note]) -> Record:
    ids = {role: vocab[token] for role, token in vocab.specials.items()}
    if any(ids.get(role) != index for role, index in _FIXED_IDS.items()):
        message = (
            "mlbench always pads with id 0 and puts ids 2 and 3 round a sentence, and those are"
            " not this vocabulary's pad, bos and eos."
        )
        notes.append(Note("fixed-roles", message))
    state = {
        "separator": BPE_SEPARATOR.of(vocab) or "@@",
        "vocab_size": len(vocab),
        "tok2idx": table_to_records(vocab),
        "idx2tok": {index: token for index, token in enumerate(vocab.tokens) if token is not None},
    }
    return instance(_CLASS, state)


def _rewrite(view: NodeView, replacement: Replacement) -> None:
    replacement.store_settings(view.node, {"separator": BPE_SEPARATOR})


FORMAT = Format(
    "mlbench",
    "mlbench's WMT16Tokenizer",
    _read,
    writers=(Writer("pickle", of_one(_to_records)),),
    rewrite=_rewrite,
)
