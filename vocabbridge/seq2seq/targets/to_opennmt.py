"""Writes a checkpoint that OpenNMT-py 2.3.0 or 3.5.1 translates with and trains on from."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from vocabbridge.checkpoints.migration.contract import Program, Request, StepNote, Target
from vocabbridge.containers import torch_writing
from vocabbridge.containers.output import replacing_file
from vocabbridge.containers.pickles.records import instance
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.notes import Note, refuse_differences
from vocabbridge.core.settings import COPY_ATTENTION
from vocabbridge.core.shell import with_variable
from vocabbridge.core.wording import examples
from vocabbridge.seq2seq import advice, token_lists
from vocabbridge.seq2seq.model import (
    Architecture,
)
from vocabbridge.seq2seq.runners import Line, Setup, forced_log_probs, search_flags, tokens_of
from vocabbridge.seq2seq.sources.opennmt import successors, upgrades
from vocabbridge.seq2seq.sources.opennmt.architecture import architecture_of
from vocabbridge.seq2seq.sources.opennmt.checkpoint import Checkpoint
from vocabbridge.seq2seq.sources.opennmt.expected_tensors import expected_shapes
from vocabbridge.seq2seq.sources.opennmt.optimizer import optimizer_state
from vocabbridge.vocabs.formats.opennmt_3 import OPENNMT_3
from vocabbridge.vocabs.formats.opennmt_fields import FIELDS


def _translate_command(request: Request, settings: dict[str, object]) -> str:
    command = successors.shell_command(["onmt_translate", "-model"], request.destination, settings)
    # OpenNMT-py loads its options as an object, which torch refuses by default since 2.6.
    return with_variable("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1", command)


def _refusals_of_2(model: Checkpoint) -> Iterator[str]:
    if model.is_version_3:
        yield "it is from OpenNMT-py 3, and going back to 2 is not supported."


def _cautions_of_2(model: Checkpoint) -> Iterator[Note]:
    yield from successors.warn_of_early_bugs(model)
    if model.architecture.encoder_type == "cnn":
        yield Note(
            "cnn-padding",
            "a CNN takes in its batch's padding, in every release, so a line's translation depends "
            "on the lines beside it. To get the old output, use the old input and -batch_size.",
        )
    yield from advice.about_transforms(model)


def _command_of_2(model: Checkpoint, request: Request) -> Note:
    settings = successors.decoding_flags(model)
    del settings["max_length_ratio"]
    if names := model.feature_names:
        settings["src_feats"] = json.dumps({name: f"input.feat{n}" for n, name in enumerate(names)})
    return advice.decoding_note(_translate_command(request, settings), [])


def _write_2(model: Checkpoint, request: Request) -> list[Note]:
    upgrades.apply(upgrades.FOR_VERSION_2, model)
    copies = model.architecture.copy_attn
    # Version 2 keeps a plain output layer as the first of a Sequential.
    parts = _parts(model, model.architecture, "" if copies else "0.")
    vocabs = Bundle(model.vocabs, settings={**model.vocabs.settings, COPY_ATTENTION.key: copies})
    return _save({**parts, "vocab": token_lists.in_format(model, vocabs, FIELDS)}, model, request)


def _refusals_of_3(model: Checkpoint) -> Iterator[str]:
    yield from advice.against_successors(model)
    architecture = model.architecture
    if architecture.encoder_layer_norm != architecture.layer_norm:
        yield (
            "-layer_norm rms reached only the decoder in 3.1.2 and 3.1.3, and OpenNMT-py 3.5.1 "
            "cannot build a model with two kinds of norm."
        )


def _cautions_of_3(model: Checkpoint) -> Iterator[Note]:
    yield from successors.about_bridge(model)
    yield from successors.warn_of_early_bugs(model)
    architecture = model.architecture
    is_gated_rnn = architecture.decoder_type == "rnn" and architecture.context_gate
    if is_gated_rnn and not architecture.input_feed:
        yield Note(
            "translates-only",
            "OpenNMT-py 3.5.1 translates with -context_gate and -input_feed 0, but fails as it "
            "trains such a model. To resume training, use --to opennmt-2.",
            "info",
        )
    if architecture.decoder_type == "rnn":
        yield Note(
            "rnn-flags-fail",
            "OpenNMT-py 3.5.1 crashes on -replace_unk and on -with_score with an RNN.",
            "info",
        )
    yield from successors.about_search_and_input(model, "opennmt-3")


def _command_of_3(model: Checkpoint, request: Request) -> Note:
    settings, features = successors.decoding_flags(model), model.feature_names
    if features:
        settings["n_src_feats"] = len(features)
    if model.architecture.self_attn_type == "average":
        settings["self_attn_type"] = "average"  # Version 3 overrides the checkpoint's own.
    command = _translate_command(request, settings)
    return advice.decoding_note(command, features)


def _write_3(model: Checkpoint, request: Request) -> list[Note]:
    upgrades.apply(upgrades.FOR_VERSION_3, model)
    parts = _parts(model, architecture_of(model), generator_prefix="")
    if parts["optim"] is None:  # Without the entry, it takes the optimizer from the command line.
        del parts["optim"]
    vocab = token_lists.in_format(model, token_lists.listed_vocabs(model), OPENNMT_3)
    return _save({**parts, "vocab": vocab}, model, request)


def _parts(checkpoint: Checkpoint, model: Architecture, generator_prefix: str) -> dict[str, Any]:
    if checkpoint.omitted_options:
        # One of them is _all_transform. With it, version 3 would answer a change of transforms
        # by building new vocabularies for the old weights.
        names = examples(checkpoint.omitted_options, most=10)
        message = f"options that are objects were left out, since loading runs them: {names}."
        checkpoint.notes.append(StepNote(*Note("drop-object-options", message, "info")))
    weights, scope = checkpoint.weights, "generator."
    return {
        "model": {name: weights[name] for name in weights if not name.startswith(scope)},
        "generator": {
            generator_prefix + name.removeprefix(scope): weights[name]
            for name in weights
            if name.startswith(scope)
        },
        "opt": instance("argparse.Namespace", checkpoint.options),
        "optim": optimizer_state(checkpoint, expected_shapes(model, checkpoint)),
    }


def _save(parts: dict[str, Any], model: Checkpoint, request: Request) -> list[Note]:
    notes = refuse_differences(model.notes, request.accept)
    with replacing_file(request.destination) as file:
        torch_writing.write(parts, file, request.progress)
    return notes


class _RunnerOf2:
    def __init__(self, setup: Setup) -> None:
        from onmt.bin.translate import _get_parser
        from onmt.translate.translator import build_translator

        files = ["-model", setup.path, "-src", os.devnull, "-output", os.devnull]
        options = _get_parser().parse_args([*files, "-fp32", *search_flags(setup.length_power)])
        self._translator = build_translator(options, report_score=False)
        self._feature_names = setup.feature_names

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        from unittest.mock import patch

        with ExitStack() as stack:
            # OpenNMT-py changes a CNN's kernels at each call, and a score needs the stored ones.
            for module in self._translator.model.modules():
                if hasattr(module, "polyak_decay"):
                    stack.enter_context(patch.object(module, "polyak_decay", 1.0))
            line = line._replace(longest=len(ids))
            return forced_log_probs(self._translator, ids, lambda: self.best(line, 1))

    def best(self, line: Line, beam_size: int) -> list[str]:
        self._translator.beam_size, self._translator.max_length = beam_size, line.longest
        words, *features = ([" ".join(each).encode()] for each in (line.words, *line.features))
        named = dict(zip(self._feature_names, features))
        _, [[text]] = self._translator.translate(words, named, batch_size=1)
        return tokens_of(text)


class _RunnerOf3:
    def __init__(self, setup: Setup) -> None:
        from onmt.bin.translate import ArgumentParser, InferenceEnginePY, _get_parser

        flags = ["-model", setup.path, "-src", os.devnull, "-output", os.devnull]
        flags += ["-max_length_ratio", "0", "-n_src_feats", str(len(setup.feature_names))]
        if setup.self_attn_type == "average":
            flags += ["-self_attn_type", "average"]
        options = _get_parser().parse_args([*flags, *search_flags(setup.length_power)])
        ArgumentParser._get_all_transform_translate(options)
        self._engine = InferenceEnginePY(options)
        self._engine.translator.report_score = False

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        line = line._replace(longest=len(ids))
        return forced_log_probs(self._engine.translator, ids, lambda: self.best(line, 1))

    def best(self, line: Line, beam_size: int) -> list[str]:
        translator = self._engine.translator
        translator.beam_size, translator.max_length = beam_size, line.longest
        _, [[text]] = self._engine.infer_list([" ".join(line.with_inline_features())])
        return tokens_of(text)


_MODULES = ("onmt.bin.translate", "onmt.translate.translator")
# A plain install of 3.5.1 would bring a torch below 2.3, which numpy 2 breaks.
_INSTALL_3 = (
    "pip install torch configargparse ctranslate2 fasttext-wheel pyahocorasick pyonmttok "
    "pyyaml rapidfuzz sacrebleu six spacy && pip install --no-deps OpenNMT-py==3.5.1"
)
VERSION_2 = Target(
    _write_2,
    _refusals_of_2,
    _cautions_of_2,
    _command_of_2,
    program=Program(
        "OpenNMT-py",
        ("2.",),
        "pip install OpenNMT-py==2.3.0",
        _MODULES,
        _RunnerOf2,
        lower_cases=True,
    ),
)
VERSION_3 = Target(
    _write_3,
    _refusals_of_3,
    _cautions_of_3,
    _command_of_3,
    program=Program("OpenNMT-py", ("3.5.",), _INSTALL_3, _MODULES, _RunnerOf3),
)
