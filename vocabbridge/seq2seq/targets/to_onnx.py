"""Writes a folder of ONNX graphs, which onnxruntime runs with or without vocabbridge."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from vocabbridge.checkpoints.migration.contract import FolderLayout, Program, Request, Target
from vocabbridge.checkpoints.weights import Weight
from vocabbridge.containers.output import replacing_folder
from vocabbridge.core.bundle import Bundle, distinct, first_names
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import DECODER_START_TOKEN, TRUNCATE
from vocabbridge.core.shell import as_argument, shell_line
from vocabbridge.core.span import Span
from vocabbridge.core.subwords import as_text
from vocabbridge.core.tensor import Storage, Tensor
from vocabbridge.core.vocab import replace
from vocabbridge.core.wording import printable
from vocabbridge.seq2seq import onnx_folder
from vocabbridge.seq2seq.onnx_folder import Config
from vocabbridge.seq2seq.runners import Line, Setup
from vocabbridge.seq2seq.sources.opennmt import advice
from vocabbridge.seq2seq.sources.opennmt.architecture import Model
from vocabbridge.seq2seq.sources.opennmt.versions import RELEASES
from vocabbridge.vocabs.kit.opennmt_sides import SPECIALS
from vocabbridge.vocabs.save import save

if TYPE_CHECKING:
    from vocabbridge.checkpoints.files import Progress
    from vocabbridge.seq2seq.graphs.graph import Graph
    from vocabbridge.seq2seq.translate.sentences import Sentence


def _refusals(model: Model) -> Iterator[str]:
    checkpoint, architecture = model
    if checkpoint.is_version_3:
        unproven = {
            "-copy_attn": architecture.copy_attn,
            "-encoder_type cnn": architecture.encoder_type == "cnn",
            "-generator_function sparsemax": architecture.generator_function == "sparsemax",
        }
        for option in filter(unproven.get, unproven):
            yield f"{option} is supported only in a model from before OpenNMT-py 3."
    if architecture.decoder_type == "rnn" and architecture.enc_layers < architecture.dec_layers:
        yield "its decoder has more layers than the encoder has states to start them with."
    if architecture.copy_attn and architecture.decoder_type == "cnn":
        yield "-copy_attn with -decoder_type cnn is not supported."
    for name, vocab in distinct(checkpoint.vocabs):
        if vocab.unk_id is None or vocab.unk_id >= len(vocab):
            yield f"its {printable(name)} vocabulary has no row for unknown words."


def config_of(model: Model) -> Config:
    checkpoint, architecture = model
    vocabs, search = checkpoint.vocabs, "3.5.1" if checkpoint.is_version_3 else "2.3"
    cuts = TRUNCATE.of(vocabs)
    cut = cuts.get("src") if isinstance(cuts, Mapping) else None
    return Config(
        search=search,
        decoding={"beam_size": 5, **onnx_folder.SEARCHES[search]},
        source_vocabs=["src", *checkpoint.feature_names],
        source_cut=cut if isinstance(cut, int) and cut > 0 else 0,
        start_id=vocabs["tgt"][DECODER_START_TOKEN.of(vocabs) or SPECIALS["bos"]],
        end_id=vocabs["tgt"][SPECIALS["eos"]],
        searches_at_position_0=architecture.decoder_type == "rnn",
        notes=[[note.code, note.message, note.level] for note in _differences(model)],
    )


def _differences(model: Model) -> Iterator[Note]:
    """Where the release that trained it may have said something else."""
    checkpoint, architecture = model
    oldest = RELEASES.index(checkpoint.versions[0])
    if checkpoint.is_version_3 and oldest < RELEASES.index("3.5.0"):
        message = (
            "the search and its defaults are those of OpenNMT-py 3.5.1. Earlier releases of "
            "version 3 had --max-length-ratio 0, and up to 3.4.2 they ended a beam search by "
            "another rule, which changes lines under a length penalty."
        )
        yield Note("search-differs", message, "info")
    elif RELEASES.index(checkpoint.versions[-1]) < RELEASES.index("2.3.0"):
        message = (
            "the search is that of OpenNMT-py 2.3. Earlier releases ended it sooner, "
            "which can change n-best lists, and lines under a length or coverage penalty."
        )
        yield Note("search-differs", message, "info")
    if architecture.decoder_type == "cnn":
        message = (
            "OpenNMT-py went on averaging a CNN's kernels as it translated, so a line's result "
            "depends on the lines before it. That is repeated, one line at a time."
        )
        yield Note("cnn-drift", message, "info")
    if architecture.attends_over_batch:
        yield Note(
            "cnn-attention-over-batch",
            "it is a CNN of OpenNMT-py 0.2 to 0.5, whose attention took its softmax over all the "
            "hypotheses of a batch. It is run as it ran with -batch_size 1 and -beam_size 1, where "
            "each source word has the weight 1; no other old output can be repeated.",
        )
    elif _depended_on_batch(model):
        message = (
            "in OpenNMT-py this model's output depended on the other lines of a batch. Here it "
            "does not: expect what the old version gave with -batch_size 1."
        )
        yield Note("batch-size-one", message, "info")
    yield from _about_other_transforms(model)


def _about_other_transforms(model: Model) -> Iterator[Note]:
    """A subword model's transform is repeated once its file is given, and has its own warning."""
    repeated = ["sentencepiece", "bpe"]
    if model.checkpoint.options.get("src_subword_type") in repeated:
        repeated.append("onmt_tokenize")
    others = [name for name in model.checkpoint.transforms if name not in repeated]
    checkpoint = dataclasses.replace(model.checkpoint, transforms=others)
    return advice.about_transforms(model._replace(checkpoint=checkpoint))


