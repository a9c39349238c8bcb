"""Runs a program in a process of its own, which keeps its logs, settings and crashes."""

from __future__ import annotations

import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from vocabbridge.checkpoints.migration.contract import Program
from vocabbridge.checkpoints.migration.table import programs
from vocabbridge.core.errors import VocabError
from vocabbridge.core.wording import printable, short_repr
from vocabbridge.seq2seq.runners import Line, Runner, Setup
from vocabbridge.seq2seq.verify.migrated import refuse_loading_others

_EXIT_NOT_INSTALLED = 3
_LONGEST_REASON = 400


class Job(NamedTuple):
    setup: Setup
    lines: list[Line]
    # Each as the place of its line, its ids and its tokens.
    scored: list[tuple[int, list[int], list[str]]]
    # Each as the place of its line and a beam size.
    searched: list[tuple[int, int]]


def installed_version(program: Program) -> str:
    try:
        version = metadata.version(program.distribution)
    except metadata.PackageNotFoundError:
        raise _missing(program, "it is not installed") from None
    if not version.startswith(program.series):
        raise _missing(program, f"this environment has {printable(version)}")
    return version


def answers(program: Program, job: Job) -> Iterator[list[Any]]:
    """The log-probabilities for each of `job.scored`, then the tokens for each search."""
    runner: Runner = program.runner(job.setup)
    for place, ids, tokens in job.scored:
        yield runner.log_probs(job.lines[place], ids, tokens)
    for place, beam_size in job.searched:
        yield runner.best(job.lines[place], beam_size)


def answers_from_process(target: str, job: Job, tick: Callable[[], None]) -> list[list[Any]]:
    """`tick` is called for each answer."""
    program, found = programs()[target], []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.json").write_text(json.dumps(job), "ascii")
        with (
            open(Path(folder, "log"), "wb") as log,
            subprocess.Popen(
                [sys.executable, "-m", __name__, target],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                env=_environment(job.setup.threads),
            ) as process,
        ):
            try:
                for line in process.stdout or ():
                    found.append(json.loads(line))
                    tick()
            except BaseException:
                process.kill()
                raise
        if process.returncode == 0 and len(found) == len(job.scored) + len(job.searched):
            return found
        logged = Path(folder, "log").read_text("utf-8", "replace").strip().rpartition("\n")[2]
    reason = printable(logged[:_LONGEST_REASON]) or f"it ended with code {process.returncode}"
    if process.returncode == _EXIT_NOT_INSTALLED:
        raise _missing(program, f"it cannot be imported ({reason})")
    places = [place for place, _, _ in job.scored] + [place for place, _ in job.searched]
    if 0 < len(found) < len(places):
        source = short_repr(" ".join(job.lines[places[len(found)]].words))
        raise VocabError(f"{program.distribution} fails on the source {source}: {reason}")
    raise VocabError(
        f"{program.distribution} cannot run it: {reason}", "migrate the checkpoint again."
    )


def _missing(program: Program, fact: str) -> VocabError:
    needed = f"{program.distribution} {' or '.join(s.rstrip('.') for s in program.series)}".rstrip()
    return VocabError(f"it runs in {needed}, and {fact}.", f"install it with: {program.install}")


def _environment(threads: int | None) -> dict[str, str]:
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "PYTHONUTF8": "1",
        "HF_HUB_OFFLINE": "1",
        # OpenNMT-py's options are an object. `refuse_loading_others` guards the process instead.
        "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
    }
    environment.pop("TORCH_FORCE_WEIGHTS_ONLY_LOAD", None)
    if threads:
        environment["OMP_NUM_THREADS"] = str(threads)
    return environment


def _serve(program: Program) -> None:
    # Whatever the program prints goes to the log, and stdout has only the answers.
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    setup, lines, scored, searched = json.loads(Path("job.json").read_bytes())
    job = Job(Setup(*setup), [Line(*line) for line in lines], scored, searched)
    status = _EXIT_NOT_INSTALLED
    try:
        for module in program.modules:
            importlib.import_module(module)
        status = 1
        refuse_loading_others()
        for answer in answers(program, job):
            print(json.dumps(answer), file=results, flush=True)
        status = 0
    except BaseException as error:  # Their option parsers exit.
        print(f"\n{type(error).__name__}:", *str(error).split(), file=sys.stderr, flush=True)
    os._exit(status)  # Nothing that the program does at exit may write after the reason.


if __name__ == "__main__":
    _serve(programs()[sys.argv[1]])
