"""`vocabbridge build`: count text, and number the words as a framework would have."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import IO, Any

from vocabbridge.cli import options, terminal
from vocabbridge.containers.opening import checked_encoding
from vocabbridge.containers.output import descriptor_named
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note, left_out, refuse_differences
from vocabbridge.core.resizing import is_filler
from vocabbridge.core.settings import LOWER
from vocabbridge.core.vocab import Vocab, relabelled
from vocabbridge.core.wording import counted, examples
from vocabbridge.tokenizing.specs import corpus_splitter, with_specs
from vocabbridge.vocabs.build.build import build
from vocabbridge.vocabs.build.corpus import Counting, is_corpus, read_counts
from vocabbridge.vocabs.build.fit import Limits, fit_to_rows
from vocabbridge.vocabs.build.recipes import RECIPES, Order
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
    add(
        "--text-column",
        action="append",
        default=[],
        metavar="TITLE|N",
        help="the column to count in CSV, TSV, JSON or CoNLL, from 1; give it once for each",
    )
    add("--fit", metavar="MODEL", help="find the --min-freq or --max-size that gives its rows")
    add("--lower", action="store_true", help="lower-case the words, and record that")
    add("--min-freq", type=int, metavar="N", help="the fewest times a word must occur")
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
    options.add_accept(parser)
    options.add_strict(parser)
    options.add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    _refuse_replacing_text(arguments)
    options.refuse_overwrite(arguments.destination, arguments.force)
    recipe = RECIPES[arguments.like]
    specials = _specials(arguments.specials)

    def build_from(counts: Any, test_counts: Any, limits: Limits) -> Vocab:
        return build(
            counts,
            like=recipe.name,
            specials=specials,
            max_size=limits.max_size,
            min_freq=1 if limits.min_freq is None else limits.min_freq,
            specials_first=False if arguments.specials_last else None,
            reserved_tokens=arguments.reserved,
            pad_to_multiple=arguments.pad_to_multiple,
            min_rare_freq=arguments.min_rare_freq,
            test_counts=test_counts,
        )

    # A mistake in the options or the model should show before an hour of counting, not after it.
    limits = Limits(arguments.min_freq, arguments.max_size)
    without_words = build_from({}, {} if arguments.test else None, limits)
    if arguments.fit:
        from vocabbridge.checkpoints.check import embedding_rows  # Only --fit pays for these.

        tables = embedding_rows(arguments.fit)
    counting = _counting(arguments)
    counts = _total_counts(arguments.inputs, counting, arguments)
    test_counts = _total_counts(arguments.test, counting, arguments) if arguments.test else None
    if arguments.fit:
        extra = sum(not is_filler(token) for token in without_words)
        with prefix_errors(arguments.fit):
            vocab, found = fit_to_rows(
                partial(build_from, counts, test_counts), tables, limits, extra
            )
        terminal.err(found)
    else:
        vocab = build_from(counts, test_counts, limits)
    if arguments.lower:
        vocab = relabelled(vocab, settings={**vocab.settings, LOWER.key: True})
    if arguments.tokenizer:
        vocab = with_specs(vocab, arguments.tokenizer, [], arguments.lower)
    notes = save(
        vocab,
        arguments.destination,
        format=arguments.to,
        strict=arguments.strict,
        accept=arguments.accept,
    )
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


def _refuse_replacing_text(arguments: argparse.Namespace) -> None:
    """When OUT is forgotten, the last input is taken for it. Not even --force replaces that."""
    path = arguments.destination
    if not os.path.isfile(path) or descriptor_named(path) is not None:
        return
    others = filter(None, (*arguments.inputs, *(arguments.test or ()), arguments.fit))
    is_input = any(os.path.exists(other) and os.path.samefile(other, path) for other in others)
    if is_input or is_corpus(path, arguments.encoding):
        raise VocabError(
            f"{path} is taken as OUT, the file to write, but it"
            f" {'is also an input' if is_input else 'holds text to count'}.",
            "put a new name for the vocabulary after the inputs, such as vocab.json.",
        )


def _specials(given: list[str] | None) -> list[str] | dict[str, str | None] | None:
    if given is None:
        return None
    if len(given) == 1 and all(given[0].split(",")):
        given = re.split(", *", given[0])
    matches = [match for match in map(_ROLE_AND_TOKEN.fullmatch, given) if match]
    tokens = [match[2] for match in matches] or given
    if copied := list(filter(_COPIED.fullmatch, tokens)):
        message = (
            f"--specials would take {examples(copied)} as written, with any quotes, brackets,"
            " commas and spaces. Give each token alone, as in --specials '<unk>' '<pad>'. One that"
            " is really spelled so goes after --reserved."
        )
        refuse_differences([Note("specials-as-written", message, "error")])
    if not matches:
        return [token for token in given if token]
    if len(matches) < len(given):
        raise VocabError(
            "--specials takes either tokens or ROLE=TOKEN pairs, and was given both.",
            "give each a role, or put those without one after --reserved.",
        )
    return {match[1].lower(): match[2] or None for match in matches}


def _counting(arguments: argparse.Namespace) -> Counting:
    notes: list[Note] = []
    specs, lower = arguments.tokenizer, arguments.lower
    split = corpus_splitter(specs, lower, notes) if specs else None
    terminal.report_notes(refuse_differences(notes, arguments.accept))
    return Counting(
        kind=arguments.kind,
        name=arguments.name,
        encoding=checked_encoding(arguments.encoding),
        rule=checked_rule(None, (), (), None, arguments.columns, arguments.skip_lines),
        text_columns=arguments.text_column,
        lower=lower,
        split=split,
    )


def _total_counts(paths: list[str], counting: Counting, arguments: argparse.Namespace) -> Any:
    total: Any = Counter()
    for path in paths:
        with prefix_errors(path), _opened(path) as file, terminal.progress(path) as progress:
            counts, kind, notes = read_counts(file, counting, progress, path)
            if kind == "text" and RECIPES[arguments.like].order is Order.AS_GIVEN:
                message = (
                    f"{arguments.like} took its order from its vocabulary file, and text does not"
                    " show it. Give a table of words and counts in that order, with --from counts."
                )
                notes.append(Note("assumed-order", message, "error"))
            notes = refuse_differences(notes, arguments.accept)
            if arguments.strict:
                refuse_losses(left_out(notes))
        # A blank line takes no id here, so what a table's reader says of those does not apply.
        relevant = (note for note in notes if note.code != "blank-lines")
        terminal.report_notes(note._replace(message=f"{path}: {note.message}") for note in relevant)
        total.update(counts)
    if not total:
        raise VocabError(f"there are no words in {', '.join(paths)}.")
    return total


def _opened(path: str) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb")
