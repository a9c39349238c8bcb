"""Classes and dicts of people's own, which only their shape gives away."""

import pickle
from argparse import Namespace
from collections import ChainMap, Counter, OrderedDict, defaultdict, namedtuple
from functools import partial
from types import MappingProxyType

import numpy
import pytest

import vocabbridge as vb

WORDS = [f"word{number}" for number in range(60)]
TOKENS = ["<pad>", "<unk>", *WORDS]
COUNTS = {word: 1 + 60 // (rank + 1) for rank, word in enumerate(WORDS)}
Tables = namedtuple("Tables", "first second")


class Thing:
    def __init__(self, **attributes):
        vars(self).update(attributes)


class Slotted:
    __slots__ = ("left", "right")

    def __init__(self, left, right):
        self.left, self.right = left, right


class OwnState(Thing):
    def __getstate__(self):
        return 3, self.table


class TwoWay(dict):
    pass


def forward(tokens, start=0):
    return {token: index for index, token in enumerate(tokens, start)}


def backward(tokens, start=0):
    return dict(enumerate(tokens, start))


def two_way(tokens):
    table = TwoWay(forward(tokens))
    table.back = list(tokens)
    return table


def codes(bundle):
    return {note.code for note in bundle.notes}


SHARED = forward(TOKENS)
HOLDERS = {
    "both tables": Thing(zig=forward(TOKENS), zag=backward(TOKENS), n=62),
    "table and list": Thing(zig=forward(TOKENS), zag=TOKENS),
    "forward only": Thing(zig=forward(TOKENS)),
    "backward only": Thing(zag=backward(TOKENS)),
    "list only": Thing(zag=TOKENS),
    "counts beside": Thing(a=COUNTS, b=forward(TOKENS), c=Counter(COUNTS)),
    "misleading names": Thing(word2idx=COUNTS, word2count=forward(TOKENS)),
    "specials beside": Thing(zig=forward(TOKENS), marks=TOKENS[:2], ids=forward(TOKENS[:2])),
    "sorted words beside": Thing(zig=forward(TOKENS), words=sorted(WORDS), seen=set(WORDS)),
    "sentences beside": Thing(zig=forward(TOKENS), data=[WORDS[:5], WORDS[3:9]] * 20),
    "slots": Slotted(forward(TOKENS), TOKENS),
    "own state": OwnState(table=forward(TOKENS)),
    "dict subclass": two_way(TOKENS),
    "named tuple": Tables(forward(TOKENS), TOKENS),
    "tuple": (TOKENS, forward(TOKENS)),
    "dict": {"w2i": forward(TOKENS), "i2w": backward(TOKENS), "max_len": 20},
    "text ids": {"i2w": {str(index): token for index, token in enumerate(TOKENS)}},
    "float ids": {token: float(index) for index, token in enumerate(TOKENS)},
    "pairs": list(forward(TOKENS).items()),
    "ordered": Thing(sym2idx=OrderedDict(forward(TOKENS)), idx2sym=TOKENS, counter=Counter(COUNTS)),
    "deep": {"a": [Thing(b=(1, Thing(zig=forward(TOKENS))))]},
    "numpy": Thing(zig={numpy.str_(t): numpy.int64(i) for i, t in enumerate(TOKENS)}),
    "numpy list": Thing(zag=numpy.array(TOKENS)),
    "text beside": Thing(text=TOKENS * 3, zig=forward(TOKENS)),
    "third copy": Thing(zig=forward(TOKENS), zag=TOKENS, reversed_vocab=backward(TOKENS)),
    "stale reverse": Thing(w2i=forward(TOKENS), i2w=backward(TOKENS[:20])),
    "all words beside": Thing(vocab=[*WORDS, *map(str, range(99))], zig=forward(TOKENS)),
    "used in a part": Thing(zig=SHARED, zag=TOKENS, encoder=Thing(zig=SHARED)),
    "grouped by direction": {"w2i": {"en": forward(WORDS, 2)}, "i2w": {"en": backward(TOKENS)}},
    "specials apart": Thing(zig=forward(WORDS, 2), special_ids=forward(TOKENS[:2])),
    "added tokens": Thing(vocab=forward(TOKENS[:50]), added_tokens=forward(TOKENS[50:], 50)),
    "both ways in one": {**forward(TOKENS), **backward(TOKENS)},
    "id and count": {token: (7, index) for index, token in enumerate(TOKENS)},
    "an object each": Thing(zig={t: Thing(index=i, count=7) for i, t in enumerate(TOKENS)}),
    "records": [{"id": i, "word": t} for i, t in enumerate(TOKENS)][::-1],
    "columns": {"words": TOKENS[::-1], "ids": list(range(62))[::-1]},
    "array columns": {"words": numpy.array(TOKENS[::-1]), "id": numpy.arange(62)[::-1]},
    "no table yet": Thing(itos=TOKENS, stoi=None, freqs=Counter(COUNTS)),
    "in options": Namespace(lr=0.1, layers=["conv", "pool"], zig=forward(TOKENS)),
    "checkpoint": {
        "model": {"weight": numpy.ones((62, 2))},
        "config": {"layers": 2, "heads": 1, "rank": 0},
        "optimizer": {"param_groups": [{"params": [0, 1, 2]}]},
        "names": ["encoder", "decoder"],
        "zig": forward(TOKENS),
    },
}


@pytest.mark.parametrize("protocol", [2, 5])
@pytest.mark.parametrize("holder", HOLDERS)
def test_finds_exactly_the_vocabulary(holder, protocol, load_pickled):
    (vocab,) = load_pickled(HOLDERS[holder], protocol).values()
    assert list(vocab.tokens) == TOKENS
    assert (vocab.unk_id, vocab.specials["pad"], vocab.aliases) == (1, "<pad>", {})


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_live_object_gives_what_its_pickle_gives(holder, load_pickled):
    assert [vb.from_object(HOLDERS[holder])] == list(load_pickled(HOLDERS[holder]).values())


@pytest.mark.parametrize("protocol", [0, 1])
def test_reads_the_oldest_protocols(protocol, load_pickled):
    for holder in ("both tables", "dict subclass", "ordered", "tuple", "pairs"):
        assert list(load_pickled(HOLDERS[holder], protocol)["vocab"]) == TOKENS


@pytest.mark.parametrize("holder", ["counts beside", "misleading names", "ordered"])
def test_keeps_the_counts(holder, load_pickled):
    assert load_pickled(HOLDERS[holder])["vocab"].counts == COUNTS


def test_keeps_counts_that_are_keyed_by_id(load_pickled):
    thing = Thing(zig=forward(TOKENS), zag=TOKENS, counter=Counter({2: 5, 3: 4}))
    assert load_pickled(thing)["vocab"].counts == {"word0": 5, "word1": 4}


def test_keeps_vectors_with_a_row_for_each_token(load_pickled):
    rows = numpy.arange(124.0).reshape(62, 2)
    vocab = load_pickled(Thing(zig=forward(TOKENS), embeddings=rows))["vocab"]
    assert vocab.vectors.tolist() == rows.tolist()


def test_tells_several_vocabularies_in_one_object_apart(load_pickled):
    tags, small = ["O", "B", "I"], TOKENS[:20]
    thing = Thing(word2idx=forward(TOKENS), idx2tag=tags, tag2idx=forward(tags), idx2word=TOKENS)
    thing.tgt2idx = forward(small)
    found = {name: list(vocab) for name, vocab in load_pickled(thing).items()}
    assert found == {"word2idx": TOKENS, "tag2idx": tags, "tgt2idx": small}


def test_names_follow_the_keys_and_a_shared_one_is_one_object(load_pickled):
    shared = Thing(zig=forward(TOKENS), zag=TOKENS)
    bundle = load_pickled({"en": shared, "de": shared, "fr": {"vocab": Thing(zig=forward(WORDS))}})
    assert list(bundle) == ["en", "de", "fr"]
    assert bundle["en"] is bundle["de"]


def test_reads_tables_that_were_dumped_one_after_another(tmp_path):
    path = tmp_path / "two"
    path.write_bytes(pickle.dumps(forward(TOKENS)) + pickle.dumps(backward(TOKENS)))
    assert list(vb.load(path)) == TOKENS


@pytest.mark.parametrize("start", [1, 4])
def test_ids_that_start_late_leave_gaps(start, load_pickled):
    bundle = load_pickled(Thing(zig=forward(WORDS, start), words=WORDS))
    assert list(bundle["vocab"]) == [None] * start + WORDS
    assert ("gaps" in codes(bundle)) == (start > 1)


def test_specials_that_only_the_reverse_table_has_keep_their_ids(load_pickled):
    small_counts = {"a": 3, "b": 2}
    lang = Thing(a=forward("ab", 2), b=small_counts, c=backward(["SOS", "EOS", "a", "b"]))
    vocab = load_pickled(lang)["vocab"]
    assert list(vocab) == ["SOS", "EOS", "a", "b"]
    assert vocab.specials == {"bos": "SOS", "eos": "EOS"}


@pytest.mark.parametrize(
    ("attributes", "unk_id"),
    [
        ({"unk_index": 5}, 5),
        ({"UNK": 5}, 5),
        ({"unknown_token": "word0"}, 2),
        ({"unk_token": None}, None),
        ({"unk": 1}, 1),
        ({"unk": 57}, None),
    ],
)
def test_a_stated_unknown_beats_a_guess(attributes, unk_id, load_pickled):
    bundle = load_pickled(Thing(zig=forward(TOKENS), **attributes))
    assert bundle["vocab"].unk_id == unk_id
    assert "guessed-unknown" not in codes(bundle)


@pytest.mark.parametrize(("factory", "unk_id"), [(int, 0), (partial(int, 1), 1)])
def test_a_defaultdict_gives_its_default_and_loses_its_pollution(factory, unk_id, load_pickled):
    table = defaultdict(factory, forward(TOKENS))
    assert [table["stray"], table["lost"]] == [unk_id, unk_id]
    for holder in (table, Thing(zig=table, zag=TOKENS)):
        bundle = load_pickled(holder)
        assert bundle["vocab"] == vb.Vocab(TOKENS, unk_id=unk_id)
        assert "polluted" in codes(bundle)


def test_two_conventional_unknown_tokens_are_not_guessed_between(load_pickled):
    bundle = load_pickled([*TOKENS, "[UNK]"])
    assert bundle["vocab"].unk_id is None
    assert "ambiguous-unknown" in codes(bundle)


def test_synonyms_keep_their_id(load_pickled):
    vocab = load_pickled({**forward(TOKENS), "WORD0": 2})["vocab"]
    assert (vocab["WORD0"], vocab.tokens[2]) == (2, "word0")


def test_a_table_that_outgrew_its_list_is_the_vocabulary(load_pickled):
    bundle = load_pickled(Thing(stoi=forward(TOKENS), itos=["word5", "<unk>"], freqs=Counter()))
    assert list(bundle["vocab"]) == TOKENS
    assert "table-replaced" in codes(bundle)


def test_integer_tokens_are_found_beside_their_reverse(load_pickled):
    items = [900, 17, 4242]
    thing = Thing(idx2item=backward(items), item2idx=forward(items))
    assert list(load_pickled(thing)["vocab"]) == items


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (COUNTS, "counts"),
        (Counter({"a": 0, "b": 1}), "counts"),
        ({"the": 40, "cat": 7, "sat": 2}, "counts"),
        (Counter(COUNTS).most_common(), "counts"),
        (Thing(seen=COUNTS), "counts"),
        (dict.fromkeys(WORDS[:30], 0) | dict.fromkeys(WORDS[30:], 1), "counts"),
        ({"<pad>": 0, "a": 8200, "b": 1500, "c": 2800}, "counts"),
        ({"hidden": 512, "layers": 6, "pad_id": 0, "bos_id": 1}, "counts"),
        ({word: {"a": 1, "b": 2} for word in WORDS}, "no vocabulary"),
        ({f"{n}.jpg": ["<s>", *WORDS[n : n + 5], "</s>"] for n in range(30)}, "no vocabulary"),
        ({word: [index, index + 1] for index, word in enumerate(WORDS)}, "no vocabulary"),
        ([{"id": index, "text": word} for index, word in enumerate(WORDS)], "dataset"),
        (set(WORDS), "set"),
        ([WORDS[:4], WORDS[2:9], WORDS[1:3]], "dataset"),
        ([{"src": WORDS[:4], "tgt": WORDS[5:8]}] * 30, "dataset"),
        ([["<s>", *WORDS[n : n + 5], "</s>"] for n in range(5)], "dataset"),
        (Thing(examples=[Thing(src=TOKENS)], fields=[]), "dataset"),
        (["the cat sat on the mat", "a dog ran up a hill"], "text"),
        (WORDS[:5] * 20, "text"),
        ({"weight": numpy.ones((3, 2)), "layers": ["conv", "pool"]}, "tensors"),
        ({"lr": 0.1, "layers": ["conv", "pool"], "sizes": {"a": 0, "b": 1}}, "no vocabulary"),
        (Thing(hooks=set(), weight=numpy.ones((3, 2))), "tensors"),
        ({"zag": WORDS, "model": {"weight": numpy.ones((9, 2))}}, "tensors"),
        (forward([("a", "b"), ("a", "c"), ("b", "c")]), "'tuple' for a key"),
        ([1, 2, 3], "no vocabulary"),
        ({"a": -1, "b": 0, "c": 1}, "negative id"),
    ],
)
def test_says_what_a_file_holds_instead(content, said, load_pickled):
    with pytest.raises(vb.VocabError) as refusal:
        load_pickled(content)
    assert said in refusal.value.message.partition(": ")[2]


