import csv
import gzip
import io
import random
import struct
import warnings

import numpy
import pytest

import vocabbridge as vb
from tests.locations import FIXTURES

TEXT = "the 0.5 -1 2e-1\né 1 2 3\n42 4 5 6\n"
ROWS = {"the": [0.5, -1, 0.2], "é": [1, 2, 3], "42": [4, 5, 6]}
CACHES = FIXTURES / "word-vectors"


def binary(rows, end=b"", count=None):
    records = (word.encode() + b" " + struct.pack("<3f", *row) + end for word, row in rows.items())
    return b"%d 3\n" % (count or len(rows)) + b"".join(records)


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        path = tmp_path / "vectors"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return vb.load_vectors(path, **options)

    return load


def assert_holds(vocab, rows):
    assert vocab.tokens == tuple(rows)
    assert vocab.vectors.dtype == "float32"
    assert vocab.vectors.tolist() == numpy.float32(list(rows.values())).tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.rstrip(),
        "3 3\n" + TEXT.replace("\n", " \n"),
        "\ufeff3 3\r\n" + TEXT.replace("\n", "\r\n"),
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r"),
        "\n" + TEXT.replace("\n", "\n\n"),
        TEXT.replace(" ", "\t"),
        TEXT.replace(" ", "  "),
        "the\t0.5 -1 2e-1\né\t1 2 3\n42\t4 5 6\n",
        gzip.compress(TEXT.encode(), mtime=0),
        binary(ROWS),
        binary(ROWS, b"\n"),
        gzip.compress(binary(ROWS), mtime=0),
    ],
)
def test_layouts(load, content):
    assert_holds(load(content), ROWS)
    assert_holds(load(content, only=["42", "absent", "the"]), {w: ROWS[w] for w in ("the", "42")})
    assert load(content, only=[]).vectors.shape == (0, 3)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding(load, encoding):
    assert_holds(load(f"3 3\n{TEXT}".encode(encoding), encoding=encoding), ROWS)


def test_the_wrong_encoding_is_named(load):
    assert load(TEXT.encode() + b"cut\xc3 1 2 3\n").tokens == tuple(ROWS)
    with pytest.raises(vb.VocabError, match=r"1 word.*--encoding"):
        load(TEXT.encode("latin-1"))
    with pytest.raises(vb.VocabError, match="--encoding"):
        load(TEXT.encode("utf-16"))


@pytest.mark.parametrize("only", [None, [".", "at", ". . .", "at name@domain.com", " ", "\xa0"]])
def test_tokens_with_spaces(load, only):
    rows = {". . .": [1, 2], ".": [3, 4], "at name@domain.com": [5, 6], " ": [7, 8], "\xa0": [9, 0]}
    text = "".join(f"{word} {x} {y}\n" for word, (x, y) in rows.items())
    assert_holds(load(text, only=only), rows)


def test_a_token_that_ends_in_a_number_needs_the_width(load):
    text = "a 1 2\nroute 66 3 4\n"
    with pytest.raises(vb.VocabError, match=r"(?s)line 2 ends in 3 numbers.*dim=2"):
        load(text)
    assert_holds(load(text, dim=2), {"a": [1, 2], "route 66": [3, 4]})


def test_vectors_of_one_number_keep_their_first_row(load):
    assert_holds(load("a 1\nb 2\n"), {"a": [1], "b": [2]})
    assert_holds(load("7 3\nb 2\n"), {"7": [3], "b": [2]})
    assert_holds(load("1 1\nb 2\n"), {"b": [2]})


def test_rows_that_are_not_asked_for_are_not_parsed(load):
    assert_holds(load("a 1 2\nb x y\nc 3 4\n", only=["c"]), {"c": [3, 4]})


def test_the_fallback_spellings_are_loaded_too(load):
    assert load(TEXT, only=vb.Vocab(["The", "É"]), fallback=str.lower).tokens == ("the", "é")


@pytest.mark.parametrize(("duplicates", "row"), [(None, [1, 2]), ("last", [5, 6])])
def test_duplicates(load, duplicates, row):
    with pytest.warns(UserWarning, match="several rows for 1 word"):
        vocab = load("a 1 2\nb 3 4\na 5 6\n", duplicates=duplicates)
    assert_holds(vocab, {"a": row, "b": [3, 4]})


