"""Set a process up for an old program, and have every Python that it starts do the same."""

from __future__ import annotations

import json
import os
from typing import Any

from vocabbridge.compat import installer
from vocabbridge.compat.run import lost_reshapes, removed_names

_OPTIONS_VARIABLE = "VOCABBRIDGE_RUN"
_STARTUP_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")


def prepare(**options: Any) -> None:
    """`options` are those of `install`."""
    installer.install(**options)
    removed_names.restore_removed_names()
    lost_reshapes.watch_imports()
    os.environ[_OPTIONS_VARIABLE] = json.dumps(installer.options_in_force())
    folders = os.environ["PYTHONPATH"].split(os.pathsep) if os.environ.get("PYTHONPATH") else []
    others = [folder for folder in folders if folder != _STARTUP_FOLDER]
    os.environ["PYTHONPATH"] = os.pathsep.join([_STARTUP_FOLDER, *others])


def prepare_as_parent() -> None:
    prepare(**json.loads(os.environ.get(_OPTIONS_VARIABLE, "{}")))
