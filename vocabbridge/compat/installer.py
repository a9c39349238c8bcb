"""Put the stand-ins under their old import names, here and in this process's workers."""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Callable
from typing import Any

from vocabbridge.compat import cpu_only, errors, loading
from vocabbridge.compat.import_hooks import installs_on_import, patch_when_imported, when_imported
from vocabbridge.compat.releases import RELEASES, is_supported
from vocabbridge.compat.stand_in import Companion, StandIn
from vocabbridge.core.errors import ArgumentError

TORCHTEXT = StandIn("torchtext", "vocabbridge.compat.torchtext.installation")
_GLUONNLP = StandIn("gluonnlp", "vocabbridge.compat.gluonnlp.installation")
_MXNET = Companion("mxnet", "vocabbridge.compat.gluonnlp.mxnet.installation", beside=_GLUONNLP)
STAND_INS = {stand_in.library: stand_in for stand_in in (TORCHTEXT, _GLUONNLP, _MXNET)}
# Each option's changes to other libraries, by the module whose import they wait for.
_PATCHES: dict[str, dict[str, Callable[[Any], None]]] = {
    "always": {
        "torch": loading.admit_namespace,
        "spacy": loading.follow_spacy_shortcuts,
        "dill": loading.skip_foreign_code,
    },
    "trust_pickles": {"torch": loading.trust_torch_files, "numpy": loading.trust_numpy_files},
    "cpu": {"torch": cpu_only.keep_on_cpu},
}
_patched: list[str] = []


def install(
    *,
    torchtext: str | None = None,
    gluonnlp: str | None = None,
    force: bool = False,
    trust_pickles: bool = False,
    cpu: bool = False,
) -> None:
    """Make `import torchtext` and `import gluonnlp` work, and the pickles that name them.

    A real library that imports is left alone, unless `force` is true. `torchtext` or `gluonnlp`
    is the release that the program was written for, such as `"0.6"`, and also replaces a real one.
    `trust_pickles` lets `torch.load` and `numpy.load` run what a file names, as they once did.
    `cpu` keeps on the CPU whatever the program sends to CUDA.

    Nothing heavy is imported until the program imports it. Calling this again is harmless, and
    takes back no option.
    """
    for stand_in, release in ((TORCHTEXT, torchtext), (_GLUONNLP, gluonnlp)):
        if release is not None:
            _check_release(stand_in.library, release)
            stand_in.named_release = release
            stand_in.force()
    for stand_in in STAND_INS.values():
        if force:
            stand_in.force()
        _add_finder(stand_in)
    _watch_for_workers()
    _prepare_for_torch_load()
    _patch("always")
    if trust_pickles:
        _patch("trust_pickles")
    if cpu:
        _patch("cpu")


def _check_release(library: str, release: object) -> None:
    is_version = isinstance(release, str) and re.fullmatch(r"0\.\d+(\.\d+)?", release)
    if not (is_version and is_supported(library, str(release))):
        oldest, newest = (RELEASES[library][end].removesuffix(".0") for end in (0, -1))
        raise ArgumentError(
            f"{release!r} is not a {library} release that vocabbridge stands in for.",
            f"give one from '{oldest}' to '{newest}', such as '0.6' or '0.10.0'.",
        )


def is_option_on(option: str) -> bool:
    return option in _patched


def install_for_direct_import(library: str) -> None:
    """Let pickles name `library` in a program that imports our package for it directly.

    That package calls this last. A real library that works keeps its import names.
    """
    if installs_on_import.get():
        _add_finders_of(library)
        _watch_for_workers()
        STAND_INS[library].prepare_for_direct_import()


def install_for_wheel(library: str, version: str) -> None:
    """All that the package in one of our wheels does. Each worker imports that package itself."""
    errors.WHEELS_IN_USE.add(library)
    STAND_INS[library].serve_for_wheel(version)
    _add_finders_of(library)


def install_mxnet_for_wheel() -> None:
    """Let `import mxnet` come before `import gluonnlp`. Our gluonnlp wheels call this by name."""
    _add_finder(_MXNET)


def describe_choices() -> dict[str, Any]:
    """What has been installed here, as plain data for `repeat_choices` in another process."""
    libraries = {each.library: [each.named_release, each.choice] for each in _installed()}
    return {"libraries": libraries, "patches": list(_patched)}


def repeat_choices(choices: dict[str, Any]) -> None:
    for library, (release, choice) in choices["libraries"].items():
        stand_in = STAND_INS[library]
        stand_in.named_release, stand_in.choice = release, choice
        if choice == "ours":
            stand_in.force()
        _add_finder(stand_in)
    _watch_for_workers()
    _prepare_for_torch_load()
    for option in choices["patches"]:
        _patch(option)


def _add_finders_of(library: str) -> None:
    _add_finder(STAND_INS[library])
    if library == "gluonnlp":
        _add_finder(_MXNET)


def _add_finder(stand_in: StandIn) -> None:
    if not _installed():
        when_imported("torch", _prepare_for_torch_load)
    if stand_in not in sys.meta_path:
        sys.meta_path.insert(0, stand_in)


def _patch(option: str) -> None:
    if option not in _patched:
        _patched.append(option)
        for module, patch in _PATCHES[option].items():
            patch_when_imported(module, patch)


def _installed() -> list[StandIn]:
    return [stand_in for stand_in in STAND_INS.values() if stand_in in sys.meta_path]


def _prepare_for_torch_load() -> None:
    if sys.modules.get("torch") is not None:
        for stand_in in _installed():
            stand_in.prepare_for_torch_load()


@functools.cache
def _watch_for_workers() -> None:
    when_imported("multiprocessing.spawn", _reach_workers)
    when_imported("multiprocessing.forkserver", _keep_program_out_of_fork_server)


def _reach_workers() -> None:
    """A worker unpickles this data before it imports the program, so the data can install us."""
    spawn: Any = sys.modules["multiprocessing.spawn"]
    original = spawn.get_preparation_data

    @functools.wraps(original)
    def get_preparation_data(name: str) -> dict[str, Any]:
        return {**original(name), "vocabbridge": _InstallWhenUnpickled()}

    spawn.get_preparation_data = get_preparation_data


def _keep_program_out_of_fork_server() -> None:
    """The server gets no such data, so it must leave importing the program to its workers."""
    sys.modules["multiprocessing.forkserver"].set_forkserver_preload([])


class _InstallWhenUnpickled:
    def __reduce__(self) -> tuple[Any, ...]:
        return repeat_choices, (describe_choices(),)
