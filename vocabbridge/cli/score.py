"""`vocabbridge score`: the log-probability that a translation model gives each pair of lines."""

from __future__ import annotations

import argparse

import numpy

from vocabbridge.cli import filtering, running_models, terminal
from vocabbridge.cli.model_lines import line_writer, read_lines
from vocabbridge.containers.opening import stat_input
from vocabbridge.core.errors import VocabError
from vocabbridge.core.wording import counted
from vocabbridge.seq2seq.translate.translator import SCORING_BATCH_SIZE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    running_models.add_model(parser, SCORING_BATCH_SIZE)
    parser.add_argument("source", metavar="SOURCE", help="a file of source lines")
    parser.add_argument("target", metavar="TARGET", help="a file with a translation of each")


def run(arguments: argparse.Namespace) -> int:
    engine = running_models.engine_for(arguments)
    sources = read_lines(arguments.source, engine.sentences.source, arguments)
    targets = read_lines(arguments.target, engine.sentences.target, arguments)
    if len(sources) != len(targets):
        raise VocabError(
            f"{arguments.source} has {counted(len(sources), 'line')}, and {arguments.target} has "
            f"{len(targets):,}.",
            "give one translation for each source line.",
        )
    write, size = line_writer(), stat_input(arguments.source).st_size
    with terminal.progress("scoring") as progress:
        scores = engine.score(
            sources,
            targets,
            arguments.batch_size,
            lambda done: progress(size * done // len(sources), size),
        )
    write(f"{sum(pair):.6f}" if pair else "" for pair in scores)
    target_ids = list(map(engine.target_ids, sources, targets))
    filtering.report_unknown(*engine.sentences.unknown_among(sources, target_ids))
    if tokens := sum(map(len, scores)):
        with numpy.errstate(over="ignore"):
            perplexity = numpy.exp(-sum(map(sum, scores)) / tokens)
        terminal.err(f"perplexity: {perplexity:.4f} over {counted(tokens, 'token')}")
    return 0
