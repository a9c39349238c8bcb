"""Writes a transformer as a folder for Hugging Face transformers, in a stock class."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterator
from typing import Any

from vocabbridge.checkpoints.migration import transformers_folder
from vocabbridge.checkpoints.migration.contract import (
    FolderLayout,
    Program,
    Request,
    Target,
)
from vocabbridge.checkpoints.migration.tensors import are_equal, as_float32, zeros
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.notes import Note, refuse_differences
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import short_repr
from vocabbridge.seq2seq import advice, token_lists
from vocabbridge.seq2seq.model import (
    EMBEDDING_NORM,
    POSITION_TABLE,
    POSITIONS,
    SOURCE_WORDS,
    TARGET_WORDS,
    Model,
)
from vocabbridge.seq2seq.onnx_folder import with_tokenizers
from vocabbridge.seq2seq.runners import Line, Setup
from vocabbridge.vocabs.publishing import for_publishing

_ONLY_DATA = {"trust_remote_code": False, "local_files_only": True}
# They name their layers alike. The key: whether a norm follows each sublayer, and the embeddings.
_CLASSES = {
    (False, False): ("pegasus", "PegasusForConditionalGeneration"),
    (False, True): ("mbart", "MBartForConditionalGeneration"),
    (True, False): ("marian", "MarianMTModel"),
    (True, True): ("bart", "BartForConditionalGeneration"),
}
_FIXED_EPSILON = 1e-5
_SIDES = ("encoder", "decoder")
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
`labels` for training, each with its end token.
"""
_NEEDS_5 = (
    "the folder needs transformers 5. Version 4 would give both languages one table of embeddings, "
    "so there it fails to load."
)
# transformers reads the latest of these files that is not later than itself.
_CONFIG_OF_4, _CONFIG_OF_5 = "config.4.0.0.json", "config.5.0.0.json"
_UNREADABLE = dict.fromkeys(("model_type", "activation_function"), "needs-transformers-5")


def _refusals(model: Model) -> Iterator[str]:
    architecture = model.architecture
    yield from token_lists.reasons_token_lists_cannot_hold(model)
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
        "a --decoder-embed-dim other than the encoder's": architecture.size_of("decoder")
        != architecture.hidden_size,
        "post-norm on one side only": len(architecture.post_norm_sides) == 1,
        "pre-norm without a final norm": not architecture.post_norm_sides
        and architecture.encoder_type == architecture.decoder_type == "transformer"
        and not all(f"{side}.layer_norm.weight" in model.weights for side in _SIDES),
    }
    yield from (f"no stock class of transformers has {what}." for what in lacking if lacking[what])


def _write(model: Model, request: Request) -> list[Note]:
    architecture, vocabs = model.architecture, _vocabs(model, request)
    notes, source, target = model.notes, vocabs["src"], vocabs["tgt"]
    ids = {f"{role}_token_id": target[model.specials[role]] for role in ("pad", "bos", "eos")}
    ids["decoder_start_token_id"] = target[model.start_token]
    rows = max(len(source), len(target))
    shared = are_equal(model.weights[SOURCE_WORDS], model.weights[TARGET_WORDS])
    # These classes tie the output layer only to a table that both sides share.
    tied = shared and are_equal(model.weights[SOURCE_WORDS], model.weights["generator.weight"])
    if not tied and (architecture.share_embeddings or architecture.share_decoder_embeddings):
        fact = "all three tables are tied or none, so further training may part those it shared."
        notes.append(Note("tied-tensors", fact, "info"))
    config: dict[str, Any] = {
        **_config(model),
        **ids,
        "vocab_size": rows,
        "tie_word_embeddings": tied,
    }
    remark, configs = _REMARK, {"config.json": config}
    if config["model_type"] == "marian":
        config.update(decoder_vocab_size=rows, share_encoder_decoder_embeddings=tied)
    elif not shared:
        versions: dict[str, Any] = {_CONFIG_OF_4: _UNREADABLE, _CONFIG_OF_5: config}
        configs = {"config.json": {**config, "configuration_files": list(versions)}, **versions}
        remark += f"\nNote that {_NEEDS_5}\nVersion 5 reads its settings from `{_CONFIG_OF_5}`.\n"
        notes.append(Note("needs-transformers-5", _NEEDS_5, "info"))
    title = f"A transformer from {model.framework}"
    files = {
        **{name: transformers_folder.as_json(content) for name, content in configs.items()},
        "generation_config.json": transformers_folder.as_json({**_search(model, target), **ids}),
        "README.md": transformers_folder.readme(title, _EXAMPLE, remark),
        **_tokenizer_files(model, vocabs),
    }
    notes = refuse_differences(notes, request.accept)
    weights = {**dict(_ends(model, rows, tied=tied)), **dict(_layers(model))}
    transformers_folder.write(request, {transformers_folder.WEIGHTS: weights}, files)
    return notes


