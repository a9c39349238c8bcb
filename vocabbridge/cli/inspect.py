"""`vocabbridge inspect`."""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Iterator
from typing import Any

from vocabbridge.cli import options, terminal
from vocabbridge.cli.inspection import inspection, is_shard
from vocabbridge.model.errors import VocabError
from vocabbridge.model.notes import Note
from vocabbridge.model.settings import SPLITTING
from vocabbridge.model.tokens import tokens_from_json
from vocabbridge.model.wording import counted, shown

_LONGEST_VALUE = 70


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="vocabulary files or checkpoints")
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
        try:
            report = inspection(
                path, arguments.source_format, arguments.encoding, arguments.name, rule
            )
        except VocabError as error:
            terminal.report_error(error)
            continue
        report["command"] = _suggestion(report, arguments)
        if not arguments.json:
            if reports:
                terminal.out()
            for line in _lines(report):
                terminal.out(line)
        reports.append(report)
    if arguments.json and reports:
        print(json.dumps(reports if len(arguments.files) > 1 else reports[0], indent=2))
    return 0 if len(reports) == len(arguments.files) else 2


def _as_argument(path: str) -> str:
    return os.path.join(".", path) if path.startswith("-") else path


def _suggestion(report: dict[str, Any], arguments: argparse.Namespace) -> str:
    path, source = report["file"], _as_argument(report["file"])
    stem = os.path.splitext(os.path.basename(path))[0].lstrip("-") or "vocab"
    if not report["vocabs"] and is_shard(report["checkpoint"]):
        encoding = [f"--encoding={arguments.encoding}"] if arguments.encoding else []
        return terminal.command_line("migrate", source, f"{stem}-text", "--to", "text", *encoding)
    if not report["vocabs"]:
        return terminal.command_line("check", source, "--vocab", "VOCABULARY")
    suffix = ".safetensors" if any(v["vectors"] for v in report["vocabs"].values()) else ".json"
    tail = suffix
    if report["format"] == "vocabbridge" and len(report["vocabs"]) == 1:
        tail = ".dict.json"
    elif path.endswith(suffix):
        tail = ".vocabbridge" + suffix
    given = {
        "from": arguments.source_format,
        "encoding": arguments.encoding,
        "name": arguments.name,
    }
    flags = [f"--{flag}={value}" for flag, value in given.items() if value is not None]
    flags += options.rule_flags(options.rule_of(arguments))
    if tail == ".dict.json":
        flags += ["--to", "dict"]
    return terminal.command_line("convert", source, stem + tail, *flags)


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
    has_content = report["vocabs"] or is_shard(report["checkpoint"])
    yield from ("", "To get it out:" if has_content else "To see whether one fits it:")
    yield f"  {report['command']}"
    if "onnx" in (report["checkpoint"] or {}).get("targets", ()):
        yield "To translate with it:"
        yield f"  {terminal.command_line('translate', _as_argument(report['file']))} < input.txt"


def _vocab_rows(vocab: dict[str, Any]) -> Iterator[str]:
    first = [shown(token) for token in tokens_from_json(vocab["first_tokens"])]
    if vocab["size"] > len(first):
        first.append("...")
    specials = (
        f"{role}={shown(*tokens_from_json([special['token']]))} ({special['id']})"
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
