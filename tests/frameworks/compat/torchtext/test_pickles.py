"""Files pass both ways between the stand-in and the real library that is installed."""

from importlib.metadata import version

import pytest

from tests.compat.programs import RUN, python
from tests.frameworks.compat.torchtext.test_programs import PROGRAMS

ENVIRONMENTS = ["torch171", "torchtext031", "torchtext060", "torchtext0112", "torchtext0120",
                "torchtext0180"]  # fmt: skip

REAL = ()
STAND_IN = (*RUN, "--torchtext", version("torchtext").partition("+")[0])


@pytest.mark.parametrize(("saver", "loader"), [(STAND_IN, REAL), (REAL, STAND_IN)])
def test_what_one_saves_works_alike_in_the_other(saver, loader, tmp_path):
    saved = python(tmp_path, *saver, PROGRAMS / "saving.py")
    loaded = python(tmp_path, *loader, PROGRAMS / "saving.py", "load")
    assert (saved.returncode, loaded.returncode) == (0, 0), saved.stderr + loaded.stderr
    assert saved.stdout.count("<class 'torchtext.") >= 2
    assert loaded.stdout == saved.stdout * 2
    assert b"vocabbridge" not in (tmp_path / "saved.pkl").read_bytes()
