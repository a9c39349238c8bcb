"""`vocabbridge verify`: the verdict first, then the differences and what was not proven."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from typing import Any

from vocabbridge.cli import running_models, terminal
from vocabbridge.cli.model_lines import read_lines
from vocabbridge.core.wording import counted
from vocabbridge.seq2seq.verify.verification import Finding, Verification
from vocabbridge.seq2seq.verify.verify import verify

_EXAMPLES = 5
_LONGEST_LINE = 300
_VERDICTS = {
    "identical": "it says the same.",
    "equivalent": "the model is the same; a near tie or another search changes some lines.",
    "different": "it does not say the same.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    running_models.add_model(parser)
    parser.add_argument(
        "migrated",
        metavar="MIGRATED",
        nargs="?",
        help="a result of migrate, to run in its real program",
    )
    parser.add_argument("--source", metavar="FILE", help="source lines (default: made-up ones)")
    parser.add_argument("--expect", metavar="FILE", help="what the old program gave for them")
    parser.add_argument("--json", action="store_true", help="print every difference as JSON")
    running_models.add_decoding(parser)


def run(arguments: argparse.Namespace) -> int:
    sources, expected = (
        None if path is None else read_lines(path, str, arguments)
        for path in (arguments.source, arguments.expect)
    )
    with terminal.progress("verifying", in_bytes=False) as progress:
        result = verify(
            arguments.model,
            arguments.migrated,
            sources=sources,
            expected=expected,
            vocab=arguments.vocab,
            tokenizer=arguments.tokenizer,
            target_tokenizer=arguments.target_tokenizer,
            threads=arguments.threads,
            encoding=arguments.encoding,
            batch_size=arguments.batch_size,
            progress=progress,
            **running_models.decoding_options(arguments),
        )
    if arguments.json:
        print(json.dumps(as_data(result)))
    else:
        for line in _report(result):
            terminal.out(line)
    terminal.flush_results()
    terminal.report_notes(result.notes)
    return 0 if result.ok else 1


def _report(result: Verification) -> Iterator[str]:
    yield f"{result.verdict}: {_VERDICTS[result.verdict]}"
    yield from (f"  {fact}" for fact in result.compared)
    differences = result.findings + result.harmless
    for finding in differences[:_EXAMPLES]:
        yield from _described(finding)
    if hidden := len(differences[_EXAMPLES:]):
        yield f"and {counted(hidden, 'more difference')}, which --json lists"
    yield "not proven:"
    yield from (f"  {fact}" for fact in result.unproven)


def _described(finding: Finding) -> Iterator[str]:
    yield f"line {finding.line:,}: {finding.message}" if finding.line else finding.message
    texts = {"source": finding.source, "expected": finding.expected, "found": finding.found}
    for label, text in texts.items():
        if text is not None:
            cut = "..." if len(text) > _LONGEST_LINE else ""
            yield f"  {label:<8}  {text[:_LONGEST_LINE]}{cut}"


def as_data(result: Verification) -> dict[str, Any]:
    return {
        "verdict": result.verdict,
        "findings": [finding._asdict() for finding in result.findings],
        "harmless": [finding._asdict() for finding in result.harmless],
        "compared": result.compared,
        "unproven": result.unproven,
        "notes": [note._asdict() for note in result.notes],
    }
