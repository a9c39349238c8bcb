"""`vocabbridge run` behaves as `python` does, which each test runs beside it."""

import io
import os
import py_compile
import subprocess
import sys
import zipapp

import pytest

from tests.compat.programs import RUN, python, write_files, write_notebook
from tests.systems import IS_WINDOWS, needs_links, posix_only

SURROUNDINGS = """
    import atexit, sys

    class Saved: ...

    def report():
        assert sys.modules["__main__"].Saved is Saved
        print(sys.argv, sys.path)

    atexit.register(report)
    print(__name__, __file__, __package__, __spec__ and __spec__.name, sys.stdin.read())
    print(type(__loader__), type(__builtins__), sorted(globals()))
"""
ARGUMENTS = ["--force", "-m", "--", "-h", "--version", "--torchtext", "two words", ""]


def assert_as_python(folder, *words):
    expected, found = (python(folder, *run, *words, input="typed") for run in ((), RUN))
    assert (found.stdout, found.stderr) == (expected.stdout, expected.stderr)
    assert found.returncode == expected.returncode
    return found


@pytest.mark.parametrize(
    "program",
    [
        "tools/train.py",
        pytest.param("link.py", marks=needs_links),
        "train.pyc",
        "tools",
        "app.zip",
        "-m tools.train",
    ],
)
def test_a_program_has_pythons_surroundings(program, tmp_path):
    write_files(tmp_path, dict.fromkeys(["tools/train.py", "tools/__main__.py"], SURROUNDINGS))
    if program == "link.py":
        (tmp_path / "link.py").symlink_to("tools/train.py")
    py_compile.compile(tmp_path / "tools/train.py", tmp_path / "train.pyc")
    zipapp.create_archive(tmp_path / "tools", tmp_path / "app.zip")
    assert "two words" in assert_as_python(tmp_path, *program.split(), *ARGUMENTS).stdout


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("raise SystemExit(7)", 7),
        ("raise SystemExit('no data')", 1),
        ("try: 1 / 0\nexcept ZeroDivisionError: {}['key']", 1),
        ("def broken(:", 1),
        ("import sys; sys.excepthook = lambda *error: print(error[1]); 1 / 0", 1),
        ("raise KeyboardInterrupt", 0xC000013A if IS_WINDOWS else -2),
        ("import vocabbridge; raise vocabbridge.VocabError('its own')", 1),
    ],
)
def test_a_program_ends_as_under_python(source, code, tmp_path):
    write_files(tmp_path, {"train.py": source})
    assert assert_as_python(tmp_path, "train.py").returncode == code


@pytest.mark.parametrize("module", ["failing", "absent"])
def test_a_module_fails_as_under_python(module, tmp_path):
    write_files(tmp_path, {"failing.py": "1 / 0"})
    assert assert_as_python(tmp_path, "-m", module).returncode == 1


def test_a_script_may_declare_its_encoding(tmp_path):
    (tmp_path / "old.py").write_bytes(b"# coding: latin-1\r\nprint(ascii('\xe9'))\r\n")
    assert assert_as_python(tmp_path, "old.py").stdout == "'\\xe9'\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "no program to run"),
        (["-m"], "no program to run"),
        (["absent.py"], "error: absent.py: "),
        (["--real", "--torchtext", "0.6", "-m", "train"], "give only one"),
        (["cmd" if IS_WINDOWS else "sh", "train.sh"], "is not a Python script"),
        (["python", "train.py"], "is not a Python script"),
        (["--torchtext", "2.0", "-m", "train"], "from '0.2' to '0.18'"),
    ],
)
def test_our_own_errors_exit_with_2(words, message, cli, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    done = cli("run", *words)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", b'{"epochs": 3}', "JSON data"),
        ("train.py", b"\xef\xbb\xbf\r\n[1, 2]\r\n", "JSON data"),
        ("cut.ipynb", b'{"cells": [', "not valid JSON"),
        ("odd.ipynb", b'{"cells": [3]}', "a notebook's layout"),
        ("prose.ipynb", b'{"cells": [{"cell_type": "markdown"}]}', "no code cell"),
        ("r.ipynb", b'{"cells": [], "metadata": {"kernelspec": {"language": "R"}}}', "in 'R'"),
    ],
)
def test_json_that_would_run_nothing_is_refused(name, content, message, cli, tmp_path):
    (tmp_path / name).write_bytes(content)
    done = cli("run", tmp_path / name)
    assert done.returncode == 2
    assert name in done.stderr and message in done.stderr


