"""`verify --expect`, with the lines that the real releases gave."""

import json
from pathlib import Path

import pytest

import vocabbridge as vb
from tests.seq2seq.opennmt.toys import Toy
from vocabbridge.core.tensor import Tensor
from vocabbridge.seq2seq.model import TARGET_WORDS

TOY = Toy("2.3.0", "rnn")
SOURCES, KEPT = TOY.source_lines(), TOY.translations(5)


def write_lines(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


@pytest.fixture
def model():
    return TOY.copied_to(Path())


@pytest.mark.parametrize(
    "saved",
    [
        lambda lines: "\n".join(lines).encode(),
        lambda lines: "".join(f"{line} \r\n" for line in [*lines, ""]).encode("utf-8-sig"),
        lambda lines: "".join(f"{line}\t-1.2e-05\n" for line in lines).encode(),
    ],
    ids=["no last newline", "windows", "with scores"],
)
def test_the_old_output_passes_however_it_was_saved(model, saved, cli):
    write_lines("source", SOURCES)
    Path("kept").write_bytes(saved(KEPT))
    done = cli("verify", model, "--source", "source", "--expect", "kept")
    assert done.returncode == 0
    assert done.stdout.startswith("identical: it says the same.\n  40 of 40 lines as expected\n")


def test_a_wrong_line_is_shown_with_how_much_lower_it_scores(model, cli):
    kept = [KEPT[0], KEPT[2], *KEPT[2:]]
    write_lines("source", SOURCES)
    write_lines("kept", kept)
    command = ["verify", model, "--source", "source", "--expect", "kept"]
    [finding] = json.loads(cli(*command, "--json").stdout)["findings"]
    wrong, right = map(sum, vb.Translator(model).score([SOURCES[1]] * 2, [KEPT[2], KEPT[1]]))
    assert (finding["line"], finding["gap"]) == (2, pytest.approx(wrong - right, abs=1e-3))
    done = cli(*command)
    assert (done.returncode, done.stdout[:10]) == (1, "different:")
    assert f" lower.\n  source    {SOURCES[1]}\n  expected  {KEPT[2]}\n" in done.stdout


def with_twins(gap):
    """The last target token is the one before it, with a log-probability `gap` lower."""

    def make_twins(parts):
        tables = [("model", TARGET_WORDS), ("generator", "0.weight"), ("generator", "0.bias")]
        for part, name in tables:
            rows = parts[part][name].array().copy()
            rows[-1] = rows[-2] - (gap if name == "0.bias" else 0)
            parts[part][name] = Tensor.from_array(rows)

    return TOY._replace(edit=make_twins).copied_to(Path())


@pytest.mark.parametrize(("gap", "kind"), [(0, "near-tie"), (0.009, "near-tie"), (0.011, "line")])
def test_only_a_near_tie_is_no_finding(gap, kind):
    model = with_twins(gap)
    word = vb.load(model, "tgt").tokens[-2].lower()
    [[_, second]] = vb.Translator(model).translate([f"w1 {word} w2"], n_best=2)
    result = vb.verify(model, sources=[f"w1 {word} w2"], expected=[second.text])
    [finding] = result.findings + result.harmless
    assert (finding.kind, finding.gap) == (kind, pytest.approx(-gap, abs=1e-4))
    is_tie = kind == "near-tie"
    assert (result.verdict, result.ok) == ("equivalent" if is_tie else "different", is_tie)
    assert bool(result) != result.ok


@pytest.mark.parametrize("kept", ["W3 W2 W1 . </s> W4", "W3 W2 W1 . unheard", "W1 " * 200, ""])
def test_a_line_that_the_model_would_not_give_is_no_tie(model, kept):
    assert vb.verify(model, sources=["w1 w2 w3"], expected=[kept]).verdict == "different"


def test_takes_the_decoding_options_and_a_folder(model):
    vb.migrate(model, "folder", to="onnx")
    options = {"n_best": 2, "max_length": 3}
    lists = vb.Translator(model).translate(SOURCES, **options)
    kept = [result.text for best in lists for result in best]
    assert vb.verify("folder", sources=SOURCES, expected=kept, **options).ok
    assert not vb.verify("folder", sources=SOURCES, expected=kept, n_best=2).ok
    with pytest.raises(vb.ArgumentError, match="--n-best 2"):
        vb.verify("folder", sources=SOURCES, expected=kept)


@pytest.mark.parametrize(
    ("sources", "expected", "message"),
    [(SOURCES, KEPT[1:], "cannot be paired"), (["", " "], ["", ""], "would prove nothing")],
)
def test_lines_that_prove_nothing_are_an_error(model, sources, expected, message):
    with pytest.raises(vb.ArgumentError, match=message):
        vb.verify(model, sources=sources, expected=expected)
