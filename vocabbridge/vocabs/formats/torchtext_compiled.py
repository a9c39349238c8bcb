"""torchtext's C++-backed Vocab, plain or scripted."""

from __future__ import annotations

from vocabbridge.vocabs import kit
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


def _is_inner(path: str) -> bool:
    return path.endswith(("_torchtext.Vocab", "classes.torchtext.Vocab"))


def read(view: NodeView, context: ReadContext) -> Bundle | None:
    if view.class_name == "Vocab" and _is_inner(kit.class_path(view.fields.get("vocab"))):
        return context.find(view.fields["vocab"])
    notes: list[Note] = []
    if view.has(*_SCRIPTED_STAND_IN):
        tokens = kit.required_tokens(view.fields["itos_"], "token list")
        vocab = Vocab(tokens, unk_id=kit.integer(view.fields["default_index_"]))
        return kit.single_bundle(kit.with_guessed_roles(vocab, notes), FORMAT.name, notes)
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
    return kit.single_bundle(kit.with_guessed_roles(vocab, notes), FORMAT.name, notes)


def _to_records(vocab: Vocab, notes: list[Note]) -> kit.Record:
    defaults = [] if vocab.unk_id is None else [vocab.unk_id]
    state = {
        "training": True,
        **{name: kit.call("collections.OrderedDict") for name in _MODULE_TABLES},
        "vocab": kit.instance(
            "torchtext._torchtext.Vocab", ("0.0.2", defaults, list(vocab.tokens), [])
        ),
    }
    return kit.instance("torchtext.vocab.vocab.Vocab", state)


def _rewrite(view: NodeView, replacement: kit.Replacement) -> None:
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


_WRITER = kit.Writer("torch", kit.of_one(_to_records), refusals.ONE_TO_ONE_TEXT)

FORMAT = Format(
    "torchtext",
    "The C++-backed Vocab of torchtext 0.10 to 0.18",
    read,
    writers=(_WRITER,),
    live=kit.Live(
        kit.Library("torchtext", "torchtext==0.18.0 torch==2.3.0", oldest=(0, 10)), _WRITER
    ),
    rewrite=_rewrite,
    rewrites_tables=True,
)
