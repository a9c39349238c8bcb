"""torchtext's pure-Python Vocab: `itos`, `stoi`, `freqs` and `vectors`."""

from __future__ import annotations

from typing import Any

from vocabbridge.format_kit.defaultdicts import (
    default_id,
    describe_table,
    factory_of,
    is_defaultdict,
    note_unread_factory,
)
from vocabbridge.format_kit.format import Format, Library, Live, Writer, lone, of_one
from vocabbridge.format_kit.id_tables import (
    counts_of,
    integer,
    reconcile,
    required_pair,
    vectors_of,
)
from vocabbridge.format_kit.reading import Reading, Seen
from vocabbridge.format_kit.special_tokens import unknown_token, with_guessed_roles
from vocabbridge.guessing import home_made
from vocabbridge.model.bundle import Bundle
from vocabbridge.model.notes import Note
from vocabbridge.model.tensor import Tensor
from vocabbridge.model.vocab import Vocab, id_table
from vocabbridge.pickles.records import Record, call, instance
from vocabbridge.pickles.views import as_list, as_table

CLASSIC_CLASS = "torchtext.vocab.Vocab"
LEGACY_CLASS = "torchtext.legacy.vocab.Vocab"


def read(seen: Seen, reading: Reading) -> Bundle | None:
    is_torchtext = seen.path.startswith("torchtext.")
    # Projects keep copies of the class under their own modules.
    is_alike = as_list(seen.fields.get("itos")) is not None and as_table(seen.fields.get("stoi"))
    is_copy = seen.path and seen.has("freqs") and is_alike
    if not seen.has("itos", "stoi") or not (is_torchtext or is_copy):
        return None
    notes: list[Note] = []
    listed, table = required_pair(seen, "itos", "stoi")
    is_replaced = max(table.ids, default=0) > len(listed)
    is_original = is_torchtext and seen.has("freqs") and not is_replaced
    unk_id = _unknown_id(seen, is_original=is_original, is_live=reading.is_live)
    if reading.is_live or not seen.has("unk_index"):
        note_unread_factory(seen.fields["stoi"], unk_id, notes)
    layout = reconcile(listed, table, notes, unk_id=unk_id)
    vocab = layout.vocab(
        unk_id=unk_id,
        counts=counts_of(seen.fields.get("freqs")),
        vectors=vectors_of(seen.fields.get("vectors"), len(layout.tokens), notes),
    )
    if is_torchtext:
        vocab = with_guessed_roles(vocab, notes)
    else:
        vocab = home_made.with_stated(vocab, home_made.stated_roles(seen.fields), unk_id, notes)
    return lone(vocab, LEGACY.name if ".legacy." in seen.path else CLASSIC.name, notes)


def _unknown_id(seen: Seen, *, is_original: bool, is_live: bool) -> int | None:
    stoi = seen.fields["stoi"]
    if (constant := default_id(stoi)) is not None:
        return constant
    if is_live and factory_of(stoi) is None:
        return None
    if "unk_index" in seen.fields:  # From 0.4, loading makes the factory anew from this.
        return integer(seen.fields["unk_index"])
    # Before 0.4 it was always 0, and OpenNMT-py saved the table as a plain dict.
    is_plain_dict = type(stoi) is not Record
    return 0 if is_original and (is_plain_dict or is_defaultdict(stoi)) else None


def describe(vocab: Vocab, class_path: str = CLASSIC_CLASS, stoi: Any = None) -> Record:
    state = {
        "freqs": call("collections.Counter", as_table(vocab.counts or {})),
        "itos": list(vocab.tokens),
        "unk_index": vocab.unk_id,
        "stoi": stoi or as_table(id_table(vocab)),
        "vectors": None if vocab.vectors is None else Tensor.from_array(vocab.vectors),
    }
    return instance(class_path, state)


def note_subscript(vocab: Vocab, notes: list[Note]) -> None:
    """`vocab[word]` ignores the unknown id and looks for '<unk>'. `stoi` and Fields do not."""
    if vocab.unk_id is not None and unknown_token(vocab) != "<unk>":
        message = (
            f"vocab.stoi[word] gives an unknown word id {vocab.unk_id}, as Fields do; torchtext's"
            " vocab[word] knows only the token '<unk>'."
        )
        notes.append(Note("subscript-differs", message, "warning" if "<unk>" in vocab else "info"))


def _describe_classic(vocab: Vocab, notes: list[Note]) -> Record:
    note_subscript(vocab, notes)
    # 0.2 and 0.3 ignore `unk_index` and take the table as it is, so it brings its own default.
    return describe(vocab, CLASSIC_CLASS, describe_table(vocab))


def _describe_legacy(vocab: Vocab, notes: list[Note]) -> Record:
    note_subscript(vocab, notes)
    return describe(vocab, LEGACY_CLASS)


_CLASSIC_WRITER = Writer("torch", of_one(_describe_classic))
_LEGACY_WRITER = Writer("torch", of_one(_describe_legacy))

CLASSIC = Format(
    "torchtext-classic",
    "torchtext.vocab.Vocab of torchtext 0.2 to 0.9",
    read,
    writers=(_CLASSIC_WRITER,),
    live=Live(Library("torchtext", "torchtext==0.6.0", before=(0, 10)), _CLASSIC_WRITER),
)
LEGACY = Format(
    "torchtext-legacy",
    "torchtext.legacy.vocab.Vocab of torchtext 0.10 and 0.11",
    read,
    writers=(_LEGACY_WRITER,),
    live=Live(Library("torchtext", "torchtext==0.11.2", (0, 10), (0, 12)), _LEGACY_WRITER),
)
