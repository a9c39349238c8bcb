"""Tables as programs, spreadsheets and people write them."""

import csv
import io
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vocabbridge as vb
from tests.note_cases.text_input import DOUBTFUL
from vocabbridge.core.notes import readings_in

WORDS = ["<pad>", "<unk>", "the", "word", "New York", "1984", "é", *(f"w{n}" for n in range(20))]
AWKWARD = [*WORDS, ",", '"', "1,000", ";", "a\tb", "\n", '"quoted"', "'s", "|", "x=1"]


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def typed(row, tokens=WORDS):
    return "".join(row.format(t=t, i=i, c=9000 // (i + 1)) + "\n" for i, t in enumerate(tokens))


def warnings(bundle):
    return {note.code: note.message for note in bundle.notes if note.level == "warning"}


def outcome(bundle):
    return list(bundle["vocab"]), warnings(bundle)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL])
@pytest.mark.parametrize("delimiter", ",;\t ")
@pytest.mark.parametrize("header", [[], [("token", "id")]])
@pytest.mark.parametrize("step", [1, -1])
def test_what_the_csv_module_writes(quoting, delimiter, header, step, load_text):
    rows = [row[::step] for row in (*header, *((t, i) for i, t in enumerate(AWKWARD)))]
    text = written(rows, delimiter=delimiter, quoting=quoting)
    assert outcome(load_text(text)) == (AWKWARD, {})


def test_the_csv_module_on_windows(load_text):
    text = written(enumerate(AWKWARD)).replace("\n", "\r\n")
    assert outcome(load_text(text)) == (AWKWARD, {})


@settings(max_examples=60)
@given(
    st.lists(st.text("ab\"',;\t 1", min_size=1, max_size=4), unique=True), st.sampled_from(",;\t")
)
def test_any_tokens_under_a_header(tmp_path_factory, odd, delimiter):
    path = tmp_path_factory.getbasetemp() / "table"
    tokens = ["<unk>", *odd]
    path.write_bytes(written([("id", "token"), *enumerate(tokens)], delimiter=delimiter).encode())
    assert list(vb.load_all(path)["vocab"]) == tokens


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_table_of_one_column(quoting, load_text):
    text = written(([token] for token in AWKWARD), quoting=quoting)
    assert outcome(load_text(text)) == (AWKWARD, {})
    assert '""""' in load_text(text, format="lines")["vocab"]


def test_the_empty_token_of_keras_in_one_column(load_text):
    tokens = ["", "[UNK]", "the"]
    assert list(load_text(written([token] for token in tokens))["vocab"]) == tokens


PUNCTUATION = [
    '"',
    '."',
    '""',
    '"""',
    '""""',
    "''",
    "'s",
    '"a"',
    ",",
    ";",
    ":",
    "1,000",
    '","',
    "=",
]


@pytest.mark.parametrize("row", ["{t}", "{t}\t{i}", "{t} {i}", "{i}\t{t}", "{t},{i}", "{t}: {i}"])
def test_real_quotes_and_punctuation_stay(row, load_text):
    tokens = [*WORDS, *PUNCTUATION]
    assert outcome(load_text(typed(row, tokens))) == (tokens, {})


@pytest.mark.parametrize("row", ["{t}", "{t}\t{i}", "{t},{i}", "{i},{t}"])
def test_two_tokens_with_a_quote_do_not_swallow_the_rows_between(row, load_text):
    tokens = [*WORDS, '"so', "it", 'goes"']
    assert outcome(load_text(typed(row, tokens))) == (tokens, {})


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{t},{i}.0"),
        ("", "{t},{i},,"),
        ("", "{i}, {t}"),
        ("", "{i}. {t}"),
        *(("", f"{{t}}{mark}{{i}}") for mark in ("=", " = ", "|", " -> ", " ||| ", "\u3000")),
        ("", "{i} : {t}"),
        ("Token ID;Word;Frequency\n", "{i};{t};{c}"),
        ("id,pos,word,share\n", "{i},NN,{t},0.{c}"),
        ("index,word,id\n", "{c},{t},{i}"),
        ("word\tid\tshare\tcumulative\n", "{t}\t{i}\t0.5\t0.{c}"),
        ("word,pos\n", "{t},NN"),
        ("word Anzahl id\n", "{t} {c} {i}"),
        ("token | id\n", "{t} | {i}"),
        ("Vocabulary of 2019,,\n,,\nid,word,count\n", "{i},{t},{c}"),
        ("sep=;\nword;id\n", "{t};{i}"),
        ("# made in 2019\n\nword id\n", "{t} {i}"),
        ("0,1\n", "{t},{i}"),
        ("0,1\n", "{i},{t}"),
        (",0\n", "{t},{c}"),
        ("index,0\n", "{t},{i}"),
        (",0,1\n", "{i},{t},{c}"),
    ],
)
def test_layouts_that_need_no_word(header, row, load_text):
    assert outcome(load_text(header + typed(row))) == (WORDS, {})


