"""A BERTVocab splits text as gluonnlp's own tokenizers did."""

import gluonnlp
import pytest
from tokenizers import BertWordPieceTokenizer
from transformers import AutoTokenizer

import vocabbridge as vb
from tests.frameworks.tokenizing.judging import assert_same, ids_from, judge, trained, written
from tests.frameworks.tokenizing.lines import LINES, TRAINING

ENVIRONMENTS = ["gluonhf"]

KOREAN = [
    "한국어 모델을 공유합니다.",
    "이 영화 진짜 재밌다ㅋㅋㅋ!! 10점~",
    "아 더빙.. 짜증나네요 (목소리)",
]


def read(real, tmp_path):
    (tmp_path / "vocab.json").write_text(real.to_json())
    return vb.load(tmp_path / "vocab.json")


@pytest.mark.parametrize("lower", [True, False])
def test_word_pieces(lower, tmp_path):
    trainer = BertWordPieceTokenizer(lowercase=lower)
    trainer.train_from_iterator(TRAINING, 400, limit_alphabet=100, show_progress=False)
    real = gluonnlp.vocab.BERTVocab(dict.fromkeys(trainer.get_vocab(), 1))
    split, vocab = gluonnlp.data.BERTTokenizer(real, lower=lower), read(real, tmp_path)
    judge(vocab, lambda line: real[split(line)], tmp_path)

    vb.save(vocab, tmp_path / "folder", format="transformers")
    firsts, seconds = [line for line in LINES if line][:300], TRAINING[:100] * 3
    ours = AutoTokenizer.from_pretrained(tmp_path / "folder")
    batch = ours(firsts, seconds, padding="max_length", max_length=400)
    transform = gluonnlp.data.BERTSentenceTransform(split, 400)
    expected = [transform(pair) for pair in zip(firsts, seconds)]
    assert_same(batch.input_ids, [ids.tolist() for ids, _, _ in expected], firsts)
    assert batch.token_type_ids == [segments.tolist() for _, _, segments in expected]


@pytest.mark.parametrize("finds_words", [True, False])
def test_sentencepiece_as_kobert_has_it(finds_words, tmp_path):
    path = str(tmp_path / "m.model")
    model = trained(path, [*TRAINING, *KOREAN * 3])
    pieces = model.id_to_piece(list(range(3, len(model))))
    real = gluonnlp.vocab.BERTVocab(dict.fromkeys(pieces, 1))
    # gluonnlp's own wrapper makes a call that sentencepiece has since removed.
    vocab, pieces_of = read(real, tmp_path), model.encode_as_pieces
    with pytest.raises(vb.VocabError, match="--tokenizer FILE"):
        vocab.encode_text("text")
    if finds_words:
        split = gluonnlp.data.BERTSPTokenizer(path, real, lower=False)
        split.sentencepiece = pieces_of
    else:
        split = pieces_of
    given = vocab.with_tokenizer(["bert", path] if finds_words else path, lower=False)
    judge(given, lambda line: real[split(line)], tmp_path)
    vb.save(given, tmp_path / "folder", format="transformers")
    rows = AutoTokenizer.from_pretrained(tmp_path / "folder")(KOREAN, add_special_tokens=False)
    assert rows.input_ids == [real[split(line)] for line in KOREAN]


def test_accents_and_hangul_stay_as_they_did_up_to_0_8(tmp_path):
    """Those releases split as Google's version does, on text without its special tokens."""
    trainer = BertWordPieceTokenizer(lowercase=False)
    trainer.train_from_iterator([*TRAINING, *KOREAN], 500, show_progress=False)
    real = gluonnlp.vocab.BERTVocab(dict.fromkeys(trainer.get_vocab(), 1))
    vocab = read(real, tmp_path).with_tokenizer("bert:gluonnlp-0.8")
    lines = [*KOREAN, "Café, naïve cafe\u0301 Ångström a\ue000nd"]
    expected = [real[trainer.encode(line).tokens] for line in lines]
    assert vocab.encode_text(lines) == expected != read(real, tmp_path).encode_text(lines)
    assert ids_from(written(vocab, tmp_path)[0], lines) == expected
