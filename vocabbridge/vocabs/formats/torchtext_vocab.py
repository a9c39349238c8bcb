"""torchtext's Vocab: the classic one in pure Python, and the C++-backed one, plain or scripted."""

from __future__ import annotations

import io
from typing import Any

from vocabbridge.containers.pickles.walking import walk
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.guessing import home_made
from vocabbridge.vocabs.kit import (
    Bundle,
    Format,
    NodeView,
    Note,
    ReadContext,
    Vocab,
    VocabError,
    refusals,
)
from vocabbridge.vocabs.kit.id_tables import (
    factory_of,
    has_unread_factory,
    id_left_by_lookups,
    is_defaultdict,
    unread_factory_note,
)

CLASSIC_CLASS = "torchtext.vocab.Vocab"
LEGACY_CLASS = "torchtext.legacy.vocab.Vocab"
# What `torch.nn.Module` needs in every version; newer ones add their own when they load one.
_MODULE_TABLES = (
    "_parameters",
    "_buffers",
    "_backward_hooks",
    "_forward_hooks",
    "_forward_pre_hooks",
    "_state_dict_hooks",
    "_load_state_dict_pre_hooks",
    "_modules",
)
# The attributes of our stand-in's table, once it is made ready for TorchScript.
_SCRIPTED_STAND_IN = ("itos_", "ids", "default_index_")


def _read_classic(view: NodeView, context: ReadContext) -> Bundle | None:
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
    # From 0.4, loading a file makes the factory anew, so the stored one does not matter.
    is_remade = view.has("unk_index") and not context.is_live
    is_unread = has_unread_factory(view.fields["stoi"]) and not is_remade
    if is_unread:
        unk_id = id_left_by_lookups(table)
    else:
        unk_id = _unknown_id(view, is_original=is_original, is_live=context.is_live)
    numbering = kit.reconcile(listed, table, notes, unk_id=unk_id)
    vocab = numbering.vocab(
        unk_id=unk_id,
        counts=kit.counts_of(view.fields.get("freqs")),
        vectors=kit.vectors_of(view.fields.get("vectors"), len(numbering.tokens), notes),
    )
    if is_torchtext:
        vocab = kit.with_guessed_roles(vocab, notes)
    else:
        stated = home_made.stated_roles(view.fields)
        vocab = home_made.with_stated(vocab, stated, unk_id, notes, may_guess=not is_unread)
    if is_unread and vocab.unk_id is None:
        notes.append(unread_factory_note())
    return kit.single_bundle(
        vocab, LEGACY.name if ".legacy." in view.class_path else CLASSIC.name, notes
    )


def _unknown_id(view: NodeView, *, is_original: bool, is_live: bool) -> int | None:
    stoi = view.fields["stoi"]
    if (constant := kit.default_id(stoi)) is not None:
        return constant
    if is_live and factory_of(stoi) is None:
        return None
    if "unk_index" in view.fields:
        return kit.integer(view.fields["unk_index"])
    # Before 0.4 it was always 0, and OpenNMT-py saved the table as a plain dict.
    is_plain_dict = type(stoi) is not kit.Record
    return 0 if is_original and (is_plain_dict or is_defaultdict(stoi)) else None


def classic_records(vocab: Vocab, class_path: str = CLASSIC_CLASS, stoi: Any = None) -> kit.Record:
    state = {
        "freqs": kit.call("collections.Counter", kit.as_table(vocab.counts or {})),
        "itos": list(vocab.tokens),
        "unk_index": vocab.unk_id,
        "stoi": stoi or kit.as_table(kit.id_table(vocab)),
        "vectors": None if vocab.vectors is None else kit.Tensor.from_array(vocab.vectors),
    }
    return kit.instance(class_path, state)


def with_pickle_writer(writer: kit.Writer) -> tuple[kit.Writer, ...]:
    """A writer for `torch.load`, and one for `pickle.load` that a suffix such as .pkl chooses."""

    def to_records(bundle: Bundle, notes: list[Note]) -> Any:
        records = writer.to_records(bundle, notes)
        for node, _ in walk(records):
            if type(node) is dict and type(node.get("vectors")) is kit.Tensor:
                node["vectors"] = _pickled_tensor(node["vectors"])
        return records

    return writer, kit.Writer("pickle", to_records, writer.refuses, kit.PICKLE_SUFFIXES)


def _pickled_tensor(tensor: kit.Tensor) -> kit.Record:
    """In a plain pickle, torch stores a tensor's data as a nested torch file."""
    from vocabbridge.containers import torch_writing

    nested, record = io.BytesIO(), torch_writing.to_records(tensor)
    torch_writing.write_stream(tensor.storage, nested)
    record.args = (kit.call("torch.storage._load_from_bytes", nested.getvalue()), *record.args[1:])
    return record


def _note_subscript(vocab: Vocab, notes: list[Note]) -> None:
    """`vocab[word]` ignores the unknown id and looks for '<unk>'. `stoi` and Fields do not."""
    if vocab.unk_id is not None and kit.id_table(vocab).get("<unk>") != vocab.unk_id:
        message = (
            f"vocab.stoi[word] gives an unknown word id {vocab.unk_id}, as Fields do; torchtext's"
            " vocab[word] knows only the token '<unk>'."
        )
        if "<unk>" not in vocab:  # Then it gives None, which no model takes for an id.
            notes.append(Note("subscript-differs", message, "info"))
        else:  # Up to 0.3 torchtext itself gave id 0 wherever that token was, with no vocab[word].
            notes.append(Note("subscript-differs", message, "error" if vocab.unk_id else "warning"))


