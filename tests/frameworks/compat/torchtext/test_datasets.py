"""Where the named datasets are found, and what the real releases could not be asked offline."""

import os
import pickle
import shlex
import warnings
from functools import partial
from pathlib import Path

import pytest

import vocabbridge as vb
from tests.compat.programs import RUN, python, write_files
from tests.frameworks.compat.torchtext.forking import in_own_process
from tests.frameworks.compat.torchtext.programs.packing import pack, table, talks

ENVIRONMENTS = ["torch"]

REVIEWS = {f"aclImdb/{split}/{mood}/0_1.txt": mood for split in ("train", "test")
           for mood in ("neg", "pos")}  # fmt: skip


def installed(release=None):
    os.environ.update(HOME=str(Path("home").resolve()), TORCH_HOME="torch-home")
    vb.compat.install(torchtext=release)
    import torchtext

    warnings.simplefilter("error", vb.VocabWarning)
    return torchtext.datasets, torchtext.data


@pytest.mark.parametrize(
    ("release", "folder"),
    [
        ("0.9", ".data"),
        ("0.10", ".data/AG_NEWS"),
        ("0.12", "home/.torchtext/cache/AG_NEWS"),
        (None, "torch-home/text/datasets/AG_NEWS"),
    ],
)
@in_own_process
def test_the_error_names_the_place_that_then_works(release, folder, tmp_path):
    datasets, _ = installed(release)
    with pytest.raises(FileNotFoundError, match=r"ag_news_csv/test\.csv") as caught:
        datasets.AG_NEWS(split="test")
    path = Path(caught.value.message.partition(" is missing")[0])
    assert path.resolve() == Path(folder, "test.csv").resolve()
    pack(path, '\ufeff"3","a","b"\r\n\r\n"1","c","d"\r\n')
    assert list(datasets.AG_NEWS(split="test")) == [(3, "a b"), (1, "c d")]


@in_own_process
def test_another_release_s_folder_is_read_and_an_unused_split_may_be_missing(tmp_path):
    datasets, _ = installed()
    pack(".data/multi30k/training.tar.gz", {"train.de": "ein\n", "train.en": "one\n"})
    train, _, test = datasets.Multi30k()
    assert list(pickle.loads(pickle.dumps(train))) == [("ein", "one")]
    datasets.multi30k.URL["test"] = "mirror/other.tar.gz"
    with pytest.raises(vb.VocabError, match=r"(?s)Multi30k/test\.de.*Multi30k/other\.tar\.gz"):
        list(test)


@pytest.mark.parametrize(("release", "labels"), [("0.13", ["neg", "pos"]), ("0.14", [1, 2])])
@in_own_process
def test_imdb_s_labels_follow_the_release(release, labels, tmp_path):
    datasets, _ = installed(release)
    for mood in ("neg", "pos"):
        pack(f"root/datasets/IMDB/aclImdb_v1/test/{mood}", f"{mood} 1\n{mood} 2")
    rows = list(datasets.IMDB("root", "test"))
    assert rows[1:3] == [(labels[0], "neg 2"), (labels[1], "pos 1")]


@in_own_process
def test_labels_that_differed_are_refused_until_the_program_shows_its_release(tmp_path):
    datasets, data = installed()
    pack(".data/IMDB/aclImdb_v1.tar.gz", REVIEWS)
    with pytest.raises(vb.VocabError, match=r"(?s)'neg' and 'pos'.*--torchtext 0\.12"):
        datasets.IMDB(split="train")
    with pytest.raises(vb.VocabError, match=r"(?s)counted from 1.*--torchtext 0\.6"):
        _ = datasets.text_classification.LABELS
    data.Field().build_vocab(["a"])
    assert list(datasets.IMDB(split="train")) == [("neg", "neg"), ("pos", "pos")]


