"""fairseq's transformer for translation as a source, with its options as `args` or as `cfg`."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from vocabbridge.checkpoints.migration.contract import CheckpointSource, Request
from vocabbridge.checkpoints.migration.tensors import wrong_tensors
from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.views import as_list, attributes, entries
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import VocabError
from vocabbridge.core.tensor import Storage, Tensor, computed_span
from vocabbridge.core.vocab import FAIRSEQ_SPECIALS
from vocabbridge.core.wording import printable, short_repr
from vocabbridge.seq2seq.advice import verifying_note
from vocabbridge.seq2seq.model import (
    EMBEDDING_NORM,
    POSITION_TABLE,
    POSITIONS,
    SOURCE_WORDS,
    TARGET_WORDS,
    Architecture,
    Model,
    dense_tensors,
    typed_option,
)
from vocabbridge.vocabs.load import load

_SIDES = {"encoder": "source", "decoder": "target"}
# The presets of the one class that is read. Another may have the same weights and other code.
_ARCHITECTURES = (
    "transformer",
    "transformer_iwslt_de_en",
    "transformer_tiny",
    "transformer_vaswani_wmt_en_de_big",
    "transformer_vaswani_wmt_en_fr_big",
    "transformer_wmt_en_de",
    "transformer_wmt_en_de_big",
    "transformer_wmt_en_de_big_t2t",
)
_ACTIVATIONS = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_accurate": "gelu_tanh",
    "gelu_fast": "gelu_tanh",
}
_KNOWN_VALUES = {
    "arch": _ARCHITECTURES,
    "task": ("translation",),
    "activation_fn": tuple(_ACTIVATIONS),
}
_MUST_BE_OFF = (
    "adaptive_input",
    "adaptive_softmax_cutoff",
    "base_layers",
    "cross_self_attention",
    "decoder_xformers_att_config",
    "encoder_xformers_att_config",
    "no_cross_attention",
    "quant_noise_pq",
    "quant_noise_scalar",  # fairseq then rounds the weights to 8 bits as it translates.
    "scale_attn",
    "scale_fc",
    "scale_heads",
    "scale_resids",
)
# Positions count from the id after that of padding.
_FIRST_POSITION = 2
_ATTENTION = {
    "q_proj": "linear_query",
    "k_proj": "linear_keys",
    "v_proj": "linear_values",
    "out_proj": "final_linear",
}
# Each stack's name in our description, its kinds of attention, and its norms in fairseq's order.
_STACKS = {
    "encoder": (
        "encoder.transformer",
        {"self_attn": "self_attn"},
        {"self_attn_layer_norm": "layer_norm", "final_layer_norm": "feed_forward.layer_norm"},
    ),
    "decoder": (
        "decoder.transformer_layers",
        {"self_attn": "self_attn", "encoder_attn": "context_attn"},
        {
            "self_attn_layer_norm": "layer_norm_1",
            "encoder_attn_layer_norm": "layer_norm_2",
            "final_layer_norm": "feed_forward.layer_norm",
        },
    ),
}
_OUTPUT = "decoder.output_projection.weight"


@dataclass
class FairseqModel(Model):
    framework = "fairseq"
    specials = FAIRSEQ_SPECIALS
    ends_source = True

    options: dict[str, Any] = field(default_factory=dict)
    # Why no target takes it.
    refusals: list[str] = field(default_factory=list)

    @property
    def start_token(self) -> str:
        return self.specials["eos"]

    def dropout_rates(self) -> tuple[float, float, float]:
        rate = partial(typed_option, self.options, default=0.0)
        inner = rate("activation_dropout") or rate("relu_dropout")
        return rate("dropout"), inner, rate("attention_dropout")


def _recognises(document: Document) -> bool:
    parts = entries(document.root)
    # Many other programs save a "model" beside "args" that name an "arch".
    is_fairseq = "optimizer_history" in parts or "decoder.version" in entries(parts.get("model"))
    return is_fairseq and "model" in parts and "arch" in _read_options(parts)


def _read(document: Document, request: Request | None) -> FairseqModel:
    """Under `inspect` there is no request, and the model has no vocabularies."""
    parts = entries(document.root)
    model = FairseqModel({}, Bundle({}), "fairseq", options=_read_options(parts))
    model.refusals = list(_unsupported_options(model.options))
    if model.refusals:
        # Otherwise each target would add its reasons against the default, an RNN.
        model.architecture = Architecture("transformer", "transformer", post_norm_sides=(*_SIDES,))
        return model
    model.weights = dense_tensors(entries(parts["model"]))
    _upgrade_names(model)
    model.architecture = _architecture_of(model)
    layout = dict(_layout(model))
    shapes = {name: shape for name, (_, shape) in layout.items()}
    model.refusals = list(wrong_tensors(model.weights, shapes, "its options"))
    for side in _SIDES:
        size, heads = model.architecture.size_of(side), model.architecture.heads_of(side)
        if heads < 1 or size % heads or size < 4:
            model.refusals.append(f"its {side}'s size of {size} does not fit {heads} heads.")
    if model.refusals:
        return model
    model.weights = {new: model.weights[name] for name, (new, _) in layout.items()}
    model.source_positions, model.target_positions = (
        _set_positions(model, side) for side in _SIDES
    )
    if request:
        model.vocabs = _read_dictionaries(model, request)
    return model


def _read_options(parts: dict[str, Any]) -> dict[str, Any]:
    """Under the names that they have on the command line and in `args`."""
    if options := _settings(parts.get("args")):
        return {"task": "translation", **options}
    groups = _settings(parts.get("cfg"))
    task, options = _settings(groups.get("task")), _settings(groups.get("model"))
    for group in (*_SIDES, "quant_noise"):  # Hydra nests these.
        options.update({f"{group}_{k}": v for k, v in _settings(options.get(group)).items()})
    if name := options.get("arch") or options.get("_name"):
        options["arch"] = name
    stated = {k: v for k, v in task.items() if v is not None and k not in options}
    languages = {f"{side}_lang": task.get(f"{side}_lang") for side in _SIDES.values()}
    return {**options, **stated, **languages, "task": task.get("_name") or task.get("task")}


def _settings(node: object) -> dict[str, Any]:
    """The values in a Namespace, a dict or OmegaConf's DictConfig."""
    node = _unwrapped(node)
    return {name: _unwrapped(value) for name, value in (entries(node) or attributes(node)).items()}


