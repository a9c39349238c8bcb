"""Runs a piece of work in a tox environment, measures it, and prints ratios."""

import gc
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parent.parent
# tox keeps its environments side by side, so the peers are the siblings of this one.
ENVIRONMENTS = Path(sys.prefix).parent
# The verdict that makes `python -m benchmarks` exit with 1.
MISSED = "MISSED"


class Measured(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float
    printed: str

    @property
    def result(self) -> Any:
        """What the work measured for itself and printed as its last line, in JSON."""
        return json.loads(self.printed.splitlines()[-1])


def python_of(environment):
    return ENVIRONMENTS / environment / "bin" / "python"


def measure(*command, repeats=3):
    """The fastest of several runs of one whole process."""
    return measure_in_turns(command, repeats=repeats)[0]


def measure_in_turns(*commands, repeats, key=lambda run: run.wall):
    """The same for several processes. They take turns, so a slow minute is slow for all."""
    turns = [[_run_once(command) for command in commands] for _ in range(repeats)]
    return [min(runs, key=key) for runs in zip(*turns)]


def _run_once(command):
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    wall = time.perf_counter() - started
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Measured(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed)


def fastest_seconds(*works, repeats):
    """The best CPU time of each piece of work, taking turns in this process."""

    def seconds(work):
        # torchtext's Vocab is a cycle, so the peer's last results would be freed in our turn.
        gc.collect()
        started = time.process_time()
        _freed_off_the_clock = work()
        return time.process_time() - started

    # A full collection would scan all that the framework imported, at the cost of either side.
    gc.collect()
    gc.freeze()
    turns = [[seconds(work) for work in works] for _ in range(repeats)]
    return [min(side) for side in zip(*turns)]


def report(work, ours, theirs, *, unit, peer, at_most):
    """One row: our figure, the peer's, their ratio and the target."""
    ratio = ours / theirs
    verdict = "ok" if ratio <= at_most else MISSED
    print(
        f"{work:<58} {ours:9.3f} {unit:<2} / {theirs:9.3f} {unit:<2} {peer:<22}"
        f" = {ratio:6.3f}  (at most {at_most:.3g}: {verdict})"
    )
