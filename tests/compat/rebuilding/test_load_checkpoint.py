"""`load_checkpoint` against `pickle`, on all that needs no torch."""

import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import logging
import operator
import pathlib
import pickle
import random
import re
import sys
import time
import types
import uuid
from argparse import Namespace

import numpy
import pytest
from hypothesis import given, settings

import vocabbridge as vb
from tests.answers import recorded, short_name
from tests.compat.programs import run_program
from tests.containers.pickles.plain_data import PROTOCOLS, READABLE, spelled
from tests.locations import FIXTURES
from tests.released import unpickled
from tests.systems import IS_WINDOWS
from vocabbridge.containers.pickles.records import Name, call, instance
from vocabbridge.containers.pickles.writer import write_pickle


@pytest.fixture(scope="module")
def reload(tmp_path_factory):
    path = tmp_path_factory.mktemp("checkpoints") / "file"

    def reload(value, protocol=None, **options):
        dumped = write_pickle([value]) if protocol is None else pickle.dumps([value], protocol)
        path.write_bytes(dumped)
        return vb.load_checkpoint(path, **options)[0]

    return reload


@settings(max_examples=40)
@given(value=READABLE)
def test_plain_data(reload, value):
    for protocol in PROTOCOLS:
        assert spelled(reload(value, protocol)) == spelled(value)


STANDARD = [
    Namespace(layers=2, keys=["a"], nested=Namespace()),
    types.SimpleNamespace(size=3),
    collections.Counter("kettle"),
    collections.OrderedDict(b=1, a=2),
    collections.defaultdict(list, a=[1]),
    collections.deque([1, 2], 5),
    datetime.datetime(2019, 3, 1, 12, 30, tzinfo=datetime.timezone.utc),
    datetime.date(2018, 1, 31),
    datetime.timedelta(3, 4),
    decimal.Decimal("1.50"),
    *(fractions.Fraction(-1, 3), uuid.UUID(int=5), time.gmtime(0), logging.getLogger("training")),
    collections.ChainMap({1: 2}, {3: 4}),
    pathlib.Path("data/train.csv"),
    pathlib.PureWindowsPath("C:/data"),
    re.compile("a+", re.IGNORECASE),
    *(1 + 2j, range(1, 9, 2), slice(1, None), 10**5000, b"", bytes(2**20), Ellipsis),
    *(int, list, str.split, numpy.float32, numpy.dtype(">i2")),
    *(numpy.float32(1.5), numpy.int64(3), numpy.str_("é"), numpy.str_(""), numpy.bool_(True)),
]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_values_of_the_standard_library_and_numpy(reload, protocol):
    values = [value for value in STANDARD if protocol > 1 or type(value) is not int]
    for loaded, value in zip(reload(values, protocol), values):
        assert type(loaded) is type(value)
        assert loaded == value
        assert getattr(loaded, "maxlen", 0) == getattr(value, "maxlen", 0)


@pytest.mark.parametrize("system", ["Posix", "Windows"])
def test_a_path_from_either_system(system, tmp_path):
    """`pickle` itself cannot make the other system's class."""
    pickled = b"\x80\2cpathlib\n%bPath\n(Vdata\nVa.csv\ntR." % system.encode()
    (tmp_path / "file").write_bytes(pickled)
    loaded = vb.load_checkpoint(tmp_path / "file")
    assert isinstance(loaded, getattr(pathlib, f"Pure{system}Path"))
    assert loaded.parts == ("data", "a.csv")
    assert isinstance(loaded, pathlib.Path) == ((system == "Windows") == IS_WINDOWS)


