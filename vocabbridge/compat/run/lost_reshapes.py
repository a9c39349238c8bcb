"""Find the lines such as `x.data.t_()`, which once reshaped `x` and now reshape a throwaway view.

Nothing fails where the two lengths happen to be equal, so the source is the only place to see it.
"""

from __future__ import annotations

import ast
import functools
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from vocabbridge.core.notes import VocabWarning

# Packages that are the program itself, even where they are installed.
OWN_PACKAGES: set[str] = set()
# What to do about each line that has been found, by its file and number.
FOUND: dict[tuple[str, int], str] = {}

_RESHAPES = ("t_", "transpose_", "squeeze_", "unsqueeze_", "resize_", "resize_as_", "set_")
_MENTION = re.compile(rf"\.\s*(?:{'|'.join(_RESHAPES)})\s*\(".encode())
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


@functools.cache
def watch_imports() -> None:
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _CheckingFinder())


def check_file(path: str) -> None:
    if path.endswith(".py") and os.path.isfile(path):
        with open(path, "rb") as file:
            check(file.read(), path)


def check(source: bytes, path: str) -> None:
    """Warn once of each such line in `source`."""
    if not _MENTION.search(source):
        return
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # Python reports it when it comes to run the source.
        return
    check_tree(tree, path)


def check_tree(tree: ast.AST, path: str) -> None:
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.Expr)]
    for statement in sorted(statements, key=lambda node: node.lineno):
        for tensor, method in _discarded_reshapes(statement.value):
            if (path, statement.lineno) in FOUND:
                continue
            arguments = "()" if method == "t_" else "(...)"
            call = f"{tensor}.data.{method}{arguments}"
            # Pasted into a tuple, the assignment would take all of it.
            apart = " on a line of its own" if isinstance(statement.value, ast.Tuple) else ""
            advice = (
                f"`{call}` no longer changes `{tensor}`. Write `{tensor}.data = {call}`{apart}."
            )
            FOUND[path, statement.lineno] = advice
            # Past the filters, since many old programs begin by ignoring every warning.
            warnings.showwarning(VocabWarning(advice), VocabWarning, path, statement.lineno)


def _discarded_reshapes(value: ast.expr) -> Iterator[tuple[str, str]]:
    if isinstance(value, ast.Tuple):
        for element in value.elts:
            yield from _discarded_reshapes(element)
    elif isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
        receiver, method = value.func.value, value.func.attr
        if isinstance(receiver, ast.Attribute) and receiver.attr == "data":
            tensor = ast.unparse(receiver.value)
            # `self.data` is an object's own attribute, and no view.
            if method in _RESHAPES and tensor != "self":
                yield tensor, method
        elif method.endswith("_"):
            yield from _discarded_reshapes(receiver)


class _CheckingFinder:
    """Finds what Python's own finder would, and reads the modules that are no library's."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec is not None and spec.origin is not None and _is_own(name, spec.origin):
            check_file(spec.origin)
        return spec


def _is_own(name: str, path: str) -> bool:
    if name.partition(".")[0] in OWN_PACKAGES:
        return True
    is_installed = bool({"site-packages", "dist-packages"}.intersection(path.split(os.sep)))
    return not is_installed and not path.startswith(_STANDARD_LIBRARY)