@in_own_process
def test_a_program_that_shows_its_release_after_reading_other_rows_is_stopped(tmp_path):
    datasets, data = installed()
    pack(".data/multi30k/training.tar.gz", {"train.de": "ein\n", "train.en": "one\n"})
    rows = list(datasets.Multi30k(split="train"))
    with pytest.raises(vb.VocabError, match=r"(?s)line breaks.*--torchtext 0\.9"):
        data.Field().build_vocab(rows)


def follow_the_hint(action, contents):
    """Save each file where the error's command would, and give the addresses that it names."""
    with pytest.raises(vb.VocabError) as caught:
        action()
    command, _, _, *words = shlex.split(caught.value.hint.partition("run: ")[2])
    assert command == "curl"
    for place, address in zip(words[1::3], words[2::3]):
        pack(place, contents[address.rpartition("/")[2]])
    return words[2::3]


@in_own_process
def test_the_command_in_the_error_brings_what_is_needed(tmp_path):
    datasets, data = installed("0.18")
    from torchtext.vocab import GloVe

    stems = {"training": "train", "validation": "val", "mmt16_task1_test": "test"}
    contents = {
        **{f"{name}.tar.gz": {f"{s}.de": s, f"{s}.en": s} for name, s in stems.items()},
        "wikitext-2-v1.zip": {f"wikitext-2/wiki.{s}.tokens": s for s in ("train", "valid", "test")},
        "dbpedia_csv.tgz": {"dbpedia_csv/test.csv": "1,a,b"},
        "glove.6B.zip": {"glove.6B.50d.txt": "a 1 2\nb 3 4\n"},
    }
    field, root = data.Field(), "a folder's name"
    for action, expected, host in [
        (lambda: list(datasets.WikiText2(root, "test")), ["test"], "wikitext.smerity.com"),
        (lambda: datasets.WikiText2.splits(field)[2][0].text, ["test", "<eos>"], "smerity"),
        (lambda: list(datasets.DBpedia(root, "test")), [(1, "a b")], "fast-ai-nlp"),
        (lambda: list(datasets.Multi30k(root, "valid")), [("val", "val")], "neychev"),
        (
            lambda: datasets.Multi30k.splits((".de", ".en"), [field] * 2)[2][0].src,
            ["test"],
            "neychev",
        ),
        (lambda: GloVe("6B", 50).itos, ["a", "b"], "huggingface.co/stanfordnlp"),
    ]:
        assert all(host in address for address in follow_the_hint(action, contents))
        assert action() == expected


@in_own_process
def test_a_copy_is_read_under_any_name_and_an_error_page_is_named(tmp_path):
    datasets, data = installed("0.18")
    from torchtext.vocab import FastText, GloVe

    page = "\ufeff<!DOCTYPE html>\r\n<title>403 Forbidden</title>"
    wiki, pairs = Path("root/datasets/WikiText2"), Path("root/multi30k")
    for path, action in [
        (wiki / "wikitext-2-v1.zip", lambda: datasets.WikiText2("root")),
        (Path("root/datasets/IMDB/aclImdb_v1.tar.gz"), lambda: list(datasets.IMDB("root")[0])),
        (Path("root/iwslt/de-en.tgz"), lambda: datasets.IWSLT2016("root")),
        (Path(".vector_cache/glove.6B.zip"), lambda: GloVe("6B", 50)),
    ]:
        pack(path.with_suffix(".html"), page).rename(path)
        with pytest.raises(vb.VocabError, match=rf"{path.name} is no archive.*error page"):
            action()
    pack(wiki / "copy.tgz", {"wiki.train.tokens": "a\n"})
    assert list(datasets.WikiText2("root", "train")) == ["a\n"]
    pack(".vector_cache/wiki.en.vec.gz", "a 1 2\nb 3 4\n")
    assert FastText().itos == ["a", "b"]
    for stem in ("train", "val", "test_2016_flickr"):
        for language in ("de", "en"):
            pack(pairs / f"{stem}.{language}.gz", f"{language} {stem}\n")
    parts = datasets.Multi30k.splits((".de", ".en"), [data.Field()] * 2, root="root")
    assert parts[2][0].trg == ["en", "test_2016_flickr"]


