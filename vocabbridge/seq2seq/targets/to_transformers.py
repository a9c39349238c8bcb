"""Writes a transformer as a folder for Hugging Face transformers, whose Pegasus has its layers."""

from __future__ import annotations

import copy
import json
import math
import os
from collections.abc import Iterator, Mapping
from typing import Any

from vocabbridge.checkpoints.migration import transformers_folder
from vocabbridge.checkpoints.migration.contract import FolderLayout, Program, Request, Target
from vocabbridge.checkpoints.migration.derived_tensors import are_equal, as_float32, zeros
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import TRUNCATE
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import short_repr
from vocabbridge.seq2seq.onnx_folder import with_tokenizers
from vocabbridge.seq2seq.runners import Line, Setup
from vocabbridge.seq2seq.sources.opennmt import advice, vocabularies
from vocabbridge.seq2seq.sources.opennmt.architecture import Model
from vocabbridge.seq2seq.sources.opennmt.checkpoint import Checkpoint
from vocabbridge.seq2seq.sources.opennmt.expected_tensors import (
    POSITIONS,
    SOURCE_WORDS,
    TARGET_WORDS,
)
from vocabbridge.seq2seq.sources.opennmt.versions import all_within
from vocabbridge.tokenizing.opennmt_transforms import TOKENIZING, with_transforms
from vocabbridge.vocabs.kit.opennmt_sides import SIDES, SPECIALS

_ONLY_DATA = {"trust_remote_code": False, "local_files_only": True}
_PEGASUS_EPSILON = 1e-5
# The bias of the rows that fill the output layer up to the source vocabulary's size.
_NEVER = -1e9
_ATTENTION = {
    "linear_query": "q_proj",
    "linear_keys": "k_proj",
    "linear_values": "v_proj",
    "final_linear": "out_proj",
}
_IN_EVERY_LAYER = {
    **{f"self_attn.{old}": f"self_attn.{new}" for old, new in _ATTENTION.items()},
    "feed_forward.layer_norm": "final_layer_norm",
    "feed_forward.w_1": "fc1",
    "feed_forward.w_2": "fc2",
}
_LAYERS = {
    "encoder.transformer": {**_IN_EVERY_LAYER, "layer_norm": "self_attn_layer_norm"},
    "decoder.transformer_layers": {
        **_IN_EVERY_LAYER,
        **{f"context_attn.{old}": f"encoder_attn.{new}" for old, new in _ATTENTION.items()},
        "layer_norm_1": "self_attn_layer_norm",
        "layer_norm_2": "encoder_attn_layer_norm",
    },
}
_EXAMPLE = """\
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

source = AutoTokenizer.from_pretrained(".")
target = AutoTokenizer.from_pretrained("./target")
model = AutoModelForSeq2SeqLM.from_pretrained(".")
lines = ["a first sentence", "a second"]
inputs = source(lines, padding=True, truncation=True, return_tensors="pt")
print(target.batch_decode(model.generate(**inputs), skip_special_tokens=True))"""
_REMARK = """\
The two languages have their own ids, so decode with the tokenizer in `target/`. It also makes the
`labels` for training, each with its end token. transformers 4 cannot keep the two tables apart.
"""


def _refusals(model: Model) -> Iterator[str]:
    checkpoint, architecture = model
    yield from vocabularies.reasons_token_lists_cannot_hold(checkpoint)
    needed = {
        "encoder_type": "transformer",
        "decoder_type": "transformer",
        "self_attn_type": "scaled-dot",
        "max_relative_positions": 0,
        "layer_norm": "standard",
        "generator_function": "softmax",
    }
    for name, only in needed.items():
        if (value := getattr(architecture, name)) != only:
            yield f"no stock class of transformers has -{name} {short_repr(value)}."
    lacking = {
        "-copy_attn": architecture.copy_attn,
        "source features": architecture.feature_sizes,
        "the gated layer of -pos_ffn_activation_fn silu": architecture.has_gated_ffn,
    }
    yield from (f"no stock class of transformers has {what}." for what in lacking if lacking[what])


def _write(model: Model, request: Request) -> list[Note]:
    checkpoint, architecture = model
    lists = vocabularies.for_version_3(checkpoint)
    notes = list(checkpoint.notes)
    vocabs = _vocabs(checkpoint, lists, request, notes)
    source, target = vocabs["src"], vocabs["tgt"]
    ids = {f"{role}_token_id": target[SPECIALS[role]] for role in ("pad", "bos", "eos")}
    ids["decoder_start_token_id"] = target[lists["decoder_start_token"]]
    rows, tied = max(len(source), len(target)), _is_tied(checkpoint)
    config = {**_config(model), **ids, "vocab_size": rows, "tie_word_embeddings": tied}
    if not tied and (architecture.share_embeddings or architecture.share_decoder_embeddings):
        fact = (
            "Pegasus ties all three tables or none, so further training will part those it shared"
        )
        notes.append(Note("tied-tensors", f"{fact}.", "info"))
    files = {
        "config.json": transformers_folder.as_json(config),
        "generation_config.json": transformers_folder.as_json({**_search(checkpoint), **ids}),
        "README.md": transformers_folder.readme("An OpenNMT-py transformer", _EXAMPLE, _REMARK),
        **_tokenizer_files(checkpoint, vocabs, notes),
    }
    weights = {**dict(_ends(model, rows, tied=tied)), **dict(_layers(model))}
    transformers_folder.write(request, {transformers_folder.WEIGHTS: weights}, files)
    return notes


