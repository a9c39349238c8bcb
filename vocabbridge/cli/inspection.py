"""What `inspect` knows of a file, as JSON data. Its text is drawn from the same."""

from __future__ import annotations

from typing import Any

from vocabbridge.checkpoints.summary import summarise
from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.views import class_path
from vocabbridge.core.bundle import Bundle, first_names, notes_about
from vocabbridge.core.errors import VocabError
from vocabbridge.core.settings import abridged
from vocabbridge.core.tokens import tokens_to_json
from vocabbridge.core.vocab import Vocab, has_counts, vector_shape
from vocabbridge.tokenizing.tokenizer import summary
from vocabbridge.vocabs.formats import cotk, table
from vocabbridge.vocabs.kit.refusals import NOT_TEXT
from vocabbridge.vocabs.kit.rules import Rule
from vocabbridge.vocabs.load import read_findings
from vocabbridge.vocabs.nothing_found import OnlyWeightsError
from vocabbridge.vocabs.stated_rules import open_questions

_FIRST_TOKENS = 8


def inspection(
    document: Document, path: str, format: str | None, name: str | None, rule: Rule
) -> dict[str, Any]:
    checkpoint = summarise(document)
    try:
        findings = read_findings(document, path, format, rule)
        bundle = findings.bundle
        questions = open_questions(bundle, rule, findings.by_position)
    except VocabError as error:
        if not is_shard(checkpoint) and not (checkpoint and isinstance(error, OnlyWeightsError)):
            raise
        bundle, questions = Bundle({}), []
    chosen = dict(bundle) if name is None else {name: bundle[name]}
    vocabs = {
        key: {
            "same_as": None if first == key else first,
            **_vocab_facts(bundle[key], bundle.format),
        }
        for key, first in first_names(chosen).items()
    }
    notes = bundle.notes + questions
    if name is not None:
        own = notes_about(Bundle(bundle, notes=notes), bundle[name])
        notes = [note._replace(vocab=note.vocab and name) for note in own]
    return {
        "file": path,
        "format": bundle.format,
        "written_as": _written_as(bundle.format, class_path(document.root)),
        "container": document.container,
        "compression": document.compression,
        "settings": dict(bundle.settings),
        "checkpoint": checkpoint,
        "vocabs": vocabs,
        "notes": [note._asdict() for note in notes],
    }


def is_shard(checkpoint: dict[str, Any] | None) -> bool:
    return checkpoint is not None and "examples" in checkpoint


def _written_as(format: str | None, root_class: str) -> str | None:
    if format is None:
        return None
    summary = table.named(format).summary
    is_telling = root_class and root_class not in summary and not root_class.startswith("numpy.")
    return f"{summary} ({root_class})" if is_telling else summary


def _vocab_facts(vocab: Vocab, format: str | None) -> dict[str, Any]:
    facts = {
        "size": len(vocab),
        "unk_id": vocab.unk_id,
        "specials": {
            role: {"token": tokens_to_json([token])[0], "id": vocab[token]}
            for role, token in vocab.specials.items()
        },
        "first_tokens": tokens_to_json(vocab.tokens[:_FIRST_TOKENS]),
        "settings": abridged(vocab.settings),
        "tokenizer": summary(vocab),
        "has_only_text": NOT_TEXT.broken_by(vocab) is None,
        "has_counts": has_counts(vocab),
        "vectors": vector_shape(vocab),
        "fingerprint": vocab.fingerprint,
    }
    if format == cotk.FORMAT.name:
        facts["cotk_hash"] = cotk.vocabulary_hash(vocab)
    return facts
