"""The import finder that chooses between one real library and our stand-in for it."""

from __future__ import annotations

import importlib
import sys
import warnings
from collections.abc import Sequence
from functools import cached_property, partial
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any, Literal

from vocabbridge.compat.import_hooks import importing_without_install, spec_from_other_finders
from vocabbridge.compat.missing_names import make_module_getattr, missing_name_error
from vocabbridge.compat.releases import (
    RELEASES,
    WHEEL_LABEL,
    full_version,
    read_installed_version,
    release_shown_by,
)
from vocabbridge.core.notes import VocabWarning

# Which library a program gets: the real one if it imports, always ours, or always the real one.
Choice = Literal["either", "ours", "real"]


class StandIn:
    """Serves a library's import names from our modules.

    `installation` names a module that has:

    - `MODULES`, which maps each old import name to ours
    - `take_old_names(release)`, after which our classes are pickled as the real ones were
    - `allow_in_torch_load()`, which adds our classes to torch's safe globals
    - optionally `add_to_real_library()`, which adds the names that other releases' pickles use.
    """

    def __init__(self, library: str, installation: str) -> None:
        self.library = library
        self.choice: Choice = "either"
        self.named_release: str | None = None
        self._installation = installation
        self._serving = False
        self._trying_real = False
        self._real_is_broken = False

    @property
    def release(self) -> str | None:
        """The release to behave as: the one that the user named, or else the one they installed."""
        return self.named_release or release_shown_by(self.library, self._installed_version)

    @cached_property
    def _installed_version(self) -> str:
        return read_installed_version(self.library)

    def force(self) -> None:
        """Stand in even for a library that works, or that has been imported."""
        self.choice = "ours"
        if not self._serving:
            self._forget_modules()

    def serve_for_wheel(self, version: str) -> None:
        """Replace the package of one of our wheels, which is being imported."""
        package = sys.modules[self.library]
        self.choice, self._installed_version = "ours", version
        self._serve()
        # An import in another thread may hold the wheel's package already.
        vars(package)["__getattr__"] = partial(getattr, sys.modules[self.library])

    def prepare_for_torch_load(self) -> None:
        """`weights_only=True` imports nothing, so it must know our classes before it is called."""
        if self.choice == "real" or self._trying_real or self._is_being_imported():
            return
        if self._serving or self._real_spec() is None:
            self._prepare()
        elif self.library not in sys.modules:
            # Only an import would tell whether the real library works, and that is slow.
            self._import_installation().allow_in_torch_load()

    def prepare_for_direct_import(self) -> None:
        """Let the pickles that name the library load. A real one that works keeps its names."""
        if self._trying_real:
            return
        # The program did not ask for the real library, so that library's warnings are not for it.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if not self._import_real() or self._serving:
                self._prepare()
                return
            installation = self._import_installation()
            installation.allow_in_torch_load()
            if hasattr(installation, "add_to_real_library"):
                installation.add_to_real_library()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if self.choice == "real" or self._trying_real or not _is_within(name, self.library):
            return None
        if name != self.library:
            if not self._serving:
                return None
            raise ModuleNotFoundError(
                f"No module named {name!r}: {missing_name_error(name)}", name=name
            )
        # Only looking for a library must not import it, so the choice waits for `exec_module`.
        spec = self._real_spec() or ModuleSpec(name, None, is_package=True)
        spec.loader = self  # type: ignore[assignment]
        return spec

    def find_distributions(self, context: Any = None) -> list[Any]:
        """Give `importlib.metadata` the version that `import` would give."""
        is_asked = str(getattr(context, "name", "")).lower() == self.library
        if not is_asked or self.choice == "real" or self.library not in RELEASES:
            return []
        has_wheel = self._installed_version.endswith(WHEEL_LABEL) and self.named_release is None
        if has_wheel or (self._real_spec() is not None and not self._serving):
            return []
        return [_make_distribution(self.library, full_version(self.library, self.release))]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        # An import returns whatever its loader leaves in sys.modules.
        sys.modules.pop(self.library, None)
        if not self._import_real():
            self._serve()

    def _real_spec(self) -> ModuleSpec | None:
        if self.choice == "ours" or self._real_is_broken:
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
        names: dict[str, str] = self._import_installation().MODULES
        modules = {old: importlib.import_module(names[old]) for old in sorted(names)}
        for old_name, module in modules.items():
            vars(module).setdefault("__getattr__", make_module_getattr(old_name))
            parent, _, child = old_name.rpartition(".")
            if parent:
                vars(modules[parent]).setdefault(child, module)
        self._prepare()
        # All at once: a later import of `a.b` would overwrite a function that `a` exports as `b`.
        sys.modules.update(modules)
        self._serving = True

    def _prepare(self) -> None:
        installation = self._import_installation()
        installation.take_old_names(self.release)
        installation.allow_in_torch_load()

    def _import_installation(self) -> Any:
        with importing_without_install():
            return importlib.import_module(self._installation)

    def _is_being_imported(self) -> bool:
        """Whether our own modules are half made, as when one of them is what imports torch."""
        package = self._installation.rpartition(".")[0]
        return any(
            getattr(module.__spec__, "_initializing", False)
            for name, module in list(sys.modules.items())
            if _is_within(name, package)
        )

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

    def prepare_for_torch_load(self) -> None:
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


def _make_distribution(name: str, version: str) -> Any:
    from importlib.metadata import Distribution

    class StandInDistribution(Distribution):
        def read_text(self, filename: str) -> str | None:
            return f"Name: {name}\nVersion: {version}\n" if filename == "METADATA" else None

        def locate_file(self, path: Any) -> Any:
            return path

    return StandInDistribution()
