"""The launchers that start a new Python, and the names that torch removed."""

import pytest

from tests.compat.programs import RUN, python, run_program, write_files, write_notebook

ENVIRONMENTS = ["programs"]

REPORT = """
def report():
    import pathlib, torch, torchtext
    pathlib.Path("report").write_text(f"{torchtext.__version__} {torch.ones(1).cuda().device}")
"""
WITH_JOBLIB = "import joblib; joblib.Parallel(n_jobs=2)([joblib.delayed(report)()])"


@pytest.mark.parametrize(
    "words",
    [
        "-m jupyter nbconvert --to notebook --execute train.ipynb",
        "-m torch.distributed.run --standalone --local-addr 127.0.0.1 train.py",
        "parallel.py",
    ],
)
def test_children_get_the_stand_ins_and_the_options(words, tmp_path):
    write_notebook(tmp_path / "train.ipynb", REPORT, "report()")
    write_files(tmp_path, {"train.py": REPORT + "report()", "parallel.py": REPORT + WITH_JOBLIB})
    done = python(tmp_path, *RUN, "--cpu", "--torchtext", "0.4", *words.split(), timeout=300)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "report").read_text() == "0.4.0 cpu"


def test_torchs_removed_names_are_supplied(tmp_path):
    program = """
        import copy, pickle, torch
        from torch._six import container_abcs, string_classes
        from torch._utils import _accumulate
        from torch.utils.data.dataset import T_co
        from torchtext import data

        class Corpus(data.Dataset):
            def __reduce_ex__(self, protocol):
                return super().__reduce_ex__()

        corpus = Corpus(["row"], [])
        assert pickle.loads(pickle.dumps(corpus)).examples == copy.copy(corpus).examples == ["row"]
        assert list(_accumulate([1, 2])) == [1, 3] and torch.utils.data.Dataset[T_co]
        assert iter(torch.utils.data.DataLoader([7])).next() == 7
        optimizer = torch.optim.SGD(torch.nn.Linear(1, 1).parameters(), lr=1)
        schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, patience=0, verbose=True)
        schedule.step(1), schedule.step(2)
        print(optimizer.param_groups[0]["lr"])
    """
    assert run_program(tmp_path, program).stdout == "0.1\n"
