"""A checkpoint or an `onnx` folder, made ready to run."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import NamedTuple, get_origin, get_type_hints

from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import VocabError, prefix_errors, refusal
from vocabbridge.seq2seq import onnx_folder
from vocabbridge.seq2seq.onnx_folder import Config
from vocabbridge.seq2seq.translate.network import Session
from vocabbridge.vocabs.load import load_all


class Opened(NamedTuple):
    config: Config
    vocabs: Bundle
    # The encoder's and the decoder's.
    sessions: list[Session]


def open_model(path: str | os.PathLike[str], threads: int | None, encoding: str | None) -> Opened:
    onnx_folder.import_onnx("onnxruntime")
    with prefix_errors(path):
        if os.path.isdir(path):
            return _from_folder(Path(path), threads)
        return _from_checkpoint(path, threads, encoding)


def _from_checkpoint(
    path: str | os.PathLike[str], threads: int | None, encoding: str | None
) -> Opened:
    from vocabbridge.checkpoints.migration.contract import reasons_against
    from vocabbridge.containers.opening import open_document
    from vocabbridge.seq2seq.graphs.assembly import graphs_of
    from vocabbridge.seq2seq.sources.opennmt.source import SOURCE
    from vocabbridge.seq2seq.targets.to_onnx import TARGET, config_of, vocabs_of

    document = open_document(path, encoding)
    if not SOURCE.recognises(document):
        raise VocabError(f"it is not {SOURCE.what}.", "'vocabbridge inspect' shows what it holds.")
    model = SOURCE.read(document, None)
    if reasons := reasons_against(SOURCE, TARGET, model):
        raise refusal("it cannot be run", reasons)
    SOURCE.prepare(model)
    sessions = []
    for graph in graphs_of(model):
        weights = {name: weight for name, (_, weight) in graph.external_weights().items()}
        sessions.append(Session(graph.serialized(), threads, weights))
    return Opened(config_of(model), vocabs_of(model), sessions)


def _from_folder(folder: Path, threads: int | None) -> Opened:
    config = _read_config(folder / onnx_folder.CONFIG)
    vocabs = load_all(folder / onnx_folder.VOCABS)
    sessions = [Session(str(folder / name), threads) for name in onnx_folder.GRAPHS]
    target_ids = range(len(vocabs["tgt"]))
    if (
        not all(name in vocabs for name in config.source_vocabs)
        or config.start_id not in target_ids
        or config.end_id not in target_ids
        or sessions[1].outputs.get("log_probs", [len(target_ids)])[-1] != len(target_ids)
    ):
        raise VocabError("its files are not those of one model.", "migrate the checkpoint again.")
    return Opened(config, vocabs, sessions)


def _read_config(path: Path) -> Config:
    try:
        stored = json.loads(path.read_bytes()) if path.exists() else None
    except (ValueError, RecursionError) as error:
        raise VocabError(f"its {path.name} is not valid JSON: {error}.") from None
    if not isinstance(stored, dict) or stored.get("format") != onnx_folder.FORMAT:
        raise VocabError(
            "it is not a folder that 'migrate --to onnx' wrote.",
            "give such a folder, or the OpenNMT-py checkpoint.",
        )
    if stored.get("version") != onnx_folder.VERSION:
        raise VocabError("a later release of vocabbridge wrote it.", "upgrade vocabbridge.")
    for name, kind in get_type_hints(Config).items():
        if type(stored.get(name)) is not (get_origin(kind) or kind):
            raise VocabError(f"its {path.name} has no usable {name!r}.")
    config = Config(*(stored[name] for name in Config._fields))
    if (
        config.search not in onnx_folder.SEARCHES
        or config.source_cut < 0
        or not all(_are_texts(note) and len(note) == 3 for note in config.notes)
        or not _are_texts(config.source_vocabs)
        or config.source_vocabs[:1] != ["src"]
    ):
        raise VocabError(f"its {path.name} is damaged.", "migrate the checkpoint again.")
    return config


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