@pytest.mark.parametrize("mark", ",.' \xa0")
def test_thousands_as_a_spreadsheet_shows_them(mark, load_text):
    counts = {"<unk>": 1234567, "a": 3500, "b": 12, "c": 1}
    text = "".join(f"{t}\t{c:,}\n".replace(",", mark) for t, c in counts.items())
    assert load_text(text)["vocab"].counts == counts


def test_a_decimal_comma_and_a_missing_count(load_text):
    vocab = load_text("word;id;freq\n<pad>;0;\na;1;0,125\nb;2;0,5\n")["vocab"]
    assert vocab.counts == {"a": 0.125, "b": 0.5}


NUMERALS = [str(n * 7 % 30) for n in range(30)]


@pytest.mark.parametrize(
    ("header", "row"), [("id\ttoken\n", "{i}\t{t}"), ("token,id\n", "{t},{i}"), ("", "{t} {i}")]
)
def test_numeric_tokens(header, row, load_text):
    assert outcome(load_text(header + typed(row, NUMERALS))) == (NUMERALS, {})


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("0,1\n1,2\na,3\nb,4\n", [None, "0", "1", "a", "b"]),
        (",0\n[UNK],1\na,2\n", ["", "[UNK]", "a"]),
    ],
)
def test_a_first_row_that_only_looks_like_the_header_of_pandas(text, tokens, load_text):
    assert outcome(load_text(text)) == (tokens, {})


@pytest.mark.parametrize(
    ("text", "hint", "options"),
    [
        (typed("{i}\t{t}\tNN"), "--columns=id,token,-", {"columns": ["id", "token", "-"]}),
        (typed("{t},{c},{c},{i}"), "--columns", {"columns": ["token", "count", "-", "id"]}),
        ("Words\n\n(all)\n" + typed("{t},{i}"), "--skip-lines 3", {"skip_lines": 3}),
        ("Made in May\n" + typed("{t}"), "--skip-lines 1", {"skip_lines": 1}),
        ("Mai\n2019\n" + typed("{t}"), "--skip-lines 2", {"skip_lines": 2}),
        (typed("{t},,"), "--columns", {"columns": ["token", "-", "-"]}),
        (typed("{t}\tNN"), "--columns", {"columns": ["token", "-"]}),
        (typed("{t}={c}"), "--columns", {"columns": ["token", "count"]}),
    ],
)
def test_an_error_names_the_option_that_settles_it(text, hint, options, load_text):
    with pytest.raises(vb.VocabError, match=hint):
        load_text(text)
    assert outcome(load_text(text, **options)) == (WORDS, {})


@pytest.mark.parametrize(("code", "text"), DOUBTFUL, ids=lambda value: ascii(value[:20]))
def test_a_doubt_is_refused_and_each_reading_that_it_lists_works(code, text, cli, tmp_path):
    source = tmp_path / "file"
    source.write_bytes(text.encode())
    with pytest.raises(vb.VocabError) as refusal:
        vb.load(source)
    (note,) = refusal.value.notes
    assert note.code == code
    assert readings_in(note.message)
    for flags in readings_in(note.message):
        result = cli("convert", source, tmp_path / "out.json", "--force", *flags.split())
        assert (result.returncode, "warning" in result.stderr) == (0, False)


