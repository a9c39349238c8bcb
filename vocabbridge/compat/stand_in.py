"""The import finder that chooses between one real library and our stand-in for it."""

from __future__ import annotations

import importlib
import sys
import warnings
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType

from vocabbridge.compat.import_hooks import spec_from_other_finders
from vocabbridge.compat.missing_names import explaining_getattr, not_provided
from vocabbridge.core.notes import VocabWarning


class StandIn:
    """Serves a library's import names from our modules, unless the real library works.

    `installation` names a module with `MODULES`, which maps each old import name to ours, and
    `prepare(version)`, which readies them and registers torch's safe globals.
    """

    def __init__(self, library: str, installation: str) -> None:
        self.library = library
        self.version: str | None = None
        self.forced = False
        self._installation = installation
        self._serving = False
        self._trying_real = False
        self._real_is_broken = False

    def force(self) -> None:
        """Stand in even for a library that works, or that has been imported."""
        self.forced = True
        if not self._serving:
            self._forget_modules()

    def prepare_unless_real(self) -> None:
        """Ready our classes for a `torch.load`, which names them and imports nothing."""
        if not self._trying_real and (self._serving or not self._import_real()):
            self._prepare()

    def is_being_imported(self) -> bool:
        """Whether our own modules are half made, as when one of them is what imports torch."""
        package = self._installation.rpartition(".")[0]
        return any(
            getattr(module.__spec__, "_initializing", False)
            for name, module in list(sys.modules.items())
            if _is_within(name, package)
        )

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if self._trying_real or not _is_within(name, self.library):
            return None
        if name != self.library:
            if not self._serving:
                return None
            raise ModuleNotFoundError(f"No module named {name!r}: {not_provided(name)}", name=name)
        # Only looking for a library must not import it, so the choice waits for `exec_module`.
        spec = self._real_spec() or ModuleSpec(name, None, is_package=True)
        spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        # An import returns whatever its loader leaves in sys.modules.
        sys.modules.pop(self.library, None)
        if not self._import_real():
            self._serve()

    def _real_spec(self) -> ModuleSpec | None:
        if self.forced or self._real_is_broken:
            return None
        spec = spec_from_other_finders(self, self.library)
        # A folder of that name with no `__init__.py` would import, and is no library.
        return spec if spec is not None and spec.origin is not None else None

    def _import_real(self) -> bool:
        """Whether the real library imports."""
        if self.library in sys.modules:
            return True
        if self._real_spec() is None:
            return False
        self._trying_real = True
        try:
            importlib.import_module(self.library)
        except Exception as error:  # An undefined symbol is an OSError, a new numpy AttributeError.
            self._real_is_broken = True
            self._forget_modules()
            message = (
                f"the installed {self.library} fails to import ({type(error).__name__}: {error}), "
                "so vocabbridge stands in for it."
            )
            warnings.warn_explicit(message, VocabWarning, filename="vocabbridge", lineno=0)
        finally:
            self._trying_real = False
        return not self._real_is_broken

    def _serve(self) -> None:
        names: dict[str, str] = importlib.import_module(self._installation).MODULES
        modules = {old: importlib.import_module(names[old]) for old in sorted(names)}
        # All at once: a later import of `a.b` would overwrite a function that `a` exports as `b`.
        sys.modules.update(modules)
        for old_name, module in modules.items():
            vars(module).setdefault("__getattr__", explaining_getattr(old_name))
            parent, _, child = old_name.rpartition(".")
            if parent:
                vars(modules[parent]).setdefault(child, module)
        self._serving = True
        self._prepare()

    def _prepare(self) -> None:
        importlib.import_module(self._installation).prepare(self.version)

    def _forget_modules(self) -> None:
        for name in [name for name in sys.modules if _is_within(name, self.library)]:
            del sys.modules[name]


class Companion(StandIn):
    """A stand-in for the part of a library that another stand-in needs, as gluonnlp needs MXNet.

    It is too little for anything else, so code that only asks whether the library is installed,
    or that has nothing to do with the other one, does not find it.
    """

    def __init__(self, library: str, installation: str, beside: StandIn) -> None:
        super().__init__(library, installation)
        self._beside = beside

    def force(self) -> None:
        """The other stand-in works with the real library too."""

    def prepare_unless_real(self) -> None:
        """The other stand-in registers what `torch.load` needs of this one."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == self.library and not self._is_wanted(sys._getframe(1)):
            return None
        return super().find_spec(name, path, target)

    def _is_wanted(self, frame: FrameType) -> bool:
        while frame.f_back and _is_within(
            module := frame.f_globals.get("__name__", ""), "importlib"
        ):
            if module == "importlib.util":
                return False
            frame = frame.f_back
        # A program may import the two in either order, so its other imports are looked at too.
        imports_both = any(
            self._beside.library in name.split(".") for name in frame.f_code.co_names
        )
        return self._beside._serving or (imports_both and not self._beside._trying_real)


def _is_within(name: str, package: str) -> bool:
    return name == package or name.startswith(package + ".")