def _vocabs(model: Model, request: Request) -> Bundle:
    """Each side's listed tokens, with the way in which its text is split."""
    lists, sides = token_lists.listed_vocabs(model), {}
    for side in ("src", "tgt"):
        old = model.vocabs[side]
        specials = {role: token for role, token in model.specials.items() if token in old}
        sides[side] = Vocab(
            lists[side].tokens, unk_id=old.unk_id, specials=specials, settings=old.settings
        )
    recorded = model.with_recorded_tokenizers(Bundle(sides, format=model.vocabs.format))
    return for_publishing(
        with_tokenizers(recorded, request.tokenizer, request.target_tokenizer, model.notes)
    )


def _tokenizer_files(model: Model, vocabs: Bundle) -> dict[str, bytes]:
    from vocabbridge.tokenizing.tokenizer import taking_split_text
    from vocabbridge.vocabs.formats.transformers import CONFIG_FILE, TARGET_SIDE, tokenizer_files

    def files_of(side: str, frame: list[str], length: int) -> dict[str, bytes]:
        found: list[Note] = []
        vocab = taking_split_text(vocabs[side], found)
        files = tokenizer_files(vocab, found, frame=frame, max_length=length)
        model.notes.extend(note._replace(vocab=side) for note in found)
        return files

    longest = min(model.source_cut or POSITIONS, model.source_positions)
    source = files_of("src", ["eos"] if model.ends_source else [], longest)
    # transformers puts the start token before the labels by itself.
    target = files_of("tgt", ["eos"], model.target_positions)
    config = json.loads(target[CONFIG_FILE])
    # As a special token, skip_special_tokens would drop `<unk>` from a translation.
    config.pop("unk_token", None)
    target[CONFIG_FILE] = transformers_folder.as_json(config)
    return {**source, **{TARGET_SIDE + name: content for name, content in target.items()}}


def _has_embedding_norm(model: Model) -> bool:
    return f"{EMBEDDING_NORM.format('encoder')}.weight" in model.weights


def _positions(model: Model) -> int:
    return max(model.source_positions, model.target_positions)


def _config(model: Model) -> dict[str, Any]:
    architecture, activation = model.architecture, model.architecture.pos_ffn_activation_fn
    model_type, name = _CLASSES[bool(architecture.post_norm_sides), _has_embedding_norm(model)]
    encoder_width, decoder_width = (
        model.weights[f"{stack}.0.feed_forward.w_1.weight"].shape[0] for stack in _LAYERS
    )
    return {
        "architectures": [name],
        "model_type": model_type,
        "dtype": "float32",
        "is_encoder_decoder": True,
        "d_model": architecture.hidden_size,
        "encoder_layers": architecture.enc_layers,
        "decoder_layers": architecture.dec_layers,
        "encoder_attention_heads": architecture.heads,
        "decoder_attention_heads": architecture.heads_of("decoder"),
        "encoder_ffn_dim": encoder_width,
        "decoder_ffn_dim": decoder_width,
        "activation_function": "gelu_new" if activation == "gelu_tanh" else activation,
        "max_position_embeddings": _positions(model),
        "scale_embedding": architecture.scales_embeddings,
        **dict(zip(("dropout", "activation_dropout", "attention_dropout"), model.dropout_rates())),
        "forced_eos_token_id": None,
    }


