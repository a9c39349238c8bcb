"""`verify`: does the model still say the same?"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from vocabbridge.checkpoints.files import FilePath, Progress, no_progress
from vocabbridge.core.errors import ArgumentError, prefix_errors
from vocabbridge.seq2seq.onnx_folder import has_tokenizer
from vocabbridge.seq2seq.translate.decoding import Decoding
from vocabbridge.seq2seq.translate.opening import open_model
from vocabbridge.seq2seq.translate.sentences import checked_line
from vocabbridge.seq2seq.translate.translator import BATCH_SIZE, Engine, read_each
from vocabbridge.seq2seq.verify.against_kept import compare_with_kept, hypotheses_in
from vocabbridge.seq2seq.verify.against_program import Comparison, SourceLine
from vocabbridge.seq2seq.verify.migrated import open_migrated
from vocabbridge.seq2seq.verify.verification import Verification

if TYPE_CHECKING:
    from vocabbridge.tokenizing.specs import Specs

# The options that every program has.
_SHARED = ("beam_size", "max_length", "max_length_ratio", "length_penalty", "alpha")


def verify(
    model: FilePath,
    migrated: FilePath | None = None,
    *,
    sources: Iterable[str] | None = None,
    expected: Iterable[str] | None = None,
    vocab: FilePath | None = None,
    tokenizer: Specs | None = None,
    target_tokenizer: Specs | None = None,
    threads: int | None = None,
    encoding: str | None = None,
    batch_size: int = BATCH_SIZE,
    progress: Progress | None = None,
    **decoding: Any,
) -> Verification:
    """Whether `model`, a translation model as `Translator` takes it, still says the same.

    `expected` has the lines that its old program gave for the lines `sources`. `migrated` is a
    result of `migrate`, which is run in its real program, on `sources` or on made-up sentences.
    Give either, or both. `batch_size` and `decoding` are the options of `Translator.translate`.
    `vocab`, `tokenizer`, `target_tokenizer`, `threads` and `encoding` are as for `Translator`, and
    `progress` is called with the work done and in all.

    The result has a `.verdict` and `.findings`, and `.ok` is true if there are none.
    """
    if migrated is None and expected is None:
        raise ArgumentError(
            "there is nothing to compare the model with.",
            "give a migrated model, or --source and the old output as --expect.",
        )
    if expected is not None and sources is None:
        raise ArgumentError("the expected lines need their sources.", "give them with --source.")
    opened = None
    if migrated is not None:
        with prefix_errors(migrated):
            opened = open_migrated(os.fspath(migrated))
    engine = Engine(open_model(model, vocab, threads, encoding), tokenizer, target_tokenizer)
    if expected is None and engine.config.is_greedy_only and decoding.get("beam_size") is None:
        decoding["beam_size"] = 1  # No old output is claimed, and the report names the beam.
    search, progress = engine.decoding(decoding), progress or no_progress
    if expected is None:
        _refuse_unshared(decoding, search)
    result, given = Verification(notes=list(engine.notes)), None
    if sources is not None:
        read = read_each(lambda line: (engine.sentences.source(line), line), sources, "source")
        given = [SourceLine(n, *pair) for n, pair in enumerate(read, 1) if pair[0].words]
        if not given:
            raise ArgumentError("the source has no words, so it would prove nothing.")
        sentences = [sentence for sentence, _ in read]
        unknown, total = engine.sentences.unknown_among(sentences)
        if unknown:
            result.unproven.append(f"{unknown:,} of the {total:,} source words were unknown.")
        if expected is not None:
            is_raw = has_tokenizer(engine.vocabs["tgt"])
            texts = hypotheses_in(read_each(checked_line, expected, "line"), is_raw=is_raw)
            read_each(engine.sentences.target, texts, "line")  # It refuses one that is too long.
            compare_with_kept(result, engine, sentences, texts, search, batch_size, progress)
    if migrated is not None and opened is not None:
        shared = Decoding(**{name: getattr(search, name) for name in _SHARED})
        shared = shared._replace(min_length=engine.decoding({"beam_size": 1}).min_length)
        if shared.length_penalty == "wu":
            shared = shared._replace(length_penalty="none")
        with prefix_errors(migrated):
            Comparison(result, engine, opened, batch_size).run(given, shared, threads, progress)
    return result


def _refuse_unshared(options: dict[str, Any], search: Decoding) -> None:
    flags = [
        "--" + name.replace("_", "-")
        for name, value in options.items()
        if name not in _SHARED and value not in (None, Decoding._field_defaults[name])
    ]
    if search.length_penalty == "wu":
        flags.append("--length-penalty wu")
    if flags:
        raise ArgumentError(
            f"not every program has {', '.join(flags)}, so that is only for --expect.",
            "leave it out: equal log-probabilities hold for any search.",
        )
