"""Read a notebook's code cells. Any JSON is checked, since Python would run it and do nothing."""

from __future__ import annotations

import json
import os
from typing import Any, NamedTuple

from vocabbridge.core.errors import VocabError


class Cell(NamedTuple):
    name: str
    source: str
    tags: list[str]


def read_cells(path: str) -> list[Cell] | None:
    """The code cells of a notebook, or None for a script. Other JSON is refused."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        content = file.read()
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        if path.lower().endswith(".ipynb"):
            raise VocabError(f"this notebook is not valid JSON: {error}.") from None
        return None
    if not isinstance(document, (dict, list)):
        return None
    if not isinstance(document, dict) or not {"cells", "worksheets"}.intersection(document):
        raise VocabError(
            "this is JSON data, and neither a script nor a notebook.",
            "name the program first, as in `vocabbridge run train.py config.json`.",
        )
    try:
        language = document.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        if not language.lower().startswith("python"):
            raise VocabError(f"this notebook is written in {language!r}, and not in Python.")
        cells = _code_cells(document)
    except (AttributeError, KeyError, TypeError):
        raise VocabError("this JSON does not have a notebook's layout.") from None
    if not cells:
        raise VocabError("this notebook has no code cell.")
    return cells


def _code_cells(document: Any) -> list[Cell]:
    # Before 2015 the cells lay in worksheets, and a cell's code was its `input`.
    sheets = document.get("worksheets", [document])
    found: list[Cell] = []
    for number, cell in enumerate((cell for sheet in sheets for cell in sheet["cells"]), 1):
        if cell["cell_type"] == "code":
            name = f"cell {number}"
            if number != len(found) + 1:
                name += f" (code cell {len(found) + 1})"
            source = "".join(cell["input"] if "input" in cell else cell["source"])
            found.append(Cell(name, source, list(cell.get("metadata", {}).get("tags", []))))
    return found
