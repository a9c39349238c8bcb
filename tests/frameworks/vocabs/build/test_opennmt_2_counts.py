"""The ids that OpenNMT-py 2's training gives the text files that it is started with."""

import random
from argparse import Namespace

import pytest
from onmt.inputters import fields

import vocabbridge as vb

ENVIRONMENTS = ["onmt230"]


def trained(path, *, is_shared):
    options = Namespace(
        src_vocab=str(path),
        tgt_vocab=None if is_shared else str(path),
        share_vocab=is_shared,
        src_feats_vocab=None,
        copy_attn=False,
        src_seq_length_trunc=None,
        tgt_seq_length_trunc=None,
        data_task="seq2seq",
        vocab_size_multiple=1,
        src_vocab_size=50_000,
        tgt_vocab_size=50_000,
        src_words_min_frequency=0,
        tgt_words_min_frequency=0,
    )
    return fields.get_vocabs(fields.build_dynamic_fields(options, [], []))


@pytest.mark.parametrize("row", ["{}\t{}\n", "{} {}\r\n", "{}\n"])
@pytest.mark.parametrize("seed", range(4))
def test_both_sides_and_a_shared_vocabulary(row, seed, tmp_path):
    generator = random.Random(seed)
    words = ["<unk>", "<blank>", "<s>", "</s>", "é", "Z", "中", ",", '"', "7", "\xa0", "\u2028"]
    words += [f"w{generator.randrange(60)}" for _ in range(40)]
    generator.shuffle(words)
    path = tmp_path / "example.vocab"
    text = "".join(row.format(word, generator.randrange(6)) for word in ["the", *words])
    path.write_bytes(text.encode())
    apart, shared = trained(path, is_shared=False), trained(path, is_shared=True)
    for side, real in (
        ("source", apart["src"]),
        ("target", apart["tgt"]),
        ("target", shared["src"]),
    ):
        vocab = vb.load(path, format=f"opennmt-2-{side}")
        assert (list(vocab), vocab["unheard"]) == (real.itos, real.stoi["unheard"])
