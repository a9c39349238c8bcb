"""Arrays as numpy and joblib store them: in .npy, in .npz and in pickles."""

import io
import pickle

import numpy
import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from vocabbridge.containers.arrays import as_sequence, as_tensor, unwrap_scalar
from vocabbridge.containers.opening import open_document, read_document
from vocabbridge.containers.pickles.views import attributes, entries
from vocabbridge.containers.pickles.walking import walk
from vocabbridge.core.span import Span

WORDS = ["<unk>", "the", "cät", "🙂", ""]
MATRIX = numpy.arange(6).reshape(2, 3)
NUMERIC = [
    *(MATRIX.astype(dtype) for dtype in ("?", "u1", "<i8", ">i2", "<f2", ">f8", "<c8")),
    numpy.asfortranarray(MATRIX),
    MATRIX[:, ::2],
    *(
        numpy.arange(24).reshape(2, 3, 4).transpose(axes)
        for axes in [(1, 0, 2), (1, 2, 0), (2, 0, 1)]
    ),
    numpy.zeros((0, 3)),
    numpy.array(1.5),
]


def stored(array):
    """The root of each kind of file that holds the array."""
    files = [pickle.dumps(array, protocol) for protocol in (0, 2, 4, 5)]
    for version in (1, 2, 3):
        file = io.BytesIO()
        numpy.lib.format.write_array(file, array, (version, 0))
        files.append(file.getvalue())
    yield from (read_document(Span.of(data)).root for data in files)
    for savez in (numpy.savez, numpy.savez_compressed):
        file = io.BytesIO()
        savez(file, name=array)
        yield entries(read_document(Span.of(file.getvalue())).root)["name"]


@pytest.mark.parametrize("array", NUMERIC, ids=lambda array: f"{array.dtype.str}{array.shape}")
def test_numbers(array):
    for node in stored(array):
        found = as_tensor(node).array()
        assert (found.dtype.name, found.shape) == (array.dtype.name, array.shape)
        assert found.tolist() == array.tolist()


@pytest.mark.parametrize(
    "array",
    [
        *(numpy.array(WORDS, dtype) for dtype in ("<U5", ">U9", object)),
        numpy.array([b"a", b"\xff\x00b", b""]),
    ],
    ids=lambda array: array.dtype.str,
)
def test_strings_and_objects(array):
    for node in stored(array):
        assert list(as_sequence(node)) == array.tolist()


@pytest.mark.skipif(numpy.__version__ < "2", reason="numpy 2 added the type")
@pytest.mark.filterwarnings("ignore:Custom dtypes")
@pytest.mark.parametrize("options", [{}, {"na_object": None, "coerce": False}])
def test_strings_of_any_length(options):
    for node in stored(numpy.array(WORDS, numpy.dtypes.StringDType(**options))):
        assert list(as_sequence(node)) == WORDS


def test_a_dict_that_numpy_saved(tmp_path):
    numpy.save(tmp_path / "file.npy", {word: numpy.int64(i) for i, word in enumerate(WORDS)})
    assert list(vb.load(tmp_path / "file.npy")) == WORDS


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_scalars(protocol):
    scalars = [numpy.int8(-3), numpy.uint64(2**63), numpy.float16(1.5), numpy.True_]
    scalars += [numpy.str_("cät"), numpy.str_(""), numpy.bytes_(b"\xff")]
    root = read_document(Span.of(pickle.dumps(scalars, protocol))).root
    assert repr(list(map(unwrap_scalar, root))) == repr([scalar.item() for scalar in scalars])


def test_named_fields_are_refused(tmp_path):
    numpy.save(tmp_path / "file.npy", numpy.zeros(2, [("word", "U3"), ("id", "i4")]))
    with pytest.raises(vb.VocabError, match="named fields"):
        vb.load(tmp_path / "file.npy")


@pytest.mark.parametrize("name", ["labels", "object_labels"])
def test_joblib_arrays_are_what_a_plain_pickle_holds(name):
    folder = FIXTURES / "scikit-learn-1.9.1"
    joblib, pickled = (open_document(folder / n).root for n in (f"{name}.joblib", "labels.pkl"))
    assert list(as_sequence(attributes(joblib)["classes_"])) == list(
        as_sequence(attributes(pickled)["classes_"])
    )


@pytest.mark.parametrize("name", ["tfidf", "tfidf_zlib", "tfidf_xz"])
def test_joblib_numbers_are_found_past_their_padding(name):
    path = FIXTURES / "scikit-learn-1.9.1" / f"{name}.joblib"
    (weights,) = filter(None, (as_tensor(node) for node, _ in walk(open_document(path).root)))
    assert weights.shape == (len(vb.load(path)),)
    # Smoothed inverse document frequencies of a few sentences; misplaced bytes would be wild.
    assert all(1 <= weight < 3 for weight in weights.array())
