"""Run a test in a process of its own, since a program's era is settled once and for all."""

import functools
import importlib
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor


def in_own_process(test):
    """The test runs in its `tmp_path`, in a fork of a clean process that has imported torch."""

    @functools.wraps(test)
    def run(**arguments):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["torch", "pytest"])
        with ProcessPoolExecutor(1, context) as worker:
            worker.submit(_call, test.__module__, test.__name__, arguments).result()

    return run


def _call(module, name, arguments):
    os.chdir(arguments["tmp_path"])
    try:
        getattr(importlib.import_module(module), name).__wrapped__(**arguments)
    except Exception:
        raise
    except BaseException as failure:  # pytest's own failures cannot be pickled.
        raise AssertionError(str(failure)) from None