ARRAYS = [
    numpy.arange(6, dtype="float32").reshape(2, 3),
    numpy.asfortranarray(numpy.arange(6, dtype=">i4").reshape(2, 3)),
    numpy.arange(24).reshape(2, 3, 4).transpose(1, 0, 2),
    numpy.array(["<unk>", "kettlé"]),
    numpy.array([b"a", b"bc"]),
    numpy.asfortranarray(numpy.array([[{"a": 1}, None], [2, "b"]], object)),
    numpy.array(["2019-03-01"], "datetime64[D]"),
    numpy.array([(1, 2.5)], [("id", "i2"), ("weight", "f8")]),
    numpy.array([(1, [2, 3])], [("id", "i2"), ("vector", "f4", (2,))]),
    numpy.array(7),
    numpy.zeros((0, 3)),
    numpy.ones(2**18),
]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_numpy_arrays(reload, protocol):
    for loaded, array in zip(reload(ARRAYS, protocol), ARRAYS):
        assert (loaded.dtype, loaded.shape) == (array.dtype, array.shape)
        assert numpy.array_equal(loaded, array)
        assert loaded.flags.writeable


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_sharing_and_cycles(reload, protocol):
    inner, options = [], Namespace()
    loop = (inner,)
    inner.append(loop)
    options.own, options.twice = options, [ARRAYS[0]] * 2
    loop, options = reload([loop, options], protocol)
    assert loop[0][0] is loop
    assert options.own is options
    assert options.twice[0] is options.twice[1]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_random_generators_go_on_where_they_were(reload, protocol):
    for generator in (random.Random(1), numpy.random.RandomState(1)):
        generator.random()
        assert reload(generator, protocol).random() == generator.random()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_tokenizers_from_the_standard_library(reload, protocol):
    pattern = re.compile("[a-z]+")
    functions = [str.upper, functools.partial(str.split, sep="|"), pattern.findall, " ".join]
    functions += [operator.itemgetter(1), sorted]
    for loaded, function in zip(reload(functions, protocol), functions):
        assert loaded("a|b c") == function("a|b c")


def test_a_device_needs_no_torch(reload):
    assert str(reload(call("torch.device", "cuda", 1))) == "cuda:1"


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_our_own_objects(reload, protocol):
    vocab = vb.Vocab(["<unk>", "a"], unk_id=0, counts={"a": 2}, vectors=[[0.0], [1.0]])
    bundle = vb.Bundle({"src": vocab, "tgt": vocab}, notes=[vb.Note("code", "Words.")])
    loaded, copy_vocab = reload([bundle, vb.CopyVocab(["a", "b"])], protocol)
    assert loaded["src"] is loaded["tgt"]
    assert (loaded["src"], loaded["src"].counts, loaded.notes) == (vocab, {"a": 2}, bundle.notes)
    assert loaded["src"].vectors.tolist() == [[0], [1]]
    assert copy_vocab == vb.CopyVocab(["a", "b"])


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
@pytest.mark.parametrize("name", ["vocab", "bundle", "copy_vocab", "coverage"])
def test_our_objects_from_earlier_releases(release, name):
    path = FIXTURES / f"vocabbridge-{release}" / f"{name}.pkl"
    assert vb.load_checkpoint(path) == unpickled(path)


def test_default_factories(reload):
    constant = collections.defaultdict(functools.partial(int, 3))
    nested = collections.defaultdict(functools.partial(collections.defaultdict, int))
    assert reload(constant, 2)["new"] == 3
    assert reload(nested, 2)["new"]["newer"] == 0


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("python-2.7.18/*.pkl")), ids=short_name)
def test_python_2(path):
    methods = dict.fromkeys(["__init__", "__getinitargs__"], lambda *_: None)
    allow = [type("OldStyle", (), {}), type("WithArguments", (), methods)]
    loaded = vb.load_checkpoint(path, allow=allow)
    assert (type(loaded["utf-8"]), loaded["utf-8"], loaded["latin-1"]) == (str, "café", b"caf\xe9")
    assert list(loaded["ordered"].items()) == [("b", 0), ("a", 1)]
    assert (loaded["set"], loaded["bytearray"]) == ({"only"}, bytearray(b"\0\xff"))
    assert loaded["old style"].size == 3
    assert vb.load_checkpoint(path, allow=allow, encoding="latin-1")["latin-1"] == "café"


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("joblib-0.9.4/*.pkl")), ids=short_name)
def test_early_joblib(path):
    loaded = vb.load_checkpoint(path)
    assert loaded["itos"].tolist() == ["<unk>", "<pad>", "the", "cät"]
    assert loaded["embedding.weight"].tolist() == numpy.arange(12).reshape(4, 3).tolist()


