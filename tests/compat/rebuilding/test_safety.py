"""`load_checkpoint` imports nothing, calls nothing and changes no class, whatever a file says."""

import collections
import enum
import os
import pickle
import sys
import tracemalloc
import zipfile
from argparse import Namespace

import pytest

import vocabbridge as vb
from tests.compat.rebuilding import routes
from tests.compat.rebuilding.routes import CALLABLES, Own, load_and_use, witness  # noqa: F401
from vocabbridge.containers.numpy_records import array_record, dtype_record
from vocabbridge.containers.pickles.records import Name, Record, Table, call, instance
from vocabbridge.containers.pickles.writer import write_pickle

pytestmark = pytest.mark.usefixtures("witness")


@pytest.mark.parametrize("path", CALLABLES)
def test_no_route_reaches_a_callable(path):
    args = CALLABLES[path]
    uses = [lambda x: x(*args), lambda x: x(), lambda x: x["new"], lambda x: x()["new"], dict]
    outcomes = {
        load_and_use(route, uses)
        for named in routes.disguises(path)
        for route in routes.plain_routes(named, args)
    }
    assert outcomes == {True, False}


def test_the_standard_unpickler_does_reach_it():
    pickle.loads(write_pickle(routes.partial(Name.of("os.mkdir"), ("called",))))()
    os.rmdir("called")


def mkdir(path):
    os.mkdir(path)


@pytest.mark.parametrize(
    "stored", ["os.mkdir", "posix.mkdir", "torch.mkdir", "numpy.mkdir", "torchtext.vocab.mkdir"]
)
def test_a_librarys_name_never_matches_allow(stored):
    assert not load_and_use(call(stored, "called"), [], allow=[mkdir, os.mkdir])


def test_a_librarys_function_in_allow_matches_no_name():
    assert not load_and_use(call("__main__.mkdir", "called"), [], allow=[os.mkdir])


def own_class():
    return Own


@pytest.mark.parametrize("state", [{"added": 1}, (None, {"added": 1}), {"__doc__": "changed"}])
def test_no_state_reaches_a_class(state):
    classes = [Own, Namespace, collections.Counter, own_class, Own.method]
    before = [(dict(vars(kind)), kind.__doc__) for kind in classes]
    for stored in [
        call("builtins.getattr", Name(routes.__name__, "Own"), "method"),
        call("builtins.getattr", Name.of("collections.Counter"), "__class__"),
        call("builtins.getattr", instance("argparse.Namespace", {}), "__class__"),
        call("dill._dill._load_type", "dict"),
        call("dill._dill._create_type", Name.of("builtins.type"), "Own", (), {}),
        call("dill._dill._create_function", None, {}, "own_class"),
        call("builtins.type", instance("argparse.Namespace", {})),
        call("__main__.own_class"),
    ]:
        stored.state, stored.table = state, Table(["added"], [1])
        load_and_use(stored, [], allow=[Own, own_class])
    assert [(dict(vars(kind)), kind.__doc__) for kind in classes] == before


def test_bytes_never_become_pointers():
    objects, flagless = dtype_record("|O8"), dtype_record("|V8")
    flagless.state = (3, "|", None, ("a",), {"a": (objects, 0)}, 8, 1, 0)
    for dtype in (objects, flagless):
        assert not load_and_use(array_record((1,), dtype, False, b"\x01" * 8), [])
        assert not load_and_use(call("numpy.core.multiarray.scalar", dtype, b"\x01" * 8), [])


HUGE = 10**9


class Row(tuple):
    pass


