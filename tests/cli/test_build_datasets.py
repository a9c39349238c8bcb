"""`build` on labelled data, and fitted to a model."""

import csv
import gzip
import io
import json
from collections import Counter
from pathlib import Path

import numpy
import pytest

import vocabbridge as vb

ROWS = [
    ("the kettle is warm , really", "yes"),
    ('"so" she said; the lamp\nis dim', "yes"),
    ("the door sticks", "no"),
    ("a cold kettle", "no"),
]
COUNTS = Counter(word for text, _ in ROWS for word in text.split())
CONLL = '-DOCSTART- -X- O\n\nEU NNP B-ORG\nsays VBZ O\n" " O\n\n# # O\nsays VBZ O\n'
CONLL_U = "# text = del\n1-2\tdel" + "\t_" * 8 + "\n"
CONLL_U += "".join(f"{n}\t{w}\t{w}\tADP\t_\t_\t0\tcase\t_\t_\n" for n, w in enumerate("abb", 1))


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def build(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(content, *flags, like="torchtext-classic", name="input"):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        Path("out.json").unlink(missing_ok=True)
        result = cli("build", name, "out.json", "--like", like, *flags)
        result.vocab = vb.load("out.json") if Path("out.json").exists() else None
        return result

    return run


@pytest.mark.parametrize("delimiter", ",\t;|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    ("header", "column"), [([], "1"), ([("review", "label")], "1"), ([("Review", "y")], "review")]
)
def test_only_the_named_column_is_counted(build, delimiter, quoting, header, column):
    text = written([*header, *ROWS], delimiter=delimiter, quoting=quoting)
    assert build(text, "--text-column", column).vocab.counts == COUNTS
    refused = build(text)
    assert (refused.vocab, refused.stderr.count("--text-column")) == (None, 2)


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (json_lines({"label": label, "review": text} for text, label in ROWS), "review"),
        (json_lines({"label": label, "review": text} for text, label in ROWS), "2"),
        (json_lines({"pair": {"en": text, "de": "x"}} for text, _ in ROWS), "pair.en"),
        (json_lines({"tokens": text.split()} for text, _ in ROWS), "tokens"),
        (json_lines(ROWS), "1"),
        (json.dumps([{"y": y, "review": text} for text, y in ROWS]), "review"),
        (json.dumps([{"y": y, "review": text} for text, y in ROWS], indent=2), "review"),
        ("".join(f"__label__{y} __label__x {' '.join(text.split())}\n" for text, y in ROWS), "2"),
        ("".join(f"__label__{y} , {' '.join(text.split())}\n" for text, y in ROWS), "2"),
        ("\ufeff" + written([("text", "y"), *ROWS]) + ",\r\n\r\n", "text"),
        (written([("text", "y"), *ROWS[:2]]) + "\ufeff" + written([("text", "y"), *ROWS[2:]]), "1"),
        ("Reviews of 2019\n" + written([("text", "y"), *ROWS]), "text"),
        (written([("", 0, 1), *((n, *row) for n, row in enumerate(ROWS))]), "2"),
        (written([("Satz", "Note"), *((text, n) for n, (text, _) in enumerate(ROWS))]), "1"),
        (written([["text"], *([text] for text, _ in ROWS)]), "text"),
        ("".join(f"{y} ||| {' '.join(text.split())}\n" for text, y in ROWS), "2"),
        (gzip.compress(written(ROWS).encode(), mtime=0), "1"),
    ],
    ids=lambda value: ascii(value[:16]),
)
def test_datasets_as_they_are_saved(build, content, column):
    assert build(content, "--text-column", column).vocab.counts == COUNTS
    assert "--text-column" in build(content, name="input.csv").stderr


def test_several_columns_with_a_tokenizer(build):
    text = written([("a", "b", "label"), ("Go, now!", "Now", 1)])
    flags = ["--text-column", "a", "--text-column", "b", "--tokenizer", r"regex:\w+", "--lower"]
    assert build(text, *flags).vocab.counts == {"go": 1, "now": 2}


@pytest.mark.parametrize("above", [0, 5000])
def test_bare_quotes_in_a_tsv_are_text(build, above):
    texts = ["plain words here"] * above + [
        '"never closed',
        "between them",
        'closed"',
        '"hi" he said',
    ]
    counts = build("".join(f"{text}\t1\n" for text in texts), "--text-column", 1).vocab.counts
    assert counts == Counter(" ".join(texts).split())


