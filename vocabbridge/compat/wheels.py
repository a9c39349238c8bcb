"""Wheels named torchtext and gluonnlp that give the stand-ins, and one of vocabbridge itself."""

from __future__ import annotations

import base64
import hashlib
import importlib.metadata
import re
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import vocabbridge
from vocabbridge.compat.releases import (
    RELEASES,
    UNPINNED_TORCHTEXT,
    WHEEL_LABEL,
    find_distribution,
    parse_version,
)
from vocabbridge.containers.output import replacing_file
from vocabbridge.core.errors import VocabError

_PACKAGE = '''"""On import, vocabbridge's stand-in for {library} takes this package's place."""

from vocabbridge.compat.installer import install_for_wheel

install_for_wheel("{library}", "{version}")
'''
# Python runs this line as it starts. Most programs import MXNet before gluonnlp.
_MXNET_LINE = "import vocabbridge.compat.installer as i; i.install_mxnet_for_wheel()\n"
_WHEEL = "Wheel-Version: 1.0\nGenerator: vocabbridge\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_COMMANDS = "[console_scripts]\nvocabbridge = vocabbridge.cli.main:main\n"

# What the real releases brought, by their minor numbers. Apps use these without listing them.
_REQUIREMENTS: dict[str, dict[str, range]] = {
    "torchtext": {
        **dict.fromkeys(["torch", "requests", "tqdm"], range(2, 19)),
        "six": range(4, 7),
        # Later ones have no datapipes, and none that has them imports on Python 3.13.
        'torchdata<0.10; python_version < "3.13"': range(15, 18),
        # These do the work of torchtext's C++ tokenizers. Up to 0.7 it required the first.
        "sentencepiece": range(5, 19),
        "tokenizers": range(12, 19),
        "regex": range(13, 19),
    },
    "gluonnlp": dict.fromkeys(["cython", "packaging"], range(9, 11)),
}
# The modules that get a stub for type checkers, where ours has the same path.
_SAME_PATHS = {
    "torchtext": """
        data data.batch data.dataset data.example data.field data.functional data.iterator
        data.metrics data.pipeline data.utils datasets datasets.imdb datasets.language_modeling
        datasets.nli datasets.sequence_tagging datasets.sst datasets.text_classification
        datasets.translation datasets.trec functional nn transforms utils vocab vocab.vectors
        vocab.vocab_factory
    """,
    "gluonnlp": """
        base data data.batchify data.dataset data.transforms embedding embedding.evaluation model
        vocab vocab.bert vocab.vocab
    """,
}
_OTHER_PATHS = {
    "torchtext": {"nn.modules": "nn", "nn.modules.multiheadattention": "nn"},
    "gluonnlp": {"data.utils": "data.tokens", "embedding.token_embedding": "embedding"},
}
# The names that programs use and that `import *` does not give.
_OTHER_NAMES = {
    "torchtext": "__version__ disable_torchtext_deprecation_warning",
    "torchtext.datasets": "DATASETS MD5 NUM_LINES URLS multi30k wikitext2 wikitext103",
    "torchtext.nn.modules.multiheadattention": "generate_square_subsequent_mask",
    "gluonnlp": "__version__ Vocab",
}


def write_wheels(folder: Path) -> list[Path]:
    """Write every wheel, vocabbridge's own first. Other files in the folder are kept."""
    own_files = _read_own_files()
    before, after = re.split(r"(?m)^Version: .*", _read_own_metadata(), maxsplit=1)
    # No index has this version, so no other package named vocabbridge can satisfy the wheels.
    content = hashlib.sha256((before + after + _make_record(own_files)).encode()).hexdigest()
    own_version = f"{vocabbridge.__version__}+w{content[:12]}"
    metadata = f"{before}Version: {own_version}{after}"
    info = {"METADATA": metadata, "entry_points.txt": _COMMANDS}
    written = [_write_wheel(folder, "vocabbridge", own_version, own_files, info)]
    for library in RELEASES:
        for version in _list_versions(library):
            written.append(_write_stand_in(folder, library, version, own_version))
    return written


def find_blocking_packages(own_wheel: Path) -> list[str]:
    """The libraries that are installed here already, which pip would keep in place of ours."""
    requirement = "vocabbridge==" + own_wheel.name.split("-")[1]
    return [
        library
        for library in RELEASES
        if (found := find_distribution(library)) and requirement not in (found.requires or ())
    ]


def _list_versions(library: str) -> list[str]:
    versions = [release + WHEEL_LABEL for release in RELEASES[library]]
    if library != "torchtext":
        return versions
    # `pip freeze` gives these for the builds on torch's own index, and for builds from source.
    cpu = [f"{each}+cpu" for each in RELEASES[library] if parse_version(each) >= (0, 15)]
    from_source = [f"{each}a0{WHEEL_LABEL}" for each in RELEASES[library] if each.endswith(".0")]
    return [*versions, *cpu, *from_source, UNPINNED_TORCHTEXT + WHEEL_LABEL]


