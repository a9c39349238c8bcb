"""`translate` and `score`."""

import io
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

import vocabbridge as vb
from tests.checkpoints.migration.test_damage import WEIGHTS, assert_refused, damaged_checkpoint
from tests.locations import FIXTURES
from tests.seq2seq.opennmt.scored import SCORED
from tests.seq2seq.opennmt.toys import Toy
from tests.systems import posix_only, split_command

RNN = Toy("2.3.0", "rnn")
LINES, EXPECTED = RNN.source_lines(), RNN.translations(5)
PROGRAM = [sys.executable, "-m", "vocabbridge", "translate"]


@pytest.fixture
def translate(cli, monkeypatch):
    def run(content, *flags, toy=RNN):
        data = content.encode() if isinstance(content, str) else content
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return cli("translate", toy.copied_to(Path()), "--threads=1", "--max-length=20", *flags)

    return run


@pytest.mark.parametrize(
    ("start", "end", "encoding"),
    [("", "\n", "utf-8"), ("\ufeff", "\r\n", "utf-8"), ("", "\r", "utf-16")],
)
def test_lines_come_back_in_order_however_they_arrive(start, end, encoding, translate, monkeypatch):
    monkeypatch.setattr("vocabbridge.containers.lines._CHUNK_BYTES", 101)
    text = start + end.join([*LINES[:20], "", *LINES[20:]])
    result = translate(text.encode(encoding), "--input-encoding", encoding)
    assert result.stdout.splitlines() == [*EXPECTED[:20], "", *EXPECTED[20:]]
    assert result.returncode == 0


def test_a_stray_carriage_return_shifts_no_line(translate):
    stray = LINES[0].replace(" ", "\r", 1)
    assert translate(f"{stray}\r\r\n{LINES[1]}\n").stdout.splitlines() == EXPECTED[:2]


def test_a_cnn_drifts_through_the_whole_stream(translate, monkeypatch):
    toy = Toy("1.2.0", "cnn")
    monkeypatch.setattr("vocabbridge.containers.lines._CHUNK_BYTES", 50)
    result = translate("\n".join(LINES), "--beam-size=1", toy=toy)
    whole = vb.Translator(toy.copied_to(Path())).translate(LINES, beam_size=1, max_length=20)
    assert result.stdout.splitlines() == [best.text for (best,) in whole]


def test_n_best_lists_stay_aligned_and_unknown_words_are_counted(translate):
    result = translate("w1 unheard w2 w3\n\n", "--n-best=2", "--with-score")
    [best] = vb.Translator(RNN.copied_to(Path())).translate(["w1 unheard w2 w3"], n_best=2)
    assert result.stdout.splitlines() == [f"{r.text}\t{r.score:.6f}" for r in best] + ["", ""]
    assert result.stderr == "unknown: 1 of 4 words (25.0%)\n"


def test_an_over_long_line_is_an_error_after_the_lines_before_it(translate):
    result = translate(f"{LINES[0]}\n{'w1 ' * 5001}\n{LINES[1]}\n")
    assert (result.returncode, result.stdout.splitlines()) == (2, EXPECTED[:1])
    assert result.stderr.startswith("error: stdin, line 2: it has 5,001 tokens")


def test_other_text_and_other_files_are_errors(translate, cli):
    assert "stdin, line 3: it is not utf-8 text" in translate(b"w1\nw2\nw1 \xe9\n").stderr
    result = cli("translate", FIXTURES / "opennmt-0.4.1" / "rnn.vocab.pt")
    assert result.returncode == 2
    assert "it is not an OpenNMT-py checkpoint" in result.stderr


def test_a_line_is_answered_before_the_next_is_sent():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*PROGRAM, RNN.copied_to(Path())], **pipes) as process:
        for line, expected in zip(LINES[:2], EXPECTED):
            print(line, file=process.stdin, flush=True)
            assert process.stdout.readline() == f"{expected}\n"
    assert process.returncode == 0


@posix_only("pseudo-terminals")
def test_a_terminal_shows_progress_and_results_still_go_to_stdout():
    Path("input.txt").write_text("\n".join(LINES), "utf-8")
    screen, terminal = os.openpty()
    with open("input.txt") as stdin:
        command = [*PROGRAM, RNN.copied_to(Path()), "--max-length=20"]
        environment = {**os.environ, "TERM": "xterm"}
        output = subprocess.check_output(command, stdin=stdin, stderr=terminal, env=environment)
    assert output.decode().splitlines() == EXPECTED
    assert b"translating" in os.read(screen, 2**16)
    os.close(screen)
    os.close(terminal)


def test_score_prints_each_pairs_log_probability_and_the_perplexity(cli):
    scored = SCORED["0.1-rnn"]
    Path("source").write_text(f"{scored.source}\n\n{scored.source}\n")
    Path("target").write_text(f"{scored.target}\n\n{scored.target}")
    result = cli("score", scored.path, "source", "target")
    first, empty, last = result.stdout.splitlines()
    total = sum(scored.log_probs)
    assert (float(first), empty, last) == (pytest.approx(total, abs=1e-4), "", first)
    assert f"perplexity: {math.exp(-total / 6):.2f}" in result.stderr

    Path("target").write_text(scored.target)
    assert (
        "source has 3 lines, and target has 1."
        in cli("score", scored.path, "source", "target").stderr
    )
    assert "error: absent: " in cli("score", scored.path, "source", "absent").stderr


def test_inspect_ends_with_a_command_that_translates(cli):
    model = RNN.copied_to(Path()).rename("-old model.pt")
    last_line = cli("inspect", "--", model).stdout.splitlines()[-1]
    words = ["vocabbridge", "translate", f".{os.sep}-old model.pt", "<", "input.txt"]
    assert split_command(last_line) == words


@pytest.mark.parametrize(("part", "name"), WEIGHTS)
def test_one_flipped_bit_in_a_weight_is_refused(part, name, cli, tmp_path, monkeypatch):
    path = damaged_checkpoint(tmp_path, part, name)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(LINES[0].encode())))
    assert_refused(cli("translate", path), tmp_path)
    assert_refused(cli("migrate", path, tmp_path / "out", "--to", "onnx"), tmp_path)
