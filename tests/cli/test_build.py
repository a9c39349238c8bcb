import bz2
import gzip
import json
import lzma
import os
import pickle
import tracemalloc
from collections import Counter

import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from tests.systems import posix_only
from vocabbridge.vocabs.build.recipes import RECIPES

TEXT = "the cat saw The dog\nthe é cat\n"
COUNTS = Counter(TEXT.split())
TABLE = "".join(f"{word}\t{count}\n" for word, count in COUNTS.items())


@pytest.fixture
def build(cli, tmp_path):
    """Build from one file's content, and give the result with the vocabulary if there is one."""

    def run(content, *flags, like="torchtext-classic"):
        source, output = tmp_path / "input", tmp_path / "out.json"
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        result = cli("build", source, output, "--like", like, *flags)
        result.vocab = vb.load(output) if output.exists() else None
        return result

    return run


@pytest.mark.parametrize("like", sorted(set(RECIPES) - {"mlbench"}))
def test_equals_the_library_call(build, like):
    assert build(TEXT, "--min-freq", 2, like=like).vocab == vb.build(COUNTS, like=like, min_freq=2)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace(" ", " \t").rstrip(),
        gzip.compress(TEXT.encode(), mtime=0),
        bz2.compress(TEXT.encode()),
        lzma.compress(TEXT.encode()),
        TABLE,
        "\ufeff" + TABLE.replace("\t", " ").replace("\n", "\r\n\r\n"),
        "word,count\n" + TABLE.replace("\t", ","),
        "".join(f"{count:7} {word}\n" for word, count in COUNTS.items()),
        "".join(f"{word} 1\n" for word in TEXT.split()),
        gzip.compress(TABLE.encode(), mtime=0),
        json.dumps(COUNTS),
        json.dumps(COUNTS.most_common()),
        pickle.dumps(COUNTS, 0),
        pickle.dumps(COUNTS, 4),
    ],
    ids=lambda content: ascii(content[:12]),
)
def test_text_and_counts_however_they_were_saved(build, content):
    assert build(content).vocab.counts == COUNTS


@pytest.mark.parametrize("text", [TEXT, TABLE])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "latin-1"])
def test_another_encoding(build, text, encoding):
    assert "--encoding" in build(text.encode(encoding)).stderr
    assert build(text.encode(encoding), "--encoding", encoding).vocab.counts == COUNTS


@pytest.mark.parametrize("flags", [[], ["--tokenizer", "whitespace"]])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_is_in_no_word(build, encoding, flags):
    content = f"\ufeff{TEXT}".encode(encoding)
    assert build(content, "--encoding", encoding, *flags).vocab.counts == COUNTS


def test_a_table_is_announced_and_can_be_read_as_text(build):
    assert "read as counts" in build("route 66\n").stderr
    assert build("route 66\n", "--from", "text", "--force").vocab.counts == {"route": 1, "66": 1}


def test_a_table_may_have_a_header_and_words_with_spaces(build):
    result = build(f"word\tcount\n{TABLE}New York City\t7\n")
    assert result.vocab.counts == {**COUNTS, "New York City": 7}
    assert "taken as a header" in result.stderr


def test_sentences_that_end_in_a_number_are_text(build):
    assert build("born in 1990\ndied in 2020\n").vocab.counts["in"] == 2


def test_the_counts_of_a_saved_vocabulary(build):
    path = FIXTURES / "opennmt-0.4.1" / "rnn.vocab.pt"
    assert build(path.read_bytes(), "--name", "src").vocab.counts == vb.load(path, "src").counts


def test_lower_is_applied_and_recorded(build):
    vocab = build(TEXT, "--lower", "--max-size", 1).vocab
    assert (vocab.tokens[2:], vocab.counts["the"], vocab.settings["lower"]) == (("the",), 3, True)


@pytest.mark.parametrize(
    ("flags", "tokens"),
    [
        (["--specials", "<pad>", "<unk>"], "<pad> <unk> cat"),
        (["--specials", "<pad>,<unk>", "--specials-last"], "cat <pad> <unk>"),
        (["--specials", ","], ", cat"),
        (["--specials", "<pad>, <unk>"], "<pad> <unk> cat"),
        (["--specials", "BOS=<s>"], "<unk> <pad> <s> cat"),
        (["--specials"], "cat"),
        (["--specials", "eos=</s>", "pad=", "--reserved", "<r>"], "<unk> </s> <r> cat"),
        (["--pad-to-multiple", 4], "<unk> <pad> cat madeupword0000"),
    ],
)
def test_specials(build, flags, tokens):
    assert list(build(TEXT, "--max-size", 1, *flags).vocab) == tokens.split()


