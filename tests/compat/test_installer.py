"""Which library answers to an old name. A small package beside the program plays the real one."""

import pytest

from tests.compat.programs import RUN, run_program, write_files
from tests.systems import posix_only

WHO = "import gluonnlp.data; print(gluonnlp.__name__, hasattr(gluonnlp.data, 'Counter'))"
OURS, REAL = "vocabbridge.compat.gluonnlp True\n", "gluonnlp False\n"
WORKING = {"gluonnlp/__init__.py": "", "gluonnlp/data.py": ""}


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        ({}, [], OURS),
        ({"gluonnlp/notes.txt": ""}, [], OURS),
        (WORKING, [], REAL),
        (WORKING, ["--force"], OURS),
    ],
    ids=["absent", "just a folder", "working", "forced"],
)
def test_only_a_library_that_works_is_left_alone(files, options, expected, tmp_path):
    write_files(tmp_path, files)
    done = run_program(tmp_path, WHO, launcher=[*RUN, *options])
    assert (done.stdout, done.stderr) == (expected, "")


def test_a_library_that_fails_to_import_is_replaced_whole(tmp_path):
    failing = "from . import data; raise OSError('undefined symbol: _ZN2at')"
    write_files(tmp_path, {**WORKING, "gluonnlp/__init__.py": failing})
    done = run_program(tmp_path, WHO)
    assert done.stdout == OURS
    assert "gluonnlp fails to import (OSError: undefined symbol: _ZN2at)" in done.stderr


def test_install_can_be_repeated_and_forced_late(tmp_path):
    write_files(tmp_path, WORKING)
    program = f"""
        import sys, vocabbridge
        vocabbridge.compat.install()
        finders = list(sys.meta_path)
        vocabbridge.compat.install()
        assert sys.meta_path == finders
        {WHO}
        vocabbridge.compat.install(force=True)
        {WHO}
    """
    assert run_program(tmp_path, program, launcher=()).stdout == REAL + OURS


def test_nothing_is_imported_before_the_program_asks(tmp_path):
    program = """
        import sys
        from importlib.util import find_spec
        print([find_spec(name) is not None for name in ("torchtext", "gluonnlp", "mxnet")])
        print({"numpy", "torch", "torchtext", "gluonnlp", "multiprocessing"} & set(sys.modules))
    """
    done = run_program(tmp_path, program, launcher=[*RUN, "--torchtext", "0.6"])
    assert done.stdout == "[True, True, False]\nset()\n"


def test_mxnet_is_served_only_beside_gluonnlp(tmp_path):
    probing = """
        try:
            import mxnet
        except ImportError:
            print("not installed")
    """
    write_files(tmp_path, {"probing.py": probing})
    program = "import probing; from mxnet import nd; import gluonnlp; print(nd.ones(1).asnumpy())"
    assert run_program(tmp_path, program).stdout == "not installed\n[1.]\n"


def test_a_name_that_we_lack_is_explained(tmp_path):
    program = """
        import gluonnlp
        assert not hasattr(gluonnlp, "lost")
        for line in ["import gluonnlp.lost.lost", "from gluonnlp import lost", "gluonnlp.lost"]:
            try:
                exec(line)
            except Exception as error:
                assert "stand-in for gluonnlp has no gluonnlp.lost.\\nhint: " in str(error)
                print(type(error).__name__)
    """
    errors = run_program(tmp_path, program).stdout.split()
    assert errors == ["ModuleNotFoundError", "ImportError", "AttributeError"]


@pytest.mark.parametrize("method", ["spawn", pytest.param("forkserver", marks=posix_only("fork"))])
def test_workers_and_their_workers_get_the_same_stand_ins(method, tmp_path):
    write_files(tmp_path, WORKING)
    program = f"""
        import multiprocessing
        import gluonnlp

        def work(vocab, depth):
            if depth == 2:
                return print(gluonnlp.__name__, vocab["a"])
            worker = multiprocessing.get_context("{method}").Process(
                target=work, args=(vocab, depth + 1)
            )
            worker.start()
            worker.join()

        if __name__ == "__main__":
            work(gluonnlp.Vocab({{"a": 1}}), 0)
    """
    done = run_program(tmp_path, program, launcher=[*RUN, "--force"])
    assert done.stdout == "vocabbridge.compat.gluonnlp 4\n", done.stderr


@pytest.mark.parametrize(
    ("installed", "options", "expected"),
    [
        (None, [], "0.18.0"),
        (None, ["--torchtext", "0.12"], "0.12.0"),
        ("0.6.0", [], "0.18.0"),
        ("0.6.0", ["--real"], "0.6.0"),
        ("0.3.1", [], "0.3.1"),
        ("0.9.1+vocabbridge", [], "0.9.1+vocabbridge"),
        ("0.9.1+vocabbridge", ["--torchtext", "0.4"], "0.4.0"),
    ],
)
def test_the_metadata_has_the_release_that_is_served(installed, options, expected, tmp_path):
    if installed:
        metadata = f"Name: torchtext\nVersion: {installed}\n"
        write_files(tmp_path, {f"torchtext-{installed}.dist-info/METADATA": metadata})
    program = "from importlib.metadata import version; print(version('torchtext'))"
    assert run_program(tmp_path, program, launcher=[*RUN, *options]).stdout == f"{expected}\n"
