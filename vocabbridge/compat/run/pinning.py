"""Find the releases of torchtext and gluonnlp that a program's own files ask for."""

from __future__ import annotations

import re
from pathlib import Path

from vocabbridge.compat.installer import STAND_INS
from vocabbridge.compat.releases import RELEASES, is_supported, parse_version, release_shown_by

_INSTALL_LINE = re.compile(
    r"^[ \t]*(?:[!%][^#\n]*?|python\S* -m )?\b(?:pip[\d.]*|conda|mamba)\b[^#\n]*\binstall\b[^#\n]*",
    re.MULTILINE,
)
_PIN = re.compile(
    r"(?<![\w-])(torchtext|gluonnlp) *(?:>=? *[\d.]+, *)?(=+|~=|<=?) *(\d[\d.]*)", re.IGNORECASE
)
_EXACT_REQUIREMENT = re.compile(r"(?im)^[ \t]*(torchtext|gluonnlp) *== *(\d+(?:\.\d+)+)")


def find_in_notebook(source: str) -> dict[str, str]:
    """The release of each library that the notebook's own `pip install` lines end up with."""
    installs = "\n".join(_INSTALL_LINE.findall(source.replace("\\\n", " ")))
    # For years `pip install gluonnlp` has given its last release, whatever the Python or the torch.
    unpinned = re.search(r"(?i)(?<![\w/-])gluonnlp(?![\w/.-]| *[=~<>])", installs)
    pins = {"gluonnlp": RELEASES["gluonnlp"][-1]} if unpinned else {}
    for name, operator, written in _PIN.findall(installs):
        library, version = name.lower(), written.rstrip(".")
        if operator.startswith("<"):
            limit = (*parse_version(version), 0, 0)[:3]
            older = [
                release
                for release in RELEASES[library]
                if parse_version(release) < limit
                or (operator == "<=" and parse_version(release) == limit)
            ]
            version = older[-1] if older else ""
        if is_supported(library, version):
            pins[library] = version
    return pins


def find_in_requirements(program: str) -> dict[str, str]:
    """The exact pins of the nearest `requirements.txt`, from the program up to this folder.

    They count as an installed version would, and only where no installed version tells.
    """
    path = Path(program).resolve()
    home = path if path.is_dir() else path.parent
    above = [folder for folder in home.parents if folder.is_relative_to(Path.cwd())]
    files = (folder / "requirements.txt" for folder in [home, *above])
    file = next(filter(Path.is_file, files), None)
    content = b"" if file is None else file.read_bytes()
    # A pin is ASCII, so this also reads the UTF-16 that PowerShell's `pip freeze >` writes.
    text = content.decode("ascii", "ignore").replace("\0", "")
    pins = {name.lower(): version for name, version in _EXACT_REQUIREMENT.findall(text)}
    return {
        library: version
        for library, version in pins.items()
        if release_shown_by(library, version) and STAND_INS[library].release is None
    }
