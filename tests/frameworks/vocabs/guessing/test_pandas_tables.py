"""Tables that the real pandas writes."""

import numpy
import pandas
import pytest

import vocabbridge as vb

ENVIRONMENTS = ["programs"]

TOKENS = ["<pad>", "<unk>", "the", ",", '"', "New York", "null", "1984", "1,000", "word", "0", "\n"]
TOKENS += [f"w{number}" for number in range(30)]
IDS = dict(sorted((token, index) for index, token in enumerate(TOKENS)))
COUNTS = {token: 5000 // (index + 1) for index, token in enumerate(TOKENS)}
FULL = pandas.DataFrame({"word": TOKENS, "pos": "NN", "count": COUNTS.values(), "share": 0.25})

# Each frame, and whether it can do without its index
FRAMES = {
    "pairs": (pandas.DataFrame(IDS.items()), True),
    "reversed pairs": (pandas.DataFrame(enumerate(TOKENS)), True),
    "counted pairs": (pandas.DataFrame(COUNTS.items()), True),
    "named pairs": (pandas.DataFrame(IDS.items(), columns=["token", "id"]), True),
    "float ids": (pandas.DataFrame({"word": IDS.keys(), "idx": map(float, IDS.values())}), True),
    "extra columns": (FULL, True),
    "sorted": (FULL.sort_values("word"), False),
    "sorted, with its ids": (FULL.reset_index().sort_values("word"), True),
    "series of ids": (pandas.Series(IDS), False),
    "series of counts": (pandas.Series(COUNTS), False),
    "series of tokens": (pandas.Series(TOKENS), False),
    "named series": (pandas.Series(TOKENS, name="token"), False),
    "reset series": (pandas.Series(IDS).reset_index(), True),
    "from a dict": (pandas.DataFrame.from_dict(IDS, orient="index", columns=["id"]), False),
}


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_is_right_and_gets_no_warning(name, separator, load_text):
    frame, needs_no_index = FRAMES[name]
    for index in {True, not needs_no_index}:
        bundle = load_text(frame.to_csv(sep=separator, index=index))
        assert list(bundle["vocab"]) == TOKENS
        assert [note for note in bundle.notes if note.level == "warning"] == []


@pytest.mark.parametrize("name", [None, "word"])
def test_one_column(name, load_text):
    text = pandas.Series(TOKENS, name=name).to_csv(index=False)
    assert list(load_text(text)["vocab"]) == TOKENS


def test_value_counts_are_built_from(cli, tmp_path):
    words = pandas.Series([t for t, n in COUNTS.items() for _ in range(n)], name="word")
    words.value_counts().to_csv(tmp_path / "counts.csv")
    cli("build", tmp_path / "counts.csv", tmp_path / "out.json", "--like", "torchtext")
    assert vb.load(tmp_path / "out.json").counts == COUNTS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{"sep": " "}, {"sep": "\t"}, {}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("columns", [None, ["x", "y", "z"]])
def test_vectors(options, header, columns, tmp_path):
    words = TOKENS
    vectors = numpy.random.default_rng(0).random((len(words), 3), "float32")
    frame = pandas.DataFrame(vectors, words, columns)
    saved = [frame, frame.reset_index()] if header else [frame]
    for table in saved:
        table.to_csv(tmp_path / "vectors", header=header, **options)
        loaded = vb.load_vectors(tmp_path / "vectors")
        assert (list(loaded), loaded.vectors.tolist()) == (words, vectors.tolist())


@pytest.mark.parametrize(
    "series",
    [
        pandas.Series(IDS, dtype="Int64"),
        pandas.Series(IDS, dtype="Float64"),
        pandas.Series(IDS, dtype=float),
        pandas.Series(IDS, dtype="category"),
        pandas.Series(TOKENS, dtype="category"),
        pandas.Series(range(len(TOKENS)), pandas.CategoricalIndex(TOKENS)),
    ],
)
def test_a_pickled_series_of_any_dtype(series, load_pickled):
    assert list(load_pickled(series)["vocab"]) == TOKENS


@pytest.mark.parametrize("dtype", ["Int64", float, "category"])
def test_a_pickled_series_with_a_missing_id_is_refused(dtype, load_pickled):
    with pytest.raises(vb.VocabError, match="no Series of tokens and ids"):
        load_pickled(pandas.Series({**IDS, "the": None}, dtype=dtype))
