"""Chooses the tests that belong to this environment, and gives all tests the command line."""

import ast
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import vocabbridge as vb
from tests.locations import ENVIRONMENT, FRAMEWORK_TESTS

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def declared_environments(path):
    """A module's ENVIRONMENTS list, read without importing it, which needs its framework."""
    for statement in ast.parse(path.read_bytes()).body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets) == "ENVIRONMENTS":
            return ast.literal_eval(statement.value)
    raise pytest.UsageError(f"{path} must list the tox environments that run it in ENVIRONMENTS")


def pytest_ignore_collect(collection_path):
    is_test = collection_path.match("test_*.py") and FRAMEWORK_TESTS in collection_path.parents
    if is_test and ENVIRONMENT not in declared_environments(collection_path):
        return True
    return None


def pytest_collection_modifyitems(config, items):
    elsewhere = [
        item for item in items if any(ENVIRONMENT not in m.args for m in item.iter_markers("env"))
    ]
    config.hook.pytest_deselected(items=elsewhere)
    items[:] = [item for item in items if item not in elsewhere]


@pytest.fixture
def cli(capsys):
    """Run a command in this process, and return its exit code and output."""
    from vocabbridge.cli.main import main

    def run(*words):
        argv = [os.fspath(word) if isinstance(word, Path) else str(word) for word in words]
        capsys.readouterr()
        try:
            code = main(argv)
        except SystemExit as stop:
            code = stop.code
        return subprocess.CompletedProcess(argv, code, *capsys.readouterr())

    return run


@pytest.fixture
def cli_process():
    """Run a command as its own process. Keywords go to `subprocess.run`."""

    def run(*words, **options):
        command = [sys.executable, "-m", "vocabbridge", *map(str, words)]
        return subprocess.run(command, **{"capture_output": True, "encoding": "utf-8", **options})

    return run


@pytest.fixture
def load_pickled(tmp_path):
    """Pickle an object of the test's own, and read the file."""

    def load(obj, protocol=4, **options):
        path = tmp_path / "file"
        path.write_bytes(pickle.dumps(obj, protocol))
        return vb.load_all(path, **options)

    return load


@pytest.fixture
def load_text(tmp_path):
    def load(content, **options):
        path = tmp_path / "file"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return vb.load_all(path, **options)

    return load
