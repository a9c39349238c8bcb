"""`vocabbridge inspect`: what is known of a file, as JSON data and as text drawn from that."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from typing import Any

from vocabbridge.cli import layers, options, terminal
from vocabbridge.cli.next_steps import (
    Subject,
    add_suggestions,
    is_shard,
    refuse_lookalike,
    suggestions_for,
)
from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.views import class_path
from vocabbridge.core.bundle import Bundle, first_names, narrowed
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note, readings_in
from vocabbridge.core.settings import SPLITTING, abridged
from vocabbridge.core.tokens import tokens_from_json, tokens_to_json
from vocabbridge.core.vocab import Vocab, has_counts, vector_shape
from vocabbridge.core.wording import counted, short_repr
from vocabbridge.tokenizing.tokenizer import summary
from vocabbridge.vocabs.formats import cotk, table
from vocabbridge.vocabs.kit.refusals import NOT_TEXT
from vocabbridge.vocabs.kit.rules import Rule, open_questions
from vocabbridge.vocabs.load import open_for, read_findings
from vocabbridge.vocabs.nothing_found import OnlyWeightsError

_LONGEST_VALUE = 70
# Notes that would repeat a row. Each adds a few words to that row instead.
_IN_A_ROW = {
    "guessed-roles": ("specials", ", by spelling"),
    "guessed-unknown": ("unknown word", ", by its token's spelling; --unk-id states another"),
    "no-unknown-id": ("unknown word", "; if the old program gave it an id, add --unk-id"),
    "unknown-skipped": ("unknown word", " in a lookup, and is skipped in text, as it was"),
}
_FIRST_TOKENS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="any files or folders")
    parser.add_argument(
        "--json", action="store_true", help="print the same as JSON: an object, or a list of them"
    )
    parser.add_argument(
        "--layers", action="store_true", help="also show a model's layers, with their settings"
    )
    options.add_reading(parser)
    options.add_name(parser)
    options.add_rule(parser)


def run(arguments: argparse.Namespace) -> int:
    reports: list[dict[str, Any]] = []
    rule = options.rule_of(arguments)
    for path in arguments.files:
        subject = Subject(path, arguments)
        try:
            with prefix_errors(path):
                report = _report(subject, rule)
                suggestions = list(suggestions_for(report, subject))
        except VocabError as error:
            terminal.report_error(error)
            continue
        report["command"] = suggestions[0].command if suggestions else None
        if not arguments.json:
            if reports:
                terminal.out()
            for line in _lines(report):
                terminal.out(line)
            terminal.out()
            for suggestion in suggestions:
                terminal.out(f"{suggestion.purpose}:")
                terminal.out(f"  {suggestion.command}")
        reports.append(report)
    if arguments.json and reports:
        print(json.dumps(reports if len(arguments.files) > 1 else reports[0], indent=2))
    return 0 if len(reports) == len(arguments.files) else 2


def _report(subject: Subject, rule: Rule) -> dict[str, Any]:
    path, arguments = subject
    document = None
    try:
        document = open_for(path, arguments.source_format, arguments.encoding, rule)
        refuse_lookalike(document, subject)
        report = _describe(document, path, arguments.source_format, arguments.name, rule)
        return {**report, **layers.report_layers(document)} if arguments.layers else report
    except VocabError as error:
        add_suggestions(error, document, subject)
        raise


def _lines(report: dict[str, Any]) -> Iterator[str]:
    container = ", ".join(filter(None, (report["container"], report["compression"])))
    yield f"{report['file']}: {report['format'] or 'no vocabulary'} ({container})"
    yield from _rows(
        {"written as": report["written_as"], "settings": _settings(report["settings"])}
    )
    if report["checkpoint"]:
        yield from ("", "dataset shard" if is_shard(report["checkpoint"]) else "checkpoint")
        facts = dict(report["checkpoint"])
        refused = facts.pop("refused", None) or {}
        yield from _rows({key.replace("_", " "): _phrase(value) for key, value in facts.items()})
        yield from (f"  not to {target}: {' '.join(why)}" for target, why in refused.items())
    for name, vocab in report["vocabs"].items():
        yield ""
        if vocab["same_as"] is not None:
            yield f"{name}: the same vocabulary as {vocab['same_as']}"
            continue
        yield f"{name}: {counted(vocab['size'], 'token')}"
        yield from _vocab_rows(vocab, {n["code"] for n in report["notes"] if n["vocab"] == name})
        yield from _note_lines(report, name)
    yield from _note_lines(report, None)
    if "layers" in report:
        yield from layers.layer_lines(report)


def _vocab_rows(vocab: dict[str, Any], codes: set[str]) -> Iterator[str]:
    first = [short_repr(token) for token in tokens_from_json(vocab["first_tokens"])]
    if vocab["size"] > len(first):
        first.append("...")
    specials = (
        f"{role}={short_repr(*tokens_from_json([special['token']]))} ({special['id']})"
        for role, special in vocab["specials"].items()
    )
    unknown = "is an error (KeyError)" if vocab["unk_id"] is None else f"gets id {vocab['unk_id']}"
    remarks = {row: text for code, (row, text) in _IN_A_ROW.items() if code in codes}
    yield from _rows(
        {
            "first tokens": " ".join(first),
            "unknown word": unknown + remarks.get("unknown word", ""),
            "specials": (", ".join(specials) or "none") + remarks.get("specials", ""),
            "tokenizer": vocab["tokenizer"],
            "settings": _settings(vocab["settings"]),
            "counts": "yes" if vocab["has_counts"] else None,
            "vectors": " x ".join(map(str, vocab["vectors"] or ())),
            "fingerprint": vocab["fingerprint"],
            "cotk hash": vocab.get("cotk_hash"),
        }
    )


def _note_lines(report: dict[str, Any], name: str | None) -> Iterator[str]:
    notes = [n for n in report["notes"] if n["vocab"] == name and n["code"] not in _IN_A_ROW]
    # The other notes on a doubtful reading may not hold for the right one.
    doubts = [note for note in notes if readings_in(note["message"])]
    for note in doubts or notes:
        first, *readings = note["message"].split("\n")
        yield "  " + terminal.note_line(Note(**note)._replace(message=first, vocab=None))
        yield from readings


def _rows(values: dict[str, Any]) -> Iterator[str]:
    return (f"  {label:<13} {value}" for label, value in values.items() if value)


def _settings(settings: dict[str, Any]) -> str:
    listed = {name: value for name, value in settings.items() if name != SPLITTING.key}
    return ", ".join(f"{name}={_shortened(repr(value))}" for name, value in listed.items())


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "..."


def _phrase(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_phrase(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_phrase, value))
    return f"{value:,}" if type(value) is int else str(value)


def _describe(
    document: Document, path: str, format: str | None, name: str | None, rule: Rule
) -> dict[str, Any]:
    checkpoint = None
    if document.container not in ("json", "text"):  # These hold no model, so they start sooner.
        from vocabbridge.checkpoints.summary import summarise

        checkpoint = summarise(document)
    try:
        findings = read_findings(document, path, format, rule)
        bundle = findings.bundle
        questions = open_questions(bundle, rule, findings.by_position)
    except VocabError as error:
        if not is_shard(checkpoint) and not (checkpoint and isinstance(error, OnlyWeightsError)):
            raise
        bundle, questions = Bundle({}), []
    notes = bundle.notes + questions
    bundle = Bundle(bundle, format=bundle.format, notes=notes, settings=bundle.settings)
    if name is not None:
        bundle = narrowed(bundle, name)
    vocabs = {
        key: {
            "same_as": None if first == key else first,
            **_vocab_facts(bundle[key], bundle.format),
        }
        for key, first in first_names(bundle).items()
    }
    return {
        "file": path,
        "format": bundle.format,
        "written_as": _written_as(bundle.format, class_path(document.root)),
        "container": document.container,
        "compression": document.compression,
        "settings": dict(bundle.settings),
        "checkpoint": checkpoint,
        "vocabs": vocabs,
        "notes": [note._asdict() for note in bundle.notes],
    }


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
