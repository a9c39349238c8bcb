"""Rewrite a checkpoint for a newer framework."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from vocabbridge.checkpoints.files import FilePath, Progress, no_progress, rewriting
from vocabbridge.checkpoints.migration import table
from vocabbridge.checkpoints.migration.contract import TASKS, Request, is_exact, reasons_against
from vocabbridge.containers.document import Document
from vocabbridge.core.errors import ArgumentError, VocabError, refusal
from vocabbridge.core.notes import Note, accepted_codes, refuse_differences


def migrate(
    source: FilePath,
    destination: FilePath,
    *,
    to: str,
    encoding: str | None = None,
    progress: Progress | None = None,
    vocab: FilePath | None = None,
    heads: int | None = None,
    tokenizer: FilePath | Sequence[FilePath] | None = None,
    target_tokenizer: FilePath | Sequence[FilePath] | None = None,
    lower: bool | None = None,
    task: str | None = None,
    gluonnlp: str | None = None,
    accept: Iterable[str] = (),
) -> list[Note]:
    """Write the checkpoint `source` as the target `to`, and say what was changed or lost.

    The targets are `weights-only`, `safetensors`, `opennmt-2`, `opennmt-3`, `eole`, `ctranslate2`,
    `onnx`, `transformers`, `pytorch` and `text`. An existing `destination` is replaced, once the
    new one is whole. `encoding` is that of Python 2 strings, and `progress` is called with the
    bytes written and the bytes in all. `vocab` gives the vocabularies that a checkpoint lacks, as
    a file or as fairseq's folder, and `heads` a gluonnlp model's number of attention heads.
    `tokenizer` and `target_tokenizer` say how text is split, as for `Vocab.with_tokenizer`, and
    `lower` whether a gluonnlp model's text is lower-cased. `task` says whether a classifier is for
    `text-classification` or `token-classification`, and `gluonnlp` whether `0.9` or `0.10` trained
    a BERT. `accept` is as for `save`.
    """
    names = table.target_names()
    if to not in names:
        raise ArgumentError(
            f"{to!r} is not a migration target.", f"choose one of {', '.join(names)}."
        )
    if task not in (None, *TASKS):
        raise ArgumentError(f"{task!r} is not a task.", f"choose {' or '.join(TASKS)}.")
    request = Request(
        Path(source),
        Path(destination),
        to,
        encoding,
        progress or no_progress,
        accepted_codes(accept),
        None if vocab is None else Path(vocab),
        heads,
        tokenizer,
        target_tokenizer,
        lower,
        task,
        gluonnlp,
    )
    with rewriting(source, destination, encoding) as document:
        return _write(document, request)


def _write(document: Document, request: Request) -> list[Note]:
    row = table.row_for(document, request.to)
    if row is None:
        taken = table.sources_in_words(request.to)
        raise VocabError(
            f"it is not {taken}, which is all that {request.to} takes.",
            "for a vocabulary use 'convert'. For another model, 'inspect' lists its targets, such "
            "as --to weights-only.",
        )
    source, target = row.source(), row.target(request.to)
    for name in Request._field_defaults:
        if getattr(request, name) is not None and name not in (*source.takes, *target.takes):
            flag = "--" + name.replace("_", "-")
            raise ArgumentError(
                f"{request.to} has no use for {flag} with {source.what}.", "leave it out."
            )
    model = source.read(document, request)
    against_model = reasons_against(source, target, model)
    if reasons := [*against_model, *target.against_request(model)]:
        hint = _way_forward(row, model) if against_model else None
        raise refusal(f"it cannot go to {request.to}", reasons, hint)
    cautions = refuse_differences(target.cautions(model), request.accept)
    source.prepare(model)
    notes = [*refuse_differences(target.write(model, request), request.accept), *cautions]
    if target.program:
        message = f"to install the program that runs it: {target.program.install}"
        notes.append(Note("install-target", message, "info"))
    if source.proof:
        notes.append(source.proof(request))
    if target.command:
        notes.append(target.command(model, request))
    return notes


def _way_forward(row: table.Row, model: Any) -> str:
    others = [n for n in row.targets_at if not reasons_against(row.source(), row.target(n), model)]
    others.sort(key=lambda name: not is_exact(row.target(name), model))
    choices = " or ".join(f"--to {name}" for name in others or ["weights-only"])
    return f"use {choices}."
