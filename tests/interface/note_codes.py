"""The code of every `Note` that the source can make. One that cannot be worked out is an error."""

import ast
import functools
import importlib
import itertools
from pathlib import Path

import vocabbridge


@functools.cache
def levels():
    """Each code, with the levels that its notes are made with."""
    found = {}
    for module, tree in modules().items():
        for call, function in _calls(tree, "Note"):
            code, level = _argument(call, 0, "code"), _argument(call, 2, "level")
            # `Note(*fields)` and `Note(**fields)` only rebuild a note that was made elsewhere.
            if code is None or isinstance(code, ast.Starred):
                continue
            made_with = _values(level, function, module) if level else {"warning"}
            for value in _values(code, function, module):
                found.setdefault(value, set()).update(made_with)
    return found


@functools.cache
def modules():
    root = Path(vocabbridge.__file__).parent
    return {
        ".".join(path.relative_to(root.parent).with_suffix("").parts): ast.parse(path.read_bytes())
        for path in sorted(root.rglob("*.py"))
    }


def _calls(node, name, function=None):
    """Each call of `name`, with the function that it stands in."""
    if isinstance(node, ast.Call) and _names(node.func, name):
        yield node, function
    for child in ast.iter_child_nodes(node):
        yield from _calls(child, name, node if isinstance(node, ast.FunctionDef) else function)


def _names(callee, name):
    if isinstance(callee, ast.Attribute):
        return callee.attr == name and ast.unparse(callee.value) == "self"
    return isinstance(callee, ast.Name) and callee.id == name


def _argument(call, position, name):
    if position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def _values(node, function, module):
    if isinstance(node, ast.Constant):
        return {node.value}
    if isinstance(node, ast.IfExp):
        return _values(node.body, function, module) | _values(node.orelse, function, module)
    if isinstance(node, ast.FormattedValue):
        return _values(node.value, function, module)
    if isinstance(node, ast.JoinedStr):
        parts = (_values(part, function, module) for part in node.values)
        return set(map("".join, itertools.product(*parts)))
    if isinstance(node, ast.Name) and (found := _values_of_name(node.id, function, module)):
        return found
    raise AssertionError(
        f"{module}, line {node.lineno}: write this note's code and level as literals"
    )


def _values_of_name(name, function, module):
    """What a constant or a variable is given, what callers pass, or the keys of a table."""
    namespace = vars(importlib.import_module(module))
    if isinstance(namespace.get(name), str):
        return {namespace[name]}
    parameters = [each.arg for each in function.args.args if each.arg != "self"]
    if name in parameters:
        return {
            value
            for call, caller in _calls(modules()[module], function.name)
            for value in _values(_argument(call, parameters.index(name), name), caller, module)
        }
    for node in ast.walk(function):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
            return _values(node.value, function, module)
        if isinstance(node, ast.AnnAssign) and ast.unparse(node.target) == name:
            return _values(node.value, function, module)
        if isinstance(node, ast.Subscript) and ast.unparse(node.slice) == name:
            return set(namespace.get(ast.unparse(node.value), ()))
    return set()
