"""Fuzz one reader with atheris: `python -m tests.fuzz TARGET FOLDER [--seconds N]`.

FOLDER keeps the corpus between runs, and gets the smallest input for each distinct fault.
"""

import argparse
import os
import random
import resource
import signal
import sys
import time
import traceback
from pathlib import Path

import atheris

_MOST_CPU_SECONDS = 4
_MOST_MEMORY_BYTES = 2 * 2**30


class TooSlow(BaseException):
    pass


def _too_slow(number, frame):
    raise TooSlow


class Fuzzer:
    def __init__(self, target, folder, seconds):
        self.target = target
        self.folder = folder
        self.ends = time.monotonic() + seconds
        self.executions = 0
        self.faults = {}

    def try_input(self, data):
        signal.setitimer(signal.ITIMER_PROF, _MOST_CPU_SECONDS)
        try:
            self.target.run(data, self.folder)
        except (Exception, TooSlow) as error:
            self._keep(data, error)
        signal.setitimer(signal.ITIMER_PROF, 0)
        self.executions += 1
        if time.monotonic() > self.ends:
            self._finish()

    def _keep(self, data, error):
        frames = traceback.extract_tb(error.__traceback__)
        last = ([frame for frame in frames if "vocabbridge" in frame.filename] or frames)[-1]
        name = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
        if len(data) < self.faults.get(name, sys.maxsize):
            self.faults[name] = len(data)
            (self.folder / f"fault-{name}").write_bytes(data)
            (self.folder / f"trace-{name}").write_text(traceback.format_exc(-8), errors="replace")

    def _finish(self):
        print(f"{self.executions:,} executions in {time.process_time():.0f} s of CPU time")
        print("faults:", ", ".join(self.faults) or "none", flush=True)
        os._exit(bool(self.faults))  # libFuzzer would take any other exit for a crash.


def main():
    with atheris.instrument_imports(include=["vocabbridge"]):
        from tests.fuzz.mutations import damaged_structure
        from tests.fuzz.seeds import LARGEST_BYTES
        from tests.fuzz.targets import TARGETS

        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("target", choices=TARGETS)
        parser.add_argument("folder", type=Path)
        parser.add_argument("--seconds", type=int, default=600)
        arguments = parser.parse_args()
        target, corpus = TARGETS[arguments.target], arguments.folder / "corpus"
        corpus.mkdir(parents=True, exist_ok=True)
        # Running the seeds here also instruments the modules that are imported on first use.
        for number, seed in enumerate(target.seeds()):
            (corpus / f"seed-{number}").write_bytes(seed)
            target.run(seed, arguments.folder)

    def mutate(data, most, seed):
        chance = random.Random(seed)
        structural = damaged_structure(data, chance) if chance.random() < 0.5 else None
        return (structural or atheris.Mutate(data, most))[:most]

    signal.signal(signal.SIGPROF, _too_slow)
    resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY_BYTES, _MOST_MEMORY_BYTES))
    flags = [f"-max_len={LARGEST_BYTES}", f"-artifact_prefix={arguments.folder}/", str(corpus)]
    fuzzer = Fuzzer(target, arguments.folder, arguments.seconds)
    atheris.Setup([sys.argv[0], *flags], fuzzer.try_input, custom_mutator=mutate)
    atheris.Fuzz()


main()
