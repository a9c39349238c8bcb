"""The pickles that release 0.1.0 wrote, and how to open the stand-ins among them."""

import json
import subprocess
import sys

from tests.locations import FIXTURES

FOLDER = FIXTURES / "vocabbridge-0.1.0"
PICKLES = json.loads((FOLDER / "answers.json").read_bytes())["pickles"]

_ASKING = """
import json, pathlib, pickle, sys, vocabbridge
sys.path.append(sys.argv[1])
from vocabbridge_questions import ask
if any("gluonnlp_" in pathlib.Path(path).name for path in sys.argv[2:]):
    # These hold MXNet's arrays, which the stand-in serves beside gluonnlp if MXNet is missing.
    vocabbridge.compat.install()
    import gluonnlp
print(json.dumps([ask(pickle.loads(pathlib.Path(path).read_bytes())) for path in sys.argv[2:]]))
"""


def of_stand_in(library):
    return [name for name in PICKLES if name.startswith(f"{library}_")]


def recorded_answers(names):
    return {name: PICKLES[name]["says"] for name in names}


def asked_in_a_process(names):
    """Not in this one, since unpickling a stand-in changes how imports work."""
    command = [sys.executable, "-c", _ASKING, FIXTURES, *(FOLDER / name for name in names)]
    return dict(zip(names, json.loads(subprocess.check_output(command))))