def test_a_cell_may_be_a_whole_document(build):
    text = written([("text", "label"), ("word " * 100_000, 1), ("word", 0)])
    assert build(text, "--text-column", "text").vocab.counts == {"word": 100_001}


@pytest.mark.parametrize(
    ("text", "column", "counts"),
    [
        (CONLL, 1, {"EU": 1, "says": 2, '"': 1, "#": 1}),
        (CONLL.replace(" ", "\t"), 3, {"B-ORG": 1, "O": 4}),
        (CONLL_U, 2, {"a": 1, "b": 2}),
    ],
)
def test_conll(build, text, column, counts):
    assert "CoNLL" in build(text).stderr
    assert build(text, "--text-column", column).vocab.counts == counts


@pytest.mark.parametrize(
    "text",
    [
        "the cat\tsat down\na dog ran\nand then, it rained\n",
        "well, the cat sat\nyes, a dog ran\nno, it rained\n" * 5,
        "the cat , a dog .\nthe dog , a cat .\na cow , the hen .\n",
        "it cost 1,000 pounds\nwe saw 2,500 birds\nonly 3,100 came\n",
        "\tthe cat sat\n\ta dog ran\n\tit rained\n",
        "THE CAT SAT\nA DOG RAN\nIT RAINED HARD\n",
        "1 5 2 8\n3 1 4 4\n" * 10,
        "2 cats sat down\n3 dogs ran off\n",
    ],
)
def test_plain_text_with_tabs_or_commas_is_plain_text(build, text):
    assert build(text).vocab.counts == Counter(text.split())


@pytest.mark.parametrize(
    "text",
    [
        "很好\t1\n不好\t0\n还行\t1\n太差\t0\n",
        "the cat sat,1\na dog ran,0\n",
        "1 a warm film\n0 far too long\n" * 5,
        "".join(f"0 film number {n} is dull\n" for n in range(50)),
        "LOC:city where is it ?\nHUM:ind who is it ?\n" * 5,
        "".join(f"{'很好看' * 6}{chr(0x4E00 + n)}\t{n % 5 + 1}\n" for n in range(20)),
        "text,label\n很好,1\n不好,2\n还行,1\n",
        "".join(f"{n % 2},well{', yes' * (n % 3)} it is\n" for n in range(20)),
        "the cat sat\tdie Katze sass\na dog ran\tein Hund lief\nit rains\tes regnet\n",
    ],
)
def test_labels_and_other_columns_are_never_counted_by_default(build, text):
    result = build(text)
    assert (result.vocab, "--text-column" in result.stderr) == (None, True)
    assert build(text, "--from", "text").vocab.counts == Counter(text.split())


def test_with_a_tokenizer_lines_are_not_counts(build):
    result = build("route 66\napollo 13\ncatch 22\n", "--tokenizer", "whitespace")
    assert set(result.vocab.counts.values()) == {1}


def test_a_first_row_that_may_be_a_header(build):
    text = written([("Frage", "Antwort"), ("wie geht es", "sehr gut"), ("wer da", "ich bin es")])
    assert "may be a header" in build(text, "--text-column", 1).stderr
    assert "Frage" not in build(text, "--text-column", 1, "--skip-lines", 1).vocab
    assert "Frage" in build(text, "--text-column", 1, "--from", "text").vocab


@pytest.mark.parametrize(
    ("text", "column", "said"),
    [
        ("text,y\na b,1\n", "tweet", "no column 'tweet'"),
        ("text,y\na b,1\n", "0", "no column '0'"),
        ("text,y\na b,1\n", "3", "no column '3'"),
        ('[{"text": "a b"}, {"other": "c"}]', "text", "record 2 has no text"),
        ('[{"text": "a b"},\n{"text": ', "text", "it is not JSON"),
        ("__label__a b c\n" * 20 + "d e\n", "2", "line 21 has 1"),
        ("text,text\na b,c\n", "text", "several columns"),
        ("text,y\na b,1\nc, d,0\ne,1\n", "text", "line 3 has 3"),
        ('y,text\n1,a b\n0,"c d\n1,e\n', "text", "line 3 is not valid CSV"),
        ('{"text": "a"}\n{"text": "b"}\n{"other": "c"}\n', "text", "line 3 has no text"),
        ('{"text": "a"}\n{"text": "b"}\n{"text": "c\n', "text", "line 3 is not JSON"),
    ],
)
def test_a_column_that_cannot_be_read(build, text, column, said):
    result = build(text, "--text-column", column)
    assert (result.vocab, said in result.stderr) == (None, True)


