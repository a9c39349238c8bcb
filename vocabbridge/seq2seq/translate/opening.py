"""A checkpoint or an `onnx` folder, made ready to run."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from vocabbridge.checkpoints.files import FilePath, no_progress
from vocabbridge.containers.opening import open_document, open_folder
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import ArgumentError, VocabError, prefix_errors, refusal
from vocabbridge.core.notes import refuse_differences
from vocabbridge.seq2seq import onnx_folder
from vocabbridge.seq2seq.onnx_folder import Config
from vocabbridge.seq2seq.translate.decoding import check_threads
from vocabbridge.seq2seq.translate.network import Session


class Opened(NamedTuple):
    config: Config
    vocabs: Bundle
    # The encoder's and the decoder's.
    sessions: list[Session]


def open_model(
    path: FilePath,
    vocab: FilePath | None = None,
    threads: int | None = None,
    encoding: str | None = None,
) -> Opened:
    check_threads(threads)
    onnx_folder.import_onnx("onnxruntime")
    with prefix_errors(path):
        if not os.path.isdir(path):
            return _from_checkpoint(Path(path), vocab, threads, encoding)
        if vocab is not None:
            raise ArgumentError("a folder has its own vocabularies.", "leave out --vocab.")
        return _from_folder(Path(path), threads)


def _from_checkpoint(
    path: Path, vocab: FilePath | None, threads: int | None, encoding: str | None
) -> Opened:
    from vocabbridge.checkpoints.migration import table
    from vocabbridge.checkpoints.migration.contract import Request, reasons_against
    from vocabbridge.seq2seq.graphs.assembly import graphs_of

    document = open_document(path, encoding)
    row = table.row_for(document, "onnx")
    if row is None:
        hint = "'vocabbridge inspect' shows what it holds."
        raise VocabError(f"it is not {table.sources_in_words('onnx')}.", hint)
    source = row.source()
    if vocab is not None and "vocab" not in source.takes:
        raise ArgumentError(f"{source.what} has its own vocabularies.", "leave out --vocab.")
    vocab_path = None if vocab is None else Path(vocab)
    model = source.read(
        document, Request(path, path, "onnx", encoding, no_progress, (), vocab_path)
    )
    if reasons := reasons_against(source, row.target("onnx"), model):
        raise refusal("it cannot be run", reasons)
    refuse_differences(model.notes)
    source.prepare(model)
    sessions = []
    for graph in graphs_of(model):
        weights = {name: weight for name, (_, weight) in graph.external_weights().items()}
        sessions.append(Session(graph.serialized(), threads, weights))
    return Opened(onnx_folder.config_of(model), onnx_folder.vocabs_of(model), sessions)


def _from_folder(folder: Path, threads: int | None) -> Opened:
    config, vocabs = onnx_folder.read_folder(open_folder(folder, None))
    sessions = [Session(str(folder / name), threads) for name in onnx_folder.GRAPHS]
    size = len(vocabs["tgt"])
    if sessions[1].outputs.get("log_probs", [size])[-1] != size:
        raise onnx_folder.not_one_model()
    return Opened(config, vocabs, sessions)