def test_a_notebook_without_ipython_gives_the_install_command(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "IPython", None)
    write_notebook(tmp_path / "train.ipynb", "print(1)")
    done = cli("run", tmp_path / "train.ipynb")
    assert done.returncode == 2
    assert "pip install ipython" in done.stderr


def test_a_script_has_its_annotations(tmp_path):
    source = "import sys; epochs: int = 3; print(sys.modules[__name__].__annotations__)"
    write_files(tmp_path, {"train.py": source})
    assert "epochs" in assert_as_python(tmp_path, "train.py").stdout


@pytest.mark.parametrize(
    "source",
    [
        "print 'old'",
        "try: xrange(3)\nexcept NameError as error: raise OSError('failed') from error",
        "try: import cPickle\nexcept ImportError: raise SystemExit(5)",
    ],
)
def test_a_known_error_gets_one_more_line(source, tmp_path):
    write_files(tmp_path, {"train.py": source})
    expected, found = (python(tmp_path, *run, "train.py") for run in ((), RUN))
    *before, hint = found.stderr.splitlines()
    assert (before, found.returncode) == (expected.stderr.splitlines(), expected.returncode)
    assert hint.startswith("hint: this is Python 2")


def test_the_hint_is_last_in_a_log_of_both_streams(tmp_path, monkeypatch):
    write_files(tmp_path, {"train.py": "print('epoch 1'); xrange"})
    command = [sys.executable, *RUN, tmp_path / "train.py"]
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    log = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
    assert log.startswith(b"epoch 1") and log.splitlines()[-1].startswith(b"hint: ")


@pytest.mark.parametrize(
    "start",
    [
        f"#!{sys.executable}",
        "#!/usr/bin/env python3",
        f"#!/bin/sh\n'''exec' \"{sys.executable}\" \"$0\" \"$@\"\n' '''",
        "#!/elsewhere/bin/python3.9",
    ],
)
@posix_only("#! lines")
def test_an_installed_command_gets_the_stand_ins(start, tmp_path, monkeypatch):
    source = "import sys, gluonnlp; print(gluonnlp.__version__, sys.argv[1:])"
    write_files(tmp_path, {"bin/serve": f"{start}\n{source}", "serve/notes.txt": ""})
    (tmp_path / "bin" / "serve").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    done = python(tmp_path, *RUN, "serve", "--port", "1")
    if "elsewhere" in start:
        assert done.returncode == 2 and "another Python" in done.stderr
    else:
        assert done.stdout == "0.10.0 ['--port', '1']\n", done.stderr


def test_a_command_as_windows_installs_it(tmp_path, monkeypatch):
    """It is a launcher, and then a zip archive."""
    write_files(tmp_path, {"bin/__main__.py": "import gluonnlp; print(gluonnlp.__version__)"})
    archive, command = io.BytesIO(), tmp_path / "bin" / ("serve.exe" if IS_WINDOWS else "serve")
    zipapp.create_archive(tmp_path / "bin", archive)
    command.write_bytes(b"MZ\x90\0#!python.exe\n" + archive.getvalue())
    command.chmod(0o755)
    monkeypatch.setenv("PATH", str(command.parent), prepend=os.pathsep)
    assert python(tmp_path, *RUN, "serve").stdout == "0.10.0\n"
