"""Notebooks, in the real IPython."""

import json
import os
import select
import subprocess
import sys

import pytest

from tests.compat.programs import RUN, python, write_files, write_notebook

ENVIRONMENTS = ["programs", "lowest"]

PROSE = {"cell_type": "markdown", "source": "raise SystemExit(9)"}


def run_cells(folder, *cells, **options):
    path = folder / "book" / "train.ipynb"
    write_notebook(path, *cells)
    before = path.read_bytes()
    done = python(folder, *RUN, "book/train.ipynb", timeout=120, **options)
    assert path.read_bytes() == before
    return done


def test_cells_run_in_order_from_the_notebooks_folder(tmp_path):
    write_files(tmp_path, {"book/beside.py": "WORD = 'cat'", "book/data.txt": "rows"})
    done = run_cells(
        tmp_path,
        PROSE,
        {"source": ["import asyncio, pickle, sys, gluonnlp\n", "from beside import WORD\n"]},
        "class Saved: ...\nprint(type(pickle.loads(pickle.dumps(Saved()))), __name__)",
        "%%capture\nprint('hidden')",
        "print(open('data.txt').read())\n!echo {WORD} $WORD\nlines = !echo $WORD\nprint(lines)",
        "def say(word):\n    !echo $word\n    % sx echo $word > said\n"
        "say('local'); assert open('said').read().startswith('local')",
        "!{sys.executable} -c 'import gluonnlp; print(gluonnlp.__name__)'",
        {"source": "1 / 0", "metadata": {"tags": ["raises-exception"]}},
        "await asyncio.sleep(0)\ngluonnlp.Vocab({WORD: 1})[WORD]",
        "exit()",
        "print('too far')",
    )
    assert (done.returncode, done.stderr) == (0, "")
    *printed, shown = done.stdout.splitlines()
    assert printed == [
        "<class '__main__.Saved'> __main__",
        "rows",
        "cat cat",
        "['cat']",
        "local",
        "vocabbridge.compat.gluonnlp",
    ]
    assert shown.endswith("4")


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("x = 1\nxrange(x)", "    xrange(x)\n"),
        ("def broken(:", "SyntaxError"),
        ("%%time\n1 / 0", "ZeroDivisionError"),
        ("%%capture\n1 / 0", "ZeroDivisionError"),
        ("%run failing.py", "ZeroDivisionError"),
        ("%absent", "not found"),
        ("%tensorflow_version 1.x", "hint: only Colab"),
        ("raise SystemExit(3)", "SystemExit: 3"),
    ],
)
def test_the_first_error_stops_it(cell, message, tmp_path):
    write_files(tmp_path, {"book/failing.py": "1 / 0"})
    done = run_cells(tmp_path, "print('first')", PROSE, cell, "print('last')")
    assert done.returncode == 1
    assert "first" in done.stdout and "last" not in done.stdout
    assert message in done.stderr
    assert "train.ipynb stopped at cell 3 (code cell 2)" in done.stderr
    assert done.stderr.splitlines()[-1].startswith("hint: ") == (
        "xrange" in cell or "hint" in message
    )


def test_installing_is_skipped_and_the_rest_of_its_cell_runs(tmp_path):
    tools = ["pip", "pip3", "conda", "apt-get", "sudo", "python", "uv"]
    write_files(tmp_path, {f"bin/{tool}": "#!/bin/sh\necho RAN $@" for tool in tools})
    for tool in tools:
        (tmp_path / "bin" / tool).chmod(0o755)
    installing = [
        "!pip install torch==1.4\nprint('same cell')",
        "if True:\n    ! pip3 -q install torchtext",
        "%pip install --no-index absent",
        "pip install --no-index absent",
        "%conda install absent",
        "!conda install -y pytorch",
        "!sudo apt-get -y update",
        "tool = 'python'\n!{tool} -m pip uninstall -y torch",
        "!cd . && python setup.py install",
        "log = !uv pip install torch\nassert not log",
        "%%bash\ncd .\npip install torch",
    ]
    others = ["!echo pip install nothing", "!pip list", "%%bash\necho $((1 + 1))"]
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    done = run_cells(tmp_path, *installing, *others, env={**os.environ, "PATH": path})
    assert done.stdout.splitlines() == ["same cell", "pip install nothing", "RAN list", "2"]
    notes = [line.split(": skipped")[0] for line in done.stderr.splitlines()]
    assert notes == [f"note: cell {number + 1}" for number in range(len(installing))]


@pytest.mark.parametrize("first", ["%pip install absent", "pass"])
def test_a_missing_module_is_put_down_to_an_install_that_was_skipped(first, tmp_path):
    last = run_cells(tmp_path, first, "import absent").stderr.splitlines()[-1]
    assert last.startswith("hint: the notebook's installs were skipped") == (first != "pass")


@pytest.mark.env("programs")
def test_figures_never_wait(tmp_path):
    done = run_cells(
        tmp_path,
        "%matplotlib inline\n%matplotlib notebook\nimport matplotlib.pyplot as plt",
        "% matplotlib inline\nimport matplotlib; matplotlib.use('TkAgg')",
        "from IPython.core.display import HTML, display\ndisplay(HTML('<hr>'))",
        "from IPython.display import set_matplotlib_formats\nset_matplotlib_formats('svg')",
        "plt.plot([1, 2]); plt.savefig('loss.png'); plt.show(); plt.figure();",
        "print(plt.get_backend(), plt.get_fignums())",
        env={**os.environ, "MPLBACKEND": "tkagg"},
    )
    assert (done.stdout.splitlines()[-1], done.returncode) == ("agg []", 0)
    assert (tmp_path / "book/loss.png").exists()


def test_output_is_shown_before_its_cell_ends(tmp_path):
    write_notebook(tmp_path / "train.ipynb", "import sys; print('epoch 1'); sys.stdin.read();")
    command = [sys.executable, *RUN, tmp_path / "train.ipynb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert select.select([process.stdout], [], [], 60)[0]
        assert process.stdout.readline() == b"epoch 1\n"


def test_the_layout_from_before_2015_runs_under_any_name(tmp_path):
    cell = {"cell_type": "code", "input": ["word = 'old'\n", "print(word)"]}
    text = json.dumps({"worksheets": [{"cells": [cell]}], "nbformat": 3}, indent=1)
    (tmp_path / "saved.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    done = python(tmp_path, *RUN, "saved.txt")
    assert done.stdout == "old\n"


@pytest.mark.parametrize(("options", "release"), [([], "0.9.1"), (["--torchtext", "0.6"], "0.6.0")])
@pytest.mark.env("programs")
def test_its_own_install_line_names_the_release_unless_the_user_does(options, release, tmp_path):
    program = "import torchtext; print(torchtext.__version__)"
    write_notebook(tmp_path / "a.ipynb", "import torch", "!pip install torchtext==0.9.1", program)
    assert python(tmp_path, *RUN, *options, "a.ipynb").stdout == f"{release}\n"