def test_a_named_format_overrides_the_judgement(load_pickled):
    assert load_pickled({"a": 40, "b": 7}, format="dict")["vocab"].encode(["a", "b"]) == [40, 7]
    assert list(load_pickled([5, 3], format="list")["vocab"]) == [5, 3]


@pytest.mark.parametrize(
    "table",
    [
        {word: 10 + index for index, word in enumerate(WORDS[:30])},
        {word: 1 + 3 * index for index, word in enumerate(WORDS)},
        {**forward(WORDS), "far": 5000},
        {900 + 7 * index: index for index in range(20)},
    ],
    ids=["late", "filtered", "one far off", "integers"],
)
def test_numbers_that_never_meet_are_ids(table, load_pickled):
    assert load_pickled(table)["vocab"].encode(table) == list(table.values())


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ({"zag": WORDS[:20], "lr": 0.1}, "guessed-vocabulary"),
        ({"zag": WORDS, "model": {"weight": numpy.ones((60, 2))}}, "guessed-vocabulary"),
        ({**forward(WORDS), "<pad>": 0}, "ambiguous-synonyms"),
        (Thing(zig=forward(TOKENS), zag=TOKENS, unk_index=57), "odd-unknown"),
        (Thing(zig={**forward(TOKENS), "word0": 3, "word1": 2}, zag=TOKENS), "tables-disagree"),
        (Thing(stoi=forward(TOKENS[:-1]), itos=TOKENS, freqs=Counter()), "missing-from-table"),
    ],
)
def test_an_oddity_that_moves_no_id_is_only_a_note(content, code, load_pickled):
    bundle = load_pickled(content)
    assert code in codes(bundle)
    assert {note.level for note in bundle.notes} == {"info"}


