"""What the stand-in does where the real library would download, fail or trust a file."""

import gzip
import io
import pickle
import sys
import tarfile
from collections import defaultdict
from pathlib import Path

import pytest
import torch

import vocabbridge as vb
from fixtures.asking import ask_classic, ask_compiled
from tests.answers import recorded, short_name
from tests.frameworks.compat.torchtext.forking import in_own_process
from tests.frameworks.compat.torchtext.test_eras import installed

ENVIRONMENTS = ["torch"]

# These hold classes of C++, of dill or of the program that saved them.
NOT_OURS = ("scripted", "experimental", "field.dill", "checkpoint")


class Calls:
    def __init__(self, function, *arguments):
        self.call = (function, arguments)

    def __reduce__(self):
        return self.call


def reloaded(value):
    saved = io.BytesIO()
    torch.save(value, saved)
    return torch.load(io.BytesIO(saved.getvalue()), weights_only=True)


def vocabularies_in(loaded):
    for value in loaded.values() if isinstance(loaded, dict) else [loaded]:
        holds_one = not hasattr(value, "stoi") and not hasattr(value, "get_itos")
        yield value.vocab if holds_one else value


@in_own_process
def test_every_file_of_the_real_releases_loads_with_the_protection_on(tmp_path):
    vb.compat.install()
    files = {p: e for p, e in recorded("torchtext-*").items() if not p.name.startswith(NOT_OURS)}
    assert len(files) > 50
    for path, entry in files.items():
        is_pickle = path.suffix == ".pkl"
        loaded = (
            pickle.loads(path.read_bytes()) if is_pickle else torch.load(path, weights_only=True)
        )
        if "refused" in entry or path.stem == "counts_only":
            continue
        for vocab, answer in zip(vocabularies_in(loaded), entry["vocabs"].values()):
            ours = ask_classic(vocab) if hasattr(vocab, "stoi") else ask_compiled(vocab)
            assert {**ours, "specials": answer["specials"]} == answer, short_name(path)


@in_own_process
def test_the_protection_admits_nothing_that_opens_a_path_or_imports(tmp_path):
    torchtext = installed()
    for refused in [
        Calls(torchtext.vocab.Vectors, "file"),
        Calls(torchtext.data.TabularDataset, "file", "csv", []),
        Calls(torchtext.transforms.LabelToIndex, None, "file"),
        Calls(torchtext.transforms.BERTTokenizer, "file"),
        Calls(torchtext.transforms.SentencePieceTokenizer, "file"),
        Calls(torchtext.data.get_tokenizer, "spacy", "package"),
        Calls(print, "run"),
        defaultdict(set),
    ]:
        with pytest.raises(pickle.UnpicklingError, match="Weights only load failed"):
            reloaded(refused)
    with torch.serialization.safe_globals([defaultdict]):
        assert reloaded(defaultdict(set)).default_factory is set


@in_own_process
def test_a_file_cannot_choose_the_package_that_spacy_imports(tmp_path):
    field = installed().data.Field()
    field.tokenizer_args = ("spacy", "some_package")
    with pytest.raises(ValueError, match="none of spaCy's own"):
        reloaded(field).preprocess("a")


@in_own_process
def test_a_spacy_field_loads_without_spacy_and_asks_for_it_when_used(tmp_path):
    field = installed().data.Field()
    field.tokenizer_args = ("spacy", "en")
    field.build_vocab(["a"])
    loaded = reloaded(field)
    assert loaded.process([["a"]]).tolist() == [[2]]
    with pytest.raises(ImportError, match="pip install spacy"):
        loaded.preprocess("a")


@in_own_process
def test_what_would_be_downloaded_is_explained(tmp_path):
    torchtext = installed()
    datasets, field = torchtext.datasets, torchtext.data.Field()
    for action, named in [
        (lambda: torchtext.vocab.GloVe("6B", 50), ".vector_cache/glove.6B.50d.txt"),
        (lambda: field.build_vocab([], vectors="fasttext.en.300d"), "wiki.en.vec"),
        (lambda: torchtext.utils.download_from_url("folder/a.zip"), ".data/a.zip"),
        (lambda: datasets.Multi30k.splits((".de", ".en"), (field, field)), ".data/multi30k"),
        (lambda: datasets.IMDB.splits(field, field, "here"), "here/imdb/aclImdb"),
        (lambda: datasets.SST.splits(field, field), ".data/sst/trees"),
        (lambda: datasets.AG_NEWS(split="train"), "AG_NEWS"),
        (lambda: datasets.Multi30k(language_pair=("de", "en")), "Multi30k"),
        (datasets.WikiText2, "WikiText2"),
    ]:
        with pytest.raises(vb.VocabError, match="downloads nothing") as caught:
            action()
        assert named in caught.value.message
    with pytest.raises(vb.VocabError, match=r"-o \.vector_cache/glove\.6B\.zip"):
        torchtext.vocab.GloVe("6B", 50)
    assert not list(tmp_path.iterdir())


