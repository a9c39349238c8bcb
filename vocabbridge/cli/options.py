"""The options that several commands share."""

from __future__ import annotations

import argparse
import os

from vocabbridge.cli import terminal
from vocabbridge.containers.output import descriptor_named
from vocabbridge.core.bundle import Bundle, choose, notes_about
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import ACCEPTABLE
from vocabbridge.core.vocab import Vocab
from vocabbridge.vocabs.kit.rules import Rule, checked_rule
from vocabbridge.vocabs.load import load_for_name


def add_reading(parser: argparse.ArgumentParser) -> None:
    """`--from` and `--encoding`, as `source_format` and `encoding`."""
    parser.add_argument(
        "--from",
        dest="source_format",
        metavar="FORMAT",
        help="read the input as this format, where its content cannot tell",
    )
    parser.add_argument(
        "--encoding", help="the encoding of text, JSON and Python 2 strings (default: UTF-8)"
    )


def add_rule(parser: argparse.ArgumentParser) -> None:
    """The options that `rule_of` reads."""
    group = parser.add_argument_group("what the old program knew, and the file does not say")
    group.add_argument("--first-id", type=int, metavar="N", help="ids start at N (default: 0)")
    for flag, place in (("--prepend", "before"), ("--append", "after")):
        group.add_argument(
            flag,
            metavar="TOKEN",
            action="append",
            default=[],
            help=f"a token that came {place} the file's own; give the option once for each",
        )
    group.add_argument("--unk-id", type=int, metavar="N", help="the id of an unknown word")
    add_layout(group)


def add_layout(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--columns",
        metavar="LIST",
        type=lambda names: [name.strip() for name in names.split(",")],
        help="a text table's columns, as in --columns=-,id,token,count, where - is ignored",
    )
    group.add_argument(
        "--skip-lines", type=int, metavar="N", default=0, help="the lines above a text table"
    )


def rule_of(arguments: argparse.Namespace) -> Rule:
    return checked_rule(*(getattr(arguments, name) for name in Rule._fields))


def rule_flags(rule: Rule) -> list[str]:
    """The options that state a rule again."""
    given = [
        ("first-id", rule.first_id),
        *(("prepend", token) for token in rule.prepend),
        *(("append", token) for token in rule.append),
        ("unk-id", rule.unk_id),
        ("columns", ",".join(rule.columns) if rule.columns else None),
        ("skip-lines", rule.skip_lines or None),
    ]
    return [f"--{flag}={value!s}" for flag, value in given if value is not None]


def add_name(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", help="the vocabulary to use, where a file holds several")


def add_tokenizer(parser: argparse.ArgumentParser, *, for_target: bool = False) -> None:
    """`--tokenizer`, and for a model that writes text `--target-tokenizer`, each as a list."""
    parser.add_argument(
        "--tokenizer",
        metavar="SPEC",
        action="append",
        help="how text is split: whitespace, characters, basic_english, bert, regex:PATTERN, "
        "moses:LANG, spacy:LANG, nltk, or a SentencePiece model, BPE codes, merges or "
        "tokenizer.json; or first cleaned: lower, strip_accents, delete:PATTERN, "
        "replace:PATTERN=>TEXT; several are applied in turn",
    )
    if for_target:
        parser.add_argument(
            "--target-tokenizer",
            metavar="SPEC",
            action="append",
            help="the same for the target side (default: the source's)",
        )


def add_lower(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lower",
        action=argparse.BooleanOptionalAction,
        help="whether text is lower-cased (default: as the file or its tokens show)",
    )


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace an existing output")


def add_accept(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--accept",
        metavar="CODE",
        action="append",
        default=[],
        choices=ACCEPTABLE,
        help="write a result that differs from the original as the error with this code says",
    )


def add_strict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--strict", action="store_true", help="refuse to write if anything would be lost"
    )


def refuse_overwrite(path: str, force: bool) -> None:
    if force or descriptor_named(path) is not None:
        return
    if os.path.isfile(path) or os.path.isdir(path):
        raise VocabError(f"{path} exists already.", "add --force to replace it.")


def load_bundle(path: str, arguments: argparse.Namespace) -> Bundle:
    """The file's vocabularies, as `add_reading`'s and `add_rule`'s options say."""
    format, encoding = arguments.source_format, arguments.encoding
    return load_for_name(path, arguments.name, format, encoding, rule_of(arguments))


def load_one(path: str, arguments: argparse.Namespace) -> Vocab:
    """The vocabulary that `add_name`'s option chooses from `load_bundle`'s. Prints its warnings."""
    bundle = load_bundle(path, arguments)
    with prefix_errors(path):
        vocab = choose(bundle, arguments.name)
    terminal.report_notes(note for note in notes_about(bundle, vocab) if note.level == "warning")
    return vocab