def _vocabs(
    checkpoint: Checkpoint, lists: Mapping[str, Any], request: Request, notes: list[Note]
) -> Bundle:
    """Each side's listed tokens, with the way in which its text is split."""
    sides = {}
    for side in SIDES:
        old = checkpoint.vocabs[side]
        specials = {role: token for role, token in SPECIALS.items() if token in old}
        sides[side] = Vocab(
            lists[side], unk_id=old.unk_id, specials=specials, settings=old.settings
        )
    bundle = Bundle(sides, format=checkpoint.vocabs.format)
    recorded = with_transforms(bundle, checkpoint.option_records)
    return with_tokenizers(recorded, request.tokenizer, request.target_tokenizer, notes)


def _tokenizer_files(checkpoint: Checkpoint, vocabs: Bundle, notes: list[Note]) -> dict[str, bytes]:
    from vocabbridge.vocabs.formats.transformers import CONFIG_FILE, TARGET_SIDE, tokenizer_files

    def files_of(side: str, frame: list[str], length: int) -> dict[str, bytes]:
        found: list[Note] = []
        files = tokenizer_files(vocabs[side], found, frame=frame, max_length=length)
        notes.extend(note._replace(vocab=side) for note in found)
        return files

    source = files_of("src", [], _longest_source(checkpoint))
    # transformers puts the start token before the labels by itself.
    target = files_of("tgt", ["eos"], POSITIONS)
    config = json.loads(target[CONFIG_FILE])
    # As a special token, skip_special_tokens would drop `<unk>` from a translation.
    config.pop("unk_token", None)
    target[CONFIG_FILE] = transformers_folder.as_json(config)
    return {**source, **{TARGET_SIDE + name: content for name, content in target.items()}}


def _longest_source(checkpoint: Checkpoint) -> int:
    lengths = TRUNCATE.of(checkpoint.vocabs)
    length = lengths.get("src") if isinstance(lengths, Mapping) else None
    return length if type(length) is int and 0 < length < POSITIONS else POSITIONS


def _config(model: Model) -> dict[str, Any]:
    checkpoint, architecture = model
    dropout = _last_rate(checkpoint, "dropout", 0.1)
    return {
        "architectures": ["PegasusForConditionalGeneration"],
        "model_type": "pegasus",
        "dtype": "float32",
        "is_encoder_decoder": True,
        "d_model": architecture.hidden_size,
        "encoder_layers": architecture.enc_layers,
        "decoder_layers": architecture.dec_layers,
        "encoder_attention_heads": architecture.heads,
        "decoder_attention_heads": architecture.heads,
        "encoder_ffn_dim": architecture.transformer_ff,
        "decoder_ffn_dim": architecture.transformer_ff,
        "activation_function": architecture.pos_ffn_activation_fn,
        "max_position_embeddings": POSITIONS,
        # OpenNMT-py scales the embeddings only as it adds positions to them.
        "scale_embedding": architecture.position_encoding,
        "dropout": dropout,
        "activation_dropout": dropout,
        "attention_dropout": _last_rate(checkpoint, "attention_dropout", dropout),
        "forced_eos_token_id": None,
    }


def _last_rate(checkpoint: Checkpoint, option: str, default: float) -> float:
    """From 0.9 on, a dropout is a schedule."""
    rate = checkpoint.options.get(option)
    if isinstance(rate, list) and rate:
        rate = rate[-1]
    return float(rate) if isinstance(rate, (int, float)) and 0 <= rate < 1 else default


def _search(checkpoint: Checkpoint) -> dict[str, Any]:
    defaults = advice.decoding_defaults(checkpoint)
    # Later releases stop as soon as the best hypothesis ends, so their penalty seldom counts.
    is_averaged = all_within(checkpoint.versions[:1], "3.0.0", "3.4.2")
    return {
        "num_beams": 5,
        "length_penalty": 1.0 if is_averaged else 0.0,
        "early_stopping": is_averaged,
        "max_new_tokens": defaults["max_length"],
    }


def _is_tied(checkpoint: Checkpoint) -> bool:
    """Pegasus shares one table among all three uses, or shares none."""
    weights = checkpoint.weights
    others = (weights[TARGET_WORDS], weights["generator.weight"])
    return all(are_equal(weights[SOURCE_WORDS], table) for table in others)


def _scale(model: Model) -> float:
    """What is added into the residual stream is multiplied by this, for Pegasus's fixed epsilon.

    Only layer norms read that stream, and scaling it is the same as scaling their epsilon.
    """
    return math.sqrt(_PEGASUS_EPSILON / model.architecture.norm_eps)


