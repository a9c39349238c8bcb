"""The options that the commands which run a model share."""

from __future__ import annotations

import argparse
from typing import Any

from vocabbridge.cli import options, terminal
from vocabbridge.seq2seq.translate.decoding import CHOICES, Decoding
from vocabbridge.seq2seq.translate.opening import open_model
from vocabbridge.seq2seq.translate.translator import BATCH_SIZE, Engine


def add_model(parser: argparse.ArgumentParser, batch_size: int = BATCH_SIZE) -> None:
    """The model and how to run it. `engine_for` takes these, and the rest are for its lines."""
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="a translation model: a checkpoint, or a folder from --to onnx",
    )
    parser.add_argument(
        "--vocab",
        metavar="FILE",
        help="fairseq's data-bin, or its source dictionary (default: beside MODEL)",
    )
    options.add_tokenizer(parser, for_target=True)
    parser.add_argument(
        "--batch-size",
        metavar="N",
        type=int,
        default=batch_size,
        help=f"sentences at a time, which changes no result (default: {batch_size})",
    )
    parser.add_argument("--threads", metavar="N", type=int, help="(default: one for each core)")
    parser.add_argument("--encoding", help="the encoding of Python 2 strings (default: UTF-8)")
    parser.add_argument(
        "--input-encoding",
        metavar="ENCODING",
        help="the encoding of the lines, where it is not MODEL's (default: as --encoding)",
    )


def engine_for(arguments: argparse.Namespace) -> Engine:
    model = open_model(arguments.model, arguments.vocab, arguments.threads, arguments.encoding)
    engine = Engine(model, arguments.tokenizer, arguments.target_tokenizer)
    terminal.report_notes(engine.notes)
    return engine


def add_decoding(parser: argparse.ArgumentParser) -> None:
    """The options of the search. `decoding_options` collects them."""
    add = parser.add_argument_group(
        "decoding", "The defaults are those of the release that trained the model."
    ).add_argument
    count: dict[str, Any] = {"metavar": "N", "type": int}
    number: dict[str, Any] = {"metavar": "X", "type": float}
    flag: dict[str, Any] = {"action": "store_true", "default": None}
    add("--beam-size", **count, help="hypotheses kept at each step (5)")
    add("--n-best", **count, help="results for each line, the best first (1)")
    add("--min-length", **count, help="the fewest tokens in a result")
    add("--max-length", **count, help="the most tokens in a result")
    add(
        "--max-length-ratio",
        **number,
        help="above 0: at most X tokens for each source token, plus 5 (fairseq: --max-length)",
    )
    add("--length-penalty", choices=CHOICES["length_penalty"], help="how a score allows for length")
    add("--alpha", **number, help="the strength of the length penalty (fairseq's --lenpen)")
    add("--coverage-penalty", choices=CHOICES["coverage_penalty"], help="(none)")
    add("--beta", **number, help="the strength of the coverage penalty (0)")
    add("--stepwise-penalty", **flag, help="apply the coverage penalty at each step")
    add("--block-ngram-repeat", **count, help="let no N tokens in a row occur twice")
    add("--ignore-when-blocking", metavar="TOKEN", nargs="+", help="tokens that may repeat anyway")
    add("--replace-unk", **flag, help="replace <unk> by the source word with the most attention")
    add("--ban-unk-token", **flag, help="never give <unk>")
    add("--unk-penalty", **number, help="lower the score of each <unk> by X (fairseq's --unkpen)")


def decoding_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Keywords for `Translator.translate`, with None for each that was not given."""
    return {name: getattr(arguments, name) for name in Decoding._fields}
