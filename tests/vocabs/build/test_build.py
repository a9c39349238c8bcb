"""The stated rules on one sample. tests/frameworks/building compares with the real libraries."""

from collections import Counter

import numpy
import pytest

import vocabbridge as vb

SAMPLE = Counter({"the": 4, "cat": 3, "b": 2, "a": 2, "Z": 2, "é": 2, "中文": 1, "rare": 1})
ASCENDING = "the cat Z a b é rare 中文"
AS_SEEN = "the cat b a Z é 中文 rare"


def spelled(vocab):
    return " ".join(map(str, vocab))


def fillers(pattern, number):
    return " ".join(map(pattern.format, range(number)))


@pytest.mark.parametrize(
    ("like", "tokens", "unk_id"),
    [
        ("torchtext-classic", f"<unk> <pad> {ASCENDING}", 0),
        ("torchtext", ASCENDING, None),
        ("gluonnlp", f"<unk> <pad> <bos> <eos> {ASCENDING}", 0),
        ("gluonnlp-1", "the cat é b a Z 中文 rare <unk>", 8),
        ("mxnet", f"<unk> {ASCENDING}", 0),
        ("opennmt-3", f"<unk> <blank> <s> </s> {AS_SEEN} {fillers('averyunlikelytoken{}', 4)}", 0),
        ("fairseq", f"<s> <pad> </s> <unk> {ASCENDING} {fillers('madeupword{:04d}', 4)}", 3),
        ("cotk", f"<pad> <unk> <go> <eos> {ASCENDING}", 1),
        ("mlbench", f"<pad> <unk> <s> <\\s> {AS_SEEN}", 1),
    ],
)
def test_defaults(like, tokens, unk_id):
    vocab = vb.build(SAMPLE, like=like)
    assert (spelled(vocab), vocab.unk_id, vocab.counts) == (tokens, unk_id, SAMPLE)


@pytest.mark.parametrize(
    ("like", "max_size", "words"),
    [
        ("torchtext-classic", 5, 5),
        ("torchtext-classic", 0, 0),
        ("torchtext", 5, 5),
        ("gluonnlp", 0, 8),
        ("gluonnlp-1", 0, 0),
        ("mxnet", 0, 0),
        ("opennmt-3", 5, 1),
        ("opennmt-3", 0, 8),
        ("fairseq", 5, 1),
        ("fairseq", -1, 8),
    ],
)
def test_meaning_of_the_size_limit(like, max_size, words):
    assert sum(token in SAMPLE for token in vb.build(SAMPLE, like=like, max_size=max_size)) == words


@pytest.mark.parametrize(
    ("like", "options", "tokens"),
    [
        ("torchtext-classic", {"max_size": 2}, "<unk> <pad> a b"),
        ("torchtext", {"max_size": 3, "specials": ["<unk>"]}, "<unk> a"),
        ("gluonnlp-1", {"max_size": 2}, "a <unk>"),
        ("gluonnlp-1", {"max_size": 1}, "a <unk>"),
        ("opennmt-3", {"pad_to_multiple": 1}, "<blank> <s> </s> a <unk> b"),
        ("mlbench", {}, "<pad> None <s> <\\s> a <unk> b"),
    ],
)
def test_a_special_in_the_data(like, options, tokens):
    assert spelled(vb.build({"a": 3, "<unk>": 2, "b": 1}, like=like, **options)) == tokens


def test_gluonnlp_1_sorts_the_other_roles_by_keyword_and_keeps_a_counted_special_in_place():
    specials = {"pad": "<pad>", "eos": "<eos>", "bos": "<bos>"}
    vocab = vb.build({"a": 3, "<eos>": 2, "b": 1}, like="gluonnlp-1", specials=specials)
    assert spelled(vocab) == "a <eos> b <unk> <bos> <pad>"
    assert vocab.specials == {"unk": "<unk>", **specials}


def test_gluonnlp_1_without_an_unknown_token_or_a_threshold():
    vocab = vb.build({"a": 1, "b": 0}, like="gluonnlp-1", specials={"unk": None}, min_freq=None)
    assert (vocab.tokens, vocab.unk_id) == (("a", "b"), None)


def test_a_mapping_changes_the_defaults_as_keywords_do():
    specials = {"mask_token": "<m>", "bos": None, "padding_token": "<p>"}
    vocab = vb.build({"a": 1}, like="gluonnlp", specials=specials, reserved_tokens=["<r>"])
    assert spelled(vocab) == "<unk> <m> <p> <eos> <r> a"
    assert vocab.specials == {"unk": "<unk>", "mask": "<m>", "pad": "<p>", "eos": "<eos>"}


