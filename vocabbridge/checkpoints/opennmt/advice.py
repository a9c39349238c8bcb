"""What to tell the user where a target would load the model and then say something else."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from vocabbridge.checkpoints.opennmt.architecture import Architecture
from vocabbridge.checkpoints.opennmt.checkpoint import Checkpoint
from vocabbridge.checkpoints.opennmt.versions import EARLIEST, RELEASES
from vocabbridge.model.notes import Note
from vocabbridge.model.wording import examples, printable, shown

# These choose or disturb training examples, and leave the text to translate as it is.
_TRAINING_TRANSFORMS = {"filtertoolong", "filterfeats", "switchout", "tokendrop", "tokenmask"}


def cautions(target: str, checkpoint: Checkpoint, model: Architecture) -> Iterator[Note]:
    yield from _about_layers(target, checkpoint, model)
    yield from _about_beam_search(target, checkpoint)
    yield from _about_input(target, checkpoint)


def _about_layers(target: str, checkpoint: Checkpoint, model: Architecture) -> Iterator[Note]:
    if model.bridge and target != "opennmt-2" and not checkpoint.is_version_3:
        yield Note(
            "bridge-changed",
            "it was trained with -bridge. Up to OpenNMT-py 2, the bridge of a bidirectional or "
            "multi-layer encoder mixes the sentences of a batch, and now it does not: expect what "
            "the old version gave with -batch_size 1. --to opennmt-2 keeps the old behaviour.",
        )
    if model.encoder_type == "mean" and checkpoint.versions[0].startswith(("0.", EARLIEST)):
        yield Note(
            "mean-changed",
            "early releases took a batch's padding into the mean of -encoder_type mean, and later "
            "ones do not: expect what the old version gave with -batch_size 1.",
        )
    if needs_single_batches(target, model):
        yield Note(
            "eole-batch-size",
            "eole does not mask padding in an RNN encoder, so this model says what it did only at "
            "batch size 1. Its config.json makes that the default; do not raise -batch_size.",
        )
    is_gated_rnn = model.decoder_type == "rnn" and model.context_gate
    if target == "opennmt-3" and is_gated_rnn and not model.input_feed:
        yield Note(
            "translates-only",
            "OpenNMT-py 3.5.1 translates with -context_gate and -input_feed 0, but fails as it "
            "trains such a model. To resume training, use --to opennmt-2.",
        )


def _about_beam_search(target: str, checkpoint: Checkpoint) -> Iterator[Note]:
    # Up to 3.4.2 a search went on until as many hypotheses had ended as the beam is wide.
    may_wait = RELEASES.index(checkpoint.versions[0]) <= RELEASES.index("3.4.2")
    if checkpoint.is_version_3 and (may_wait or target == "ctranslate2"):
        old = "OpenNMT-py 3" if target == "ctranslate2" else "OpenNMT-py 3.0 to 3.4.2"
        yield Note(
            "beam-search-differs",
            f"{target} ends a beam search by another rule than {old}, so some lines differ under "
            "their default length penalty. With none in both, or at beam 1, they agree.",
        )


def _about_input(target: str, checkpoint: Checkpoint) -> Iterator[Note]:
    if target != "opennmt-2" and (habits := list(_field_habits(checkpoint))):
        yield Note(
            "prepare-input",
            f"its Fields {' and '.join(habits)}, which {target} will not do: do it beforehand.",
        )
    transforms = checkpoint.options.get("transforms")
    if isinstance(transforms, list):
        needed = [name for name in transforms if name not in _TRAINING_TRANSFORMS]
        if needed:
            yield Note(
                "text-transforms",
                f"it was trained with the transforms {examples(needed, most=10)}, which are not "
                "part of the model: prepare its input in the same way.",
                "info",
            )


def _field_habits(checkpoint: Checkpoint) -> Iterator[str]:
    if checkpoint.vocabs["src"].settings.get("lower"):
        yield "lower-cased the source"
    lengths = checkpoint.vocabs.settings.get("truncate")
    if isinstance(lengths, Mapping) and lengths.get("src"):
        yield f"cut the source after {shown(lengths['src'])} words"


def needs_single_batches(target: str, model: Architecture) -> bool:
    return target == "eole" and model.encoder_type in ("rnn", "brnn")


def _decoding(target: str, checkpoint: Checkpoint, model: Architecture) -> dict[str, object]:
    """The defaults of the version that trained it, under the names that the later ones use."""
    settings: dict[str, object]
    if checkpoint.is_version_3:
        ratio = 1.25 if checkpoint.versions[0].startswith("3.5") else 0
        settings = {"length_penalty": "avg", "max_length_ratio": ratio, "max_length": 250}
    else:
        settings = {"length_penalty": "none", "max_length_ratio": 0, "max_length": 100}
    if needs_single_batches(target, model):
        settings["batch_size"] = 1
    return settings


def decoding_note(target: str, checkpoint: Checkpoint, model: Architecture, result: Path) -> Note:
    settings = _decoding(target, checkpoint, model)
    if target == "ctranslate2":
        command = (
            f"ctranslate2.Translator({str(result)!r}).translate_batch(sentences, beam_size=5, "
            f"length_penalty={int(settings['length_penalty'] == 'avg')}, min_decoding_length=0, "
            f"max_decoding_length={settings['max_length']})"
        )
    else:
        command = shlex.join(_command(target, checkpoint, model, result))
    features = ""
    if model.feature_sizes and target != "opennmt-2":
        features = f" (write each word as {'￨'.join(['word', *checkpoint.feature_names])})"
    message = f"to decode as the old version did{features}, run: {command}"
    return Note("decoding-command", printable(message), "info")


def _command(target: str, checkpoint: Checkpoint, model: Architecture, result: Path) -> list[str]:
    settings = _decoding(target, checkpoint, model)
    if target == "opennmt-2":
        del settings["max_length_ratio"]
        if model.feature_sizes:
            names = enumerate(checkpoint.feature_names)
            settings["src_feats"] = json.dumps({name: f"input.feat{n}" for n, name in names})
    elif model.feature_sizes:
        settings["n_src_feats"] = len(model.feature_sizes)
    if target == "opennmt-3" and model.self_attn_type == "average":
        settings["self_attn_type"] = "average"  # Version 3 overrides the checkpoint's own.
    # OpenNMT-py loads its options as an object, which torch refuses by default since 2.6.
    onmt = ["env", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1", "onmt_translate", "-model"]
    start = ["eole", "predict", "-model_path"] if target == "eole" else onmt
    path = f"./{result}" if str(result).startswith("-") else str(result)
    flags = [word for name, value in settings.items() for word in (f"-{name}", str(value))]
    return [*start, path, "-src", "input.txt", "-output", "output.txt", *flags]