def test_the_format_says_which_id_a_repeated_token_has(load_pickled):
    tokens = ["a", "b", "a", "c"]
    for content in (tokens, {"itos": tokens}, backward(tokens)):
        assert load_pickled(content, format="dict")["vocab"].encode(["a", "c"]) == [2, 3]
        assert load_pickled(content, format="list")["vocab"].encode(["a", "c"]) == [0, 3]


def asks_a_server():
    raise AssertionError("a factory is never called")


@pytest.mark.parametrize("beside", [{}, {"itos": TOKENS, "freqs": Counter()}])
def test_a_factory_that_cannot_be_read_is_not_guessed_at(beside, load_pickled):
    thing = Thing(stoi=defaultdict(asks_a_server, forward(TOKENS)), **beside)
    with pytest.raises(KeyError, match="--unk-id"):
        load_pickled(thing)["vocab"]["unseen"]
    assert load_pickled(thing, unk_id=1)["vocab"]["unseen"] == 1


@pytest.mark.parametrize("size", [4, 62])
@pytest.mark.parametrize("spell", [str, float, " {}.0".format])
def test_rows_may_spell_their_numbers_as_a_csv_reader_leaves_them(spell, size, load_pickled):
    tokens = [*TOKENS[: size - 1], "7"]
    rows = [{"word": t, "id": spell(i), "count": spell(5)} for i, t in enumerate(tokens)]
    vocab = load_pickled(rows[::-1])["vocab"]
    assert (list(vocab), vocab.counts["7"]) == (tokens, 5)


