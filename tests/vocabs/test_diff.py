from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vocabbridge as vb

COUNTS = Counter({"the": 4, "cat": 3, "b": 2, "a": 2, "Z": 2, "é": 2, "中文": 1, "rare": 1})


def vocab(text, **options):
    return vb.Vocab(text.split(), **options)


def causes(a, b):
    return {cause.code: cause.message for cause in vb.diff(a, b).causes}


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        (vocab("a b"), vocab("a b", counts={"a": 1}), "identical"),
        (vocab("a b"), vocab("a b c"), "extended"),
        (vocab("a b c"), vocab("a b"), "truncated"),
        (vb.Vocab(["a", None, "c"]), vocab("a b c"), "extended"),
        (vocab("a b"), vocab("a b", aliases={"B": 1}), "extended"),
        (vocab("a b"), vb.Vocab(["a", "b", None]), "extended"),
        (vocab("a b"), vocab("b a"), "different"),
        (vocab("a b"), vocab("a c"), "different"),
        (vocab("a b", unk_id=0), vocab("a b", unk_id=1), "different"),
        (vocab("a b", unk_id=0), vocab("a b c"), "different"),
        (vocab("a b", unk_id=2), vocab("a b c", unk_id=2), "different"),
        (vocab("a b"), vocab("a b a", aliases={"a": 2}), "different"),
        (vocab("a b a"), vocab("a b c"), "different"),
        (vb.Vocab(["1"]), vb.Vocab([1]), "different"),
    ],
)
def test_verdicts(a, b, verdict):
    result = vb.diff(a, b)
    assert (result.verdict, bool(result)) == (verdict, verdict != "identical")


def test_details():
    a = vocab("<unk> x y z", unk_id=0, specials={"unk": "<unk>"}, settings={"lower": True})
    b = vocab("y <unk> new z", unk_id=1, specials={"pad": "z"}, settings={"lower": False, "n": 1})
    result = vb.diff(a, b)
    assert (result.added, result.removed) == ({"new": 2}, {"x": 1})
    assert result.moved == {"<unk>": (0, 1), "y": (2, 0)}
    assert (result.sizes, result.unk_ids) == ((4, 4), (0, 1))
    assert result.roles == {"unk": ("<unk>", None), "pad": (None, "z")}
    assert result.settings == {"lower": (True, False)}
    assert vb.diff(vocab("a b a"), vocab("a b c")).redecoded == {2: ("a", "c")}


def test_a_changed_role_is_a_finding_and_a_lacking_one_is_not():
    padded = vocab("a b", specials={"pad": "a"})
    assert vb.diff(padded, vocab("a b", specials={"pad": "b"}))
    assert not vb.diff(padded, vocab("a b"))


def test_a_shift_by_two_specials():
    a, b = (vb.build(COUNTS, like=like) for like in ("torchtext-classic", "gluonnlp"))
    assert causes(a, b) == {
        "shift": "every word from id 2 on is shifted by +2: the second has 2 special tokens "
        "before them that the other has not ('<bos>', '<eos>')."
    }
    assert "shifted by -2: the first has 2 special tokens" in causes(b, a)["shift"]


@pytest.mark.parametrize("with_counts", [True, False])
@pytest.mark.parametrize("like", ["gluonnlp-1", "mlbench"])
def test_ties_in_another_order(like, with_counts):
    pair = [vb.build(COUNTS, like=name, specials=[]) for name in ("torchtext", like)]
    assert list(causes(*(v if with_counts else vb.Vocab(v.tokens) for v in pair))) == ["ties"]


def test_counts_rule_out_ties():
    a = vocab("a b c d", counts={"a": 4, "b": 3, "c": 2, "d": 1})
    assert list(causes(a, vocab("b a d c"))) == ["reordered"]


@pytest.mark.parametrize(
    ("a", "b", "codes"),
    [
        ("<unk> <pad> a b", "<pad> <unk> a b", "specials-moved"),
        ("<unk> <blank> a b", "<unk> <pad> a b", "specials-renamed"),
        ("<unk> <s> a b", "<unk> x a b", ""),
        ("<unk> a b c", "a b c <unk>", "shift"),
        ("<unk> x a b c d", "<unk> <pad> x b a d c", "shift ties"),
        ("x c a y b", "x b a y c", "swap"),
        ("<unk> c a b", "b c a <unk>", "swap"),
        ("a b c d e", "a x b c y d e", "insertions"),
        ("a b", "a b madeupword0000", "padding"),
        ("the The Cat", "the cat", "lower-case"),
        ("the é", "the Ã©", "encoding"),
        ("a b c", "x y z", "unrelated"),
        (" ".join("qwertyuiopasdfghjklz"), " ".join(sorted("qwertyuiopasdfghjklz")), "sorted"),
        ("a b", "a b c", ""),
        ("x c a y", "x a c y", "swap"),
        ("<unk> <s> a b", "<unk> <mask> a b", ""),
        ("q w e r t y", "w e r t y q", ""),
        ("q w e r t y", "y t r e w q", ""),
        ("q w e r t y", "r t y q w e", ""),
        ("q <s> w e </s> r t", "q w <s> e r </s> t", "specials-moved"),
        ("x q w e r t", "q e t w r", ""),
    ],
)
def test_causes(a, b, codes):
    assert list(causes(vocab(a), vocab(b))) == codes.split()


def test_berts_specials_changed_places_with_its_unused_tokens():
    specials = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]"]
    unused, words = [f"[unused{n}]" for n in range(99)], [f"w{n}" for n in range(200)]
    google = ["[PAD]", *unused, "[UNK]", *specials[2:], *words]
    gluon = [*specials, *unused[4:], *unused[:4], *words]
    (message,) = causes(vb.Vocab(gluon), vb.Vocab(google)).values()
    assert "changed places with 4 other tokens" in message


def test_ties_must_be_ties_in_both():
    a = vocab("a b c d", counts={"a": 2, "b": 2, "c": 1, "d": 1})
    assert list(causes(a, vocab("b a d c"))) == ["ties"]
    b = vocab("b a d c", counts={"b": 9, "a": 7, "d": 5, "c": 3})
    assert list(causes(a, b)) == ["reordered"]


@st.composite
def vocabs(draw):
    tokens = draw(st.lists(st.sampled_from(["<s>", "a", "A", "b", "c", 1, b"a", None]), max_size=6))
    ids = st.integers(0, len(tokens) - 1) if tokens else st.nothing()
    aliases = draw(st.dictionaries(st.sampled_from(["a", "z"]), ids, max_size=1)) if tokens else {}
    return vb.Vocab(tokens, unk_id=draw(st.sampled_from([None, 0])), aliases=aliases)


@given(vocabs(), vocabs(), st.booleans())
def test_a_safe_verdict_means_that_no_lookup_changes(a, b, grow):
    if grow:
        b = vb.Vocab([*a, *b], unk_id=a.unk_id, aliases=b.aliases)
    verdict = vb.diff(a, b).verdict
    assert (verdict == "identical") == (a == b)
    assert (verdict == "extended") == (vb.diff(b, a).verdict == "truncated")
    if verdict == "extended":
        known = [token for token in [*a, *a.aliases] if token is not None]
        assert a.encode(known) == b.encode(known)
        assert all(old in (None, new) for old, new in zip(a, b))


def test_only_vocabs_are_compared():
    with pytest.raises(vb.VocabError, match="load"):
        vb.diff("a.pt", "b.pt")
