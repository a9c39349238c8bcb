"""Which of a file's names mean the caller's own classes and functions."""

from __future__ import annotations

import functools
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NoReturn

from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.wording import examples, short_repr

_LIBRARIES = {"torch", "torchtext", "gluonnlp", "mxnet", "numpy", "dill", "cloudpickle"}
_LIBRARIES |= {"vocabbridge", "copyreg", "posix", "nt"}
_LIBRARIES |= {"exceptions", "UserDict", "UserList", "cStringIO"}  # Python 2's standard library
LAMBDA = "<lambda>"


class Placeholder:
    """Stands for a stored function that was not allowed, so that the rest of the file loads."""

    def __init__(self, path: str, advice: str | None = None) -> None:
        self.path = path
        self.advice = advice

    def __repr__(self) -> str:
        return f"<placeholder for {short_repr(self.path)}>"

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        name = last_name(self.path)
        advice = "assign your own function in its place, as in field.tokenize = my_tokenizer."
        if name.isidentifier() and not is_library_name(self.path):
            advice = f"if it is yours, give it to load_checkpoint, in allow=[{name}]."
        raise VocabError(
            f"{short_repr(self.path)} was stored in a file, and its code was not loaded.",
            self.advice or advice,
        )


def last_name(path: str) -> str:
    return path.rpartition(".")[2]


def _is_spelling(name: str) -> bool:
    return all(map(str.isidentifier, name.split(".")))


def is_library_name(path: str) -> bool:
    package = path.partition(".")[0]
    return package in _LIBRARIES or package in _standard_modules()


@functools.cache
def _standard_modules() -> Collection[str]:
    if sys.version_info >= (3, 10):
        return sys.stdlib_module_names
    import pkgutil
    import sysconfig

    folder = sysconfig.get_path("stdlib")
    files = pkgutil.iter_modules([folder, f"{folder}/lib-dynload"])
    return {*sys.builtin_module_names, *(module.name for module in files)} - {"test"}


def path_of(member: Any) -> str:
    return f"{getattr(member, '__module__', None) or 'builtins'}.{member.__qualname__}"


class AllowList:
    """Matches by name, and by module too where the caller or the file has two of one name."""

    def __init__(self, allow: Iterable[Any]) -> None:
        self._members: dict[str, list[Any]] = defaultdict(list)
        self._stored_paths: dict[str, set[str]] = defaultdict(set)
        is_list = isinstance(allow, Iterable) and not isinstance(allow, (str, type))
        for member in allow if is_list else [allow]:
            if not callable(member) or not hasattr(member, "__qualname__"):
                raise ArgumentError(
                    f"allow takes classes and functions, not {short_repr(member)}.",
                    "import your class and give the class itself, as in allow=[Net].",
                )
            name = last_name(member.__qualname__)
            is_own = name != LAMBDA and not is_library_name(path_of(member))
            if is_own and member not in self._members[name]:
                self._members[name].append(member)

    def __bool__(self) -> bool:
        return bool(self._members)

    def note_stored_paths(self, paths: Iterable[str]) -> None:
        for path in paths:
            if not is_library_name(path):
                self._stored_paths[last_name(path)].add(path)

    def find(self, path: str) -> Any:
        """The caller's class or function for a stored name, or None."""
        name = last_name(path)
        members = [] if is_library_name(path) else self._members.get(name, [])
        if len(members) > 1 or len(self._stored_paths.get(name, ())) > 1:
            members = [member for member in members if path_of(member) == path]
        return members[0] if len(members) == 1 else None

    def missing_error(self, paths: Mapping[str, str]) -> VocabError:
        """One error for every class that we may not make. `paths` has how a program spells each."""
        own = [path for path in paths if _is_spelling(paths[path]) and not is_library_name(path)]
        facts, hints = [], []
        if own:
            facts.append(f"classes that are not in allow: {examples(own, len(own))}")
            given = [
                members[0].__qualname__.rpartition("<locals>.")[2]
                for members in self._members.values()
            ]
            names = list(dict.fromkeys([*given, *map(paths.__getitem__, own)]))
            hints.append(
                f"import or define those that you trust, and give allow=[{', '.join(names)}]."
            )
            if len(names) < len(self._members) + len(own):
                hints.append("Where two have one name, each must be in the module that is shown.")
        if others := [path for path in paths if path not in own]:
            facts.append(f"calls that are never made: {examples(others, 20)}")
            hints.append(
                "vocabbridge.load reads a vocabulary in it, and 'vocabbridge migrate FILE OUT --to"
                " weights-only' saves all of it as plain data."
            )
        return VocabError(f"it needs {'; and '.join(facts)}.", " ".join(hints))
