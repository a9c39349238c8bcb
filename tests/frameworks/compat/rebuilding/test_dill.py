"""Functions that dill stored, under `run` and through `load_checkpoint`."""

import pytest

import vocabbridge as vb
from tests.compat.programs import run_program
from vocabbridge.containers.pickles.records import Record, call, instance
from vocabbridge.containers.pickles.writer import write_pickle

ENVIRONMENTS = ["torchtext031"]

_CODE_TYPE = call("dill._dill._load_type", "CodeType")
_OLD = (
    1,
    1,
    67,
    b"|\0j\0\x83\0S\0",
    (None,),
    ("split",),
    ("s",),
    "<cell>",
    "<lambda>",
    1,
    b"",
    (),
    (),
)
_LATER = (b"\x95\0U\0R\1" + bytes(18) + b"5\0" + bytes(6) + b"$\0", (None,), ("split",), ("s",))
# The code of `lambda s: s.split()`, as dill stores it under each Python.
CODES = {
    "3.7": Record(_CODE_TYPE, (1, 0, *_OLD)),
    "3.8": call("dill._dill._create_code", 1, 0, 0, *_OLD),
    "3.10": call("dill._dill._create_code", b"", 1, 0, 0, *_OLD),
    "3.13": call(
        "dill._dill._create_code",
        b"",
        1,
        0,
        0,
        1,
        2,
        3,
        *_LATER,
        "<cell>",
        "<lambda>",
        "<lambda>",
        1,
        b"",
        b"",
        (),
        (),
    ),
}


def test_under_run_another_pythons_function_is_a_placeholder(tmp_path):
    for version, code in CODES.items():
        function = call("dill._dill._create_function", code, {}, "<lambda>", None, None, {})
        field = instance("torchtext.data.field.Field", {"tokenize": function, "fix_length": 3})
        (tmp_path / version).write_bytes(write_pickle(field))
    source = """
        import sys, dill, vocabbridge

        for name in sys.argv[1:]:
            field = dill.load(open(name, "rb"))
            try:
                field.tokenize("a b")
            except vocabbridge.VocabError as error:
                print(field.fix_length, "field.tokenize = " in error.hint)

        def outer(step):
            return lambda text: [word + step for word in text.split() if word]

        assert dill.loads(dill.dumps(outer("!")))("a b") == ["a!", "b!"]
    """
    assert run_program(tmp_path, source, *CODES).stdout.split() == ["3", "True"] * len(CODES)


class Lang:
    pass


def clean(text):
    return text.strip()


def test_what_dill_stored_whole_is_matched_by_name(tmp_path):
    source = """
        import collections, dill, numpy

        class Lang:
            def split(self, text): return "stored"

        def clean(text): return "stored"

        lang = Lang()
        lang.ids = collections.defaultdict(lambda: 3, a=1)
        lang.parts = [clean, lang.split, {1}, numpy.arange(2), numpy]
        dill.dump(lang, open("lang", "wb"))
    """
    run_program(tmp_path, source, launcher=())
    with pytest.raises(vb.VocabError, match=r"allow=\[Lang\]"):
        vb.load_checkpoint(tmp_path / "lang")
    lang = vb.load_checkpoint(tmp_path / "lang", allow=[Lang, clean])
    function, method, members, array, _ = lang.parts
    assert (type(lang), function, members, array.tolist()) == (Lang, clean, {1}, [0, 1])
    assert (lang.ids["a"], lang.ids["b"]) == (1, 3)
    with pytest.raises(vb.VocabError, match="split"):
        method("text")


def test_dills_own_spellings_of_a_method_and_a_named_tuple(tmp_path):
    import collections

    import dill

    pair = collections.namedtuple("Pair", "left right", module="__main__")
    (tmp_path / "file").write_bytes(dill.dumps([str.split, pair(1, 2)]))
    split, loaded = vb.load_checkpoint(tmp_path / "file", allow=[pair])
    assert (split, type(loaded), loaded) == (str.split, pair, (1, 2))
