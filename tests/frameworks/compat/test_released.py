"""What release 0.1.0 stored opens with torch, both beside the real libraries and without them."""

import pytest
import torch

from tests.released import FOLDER, asked_in_a_process, of_stand_in, recorded_answers

ENVIRONMENTS = ["torch", "gluonnlp"]


@pytest.mark.parametrize("library", ["torchtext", "gluonnlp"])
def test_pickle_loads_the_stand_ins(library):
    names = of_stand_in(library)
    assert names
    assert asked_in_a_process(names) == recorded_answers(names)


def test_torch_loads_the_weights_only_checkpoint():
    checkpoint = torch.load(FOLDER / "weights_only.pt", weights_only=True)
    assert torch.equal(checkpoint["model"]["embedding.weight"], torch.arange(16.0).reshape(8, 2))
    assert checkpoint["epoch"] == 3
