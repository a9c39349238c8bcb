"""Under default settings a model gives the old answer, or an error."""

import json
from pathlib import Path

import numpy
import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from tests.seq2seq.fairseq_toys import WITH_CFG
from tests.seq2seq.opennmt.scored import SCORED
from tests.seq2seq.opennmt.toys import Toy
from vocabbridge.core.tensor import Tensor
from vocabbridge.seq2seq.translate.opening import open_model
from vocabbridge.seq2seq.translate.translator import Engine, _batches, _scoring_batches

RNN, TRANSFORMER = Toy("2.3.0", "rnn"), Toy("3.5.1", "transformer")
SEARCHED = json.loads((FIXTURES / "opennmt-scores" / "searches.json").read_bytes())


def edited(toy, edit):
    return toy._replace(edit=edit).copied_to(Path())


def lines_of(model, lines, **options):
    return [best.text for (best,) in vb.Translator(model, **options).translate(lines)]


@pytest.mark.parametrize("case", SEARCHED, ids=lambda case: case["model"])
def test_the_search_and_its_defaults_are_those_of_the_release(case):
    translator = vb.Translator(FIXTURES / case["model"], threads=1)
    results = translator.translate(case["sources"], **case["options"])
    assert [best.text for (best,) in results] == case["lines"]


def test_only_a_model_that_shows_release_3_5_has_a_length_ratio():
    def hide_release(parts):
        del parts["opt"]["rotary_theta"]

    assert Engine(open_model(TRANSFORMER.copied_to(Path()))).decoding({}).max_length_ratio == 1.25
    for model in (edited(TRANSFORMER, hide_release), SCORED["3.0.4-tr"].path):
        assert Engine(open_model(model)).decoding({}).max_length_ratio == 0


@pytest.mark.parametrize(
    ("toy", "options", "needed"),
    [
        (RNN, {"alpha": 0.9}, "--length-penalty"),
        (RNN, {"alpha": 0.9, "length_penalty": "avg"}, "--length-penalty wu"),
        (TRANSFORMER, {"alpha": 0.9, "length_penalty": "none"}, "--length-penalty"),
        (TRANSFORMER, {"beta": 0.2}, "--coverage-penalty"),
        (RNN, {"stepwise_penalty": True}, "--coverage-penalty"),
        (RNN, {"ignore_when_blocking": ["."]}, "--block-ngram-repeat"),
    ],
    ids=str,
)
def test_an_option_that_would_be_ignored_is_refused(toy, options, needed):
    with pytest.raises(vb.ArgumentError, match=f"does nothing without {needed}"):
        vb.Translator(toy.copied_to(Path())).translate(["w1"], **options)


@pytest.mark.parametrize("toy", [RNN, TRANSFORMER, Toy("2.3.0", "copy")], ids=str)
@pytest.mark.parametrize(
    ("part", "place", "value"),
    [("model", 0, numpy.nan), ("model", 2, numpy.nan), ("generator", 0, numpy.inf)],
    ids=["embeddings", "encoder", "computed"],
)
def test_nan_is_an_error(toy, part, place, value):
    def diverge(parts):
        name, tensor = list(parts[part].items())[place]
        parts[part][name] = Tensor.from_array(numpy.full(tensor.shape, value, "float32"))

    model = edited(toy, diverge)
    with pytest.raises(vb.VocabError, match="NaN"):
        vb.Translator(model).translate(["w1 w2"])
    with pytest.raises(vb.VocabError, match="NaN"):
        vb.Translator(model).score(["w1 w2"], ["W2"])


def with_prefixes(*prefixes, **more):
    def add_prefix(parts):
        corpora = [{"transforms": ["prefix"], "src_prefix": text, **more} for text in prefixes]
        parts["opt"]["data"] = {f"corpus_{n}": corpus for n, corpus in enumerate(corpora)}

    return edited(TRANSFORMER, add_prefix)


def test_a_recorded_prefix_is_applied_by_a_checkpoint_and_by_its_folder():
    original = vb.Translator(TRANSFORMER.copied_to(Path()))
    [[expected]] = original.translate(["w9 w1 w2"])
    model = with_prefixes("w9")
    vb.migrate(model, "folder", to="onnx")
    for path in (model, "folder"):
        assert lines_of(path, ["w1 w2", ""]) == [expected.text, ""]
        assert lines_of(path, ["w1w2"], tokenizer=r"regex:w\d+", target_tokenizer="whitespace") == [
            expected.text
        ]
        assert vb.Translator(path).score(["w1 w2"], ["W2"]) == original.score(["w9 w1 w2"], ["W2"])


def test_a_line_must_bring_one_of_several_prefixes():
    expected = lines_of(TRANSFORMER.copied_to(Path()), ["w8 w1"])
    model = with_prefixes("w8", "w9")
    assert lines_of(model, ["w8 w1"]) == expected
    with pytest.raises(vb.VocabError, match="prefix"):
        lines_of(model, ["w1"])