def test_a_list_is_taken_whole_and_its_roles_come_from_the_names():
    vocab = vb.build({"a": 1}, like="gluonnlp", specials=["[PAD]", "[UNK]", "<sos>", "<x>"])
    assert spelled(vocab) == "[PAD] [UNK] <sos> <x> a"
    assert (vocab.specials, vocab.unk_id) == ({"pad": "[PAD]", "unk": "[UNK]", "bos": "<sos>"}, 1)


@pytest.mark.parametrize("like", ["torchtext-classic", "torchtext"])
def test_torchtext_has_an_unknown_id_for_another_name_only_if_the_role_is_named(like):
    assert vb.build(SAMPLE, like=like, specials=["[UNK]"]).unk_id is None
    assert vb.build(SAMPLE, like=like, specials={"unk": "[UNK]"}).unk_id == 0


def test_specials_last_and_repeated():
    specials = ["<unk>", "<unk>"]
    vocab = vb.build({"a": 1}, like="torchtext-classic", specials=specials, specials_first=False)
    assert (spelled(vocab), vocab.unk_id, vocab["<unk>"]) == ("a <unk> <unk>", 1, 2)


def test_token_to_idx_swaps_and_the_unknown_id_follows():
    vocab = vb.build({"a": 2, "b": 1}, like="gluonnlp", token_to_idx={"<unk>": 4})
    assert (spelled(vocab), vocab.unk_id) == ("a <pad> <bos> <eos> <unk> b", 4)


def test_mxnet_keeps_id_0_for_no_unknown_token():
    vocab = vb.build({"a": 1}, like="mxnet", specials={"unk": None})
    assert (vocab.tokens, vocab.aliases, vocab.unk_id) == ((None, "a"), {None: 0}, 0)


def test_cotk_ranks_rare_words_by_training_and_test_counts():
    test_counts = {"rare": 5, "new": 2, "once": 1}
    vocab = vb.build(SAMPLE, like="cotk", min_freq=3, min_rare_freq=2, test_counts=test_counts)
    assert spelled(vocab) == "<pad> <unk> <go> <eos> the cat rare Z a b new é"
    assert vocab.settings == {"frequent_size": 6}


def test_integer_words_and_numpy_counts():
    counts = dict(zip(numpy.array([10, 9, 2]), numpy.array([1, 1, 5])))
    assert vb.build(counts, like="torchtext").tokens == (2, 9, 10)


def test_the_callers_counts_are_neither_changed_nor_shared():
    counts = Counter({"<unk>": 1, "a": 2})
    vocab = vb.build(counts, like="cotk", test_counts={"b": 1})
    counts["later"] = 1
    assert counts == {"<unk>": 1, "a": 2, "later": 1}
    assert vocab.counts == {"<unk>": 1, "a": 2}


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        (SAMPLE, {"like": "keras"}, "choose from torchtext-classic"),
        (["a", "b"], {"like": "mxnet"}, "Counter"),
        ({"a": "1"}, {"like": "mxnet"}, "must be a number"),
        ({"a": 1, 2: 1}, {"like": "mxnet"}, "cannot be put in order"),
        ({None: 1}, {"like": "mxnet"}, "None"),
        (SAMPLE, {"like": "cotk", "max_size": 5}, "no size limit"),
        (SAMPLE, {"like": "gluonnlp", "min_freq": 0}, "above 0"),
        (SAMPLE, {"like": "gluonnlp", "min_freq": "2"}, "must be a number"),
        (SAMPLE, {"like": "gluonnlp", "max_size": 2.5}, "must be an integer"),
        (SAMPLE, {"like": "gluonnlp", "specials": "<unk>"}, "list of tokens"),
        (SAMPLE, {"like": "gluonnlp", "reserved_tokens": ["<pad>"]}, "given twice"),
        (SAMPLE, {"like": "gluonnlp", "token_to_idx": {"dog": 1}}, "get no id"),
        (SAMPLE, {"like": "gluonnlp", "token_to_idx": {"a": 1, "b": 1}}, "one id to several"),
        (SAMPLE, {"like": "gluonnlp", "token_to_idx": {"a": -1}}, "outside 0 to 11"),
        (SAMPLE, {"like": "gluonnlp-1", "specials": {"pad": "<unk>"}}, "given twice"),
        (SAMPLE, {"like": "torchtext", "specials": ["<a>"], "max_size": 1}, "no room"),
        (SAMPLE, {"like": "fairseq", "specials_first": False}, "always puts"),
        (SAMPLE, {"like": "fairseq", "min_rare_freq": 1}, "no rare words"),
        (SAMPLE, {"like": "fairseq", "pad_to_multiple": 10**12}, "tokens limit"),
    ],
)
def test_refusals(counts, options, message):
    with pytest.raises(vb.VocabError, match=message):
        vb.build(counts, **options)
