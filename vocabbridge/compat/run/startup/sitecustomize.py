"""Python imports this at start in each child of `vocabbridge run`, which puts it on PYTHONPATH.

Any Python may find it, so it is written for all of them, and it is alone in its folder.
"""

import os
import sys

if __name__ == "sitecustomize":
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    this_module = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # The user's own, which this one hid.
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this_module)
        try:
            # By name, since the command line is a layer above this folder.
            command = __import__("vocabbridge.cli.run", fromlist=["continue_in_child"])
            continue_in_child = command.continue_in_child
        except (ImportError, AttributeError):  # This Python lacks vocabbridge, or has an old one.
            pass
        else:
            continue_in_child()