def test_a_targets_prefix_is_left_out_of_the_result():
    [whole] = lines_of(TRANSFORMER.copied_to(Path()), ["w9 w1 w2"])
    first, _, rest = whole.partition(" ")
    model = with_prefixes("w9", tgt_prefix=first)
    assert lines_of(model, ["w1 w2"]) == [rest]
    assert vb.verify(model, sources=["w1 w2"] * 2, expected=[whole, rest]).verdict == "identical"


def test_a_language_without_spaces_goes_in_and_comes_out_raw():
    model, pattern = RNN.copied_to(Path()), r"regex:[wW]\d+|\."
    assert lines_of(model, ["w1w2w3"], tokenizer=pattern) == ["W3W2W1."]
    scores = vb.Translator(model, tokenizer=pattern).score(["w1w2w3"], ["W3W2W1."])
    assert scores == vb.Translator(model).score(["w1 w2 w3"], ["W3 W2 W1 ."])
    kept = ["W3W2W1.", "W3 W2 W1 .", "W3W1W2."]
    result = vb.verify(model, sources=["w1w2w3"] * 3, expected=kept, tokenizer=pattern)
    assert [finding.line for finding in result.findings] == [3]


def test_a_pattern_that_needs_spaces_keeps_them():
    found = lines_of(RNN.copied_to(Path()), ["w1 w2 w3"], tokenizer=r"regex:\w+|[^\w\s]")
    assert found == ["W3 W2 W1 ."]


def test_score_counts_unknown_words_on_both_sides(cli):
    Path("source").write_text("w1 w2 kettle\n")
    Path("target").write_text("lamp door W1 .\n")
    for model in (RNN.copied_to(Path()), WITH_CFG.path):
        assert "unknown: 3 of 7 words" in cli("score", model, "source", "target").stderr


def test_a_long_line_is_not_batched_with_short_ones():
    engine = Engine(open_model(RNN.copied_to(Path())))
    lengths = [10] * 20 + [900, 3, 0] + [500] * 9
    batches = _batches([engine.sentences.source("w1 " * length) for length in lengths], 30)
    assert [[lengths[number] for number in batch] for batch in batches] == [
        [500, 500, 500, 900],
        [500] * 6,
        [3, *[10] * 20],
    ]


def test_pairs_are_scored_beside_targets_of_like_length():
    engine = Engine(open_model(RNN.copied_to(Path())))
    sources = [engine.sentences.source("w1 " * length) for length in (1, 2, 0, 3, 4, 100)]
    targets = [["W1"] * length for length in (9, 1, 5, 8, 2, 1)]
    assert list(_scoring_batches(sources, targets, 2)) == [[5], [0, 3], [4, 1]]


@pytest.mark.parametrize("name", ["decoder.data", "encoder.data", "decoder.onnx"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum"),
        (lambda data: data + b"\n", "size"),
        (lambda data: b"", "size"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
    ],
    ids=["one bit", "longer", "empty", "pointer"],
)
def test_a_damaged_folder_fails_translate_and_check(name, damage, message):
    vb.migrate(RNN.copied_to(Path()), "folder", to="onnx")
    path = Path("folder", name)
    path.write_bytes(damage(path.read_bytes()))
    for use in (vb.Translator, vb.check):
        with pytest.raises(vb.VocabError, match=f"{name}.*{message}"):
            use("folder")


@pytest.mark.parametrize("target", ["onnx", "transformers"])
def test_a_folder_has_no_path_and_no_word_without_an_id(target):
    def add_paths(parts):
        paths = dict.fromkeys(["src_subword_model", "tgt_subword_model"], "/home/clinic/bpe.codes")
        parts["opt"].update(transforms=["bpe", "normalize"], **paths)

    model = edited(Toy("1.2.0", "transformer"), add_paths)
    rare = [word for word in vb.load(model, "src").counts if word not in vb.load(model, "src")]
    vb.migrate(model, "folder", to=target, tokenizer=None if target == "onnx" else "whitespace")
    written = b"".join(path.read_bytes() for path in Path("folder").rglob("*.*"))
    assert [word for word in ["clinic", *rare[:20]] if word.encode() in written] == []


def test_a_model_that_mixed_its_beam_is_searched_only_at_beam_1():
    translator = vb.Translator(SCORED["0.3.0-cnn"].path)
    [[best]] = translator.translate(["w1"], beam_size=1, max_length=3)
    assert len(best.tokens) <= 3
    for beam_size in (None, 2):  # The old default, 5, is not silently narrowed.
        with pytest.raises(vb.ArgumentError, match="--beam-size 1"):
            translator.translate(["w1"], beam_size=beam_size)
    notes = vb.migrate(SCORED["0.3.0-cnn"].path, "folder", to="onnx")
    assert any("translate folder --beam-size 1" in note.message for note in notes)
    assert vb.verify(SCORED["0.3.0-cnn"].path, "folder", sources=["w1"], max_length=3).ok
