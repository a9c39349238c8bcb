"""The cautions that several targets share, and the parts of their commands."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from vocabbridge.checkpoints.migration.contract import PROOF_CODE, Request
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import LOWER, TRUNCATE
from vocabbridge.core.shell import as_argument, shell_line
from vocabbridge.core.wording import examples, printable, short_repr
from vocabbridge.seq2seq.sources.opennmt.architecture import Model
from vocabbridge.seq2seq.sources.opennmt.checkpoint import Checkpoint
from vocabbridge.seq2seq.sources.opennmt.versions import EARLIEST, RELEASES

# These choose or disturb training examples, and leave the text to translate as it is.
_TRAINING_TRANSFORMS = {
    "filtertoolong",
    "filterfeats",
    "inferfeats",
    "switchout",
    "tokendrop",
    "tokenmask",
}
_SUBWORD_OPTIONS = ("src_subword_model", "tgt_subword_model")


def warn_of_early_bugs(model: Model) -> Iterator[Note]:
    """For a target that has none of the faults that releases before 1.0 had."""
    yield from about_mean_encoder(model)
    if model.architecture.attends_to_padding:
        yield Note(
            "attention-mask-changed",
            "before December 2017 attention took in a batch's padding, and now it does not: "
            "expect what the old version gave with -batch_size 1.",
        )
    if model.architecture.attends_over_batch:
        yield Note(
            "cnn-attention-changed",
            "it is a CNN of OpenNMT-py 0.2 to 0.5, whose attention took its softmax over the "
            "batch, and not over the source words. 0.6 corrected that, so the result gives other "
            "scores and translations at any batch size. Train it further, or use --to onnx, which "
            "repeats what it gave at beam 1 and batch size 1.",
        )


def about_bridge(model: Model) -> Iterator[Note]:
    if model.architecture.bridge and not model.checkpoint.is_version_3:
        yield Note(
            "bridge-changed",
            "it was trained with -bridge. Up to OpenNMT-py 2, the bridge of a bidirectional or "
            "multi-layer encoder mixes the sentences of a batch, and now it does not: expect what "
            "the old version gave with -batch_size 1. --to opennmt-2 keeps the old behaviour.",
        )


def about_mean_encoder(model: Model) -> Iterator[Note]:
    is_early = model.checkpoint.versions[0].startswith(("0.", EARLIEST))
    if model.architecture.encoder_type == "mean" and is_early:
        yield Note(
            "mean-changed",
            "early releases took a batch's padding into the mean of -encoder_type mean, and later "
            "ones do not: expect what the old version gave with -batch_size 1.",
        )


def about_beam_search(model: Model, target: str) -> Iterator[Note]:
    """For a target that searches as OpenNMT-py 3.5 does."""
    # Up to 3.4.2 a search went on until as many hypotheses had ended as the beam is wide.
    may_wait = RELEASES.index(model.checkpoint.versions[0]) <= RELEASES.index("3.4.2")
    if model.checkpoint.is_version_3 and may_wait:
        yield beam_search_differs(target, "OpenNMT-py 3.0 to 3.4.2")


def about_n_best(model: Model, target: str) -> Iterator[Note]:
    """For a target that searches as OpenNMT-py 3.5 does."""
    if model.architecture.decoder_type == "rnn" and not model.checkpoint.is_version_3:
        yield Note(
            "n-best-differs",
            f"with -n_best above 1, {target} lists other alternatives for some lines than the old "
            "version did with this RNN. The best line is the same. --to opennmt-2 keeps the lists.",
        )


def beam_search_differs(target: str, old: str) -> Note:
    return Note(
        "beam-search-differs",
        f"{target} ends a beam search by another rule than {old}, so some lines differ under "
        "their default length penalty. With none in both, or at beam 1, they agree.",
    )


def about_fields(model: Model, target: str) -> Iterator[Note]:
    """For a target that has no Fields."""
    if habits := list(_field_habits(model.checkpoint)):
        yield Note(
            "prepare-input",
            f"its Fields {' and '.join(habits)}, which {target} will not do: do it beforehand.",
        )


def _field_habits(checkpoint: Checkpoint) -> Iterator[str]:
    if LOWER.of(checkpoint.vocabs["src"]):
        yield "lower-cased the source"
    lengths = TRUNCATE.of(checkpoint.vocabs)
    if isinstance(lengths, Mapping) and lengths.get("src"):
        yield f"cut the source after {short_repr(lengths['src'])} words"


def about_transforms(model: Model) -> Iterator[Note]:
    options = model.checkpoint.options
    needed = [name for name in model.checkpoint.transforms if name not in _TRAINING_TRANSFORMS]
    if not needed:
        return
    files = [f"-{name} {options[name]!r}" for name in _SUBWORD_OPTIONS if options.get(name)]
    recorded = f" Its options have {printable(' and '.join(files))}." if files else ""
    yield Note(
        "text-transforms",
        f"it was trained with the transforms {examples(needed, most=10)}, which are not "
        f"part of the model: prepare its input in the same way.{recorded}",
    )


def decoding_defaults(checkpoint: Checkpoint) -> dict[str, object]:
    """The defaults of the version that trained it, under the names that the later ones use."""
    if checkpoint.is_version_3:
        ratio = 1.25 if checkpoint.versions[0].startswith("3.5") else 0
        return {"length_penalty": "avg", "max_length_ratio": ratio, "max_length": 250}
    return {"length_penalty": "none", "max_length_ratio": 0, "max_length": 100}


def shell_command(program: list[str], result: Path, settings: Mapping[str, object]) -> str:
    """`program` ends with the flag that takes the model."""
    path = as_argument(result)
    flags = [word for name, value in settings.items() for word in (f"-{name}", str(value))]
    return shell_line(*program, path, "-src", "input.txt", "-output", "output.txt", *flags)


def decoding_note(command: str, inline_features: list[str]) -> Note:
    """`inline_features` are the names of those that the input has beside each word."""
    layout = ""
    if inline_features:
        layout = f" (write each word as {'￨'.join(['word', *inline_features])})"
    message = f"to decode as the old version did{layout}, run: {command}"
    return Note("decoding-command", printable(message), "info")


def verifying_note(request: Request) -> Note:
    paths = map(as_argument, (request.source, request.destination))
    flags = [f"--encoding={request.encoding}"] if request.encoding else []
    command = shell_line("vocabbridge", "verify", *paths, *flags)
    return Note(PROOF_CODE, printable(f"to check that it says the same, run: {command}"), "info")
