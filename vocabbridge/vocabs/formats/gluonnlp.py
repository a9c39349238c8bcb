"""gluonnlp's Vocab, BERTVocab and TokenEmbedding, pickled or as JSON, from 0.2 to 1.x."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from vocabbridge.containers import mxnet_arrays
from vocabbridge.core.settings import (
    WORDPIECE_PREFIX,
)
from vocabbridge.core.subwords import has_continuations
from vocabbridge.tokenizing.steps import GLUONNLP, lower_casing_note, with_steps
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab, refusals
from vocabbridge.vocabs.kit.special_tokens import ROLE_OF_WORD

_ROLES = {word: ROLE_OF_WORD[word] for word in ("unknown", "padding")}
# `from_json` adds a token for each of these that a file leaves out, so absent ones are stated.
_ALWAYS_STATED = ("pad", "bos", "eos")
_BERT_ROLES = ("cls", "sep", "mask")
# These would collide with the class's own attributes.
_TAKEN_ROLES = ("unk", "unknown", "padding", "idx_to")


def _roles(named: Mapping[str, Any]) -> dict[str, Any]:
    stems = {
        name.lstrip("_").removesuffix("_token"): token
        for name, token in named.items()
        if name.endswith("_token")
    }
    return {_ROLES.get(stem, stem): token for stem, token in stems.items()}


def _finished(vocab: Vocab, named: Mapping[str, Any], format: str, notes: list[Note]) -> Bundle:
    vocab = kit.with_roles(
        vocab, {role: t for role, t in _roles(named).items() if t != "" or role != "unk"}
    )
    vocab = kit.with_reserved(vocab, named.get("_reserved_tokens", named.get("reserved_tokens")))
    if set(_BERT_ROLES) <= set(vocab.specials) and has_continuations(vocab.tokens):
        vocab = kit.relabelled(vocab, settings={**vocab.settings, WORDPIECE_PREFIX.key: "##"})
        step: dict[str, Any] = {"kind": "bert", "version": GLUONNLP}
        # Only releases before 0.7 lack this table, and they kept accents wherever they kept case.
        if not any(name.endswith("identifiers_to_tokens") for name in named):
            step["keeps_accents"] = True
        vocab = with_steps(vocab, [step], implied=True)
        notes.append(lower_casing_note(vocab))
    return kit.single_bundle(vocab, format, notes)


def _read_object(view: NodeView, context: ReadContext) -> Bundle | None:
    if view.class_path and view.has("_all_tokens", "_special_token_kv"):
        return _read_version_1(view.fields["_all_tokens"], view.fields["_special_token_kv"], PICKLE)
    table = view.fields.get("_token_to_idx")
    is_gluonnlp = (
        view.class_path.startswith("gluonnlp.") or kit.class_name(table) == "DefaultLookupDict"
    )
    if not is_gluonnlp or not view.has("_idx_to_token", "_token_to_idx"):
        return None
    notes: list[Note] = []
    # The table's own default decides: it is not always the unknown token's id.
    unk_id = kit.integer(kit.attributes(table).get("_default"))
    numbering = kit.reconcile(
        *kit.required_pair(view, "_idx_to_token", "_token_to_idx"), notes, unk_id=unk_id
    )
    embedding = kit.attributes(view.fields.get("_embedding")) or view.fields
    vectors = kit.vectors_of(embedding.get("_idx_to_vec"), len(numbering.tokens), notes)
    vocab = numbering.vocab(unk_id=unk_id, vectors=vectors)
    named = {**view.fields, **kit.entries(view.fields.get("_identifiers_to_tokens"))}
    return _finished(vocab, named, (BERT if "BERT" in view.class_name else PICKLE).name, notes)


def _read_version_1(tokens: Any, specials: Any, format: Format) -> Bundle:
    vocab = kit.with_roles(
        Vocab(kit.required_tokens(tokens, "token list")), _roles(kit.entries(specials))
    )
    unk_id = vocab[vocab.specials["unk"]] if "unk" in vocab.specials else None
    return kit.single_bundle(kit.relabelled(vocab, unk_id=unk_id), format.name)


def _read_data(view: NodeView, context: ReadContext) -> Bundle | None:
    """JSON, and the .npz of a serialised TokenEmbedding."""
    if view.has("all_tokens", "special_token_key_value"):
        return _read_version_1(
            view.fields["all_tokens"], view.fields["special_token_key_value"], JSON
        )
    is_json = view.has("token_to_idx", "reserved_tokens")
    if not view.has("idx_to_token", "unknown_token") or not (is_json or view.has("idx_to_vec")):
        return None
    notes: list[Note] = []
    listed = kit.required_tokens(view.fields["idx_to_token"], "token list")
    table = kit.IdTable(listed, range(len(listed)))
    if is_json:
        table = kit.required_table(view.fields["token_to_idx"], "token table")
        listed = _as_json_loads_it(listed, table, notes)
    numbering = kit.reconcile(listed, table, notes)
    vectors = kit.vectors_of(view.fields.get("idx_to_vec"), len(numbering.tokens), notes)
    named = {**view.fields, **kit.entries(view.fields.get("identifiers_to_tokens"))}
    vocab = kit.with_roles(numbering.vocab(vectors=vectors), _roles(named))
    unknown = vocab.specials.get("unk")
    vocab = kit.relabelled(vocab, unk_id=vocab[unknown] if unknown else None)
    return _finished(vocab, named, JSON.name if is_json else PICKLE.name, notes)


def _as_json_loads_it(listed: Any, table: kit.IdTable, notes: list[Note]) -> Any:
    """gluonnlp rebuilds the list from the table, whose keys JSON has made text."""
    by_table = kit.in_id_order(table, len(listed))
    rebuilt = tuple(new if new is not None else old for new, old in zip(by_table, listed))
    if rebuilt != listed:
        message = "its two tables differ; the token-to-id table is followed, as gluonnlp 0.10 does."
        notes.append(Note("tables-disagree", message, "info"))
    return rebuilt


def _identifiers(vocab: Vocab, stated: tuple[str, ...]) -> dict[str, kit.Token]:
    roles = [role for role in vocab.specials if role.isidentifier() and role[0] != "_"]
    return {
        f"{'padding' if role == 'pad' else role}_token": vocab.specials.get(role)
        for role in (*stated, *roles)
        if role not in _TAKEN_ROLES
    }


def _tables(vocab: Vocab) -> dict[str, Any]:
    table: Any = kit.as_table(kit.id_table(vocab))
    if vocab.unk_id is not None:
        table = kit.instance(
            "gluonnlp.data.utils.DefaultLookupDict", {"_default": vocab.unk_id}, table
        )
    return {
        "_unknown_token": kit.unknown_token(vocab),
        "_idx_to_token": list(vocab.tokens),
        "_token_to_idx": table,
    }


def _to_records(vocab: Vocab, class_path: str, stated: tuple[str, ...]) -> kit.Record:
    tables, identifiers = _tables(vocab), _identifiers(vocab, stated)
    embedding = None
    if vocab.vectors is not None:
        state = {
            **tables,
            "_idx_to_vec": mxnet_arrays.to_records(kit.Tensor.from_array(vocab.vectors)),
            **dict.fromkeys(("_init_unknown_vec", "_unknown_lookup")),
            **dict.fromkeys(("_allow_extend", "_unknown_autoextend"), False),
        }
        embedding = kit.instance("gluonnlp.embedding.token_embedding.TokenEmbedding", state)
    state = {
        **tables,
        "_reserved_tokens": kit.reserved_tokens(vocab, identifiers.values()),
        "_embedding": embedding,
        # Up to 0.6 each role is a private attribute; from 0.7 a public one, and in a dict.
        **{f"_{name}": token for name, token in identifiers.items()},
        "_identifiers_to_tokens": identifiers,
        **identifiers,
    }
    return kit.instance(class_path, state)


def _to_vocab(vocab: Vocab, notes: list[Note]) -> kit.Record:
    return _to_records(vocab, "gluonnlp.vocab.vocab.Vocab", _ALWAYS_STATED)


def _to_bert(vocab: Vocab, notes: list[Note]) -> kit.Record:
    return _to_records(vocab, "gluonnlp.vocab.bert.BERTVocab", _ALWAYS_STATED + _BERT_ROLES)


def _to_json(vocab: Vocab, notes: list[Note]) -> dict[str, Any]:
    unknown = kit.unknown_token(vocab)
    # gluonnlp fails to load a file in which the unknown token has a second role.
    identifiers = {
        name: None if token == unknown else token
        for name, token in _identifiers(vocab, _ALWAYS_STATED).items()
    }
    return {
        "idx_to_token": list(vocab.tokens),
        "token_to_idx": dict(kit.id_table(vocab)),
        "reserved_tokens": kit.reserved_tokens(vocab, identifiers.values()),
        "unknown_token": unknown,
        "identifiers_to_tokens": identifiers,
    }


_EMPTY_UNKNOWN = refusals.without(
    "an empty unknown token", lambda vocab: [""] if kit.unknown_token(vocab) == "" else []
)
_LIBRARY = kit.Library("gluonnlp", "gluonnlp==0.10.0 mxnet==1.9.1 'numpy<1.24'", (0, 3), (1,))
_VOCAB_WRITER = kit.Writer("pickle", kit.of_one(_to_vocab))
_BERT_WRITER = kit.Writer("pickle", kit.of_one(_to_bert))
_JSON_REFUSES = (
    refusals.NOT_TEXT,
    refusals.GAPS,
    refusals.SYNONYMS,
    refusals.UNNAMED_UNKNOWN,
    _EMPTY_UNKNOWN,
)

PICKLE = Format(
    "gluonnlp",
    "gluonnlp's Vocab, with its embedding",
    _read_object,
    writers=(_VOCAB_WRITER,),
    live=kit.Live(_LIBRARY, _VOCAB_WRITER),
)
BERT = Format(
    "gluonnlp-bert",
    "gluonnlp's BERTVocab",
    _read_object,
    writers=(_BERT_WRITER,),
    live=kit.Live(_LIBRARY._replace(oldest=(0, 6)), _BERT_WRITER),
)
JSON = Format(
    "gluonnlp-json",
    "What gluonnlp's to_json writes",
    _read_data,
    writers=(kit.Writer("json", kit.of_one(_to_json), _JSON_REFUSES),),
)