def _depended_on_batch(model: Model) -> bool:
    architecture = model.architecture
    has_own_copy_attention = architecture.copy_attn and not architecture.reuse_copy_attn
    return (
        architecture.encoder_type == "cnn"
        or architecture.attends_to_padding
        or (has_own_copy_attention and architecture.decoder_type == "rnn")
        or any(advice.about_bridge(model))
        or any(advice.about_mean_encoder(model))
    )


def _write(model: Model, request: Request) -> list[Note]:
    from vocabbridge.seq2seq.graphs.assembly import graphs_of
    from vocabbridge.seq2seq.graphs.readme import readme

    onnx_folder.import_onnx("onnx")
    notes, config = list(model.checkpoint.notes), config_of(model)
    vocabs = onnx_folder.with_tokenizers(
        vocabs_of(model), request.tokenizer, request.target_tokenizer, notes
    )
    notes += onnx_folder.about_missing_tokenizer(vocabs["src"])
    graphs = graphs_of(model)
    described = {"format": onnx_folder.FORMAT, "version": onnx_folder.VERSION, **config._asdict()}
    with replacing_folder(request.destination) as folder:
        _write_graphs(graphs, folder, request.progress)
        save(vocabs, folder / onnx_folder.VOCABS)
        (folder / onnx_folder.CONFIG).write_text(json.dumps(described, indent=2) + "\n", "utf-8")
        (folder / onnx_folder.README).write_text(readme(*graphs), "utf-8")
    message = "the model became two ONNX graphs, an encoder and a decoder step, in float32."
    return [*notes, Note("build-onnx-graphs", message, "info")]


def vocabs_of(model: Model) -> Bundle:
    """With the tokenizer that training recorded, and without the counts and vectors."""
    from vocabbridge.tokenizing.opennmt_transforms import with_transforms

    checkpoint, vocabs = model.checkpoint, model.checkpoint.vocabs
    made = {name: replace(vocab, counts=None, vectors=None) for name, vocab in distinct(vocabs)}
    named = {name: made[first] for name, first in first_names(vocabs).items()}
    bare = Bundle(named, format=vocabs.format, settings=vocabs.settings)
    return with_transforms(bare, checkpoint.option_records)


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
    return advice.decoding_note(f"{command} < input.txt", model.checkpoint.feature_names)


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
        from vocabbridge.seq2seq.translate.engine import Engine
        from vocabbridge.seq2seq.translate.network import Drift

        self._engine, self._drift = Engine(setup.path, threads=setup.threads), Drift()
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
    _differences,
    _command,
    takes=("tokenizer", "target_tokenizer"),
    folder=FolderLayout(
        "|".join(map(re.escape, onnx_folder.GRAPHS)),
        re.escape(onnx_folder.VOCABS),
        r"encoder\.table_{}",
        r"decoder\.(table_0|last_layer)",
        _read_weights,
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