def _list_requirements(library: str, version: str) -> list[str]:
    minor = parse_version(version)[1]
    return [name for name, minors in _REQUIREMENTS[library].items() if minor in minors]


def _read_own_files() -> dict[str, bytes]:
    package = Path(vocabbridge.__file__).parent
    return {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def _read_own_metadata() -> str:
    """It lists vocabbridge's requirements and extras."""
    found = importlib.metadata.distributions(name="vocabbridge")
    metadata = next(filter(None, (each.read_text("METADATA") for each in found)), None)
    if metadata is None:
        raise VocabError(
            "this copy of vocabbridge is not installed, so its requirements are not known.",
            "run `pip install .` in its folder first.",
        )
    return metadata


def _write_stand_in(folder: Path, library: str, version: str, own_version: str) -> Path:
    release = version.partition("+")[0]
    files = {
        **_make_stubs(library, release),
        "__init__.py": _PACKAGE.format(library=library, version=release + WHEEL_LABEL),
        "py.typed": "",
    }
    fields = [
        "Metadata-Version: 2.1",
        f"Name: {library}",
        f"Version: {version}",
        f"Summary: vocabbridge's stand-in for {library}",
        f"Requires-Dist: vocabbridge=={own_version}",
        *(f"Requires-Dist: {each}" for each in _list_requirements(library, release)),
    ]
    contents = {f"{library}/{name}": text.encode() for name, text in files.items()}
    if library == "gluonnlp":
        contents["gluonnlp-mxnet.pth"] = _MXNET_LINE.encode()
    return _write_wheel(folder, library, version, contents, {"METADATA": "\n".join(fields) + "\n"})


def _make_stubs(library: str, release: str) -> dict[str, str]:
    """A `.pyi` file for each module, which exports the names of ours."""
    ours = f"vocabbridge.compat.{library}"
    sources = {path: [path] for path in _SAME_PATHS[library].split()}
    sources |= {path: [source] for path, source in _OTHER_PATHS[library].items()}
    if library == "torchtext":
        sources |= _torchtext_sources(sources, release)
    stubs = {}
    for path, modules in {"": [], **sources}.items():
        children = [each.rpartition(".")[2] for each in sources if each.rpartition(".")[0] == path]
        # `data.batch` and `vocab.vocab` are modules, but a function has each name in its package.
        named = [child for child in children if not modules or child not in ("batch", "vocab")]
        lines = [f"from {ours}.{module} import *" for module in modules]
        lines += [f"from . import {child} as {child}" for child in named]
        for name in _OTHER_NAMES.get(f"{library}.{path}".rstrip("."), "").split():
            lines.append(f"from {'.'.join([ours, *modules])} import {name} as {name}")
        file = "/".join(filter(None, [*path.split("."), "__init__" if children else ""]))
        stubs[f"{file}.pyi"] = "".join(f"{line}\n" for line in lines)
    return stubs


def _torchtext_sources(paths: Iterable[str], release: str) -> dict[str, list[str]]:
    """The stubs that depend on which class `Vocab` is. A wheel of no release leaves it open."""
    classic = ["vocab.classic", "vocab.vectors"]
    sources = {f"legacy.{path}": [path] for path in paths if path.startswith(("data", "utils"))}
    sources |= {"legacy": [], "legacy.vocab": classic, "vocab.vocab": ["vocab.modern"]}
    if release in RELEASES["torchtext"]:
        modern = ["vocab.modern", "vocab.vectors", "vocab.vocab_factory"]
        sources["vocab"] = classic if parse_version(release) < (0, 10) else modern
    return sources


def _write_wheel(
    folder: Path, name: str, version: str, files: Mapping[str, bytes], info: Mapping[str, str]
) -> Path:
    """`info` has the files of the `.dist-info` folder, apart from `WHEEL` and `RECORD`."""
    home = f"{name}-{version}.dist-info"
    described = {
        f"{home}/{file}": text.encode() for file, text in {**info, "WHEEL": _WHEEL}.items()
    }
    members = {**dict(sorted(files.items())), **described}
    members[f"{home}/RECORD"] = f"{_make_record(members)}{home}/RECORD,,\n".encode()
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with replacing_file(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for member, content in members.items():
            # With no date, the same files give the same wheel, so a lock file can hold its hash.
            entry = zipfile.ZipInfo(member)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16  # A plain Unix file.
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


def _make_record(files: Mapping[str, bytes]) -> str:
    lines = []
    for name, content in sorted(files.items()):
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        lines.append(f"{name},sha256={digest},{len(content)}\n")
    return "".join(lines)
