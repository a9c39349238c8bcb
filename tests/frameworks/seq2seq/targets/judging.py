"""Migrates a toy model, decodes it as the last note says, and holds it to what it used to say."""

import shlex
from pathlib import Path

import pytest

import vocabbridge as vb


def write_lines(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def migrated(source, target, accept="cnn-attention-changed"):
    """Write `result` in the working folder, and return the command of the last note."""
    notes = vb.migrate(source, "result", to=target, accept=[accept])
    return notes[-1].message.partition("run: ")[2]


def options_of(command):
    words = shlex.split(command)
    return words[next(n for n, word in enumerate(words) if word.startswith("-")) :]


def read_output():
    """The lines, and the scores that -with_score puts beside them."""
    rows = [line.split("\t") for line in Path("output.txt").read_text("utf-8").splitlines()]
    return [row[0] for row in rows], [float(row[1]) for row in rows if row[1:]]


def assert_says_the_same(toy, translate):
    """`translate` takes a beam size, and returns the lines and their scores."""
    for beam in (1, 5):
        lines, scores = translate(beam)
        assert lines == toy.translations(beam)
    if toy.scores():
        assert sorted(scores) == pytest.approx(toy.scores(), abs=2e-3)


def assert_command_says_the_same(toy, target, run):
    """`run` takes the options of a translation command that reads input.txt.

    It returns the lines and their scores.
    """
    options = options_of(migrated(toy.copied_to(Path()), target))
    rows = [[word.split("￨") for word in line.split()] for line in toy.source_lines()]
    if "-src_feats" in options:
        write_lines("input.txt", [" ".join(word for word, _ in row) for row in rows])
        write_lines("input.feat0", [" ".join(feature for _, feature in row) for row in rows])
    else:
        write_lines("input.txt", toy.source_lines())
    # From here on, the options are those that the answers were recorded with.
    if target == "opennmt-2" and "bridge" in toy.name:
        options += ["-batch_size", "1"]
    if toy.version == "3.5.1":
        options += ["-length_penalty", "none", "-max_length_ratio", "0"]
    options += ["-max_length", "20"]
    assert_says_the_same(toy, lambda beam: run([*options, "-beam_size", str(beam)]))


def forced_log_probs(source, target, scored, translator_class, run, monkeypatch):
    """What the real translation command gives each token, as it is led along the scored target.

    `run` takes the command's options.
    """
    vocab = vb.load(source, "tgt")
    wanted, found, scores = vocab.encode([*scored.target.split(), "</s>"]), [], []
    real_step = translator_class._decode_and_generate

    def step(*arguments, **keywords):
        log_probs, *rest = real_step(*arguments, **keywords)
        if keywords.get("step") is None:  # It scores the whole of -tgt at once.
            rows = log_probs.reshape(len(wanted), -1)
            scores.extend(row[token].item() for row, token in zip(rows, wanted))
            return log_probs, *rest
        token = wanted[len(found)]
        found.append(log_probs.flatten()[token].item())
        only_that = log_probs.new_full(log_probs.shape, -1e4)
        only_that[..., token] = 0
        return only_that, *rest

    monkeypatch.setattr(translator_class, "_decode_and_generate", step)
    write_lines("input.txt", [scored.source])
    options = [*options_of(migrated(source, target)), "-beam_size", "1"]
    # In every release, these two score a given target otherwise than they search: the CNN's
    # averaged weights move at each call, and the RNN searches with each word at position 0.
    if "cnn" in scored.file or "rnnpos" in scored.file:
        write_lines("target.txt", [scored.target])
        options += ["-tgt", "target.txt"]
    run(options)
    return scores or found