def _to_classic(vocab: Vocab, notes: list[Note]) -> kit.Record:
    _note_subscript(vocab, notes)
    # 0.2 and 0.3 ignore `unk_index` and take the table as it is, so it brings its own default.
    return classic_records(vocab, CLASSIC_CLASS, kit.table_to_records(vocab))


def _to_legacy(vocab: Vocab, notes: list[Note]) -> kit.Record:
    _note_subscript(vocab, notes)
    return classic_records(vocab, LEGACY_CLASS)


def _rewrite_classic(view: NodeView, replacement: kit.Replacement) -> None:
    kit.assign(view.node, {"unk_index": replacement.new.unk_id})


_CLASSIC_WRITER = kit.Writer("torch", kit.of_one(_to_classic))
_LEGACY_WRITER = kit.Writer("torch", kit.of_one(_to_legacy))

CLASSIC = Format(
    "torchtext-classic",
    "torchtext.vocab.Vocab of torchtext 0.2 to 0.9",
    _read_classic,
    writers=with_pickle_writer(_CLASSIC_WRITER),
    live=kit.Live(kit.Library("torchtext", "torchtext==0.6.0", before=(0, 10)), _CLASSIC_WRITER),
    rewrite=_rewrite_classic,
)
LEGACY = Format(
    "torchtext-legacy",
    "torchtext.legacy.vocab.Vocab of torchtext 0.10 and 0.11",
    _read_classic,
    writers=with_pickle_writer(_LEGACY_WRITER),
    live=kit.Live(kit.Library("torchtext", "torchtext==0.11.2", (0, 10), (0, 12)), _LEGACY_WRITER),
    rewrite=_rewrite_classic,
)


def _is_inner(path: str) -> bool:
    return path.endswith(("_torchtext.Vocab", "classes.torchtext.Vocab"))


def _read_compiled(view: NodeView, context: ReadContext) -> Bundle | None:
    if view.class_name == "Vocab" and _is_inner(kit.class_path(view.fields.get("vocab"))):
        return context.find(view.fields["vocab"])
    notes: list[Note] = []
    if view.has(*_SCRIPTED_STAND_IN):
        tokens = kit.required_tokens(view.fields["itos_"], "token list")
        vocab = Vocab(tokens, unk_id=kit.integer(view.fields["default_index_"]))
        return kit.single_bundle(kit.with_guessed_roles(vocab, notes), COMPILED.name, notes)
    if not _is_inner(view.class_path):
        return None
    state = kit.as_list(view.node.state) or ()
    if len(state) != 4 or state[0] not in ("0.0.1", "0.0.2"):
        raise VocabError("it holds a C++ torchtext Vocab whose state is of no known version.")
    tokens, defaults = (
        kit.required_tokens(state[2], "token list"),
        kit.as_ids(kit.as_list(state[1]) or ()),
    )
    if defaults is None or (state[0] == "0.0.1" and not tokens):
        raise VocabError("its C++ torchtext Vocab is damaged.")
    if state[0] == "0.0.1":
        # This state appends the unknown token's name to the list; it is not a token.
        tokens, unknown = tokens[:-1], tokens[-1]
        unk_id = tokens.index(unknown) if unknown in tokens else None
        vocab = kit.with_roles(Vocab(tokens, unk_id=unk_id), {"unk": unknown})
    else:
        vocab = Vocab(tokens, unk_id=defaults[0] if defaults else None)
    return kit.single_bundle(kit.with_guessed_roles(vocab, notes), COMPILED.name, notes)


def _to_compiled(vocab: Vocab, notes: list[Note]) -> kit.Record:
    defaults = [] if vocab.unk_id is None else [vocab.unk_id]
    state = {
        "training": True,
        **{name: kit.call("collections.OrderedDict") for name in _MODULE_TABLES},
        "vocab": kit.instance(
            "torchtext._torchtext.Vocab", ("0.0.2", defaults, list(vocab.tokens), [])
        ),
    }
    return kit.instance("torchtext.vocab.vocab.Vocab", state)


def _rewrite_compiled(view: NodeView, replacement: kit.Replacement) -> None:
    new = replacement.new
    tokens, defaults = list(new.tokens), [] if new.unk_id is None else [new.unk_id]
    if view.has(*_SCRIPTED_STAND_IN):
        kit.assign(
            view.node, dict(zip(_SCRIPTED_STAND_IN, (tokens, dict(kit.id_table(new)), new.unk_id)))
        )
    elif _is_inner(view.class_path) and (state := kit.as_list(view.node.state)):
        if state[0] == "0.0.1":
            tokens, defaults = [*tokens, kit.unknown_token(new) or ""], []
        view.node.state = (state[0], defaults, tokens, state[3])


_COMPILED_WRITER = kit.Writer("torch", kit.of_one(_to_compiled), refusals.ONE_TO_ONE_TEXT)

COMPILED = Format(
    "torchtext",
    "The C++-backed Vocab of torchtext 0.10 to 0.18",
    _read_compiled,
    writers=with_pickle_writer(_COMPILED_WRITER),
    live=kit.Live(
        kit.Library("torchtext", "torchtext==0.18.0 torch==2.3.0", oldest=(0, 10)), _COMPILED_WRITER
    ),
    rewrite=_rewrite_compiled,
    rewrites_tables=True,
)