@in_own_process
def test_the_classic_iwslt_reads_the_archive_of_the_whole_year(tmp_path):
    datasets, data = installed()
    read = partial(datasets.IWSLT.splits, (".de", ".en"), [data.Field()] * 2)
    with pytest.raises(vb.VocabError, match=r"browser from https://wit3.*iwslt/2016-01\.tgz"):
        read()
    inner = pack("in.tgz", talks("de-en", "de-en", ["IWSLT16.TED.tst2013", "IWSLT16.TED.tst2014"]))
    pack(".data/iwslt/2016-01.tgz", {"2016-01/texts/de/en/de-en.tgz": inner.read_bytes()})
    assert [part[1].trg[:2] for part in read()[:2]] == [["en", "2"], ["en", "IWSLT16.TED.tst2013"]]


@in_own_process
def test_the_call_tells_which_form_is_meant(tmp_path):
    datasets, data = installed()
    from torchtext import legacy

    pack(".data/ag_news_csv.tar.gz", {f"ag_news_csv/{s}.csv": table(s) for s in ("train", "test")})
    for train, _ in (datasets.AG_NEWS(ngrams=1), legacy.datasets.AG_NEWS()):
        assert [label for label, _ in train] == [1, 0, 2]

    class Own(datasets.WikiText2):
        def __init__(self):
            super().__init__(pack("own.txt", "a b"), data.Field())

    assert Own()[0].text == ["a", "b", "<eos>"]
    classic = datasets.WikiText2("own.txt", data.Field())
    assert type(pickle.loads(pickle.dumps(classic))) is datasets.WikiText2


@in_own_process
def test_the_classic_form_unpacks_the_publisher_s_archive(tmp_path):
    datasets, data = installed()
    fields = (data.Field(), data.LabelField())
    Path(".data/imdb").mkdir(parents=True)
    with pytest.raises(vb.VocabError, match=r"(?s)imdb/aclImdb/train is missing.*aclImdb_v1\.tar"):
        datasets.IMDB.splits(*fields)
    archive = pack(".data/imdb/aclImdb_v1.tar.gz", REVIEWS)
    whole = archive.read_bytes()
    archive.write_bytes(whole[:-60])
    with pytest.raises(vb.VocabError, match="cannot be unpacked"):
        datasets.IMDB.splits(*fields)
    assert list(archive.parent.iterdir()) == [archive]
    archive.write_bytes(whole)
    assert [list(part.label) for part in datasets.IMDB.splits(*fields)] == [["pos", "neg"]] * 2

    pack(".data/sst/trees/train.txt", "(4 mine)")
    trees = {f"trees/{part}.txt": "(0 theirs)" for part in ("train", "dev", "test")}
    pack(".data/sst/trainDevTestTrees_PTB.zip", trees)
    assert [part[0].text for part in datasets.SST.splits(*fields)[:2]] == [["mine"], ["theirs"]]


def test_a_dataset_that_is_used_as_an_iterator_gets_a_hint(tmp_path):
    program = "from torchtext.datasets import AG_NEWS; print(next(AG_NEWS(split='test')))"
    write_files(tmp_path, {".data/AG_NEWS/test.csv": '"3","a","b"\n', "app.py": program})
    assert "--torchtext 0.11" in python(tmp_path, *RUN, "app.py").stderr.splitlines()[-1]
    assert python(tmp_path, *RUN, "--torchtext", "0.11", "app.py").stdout == "(3, 'a b')\n"


@in_own_process
def test_a_dataset_s_function_can_be_sent_to_a_worker(tmp_path):
    vb.compat.install()
    from torchtext.datasets import AG_NEWS

    assert pickle.loads(pickle.dumps(AG_NEWS)) is AG_NEWS