def _unwrapped(node: object) -> Any:
    """OmegaConf wraps each value in a node, and each group in a container."""
    fields = attributes(node)
    return fields.get("_val", fields.get("_content", node))


def _unsupported_options(options: dict[str, Any]) -> Iterator[str]:
    def flag(name: str) -> str:
        return "--" + name.replace("_", "-")

    for name, known in _KNOWN_VALUES.items():
        if (value := options.get(name) or known[0]) not in known:
            yield f"{flag(name)} {short_repr(value)} is not supported."
    yield from (f"{flag(name)} is not supported." for name in _MUST_BE_OFF if options.get(name))
    for name in ("decoder_input_dim", "decoder_output_dim"):
        if type(options.get(name)) is int and options[name] != options.get("decoder_embed_dim"):
            yield f"a {flag(name)} other than --decoder-embed-dim is not supported."


def _upgrade_names(model: FairseqModel) -> None:
    """Give the weights of any release the names of the last one."""
    model.drop(r"\.version$|\.embed_positions\.(_float_tensor|weights)$")
    # 0.12 also stores untrained copies of the encoder's layers, for a fast path in torch.
    model.drop(r"^encoder\.layers\.\d+\.(in_proj|out_proj|fc1|fc2)_(weight|bias)$")
    for side, (_, _, norms) in _STACKS.items():
        for number, norm in enumerate(norms):
            model.rename(rf"^({side}\.layers\.\d+)\.layer_norms\.{number}\.", rf"\1.{norm}.")
    for name in model.matching(r"\.in_proj_(weight|bias)$"):
        scope, _, part = name.rpartition("in_proj_")
        joined = model.weights.pop(name)
        size = joined.shape[0] // 3 if joined.shape else 0
        for number, letter in enumerate("qkv" if size else ""):
            rows = joined.rows(number * size, (number + 1) * size)
            model.weights[f"{scope}{letter}_proj.{part}"] = rows
    model.rename(r"^decoder\.embed_out$", _OUTPUT)
    if _is_output_tied(model) and "decoder.embed_tokens.weight" in model.weights:
        model.weights.setdefault(_OUTPUT, model.weights["decoder.embed_tokens.weight"])


def _is_output_tied(model: FairseqModel) -> bool:
    return any(map(model.options.get, ("share_all_embeddings", "share_decoder_input_output_embed")))


def _size(model: FairseqModel, name: str, axis: int) -> int:
    """0 for a tensor that is missing, which the comparison of shapes then reports."""
    shape = model.weights[name].shape if name in model.weights else ()
    return shape[axis] if shape else 0


