"""Reading a file's vocabularies."""

from __future__ import annotations

import os
from collections.abc import Iterable

from vocabbridge.containers.document import ARCHIVES, Document
from vocabbridge.containers.opening import open_folder, open_span, with_side_files
from vocabbridge.core.bundle import Bundle, choose, notes_about
from vocabbridge.core.collector import collector_paused
from vocabbridge.core.errors import ArgumentError, VocabError, prefix_errors
from vocabbridge.core.notes import issue_warnings, refuse_differences
from vocabbridge.core.shell import shell_line
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, set_origin
from vocabbridge.core.wording import printable
from vocabbridge.vocabs.formats import table
from vocabbridge.vocabs.kit.rules import NO_RULE, Rule, apply_rule, checked_rule
from vocabbridge.vocabs.origins import INCOMPLETE, InputFile, Origin, remember_input
from vocabbridge.vocabs.search import Findings, find_vocabs, open_file


def load_all(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    first_id: int | None = None,
    prepend: Iterable[Token] = (),
    append: Iterable[Token] = (),
    unk_id: int | None = None,
    columns: Iterable[str] | None = None,
    skip_lines: int = 0,
) -> Bundle:
    """Every vocabulary in the file, folder or archive at `path`, by name.

    Nothing is imported or run. The content decides what the file is. `format` settles what it
    cannot, such as whether a text file of tokens and counts is fairseq's. `encoding` is for text,
    JSON and Python 2 strings.

    A file that gives an order and no ids is numbered as the old program did it: unused ids up to
    `first_id`, then the tokens in `prepend`, the file's own, and those in `append`. `unk_id` is the
    id of an unknown word, in any file. For a text table, `columns` calls each column `token`, `id`,
    `count` or `-`, which is ignored, and `skip_lines` is the number of lines above it.
    """
    rule = checked_rule(first_id, prepend, append, unk_id, columns, skip_lines)
    return load_for_name(path, None, format, encoding, rule)


def load(
    path: str | os.PathLike[str],
    name: str | None = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
    first_id: int | None = None,
    prepend: Iterable[Token] = (),
    append: Iterable[Token] = (),
    unk_id: int | None = None,
    columns: Iterable[str] | None = None,
    skip_lines: int = 0,
) -> Vocab:
    """The vocabulary called `name` in the file at `path`, or its only one.

    `format`, `encoding`, `first_id`, `prepend`, `append`, `unk_id`, `columns` and `skip_lines` are
    as for `load_all`. Notes of warning level become warnings.
    """
    rule = checked_rule(first_id, prepend, append, unk_id, columns, skip_lines)
    bundle = load_for_name(path, name, format, encoding, rule)
    with prefix_errors(path):
        vocab = choose(bundle, name)
    issue_warnings(notes_about(bundle, vocab))
    return vocab


def load_for_name(
    path: str | os.PathLike[str],
    name: str | None,
    format: str | None,
    encoding: str | None,
    rule: Rule = NO_RULE,
) -> Bundle:
    """`load_all` for a caller who wants only `name`, if that is given and the file has it.

    A doubt about another vocabulary then leaves that one out, and refuses nothing.
    """
    with prefix_errors(path), collector_paused():
        bundle = read_bundle(open_for(path, format, encoding, rule), os.fspath(path), format, rule)
        return refuse_doubts(bundle, name, remember_input(path, format, encoding, rule))


def refuse_doubts(bundle: Bundle, name: str | None, file: InputFile | None) -> Bundle:
    """The gate for what was just read. Each vocabulary is told of its `Origin`."""
    doubts = doubts_of(bundle)
    clear = {key: vocab for key, vocab in bundle.items() if key not in doubts}
    notes = (
        notes_about(bundle, bundle[name]) if name is not None and name in bundle else bundle.notes
    )
    try:
        refuse_differences(notes, INCOMPLETE)
    except VocabError as error:
        if clear and name is None:
            first = shell_line(printable(next(iter(clear))))
            error.hint = f"or choose a vocabulary that is not in doubt, as with --name {first}."
        raise
    for vocab in clear.values():
        lacks = [note for note in notes_about(bundle, vocab) if note.level == "error"]
        set_origin(vocab, Origin(file, tuple(lacks)))
    notes = [note for note in bundle.notes if note.vocab not in doubts]
    if name in clear:  # The parts that gave no vocabulary are not the one that was asked for.
        notes = [note for note in notes if note.code != "passed-over" or note.vocab]
    notes = refuse_differences(notes, INCOMPLETE)
    return Bundle(clear, format=bundle.format, notes=notes, settings=bundle.settings)


def doubts_of(bundle: Bundle) -> set[str]:
    """The names of the vocabularies that `load` refuses."""
    errors = [n for n in bundle.notes if n.level == "error" and n.code not in INCOMPLETE]
    return {
        name
        for name, vocab in bundle.items()
        if any(note.vocab is None or bundle.get(note.vocab) is vocab for note in errors)
    }


def open_for(
    path: str | os.PathLike[str], format: str | None, encoding: str | None, rule: Rule = NO_RULE
) -> Document:
    is_text_format = format is not None and table.named(format).is_only_text
    if os.path.isdir(path):
        return open_folder(path, encoding)
    as_text = is_text_format or rule.states_layout
    document = open_file(open_span(path), encoding, as_text=as_text, is_named=format is not None)
    return with_side_files(document, path, encoding)


def read_bundle(
    document: Document, path: str | None = None, format: str | None = None, rule: Rule = NO_RULE
) -> Bundle:
    """The vocabularies in a document, or an error that says what it holds instead."""
    return read_findings(document, path, format, rule).bundle


def read_findings(document: Document, path: str | None, format: str | None, rule: Rule) -> Findings:
    if rule.states_layout and document.container not in ("text", *ARCHIVES):
        raise ArgumentError(
            f"it is a {document.container} file, and --columns and --skip-lines are for text."
        )
    findings = find_vocabs(document, path=path, asked=format, rule=rule)
    if document.container in ARCHIVES and findings.bundle.format is None:
        from vocabbridge.vocabs.archive_search import search_archive

        findings = search_archive(findings, path, format, rule)
    if findings.bundle.format is None:
        from vocabbridge.vocabs.nothing_found import no_vocabulary_error

        raise findings.passed_over[0] if findings.passed_over else no_vocabulary_error(document)
    if format is not None and not table.same_family(format, findings.bundle.format):
        raise VocabError(
            f"it was to be read as {format!r}, but its content is {findings.bundle.format!r}.",
            "leave the format out, and the content will decide.",
        )
    if complete := table.named(findings.bundle.format).complete:
        findings = findings._replace(bundle=complete(findings.bundle, document.root))
    if rule == NO_RULE:
        return findings
    return findings._replace(bundle=apply_rule(findings.bundle, rule, findings.by_position))
