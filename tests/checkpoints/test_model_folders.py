import json

import pytest

import vocabbridge as vb
from tests.checkpoints.toys import save, tables, words

SOURCE, TARGET = vb.Vocab(words(30, "s"), unk_id=0), vb.Vocab(words(20, "t"), unk_id=0)
PEGASUS = {
    "model.shared.weight": (30, 4),
    "model.encoder.embed_tokens.weight": (30, 4),
    "model.decoder.embed_tokens.weight": (30, 4),
    "model.decoder.layers.0.fc1.weight": (20, 4),
    "lm_head.weight": (30, 4),
    "final_logits_bias": (1, 30),
}
BERT = {
    "bert.embeddings.position_embeddings.weight": (32, 4),
    "bert.embeddings.word_embeddings.weight": (30, 4),
    "classifier.weight": (3, 4),
}


def transformers_folder(folder, shapes, vocabs):
    save(folder / "model.safetensors", tables(shapes), "safetensors")
    for place, vocab in vocabs.items():
        (folder / place).mkdir(exist_ok=True)
        vb.save(vocab, folder / place / "tokenizer.json", format="huggingface")
        (folder / place / "tokenizer_config.json").write_text("{}")
    return folder


def misfits(*arguments, **options):
    return [str(note) for note in vb.check(*arguments, **options) if note.level == "warning"]


def test_the_smaller_side_of_a_translation_model_is_filled_up(tmp_path, cli):
    folder = transformers_folder(tmp_path, PEGASUS, {".": SOURCE, "target": TARGET})
    assert cli("check", folder).stdout.count("filled up") == 3
    assert dict(vb.load_all(folder)) == {"src": SOURCE, "tgt": TARGET}
    for given in (None, SOURCE, TARGET, {"src": SOURCE, "tgt": TARGET}):
        assert misfits(folder, given) == []
    assert len(misfits(folder, {"src": SOURCE, "tgt": TARGET.truncated(19)})) == 3
    assert misfits(folder, {"src": TARGET, "tgt": SOURCE})


def test_another_architecture_has_its_tables_found_by_their_names(tmp_path, cli):
    folder = transformers_folder(tmp_path, BERT, {".": SOURCE})
    assert misfits(folder) == []
    assert "word_embeddings" in misfits(folder, TARGET)[0]
    report = json.loads(cli("inspect", folder, "--json").stdout)
    assert report["checkpoint"]["made_for"] == "transformers"
    assert [vocab["size"] for vocab in report["vocabs"].values()] == [30]


def test_a_folder_without_its_vocabulary_asks_for_one(tmp_path):
    with pytest.raises(vb.VocabError, match="--vocab FILE"):
        vb.check(transformers_folder(tmp_path, BERT, {}))
    assert misfits(tmp_path, SOURCE) == []


def test_only_a_folder_of_eoles_is_remapped(tmp_path):
    (tmp_path / "in").mkdir()
    folder = transformers_folder(tmp_path / "in", BERT, {".": SOURCE})
    with pytest.raises(vb.VocabError, match="not one of eole's"):
        vb.remap(folder, tmp_path / "out", SOURCE)
