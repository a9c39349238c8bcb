"""Keras's Tokenizer, pickled or as its `to_json` wrote it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from vocabbridge.containers.json_file import parse_json
from vocabbridge.format_kit.format import Format, lone
from vocabbridge.format_kit.id_tables import counts_of, integer, reconcile, required_table
from vocabbridge.format_kit.reading import NodeView, NoVocabularyError, ReadContext
from vocabbridge.format_kit.records_to_json import json_data
from vocabbridge.format_kit.rewriting import Replacement, assign
from vocabbridge.format_kit.special_tokens import with_guessed_roles, with_roles
from vocabbridge.model.bundle import Bundle
from vocabbridge.model.notes import Note
from vocabbridge.model.settings import (
    FILTERS,
    LOWER,
    NUM_WORDS,
    SPLIT,
    TOKENIZER,
)
from vocabbridge.model.vocab import relabelled
from vocabbridge.pickles.views import as_table, entries


def _state(view: NodeView) -> Mapping[str, Any]:
    is_wrapped = view.fields.get("class_name") == "Tokenizer"
    state = entries(view.fields.get("config")) if is_wrapped else view.fields
    if not all(name in state for name in ("word_counts", "filters", "char_level")):
        return {}
    # `to_json` and `get_config` hold each table as JSON text.
    tables = [name for name in ("word_index", "word_counts") if isinstance(state.get(name), str)]
    return {**state, **{name: parse_json(state[name]) for name in tables}}


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    state = _state(view)
    if not state:
        return None
    words = as_table(state.get("word_index"))
    if words is None or not words.keys:
        raise NoVocabularyError(
            "its Keras Tokenizer was saved before it was fitted, and has no ids."
        )
    notes: list[Note] = []
    numbering = reconcile(None, required_table(words, "word_index"), notes)
    settings = {
        LOWER.key: state.get("lower") is True,
        TOKENIZER.key: "characters" if state["char_level"] is True else "keras",
        **{setting.key: json_data(state.get(setting.key)) for setting in (FILTERS, SPLIT)},
    }
    limit = integer(state.get("num_words", state.get("nb_words")))
    if limit and limit < len(numbering.tokens):
        settings[NUM_WORDS.key] = limit
        message = (
            f"Keras gave out only the ids below num_words={limit}, and took the other words as"
            f" unknown. All are kept here: vocab.truncated({limit}) gives what the model saw."
        )
        notes.append(Note("num-words", message))
    counts = counts_of(state["word_counts"])
    vocab = numbering.vocab(counts=counts, settings=settings)
    unknown = state.get("oov_token")
    # JSON spells a key that is True or a number as text.
    is_respelled = type(unknown) in (bool, int) and unknown not in vocab
    vocab = with_roles(
        vocab, {"unk": str(unknown).lower() if is_respelled and unknown else unknown}
    )
    if "unk" in vocab.specials:
        vocab = relabelled(vocab, unk_id=vocab[vocab.specials["unk"]])
    else:
        message = "Keras left unknown words out of a sequence; here looking one up is an error."
        notes.append(Note("unknown-skipped", message, "info"))
    return lone(with_guessed_roles(vocab, notes), FORMAT.name, notes)


def _rewrite(view: NodeView, replacement: Replacement) -> None:
    replacement.move_counts(view.fields.get("index_docs"))
    replacement.store_settings(view.node, {s.key: s for s in (LOWER, FILTERS, SPLIT)})
    # Also where it reached past the old table, and so was no setting.
    assign(view.node, dict.fromkeys(("num_words", "nb_words"), NUM_WORDS.of(replacement.new)))


FORMAT = Format("keras", "Keras's Tokenizer", _read, rewrite=_rewrite)
