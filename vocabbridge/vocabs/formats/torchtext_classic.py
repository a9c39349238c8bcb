"""torchtext's pure-Python Vocab: `itos`, `stoi`, `freqs` and `vectors`."""

from __future__ import annotations

from typing import Any

from vocabbridge.vocabs import kit
from vocabbridge.vocabs.guessing import home_made
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab
from vocabbridge.vocabs.kit.defaultdicts import factory_of, is_defaultdict, note_unread_factory

CLASSIC_CLASS = "torchtext.vocab.Vocab"
LEGACY_CLASS = "torchtext.legacy.vocab.Vocab"


def read(view: NodeView, context: ReadContext) -> Bundle | None:
    is_torchtext = view.class_path.startswith("torchtext.")
    # Projects keep copies of the class under their own modules.
    is_alike = kit.as_list(view.fields.get("itos")) is not None and kit.as_table(
        view.fields.get("stoi")
    )
    is_copy = view.class_path and view.has("freqs") and is_alike
    if not view.has("itos", "stoi") or not (is_torchtext or is_copy):
        return None
    notes: list[Note] = []
    listed, table = kit.required_pair(view, "itos", "stoi")
    is_replaced = max(table.ids, default=0) > len(listed)
    is_original = is_torchtext and view.has("freqs") and not is_replaced
    unk_id = _unknown_id(view, is_original=is_original, is_live=context.is_live)
    if context.is_live or not view.has("unk_index"):
        note_unread_factory(view.fields["stoi"], unk_id, notes)
    numbering = kit.reconcile(listed, table, notes, unk_id=unk_id)
    vocab = numbering.vocab(
        unk_id=unk_id,
        counts=kit.counts_of(view.fields.get("freqs")),
        vectors=kit.vectors_of(view.fields.get("vectors"), len(numbering.tokens), notes),
    )
    if is_torchtext:
        vocab = kit.with_guessed_roles(vocab, notes)
    else:
        vocab = home_made.with_stated(vocab, home_made.stated_roles(view.fields), unk_id, notes)
    return kit.single_bundle(
        vocab, LEGACY.name if ".legacy." in view.class_path else CLASSIC.name, notes
    )


def _unknown_id(view: NodeView, *, is_original: bool, is_live: bool) -> int | None:
    stoi = view.fields["stoi"]
    if (constant := kit.default_id(stoi)) is not None:
        return constant
    if is_live and factory_of(stoi) is None:
        return None
    if "unk_index" in view.fields:  # From 0.4, loading makes the factory anew from this.
        return kit.integer(view.fields["unk_index"])
    # Before 0.4 it was always 0, and OpenNMT-py saved the table as a plain dict.
    is_plain_dict = type(stoi) is not kit.Record
    return 0 if is_original and (is_plain_dict or is_defaultdict(stoi)) else None


def to_records(vocab: Vocab, class_path: str = CLASSIC_CLASS, stoi: Any = None) -> kit.Record:
    state = {
        "freqs": kit.call("collections.Counter", kit.as_table(vocab.counts or {})),
        "itos": list(vocab.tokens),
        "unk_index": vocab.unk_id,
        "stoi": stoi or kit.as_table(kit.id_table(vocab)),
        "vectors": None if vocab.vectors is None else kit.Tensor.from_array(vocab.vectors),
    }
    return kit.instance(class_path, state)


def note_subscript(vocab: Vocab, notes: list[Note]) -> None:
    """`vocab[word]` ignores the unknown id and looks for '<unk>'. `stoi` and Fields do not."""
    if vocab.unk_id is not None and kit.unknown_token(vocab) != "<unk>":
        message = (
            f"vocab.stoi[word] gives an unknown word id {vocab.unk_id}, as Fields do; torchtext's"
            " vocab[word] knows only the token '<unk>'."
        )
        notes.append(Note("subscript-differs", message, "warning" if "<unk>" in vocab else "info"))


def _to_classic(vocab: Vocab, notes: list[Note]) -> kit.Record:
    note_subscript(vocab, notes)
    # 0.2 and 0.3 ignore `unk_index` and take the table as it is, so it brings its own default.
    return to_records(vocab, CLASSIC_CLASS, kit.table_to_records(vocab))


def _to_legacy(vocab: Vocab, notes: list[Note]) -> kit.Record:
    note_subscript(vocab, notes)
    return to_records(vocab, LEGACY_CLASS)


def _rewrite(view: NodeView, replacement: kit.Replacement) -> None:
    kit.assign(view.node, {"unk_index": replacement.new.unk_id})


_CLASSIC_WRITER = kit.Writer("torch", kit.of_one(_to_classic))
_LEGACY_WRITER = kit.Writer("torch", kit.of_one(_to_legacy))

CLASSIC = Format(
    "torchtext-classic",
    "torchtext.vocab.Vocab of torchtext 0.2 to 0.9",
    read,
    writers=(_CLASSIC_WRITER,),
    live=kit.Live(kit.Library("torchtext", "torchtext==0.6.0", before=(0, 10)), _CLASSIC_WRITER),
    rewrite=_rewrite,
)
LEGACY = Format(
    "torchtext-legacy",
    "torchtext.legacy.vocab.Vocab of torchtext 0.10 and 0.11",
    read,
    writers=(_LEGACY_WRITER,),
    live=kit.Live(kit.Library("torchtext", "torchtext==0.11.2", (0, 10), (0, 12)), _LEGACY_WRITER),
    rewrite=_rewrite,
)
