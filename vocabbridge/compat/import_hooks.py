"""Call a function when the program imports a module, so that we import no module early."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

installs_on_import = ContextVar("installs_on_import", default=True)


@contextmanager
def importing_without_install() -> Iterator[None]:
    """In this block, importing a stand-in's package leaves the old import names alone."""
    token = installs_on_import.set(False)
    try:
        yield
    finally:
        installs_on_import.reset(token)


def when_imported(name: str, action: Callable[[], None]) -> None:
    """Call `action` once the module `name` has been imported, or now if it has been."""
    if sys.modules.get(name) is not None:
        action()
        return
    for finder in sys.meta_path:
        if isinstance(finder, _Watcher) and finder.name == name:
            finder.actions.append(action)
            return
    sys.meta_path.insert(0, _Watcher(name, action))


def patch_when_imported(name: str, patch: Callable[[Any], None]) -> None:
    """The same for an action that takes the module."""
    when_imported(name, lambda: patch(sys.modules[name]))


def spec_from_other_finders(
    asking: object, name: str, path: Sequence[str] | None = None
) -> ModuleSpec | None:
    """What importing `name` would find if no finder of the `asking` kind were there."""
    for finder in sys.meta_path:
        if type(finder) is not type(asking) and hasattr(finder, "find_spec"):
            spec = finder.find_spec(name, path)
            if spec is not None:
                return spec
    return None


class _Watcher:
    def __init__(self, name: str, action: Callable[[], None]) -> None:
        self.name = name
        self.actions = [action]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self.name:
            return None
        spec = spec_from_other_finders(self, name, path)
        if spec is not None and spec.loader is not None:
            spec.loader = _LoaderThen(spec, self._finish)  # type: ignore[assignment]
        return spec

    def _finish(self) -> None:
        if self in sys.meta_path:
            # A new list, since an import in another thread may be walking the old one.
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
            for action in self.actions:
                action()


class _LoaderThen:
    """A module's own loader, followed by an action. The module keeps no trace of it."""

    def __init__(self, spec: ModuleSpec, action: Callable[[], None]) -> None:
        self._spec = spec
        self._loader: Any = spec.loader
        self._action = action

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        self._action()
