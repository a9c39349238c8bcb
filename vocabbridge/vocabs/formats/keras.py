"""Keras's Tokenizer, pickled or as its `to_json` wrote it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from vocabbridge.core.settings import (
    ANALYZER,
    FILTERS,
    LOWER,
    NUM_WORDS,
    SPLIT,
    TOKENIZER,
)
from vocabbridge.tokenizing.steps import with_stored
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext


def _state(view: NodeView) -> Mapping[str, Any]:
    is_wrapped = view.fields.get("class_name") == "Tokenizer"
    state = kit.entries(view.fields.get("config")) if is_wrapped else view.fields
    if not all(name in state for name in ("word_counts", "filters", "char_level")):
        return {}
    # `to_json` and `get_config` hold each table as JSON text.
    tables = [name for name in ("word_index", "word_counts") if isinstance(state.get(name), str)]
    return {**state, **{name: kit.parse_json(state[name]) for name in tables}}


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    state = _state(view)
    if not state:
        return None
    words = kit.as_table(state.get("word_index"))
    if words is None or not words.keys:
        raise kit.NoVocabularyError(
            "its Keras Tokenizer was saved before it was fitted, and has no ids."
        )
    notes: list[Note] = []
    numbering = kit.reconcile(None, kit.required_table(words, "word_index"), notes)
    settings = {
        LOWER.key: state.get("lower") is True,
        TOKENIZER.key: "characters" if state["char_level"] is True else "keras",
        **{setting.key: kit.json_data(state.get(setting.key)) for setting in (FILTERS, SPLIT)},
    }
    if state.get("analyzer") is not None:
        settings[ANALYZER.key] = kit.json_data(state["analyzer"])
    limit = kit.integer(state.get("num_words", state.get("nb_words")))
    if limit and limit < len(numbering.tokens):
        settings[NUM_WORDS.key] = limit
        message = (
            f"Keras gave out only the ids below num_words={limit}, as encode_text does. Looking a"
            " token up gives its id even where that is higher, and the model never saw it."
        )
        notes.append(Note("num-words", message, "info"))
    counts = kit.counts_of(state["word_counts"])
    vocab = numbering.vocab(counts=counts, settings=settings)
    unknown = state.get("oov_token")
    # JSON spells a key that is True or a number as text.
    is_respelled = type(unknown) in (bool, int) and unknown not in vocab
    vocab = kit.with_roles(
        vocab, {"unk": str(unknown).lower() if is_respelled and unknown else unknown}
    )
    if "unk" in vocab.specials:
        vocab = kit.relabelled(vocab, unk_id=vocab[vocab.specials["unk"]])
        # A rare word got the unknown id from the release that added `index_word`, and before none.
        if limit and vocab[vocab.specials["unk"]] >= limit and "index_word" in state:
            vocab = with_stored(vocab, {"skips_rare": False, "implied": True})
    else:
        message = "Keras skipped unknown words, as encode_text does. Looking one up is an error."
        notes.append(Note("unknown-skipped", message, "info"))
    return kit.single_bundle(kit.with_guessed_roles(vocab, notes), FORMAT.name, notes)


def _rewrite(view: NodeView, replacement: kit.Replacement) -> None:
    replacement.move_counts(view.fields.get("index_docs"))
    replacement.store_settings(view.node, {s.key: s for s in (LOWER, FILTERS, SPLIT)})
    # Also where it reached past the old table, and so was no setting.
    kit.assign(view.node, dict.fromkeys(("num_words", "nb_words"), NUM_WORDS.of(replacement.new)))


FORMAT = Format("keras", "Keras's Tokenizer", _read, rewrite=_rewrite)
