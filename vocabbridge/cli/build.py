"""`vocabbridge build`: count text, and number the words as a framework would have."""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import IO, Any

from vocabbridge.cli import options, terminal
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note, left_out
from vocabbridge.core.settings import LOWER
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import relabelled
from vocabbridge.core.wording import counted, examples
from vocabbridge.tokenizing.specs import corpus_splitter, with_specs
from vocabbridge.vocabs.build.build import build
from vocabbridge.vocabs.build.corpus import read_counts
from vocabbridge.vocabs.build.recipes import RECIPES, Order, Recipe
from vocabbridge.vocabs.kit.rules import checked_rule
from vocabbridge.vocabs.round_trip import refuse_losses
from vocabbridge.vocabs.save import save

_ROLE_AND_TOKEN = re.compile(r"([A-Za-z_]+)=(.*)", re.DOTALL)
# Special tokens as a script has them: in a list, in quotes, or several in one word
_COPIED = re.compile(r"""[\[(]?u?['"].+['"][,\])]*|\[<.*|.*>\]|.+[>\]] *,|.+[>\]],? +[<\[].+""")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="text or saved counts; - is stdin")
    add("destination", metavar="OUT", help="the vocabulary file to write; - is stdout")
    add("--like", required=True, choices=RECIPES, metavar="FRAMEWORK", help=", ".join(RECIPES))
    add("--lower", action="store_true", help="lower-case the words, and record that")
    add("--min-freq", type=int, default=1, metavar="N", help="the fewest times a word must occur")
    add("--max-size", type=int, metavar="N", help="the size limit, as the framework meant it")
    add(
        "--specials",
        nargs="*",
        action="extend",
        metavar="TOKEN",
        help="all the special tokens in order, or changes to the defaults as ROLE=TOKEN",
    )
    add("--specials-last", action="store_true", help="put the special tokens after the words")
    add("--reserved", nargs="+", action="extend", metavar="TOKEN", help="tokens after the specials")
    add("--pad-to-multiple", type=int, metavar="N", help="add fillers up to a multiple of N")
    add("--min-rare-freq", type=int, metavar="N", help="cotk: the fewest times for a rare word")
    add("--test", action="append", metavar="FILE", help="cotk: test data, for the rare words")
    add("--to", metavar="FORMAT", help="the format to write (default: by OUT's suffix)")
    add("--from", dest="kind", choices=("text", "counts"), help="what each INPUT holds")
    add("--encoding", help="the encoding of each INPUT (default: UTF-8)")
    options.add_layout(parser)
    options.add_name(parser)
    options.add_tokenizer(parser)
    options.add_strict(parser)
    options.add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    options.refuse_overwrite(arguments.destination, arguments.force)
    recipe = RECIPES[arguments.like]
    choices: dict[str, Any] = {
        "like": recipe.name,
        "specials": _specials(arguments.specials),
        "max_size": arguments.max_size,
        "min_freq": arguments.min_freq,
        "specials_first": False if arguments.specials_last else None,
        "reserved_tokens": arguments.reserved,
        "pad_to_multiple": arguments.pad_to_multiple,
        "min_rare_freq": arguments.min_rare_freq,
    }
    # A mistake in the options should show before an hour of counting, not after it.
    build({}, test_counts={} if arguments.test else None, **choices)
    counts = _total_counts(arguments.inputs, recipe, arguments)
    test_counts = _total_counts(arguments.test, recipe, arguments) if arguments.test else None
    vocab = build(counts, test_counts=test_counts, **choices)
    if arguments.lower:
        vocab = relabelled(vocab, settings={**vocab.settings, LOWER.key: True})
    if arguments.tokenizer:
        vocab = with_specs(vocab, arguments.tokenizer, [], arguments.lower)
    notes = save(vocab, arguments.destination, format=arguments.to, strict=arguments.strict)
    if vocab.unk_id is None:
        message = (
            "an unknown word has no id. To give it one, name the role: --specials 'unk=<unk>'."
        )
        notes.append(Note("no-unknown-id", message, "info"))
    terminal.report_notes(notes)
    kept = sum(map(vocab.__contains__, counts))
    terminal.err(
        f"wrote {arguments.destination}: {counted(len(vocab), 'token')}, "
        f"with {kept:,} of the {counted(len(counts), 'distinct word')}."
    )
    return 0


def _specials(given: list[str] | None) -> list[str] | dict[str, str | None] | None:
    if given is None:
        return None
    if len(given) == 1 and all(given[0].split(",")):
        given = re.split(", *", given[0])
    matches = [match for match in map(_ROLE_AND_TOKEN.fullmatch, given) if match]
    tokens = [match[2] for match in matches] or given
    if copied := list(filter(_COPIED.fullmatch, tokens)):
        message = (
            f"--specials takes {examples(copied)} as written, with any quotes, brackets, commas and"
            " spaces. For a script's list, give each token alone: --specials '<unk>' '<pad>'."
        )
        terminal.report_notes([Note("specials-as-written", message)])
    if not matches:
        return [token for token in given if token]
    if len(matches) < len(given):
        raise VocabError(
            "--specials takes either tokens or ROLE=TOKEN pairs, and was given both.",
            "give each a role, or put those without one after --reserved.",
        )
    return {match[1].lower(): match[2] or None for match in matches}


def _total_counts(paths: list[str], recipe: Recipe, arguments: argparse.Namespace) -> Any:
    total: Any = Counter()
    has_text = False
    split = None
    if arguments.tokenizer:
        notes: list[Note] = []
        split = corpus_splitter(arguments.tokenizer, arguments.lower, notes)
        terminal.report_notes(notes)
    for path in paths:
        counts, is_text = _counts_in(path, split, arguments)
        if is_text:
            has_text = True
        if arguments.lower and not (split and is_text):
            for word, count in counts.items():
                total[word.lower() if isinstance(word, str) else word] += count
        else:
            total.update(counts)
    if not total:
        raise VocabError(f"there are no words in {', '.join(paths)}.")
    if has_text and recipe.order is Order.AS_GIVEN:
        message = (
            f"{recipe.name} took its order from a list, so the words were put in order of count."
        )
        terminal.report_notes([Note("assumed-order", message)])
        return Counter(dict(total.most_common()))
    return total


def _counts_in(
    path: str, split: Callable[[str], list[str]] | None, arguments: argparse.Namespace
) -> tuple[Mapping[Token, float], bool]:
    """A file's counts, and whether they come from counting its text."""
    with prefix_errors(path), _opened(path) as file, terminal.progress(path) as progress:
        counts, kind, notes = read_counts(
            file,
            kind=arguments.kind,
            name=arguments.name,
            encoding=arguments.encoding,
            rule=checked_rule(None, (), (), None, arguments.columns, arguments.skip_lines),
            progress=progress,
            split=split,
        )
        if arguments.strict:
            refuse_losses(left_out(notes))
    # A blank line takes no id here, so what a table's reader says of those does not apply.
    relevant = (note for note in notes if note.code != "blank-lines")
    terminal.report_notes(note._replace(message=f"{path}: {note.message}") for note in relevant)
    return counts, kind == "text"


def _opened(path: str) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb")
