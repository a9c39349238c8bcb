"""Packages that only some parts of torchtext need."""

from __future__ import annotations

import importlib
from typing import Any


def import_optional(module: str) -> Any:
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error}, which this part of torchtext needs.\nhint: pip install {package}",
            name=error.name,
        ) from None
