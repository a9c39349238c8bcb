"""The names that the stand-ins serve. Those of torchtext can be seen only where torch is."""

import importlib
import importlib.util
import inspect
import subprocess
import sys

_PACKAGES = {"gluonnlp": "gluonnlp", "mxnet": "gluonnlp.mxnet", "torchtext": "torchtext"}
_HOMES = ("vocabbridge", *_PACKAGES)
# These stand in the same modules, and the real libraries have no such names.
_OUR_HELPERS = {
    *("CONTINUATION", "MIRRORED", "RECIPES", "T", "ScriptableTable"),
    *("as_ndarray", "as_numpy", "install_for_direct_import", "is_modern_state", "move_to_era"),
    *("named_fields", "read_splits", "refusing_classes", "resolve_vectors", "saved_as"),
    *("classic_class", "numbered_labels"),
}


def can_be_seen(line):
    return not line.startswith("stand-in torchtext") or bool(importlib.util.find_spec("torch"))


def lines():
    """Listed in a process of its own, since importing a stand-in changes how imports work."""
    return subprocess.check_output([sys.executable, "-I", __file__], text=True).splitlines()


def _names(library):
    installation = importlib.import_module(f"vocabbridge.compat.{_PACKAGES[library]}.installation")
    listed_classes = set()
    for old_name, our_name in sorted(installation.MODULES.items()):
        yield old_name
        module = importlib.import_module(our_name)
        for name in sorted(_offered(module)):
            yield f"{old_name}.{name}"
            value = getattr(module, name)
            if isinstance(value, type) and value not in listed_classes:
                listed_classes.add(value)
                yield from (f"{old_name}.{name}.{member}" for member in _members(value))


def _offered(module):
    """`__all__`, and the public names that a module defines or that a package gathers."""
    # A mirror of `torchtext.legacy` repeats all of a module, its imports included.
    mirrored = module.__name__.replace(".legacy.", ".")
    if mirrored != module.__name__ and not mirrored.endswith(".vocab"):
        return _offered(importlib.import_module(mirrored))
    public = {name for name in vars(module) if not name.startswith("_")} - _OUR_HELPERS
    made_here = {name for name in public if name.isupper() or _is_own(module, vars(module)[name])}
    return {*vars(module).get("__all__", ()), *made_here}


def _is_own(module, value):
    if not (inspect.isfunction(value) or isinstance(value, type)):
        return False
    if "__path__" in vars(module) or "__file__" not in vars(module):
        return value.__module__.startswith(_HOMES)
    if inspect.isfunction(value):
        exported = f"import {value.__name__} as {value.__name__}\n"
        return value.__globals__ is vars(module) or exported in inspect.getsource(module)
    return f"\nclass {value.__name__}" in inspect.getsource(module)


def _members(kind):
    """What a class adds to those of torch, numpy and Python."""
    ours = [each for each in kind.__mro__ if each.__module__.startswith(_HOMES)]
    return sorted({name for each in ours for name in vars(each) if not name.startswith("_")})


if __name__ == "__main__":
    for library in _PACKAGES:
        if can_be_seen(f"stand-in {library}"):
            print(*(f"stand-in {name}" for name in _names(library)), sep="\n")