@in_own_process
def test_a_name_that_we_lack_is_explained(tmp_path):
    installed()
    from torchtext.legacy.data import SubwordField
    from torchtext.models import XLMR_BASE_ENCODER, RobertaBundle

    for unused_so_far in (SubwordField, RobertaBundle):
        with pytest.raises(vb.VocabError, match=rf"(?s)has no .*{unused_so_far.__name__}.*--real"):
            unused_so_far()
    with pytest.raises(ImportError, match=r"has no torchtext\.legacy\.vocab\.SubwordVocab"):
        from torchtext.legacy.vocab import SubwordVocab  # noqa: F401
    with pytest.raises(AttributeError, match=r"has no torchtext\.models\.XLMR_BASE_ENCODER"):
        XLMR_BASE_ENCODER.transform()
    with pytest.raises(ImportError, match=r"has no torchtext\.modelz"):
        import torchtext.modelz  # noqa: F401


@in_own_process
def test_a_vector_cache_is_read_without_running_it(tmp_path):
    Path(".vector_cache").mkdir()
    torch.save(Calls(open, "ran", "w"), ".vector_cache/wiki.en.vec.pt")
    with pytest.raises(vb.VocabError, match=r"wiki\.en\.vec\.pt"):
        installed().vocab.FastText()
    assert not Path("ran").exists()


@in_own_process
def test_vectors_load_where_they_cannot_be_cached(tmp_path):
    Path("v.txt").write_bytes(b"\xef\xbb\xbfa 1 2\r\n\r\nb 3 4\r\n")
    with pytest.warns(UserWarning, match="could not be cached"):
        vectors = installed().vocab.Vectors(Path("v.txt"), cache="v.txt")
    assert (vectors.itos, vectors["b"].tolist(), "c" in vectors) == (["a", "b"], [3, 4], False)


@in_own_process
def test_archives_unpack_inside_their_folder_only(tmp_path):
    extract = installed().utils.extract_archive
    Path("a.txt.gz").write_bytes(gzip.compress(b"text"))
    assert Path(*extract("a.txt.gz")).read_bytes() == b"text"
    for name, member in [("good.tgz", "b.txt"), ("bad.tgz", "../outside.txt")]:
        with tarfile.open(name, "w:gz") as archive:
            archive.add("a.txt", member)
    assert Path(*extract("good.tgz", "inside")).read_bytes() == b"text"
    with pytest.raises(tarfile.OutsideDestinationError):
        extract("bad.tgz", "inside")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("csv", '\ufeff"say",n\r\na b,1\r\n\r\nc,2\r\n\r\n'),
        ("json", '\ufeff{"say": "a b"}\r\n\r\n{"say": "c"}\r\n\r\n'),
    ],
)
@in_own_process
def test_a_table_with_named_columns_may_have_a_mark_and_blank_rows(kind, text, tmp_path):
    data = installed().data
    Path("table").write_bytes(text.encode())
    table = data.TabularDataset("table", kind, {"say": ("text", data.Field())})
    assert list(table.text) == [["a", "b"], ["c"]]


@in_own_process
def test_a_dataset_works_with_todays_pickle_and_data_loader(tmp_path):
    data = installed().data
    fields = [("text", data.Field())]
    dataset = data.Dataset([data.Example.fromlist([line], fields) for line in "abc"], fields)
    loader = torch.utils.data.DataLoader(pickle.loads(pickle.dumps(dataset)), 2, collate_fn=len)
    assert list(loader) == [2, 1]


@in_own_process
def test_sentencepiece_steps_give_what_sentencepiece_gives(tmp_path):
    data = installed().data
    Path("a corpus.txt").write_text("the cat sat on the mat\n" * 20)
    data.generate_sp_model("a corpus.txt", 16, "bpe", "model")
    real = sys.modules["sentencepiece"].SentencePieceProcessor("model.model")
    with open("model.model", "rb") as file:
        by_path, by_file = data.load_sp_model("model.model"), data.load_sp_model(file)
    assert len(by_path) == 16
    with pytest.raises(TypeError, match="Unsupported type"):
        data.load_sp_model({})
    assert list(data.sentencepiece_numericalizer(by_path)(["a cat"])) == [real.encode("a cat")]
    assert list(data.sentencepiece_tokenizer(by_file)(["a cat"])) == [real.EncodeAsPieces("a cat")]


@in_own_process
def test_a_bert_tokenizer_that_0_13_saved_has_no_never_split(tmp_path):
    vb.compat.install()
    from torchtext._torchtext import BERTEncoder

    encoder = BERTEncoder.__new__(BERTEncoder)
    encoder.__setstate__((True, None, ["[UNK]", "oak", "##s"]))
    assert encoder.encode("Oaks elm") == [1, 2, 0]


@in_own_process
def test_a_loop_that_waits_for_a_later_epoch_needs_its_release(tmp_path):
    vb.compat.install()
    from torchtext import data

    fields = [("text", data.RawField())]
    dataset = data.Dataset([data.Example.fromlist(["a"], fields)] * 2, fields)
    for options in ({"repeat": False}, {"train": False, "sort": False}):
        batches = data.Iterator(dataset, 1, **options)
        assert [batches.epoch for _ in batches] == [0, 1]
    batches = data.Iterator(dataset, 1)
    with pytest.raises(vb.VocabError, match=r"--torchtext 0\.2"):
        [batches.epoch for _ in batches]
