"""`vocabbridge inspect`."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from typing import Any

from vocabbridge.cli import options, other_files, terminal
from vocabbridge.cli.inspection import inspection, is_shard
from vocabbridge.cli.next_steps import Subject, steps_for
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import SPLITTING
from vocabbridge.core.tokens import tokens_from_json
from vocabbridge.core.wording import counted, short_repr
from vocabbridge.vocabs.kit.rules import Rule
from vocabbridge.vocabs.load import open_for

_LONGEST_VALUE = 70


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="any files or folders")
    parser.add_argument(
        "--json", action="store_true", help="print the same as JSON: an object, or a list of them"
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
                steps = list(steps_for(report, subject))
        except VocabError as error:
            terminal.report_error(error)
            continue
        report["command"] = steps[0].command
        if not arguments.json:
            if reports:
                terminal.out()
            for line in _lines(report):
                terminal.out(line)
            terminal.out()
            for step in steps:
                terminal.out(f"{step.purpose}:")
                terminal.out(f"  {step.command}")
        reports.append(report)
    if arguments.json and reports:
        print(json.dumps(reports if len(arguments.files) > 1 else reports[0], indent=2))
    return 0 if len(reports) == len(arguments.files) else 2


def _report(subject: Subject, rule: Rule) -> dict[str, Any]:
    path, arguments = subject
    document = None
    try:
        document = open_for(path, arguments.source_format, arguments.encoding, rule)
        other_files.refuse_lookalike(document, subject)
        return inspection(document, path, arguments.source_format, arguments.name, rule)
    except VocabError as error:
        other_files.add_next_step(error, document, subject)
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
        yield from _vocab_rows(vocab)
        yield from _note_lines(report, name)
    yield from _note_lines(report, None)


def _vocab_rows(vocab: dict[str, Any]) -> Iterator[str]:
    first = [short_repr(token) for token in tokens_from_json(vocab["first_tokens"])]
    if vocab["size"] > len(first):
        first.append("...")
    specials = (
        f"{role}={short_repr(*tokens_from_json([special['token']]))} ({special['id']})"
        for role, special in vocab["specials"].items()
    )
    unknown = "is an error (KeyError)" if vocab["unk_id"] is None else f"gets id {vocab['unk_id']}"
    yield from _rows(
        {
            "first tokens": " ".join(first),
            "unknown word": unknown,
            "specials": ", ".join(specials) or "none",
            "tokenizer": vocab["tokenizer"],
            "settings": _settings(vocab["settings"]),
            "counts": "yes" if vocab["has_counts"] else None,
            "vectors": " x ".join(map(str, vocab["vectors"] or ())),
            "fingerprint": vocab["fingerprint"],
            "cotk hash": vocab.get("cotk_hash"),
        }
    )


def _note_lines(report: dict[str, Any], name: str | None) -> Iterator[str]:
    for note in report["notes"]:
        if note["vocab"] == name:
            yield "  " + terminal.note_line(Note(**note)._replace(vocab=None))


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
