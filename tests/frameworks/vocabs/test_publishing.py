"""A published SentencePiece model splits as it did, and says nothing of its training."""

import vocabbridge as vb
from vocabbridge.tokenizing.sentencepiece_model import content_of
from vocabbridge.tokenizing.steps import stored_steps
from vocabbridge.vocabs.publishing import for_publishing

ENVIRONMENTS = ["splitting"]


def test_a_sentencepiece_model_loses_its_paths(tmp_path):
    import sentencepiece

    folder = tmp_path / "clinic"
    folder.mkdir()
    (folder / "text.txt").write_text("the patient called Quimby sat on a mat\n" * 20)
    (folder / "rules.tsv").write_text("41\t61\n")
    sentencepiece.SentencePieceTrainer.train(
        input=str(folder / "text.txt"),
        model_prefix=str(folder / "pieces"),
        normalization_rule_tsv=str(folder / "rules.tsv"),
        vocab_size=25,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    vocab = vb.load(folder / "pieces.model")
    published = for_publishing(vocab)["vocab"]
    before, after = (content_of(stored_steps(each)[-1]) for each in (vocab, published))
    assert b"clinic" in before
    assert b"clinic" not in after
    assert published.encode_text("A mat sat") == vocab.encode_text("A mat sat")
