"""The real releases that each stand-in can behave as, and what a version number tells."""

from __future__ import annotations

import re
from importlib.machinery import PathFinder
from typing import Any

# Oldest first. With no release named, a stand-in reports the last one.
_TORCHTEXT = """
    0.2.0 0.2.1 0.2.3 0.3.1 0.4.0 0.5.0 0.6.0 0.7.0 0.8.0 0.8.1 0.9.0 0.9.1 0.9.2 0.10.0 0.10.1
    0.11.0 0.11.1 0.11.2 0.12.0 0.13.0 0.13.1 0.14.0 0.14.1 0.15.0 0.15.1 0.15.2 0.16.0 0.16.1
    0.16.2 0.17.0 0.17.1 0.17.2 0.18.0
"""
_GLUONNLP = """
    0.5.0 0.5.0.post0 0.6.0 0.7.0 0.7.1 0.8.0 0.8.1 0.8.2 0.8.3 0.9.0 0.9.0.post0 0.9.1 0.9.2
    0.10.0
"""
RELEASES = {"torchtext": _TORCHTEXT.split(), "gluonnlp": _GLUONNLP.split()}
# The versions of our wheels end in this. The public index takes no version that has a `+`.
WHEEL_LABEL = "+vocabbridge"
# The newest of torchtext's wheels, which an unpinned requirement gets. It names no release.
UNPINNED_TORCHTEXT = "0.18.0.post1"


def parse_version(version: str) -> tuple[int, ...]:
    """The numbers at the start of a version: `0.9.1+cpu` gives (0, 9, 1)."""
    start = re.match(r"[0-9]+(\.[0-9]+)*", version)
    return tuple(map(int, start[0].split("."))) if start else ()


def is_supported(library: str, version: str) -> bool:
    minors = {parse_version(release)[:2] for release in RELEASES.get(library, ())}
    return parse_version(version)[:2] in minors


def full_version(library: str, release: str | None) -> str:
    """The stand-in's `__version__`."""
    if release is None:
        return RELEASES[library][-1]
    return f"{release}.0" if release.count(".") == 1 else release


def find_distribution(library: str) -> Any:
    """The installed package of this name, or None. A stand-in's own metadata does not count."""
    from importlib.metadata import DistributionFinder

    return next(iter(PathFinder.find_distributions(DistributionFinder.Context(name=library))), None)


def read_installed_version(library: str) -> str:
    """Empty if none is installed. For each of our wheels it ends in `WHEEL_LABEL`, even `+cpu`."""
    found = find_distribution(library)
    version = (found.metadata["Version"] or "") if found else ""
    is_ours = found and any(each.startswith("vocabbridge") for each in found.requires or ())
    return version.partition("+")[0] + WHEEL_LABEL if is_ours else version


def release_shown_by(library: str, installed_version: str) -> str | None:
    """The release that a program was written for, if the installed version tells it.

    A real torchtext from 0.5 on does not, since pip picks among those by the Python and the torch.
    """
    release = installed_version.partition("+")[0]
    # Our `0.10.0a0` is for any commit between 0.9 and 0.10, and those differ in their ids.
    is_vague = release == UNPINNED_TORCHTEXT or installed_version.endswith(f"a0{WHEEL_LABEL}")
    if is_vague or not is_supported(library, release):
        return None
    is_real_torchtext = library == "torchtext" and not installed_version.endswith(WHEEL_LABEL)
    return None if is_real_torchtext and parse_version(release) >= (0, 5) else release