@pytest.mark.parametrize(
    ("text", "more"),
    [
        (typed("{t}") + "\ufeffmore\n", ["more"]),
        (typed("{t}\t{i}") + "\ufeffmore\t27\n", ["more"]),
        (typed("{t}") + "\ufeffthe\n\ufeff\n", ["\ufeffthe", "\ufeff"]),
        (typed("{t}") + " the\n  \nlast\n", [" the", "  ", "last"]),
        (typed("{t}") + " \n\t\n", []),
        (typed("{t} "), []),
        (typed("\t{t}"), []),
        (typed("{t}\n"), []),
        (
            typed("{t},{i}") + "said,,27\nUS$5,000,28\nu.s.,inc,29\n",
            ["said,", "US$5,000", "u.s.,inc"],
        ),
        (typed("{t},{i}") + f"Total,{sum(range(len(WORDS)))}\n", []),
        ("Wort;Nummer\n" + typed("{t};{i}"), []),
    ],
)
def test_one_plain_reading_is_taken_in_silence(text, more, load_text):
    assert outcome(load_text(text)) == (WORDS + more, {})


@pytest.mark.parametrize(("delimiter", "end"), [("|", "\n"), (",", " \n"), ("\t", "  \n")])
@pytest.mark.parametrize("header", [[], [("token", "id")]])
def test_csv_with_bars_or_with_spaces_at_the_ends(delimiter, end, header, load_text):
    tokens = [*WORDS, '"', "|", "a,b"]
    rows = [*header, *((token, index) for index, token in enumerate(tokens))]
    quoting = csv.QUOTE_MINIMAL if delimiter == "|" else csv.QUOTE_ALL
    text = written(rows, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    assert outcome(load_text(text.replace("\n", end))) == (tokens, {})


@pytest.mark.parametrize(
    ("text", "counts"),
    [("<unk>\t3.500\na\t12\n", [3500, 12]), ("<unk>\t12\na\t3.125\nb\t2\n", [12, 3.125, 2])],
)
def test_a_dot_beside_whole_counts(text, counts, load_text):
    assert list(load_text(text)["vocab"].counts.values()) == counts


@pytest.mark.parametrize("separator", ",;")
def test_the_header_of_pandas_above_counts(separator, load_text):
    text = ",0\nthe,90\ncat,7\nsat,2\n".replace(",", separator)
    assert list(load_text(text, format="counts")["vocab"]) == ["the", "cat", "sat"]


@pytest.mark.parametrize("title", ["0", "word", "Term"])
def test_a_columns_name_above_the_specials_takes_no_id(title, load_text):
    assert outcome(load_text(f"{title}\n" + typed("{t}"))) == (WORDS, {})


@pytest.mark.parametrize(
    "first",
    [["the", "<unk>", "<eos>"], ["0", "1"], ["O", "[PAD]"], ["<eps>", "<unk>"], ["", "[UNK]"]],
)
def test_an_ordinary_start_is_no_title(first, load_text):
    tokens = [*first, *WORDS[7:]]
    assert outcome(load_text(typed("{t}", tokens))) == (tokens, {})


def test_windows_ends_a_joined_file_with_a_mark(load_text):
    assert outcome(load_text(typed("{t}") + "\x1a")) == (WORDS, {})


def test_stated_columns_override_a_header(load_text):
    text = "word,id,rank\na,5,1\nb,7,0\n"
    assert list(load_text(text, columns=["token", "-", "id"])["vocab"]) == ["b", "a"]


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("a,0,x\nb,1,y\n", {"columns": ["token", "id"]}, "not the 2 columns"),
        ("freq,id,,\na,b,2,c\n", {}, "which is the token"),
        ("word,count\n", {}, "no row below it"),
        ("word,count\n,5\n,3\n", {}, "tokens is empty"),
        ("word,count\na,x\nb,5\nc,3\nd,1\n", {}, "line 2 .*\nhint: fix"),
        ("a\nb\n", {"skip_lines": 2}, "nothing is left"),
        ("a 1\n", {"columns": ["token", "id"], "format": "parlai"}, "no use for --columns"),
        ('x\n{"a": 0}\n', {"skip_lines": 1}, "JSON"),
        ("word,id\na,0\nb,1.5\n", {}, "no whole number"),
        ('x\nword,id\n"\n",0\na,1\nb,two\n', {"skip_lines": 1}, "line 6 is 'b,two'"),
    ],
)
def test_refusals(text, options, said, load_text):
    with pytest.raises(vb.VocabError, match=said):
        load_text(text, **options)