@pytest.mark.parametrize(
    "stored",
    [
        call("builtins.bytearray", HUGE),
        call("builtins.bytes", HUGE),
        call("builtins.list", call("builtins.range", HUGE)),
        call("builtins.set", call("builtins.range", HUGE)),
        call("collections.deque", call("builtins.range", HUGE)),
        call("collections.Counter", call("builtins.range", HUGE)),
        call("numpy.ndarray", (HUGE,)),
        call("numpy.core.multiarray._reconstruct", Name.of("numpy.ndarray"), (HUGE,), b"b"),
        array_record((HUGE,), dtype_record("<f4"), False, b"1234"),
        array_record((1,), dtype_record("|O8"), False, [None] * 2),
        routes.partial(Name.of("builtins.list"), (call("builtins.range", HUGE),)),
        Record(Name.of("builtins.str"), (call("builtins.range", HUGE),)),
        array_record((1,), dtype_record(f"|S{HUGE - 1}"), False, [b""]),
        call("fractions.Fraction", f"1e{HUGE}"),
        call("mxnet.ndarray.ndarray.NDArray", None, state={"handle": HUGE}),
        instance("vocabbridge.Vocab", {"tokens": call("builtins.range", HUGE)}),
        instance("vocabbridge.CopyVocab", ("opennmt-2", call("builtins.range", HUGE), ())),
        call(
            "copyreg._reconstructor",
            *(Name(__name__, "Row"), Name.of("builtins.tuple"), call("builtins.range", HUGE)),
        ),
    ],
)
def test_a_stored_size_sets_no_memory_aside(stored):
    load_and_use(1, [])
    tracemalloc.start()
    try:
        is_loaded = load_and_use(stored, [lambda function: function()], allow=[Row])
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()
    assert not is_loaded or stored.callee.path == "functools.partial"


def test_a_compressed_member_is_not_believed_either():
    header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (50000000,)}\n"
    start = b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header
    with zipfile.ZipFile("file", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", start)
        archive.filelist[0].file_size += 200_000_000
    tracemalloc.start()
    try:
        with pytest.raises(vb.VocabError, match="damaged"):
            vb.load_checkpoint("file")
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


def test_a_key_that_holds_itself_many_times_is_refused():
    key = (1, 1)
    for _ in range(60):
        key = (key, key)
    assert not load_and_use(Table([key], [1]), [])
    assert not load_and_use(call("builtins.set", [key]), [])


def test_other_values_that_hold_themselves_many_times_are_refused():
    part, settings, dtype = call("builtins.slice", 1), [], dtype_record("<f4")
    for _ in range(35):
        part, settings = call("builtins.slice", part, part), [settings, settings]
        fields, dtype = {"a": (dtype, 0), "b": (dtype, 0)}, dtype_record("|V4")
        dtype.state = (3, "|", None, ("a", "b"), fields, 4, 1, 0)
    assert not load_and_use(Table([part], [1]), [])
    assert not load_and_use(dtype, [])
    state = {"tokens": ["a"], "settings": {"a": settings}}
    assert not load_and_use(instance("vocabbridge.Vocab", state), [])


def test_a_stored_codec_is_not_imported():
    assert not load_and_use(call("torch.torch_version.TorchVersion", b"1.0", "mac_farsi"), [])
    assert "encodings.mac_farsi" not in sys.modules


class Writer:
    def __init__(self, path="called"):
        os.mkdir(path)


def test_the_constructor_of_an_allowed_class_is_not_called():
    assert not load_and_use(call("__main__.Writer", "called"), [], allow=[Writer])
    assert load_and_use(call("__main__.Writer"), [], allow=[Writer])


class Level(enum.Enum):
    LOW = 1


def test_no_state_reaches_a_member_of_an_enumeration():
    assert not load_and_use(call("__main__.Level", 1, state={"_value_": 2}), [], allow=[Level])
    assert Level.LOW._value_ == 1


def test_a_generators_position_is_inside_its_key():
    key = array_record((624,), dtype_record("<u4"), False, bytes(4 * 624))
    for position, is_loaded in [(624, True), (10**8, False), (-1, False)]:
        stored = call("numpy.random.__RandomState_ctor", state=("MT19937", key, position, 0, 0.0))
        assert load_and_use(stored, []) == is_loaded