def test_shared_specials_do_not_make_two_tables_a_pair(load_pickled):
    one, other = [*TOKENS[:2], "a"], [*TOKENS[:2], "b"]
    bundle = load_pickled(Thing(tag2id=forward(one), id2rel=other))
    assert list(map(list, bundle.values())) == [one, other]


def test_labels_that_were_saved_with_the_words_are_found(load_pickled):
    tags = ["O", "B", "I"]
    assert list(map(list, load_pickled((forward(TOKENS), forward(tags))).values())) == [
        TOKENS,
        tags,
    ]


def test_a_subclass_of_dict_encodes_by_its_own_items(load_pickled):
    table = TwoWay(forward(WORDS, 1))
    table.words = WORDS
    assert list(load_pickled(table)["vocab"]) == [None, *WORDS]


def test_a_matrix_with_a_row_for_each_word_vouches_for_them(load_pickled):
    vocab = load_pickled((WORDS, numpy.ones((60, 3))))["vocab"]
    assert (list(vocab), vocab.vectors.shape) == (WORDS, (60, 3))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [str, object])
def test_reads_a_matrix_of_tokens_and_ids(dtype, order, load_pickled):
    matrix = numpy.array(list(forward(WORDS, 1).items()), dtype, order=order)
    assert list(load_pickled(matrix)["vocab"]) == [None, *WORDS]


