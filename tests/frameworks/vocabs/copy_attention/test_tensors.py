"""Tensors keep their device, dtype and gradients, and numpy callers never meet torch."""

import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close
from torch.utils.data import DataLoader

import vocabbridge as vb

ENVIRONMENTS = ["torch", "torchtext0112"]

TARGET = vb.Vocab(["the", "<blank>", "<unk>", "cat"], unk_id=2, aliases={"kitty": 3})
VOCABS = [vb.CopyVocab(["cat", "Zed", "kitty"]), vb.CopyVocab(["the"]), vb.CopyVocab([])]
TARGETS = [["Zed"], ["cat", "Zed"], []]
BATCH = vb.CopyBatch(VOCABS, TARGET)


@pytest.mark.env("torch")
@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_device_and_dtype_are_kept(device, dtype):
    scores = torch.ones(2, BATCH.width, dtype=dtype, device=device)
    floats = [BATCH.src_map(like=scores), BATCH.collapse(scores, torch.tensor([2, 0]))]
    ids = [
        BATCH.src_indices(like=scores),
        BATCH.alignments(TARGETS, like=scores),
        BATCH.extended_source(like=scores),
        BATCH.decoder_input(BATCH.extended_target(TARGETS, like=scores)),
    ]
    assert {(tensor.device.type, tensor.dtype) for tensor in floats} == {(device, dtype)}
    assert {(tensor.device.type, tensor.dtype) for tensor in ids} == {(device, torch.int64)}


def test_tensors_collapse_as_arrays_do_synonyms_included():
    scores = torch.rand(4, BATCH.width, 3).transpose(1, 2)
    before = scores.clone()
    expected = torch.from_numpy(BATCH.collapse(scores.numpy()))
    assert_close(BATCH.collapse(scores), expected)
    assert torch.equal(scores, before)
    assert BATCH.collapse(scores, in_place=True) is scores
    assert_close(scores, expected)


@pytest.mark.parametrize("in_place", [False, True])
def test_gradients_pass_through_the_collapse(in_place):
    scores = torch.rand(4, BATCH.width, dtype=torch.float64, requires_grad=True)

    def collapse(leaf):
        return BATCH.collapse(leaf * 2, [1, 0, 0, 2], in_place=in_place)

    assert torch.autograd.gradcheck(collapse, scores)


def test_ids_and_tokens_may_be_tensors():
    ids = torch.tensor([0, 4], dtype=torch.int32)
    assert_close(BATCH.decoder_input(ids), torch.tensor([0, 2], dtype=torch.int32))
    assert BATCH.decode(ids, 0, extended=True) == ["the", "Zed"]
    assert BATCH.decode(list(ids), torch.tensor(0), extended=True) == ["the", "Zed"]
    assert vb.CopyVocab(torch.tensor([7, 7, 5])).alignment(torch.tensor([5])) == [0, 3, 0]


def test_vocabularies_come_back_from_a_data_loader_worker():
    assert list(DataLoader(VOCABS, batch_size=3, num_workers=1, collate_fn=list)) == [VOCABS]


def test_a_numpy_caller_never_imports_torch():
    code = """
import sys, numpy, vocabbridge as vb
batch = vb.CopyBatch([vb.CopyVocab(["a"])], vb.Vocab(["<unk>", "<blank>"], unk_id=0))
batch.src_map(like=batch.collapse(numpy.ones((1, batch.width))))
batch.decode(batch.decoder_input(batch.extended_source())[0], 0)
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
