"""Where the named datasets are found, and what the real releases could not be asked offline."""

import os
import pickle
import warnings
from pathlib import Path

import pytest

import vocabbridge as vb
from tests.frameworks.compat.torchtext.forking import in_own_process
from tests.frameworks.compat.torchtext.programs.packing import pack, table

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
def test_labels_that_differed_get_a_warning_when_no_release_is_named(tmp_path):
    datasets, _ = installed()
    pack(".data/IMDB/aclImdb_v1.tar.gz", REVIEWS)
    with pytest.warns(vb.VocabWarning, match="'neg' and 'pos'"):
        assert list(datasets.IMDB(split="train")) == [(1, "neg"), (2, "pos")]
    with pytest.warns(vb.VocabWarning, match="counted from 1"):
        assert datasets.text_classification.LABELS["AG_NEWS"][0] == "World"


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