def _architecture_of(model: FairseqModel) -> Architecture:
    option = partial(typed_option, model.options)
    size, decoder_size = (_size(model, f"{side}.embed_tokens.weight", -1) for side in _SIDES)
    layers = {side: len(model.matching(rf"^{side}\.layers\.\d+\.fc1\.weight$")) for side in _SIDES}
    return Architecture(
        encoder_type="transformer",
        decoder_type="transformer",
        enc_layers=layers["encoder"] or 1,
        dec_layers=layers["decoder"] or 1,
        hidden_size=size,
        src_word_vec_size=size,
        tgt_word_vec_size=decoder_size,
        share_embeddings=option("share_all_embeddings", False),
        share_decoder_embeddings=_is_output_tied(model),
        position_encoding=not option("no_token_positional_embeddings", False),
        scales_embeddings=not option("no_scale_embedding", False),
        heads=option("encoder_attention_heads", 0),
        decoder_size=decoder_size,
        decoder_heads=option("decoder_attention_heads", 0),
        post_norm_sides=tuple(s for s in _SIDES if not option(f"{s}_normalize_before", False)),
        pos_ffn_activation_fn=_ACTIVATIONS[option("activation_fn", "") or "relu"],
        norm_eps=1e-5,
        alignment_heads=0,
        averages_heads=True,
    )


def _layout(model: FairseqModel) -> Iterator[tuple[str, tuple[str, tuple[int, ...]]]]:
    """Each tensor that the model must have, with its name in our description and its shape."""
    architecture = model.architecture

    def layer(old: str, new: str, *shape: int) -> Iterator[tuple[str, tuple[str, tuple[int, ...]]]]:
        yield f"{old}.weight", (f"{new}.weight", shape)
        yield f"{old}.bias", (f"{new}.bias", shape[:1])

    counts = {"encoder": architecture.enc_layers, "decoder": architecture.dec_layers}
    for side, words in zip(_SIDES, (SOURCE_WORDS, TARGET_WORDS)):
        stack, attentions, norms = _STACKS[side]
        size = architecture.size_of(side)
        name = f"{side}.embed_tokens.weight"
        yield name, (words, (_size(model, name, 0), size))
        if architecture.position_encoding and model.options.get(f"{side}_learned_pos"):
            name = f"{side}.embed_positions.weight"
            rows = max(_size(model, name, 0), 2 * _FIRST_POSITION)
            yield name, (POSITION_TABLE.format(side), (rows, size))
        if model.options.get("layernorm_embedding"):
            yield from layer(f"{side}.layernorm_embedding", EMBEDDING_NORM.format(side), size)
        # The first releases had no final norm, and later ones can switch the decoder's off.
        if side not in architecture.post_norm_sides and model.matching(rf"^{side}\.layer_norm\."):
            yield from layer(f"{side}.layer_norm", f"{side}.layer_norm", size)
        inner = _size(model, f"{side}.layers.0.fc1.weight", 0)
        for number in range(counts[side]):
            old, new = f"{side}.layers.{number}", f"{stack}.{number}"
            for kind, our_kind in attentions.items():
                for part, ours in _ATTENTION.items():
                    reads_source = kind == "encoder_attn" and part in ("k_proj", "v_proj")
                    shape = (size, architecture.hidden_size if reads_source else size)
                    yield from layer(f"{old}.{kind}.{part}", f"{new}.{our_kind}.{ours}", *shape)
            for norm, ours in norms.items():
                yield from layer(f"{old}.{norm}", f"{new}.{ours}", size)
            yield from layer(f"{old}.fc1", f"{new}.feed_forward.w_1", inner, size)
            yield from layer(f"{old}.fc2", f"{new}.feed_forward.w_2", size, inner)
    yield _OUTPUT, ("generator.weight", (_size(model, "decoder.embed_tokens.weight", 0), size))


def _set_positions(model: FairseqModel, side: str) -> int:
    """Give the side a table that starts at the first word, and say how many tokens it takes."""
    name, size = POSITION_TABLE.format(side), model.architecture.size_of(side)
    stated = typed_option(model.options, f"max_{_SIDES[side]}_positions", 1024)
    count = max(2, min(stated, POSITIONS))
    if learned := model.weights.get(name):
        count = min(count, learned.shape[0] - _FIRST_POSITION)
        table = learned.rows(_FIRST_POSITION, _FIRST_POSITION + count)
        strides = (table.strides[0], *table.strides)
        model.weights[name] = Tensor(table.storage, (count, 1, size), strides, table.offset)
    elif model.architecture.position_encoding:
        span = computed_span("float32", (count, 1, size), partial(_sinusoids, size))
        model.weights[name] = Tensor(Storage("float32", span), (count, 1, size))
    return count


def _sinusoids(size: int, start: int, stop: int) -> bytes:
    """All the sines and then all the cosines, of angles in float32 as in fairseq."""
    import numpy

    half = size // 2
    exponents = numpy.arange(half, dtype="float32") * numpy.float32(-math.log(10000) / (half - 1))
    speeds = numpy.exp(exponents.astype("float64")).astype("float32")
    angles = numpy.outer(numpy.arange(start, stop, dtype="float32") + _FIRST_POSITION, speeds)
    table = numpy.zeros((stop - start, size), "<f4")
    table[:, :half], table[:, half : 2 * half] = numpy.sin(angles), numpy.cos(angles)
    return table.tobytes()