def _search(model: Model, target: Vocab) -> dict[str, Any]:
    rules = model.search_rules
    # A search that stops as soon as the best hypothesis ends seldom lets its penalty count.
    is_averaged = rules.defaults["length_penalty"] == "avg" and rules.waits_for_whole_beam
    search = {
        "num_beams": rules.defaults["beam_size"],
        "length_penalty": 1.0 if is_averaged else 0.0,
        "early_stopping": is_averaged,
        "max_new_tokens": model.max_length,
    }
    if rules.family == "fairseq":
        search["min_new_tokens"] = rules.defaults["min_length"]
        search["suppress_tokens"] = [target[model.specials["pad"]]]
    return search


def _scale(model: Model) -> float:
    """What is added into the residual stream is multiplied by this, since the epsilon is fixed.

    Only layer norms read that stream, and scaling it is the same as scaling their epsilon.
    """
    return math.sqrt(_FIXED_EPSILON / model.architecture.norm_eps)


def _ends(model: Model, rows: int, *, tied: bool) -> Iterator[tuple[str, Tensor]]:
    """What comes before and after the layers. There is one vocabulary size for both sides."""
    weights, scale, size = model.weights, _scale(model), model.architecture.hidden_size

    def filled(name: str, times: float = 1, filler: float = 0) -> Tensor:
        missing = rows - weights[name].shape[0]
        return as_float32(weights[name], times=times, after=missing, filler=filler)

    # Without ties nothing uses this table, and all but Marian still ask for it.
    if tied or not model.architecture.post_norm_sides or _has_embedding_norm(model):
        yield "model.shared.weight", filled(SOURCE_WORDS, scale)
    if not tied:
        yield "model.encoder.embed_tokens.weight", filled(SOURCE_WORDS, scale)
        yield "model.decoder.embed_tokens.weight", filled(TARGET_WORDS, scale)
        yield "lm_head.weight", filled("generator.weight")
    weights.setdefault("generator.bias", zeros(len(model.vocabs["tgt"])))
    yield "final_logits_bias", Tensor(filled("generator.bias", filler=_NEVER).storage, (1, rows))
    # BART and mBART skip the first two rows of their positions.
    skipped = 2 if _has_embedding_norm(model) else 0
    for side in _SIDES:
        positions = zeros(skipped + _positions(model), size)
        if table := weights.get(POSITION_TABLE.format(side)):
            missing = _positions(model) - table.shape[0]
            table = as_float32(table, times=scale, before=skipped, after=missing)
            positions = Tensor(table.storage, positions.shape)
        yield f"model.{side}.embed_positions.weight", positions
        # A tied output layer has the scaled table, so its input makes up for that.
        times = 1 / scale if tied and side == "decoder" else 1
        for part in ("weight", "bias"):
            if norm := weights.get(f"{side}.layer_norm.{part}"):
                yield f"model.{side}.layer_norm.{part}", as_float32(norm, times=times)
            if norm := weights.get(f"{EMBEDDING_NORM.format(side)}.{part}"):
                yield f"model.{side}.layernorm_embedding.{part}", as_float32(norm)


def _layers(model: Model) -> Iterator[tuple[str, Tensor]]:
    weights, architecture = model.weights, model.architecture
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
    yield from advice.about_beam_search(model, "transformers")
    yield from advice.about_input(model, "transformers", lower_cases=True, adds_affixes=True)


def _command(model: Model, request: Request) -> Note:
    return transformers_folder.loading_note("AutoModelForSeq2SeqLM", request)


class _Runner:
    def __init__(self, setup: Setup) -> None:
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        self._ending = setup.source_ending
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
            return torch.tensor([self._source.convert_tokens_to_ids(line.words) + self._ending])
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
        ("4.", "5."),
        "pip install torch transformers==5.27.1",
        ("torch", "transformers.models.auto.modeling_auto"),
        _Runner,
        tokenizes=True,
    ),
)
