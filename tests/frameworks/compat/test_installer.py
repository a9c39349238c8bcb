"""The installer beside real releases of torch and torchtext."""

import shutil

import pytest

from tests.compat.programs import RUN, run_program, write_files
from tests.locations import FIXTURES

ENVIRONMENTS = ["torch", "torchtext0120"]


@pytest.mark.env("torchtext0120")
@pytest.mark.parametrize(
    ("options", "expected"),
    [([], "torchtext"), (["--torchtext", "0.6"], "vocabbridge.compat.torchtext")],
)
def test_a_real_torchtext_gives_way_only_when_asked(options, expected, tmp_path):
    program = "import torch, torchtext; print(torchtext.__name__)"
    done = run_program(tmp_path, program, launcher=[*RUN, *options])
    assert (done.stdout.strip(), done.stderr) == (expected, "")


@pytest.mark.env("torch")
def test_torch_load_alone_works_beside_a_torchtext_that_fails_to_import(tmp_path):
    write_files(tmp_path, {"torchtext.py": "import torch; raise OSError('undefined symbol')"})
    shutil.copy(FIXTURES / "torchtext-0.12.0" / "compiled.pt", tmp_path)
    program = """
        import torch
        vocab = torch.load("compiled.pt", weights_only=True)
        print(vocab(vocab.get_itos()[:3]))
    """
    assert run_program(tmp_path, program).stdout == "[0, 1, 2]\n"
