import pytest

import vocabbridge as vb
from tests.checkpoints.toys import save, tables, words
from tests.locations import FIXTURES

LANGUAGE_MODEL = {
    "embedding.weight": (48, 6),
    "position_embedding.weight": (50, 6),
    "hidden.weight": (30, 6),
    "fc.weight": (48, 30),
    "fc.bias": (48,),
}
TRANSLATION = {
    "encoder.embedding.weight": (40, 6),
    "decoder.embedding.weight": (42, 6),
    "generator.weight": (42, 6),
}


def misfits(tmp_path, shapes, sizes, container="torch", **options):
    vocabs = {name: vb.Vocab(words(size)) for name, size in sizes.items()}
    notes = vb.check(save(tmp_path / "model", tables(shapes), container), vocabs, **options)
    assert "equal sizes do not prove equal order" in notes[-1].message
    return [str(note) for note in notes if note.level == "warning"]


@pytest.mark.parametrize("container", ["torch", "safetensors", "mxnet"])
def test_a_vocabulary_that_fits(tmp_path, container):
    assert not misfits(tmp_path, LANGUAGE_MODEL, {"vocab": 48}, container)


@pytest.mark.parametrize(
    ("size", "cause"),
    [
        (46, "padded to a multiple of 8"),
        (41, "padded to a multiple of 8"),
        (49, "Nothing in the two shows why"),
        (30, "Nothing"),  # The size of the hidden layer
        (50, "Nothing"),  # The number of positions
    ],
)
def test_the_likely_cause(tmp_path, size, cause):
    found = misfits(tmp_path, LANGUAGE_MODEL, {"vocab": size})
    assert "embedding.weight (48 x 6)" in found[0]
    assert cause in found[0]


def test_an_output_layer_that_does_not_fit(tmp_path):
    (found,) = misfits(tmp_path, {"emb.weight": (48, 6), "fc.weight": (50, 6)}, {"vocab": 48})
    assert "fc.weight" in found


def test_layers_without_names(tmp_path):
    shapes = {"0.weight": (48, 6), "1.weight": (6, 6), "2.weight": (3, 6)}
    assert not misfits(tmp_path, shapes, {"vocab": 48})
    assert "0.weight" in misfits(tmp_path, shapes, {"vocab": 46})[0]


def test_a_classifier_and_its_labels(tmp_path):
    shapes = {"embedding.weight": (48, 6), "fc1.weight": (16, 6), "fc2.weight": (5, 16)}
    for sizes in ({"text": 48}, {"label": 5}, {"text": 48, "label": 5}, {"text": 48, "flag": 2}):
        assert not misfits(tmp_path, shapes, sizes)
    assert "fc2.weight" in misfits(tmp_path, shapes, {"text": 48, "label": 4})[0]


@pytest.mark.parametrize(
    ("head", "classes"), [("linear_out", 2), ("decoder.output", 9), ("out", 30)]
)
@pytest.mark.parametrize("sizes", [{"source": 40, "target": 42}, {"vocab": 42}])
def test_a_tagger_of_sentence_pairs_has_a_layer_of_classes(tmp_path, head, classes, sizes):
    shapes = {"source_emb.weight": (40, 6), "target_emb.weight": (42, 6)}
    layer = {f"{head}.weight": (classes, 6), f"{head}.bias": (classes,)}
    assert not misfits(tmp_path, {**shapes, **layer}, sizes)
    assert head in misfits(tmp_path, {**shapes, f"{head}.weight": (41, 6)}, sizes)[0]


def test_source_and_target(tmp_path):
    assert not misfits(tmp_path, TRANSLATION, {"src": 40, "tgt": 42})
    found = misfits(tmp_path, TRANSLATION, {"src": 42, "tgt": 40})
    assert len(found) == 3
    assert all("source and target are swapped" in message for message in found)


def test_one_vocabulary_of_a_translation_model(tmp_path):
    assert not misfits(tmp_path, TRANSLATION, {"vocab": 40})
    assert not misfits(tmp_path, TRANSLATION, {"vocab": 42})
    assert "swapped" in misfits(tmp_path, TRANSLATION, {"vocab": 42}, name="src")[0]
    assert misfits(tmp_path, {**TRANSLATION, "generator.weight": (90, 6)}, {"vocab": 42})


def test_real_models_fit_their_own_vocabularies():
    paths = [
        path for path in FIXTURES.glob("opennmt-[0-9]*/**/*.pt*") if ".vocab." not in path.name
    ]
    assert len(paths) > 5
    for path in paths:
        notes = vb.check(path)
        assert {note.level for note in notes} == {"info"}, path
        assert {"src", "tgt"} <= {note.vocab for note in notes if note.code == "size-fits"}
        assert not {"no-tensor", "not-compared"} & {note.code for note in notes}, path


def test_nothing_to_compare_is_an_error(tmp_path):
    with pytest.raises(vb.VocabError, match="--vocab"):
        vb.check(save(tmp_path / "model", tables(LANGUAGE_MODEL)))
    with pytest.raises(vb.VocabError, match="no embedding or output tensor"):
        vb.check(FIXTURES / "opennmt-0.4.1" / "rnn.vocab.pt")


def test_a_folder_without_a_model_is_an_error(tmp_path):
    (tmp_path / "src.txt").write_text("a b")
    with pytest.raises(vb.VocabError, match=r"holds no model for .*transformers"):
        vb.check(tmp_path)