def _read_dictionaries(model: FairseqModel, request: Request) -> Bundle:
    paths = _find_dictionaries(model, request)
    read = {path: load(path, format="fairseq", encoding=request.encoding) for path in set(paths)}
    source, target = (read[path] for path in paths)
    for path, table in zip(paths, (SOURCE_WORDS, TARGET_WORDS)):
        if len(read[path]) != (rows := model.weights[table].shape[0]):
            side = "source" if table == SOURCE_WORDS else "target"
            raise VocabError(
                f"its {side} embeddings have {rows:,} rows, and {printable(str(path))} gives "
                f"{len(read[path]):,} ids.",
                "give the data-bin that it was trained on as --vocab.",
            )
    if model.architecture.share_embeddings and source != target:
        raise VocabError("it has --share-all-embeddings, and the two dictionaries differ.")
    return Bundle({"src": source, "tgt": target}, format="fairseq")


def _find_dictionaries(model: FairseqModel, request: Request) -> tuple[Path, Path]:
    """The source's and the target's. Of the path that training recorded, only its name is used."""
    given, beside = request.vocab, request.source.parent
    if given and not given.exists():
        raise VocabError(f"there is no {printable(str(given))}.", "check the path after --vocab.")
    if given and not given.is_dir():
        return _pair_with(given, model)
    data = model.options.get("data")
    recorded = re.split(r"[/\\]", str(next(iter(as_list(data) or [data]))).rstrip("/"))[-1]
    folders = [given] if given else [beside, beside / "data-bin"]
    if not given and re.fullmatch(r"\w[\w.-]{0,200}", recorded):
        folders.append(beside / "data-bin" / recorded)
    for folder in folders:
        if pair := _pair_in(folder, model):
            return pair
    languages = _languages(model, folders[0]) or ("SOURCE", "TARGET")
    names = printable(" and ".join(f"dict.{language}.txt" for language in languages))
    place = f"in {printable(str(given))}" if given else "beside it, or in data-bin there"
    raise VocabError(
        f"its dictionaries, {names}, are not {place}.",
        "give their folder, or the source's dictionary, as --vocab.",
    )


def _pair_in(folder: Path, model: FairseqModel) -> tuple[Path, Path] | None:
    if languages := _languages(model, folder):
        source, target = (folder / f"dict.{language}.txt" for language in languages)
        if source.is_file() and target.is_file():
            return source, target
    files = sorted(folder.glob("dict*.txt"))
    if files and model.architecture.share_embeddings and len({f.read_bytes() for f in files}) == 1:
        return files[0], files[0]
    if len(files) > 1 and not languages:
        raise VocabError(
            "it does not record its languages, so either dictionary could be the source's.",
            f"give the source's as --vocab, as in --vocab {printable(str(files[0]))}.",
        )
    return None


def _pair_with(source: Path, model: FairseqModel) -> tuple[Path, Path]:
    """A file is the source's dictionary. The target's is the same one, or lies beside it."""
    if model.architecture.share_embeddings:
        return source, source
    others = [path for path in source.parent.glob("dict.*.txt") if path.name != source.name]
    if languages := _languages(model, source.parent):
        recorded = [source.with_name(f"dict.{language}.txt") for language in languages]
        if source == recorded[1]:
            raise VocabError(
                f"{printable(source.name)} is its target's dictionary.",
                "give the source's, or the folder with both, as --vocab.",
            )
        others = [path for path in others if path == recorded[1]]
    if len(others) == 1:
        return source, others[0]
    raise VocabError(
        "it has a dictionary for each side, and the target's is not beside the one given.",
        "put both in a folder as dict.LANGUAGE.txt, and give that as --vocab.",
    )


def _languages(model: FairseqModel, folder: Path) -> tuple[str, ...] | None:
    """As recorded or, where training was not told them, as it found them in `train.xx-yy.*`."""
    stated = tuple(model.options.get(f"{side}_lang") for side in _SIDES.values())
    if all(isinstance(each, str) and re.fullmatch(r"[\w.-]{1,100}", each) for each in stated):
        return tuple(map(str, stated))
    found = (
        re.fullmatch(r"\w+\.([^.-]+)-([^.-]+)\..+", path.name) for path in folder.glob("*.idx")
    )
    pairs = {match.groups() for match in found if match}
    return pairs.pop() if len(pairs) == 1 else None


def _describe(document: Document, model: FairseqModel | None) -> dict[str, Any]:
    options = _read_options(entries(document.root))
    is_known = model is not None and bool(model.weights)
    return {
        "framework": "fairseq",
        "architecture": model.architecture.in_words()
        if model and is_known
        else short_repr(options["arch"]),
    }


SOURCE = CheckpointSource(
    "a fairseq checkpoint",
    _recognises,
    _read,
    _describe,
    lambda model: model.refusals,
    proof=verifying_note,
    takes=("vocab",),
)
