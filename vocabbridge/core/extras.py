"""Libraries that only some work needs, imported when that work starts."""

from __future__ import annotations

import importlib
from typing import Any

from vocabbridge.core.errors import VocabError


def import_extra(module: str, requirements: str | None = None) -> Any:
    """A module that our own code names, or an error with the command that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0].replace("_", "-")
        raise VocabError(
            f"this needs the {package} package ({error}).", f"pip install {requirements or package}"
        ) from None
