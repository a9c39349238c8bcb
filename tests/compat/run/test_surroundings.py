"""What `run` supplies round a program, and what the program's children get."""

import os
import venv

from tests.compat.programs import RUN, python, run_program, write_files

STARTS = "import subprocess, sys; sys.exit(subprocess.call([sys.executable, {}]))"


def test_removed_names_are_supplied_by_run_alone(tmp_path):
    program = """
        import collections.abc, time
        from collections import Iterable, Mapping
        import numpy as np
        assert Mapping is collections.abc.Mapping and time.clock() > 0
        assert (np.float, np.int, np.object, np.float_) == (float, int, object, np.float64)
        assert np.product([2, 3]) == 6 and -np.Inf == np.NINF and not hasattr(np, "absent")
        row = np.fromstring(np.float32([1, 2]).tobytes(), dtype="float32")
        row += np.fromstring("3 4", sep=" ")
        assert row.tolist() == [4, 6] and np.math.factorial(3) == 6
        np.warnings.simplefilter("ignore", np.VisibleDeprecationWarning)
    """
    assert run_program(tmp_path, program).stderr == ""
    installing = "import vocabbridge.compat as c, numpy; c.install(); numpy.float"
    stated = python(tmp_path, "-c", installing).stderr
    assert "has no attribute 'float'" in stated or "is a deprecated alias" in stated  # Before 1.24


def test_children_get_the_stand_ins_the_options_and_their_own_sitecustomize(tmp_path):
    grandchild = """
        import builtins, sys, gluonnlp, numpy, sitecustomize
        numpy.save("rows.npy", numpy.array([{}]))
        print(gluonnlp.__name__, builtins.starts, numpy.load("rows.npy"), sitecustomize.MINE)
        assert not any("startup" in folder for folder in sys.path)
        xrange
    """
    own = "import builtins; builtins.starts = getattr(builtins, 'starts', 0) + 1; MINE = True"
    files = {
        "program.py": STARTS.format("'child.py'"),
        "child.py": STARTS.format("'grandchild.py'"),
        "grandchild.py": grandchild,
        "gluonnlp/__init__.py": "",
        "own/sitecustomize.py": own,
    }
    write_files(tmp_path, files)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "own")}
    done = python(tmp_path, *RUN, "--force", "--trust-pickles", "program.py", env=environment)
    assert done.stdout == "vocabbridge.compat.gluonnlp 1 [{}] True\n", done.stderr
    assert done.stderr.count("hint: ") == 1 and done.returncode == 1


def test_a_python_without_vocabbridge_starts_as_usual(tmp_path):
    venv.create(tmp_path / "other")
    program = """
        import os, subprocess
        # Keep only the folder that `run` added, since the others may hold vocabbridge.
        os.environ["PYTHONPATH"] = os.environ["PYTHONPATH"].split(os.pathsep)[0]
        asking = "import importlib.util as u; print(u.find_spec('gluonnlp'))"
        python = "other/Scripts/python.exe" if os.name == "nt" else "other/bin/python"
        subprocess.run([python, "-c", asking], check=True)
    """
    done = run_program(tmp_path, program)
    assert (done.stdout, done.stderr) == ("None\n", "")
