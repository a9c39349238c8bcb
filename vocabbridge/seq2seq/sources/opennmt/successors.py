"""What differs in OpenNMT-py 2.3, 3.5 and eole from the release that trained a model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from vocabbridge.core.notes import Note
from vocabbridge.core.shell import as_argument, shell_line
from vocabbridge.seq2seq import advice
from vocabbridge.seq2seq.sources.opennmt.checkpoint import Checkpoint


def warn_of_early_bugs(model: Checkpoint) -> Iterator[Note]:
    """For a target that has none of the bugs that releases before 1.0 had."""
    if model.mean_took_padding:
        yield Note(
            "mean-changed",
            "early releases took a batch's padding into the mean of -encoder_type mean, and later "
            "ones do not: expect what the old version gave with -batch_size 1.",
        )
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
            "error",
        )


def about_bridge(model: Checkpoint) -> Iterator[Note]:
    if model.bridge_mixed_batch:
        yield Note(
            "bridge-changed",
            "it was trained with -bridge. Up to OpenNMT-py 2, the bridge of a bidirectional or "
            "multi-layer encoder mixes the sentences of a batch, and now it does not: expect what "
            "the old version gave with -batch_size 1. --to opennmt-2 keeps the old behaviour.",
        )


def _about_beam_search(model: Checkpoint, target: str) -> Iterator[Note]:
    if model.is_version_3 and "3.4.2" in (model.search, *model.versions):
        yield advice.beam_search_differs(target, "OpenNMT-py 3.0 to 3.4.2")


def about_search_and_input(model: Checkpoint, target: str) -> Iterator[Note]:
    """For OpenNMT-py 3.5 and eole, which search alike."""
    yield from _about_n_best(model, target)
    yield from _about_beam_search(model, target)
    # Both have the prefix and suffix transforms, and apply them when asked.
    yield from advice.about_input(model, target, adds_affixes=True)
    yield from advice.about_transforms(model)


def _about_n_best(model: Checkpoint, target: str) -> Iterator[Note]:
    if model.architecture.decoder_type == "rnn" and not model.is_version_3:
        yield Note(
            "n-best-differs",
            f"with -n_best above 1, {target} lists other alternatives for some lines than the old "
            "version did with this RNN. The best line is the same. --to opennmt-2 keeps the lists.",
            "info",
        )


def decoding_flags(model: Checkpoint) -> dict[str, object]:
    """The defaults of the release that trained it, where a later program has others."""
    defaults = model.search_rules.defaults
    return {name: defaults[name] for name in ("length_penalty", "max_length_ratio", "max_length")}


def shell_command(program: list[str], result: Path, settings: Mapping[str, object]) -> str:
    """`program` ends with the flag that takes the model."""
    path = as_argument(result)
    flags = [word for name, value in settings.items() for word in (f"-{name}", str(value))]
    return shell_line(*program, path, "-src", "input.txt", "-output", "output.txt", *flags)
