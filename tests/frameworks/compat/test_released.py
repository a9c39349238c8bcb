"""What a release stored opens with torch, both beside the real libraries and without them."""

import pytest
import torch

from tests.locations import ENVIRONMENT
from tests.released import PACKAGES, STAND_INS, assert_stand_ins_answer, folder_of

ENVIRONMENTS = ["torch", "gluonnlp", "transformers"]


def is_for_here(stored):
    # Where the real libraries are installed, their own classes have those names.
    is_taken = stored.is_under_the_librarys_names and ENVIRONMENT == "gluonnlp"
    return stored.needs <= PACKAGES[ENVIRONMENT] and not is_taken


@pytest.mark.parametrize("library", ["torchtext", "gluonnlp"])
def test_pickle_loads_the_stand_ins(library):
    assert_stand_ins_answer(s for s in STAND_INS if s.library == library and is_for_here(s))


def test_torch_loads_the_weights_only_checkpoint():
    checkpoint = torch.load(folder_of("0.1.0") / "weights_only.pt", weights_only=True)
    assert torch.equal(checkpoint["model"]["embedding.weight"], torch.arange(16.0).reshape(8, 2))
    assert checkpoint["epoch"] == 3
