"""The layouts of Keras's lookup layers that its current releases no longer write."""

import json

import numpy
import pytest

import vocabbridge as vb
from tests.written import zipped

CONFIG = {"name": "v", "standardize": "lower", "split": "whitespace", "output_mode": "int"}
LOOKUP = {"num_oov_indices": 1, "mask_token": None, "oov_token": "[UNK]"}
TOKENS = ("", "[UNK]", "the", "cät")


def words(*tokens):
    return numpy.array([token.encode() for token in tokens], object)


class ListWrapper(list):
    def __reduce_ex__(self, protocol):
        return type(self), (list(self),)


def shout(text):
    return text.upper()


@pytest.mark.parametrize(
    "saved",
    [
        {"config": CONFIG, "weights": [words("cät", "", "the"), numpy.array([3, 0, 2])]},
        {"config": CONFIG, "weights": [words("cät", "the"), numpy.array([3, 2])]},
        {"weights": [words("the", "cät")], "labels": ["a", "b", "c"], "config": CONFIG},
        (CONFIG, [words("the", "cät")]),
        {"config": {**CONFIG, "vocabulary": ListWrapper(TOKENS)}, "weights": []},
        {"config": {**CONFIG, "vocabulary_size": 4}, "labels": [*"abcde"], "vocab": TOKENS},
        {"max_length": 5, "tv_config": CONFIG, "tv_weights": [words("the", "cät")]},
        ([words("the", "cät")], ["a", "b"], CONFIG, 5),
        {
            "config": {"class_name": "TextVectorization", "config": CONFIG},
            "w": [words("the", "cät")],
        },
        {
            "labels": [words("a")],
            "model": [numpy.eye(9)],
            "config": CONFIG,
            "w": [words("the", "cät")],
        },
    ],
)
def test_each_way_of_saving_gives_the_layers_ids(load_pickled, saved):
    vocab = load_pickled(saved)["vocab"]
    assert (vocab.tokens, vocab.encode_text("THE dog cät")) == (TOKENS, [2, 1, 3])


def test_several_layers_in_one_holder_each_get_their_own_weights(load_pickled):
    en, de = [words("the")], [words("die", "Katze")]
    named = load_pickled(
        {"en_config": CONFIG, "de_config": CONFIG, "de_weights": de, "en_weights": en}
    )
    assert (named["en"]["the"], named["de"]["Katze"]) == (2, 3)
    assert list(load_pickled((CONFIG, en, CONFIG, de)).values()) == list(named.values())
    with pytest.raises(vb.VocabError, match="holds no vocabulary"):
        load_pickled((CONFIG, CONFIG, en, de))


@pytest.mark.parametrize(
    "weights", [[words("the", "cät")], [words("cät", "the"), numpy.array([3, 2])]]
)
def test_weights_without_a_config_get_the_defaults_when_asked(load_pickled, weights):
    bundle = load_pickled(weights, format="keras-layer")
    assert (bundle["vocab"].tokens, bundle["vocab"].unk_id, bundle.notes) == (TOKENS, 1, [])


def test_weights_that_show_their_start_need_no_format(load_pickled):
    for weights in ([words(*TOKENS)], [words("cät", "the"), numpy.array([3, 2])]):
        assert load_pickled(weights)["vocab"].tokens == TOKENS


def test_weights_without_a_config_take_a_stated_start(load_pickled):
    assert load_pickled([words("the")], prepend=["[UNK]"])["vocab"].encode(["the", "a"]) == [1, 0]


def test_a_config_without_tokens_hides_no_other_vocabulary(load_pickled):
    assert load_pickled({"tv_config": CONFIG, "tag2id": {"O": 0, "B": 1}})["tag2id"]["B"] == 1


def test_weights_that_were_made_lists_for_json(load_text):
    saved = json.dumps({"config": CONFIG, "weights": [["the", "cät"]], "matrix": [[[0.5]]]})
    assert load_text(saved)["vocab"].tokens == TOKENS


def test_a_model_is_found_in_its_folder(tmp_path):
    (tmp_path / "m.keras").write_bytes(
        model([CONFIG], {"assets/vocabulary.txt": "\n".join(TOKENS)})
    )
    assert vb.load(tmp_path).tokens == TOKENS


def test_several_ids_for_unknown_words_move_the_words(load_pickled):
    saved = {"config": {**LOOKUP, "num_oov_indices": 2}, "weights": [words("a")]}
    with pytest.raises(KeyError, match="--unk-id"):
        load_pickled(saved)["vocab"].encode(["a", "unseen"])
    assert load_pickled(saved, unk_id=0)["vocab"].encode(["a", "unseen"]) == [2, 0]


def test_a_function_is_named_when_text_is_split(load_pickled):
    config = {**CONFIG, "standardize": shout, "output_sequence_length": 3}
    vocab = load_pickled({"config": config, "weights": [words("the")]})["vocab"]
    with pytest.raises(vb.VocabError, match="shout"):
        vocab.encode_text("the")
    assert vocab.encode_batch([["the"]])[0].tolist() == [[2, 0, 0]]


def test_a_vocabulary_in_another_file_is_named(load_pickled):
    with pytest.raises(vb.VocabError, match=r"'words\.txt'"):
        load_pickled({"config": {**LOOKUP, "vocabulary": "words.txt"}, "weights": []})


def model(layers, assets):
    config = {
        "config": {"layers": [{"class_name": "TextVectorization", "config": c} for c in layers]}
    }
    return zipped(
        {"metadata.json": '{"keras_version": "2"}', "config.json": json.dumps(config), **assets}
    )


def test_an_archive_from_windows(load_text):
    assets = {
        r"assets/_layer_checkpoint_dependencies\text_vectorization\vocabulary.txt": (
            "\r\n".join(TOKENS).encode("cp1252")
        )
    }
    assert load_text(model([CONFIG], assets), encoding="cp1252")["v"].tokens == TOKENS


def test_an_asset_of_another_size_than_its_layer_is_refused(load_text):
    archive = model(
        [{**CONFIG, "vocabulary_size": 3}], {"assets/vocabulary.txt": "\n".join(TOKENS)}
    )
    with pytest.raises(vb.VocabError, match=r"has 3 tokens.* 4 lines"):
        load_text(archive)


def test_a_model_without_such_a_layer_says_so(load_text):
    with pytest.raises(vb.VocabError, match="Keras model, and holds no TextVectorization"):
        load_text(model([], {}))


def test_a_bare_array_of_words_is_refused_and_names_both_readings(load_pickled):
    saved = words("the", "cät")
    with pytest.raises(vb.VocabError, match=r"(?s)--from keras-layer.*--from list"):
        load_pickled(saved)
    assert load_pickled(saved, format="list")["vocab"][b"the"] == 0
    assert load_pickled(saved, format="keras-layer")["vocab"].tokens == TOKENS
    for clean in (load_pickled(saved, format="list"), load_pickled(words("<pad>", "the"))):
        assert [n for n in clean.notes if n.level == "warning"] == []


def test_labels_beside_a_layer_are_named_and_can_be_read(load_pickled):
    config = {**CONFIG, "vocabulary": ["the", "cat"]}
    saved = {"config": config, "weights": [words("the", "cat")], "label2id": {"pos": 0, "neg": 1}}
    (note,) = [note for note in load_pickled(saved).notes if note.code == "passed-over"]
    assert "'label2id'" in note.message
    (labels,) = load_pickled(saved, format="home-made").values()
    assert labels.tokens == ("pos", "neg")
