"""Run a short program in a process of its own, since the stand-ins change how imports work."""

import json
import subprocess
import sys
import textwrap

RUN = ("-m", "vocabbridge", "run")


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")


def python(folder, *words, **options):
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", **options)


def run_program(folder, source, *arguments, launcher=RUN):
    """The finished process, which must have succeeded."""
    write_files(folder, {"program.py": source})
    done = python(folder, *launcher, "program.py", *arguments)
    assert done.returncode == 0, done.stderr
    return done


def write_notebook(path, *cells):
    """Each cell is its code, or a dict of what else it has."""
    empty = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    fields = [{"source": textwrap.dedent(c)} if isinstance(c, str) else c for c in cells]
    document = {"cells": [{**empty, **each} for each in fields], "metadata": {}}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**document, "nbformat": 4, "nbformat_minor": 4}), encoding="utf-8")
