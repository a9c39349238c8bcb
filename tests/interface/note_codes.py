"""The code of every `Note` that the source can make. One that cannot be worked out is an error."""

import ast
import functools
import importlib
import itertools
from pathlib import Path

import vocabbridge


def lines():
    codes = set()
    for module, tree in modules().items():
        for call, function in _calls(tree, "Note"):
            # `Note(**fields)` only rebuilds a note that was made elsewhere.
            if (code := _argument(call, 0, "code")) is not None:
                codes |= _values(code, function, module)
    return [f"note {code}" for code in sorted(codes)]


@functools.cache
def modules():
    root = Path(vocabbridge.__file__).parent
    return {
        ".".join(path.relative_to(root.parent).with_suffix("").parts): ast.parse(path.read_bytes())
        for path in sorted(root.rglob("*.py"))
    }


def _calls(node, name, function=None):
    """Each call of `name`, with the function that it stands in."""
    if isinstance(node, ast.Call) and ast.unparse(node.func) in (name, f"self.{name}"):
        yield node, function
    for child in ast.iter_child_nodes(node):
        yield from _calls(child, name, node if isinstance(node, ast.FunctionDef) else function)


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
    raise AssertionError(f"{module}, line {node.lineno}: write this note's code as a literal")


def _values_of_name(name, function, module):
    """A constant's value, what callers pass for a parameter, or the keys of a table it indexes."""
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
        if isinstance(node, ast.Subscript) and ast.unparse(node.slice) == name:
            return set(namespace.get(ast.unparse(node.value), ()))
    return set()