@pytest.mark.parametrize("name", ["labels.joblib", "object_labels.joblib"])
def test_joblib(name):
    path = FIXTURES / "scikit-learn-1.9.1" / name
    encoder = vb.load_checkpoint(path, allow=[type("LabelEncoder", (), {})])
    assert encoder.classes_.tolist() == ["neg", "pos", "中文"]


class Lang:
    def __init__(self):
        self.words, self.tokenize, self.clean = ["a"], self.split, shout

    def split(self, text):
        return text.split("|")


class Slotted:
    __slots__ = ("size",)


class Stateful:
    def __getstate__(self):
        return [1, 2]

    def __setstate__(self, state):
        self.total = sum(state)


class Listed(list):
    pass


class Mapped(collections.OrderedDict):
    pass


class Color(enum.Enum):
    RED = 1


@dataclasses.dataclass(frozen=True)
class Config:
    size: int


Pair = collections.namedtuple("Pair", "left right")


def shout(text):
    return text.upper()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_allowed_classes_are_made_as_by_pickle(reload, protocol, monkeypatch):
    values = [Listed("ab"), Mapped(a=1), Color.RED, Config(3), Pair(1, [2])]
    stored = [Lang(), Stateful(), *values]
    monkeypatch.setattr(Lang, "__init__", None)
    allow = [Lang, Lang.split, Stateful, shout, *map(type, values)]
    lang, stateful, *loaded = reload(stored, protocol, allow=allow)
    assert [(type(each), each) for each in loaded] == [(type(each), each) for each in values]
    assert (lang.tokenize("a|b"), lang.clean("a"), stateful.total) == (["a", "b"], "A", 3)


class Model:
    class Options:
        class Sizes:
            pass


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_class_inside_a_class_is_listed_as_a_program_spells_it(reload, protocol):
    stored = [Model.Options(), Model.Options.Sizes()]
    with pytest.raises(vb.VocabError, match=r"allow=\[Model\.Options, Model\.Options\.Sizes\]"):
        reload(stored, protocol, allow=[Model.Options])
    loaded = reload(stored, protocol, allow=[Model.Options, Model.Options.Sizes])
    assert list(map(type, loaded)) == list(map(type, stored))


def test_a_member_of_an_enumeration_as_python_3_11_first_stored_it(reload):
    stored = call("builtins.getattr", Name.of("__main__.Color"), "RED")
    assert reload(stored, allow=[Color]) is Color.RED
    with pytest.raises(vb.VocabError, match=r"allow=\[Color\]"):
        reload(stored)


def make_empty(kind):
    return kind.__new__(kind)


def test_a_class_that_is_given_to_a_function_is_listed_with_it(reload):
    stored = call("library.make_empty", Name.of("library.Lang"))
    with pytest.raises(vb.VocabError, match=r"allow=\[Lang, make_empty\]"):
        reload(stored)
    assert type(reload(stored, allow=[Lang, make_empty])) is Lang


class Scores(numpy.ndarray):
    pass


def test_a_subclass_of_an_array_is_a_class_like_any_other(reload):
    assert type(reload(ARRAYS[0].view(Scores), 2, allow=[Scores])) is Scores
    with pytest.raises(vb.VocabError, match=r"allow=\[Scores\]"):
        reload(ARRAYS[0].view(Scores), 2)


def test_slots(reload):
    slotted = Slotted()
    slotted.size = 3
    assert reload(slotted, 2, allow=[Slotted]).size == 3


def test_a_class_is_found_by_its_name_in_any_module(reload):
    assert type(reload(instance("__main__.Lang", {}), allow=[Lang])) is Lang


def test_two_of_one_name_are_told_apart_by_module(reload):
    other = type("Lang", (), {"__module__": "other"})
    both = [instance("other.Lang", {}), instance(f"{__name__}.Lang", {})]
    assert list(map(type, reload(both, allow=[Lang, other]))) == [other, Lang]
    for stored, allow in [(both, [Lang]), (instance("__main__.Lang", {}), [Lang, other])]:
        with pytest.raises(vb.VocabError, match="two have one name"):
            reload(stored, allow=allow)


