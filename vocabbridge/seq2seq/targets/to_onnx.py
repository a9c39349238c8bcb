"""Writes a folder of ONNX graphs, which onnxruntime runs with or without vocabbridge."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from vocabbridge.checkpoints.migration.contract import (
    FolderLayout,
    Program,
    Request,
    StepNote,
    Target,
)
from vocabbridge.checkpoints.weights import Weight
from vocabbridge.containers.document import Document
from vocabbridge.containers.output import replacing_folder
from vocabbridge.core.bundle import distinct
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note, refuse_differences
from vocabbridge.core.shell import as_argument, shell_line
from vocabbridge.core.span import Span
from vocabbridge.core.subwords import as_text
from vocabbridge.core.tensor import Storage, Tensor
from vocabbridge.core.wording import printable
from vocabbridge.seq2seq import advice, onnx_folder
from vocabbridge.seq2seq.model import (
    Model,
)
from vocabbridge.seq2seq.runners import Line, Setup
from vocabbridge.vocabs.publishing import for_publishing
from vocabbridge.vocabs.save import save

if TYPE_CHECKING:
    from vocabbridge.checkpoints.files import Progress
    from vocabbridge.seq2seq.graphs.graph import Graph
    from vocabbridge.seq2seq.translate.sentences import Sentence


def _refusals(model: Model) -> Iterator[str]:
    architecture = model.architecture
    yield from model.graph_refusals()
    if architecture.decoder_type == "rnn" and architecture.enc_layers < architecture.dec_layers:
        yield "its decoder has more layers than the encoder has states to start them with."
    if architecture.copy_attn and architecture.decoder_type == "cnn":
        yield "-copy_attn with -decoder_type cnn is not supported."
    for name, vocab in distinct(model.vocabs):
        if vocab.unk_id is None or vocab.unk_id >= len(vocab):
            yield f"its {printable(name)} vocabulary has no row for unknown words."


def _write(model: Model, request: Request) -> list[Note]:
    from vocabbridge.seq2seq.graphs.assembly import graphs_of
    from vocabbridge.seq2seq.graphs.readme import readme

    onnx_folder.import_onnx("onnx")
    notes = list(model.notes)
    vocabs = onnx_folder.with_tokenizers(
        onnx_folder.vocabs_of(model), request.tokenizer, request.target_tokenizer, notes
    )
    notes += onnx_folder.about_split_input(vocabs["src"])
    notes = refuse_differences(notes, request.accept)
    graphs = graphs_of(model)
    with replacing_folder(request.destination) as folder:
        _write_graphs(graphs, folder, request.progress)
        save(for_publishing(vocabs), folder / onnx_folder.VOCABS)
        (folder / onnx_folder.README).write_text(readme(*graphs), "utf-8")
        onnx_folder.write_config(onnx_folder.config_of(model), vocabs, folder)
    message = "the model became two ONNX graphs, an encoder and a decoder step, in float32."
    return [*notes, StepNote(*Note("build-onnx-graphs", message, "info"))]


def _write_graphs(graphs: tuple[Graph, Graph], folder: Path, progress: Progress) -> None:
    total = sum(w.nbytes for graph in graphs for _, w in graph.external_weights().values())
    done = 0
    for name, graph in zip(onnx_folder.GRAPHS, graphs):
        (folder / name).write_bytes(graph.serialized())
        with open(folder / graph.data_file, "wb") as file:
            for offset, weight in graph.external_weights().values():
                file.seek(offset)
                done += file.write(weight.data)
                progress(done, total)


def _command(model: Model, request: Request) -> Note:
    command = shell_line("vocabbridge", "translate", as_argument(request.destination))
    if model.architecture.attends_over_batch:
        command += " --beam-size 1"
    return advice.decoding_note(f"{command} < input.txt", model.feature_names)


def _refuse_damage(folder: Document) -> None:
    """Other programs write an encoder.onnx too, and record nothing that we could test."""
    has_our_data = "decoder.data" in folder.root
    if has_our_data or onnx_folder.is_ours(folder.root.json(onnx_folder.CONFIG)):
        onnx_folder.read_folder(folder)


def _read_weights(file: str, span: Span) -> list[Weight]:
    """Its constants are only numbered, so the tables are named here by what reads them."""
    onnx = onnx_folder.import_onnx("onnx")
    data = span.read()
    try:
        graph = onnx.load_model_from_string(data).graph
    except Exception as error:  # protobuf has errors of its own.
        raise VocabError("it is cut off or damaged, or is no ONNX model.") from error
    shapes = {constant.name: tuple(constant.dims) for constant in graph.initializer}
    looked_up = [node.input[0] for node in graph.node if node.op_type == "Gather" and node.input]
    tables = [name for name in looked_up if len(shapes.get(name, ())) == 2]
    names = {name: f"table_{number}" for number, name in enumerate(tables)}
    # After the output layer comes at most the copy gate, which has one row.
    layers = [node.input[1] for node in graph.node if node.op_type == "Gemm" and node.input[1:]]
    if wide := [name for name in layers if shapes.get(name, ())[:1] != (1,)]:
        names[wide[-1]] = "last_layer"
    # Nothing here needs their values, which lie in another file.
    unread = (
        Tensor(Storage("float32", Span.of(bytes(4))), s, [0] * len(s)) for s in shapes.values()
    )
    return [
        Weight(file.removesuffix(".onnx"), names.get(name, name), tensor, "model")
        for name, tensor in zip(shapes, unread)
        if tensor.elements > 1
    ]


class _Runner:
    def __init__(self, setup: Setup) -> None:
        from vocabbridge.seq2seq.translate.network import Drift
        from vocabbridge.seq2seq.translate.opening import open_model
        from vocabbridge.seq2seq.translate.translator import Engine

        self._engine = Engine(open_model(setup.path, threads=setup.threads))
        self._drift = Drift()
        penalty = "avg" if setup.length_power else "none"
        self._options = {"length_penalty": penalty, "alpha": setup.length_power}

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        return self._engine.score([self._source(line)], [tokens], as_searched=True)[0]

    def best(self, line: Line, beam_size: int) -> list[str]:
        search = {"beam_size": beam_size, "max_length": line.longest, "max_length_ratio": 0}
        decoding = self._engine.decoding({**self._options, **search, "n_best": 1})
        [[best]] = self._engine.translate([self._source(line)], decoding, drift=self._drift)
        return list(map(as_text, best.tokens))

    def _source(self, line: Line) -> Sentence:
        if line.text is None:
            return self._engine.sentences.of_columns([line.words, *line.features])
        return self._engine.sentences.source(line.text)


TARGET = Target(
    _write,
    _refusals,
    onnx_folder.notes_on_running,
    _command,
    takes=("tokenizer", "target_tokenizer"),
    folder=FolderLayout(
        "|".join(map(re.escape, onnx_folder.GRAPHS)),
        re.escape(onnx_folder.VOCABS),
        r"encoder\.table_{}",
        r"decoder\.(table_0|last_layer)",
        _read_weights,
        refuse_damage=_refuse_damage,
    ),
    program=Program(
        "onnxruntime",
        ("",),
        "pip install onnx onnxruntime",
        ("onnxruntime",),
        _Runner,
        lower_cases=True,
        tokenizes=True,
    ),
)
