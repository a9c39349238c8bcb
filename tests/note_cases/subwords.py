"""Subword models, transformers' folders and the writing of `tokenizer.json`."""

from pathlib import Path

import vocabbridge as vb
from tests.note_cases import OUT, case


@case("tokenizer-differs", "error")
def merging_through_a_piece_without_an_id(accept):
    Path("codes").write_text("#version: 0.2\no t\not t</w>\n")
    vocab = vb.Vocab(["<unk>", "ott", "o@@", "t@@", "t"], unk_id=0).with_tokenizer("codes")
    return vb.save(vocab, OUT, format="huggingface", accept=accept)


@case("guessed-ids", "error")
def a_class_that_may_renumber_its_pieces(accept):
    Path("folder").mkdir()
    Path("folder/tokenizer_config.json").write_text('{"tokenizer_class": "CamembertTokenizer"}')
    # One piece, and then the trainer's and the normalizer's empty options.
    model = b"\n\x08\n\x01a\x15\0\0\0\0" + b"\x12\0" + b"\x1a\0"
    Path("folder/sentencepiece.bpe.model").write_bytes(model)
    return vb.load_all("folder").notes


@case("end-id-from-source")
def an_end_token_with_two_ids(accept):
    specials = ["<unk>", "<blank>", "<s>", "</s>"]
    source, target = vb.Vocab(specials, unk_id=0), vb.Vocab([*specials[:3], "a", "</s>"], unk_id=0)
    return vb.save({"src": source, "tgt": target}, OUT, format="eole")