def _ends(model: Model, rows: int, *, tied: bool) -> Iterator[tuple[str, Tensor]]:
    """What comes before and after the layers. Pegasus has one vocabulary size for both sides."""
    weights, scale = model.checkpoint.weights, _scale(model)
    size = model.architecture.hidden_size

    def filled(name: str, times: float = 1, filler: float = 0) -> Tensor:
        missing = rows - weights[name].shape[0]
        return as_float32(weights[name], times=times, after=missing, filler=filler)

    # Without ties nothing uses this table, and transformers still asks for it.
    yield "model.shared.weight", filled(SOURCE_WORDS, scale)
    if not tied:
        yield "model.encoder.embed_tokens.weight", filled(SOURCE_WORDS, scale)
        yield "model.decoder.embed_tokens.weight", filled(TARGET_WORDS, scale)
        yield "lm_head.weight", filled("generator.weight")
    yield "final_logits_bias", Tensor(filled("generator.bias", filler=_NEVER).storage, (1, rows))
    for side in ("encoder", "decoder"):
        positions = zeros(POSITIONS, size)
        if table := weights.get(f"{side}.embeddings.make_embedding.pe.pe"):
            positions = Tensor(as_float32(table, times=scale).storage, positions.shape)
        yield f"model.{side}.embed_positions.weight", positions
        # A tied output layer has the scaled table, so its input makes up for that.
        times = 1 / scale if tied and side == "decoder" else 1
        for name in (f"{side}.layer_norm.weight", f"{side}.layer_norm.bias"):
            yield f"model.{name}", as_float32(weights[name], times=times)


def _layers(model: Model) -> Iterator[tuple[str, Tensor]]:
    weights, architecture = model.checkpoint.weights, model.architecture
    counts = (architecture.enc_layers, architecture.dec_layers)
    for (stack, names), count in zip(_LAYERS.items(), counts):
        side = stack.partition(".")[0]
        for layer in range(count):
            for old, new in names.items():
                times = _scale(model) if new.endswith(("out_proj", "fc2")) else 1
                weight = weights[f"{stack}.{layer}.{old}.weight"]
                bias = weights.get(f"{stack}.{layer}.{old}.bias") or zeros(weight.shape[0])
                scope = f"model.{side}.layers.{layer}.{new}"
                yield f"{scope}.weight", as_float32(weight, times=times)
                yield f"{scope}.bias", as_float32(bias, times=times)


def _cautions(model: Model) -> Iterator[Note]:
    # The tokenizers do what these transforms did, or have said that they cannot.
    others = copy.copy(model.checkpoint)
    others.transforms = [name for name in others.transforms if name not in TOKENIZING]
    yield from advice.about_transforms(model._replace(checkpoint=others))
    if model.checkpoint.is_version_3:
        yield advice.beam_search_differs("transformers", "OpenNMT-py 3")
    if (length := _longest_source(model.checkpoint)) < POSITIONS:
        fact = f"its Fields cut the source after {length} words"
        yield Note("prepare-input", f"{fact}: call the tokenizer with truncation=True.")


def _command(model: Model, request: Request) -> Note:
    return transformers_folder.loading_note("AutoModelForSeq2SeqLM", request)


class _Runner:
    def __init__(self, setup: Setup) -> None:
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        self._model = AutoModelForSeq2SeqLM.from_pretrained(
            setup.path, use_safetensors=True, attn_implementation="sdpa", **_ONLY_DATA
        )
        self._source, self._target = (
            AutoTokenizer.from_pretrained(folder, **_ONLY_DATA)
            for folder in (setup.path, os.path.join(setup.path, "target"))
        )

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        import torch

        labels = torch.tensor([ids])
        with torch.no_grad():
            logits = self._model(self._encoded(line), labels=labels).logits
        return list(logits.log_softmax(-1).gather(-1, labels[..., None]).flatten().tolist())

    def best(self, line: Line, beam_size: int) -> list[str]:
        import torch

        source = self._encoded(line)
        [[_, *ids]] = self._model.generate(
            source,
            attention_mask=torch.ones_like(source),
            num_beams=beam_size,
            max_new_tokens=line.longest,
        ).tolist()
        if ids[-1] == self._target.eos_token_id:
            ids.pop()
        return list(self._target.convert_ids_to_tokens(ids))

    def _encoded(self, line: Line) -> Any:
        import torch

        if line.text is None:
            return torch.tensor([self._source.convert_tokens_to_ids(line.words)])
        return self._source(line.text, truncation=True, return_tensors="pt")["input_ids"]


TARGET = Target(
    _write,
    _refusals,
    _cautions,
    _command,
    takes=("tokenizer", "target_tokenizer"),
    folder=FolderLayout(
        r"model(-\d+-of-\d+)?\.safetensors",
        r"(target/)?(tokenizer(_config)?\.json|vocab\.txt)",
        r"model\.(shared|encoder\.embed_tokens)\.weight",
        r"model\.decoder\.embed_tokens\.weight|final_logits_bias|lm_head\.weight",
        has_one_size=True,
    ),
    program=Program(
        "transformers",
        ("5.",),
        "pip install torch transformers==5.27.1",
        ("torch", "transformers.models.auto.modeling_auto"),
        _Runner,
        tokenizes=True,
    ),
)
