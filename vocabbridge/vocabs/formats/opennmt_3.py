"""OpenNMT-py 3 and eole: lists of tokens, from which pyonmttok makes a vocabulary anew."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from vocabbridge.core.settings import (
    DATA_TASK,
    DECODER_START_TOKEN,
)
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
from vocabbridge.vocabs.kit.opennmt_sides import (
    SIDES,
    SPECIALS,
    check_names,
    feature_names,
    note_missing_specials,
    with_both_sides,
    with_numbered_features,
    with_stated_tokenizers,
)

_EOLE_KEYS = {*SIDES, "specials", "decoder_start_token"}


def _pyonmttok_unknown(tokens: Sequence[kit.Token]) -> int:
    return tokens.index("<unk>") if "<unk>" in tokens else len(tokens)


def _read_lists(
    view: NodeView,
    context: ReadContext,
    format: str,
    roles: Mapping[str, Any],
    unknown: Callable[..., int],
) -> Bundle:
    features = kit.as_list(view.fields.get("src_feats")) or ()
    nodes = {side: view.fields[side] for side in SIDES}
    nodes.update({f"src_feat_{number}": node for number, node in enumerate(features)})
    vocabs: dict[str, Vocab] = {}
    notes = []
    for name, node in nodes.items():
        live = context.find_lone(node) if _is_pyonmttok(node) else None
        listed = kit.only(live).tokens if live else kit.required_tokens(node, name)
        tokens = list(dict.fromkeys(listed))
        vocab = kit.only(live) if live else Vocab(tokens, unk_id=unknown(tokens))
        # A file stores a shared vocabulary as two equal lists.
        is_shared = name == "tgt" and vocab == vocabs["src"]
        vocabs[name] = vocabs["src"] if is_shared else kit.with_roles(vocab, roles)
        context.place(node, vocabs[name], format)
        if len(tokens) < len(listed):
            message = (
                f"the repeats of {kit.examples(kit.duplicates(Vocab(listed)))} get no id, since"
                " the framework drops them when it loads this."
            )
            notes.append(Note("ambiguous-duplicates", message, "info", name))
    keys = (DATA_TASK.key, DECODER_START_TOKEN.key)
    settings = {key: str(view.fields[key]) for key in keys if isinstance(view.fields.get(key), str)}
    if DECODER_START_TOKEN.among(settings) == SPECIALS["bos"]:
        del settings[DECODER_START_TOKEN.key]
    return Bundle(vocabs, format=format, notes=notes, settings=settings)


def _is_pyonmttok(node: Any) -> bool:
    return kit.class_path(node).startswith("pyonmttok.") and kit.class_path(node).endswith(".Vocab")


def _has_lists(view: NodeView) -> bool:
    return all(type(view.fields.get(side)) is list for side in SIDES)


def _read_opennmt_3(view: NodeView, context: ReadContext) -> Bundle | None:
    is_named = view.has("data_task") or context.requested_format == OPENNMT_3.name
    is_live = all(_is_pyonmttok(view.fields.get(side)) for side in SIDES)
    if not is_named or not (is_live or _has_lists(view)):
        return None
    return _read_lists(view, context, OPENNMT_3.name, SPECIALS, _pyonmttok_unknown)


def _read_eole(view: NodeView, context: ReadContext) -> Bundle | None:
    if not _has_lists(view) or not set(view.fields) <= _EOLE_KEYS:
        return None
    # Never one side against the other, since two lists that hold themselves have no end.
    starts_as_eole = all(view.fields[side][:2] == list(SPECIALS.values())[:2] for side in SIDES)
    if (
        len(view.fields) == len(SIDES)
        and not starts_as_eole
        and context.requested_format != EOLE.name
    ):
        return None
    stated = kit.entries(view.fields.get("specials"))
    roles = {name.removesuffix("_token"): token for name, token in stated.items()} or SPECIALS

    def unknown(tokens: Sequence[kit.Token]) -> int:
        # eole compares with the source's size on both sides, and ignores its own `unk_token`.
        index = _pyonmttok_unknown(tokens)
        return index if index < len(view.fields["src"]) else 0

    return _read_lists(view, context, EOLE.name, roles, unknown)


def _arranger(feature_sides: tuple[str, ...]) -> Callable[[Bundle], tuple[Bundle, list[Note]]]:
    def arrange(bundle: Bundle) -> tuple[Bundle, list[Note]]:
        bundle, notes = with_both_sides(bundle)
        check_names(bundle, feature_sides)
        return with_numbered_features(bundle, notes), notes

    return arrange


def _described_sides(
    bundle: Bundle, specials: Mapping[str, kit.Token], notes: list[Note]
) -> dict[str, Any]:
    start = bundle.settings.get(DECODER_START_TOKEN.key, specials["bos"])
    note_missing_specials("src", {"pad": specials["pad"]}, bundle["src"], notes)
    note_missing_specials("tgt", {**specials, "unk": None}, bundle["tgt"], notes)
    return {**{side: list(bundle[side].tokens) for side in SIDES}, "decoder_start_token": start}


def opennmt_3_to_records(bundle: Bundle, notes: list[Note]) -> dict[str, Any]:
    described = _described_sides(bundle, SPECIALS, notes)
    if features := feature_names(bundle, "src"):
        described["src_feats"] = [list(bundle[name].tokens) for name in features]
    return {**described, "data_task": DATA_TASK.of(bundle)}


def eole_to_records(bundle: Bundle, notes: list[Note]) -> dict[str, Any]:
    stated = {**bundle["src"].specials, **bundle["tgt"].specials}
    specials = {role: stated.get(role, token) for role, token in SPECIALS.items()}
    ends = {kit.id_table(bundle[side]).get(specials["eos"]) for side in SIDES}
    if len(ends) > 1:
        message = (
            f"eole takes the id of {kit.short_repr(specials['eos'])} from src when it trains"
            " or scores,"
            " and src does not give it tgt's id. Predicting is not affected."
        )
        notes.append(Note("end-id-from-source", message))
    named = {f"{role}_token": token for role, token in specials.items()}
    return {**_described_sides(bundle, specials, notes), "specials": named}


def _read_text(text: str, context: ReadContext) -> Bundle | None:
    if context.requested_format != TEXT.name:
        return None
    notes: list[Note] = []
    from vocabbridge.vocabs.guessing.text.table import read_table

    table = read_table(text, notes, context.rule, lone_number="count", is_literal=True)
    words = table.tokens if table else kit.lines_of(text)
    # A special that the file lists keeps its place there, and a repeated word gets no second id.
    tokens = [*(t for t in SPECIALS.values() if t not in words), *dict.fromkeys(words)]
    counts = table.counted_tokens() if table else None
    message = "if training limited or padded the vocabulary, the checkpoint's own copy says how."
    notes.append(Note("size-not-stored", message, "info"))
    vocab = Vocab(tokens, unk_id=tokens.index("<unk>"), specials=SPECIALS, counts=counts)
    return kit.single_bundle(vocab, TEXT.name, notes)


def _read_pyonmttok(view: NodeView, context: ReadContext) -> Bundle | None:
    if not _is_pyonmttok(view.node):
        return None
    state = kit.as_list(view.node.state) or ()
    if len(state) != 4 or kit.integer(state[0]) != 1:
        raise VocabError("it holds a pyonmttok Vocab whose state is of no known version.")
    tokens, counts = kit.required_tokens(state[1], "token list"), kit.as_list(state[2]) or ()
    # Specials have the largest count that there is, and a token that was only added has 1.
    real = {t: n for t, n in zip(tokens, counts) if kit.as_ids([n]) and n > 0}
    vocab = Vocab(tokens, counts=real if set(real.values()) - {1} else None)
    unk_id = kit.integer(state[3])
    notes: list[Note] = []
    vocab = kit.relabelled(vocab, unk_id=_pyonmttok_unknown(tokens) if unk_id is None else unk_id)
    return kit.single_bundle(kit.with_guessed_roles(vocab, notes), PYONMTTOK.name, notes)


def _to_pyonmttok(vocab: Vocab, notes: list[Note]) -> kit.Record:
    counts = [max(int((vocab.counts or {}).get(token, 0)), 0) for token in vocab.tokens]
    return kit.instance("pyonmttok._ext.Vocab", (1, list(vocab.tokens), counts, vocab.unk_id))


def _rewrite_pyonmttok(view: NodeView, replacement: kit.Replacement) -> None:
    view.node.state = _to_pyonmttok(replacement.new, replacement.notes).state


_UNKNOWN = refusals.unknown_other_than(
    "that of `<unk>`, or else the size", lambda vocab: _pyonmttok_unknown(vocab.tokens)
)
_EOLE_UNKNOWN = refusals.unknown_other_than(
    "that of `<unk>`, or else 0", lambda vocab: kit.id_table(vocab).get("<unk>", 0)
)
_NO_UNKNOWN = kit.Refusal(
    "a missing or negative unknown id",
    lambda vocab: (
        "it needs an unknown id of 0 or more." if vocab.unk_id is None or vocab.unk_id < 0 else None
    ),
)
_OPENNMT_3_WRITER = kit.Writer("torch", opennmt_3_to_records, (*refusals.ONE_TO_ONE_TEXT, _UNKNOWN))

OPENNMT_3 = Format(
    "opennmt-3",
    "The dict of token lists of OpenNMT-py 3",
    _read_opennmt_3,
    writers=(_OPENNMT_3_WRITER,),
    live=kit.Live(None, _OPENNMT_3_WRITER),
    holds_several=True,
    arrange=_arranger(("src",)),
    complete=with_stated_tokenizers,
)
EOLE = Format(
    "eole",
    "eole's vocab.json",
    _read_eole,
    writers=(kit.Writer("json", eole_to_records, (*refusals.ONE_TO_ONE_TEXT, _EOLE_UNKNOWN)),),
    holds_several=True,
    arrange=_arranger(()),
)
TEXT = Format(
    "opennmt-text",
    "A counts file as OpenNMT-py 3 numbers it, specials first",
    read_text=_read_text,
    takes_columns=True,
)
PYONMTTOK = Format(
    "pyonmttok",
    "pyonmttok's Vocab",
    _read_pyonmttok,
    live=kit.Live(
        kit.Library("pyonmttok", "pyonmttok", oldest=(1, 35)),
        kit.Writer("pickle", kit.of_one(_to_pyonmttok), (*refusals.ONE_TO_ONE_TEXT, _NO_UNKNOWN)),
    ),
    rewrite=_rewrite_pyonmttok,
    rewrites_tables=True,
)
