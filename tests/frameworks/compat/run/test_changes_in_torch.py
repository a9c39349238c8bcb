"""What `run` makes torch do again: reshape through `.data`, and clip sparse gradients."""

import pytest
import torch

from tests.compat.programs import RUN, python, write_notebook
from tests.frameworks.compat.torchtext.forking import in_own_process
from vocabbridge.compat.run import surroundings

ENVIRONMENTS = ["programs"]

START = """
from types import SimpleNamespace
import torch
x, y = torch.arange(6).view(2, 3), torch.ones(3, 1)
batch = SimpleNamespace(text=x, data=y)
"""
# A line, and the shapes of `x` and `y` after it.
RESHAPES = [
    ("x.data.t_()", (3, 2), (3, 1)),
    ("batch.text.data.t_(), y.data.sub_(1)", (3, 2), (3, 1)),
    ("x.data.t_(), y.data.squeeze_(1)", (3, 2), (3,)),
    ("x.data.t_(); y.data.t_()", (3, 2), (1, 3)),
    ("[x][0].data.transpose_(\n    0, 1\n)", (3, 2), (3, 1)),
    ("y.data.resize_(2, 3).copy_(x).unsqueeze_(0)", (2, 3), (1, 2, 3)),
    ("def step(z):\n    z.data.t_()\nstep(x)", (3, 2), (3, 1)),
    ("x.data = x.data.t_()", (3, 2), (3, 1)),
    ("x.t_()", (3, 2), (3, 1)),
    ("batch.data.t_()", (2, 3), (1, 3)),
    ("z = x.data.t_()", (2, 3), (3, 1)),
    ("x.data.clone().t_()  # x.data.t_()", (2, 3), (3, 1)),
]


def execute(path, source):
    path.write_text(source)
    names = {}
    exec(compile(source, path, "exec"), names)
    return names


@in_own_process
def test_only_a_reshape_that_is_thrown_away_reaches_its_tensor(tmp_path):
    surroundings.prepare(real=False, pins={})
    for number, (line, *shapes) in enumerate(RESHAPES):
        names = execute(tmp_path / f"{number}.py", START + line)
        assert [names["x"].shape, names["y"].shape] == shapes, line
    assert execute(tmp_path / "t.py", START + "x.data.t_()")["x"].tolist() == [
        [0, 3],
        [1, 4],
        [2, 5],
    ]
    # Finding the tensor would call the function a second time.
    with pytest.raises(RuntimeError, match=r"hint: write `x = next\(iter"):
        execute(tmp_path / "call.py", START + "next(iter([x])).data.t_()")


def test_a_notebook_s_reshapes_work_under_cpu_and_in_a_timed_cell(tmp_path):
    cells = [START, "%matplotlib inline\nx.cuda\nx.data.t_()", "%%time\ny.data.t_()\npass"]
    write_notebook(tmp_path / "train.ipynb", *cells, "print(*x.shape, *y.shape)")
    done = python(tmp_path, *RUN, "--cpu", "train.ipynb")
    assert done.stdout.splitlines()[-1] == "3 2 1 3", done.stderr


@in_own_process
def test_a_sparse_gradient_is_clipped_as_a_dense_one(tmp_path):
    surroundings.prepare(real=False, pins={})

    def clipped(sparse, **options):
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Embedding(5, 4, sparse=sparse), torch.nn.Linear(4, 1))
        model(torch.tensor([1, 3, 1])).sum().backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 0.1, **options)
        assert model[0].weight.grad.is_sparse == sparse
        return [norm, *(parameter.grad.to_dense() for parameter in model.parameters())]

    for options in ({}, {"norm_type": 1}, {"norm_type": float("inf")}):
        torch.testing.assert_close(clipped(True, **options), clipped(False, **options))
