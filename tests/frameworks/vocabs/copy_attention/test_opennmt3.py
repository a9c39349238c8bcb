"""Style opennmt-3 against the real `_addcopykeys` and `tensorify`."""

import pyonmttok
import torch
from onmt.inputters.text_utils import _addcopykeys, numericalize, tensorify
from torch.testing import assert_close

import vocabbridge as vb
from tests.frameworks.vocabs.copy_attention.sentences import TARGET_TOKENS, random_batches

ENVIRONMENTS = ["onmt351"]

WORDS = pyonmttok.build_vocab_from_tokens(TARGET_TOKENS)
VOCABS = {"src": WORDS, "tgt": WORDS, "data_task": "seq2seq", "decoder_start_token": "<s>"}


def real_example(source, target):
    texts = {"src": {"src": " ".join(source)}, "tgt": {"tgt": " ".join(target)}}
    return numericalize(VOCABS, _addcopykeys(VOCABS, {**texts, "cid": "", "cid_line_number": 0}))


def test_tokens_maps_alignments_and_batch_tensors():
    # 3.5.1 splits on single spaces, so two in a row give it an empty token.
    for sources, targets in [*random_batches(), ([["a", "", "b"]], [["", "b"]])]:
        real = [real_example(*pair) for pair in zip(sources, targets)]
        vocabs = [vb.CopyVocab(source, style="opennmt-3") for source in sources]
        for vocab, target, example in zip(vocabs, targets, real):
            assert vocab.itos == example["src_ex_vocab"].ids_to_tokens
            assert vocab.src_map == example["src_map"]
            assert vocab.alignment(target) == example["alignment"]
        batch = vb.CopyBatch(vocabs, vb.Vocab(TARGET_TOKENS, unk_id=0))
        tensors = tensorify(VOCABS, [(example, 0) for example in real], "cpu")
        assert_close(torch.from_numpy(batch.src_map()), tensors["src_map"], rtol=0, atol=0)
        assert_close(batch.alignments(targets, like=tensors["src"]), tensors["alignment"])