@pytest.mark.parametrize("text", ["a dog ran off\nit rained\n", written(ROWS), CONLL])
@pytest.mark.parametrize("flags", [[], ["--force"]])
def test_a_forgotten_output_replaces_no_corpus(cli, tmp_path, text, flags):
    train, valid = tmp_path / "train.txt", tmp_path / "valid.txt"
    train.write_text("the cat sat\n")
    valid.write_bytes(text.encode())
    result = cli("build", train, valid, "--like", "torchtext", *flags)
    assert (result.returncode, "--force" in result.stderr) == (2, False)
    assert valid.read_bytes() == text.encode()


@pytest.mark.parametrize("format", ["lines", "counts", "fairseq", "dict", "vocabbridge"])
def test_force_still_replaces_an_earlier_output(cli, tmp_path, format):
    (tmp_path / "train").write_text("the cat sat on the mat\n")
    words = ["build", tmp_path / "train", tmp_path / "out", "--like", "fairseq", "--to", format]
    assert [cli(*words, "--force").returncode for _ in range(2)] == [0, 0]


ZIPF = {f"w{rank}": 1500 // rank for rank in range(1, 1235)}


def fitted(build, rows, *flags, like="torchtext-classic"):
    shapes = {"embedding.weight": rows, "pos_embedding.weight": 100, "fc.weight": 2}
    numpy.savez("model.npz", **{name: numpy.zeros((size, 4)) for name, size in shapes.items()})
    return build(json.dumps(ZIPF), "--fit", "model.npz", *flags, like=like)


@pytest.mark.parametrize(
    ("like", "options"),
    [
        ("torchtext-classic", {"min_freq": 1}),
        ("torchtext-classic", {"min_freq": 7}),
        ("torchtext-classic", {"max_size": 1000}),
        ("torchtext-classic", {"max_size": 998}),
        ("torchtext", {"max_size": 512}),
        ("gluonnlp", {"min_freq": 4}),
        ("fairseq", {"max_size": 900}),
    ],
)
def test_fit_finds_the_options(build, like, options):
    lost = vb.build(ZIPF, like=like, **options)
    result = fitted(build, len(lost), like=like)
    ((name, value),) = options.items()
    assert result.vocab == lost
    assert f"--{name.replace('_', '-')} {value} gives" in result.stderr


def test_fit_does_not_cut_to_any_size(build):
    result = fitted(build, 637)
    assert (result.returncode, result.vocab) == (2, None)
    assert "--min-freq 2 gives 752, --min-freq 3 gives 502" in result.stderr
    assert "--min-freq 1 gives 1,236." in fitted(build, 2002).stderr
    assert fitted(build, 752, "--min-freq", 3).vocab is None
    assert fitted(build, 552).vocab is None


def test_fit_takes_a_minimum_count_before_another_tables_round_size(build):
    numpy.savez("m.npz", src_embedding=numpy.zeros((902, 4)), trg_embedding=numpy.zeros((752, 4)))
    for flags in ([], ["--max-size", 25000]):
        result = build(json.dumps(ZIPF), "--fit", "m.npz", *flags)
        assert (len(result.vocab), "Any large text" in result.stderr) == (752, False)


@pytest.mark.parametrize(
    "text",
    [
        "label,text\n0,good film\n1,bad film\n2,so so\n",
        ",text,label\n0,good,pos\n1,bad,neg\n2,dull,neg\n",
        "surname,country\n" + "".join(f"{chr(0x100 + n)}ski,PL\n" for n in range(100)),
    ],
)
def test_a_dataset_is_no_vocabulary(cli, tmp_path, text):
    (tmp_path / "data.csv").write_bytes(text.encode())
    result = cli("convert", tmp_path / "data.csv", tmp_path / "out.json")
    assert (result.returncode, "--columns" in result.stderr) == (2, True)


def test_fit_refuses_where_fillers_hide_the_minimum_count(build):
    result = fitted(build, 512, "--pad-to-multiple", 256)
    assert (result.vocab, "several vocabularies" in result.stderr) == (None, True)
