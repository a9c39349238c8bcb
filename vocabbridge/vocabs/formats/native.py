"""Our own format, and pickles of our own classes. docs/formats.md specifies version 1."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.records import Table
from vocabbridge.containers.safetensors_file import MOST_HEADER_BYTES
from vocabbridge.core.bundle import first_names
from vocabbridge.core.stored_names import OLD_MODULES
from vocabbridge.core.tokens import tokens_from_json, tokens_to_json
from vocabbridge.core.vocab import constructor_arguments, has_counts, replace, vector_shape
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab, VocabError
from vocabbridge.vocabs.kit.rewriting import fill

NAME = "vocabbridge"
VERSION = 1
METADATA_KEY = "vocabbridge"
_VOCAB_STATE = ("tokens", "unk_id", "specials", "aliases", "counts", "vectors", "settings")
_HEADER_BYTES_PER_TENSOR = 1000


def in_metadata(document: Document) -> Any:
    """The description in a safetensors file's header, if it has one."""
    text = (document.metadata or {}).get(METADATA_KEY)
    return None if text is None else kit.parse_json(text)


def read(view: NodeView, context: ReadContext) -> Bundle | None:
    if _is_pickled_vocab(view):
        return kit.single_bundle(_read_pickled(view.fields), NAME)
    if _is_our_class(view, "Bundle"):
        return _read_pickled_bundle(view.fields, context)
    if not view.has("format", "version") or view.fields["format"] != NAME:
        return None
    version = view.fields["version"]
    if type(version) is not int or version != VERSION:
        raise VocabError(
            f"it is not in version {VERSION} of vocabbridge's format, which this release reads.",
            "upgrade vocabbridge.",
        )
    vocabs: dict[str, Vocab] = {}
    for name, node in kit.entries(view.fields.get("vocabs")).items():
        try:
            vocabs[name] = _read_entry(node, vocabs, context)
        except (KeyError, TypeError, ValueError) as error:
            detail = f" {error}" if isinstance(error, VocabError) else ""
            raise VocabError(
                f"its vocabulary {kit.short_repr(name)} is damaged.{detail}"
            ) from error
    settings = kit.json_data(view.fields.get("settings", {}))
    if not vocabs or type(settings) is not dict:
        raise VocabError(
            "it is in vocabbridge's format, but its 'vocabs' or 'settings' is damaged."
        )
    return Bundle(vocabs, format=NAME, settings=settings)


def _is_our_class(view: NodeView, name: str) -> bool:
    module, _, found = view.class_path.rpartition(".")
    return found == name and OLD_MODULES.get(module, module) == "vocabbridge"


def _is_pickled_vocab(view: NodeView) -> bool:
    """A subclass goes by another name, and saves the same state."""
    is_subclass = bool(view.class_path) and tuple(view.fields) == _VOCAB_STATE
    return _is_our_class(view, "Vocab") or is_subclass


def _read_pickled_bundle(state: dict[str, Any], context: ReadContext) -> Bundle:
    found = {
        name: context.find_lone(node) for name, node in kit.entries(state.get("_vocabs")).items()
    }
    text = state.get("_settings")
    settings = kit.parse_json(text) if isinstance(text, str) else None
    vocabs = {name: kit.only(inner) for name, inner in found.items() if inner is not None}
    if not vocabs or len(vocabs) < len(found) or type(settings) is not dict:
        raise VocabError("its pickled Bundle is empty or damaged.")
    return Bundle(vocabs, format=NAME, settings=settings)


def _read_pickled(state: dict[str, Any]) -> Vocab:
    """One of our own objects, which a program saved with its model."""
    aliases = kit.required_table(state.get("aliases"), "aliases")
    specials = kit.entries(state.get("specials"))
    counts = state.get("counts")
    return Vocab(
        kit.required_tokens(state.get("tokens"), "tokens"),
        unk_id=kit.integer(state.get("unk_id")),
        specials=dict(zip(specials, kit.required_tokens(list(specials.values()), "specials"))),
        aliases=dict(zip(aliases.tokens, aliases.ids)),
        counts=None if counts is None else kit.counts_of(counts) or {},
        vectors=as_tensor(state.get("vectors")),
        settings={
            name: kit.json_data(value) for name, value in kit.entries(state.get("settings")).items()
        },
    )