@pytest.mark.parametrize(
    "content",
    [
        Thing(zig=forward(WORDS), counts=list(COUNTS.values())),
        Thing(zig=forward(WORDS), freq=numpy.array(list(COUNTS.values()))),
        {word: (index, COUNTS[word]) for index, word in enumerate(WORDS)},
    ],
)
def test_keeps_counts_that_are_in_a_column(content, load_pickled):
    assert load_pickled(content)["vocab"].counts == COUNTS


@pytest.mark.parametrize(("token", "unk_id"), [("<pad>", None), ("<unk>", -1)])
def test_a_special_with_a_negative_id_is_left_out_with_a_note(token, unk_id, load_pickled):
    table = {token: -1, "a": 0, "b": 1}
    for content in (table, Thing(zig=table, zag={i: t for t, i in table.items()})):
        bundle = load_pickled(content)
        assert bundle["vocab"] == vb.Vocab(["a", "b"], unk_id=unk_id)
        assert "negative-ids" in codes(bundle)


def test_a_word_that_was_looked_up_does_not_name_a_free_unknown_id(load_pickled):
    table = defaultdict(int, {**forward(WORDS, 1), "stray": 0, "lost": 0})
    assert load_pickled(table)["vocab"] == vb.Vocab([None, *WORDS], unk_id=0)


