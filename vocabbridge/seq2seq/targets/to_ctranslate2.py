"""Writes a CTranslate2 model folder, by filling in that package's own model specification."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from vocabbridge.checkpoints.files import Progress
from vocabbridge.checkpoints.migration.contract import (
    FolderLayout,
    Program,
    Request,
    StepNote,
    Target,
)
from vocabbridge.checkpoints.weights import Weight
from vocabbridge.containers import ctranslate2_file
from vocabbridge.containers.output import replacing_folder
from vocabbridge.core.extras import import_extra
from vocabbridge.core.notes import Note, refuse_differences
from vocabbridge.core.span import Span
from vocabbridge.core.wording import short_repr
from vocabbridge.seq2seq import advice, token_lists
from vocabbridge.seq2seq.model import (
    EMBEDDING_NORM,
    POSITION_TABLE,
    POSITIONS,
    ROTARY,
    Model,
)
from vocabbridge.seq2seq.runners import Line, Setup

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ACTIVATIONS = {"relu": "RELU", "gelu": "GELU", "gelu_tanh": "GELUTanh", "silu": "SWISH"}


def _refusals(model: Model) -> Iterator[str]:
    yield from advice.against_successors(model)
    architecture = model.architecture
    for name in ("encoder_type", "decoder_type"):
        if (kind := getattr(architecture, name)) != "transformer":
            yield f"CTranslate2 runs only transformers, not -{name} {short_repr(kind)}."
    if architecture.self_attn_type == "average":
        yield "CTranslate2 has no -self_attn_type average."
    if architecture.max_relative_positions == ROTARY:
        yield "-max_relative_positions -1 (rotary) is not supported in CTranslate2."
    if architecture.feature_sizes and architecture.feat_merge == "mlp":
        yield "CTranslate2 has no -feat_merge mlp."
    if not -architecture.dec_layers <= architecture.alignment_layer < architecture.dec_layers:
        yield f"its decoder has no -alignment_layer {architecture.alignment_layer}."
    if not 0 <= architecture.alignment_heads <= architecture.heads:
        yield f"it has too few heads for -alignment_heads {architecture.alignment_heads}."


def _cautions(model: Model) -> Iterator[Note]:
    yield from advice.about_beam_search(model, "ctranslate2")
    yield from advice.about_input(model, "ctranslate2")
    yield from advice.about_transforms(model)


def _command(model: Model, request: Request) -> Note:
    settings = model.search_rules.defaults
    penalty = 1 if settings["length_penalty"] == "avg" else 0
    command = (
        f"ctranslate2.Translator({str(request.destination)!r}).translate_batch(sentences, "
        f"beam_size=5, length_penalty={penalty}, min_decoding_length={settings['min_length']}, "
        f"max_decoding_length={model.max_length})"
    )
    return advice.decoding_note(command, model.feature_names)


def _write(model: Model, request: Request) -> list[Note]:
    architecture, vocabs = model.architecture, token_lists.listed_vocabs(model)
    notes = refuse_differences(model.notes, request.accept)
    spec = _empty_spec(model)
    _Filler(model, request.progress).fill(spec)
    for name in ("src", *model.feature_names):
        spec.register_source_vocabulary(list(vocabs[name]))
    spec.register_target_vocabulary(list(vocabs["tgt"]))
    spec.config.decoder_start_token = model.start_token
    spec.config.add_source_eos = model.ends_source
    spec.config.layer_norm_epsilon = architecture.norm_eps
    spec.validate()
    spec.optimize()
    with replacing_folder(request.destination) as folder:
        spec.save(str(folder))
    message = "the weights went into CTranslate2's layout as float32; it can quantize on loading."
    return [*notes, StepNote(*Note("fill-ctranslate2-spec", message, "info"))]


def _empty_spec(source: Model) -> Any:
    specs, model = import_extra("ctranslate2.specs"), source.architecture

    def of_side(side: str) -> dict[str, Any]:
        return {
            "activation": specs.Activation[_ACTIVATIONS[model.pos_ffn_activation_fn]],
            "relative_position": model.max_relative_positions > 0,
            "ffn_glu": model.has_gated_ffn,
            "pre_norm": side not in model.post_norm_sides,
            "no_final_norm": f"{side}.layer_norm.weight" not in source.weights,
            "layernorm_embedding": f"{EMBEDDING_NORM.format(side)}.weight" in source.weights,
        }

    encoder = specs.TransformerEncoderSpec(
        model.enc_layers,
        model.heads,
        num_source_embeddings=1 + len(model.feature_sizes),
        embeddings_merge=specs.EmbeddingsMerge["ADD" if model.feat_merge == "sum" else "CONCAT"],
        rms_norm=model.encoder_layer_norm == "rms",
        **of_side("encoder"),
    )
    decoder = specs.TransformerDecoderSpec(
        model.dec_layers,
        model.heads_of("decoder"),
        alignment_layer=model.alignment_layer,
        alignment_heads=model.alignment_heads,
        rms_norm=model.layer_norm == "rms",
        **of_side("decoder"),
    )
    return specs.TransformerSpec(encoder, decoder)


class _Filler:
    """Reads each weight once, into the part of the specification that it belongs to."""

    def __init__(self, model: Model, progress: Progress) -> None:
        self._weights = model.weights
        self._model = model.architecture
        self._progress = progress
        self._total = sum(tensor.nbytes for tensor in self._weights.values())
        self._done = 0

    def fill(self, spec: Any) -> None:
        self._ends(spec.encoder, "encoder", spec.encoder.embeddings)
        for index, layer in enumerate(spec.encoder.layer):
            self._layer(layer, f"encoder.transformer.{index}", "layer_norm")
        self._ends(spec.decoder, "decoder", [spec.decoder.embeddings])
        for index, layer in enumerate(spec.decoder.layer):
            scope = f"decoder.transformer_layers.{index}"
            self._layer(layer, scope, "layer_norm_1")
            self._norm(layer.attention.layer_norm, f"{scope}.layer_norm_2")
            query, keys_and_values, final = layer.attention.linear
            self._linear(query, f"{scope}.context_attn", "linear_query")
            self._linear(keys_and_values, f"{scope}.context_attn", "linear_keys", "linear_values")
            self._linear(final, f"{scope}.context_attn", "final_linear")
        self._linear(spec.decoder.projection, "", "generator")

    def _read(self, name: str) -> NDArray[Any]:
        self._done += self._weights[name].nbytes
        self._progress(self._done, self._total)
        return self._weights[name].array().astype("float32")

    def _ends(self, side: Any, name: str, tables: list[Any]) -> None:
        """What comes before and after the layers of the encoder or the decoder."""
        import numpy

        scope = f"{name}.embeddings.make_embedding"
        for index, table in enumerate(tables):
            table.weight = self._read(f"{scope}.emb_luts.{index}.weight")
        side.scale_embeddings = self._model.scales_embeddings
        if self._model.position_encoding:
            side.position_encodings.encodings = self._read(POSITION_TABLE.format(name))[:, 0]
        elif not self._model.max_relative_positions:  # Given no table, CTranslate2 makes one.
            shape = (POSITIONS, self._model.size_of(name))
            side.position_encodings.encodings = numpy.zeros(shape, "float32")
        norms = {
            "layer_norm": f"{name}.layer_norm",
            "layernorm_embedding": EMBEDDING_NORM.format(name),
        }
        for part, norm in norms.items():
            if f"{norm}.weight" in self._weights:
                self._norm(getattr(side, part), norm)

    def _layer(self, layer: Any, scope: str, norm: str) -> None:
        attention, name = layer.self_attention, f"{scope}.self_attn"
        self._norm(attention.layer_norm, f"{scope}.{norm}")
        self._linear(attention.linear[0], name, "linear_query", "linear_keys", "linear_values")
        self._linear(attention.linear[1], name, "final_linear")
        if self._model.max_relative_positions:
            table = self._read(f"{name}.relative_positions_embeddings.weight")
            attention.relative_position_keys = attention.relative_position_values = table
        self._norm(layer.ffn.layer_norm, f"{scope}.feed_forward.layer_norm")
        self._linear(layer.ffn.linear_0, f"{scope}.feed_forward", "w_1")
        self._linear(layer.ffn.linear_1, f"{scope}.feed_forward", "w_2")
        if self._model.has_gated_ffn:
            self._linear(layer.ffn.linear_0_noact, f"{scope}.feed_forward", "w_3")

    def _linear(self, linear: Any, scope: str, *parts: str) -> None:
        """One layer from one or more, which CTranslate2 applies in a single product."""
        import numpy

        for kind in ("weight", "bias"):
            names = [f"{scope}.{part}.{kind}".lstrip(".") for part in parts]
            if names[0] in self._weights:
                setattr(linear, kind, numpy.concatenate([self._read(name) for name in names]))

    def _norm(self, norm: Any, scope: str) -> None:
        norm.gamma = self._read(f"{scope}.weight")
        if f"{scope}.bias" in self._weights:
            norm.beta = self._read(f"{scope}.bias")


def _read_weights(name: str, span: Span) -> list[Weight]:
    tensors = ctranslate2_file.read(span)
    # Its settings are stored as tensors without an axis.
    return [Weight("", key, tensor, "model") for key, tensor in tensors.items() if tensor.shape]


class _Runner:
    def __init__(self, setup: Setup) -> None:
        import ctranslate2

        self._translator = ctranslate2.Translator(setup.path, intra_threads=setup.threads or 0)
        self._setup = setup

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        source = line.with_inline_features()
        [result] = self._translator.score_batch([source], [tokens], max_input_length=0)
        return list(result.log_probs)

    def best(self, line: Line, beam_size: int) -> list[str]:
        [result] = self._translator.translate_batch(
            [line.with_inline_features()],
            beam_size=beam_size,
            length_penalty=self._setup.length_power,
            max_input_length=0,
            min_decoding_length=self._setup.min_length,
            max_decoding_length=line.longest,
        )
        return list(result.hypotheses[0])


TARGET = Target(
    _write,
    _refusals,
    _cautions,
    _command,
    folder=FolderLayout(
        r"model\.bin",
        r"((source(_\d+)?|target|shared)_)?vocabulary\.(json|txt)",
        "encoder/embeddings_{}/weight",
        "decoder/(embeddings|projection)/(weight|bias)",
        _read_weights,
    ),
    program=Program(
        "ctranslate2", ("4.",), "pip install ctranslate2==4.9.4", ("ctranslate2",), _Runner
    ),
)