def _read_entry(node: Any, earlier: dict[str, Vocab], context: ReadContext) -> Vocab:
    entry = kit.entries(node)
    if "same_as" in entry:
        return earlier[_of_type(str, entry["same_as"])]
    vectors = entry.pop("vectors", None)
    if isinstance(vectors, str):
        vectors = kit.entries(context.document.root).get(vectors)
    entry = entry if type(node) is dict else kit.json_data(entry)
    specials = _of_type(dict, entry.get("specials", {}))
    counts = entry.get("counts")
    vocab = Vocab(
        tokens_from_json(_of_type(list, entry["tokens"])),
        unk_id=entry["unk_id"],
        specials=dict(zip(specials, tokens_from_json(list(specials.values())))),
        aliases=_read_pairs(entry.get("aliases", [])),
        counts=None if counts is None else _read_pairs(counts),
        vectors=as_tensor(vectors),
        settings=_of_type(dict, entry.get("settings", {})),
    )
    context.place(node, vocab, NAME)
    return vocab


def _of_type(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise TypeError
    return value


def _read_pairs(pairs: Any) -> dict[kit.Token, Any]:
    tokens = [token for token, _ in _of_type(list, pairs)]
    if set(map(type, tokens)) <= {str}:
        return dict(pairs)
    return dict(zip(tokens_from_json(tokens), (value for _, value in pairs)))


def to_records(bundle: Bundle, vectors: Callable[[Vocab], Any] | None = None) -> dict[str, Any]:
    """The bundle as plain data. `vectors` gives what stands for a vocabulary's vectors."""
    described: dict[str, Any] = {}
    for name, first in first_names(bundle).items():
        vocab = bundle[name]
        described[name] = entry_to_records(vocab) if first == name else {"same_as": first}
        if first == name and vectors and vector_shape(vocab):
            described[name]["vectors"] = vectors(vocab)
    return {
        "format": NAME,
        "version": VERSION,
        "settings": dict(bundle.settings),
        "vocabs": described,
    }


def entry_to_records(vocab: Vocab) -> dict[str, Any]:
    return {
        "unk_id": vocab.unk_id,
        "specials": dict(zip(vocab.specials, tokens_to_json(list(vocab.specials.values())))),
        "settings": dict(vocab.settings),
        "tokens": tokens_to_json(vocab.tokens),
        "aliases": _pairs(vocab.aliases),
        "counts": None if vocab.counts is None else _pairs(vocab.counts),
    }


def _pairs(mapping: Any) -> list[list[Any]]:
    return list(map(list, zip(tokens_to_json(list(mapping)), mapping.values())))


def _to_json(bundle: Bundle, notes: list[Note]) -> dict[str, Any]:
    message = "JSON has no place for the vectors; write a .safetensors file to keep them."
    notes += [
        Note("dropped-vectors", message, vocab=n) for n, v in bundle.items() if vector_shape(v)
    ]
    return to_records(bundle)


def _to_safetensors(
    bundle: Bundle, notes: list[Note]
) -> tuple[dict[str, kit.Tensor], dict[str, str]]:
    tensors: dict[str, kit.Tensor] = {}

    def stored(vocab: Vocab) -> str:
        name = f"vectors.{len(tensors)}"
        assert vocab.vectors is not None
        tensors[name] = kit.Tensor.from_array(vocab.vectors)
        return name

    text = json.dumps(to_records(bundle, stored), separators=(",", ":"))
    if len(json.dumps(text)) > MOST_HEADER_BYTES - _HEADER_BYTES_PER_TENSOR * (len(tensors) + 1):
        raise VocabError(
            "its tokens and counts are too large for the header of a safetensors file.",
            "write a .json file, which has no such limit and leaves the vectors out.",
        )
    return tensors, {METADATA_KEY: text}


def _rewrite(view: NodeView, replacement: kit.Replacement) -> None:
    new = replacement.new
    if not has_counts(new):
        new = replace(new, counts=replacement.old.counts)
    if _is_pickled_vocab(view):
        state = constructor_arguments(new, counts=None if new.counts is None else dict(new.counts))
        kit.assign(view.node, {**state, "vectors": view.fields.get("vectors")})
    elif view.has("tokens"):
        entry = entry_to_records(new)
        if as_tensor(view.fields.get("vectors")):
            entry["vectors"] = view.fields["vectors"]
        elif view.has("vectors"):
            replacement.notes.append(Note("dropped-vectors", "the new vocabulary has no vectors."))
        fill(view.node, entry)
    elif type(kept := view.fields.get("attributes")) is Table:
        # The wrapper around a home-made object's vocabulary keeps its other attributes.
        replacement.update_by_shape(kept)


FORMAT = Format(
    NAME,
    "vocabbridge's own format",
    read,
    writers=(
        kit.Writer("json", _to_json),
        kit.Writer("safetensors", _to_safetensors, suffixes=(".safetensors",)),
    ),
    holds_several=True,
    keeps_reserved_ids=True,
    rewrite=_rewrite,
    rewrites_tables=True,
)
