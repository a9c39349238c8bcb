"""A real DataLoader's workers read vectors that are still in their file."""

import gzip

import numpy
import pytest
import torch

import vocabbridge as vb

ENVIRONMENTS = ["torch"]

ROWS, BATCH = 24_000, 3000


class Rows(torch.utils.data.Dataset):
    def __init__(self, vocab):
        self.vocab = vocab

    def __len__(self):
        return ROWS // BATCH

    def __getitem__(self, index):
        return torch.tensor(self.vocab.vectors[index * BATCH : (index + 1) * BATCH])


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize("name", ["v.safetensors", "v.pt", "v.pt.gz"])
def test_four_forked_workers_for_three_epochs(name, tmp_path, monkeypatch):
    monkeypatch.setattr("vocabbridge.containers.compression._IN_MEMORY_BYTES", 0)
    # Each is past the size from which a file stays open.
    tables = numpy.random.default_rng(0).random((2, ROWS, 100), "float32")
    src, tgt = (vb.Vocab(list(map(str, range(ROWS))), unk_id=0, vectors=t) for t in tables)
    path = tmp_path / name
    if name == "v.safetensors":
        vb.save({"src": src, "tgt": tgt}, path)
    else:
        vb.save(src, path, format="torchtext-classic")
    if name.endswith(".gz"):
        path.write_bytes(gzip.compress(path.read_bytes(), 0))
    vocab = next(iter(vb.load_all(path).values()))
    loader = torch.utils.data.DataLoader(
        Rows(vocab), batch_size=None, num_workers=4, multiprocessing_context="fork"
    )
    for _ in range(3):
        assert numpy.array_equal(torch.cat(list(loader)).numpy(), tables[0])
    assert numpy.array_equal(vocab.vectors, tables[0])