def test_fewer_rows_than_the_header_says(load):
    with pytest.raises(vb.VocabError, match="promises 9 rows, and it has 3"):
        load("9 3\n" + TEXT)
    with pytest.warns(UserWarning, match="promises 9 rows, and it has 3"):
        assert_holds(load("9 3\n" + TEXT, accept=["vector-count"]), ROWS)


def test_more_rows_than_one_batch_or_buffer(load):
    rows = {f"w{n}": [n, -n, 0.5] for n in range(70_000)}
    assert_holds(load(binary(rows)), rows)
    assert_holds(load("".join(f"w{n} {n} {-n} .5\n" for n in range(len(rows)))), rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2 3\n\nb 1 2\n", "line 3 ends in 2 numbers, but line 1 has 3"),
        ("2 3\na 1 2\nb 1 2 3\n", "line 2 ends in 2 numbers, but the header says 3"),
        ("a 1 2 3\nb 1  2\n", "line 2 has 2 numbers"),
        ("a 1 2 3\nb 1 x 3\n", "line 2 has 'x'"),
        ("a|1|2|3\n", "spaces or tabs"),
        ("0.25\t0.5\t1.5\n-0.75\t0.5\t1.5\n", "no words"),
        ("a,0.5,1.5\nb,0.5,1.5\nc,d,0.5,1.5\n", "line 3 has 'd'"),
        ("\n", "no vectors"),
        ("1 999999999999\n", "vector width limit"),
        (binary(ROWS)[:-1], "cut off or damaged at row 3"),
        (binary(ROWS, count=2), "goes on after"),
        (binary(ROWS, count=10**12), "tokens limit"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-9], "cut off"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "fastText model"),
        (b"\x80\x02]q\x00.", "not a vector file"),
    ],
)
def test_refusals_name_the_file(load, content, message):
    with pytest.raises(vb.VocabError, match=f"(?s)vectors: .*{message}"):
        load(content)


def test_an_endless_line_is_refused(load):
    with pytest.raises(vb.VocabError, match="row length limit"):
        load(b"a" * 5_000_000)


@pytest.mark.parametrize("options", [{"only": "the"}, {"duplicates": "all"}, {"dim": 0}])
def test_bad_arguments(load, options):
    with pytest.raises(vb.VocabError):
        load(TEXT, **options)


@pytest.mark.parametrize("name", ["torchtext.pt", "gluonnlp.npz", "gensim.bin", "gensim.txt"])
def test_files_that_the_libraries_wrote(name):
    source = vb.load_vectors(CACHES / "glove.txt")
    loaded = vb.load_vectors(CACHES / name)
    assert source.with_vectors(loaded).vectors.tolist() == source.vectors.tolist()
    rows = dict(zip(source, source.vectors))
    some = vb.load_vectors(CACHES / name, only=["中文", "cat"])
    assert_holds(some, {word: rows[word] for word in ("cat", "中文")})
    assert loaded.unk_id == (0 if name == "gluonnlp.npz" else None)


def test_a_cache_larger_than_one_block(tmp_path):
    vectors = numpy.arange(3000 * 1000, dtype="float32").reshape(3000, 1000)
    numpy.savez(tmp_path / "big.npz", idx_to_token=list(map(str, range(3000))), idx_to_vec=vectors)
    rows = [0, 1047, 1048, 1049, 2999]
    loaded = vb.load_vectors(tmp_path / "big.npz", only=map(str, rows))
    assert (loaded.vectors == vectors[rows]).all()


@pytest.mark.parametrize("name", ["torchtext.pt", "gluonnlp.npz", "gensim.bin", "gensim.txt"])
def test_a_damaged_file_gives_a_result_or_a_vocab_error(load, name):
    original, generator = (CACHES / name).read_bytes(), random.Random(0)
    refused = 0
    for _ in range(100):
        data = bytearray(original)
        data[generator.randrange(len(data))] = generator.randrange(256)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                load(data[: generator.choice([len(data), generator.randrange(len(data))])])
            except vb.VocabError:
                refused += 1
    assert refused


@pytest.mark.filterwarnings("error")
def test_quotes_in_the_words_of_glove_stay(load):
    words = ["the", ",", '"', '""""', '"a"', "1,000"]
    assert list(load("".join(f"{word} 0.5 1.5\n" for word in words))) == words


