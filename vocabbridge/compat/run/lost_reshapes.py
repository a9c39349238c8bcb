"""Make a line such as `x.data.t_()` reshape `x` again, as it did up to torch 1.0.

Today `x.data` is a new view, so the line does nothing and raises no error. Only a call whose result
is thrown away is meant, since `y = x.data.t_()` is also today's way to write it. The tensor cannot
tell the two apart, so the caller's source is read.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import linecache
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

_RESHAPES = ("t_", "transpose_", "squeeze_", "unsqueeze_", "resize_", "resize_as_", "set_")
_MENTION = re.compile(rf"\bdata[\s\\]*\.\s*(?:{'|'.join(_RESHAPES)})\s*\(")
_SIDE_EFFECTS = (ast.Await, ast.Call, ast.NamedExpr, ast.Yield, ast.YieldFrom)


@functools.cache
def restore_reshapes(torch: Any) -> None:
    for name in _RESHAPES:
        setattr(torch.Tensor, name, _also_reshape_owner(getattr(torch.Tensor, name), name, torch))


def add_source(tree: ast.AST, filename: str) -> None:
    """For code whose source is in no file."""
    _add_owners(tree, _owners_in(filename))


def _also_reshape_owner(method: Callable[..., Any], name: str, torch: Any) -> Callable[..., Any]:
    @functools.wraps(method)
    def reshape(view: Any, *args: Any, **kwargs: Any) -> Any:
        owner = _find_owner(view, name, sys._getframe(1), torch)
        result = method(view, *args, **kwargs)
        if owner is not None:
            owner.data = view
        return result

    return reshape


def _find_owner(view: Any, method: str, caller: FrameType, torch: Any) -> Any:
    """The `x` of `x.data.method(...)`, if the caller's line is such a call on `view`."""
    for expression in _owners_in(caller.f_code.co_filename).get((caller.f_lineno, method), ()):
        text = ast.unparse(expression)
        if any(isinstance(node, _SIDE_EFFECTS) for node in ast.walk(expression)):
            raise RuntimeError(
                f"`{text}.data.{method}(...)` no longer reshapes that tensor.\n"
                f"hint: write `x = {text}`, and then `x.data = x.data.{method}(...)`."
            )
        try:
            owner = eval(text, caller.f_globals, caller.f_locals)
        except (AttributeError, LookupError, NameError):  # It belongs to another part of the line.
            continue
        # Any other object's `data` is an attribute of its own, which the call does change.
        if isinstance(owner, torch.Tensor) and _layout(owner) == _layout(view):
            return owner
    return None


def _layout(tensor: Any) -> tuple[Any, ...]:
    return tensor.data_ptr(), tensor.shape, tensor.stride()


@functools.cache
def _owners_in(filename: str) -> dict[tuple[int, str], list[ast.expr]]:
    """For each line and method, the expressions before `.data` in calls that are thrown away."""
    owners: dict[tuple[int, str], list[ast.expr]] = defaultdict(list)
    source = "".join(linecache.getlines(filename))
    if _MENTION.search(source):
        with contextlib.suppress(SyntaxError):  # The file has changed since it was imported.
            _add_owners(ast.parse(source), owners)
    return owners


def _add_owners(tree: ast.AST, owners: dict[tuple[int, str], list[ast.expr]]) -> None:
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr):
            for owner, method in _discarded_reshapes(node.value):
                for line in range(node.lineno, (node.end_lineno or node.lineno) + 1):
                    owners[line, method].append(owner)


def _discarded_reshapes(value: ast.expr) -> Iterator[tuple[ast.expr, str]]:
    if isinstance(value, ast.Tuple):
        for element in value.elts:
            yield from _discarded_reshapes(element)
    elif isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
        # In `x.data.resize_(3).copy_(y).t_()`, each in-place call returns the same view.
        receiver, methods = value.func.value, [value.func.attr]
        while isinstance(receiver, ast.Call) and isinstance(receiver.func, ast.Attribute):
            methods.append(receiver.func.attr)
            receiver = receiver.func.value
        is_in_place = all(method.endswith("_") for method in methods)
        if is_in_place and isinstance(receiver, ast.Attribute) and receiver.attr == "data":
            yield from ((receiver.value, method) for method in methods if method in _RESHAPES)