def test_nan_is_a_missing_value_and_moves_no_id(load_pickled):
    bundle = load_pickled(forward(["a", float("nan"), "b"]))
    assert bundle["vocab"].encode(["a", None, "b"]) == [0, 1, 2]
    assert "missing-value" in codes(bundle)


def test_a_list_may_end_in_many_of_one_filler(load_pickled):
    tokens = WORDS[:20] + ["xxfake"] * 7
    assert list(load_pickled(tokens)["vocab"]) == tokens


@pytest.mark.parametrize(
    "token", [b"<unk>", "</unk>", "-UNK-", "*UNK*", "UUUNKKK", "UNK_TOKEN", "--OOV--", "unk"]
)
def test_a_loose_spelling_counts_only_near_an_end(token, load_pickled):
    assert load_pickled([token, *WORDS])["vocab"].unk_id == 0
    assert load_pickled([*WORDS[:30], token, *WORDS[30:]])["vocab"].unk_id is None


def test_ordinary_words_get_no_role(load_pickled):
    vocab = load_pickled(["unknown", "start", "end.", "go", *WORDS])["vocab"]
    assert (vocab.unk_id, vocab.specials) == (None, {})


def test_labels_do_not_take_the_special_ids_of_a_models_words(load_pickled):
    labels = ["neg", "pos"]
    config = {"id2label": backward(labels), "label2id": forward(labels), "vocab_size": 30000}
    vocab = load_pickled({**config, "pad_token_id": 0, "unk_token_id": 1})["vocab"]
    assert (vocab.unk_id, vocab.specials) == (None, {})


def test_a_python_2_word_saved_as_bytes_and_as_text_keeps_both_ids(load_text):
    pickled = b"(dp0\nS'a'\nI2\nsS'\\xc3\\xa9'\nI0\nsV\xe9\nI1\ns."
    assert list(load_text(pickled)["vocab"]) == ["\xe9", "\xe9", "a"]


def test_a_column_of_pandas_is_not_read_without_its_index(tmp_path):
    path = tmp_path / "series"
    path.write_bytes(
        pickle.dumps(Thing(values=WORDS), 0).replace(__name__.encode(), b"pandas.core.series")
    )
    with pytest.raises(vb.VocabError, match="to_csv"):
        vb.load(path)


def test_groups_that_hold_themselves_are_searched_once(load_pickled):
    one, other = {"en": forward(TOKENS)}, {"en": backward(TOKENS)}
    one.update(a=one, b=one)
    other.update(a=other, b=other)
    assert list(load_pickled({"w2i": one, "i2w": other})["en"]) == TOKENS


def test_a_subclass_of_dict_may_state_its_default(load_pickled):
    table = TwoWay(forward(WORDS))
    table._default = 2
    assert load_pickled(table)["vocab"].unk_id == 2


@pytest.mark.parametrize(
    "live",
    [
        {5: 0, 9: 1},
        {5: 0, 9: 1}.keys(),
        {5: 0, 9: 1}.items(),
        MappingProxyType({5: 0, 9: 1}),
        ChainMap({9: 1}, {5: 0, 9: 4}),
    ],
)
def test_a_live_view_or_table_of_integers_is_read(live):
    assert list(vb.from_object(live)) == [5, 9]


def test_a_name_vouches_for_a_few_scattered_ids(load_pickled):
    assert load_pickled({"word2idx": {"<unk>": 0, "a": 1, "z": 500}})["vocab"]["z"] == 500


def test_a_long_list_that_is_left_aside_is_named(load_pickled):
    bundle = load_pickled({"vocab": forward(TOKENS), "zag": list(map(str, range(99)))})
    assert list(bundle) == ["vocab"]
    assert "'zag'" in next(note.message for note in bundle.notes if note.code == "passed-over")
