"""Small torch models, and comparisons, for the tests of several environments."""

import torch
from torch import nn

IS_CURRENT = int(torch.__version__.split(".")[0]) >= 2
LAYOUTS = {"zip": {}, "stream": {"_use_new_zipfile_serialization": False}}


class LanguageModel(nn.Module):
    def __init__(self, tokens, width=6, tied=False, padding=None):
        super().__init__()
        self.encoder = nn.Embedding(tokens, width, padding_idx=padding)
        self.rnn = nn.GRU(width, width)
        self.norm = nn.BatchNorm1d(width)
        self.fc = nn.Linear(width, tokens)
        if tied:
            self.fc.weight = self.encoder.weight

    def forward(self, ids):
        states, _ = self.rnn(self.encoder(ids[:, None]))
        return self.fc(self.norm(states[:, 0]))


def load_trusted(path):
    """For files that a test wrote itself, whose classes the safe loader would refuse."""
    return torch.load(path, **({"weights_only": False} if IS_CURRENT else {}))


def load_safely(path):
    return torch.load(path, **({"weights_only": True, "mmap": True} if IS_CURRENT else {}))


def raw_bytes(tensor):
    flat = tensor.detach().reshape(-1).clone(memory_format=torch.contiguous_format)
    if not IS_CURRENT:
        return (flat.view(torch.int16) if flat.dtype == torch.bfloat16 else flat).numpy().tobytes()
    return flat.view(torch.uint8).numpy().tobytes() if flat.numel() else b""


def assert_identical(got, expected):
    assert list(got) == list(expected)
    for name, tensor in expected.items():
        assert (got[name].dtype, got[name].shape) == (tensor.dtype, tensor.shape), name
        assert raw_bytes(got[name]) == raw_bytes(tensor), name


def every_kind_of_tensor():
    names = "float64 float32 float16 bfloat16 int64 int32 int16 int8 uint8 complex64 complex128"
    if IS_CURRENT:
        names += " uint16 uint32 uint64 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e8m0fnu"
    base = torch.arange(60.0).reshape(3, 4, 5)
    return {
        **{name: (torch.rand(3, 5) * 100).to(getattr(torch, name)) for name in names.split()},
        "bool": torch.rand(7) > 0.5,
        "odd values": torch.tensor([float("nan"), float("-inf"), -0.0, 1e-45]),
        "scalar": torch.tensor(2.5),
        "empty": torch.zeros(0, 4),
        "base": base,
        "permuted": base.permute(2, 0, 1),
        "sliced": base[1:, ::2, 3],
        "expanded": base[0, 0].expand(4, 5),
        "parameter": nn.Parameter(torch.rand(2, 2)),
    }
