"""`vocabbridge diff`: the verdict first, then what changed and the likely cause."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

from vocabbridge.cli import options, terminal
from vocabbridge.core.bundle import Bundle, choose, listed, notes_about
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.tokens import tokens_to_json
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, short_repr
from vocabbridge.vocabs.diff import Diff, diff
from vocabbridge.vocabs.load import load_for_name

_EXAMPLES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help="the first, or older, file")
    parser.add_argument("b", metavar="B", help="the second, or newer, file")
    options.add_name(parser)
    options.add_reading(parser)
    for side in "ab":
        only = f"for {side.upper()} only"
        parser.add_argument(f"--name-{side}", metavar="NAME", help=f"--name {only}")
        parser.add_argument(f"--from-{side}", metavar="FORMAT", help=f"--from {only}")
    parser.add_argument("--json", action="store_true", help="print every difference as JSON")


def run(arguments: argparse.Namespace) -> int:
    first, second = (
        load_for_name(
            path, name or arguments.name, format or arguments.source_format, arguments.encoding
        )
        for path, name, format in (
            (arguments.a, arguments.name_a, arguments.from_a),
            (arguments.b, arguments.name_b, arguments.from_b),
        )
    )
    is_named = arguments.name or arguments.name_a or arguments.name_b
    if len(first) > 1 and len(second) > 1 and not is_named:
        return _compare_all(first, second, arguments)
    result = diff(
        _pick(arguments.a, first, arguments.name_a or _common_name(arguments.name, first, second)),
        _pick(arguments.b, second, arguments.name_b or _common_name(arguments.name, second, first)),
    )
    if arguments.json:
        print(json.dumps(_as_data(result)))
    else:
        for line in _report(result, arguments.a, arguments.b):
            terminal.out(line)
    return 1 if result else 0


def _common_name(name: str | None, bundle: Bundle, other: Bundle) -> str | None:
    """`--name src` compares one side of a checkpoint with a file that holds just that side."""
    return None if len(bundle) == 1 and name in other else name


def _pick(path: str, bundle: Bundle, name: str | None) -> Vocab:
    with prefix_errors(path):
        vocab = choose(bundle, name)
    for note in notes_about(bundle, vocab):
        if note.level == "warning":
            terminal.report_notes([note._replace(message=f"{path}: {note.message}")])
    return vocab


def _compare_all(first: Bundle, second: Bundle, arguments: argparse.Namespace) -> int:
    results = {
        name: diff(_pick(arguments.a, first, name), _pick(arguments.b, second, name))
        for name in first
        if name in second
    }
    if not results:
        raise VocabError(
            f"{arguments.a} holds {listed(first)}, and {arguments.b} holds {listed(second)}.",
            "choose what to compare with --name-a and --name-b.",
        )
    only_a = [name for name in first if name not in second]
    only_b = [name for name in second if name not in first]
    verdicts = {result.verdict for result in results.values()} - {"identical"}
    if only_a:
        verdicts.add("truncated")
    if only_b:
        verdicts.add("extended")
    verdict = "different" if len(verdicts) > 1 else next(iter(verdicts), "identical")
    if arguments.json:
        vocabs = {name: _as_data(result) for name, result in results.items()}
        print(
            json.dumps({"verdict": verdict, "vocabs": vocabs, "only_a": only_a, "only_b": only_b})
        )
    else:
        terminal.out(_verdict_line(verdict, arguments.a, arguments.b))
        for name, result in results.items():
            terminal.out()
            headline, *details = _report(result, arguments.a, arguments.b)
            for line in (f"{name}: {headline}", *details):
                terminal.out(line)
        for path, names in ((arguments.a, only_a), (arguments.b, only_b)):
            if names:
                terminal.out(f"only in {path}: {', '.join(names)}")
    return 1 if verdict != "identical" or any(results.values()) else 0


def _verdict_line(verdict: str, a: str, b: str) -> str:
    return {
        "identical": "identical: every token has the same id in both.",
        "extended": f"{b} extends {a}, so the old ids are safe.",
        "truncated": f"{a} extends {b}, so the ids of {b} are safe.",
        "different": "ids differ: a model trained with one cannot use the other.",
    }[verdict]


def _report(result: Diff, a: str, b: str) -> Iterator[str]:
    yield _verdict_line(result.verdict, a, b)
    if result.sizes[0] != result.sizes[1]:
        yield "  size: {:,} -> {:,}".format(*result.sizes)
    yield from _sample("added", result.added, "token", lambda index: f"at {index}")
    yield from _sample("removed", result.removed, "token", lambda index: f"from {index}")
    yield from _sample("moved", result.moved, "token", _change)
    yield from _sample("decoded differently", result.redecoded, "id", _change)
    if result.unk_ids[0] != result.unk_ids[1]:
        yield f"  id of unknown words: {_change(result.unk_ids)}"
    for role, tokens in result.roles.items():
        yield f"  role {role}: {_change(tokens)}"
    for key, values in result.settings.items():
        yield f"  setting {key}: {_change(values)}"
    for cause in result.causes:
        yield f"  likely cause: {cause.message}"


def _change(pair: tuple[Any, Any]) -> str:
    return " -> ".join("none" if value is None else short_repr(value) for value in pair)


def _sample(
    label: str, changes: Mapping[Any, Any], noun: str, describe: Callable[[Any], str]
) -> Iterator[str]:
    if changes:
        first = [
            f"{short_repr(key)} {describe(changes[key])}" for key in islice(changes, _EXAMPLES)
        ]
        more = ["..."] if len(changes) > _EXAMPLES else []
        yield f"  {label}: {counted(len(changes), noun)} ({', '.join(first + more)})"


def _as_data(result: Diff) -> dict[str, Any]:
    def rows(changes: Mapping[Any, Any], key: str) -> list[dict[str, Any]]:
        tokens = tokens_to_json(list(changes))
        return [{"token": token, key: value} for token, value in zip(tokens, changes.values())]

    return {
        "verdict": result.verdict,
        "sizes": result.sizes,
        "added": rows(result.added, "id"),
        "removed": rows(result.removed, "id"),
        "moved": rows(result.moved, "ids"),
        "redecoded": [{"id": i, "tokens": tokens_to_json(p)} for i, p in result.redecoded.items()],
        "unk_ids": result.unk_ids,
        "roles": {role: tokens_to_json(tokens) for role, tokens in result.roles.items()},
        "settings": result.settings,
        "causes": [{"code": cause.code, "message": cause.message} for cause in result.causes],
    }