def test_cotk_takes_test_data(build, tmp_path):
    (tmp_path / "test").write_text("new new dog\n")
    flags = ["--min-freq", 2, "--min-rare-freq", 2, "--test", tmp_path / "test"]
    assert build(TEXT, *flags, like="cotk").vocab.tokens[4:] == ("cat", "the", "dog", "new")


def test_mlbench_needs_a_tables_order(build):
    assert "--from counts" in build("a b b\n", like="mlbench").stderr
    assert build("a 1\nb 2\n", like="mlbench").vocab.tokens[4:] == ("a", "b")


def test_files_and_stdin_are_added_up(cli_process, tmp_path):
    (tmp_path / "a").write_text("x y")
    words = ["build", tmp_path / "a", "-", tmp_path / "out.json", "--like", "torchtext"]
    assert "an unknown word has no id" in cli_process(*words, input="y z").stderr
    assert vb.load(tmp_path / "out.json").counts == {"x": 1, "y": 2, "z": 1}


def test_memory_does_not_follow_the_size_of_a_one_line_corpus(cli, tmp_path):
    word, times = "w" * 999, 40_000
    (tmp_path / "big").write_text(f"{word} " * times)
    tracemalloc.start()
    cli("build", tmp_path / "big", tmp_path / "out.json", "--like", "mxnet")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert vb.load(tmp_path / "out.json").counts == {word: times}
    assert peak < 25_000_000


@posix_only("pseudo-terminals")
def test_progress_is_drawn_on_a_terminal(cli_process, tmp_path):
    (tmp_path / "corpus").write_text(TEXT, "utf-8")
    screen, terminal = os.openpty()
    words = ["build", tmp_path / "corpus", tmp_path / "out.json", "--like", "mxnet"]
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "300"}
    cli_process(*words, capture_output=False, stderr=terminal, env=environment)
    assert b"31/31 bytes" in os.read(screen, 100_000)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", [], "no words"),
        (TEXT, ["--from", "counts"], "not each a word and a count"),
        (TABLE + "stray\n", [], "line 7"),
        ('{"a": 0, "b": 1}', [], "ids and not counts"),
        ('["a", "b"]', [], "without counts"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-9], [], "cut off"),
        (TEXT, ["--specials", "unk=<u>", "<p>"], "both"),
        (TEXT, ["--min-rare-freq", 1], "no rare words"),
    ],
)
def test_refusals_write_nothing(build, content, flags, message):
    result = build(content, *flags)
    assert (result.returncode, result.vocab) == (2, None)
    assert message in result.stderr


def test_an_endless_word_is_refused(build):
    assert "word length limit" in build("w" * 1_200_000).stderr


def test_an_existing_output_is_kept(build):
    first = build(TEXT).vocab
    result = build("other words here")
    assert (result.returncode, result.vocab) == (2, first)


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (TABLE + f"Total\t{sum(COUNTS.values())}\n", []),
        ("word,share,count\n" + TABLE.replace("\t", ",5%,"), []),
        (TABLE.replace("\t", " : "), []),
        ("x\n" + TABLE.replace("\t", "\tNN\t"), ["--skip-lines", 1, "--columns=token,-,count"]),
        ("a title\n" + TEXT, ["--skip-lines", 1]),
    ],
)
def test_tables_are_read_as_convert_reads_them(build, content, flags):
    assert build(content, *flags).vocab.counts == COUNTS


def test_ids_from_one_are_counts_only_on_request(build):
    ids = json.dumps({f"w{number}": number for number in range(1, 11)})
    assert "ids and not counts" in build(ids).stderr
    assert "ids and not counts" in build("token,id\na,1\nb,2\n").stderr
    assert build(ids, "--from", "counts").vocab.counts["w3"] == 3


@pytest.mark.parametrize("start", ["[ 1 , 2 ] see\n", "<?xml version='1.0'?>\n"])
def test_text_that_starts_as_something_else(build, start):
    assert "--from text" in build(start + TEXT).stderr
    assert build(start + TEXT, "--from", "text").vocab.counts["cat"] == 2


def test_a_formula_is_not_compressed_data(build):
    assert build("x^2 + é\n" + TEXT).vocab.counts["x^2"] == 1


@pytest.mark.parametrize("typed", [["['<unk>','<pad>']"], ["<unk> <pad>"], ["<unk>,", "<pad>"]])
def test_specials_copied_from_a_script_are_refused(build, typed):
    result = build(TEXT, "--specials", *typed)
    assert (result.vocab, "each token alone" in result.stderr) == (None, True)


def test_printed_pairs_are_not_counted_as_text_in_silence(build):
    printed = "".join(f"{pair}\r\n" for pair in COUNTS.items())
    assert "look like rows" in build(printed).stderr
    assert "look like rows" not in build(printed, "--from", "text", "--force").stderr
