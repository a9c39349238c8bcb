"""`Translator`: how it takes lines, and what it makes of text."""

from pathlib import Path

import pytest

import vocabbridge as vb
from tests.seq2seq.opennmt import editing
from tests.seq2seq.opennmt.scored import SCORED
from tests.seq2seq.opennmt.toys import Toy
from vocabbridge.containers.pickles.views import attributes, entries
from vocabbridge.seq2seq.graphs import recurrent
from vocabbridge.seq2seq.translate.opening import open_model
from vocabbridge.seq2seq.translate.translator import Engine

RNN, COPY, FEATURES = (Toy("2.3.0", name) for name in ("rnn", "copy", "features"))
TRANSFORMER = Toy("3.5.1", "transformer")
# Splits the toys' words where no space parts them.
WORDS = {"tokenizer": r"regex:w\d+|\S", "target_tokenizer": "whitespace"}


def translator_of(toy, **options):
    return vb.Translator(toy.copied_to(Path()), threads=1, **options)


def texts(results):
    return [[result.text for result in best] for best in results]


@pytest.mark.parametrize("toy", [RNN, COPY, TRANSFORMER, Toy("1.2.0", "bridge")], ids=str)
def test_the_batch_size_changes_no_result(toy):
    translator, lines = translator_of(toy), toy.source_lines()
    options = {"n_best": 3, "max_length_ratio": 0.5, "coverage_penalty": "wu", "beta": 0.2}
    alone = [translator.translate([line], **options)[0] for line in lines]
    for size in (7, 100):
        assert texts(translator.translate(iter(lines), batch_size=size, **options)) == texts(alone)


@pytest.mark.parametrize("toy", [RNN, COPY, TRANSFORMER], ids=str)
def test_a_results_score_is_the_sum_of_its_log_probabilities(toy):
    translator, lines = translator_of(toy), toy.source_lines()
    results = translator.translate(lines, length_penalty="none", max_length_ratio=0)
    scores = translator.score(lines, [best.text for (best,) in results])
    assert [len(pair) for pair in scores] == [len(best.tokens) + 1 for (best,) in results]
    assert [*map(sum, scores)] == pytest.approx([best.score for (best,) in results], abs=1e-4)


@pytest.mark.parametrize(
    "options", [{}, {"max_length": 3}, {"coverage_penalty": "wu", "beta": 0.3}], ids=str
)
def test_a_given_line_gets_the_score_that_the_search_gave_it(options):
    engine = Engine(open_model(TRANSFORMER.copied_to(Path()), threads=1))
    source = engine.sentences.source(TRANSFORMER.source_lines()[1])
    decoding = engine.decoding({"n_best": 4, **options})
    for result in engine.translate([source], decoding)[0]:
        found = engine.searched_score(source, result.tokens, decoding)
        assert found == pytest.approx(result.score, abs=1e-5)


@pytest.mark.parametrize("name", ["0.1-rnn", "0.1-brnn_gru", "0.5.0-nofeed"])
def test_a_large_vocabulary_takes_another_way_to_the_same_scores(name, monkeypatch):
    monkeypatch.setattr(recurrent, "_SMALL_VOCABULARY", 0)
    scored = SCORED[name]
    [found] = vb.Translator(scored.path).score([scored.source], [scored.target])
    assert found == pytest.approx(scored.log_probs, abs=1e-4)


def test_empty_lines_keep_their_places():
    translator, line = translator_of(RNN), RNN.source_lines()[0]
    expected = [[""], RNN.translations(5)[:1], [""]]
    assert texts(translator.translate(["", f" {line}\r\n", " \t"])) == expected
    assert [len(pair) for pair in translator.score(["", line], ["W1", ""])] == [0, 1]
    assert translator.translate([]) == []


@pytest.mark.parametrize("toy", [RNN, COPY], ids=str)
def test_a_beam_may_be_wider_than_the_vocabulary(toy):
    [best] = translator_of(toy).translate(["w1 w2"], beam_size=60, n_best=60, max_length=6)
    assert len({result.text for result in best}) == 60


def test_the_fields_lower_casing_applies():
    parts = editing.parts_of(RNN.copied_to(Path()))
    field = attributes(entries(parts["vocab"])["src"])["fields"][0][1]
    field.state = {**attributes(field), "lower": True}
    vb.migrate(editing.saved(parts, "lower.pt"), "folder", to="onnx")
    lines = ["w1 w2 w3 é", "w4 w5"]
    for model, options in [("lower.pt", {}), ("folder", {}), ("folder", WORDS)]:
        found = vb.Translator(model, **options).translate([line.upper() for line in lines])
        assert texts(found) == texts(translator_of(RNN).translate(lines))


def test_a_tokenizer_that_is_given_or_stored_splits_raw_text():
    expected = texts(translator_of(RNN).translate(["w1 w12 é w3"]))
    assert texts(translator_of(RNN).translate(["w1w12éw3"])) != expected
    assert texts(translator_of(RNN, **WORDS).translate(["w1w12éw3"])) == expected
    vb.migrate(RNN.copied_to(Path()), "folder", to="onnx", **WORDS)
    assert texts(vb.Translator("folder").translate(["w1w12éw3"])) == expected


def test_the_targets_tokenizer_joins_the_result():
    [[split]] = translator_of(RNN).translate(["w1 w12 w3"])
    [[joined]] = translator_of(RNN, target_tokenizer="characters").translate(["w1 w12 w3"])
    assert (joined.text, joined.tokens) == (split.text.replace(" ", ""), split.tokens)


def test_each_piece_of_a_word_has_its_features():
    feature = FEATURES.source_lines()[0].split()[0].partition("￨")[2]
    expected = translator_of(FEATURES).translate([f"w1￨{feature} w2￨{feature}"])
    assert translator_of(FEATURES, **WORDS).translate([f"w1w2￨{feature}"]) == expected


@pytest.mark.parametrize(
    ("toy", "lines", "options", "message"),
    [
        (RNN, "w1 w2", {}, "must be a list of str"),
        (RNN, ["w1", ["w2"]], {}, "line 2: a line must be a str"),
        (RNN, ["w1", "w1 " * 5001], {}, "line 2: it has 5,001 tokens.*sentence length limit"),
        (RNN, ["w1"], {"batch_size": 0}, "batch_size must be at least 1"),
        (FEATURES, ["w1|x"], {}, "line 1: 'w1|x' has 0 features"),
        (Toy("2.3.0", "no_attention"), ["w1"], {"replace_unk": True}, "need attention"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named(toy, lines, options, message):
    with pytest.raises(vb.VocabError, match=message):
        translator_of(toy).translate(lines, **options)


def test_sources_and_targets_must_pair_up():
    with pytest.raises(vb.ArgumentError, match="2 sources cannot be paired with 1 target"):
        translator_of(RNN).score(["w1", "w2"], ["W1"])


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("3.0.4-rnn", []),
        ("3.4.3-rel", ["search-differs"]),
        ("0.5.0-bridge", ["search-differs", "batch-size-one"]),
    ],
)
def test_notes_say_where_the_old_release_differed(name, codes):
    assert [note.code for note in vb.Translator(SCORED[name].path).notes] == codes
    assert translator_of(RNN).notes == translator_of(TRANSFORMER).notes == []
