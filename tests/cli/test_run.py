"""`vocabbridge run` behaves as `python` does, which each test runs beside it."""

import py_compile
import zipapp

import pytest

from tests.compat.programs import RUN, python, write_files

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
    "program", ["tools/train.py", "link.py", "train.pyc", "tools", "app.zip", "-m tools.train"]
)
def test_a_program_has_pythons_surroundings(program, tmp_path):
    write_files(tmp_path, dict.fromkeys(["tools/train.py", "tools/__main__.py"], SURROUNDINGS))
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
        ("raise KeyboardInterrupt", -2),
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
        (["absent.py"], "absent.py: No such file"),
        (["--torchtext", "2.0", "-m", "train"], "from '0.2' to '0.18'"),
    ],
)
def test_our_own_errors_exit_with_2(words, message, cli):
    done = cli("run", *words)
    assert done.returncode == 2
    assert message in done.stderr
