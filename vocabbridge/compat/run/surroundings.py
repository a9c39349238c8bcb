"""Set a process up for an old program, and have every Python that it starts do the same."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

from vocabbridge.compat import installer
from vocabbridge.compat.import_hooks import patch_when_imported
from vocabbridge.compat.run import lost_reshapes, removed_names

_CHOICES_VARIABLE = "VOCABBRIDGE_RUN"
_STARTUP_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")


def prepare(*, real: bool, pins: Mapping[str, str], **options: Any) -> None:
    """`pins` has the releases that the program names itself. `options` are those of `install`."""
    for library, release in pins.items():
        installer.STAND_INS[library].named_release = release
    if real:
        installer.TORCHTEXT.choice = "real"
    else:
        installer.TORCHTEXT.force()
    installer.install(**options)
    _restore_and_pass_on()


def prepare_as_parent() -> None:
    if _CHOICES_VARIABLE in os.environ:
        installer.repeat_choices(json.loads(os.environ[_CHOICES_VARIABLE]))
        _restore_and_pass_on()
    else:
        prepare(real=False, pins={})


def _restore_and_pass_on() -> None:
    removed_names.restore_removed_names()
    patch_when_imported("torch", lost_reshapes.restore_reshapes)
    os.environ[_CHOICES_VARIABLE] = json.dumps(installer.describe_choices())
    folders = os.environ["PYTHONPATH"].split(os.pathsep) if os.environ.get("PYTHONPATH") else []
    others = [folder for folder in folders if folder != _STARTUP_FOLDER]
    os.environ["PYTHONPATH"] = os.pathsep.join([_STARTUP_FOLDER, *others])