def test_one_error_lists_every_missing_class(reload):
    lang = Lang()
    lang.parts = {Config(1): [Listed([Pair(1, 2)])]}
    with pytest.raises(vb.VocabError) as refusal:
        reload([Stateful(), lang], 2, allow=[Stateful])
    (names,) = re.findall(r"allow=\[(.*)\]", str(refusal.value))
    assert names == "Stateful, Lang, Config, Listed, Pair"
    reload([Stateful(), lang], 2, allow=[globals()[name] for name in names.split(", ")])


def test_a_function_that_is_not_allowed_fails_only_when_it_is_called(reload):
    named, partial, method = reload([shout, functools.partial(shout, "a"), Lang().split], 2)
    for placeholder in (named, partial):
        with pytest.raises(vb.VocabError, match=r"allow=\[shout\]"):
            placeholder("text")
    for placeholder in (method, reload(Lang(), 2, allow=[Lang]).tokenize):
        with pytest.raises(vb.VocabError, match=r"allow=\[Lang, Lang\.split\]"):
            placeholder("text")
    assert repr(reload(named, 2)) == repr(named)


@pytest.mark.parametrize("allow", ["Lang", ["Lang"], [Lang()], 3])
def test_allow_takes_only_classes_and_functions(reload, allow):
    with pytest.raises(vb.ArgumentError, match="allow takes"):
        reload(1, allow=allow)


def test_a_text_file_is_sent_to_load(tmp_path):
    (tmp_path / "file").write_text("a\nb\n")
    with pytest.raises(vb.VocabError, match=r"vocabbridge\.load opens"):
        vb.load_checkpoint(tmp_path / "file")


GLUONNLP = {
    path: entry["vocabs"]["vocab"]
    for path, entry in recorded("gluonnlp-*").items()
    if path.suffix == ".pkl"
    and list(entry.get("vocabs", ())) == ["vocab"]
    and b"gluonnlp.vocab" in path.read_bytes()[:30]
}


@pytest.mark.parametrize("path", GLUONNLP, ids=short_name)
def test_gluonnlps_vocabularies(path):
    vocab, answer = vb.load_checkpoint(path), GLUONNLP[path]
    assert vocab.idx_to_token == answer["tokens"]
    assert vocab[answer["tokens"]] == answer["ids"]
    assert answer["unknown"] is None or vocab["never seen"] == answer["unknown"]
    assert answer["vectors"] is None or vocab.embedding.idx_to_vec.tolist() == answer["vectors"]


def test_a_stand_in_comes_without_installing_anything(tmp_path):
    source = """
        import sys, vocabbridge as vb

        finders = list(sys.meta_path)
        vb.load_checkpoint(sys.argv[1])
        assert vb.to_object(vb.Vocab(["<unk>", "a"], unk_id=0), "gluonnlp")[["a", "b"]] == [1, 0]
        assert sys.meta_path == finders
        assert not {"gluonnlp", "mxnet", "torch", "torchtext"} & sys.modules.keys()
    """
    run_program(tmp_path, source, next(iter(GLUONNLP)), launcher=())


@pytest.mark.parametrize(
    "statement",
    [
        "from vocabbridge.compat.gluonnlp.vocab import Vocab",
        "import vocabbridge.compat.gluonnlp",
        "from vocabbridge.compat import gluonnlp",
        pytest.param(
            "importlib.import_module('vocabbridge.compat.gluonnlp.data')",
            marks=pytest.mark.skipif(sys.version_info < (3, 11), reason="it reads no __spec__"),
        ),
        "vocabbridge.compat.install()",
    ],
)
def test_a_later_import_of_the_stand_in_installs_it(tmp_path, statement):
    source = f"""
        import importlib.util, inspect, pickle, sys, vocabbridge.compat

        loaded = vocabbridge.load_checkpoint(sys.argv[1])
        pickle.loads(pickle.dumps(loaded.idx_to_token)), inspect.getsource(type(loaded))
        assert importlib.util.find_spec("gluonnlp") is None
        {statement}
        assert type(pickle.load(open(sys.argv[1], "rb"))) is type(loaded)
        assert b"vocabbridge" not in pickle.dumps(loaded)
        import vocabbridge.compat.gluonnlp.vocab

        assert vocabbridge.compat.gluonnlp.Vocab is type(loaded)
    """
    run_program(tmp_path, source, next(iter(GLUONNLP)), launcher=())
