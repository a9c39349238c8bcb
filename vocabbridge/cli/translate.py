"""`vocabbridge translate`: run a translation model on stdin, with the search that it had."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext

from vocabbridge.checkpoints.files import Progress, no_progress
from vocabbridge.cli import filtering, running_models, terminal
from vocabbridge.cli.model_lines import input_lines, line_writer
from vocabbridge.containers.lines import Lines
from vocabbridge.core.errors import VocabError
from vocabbridge.seq2seq.translate.network import Drift
from vocabbridge.seq2seq.translate.sentences import Sentence
from vocabbridge.seq2seq.translate.translator import Engine, Translation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    running_models.add_model(parser)
    parser.add_argument(
        "--with-score", action="store_true", help="follow each result with a tab and its score"
    )
    running_models.add_decoding(parser)


def run(arguments: argparse.Namespace) -> int:
    lines = input_lines(arguments)
    engine = running_models.engine_for(arguments)
    decoding = engine.decoding(running_models.decoding_options(arguments))
    write, drift = line_writer(), Drift()
    unknown = total = done = 0
    # A bar would draw over what is being typed.
    bar = nullcontext(no_progress) if sys.stdin.isatty() else terminal.progress("translating")
    with bar as progress:
        for sources in _sources(lines, engine):
            report = _in_bytes(progress, done, lines, len(sources))
            results = engine.translate(sources, decoding, arguments.batch_size, report, drift)
            done = lines.bytes_read
            output = []
            for source, best in zip(sources, results):
                shown = [_line(result, arguments.with_score) for result in best]
                output += shown if source.words else [""] * decoding.n_best
            write(output)
            counts = engine.sentences.unknown_among(sources)
            unknown, total = unknown + counts[0], total + counts[1]
    filtering.report_unknown(unknown, total)
    return 0


def _sources(lines: Lines, engine: Engine) -> Iterator[list[Sentence]]:
    number = 0
    for group in lines.groups():
        sources = []
        try:
            for line in group:
                number += 1
                with lines.naming_line(number):
                    sources.append(engine.sentences.source(line))
        except VocabError:
            yield sources  # The lines before a bad one are still translated.
            raise
        yield sources


def _in_bytes(progress: Progress, done: int, lines: Lines, count: int) -> Callable[[int], None]:
    """A report of sentences, of which `count` lie between `done` and all that has been read."""
    return lambda ready: progress(done + (lines.bytes_read - done) * ready // count, lines.size)


def _line(result: Translation, with_score: bool) -> str:
    text = result.text.replace("\n", " ").replace("\r", " ")  # A tokenizer can spell these.
    return f"{text}\t{result.score:.6f}" if with_score else text
