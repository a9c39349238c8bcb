"""The help names every command under its job, with an example that the command accepts."""

import re
import shlex
from importlib import import_module
from pkgutil import iter_modules

import pytest

import vocabbridge.cli
from vocabbridge.cli.commands import COMMANDS, JOBS, parser


def test_every_command_module_is_listed_under_a_job(cli):
    names = [module.name for module in iter_modules(vocabbridge.cli.__path__)]
    commands = {n for n in names if hasattr(import_module(f"vocabbridge.cli.{n}"), "run")}
    printed = cli("--help").stdout
    assert set(re.findall(r"(?m)^ +vocabbridge (\w+)", printed)) == commands
    assert all(f"\n{job}:\n" in printed for job in JOBS)
    assert max(map(len, printed.splitlines())) <= 100


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_accepts_its_example(name, cli):
    example = cli(name, "--help").stdout.rpartition("example:\n")[2]
    program, *words = shlex.split(example.partition("<")[0])
    assert (program, parser(name).parse_args(words).command) == ("vocabbridge", name)