def test_convert_reads_vectors_in_the_encoding_given(cli, tmp_path):
    (tmp_path / "words").write_bytes("é\nthe\n".encode("latin-1"))
    (tmp_path / "vectors").write_bytes(TEXT.encode("latin-1"))
    flags = ["--vectors", tmp_path / "vectors", "--encoding", "latin-1"]
    cli("convert", tmp_path / "words", tmp_path / "out.safetensors", *flags)
    assert vb.load(tmp_path / "out.safetensors").vectors[0].tolist() == ROWS["é"]


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_a_first_vector_that_counts_up_is_no_header(load, separator):
    rows = "a 0 1\nb 0.5 0.5\n".replace(" ", separator)
    assert load(rows).vectors.tolist() == [[0, 1], [0.5, 0.5]]
    assert list(load(rows.replace("a", "word"))) == ["b"]


def test_decimal_commas_between_spaces_do_not_separate(load):
    with pytest.raises(vb.VocabError, match="not a word followed by numbers"):
        load("a 0,1 -0,2\nb 0,3 -0,4\n")


@pytest.mark.parametrize("word", ["route 66", "web 2.0", "\ufeffthe", "a\rb", "New  York", "nan"])
def test_load_finds_the_same_words(load, tmp_path, word):
    text = f"3 3\nthe 0.1 0.2 0.3\n{word} 0.4 0.5 0.6\nsat\t0.7\t0.8\t0.9\n"
    assert load(text).tokens == vb.load(tmp_path / "vectors").tokens == ("the", word, "sat")


def test_a_number_too_many_is_no_part_of_the_word(load, tmp_path):
    with pytest.raises(vb.VocabError, match="line 3 ends in 4 numbers"):
        load("2 3\nthe 0.1 0.2 0.3\ncat 0.25 0.4 0.5 0.6\n")
    with pytest.raises(vb.VocabError, match="line 3 ends in 4 numbers"):
        vb.load(tmp_path / "vectors")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL])
@pytest.mark.parametrize("delimiter", ",;\t ")
@pytest.mark.parametrize("header", [[], [["word", "x", "y"]]])
@pytest.mark.parametrize("step", [1, -1])
def test_what_the_csv_module_writes(load, quoting, delimiter, header, step):
    words = ["the", ",", '"', "New York", ";", "a\tb", "1,000", "\n", "two\n\nlines"][::step]
    rows = {word: [place + 0.5, -0.25] for place, word in enumerate(words)}
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([*header, *([word, *row] for word, row in rows.items())])
    assert_holds(load(text.getvalue()), rows)


@pytest.mark.filterwarnings("error")
def test_a_late_bare_quote_shows_that_the_earlier_ones_are_words(load):
    words = ["the", "a", '""""', "cat", '"']
    assert list(load("".join(f"{word} 0.5 1.5\n" for word in words))) == words


@pytest.mark.parametrize("style", [".5g", ".6f", ".9g", ".17g", ".30f", ".18e"])
def test_every_number_is_rounded_as_python_rounds_it(load, style):
    generator = random.Random(0)
    fields = [f"{generator.gauss(0, 0.5):{style}}" for _ in range(20_000)]
    low = numpy.float32([generator.random() for _ in range(300)])
    halfway = (low.astype("f8") + numpy.nextafter(low, numpy.float32(2))) / 2
    odd = ["-0.0", "7", "12.5", "-.5", "1.", "+0.5", "1.5e-05", "-inf", "0." + "0" * 23 + "1"]
    for field in [*odd, *(f"{value:.{generator.randrange(15, 25)}f}" for value in halfway)]:
        fields[generator.randrange(len(fields))] = field
    text = "".join(f"w{n} {' '.join(fields[n : n + 10])}\n" for n in range(0, len(fields), 10))
    assert load(text).vectors.tobytes() == numpy.float32(list(map(float, fields))).tobytes()


@pytest.mark.parametrize(
    "field", ["0.5x", "0.-5", "0.5.5", "-", "0.12345678:", "0.é", "1_0", "0x10", ""]
)
def test_one_bad_number_among_many_is_found(load, field):
    row = " 0.25" * 20
    with pytest.raises(vb.VocabError, match="line 2 has"):
        load(f"a 0.5{row}\nb {field}{row}\n")