@pytest.mark.parametrize("format", ["fairseq", "opennmt-text", "opennmt-2-source"])
def test_a_frameworks_counts_saved_from_a_spreadsheet(format, load_text):
    saved = load_text('word,count\na,5\n",",3\n', format=format)
    assert dict(saved) == dict(load_text("a 5\n, 3\n", format=format))


def test_a_file_with_its_own_specials_is_not_sent_to_fairseq(load_text):
    with pytest.raises(vb.VocabError, match="--from counts") as refusal:
        load_text("a 9\n<S> 5\n</S> 5\nb 1\n")
    assert "--from fairseq" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "beside", "end"),
    [
        ("words", "other", "madeupword0000 0\nmadeupword0001 0\n"),
        ("data-bin/iwslt/dict.de.txt", "other", ""),
        ("dict.de.txt", "preprocess.log", ""),
        ("dict.txt", "train.de-en.de.idx", ""),
        ("dict.en.txt", "checkpoint_best.pt", ""),
    ],
)
def test_fairseq_is_known_by_its_fillers_or_its_folder(name, beside, end, tmp_path):
    path = tmp_path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("the 9\ncat 5\n" + end)
    path.with_name(beside).write_text("")
    assert vb.load(path).encode(["the", "cat", "dog"]) == [4, 5, 3]
    assert vb.load(path, prepend=["<unk>"])["the"] == 1
    assert vb.load(path, format="counts")["the"] == 0


def test_a_name_alone_does_not_show_fairseq(tmp_path):
    (tmp_path / "dict.txt").write_text("the 9\ncat 5\n")
    with pytest.raises(vb.VocabError, match="--from fairseq"):
        vb.load(tmp_path / "dict.txt")


def test_a_column_without_a_use_is_a_loss(cli, tmp_path):
    source = tmp_path / "table.csv"
    source.write_text("word,count,pos\n<unk>,5,DT\nb,3,NN\n")
    for command in (["convert"], ["build", "--like", "fairseq"]):
        result = cli(*command, source, tmp_path / "out.json", "--strict")
        assert (result.returncode, "'pos'" in result.stderr) == (2, True)
        stated = cli(
            *command, source, tmp_path / "o.json", "--strict", "--force", "--columns=token,count,-"
        )
        assert stated.returncode == 0
    assert cli("convert", source, source, "--to", "counts", "--force").returncode == 2


def test_a_binary_pickle_whose_line_ends_were_changed(load_text):
    data = pickle.dumps({word: index for index, word in enumerate(WORDS)}, 2)
    with pytest.raises(vb.VocabError, match="CRLF"):
        load_text(data.replace(b"\n", b"\r\n"))


@pytest.mark.parametrize("header", ["", "label,text\n"])
@pytest.mark.parametrize("labels", ["01", ["good", "bad"]])
def test_labelled_sentences_are_no_vocabulary(header, labels, load_text):
    rows = "".join(f"{labels[n % 2]},this is sentence {n} here\n" for n in range(30))
    with pytest.raises(vb.VocabError, match="running text"):
        load_text(header + rows)


def test_sentences_with_ids_are_classes_and_a_definition_is_a_spare_column(load_text):
    answers = [f"ask about the {word}" for word in WORDS]
    assert outcome(load_text(typed("{t}\t{i}", answers))) == (answers, {})
    text = "word,id,meaning\n" + typed("{t},{i},a word that is {t}")
    assert outcome(load_text(text)) == (WORDS, {})


@pytest.mark.parametrize("odd", [[" 1", ",  "], ['","', "b"]])
def test_csv_whose_tokens_look_like_its_own_marks(odd, load_text):
    tokens = ["<unk>", *odd]
    assert outcome(load_text(written([("id", "token"), *enumerate(tokens)]))) == (tokens, {})
