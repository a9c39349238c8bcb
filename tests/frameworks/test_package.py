"""What would be published: it builds, holds only the product, and works outside the checkout."""

import re
import shlex
import sys
import tarfile
import zipfile

import pytest
import trove_classifiers

from tests.frameworks.compat.test_wheels import UV, call, make_environment
from tests.locations import ROOT

ENVIRONMENTS = ["wheels"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    call(*UV, "build", "--out-dir", folder, ROOT)
    return [next(folder.glob(pattern)) for pattern in ("*.tar.gz", "*.whl")]


def test_an_index_would_take_them(built):
    call(sys.executable, "-m", "twine", "check", "--strict", *built)
    with zipfile.ZipFile(built[1]) as wheel:
        (name,) = (name for name in wheel.namelist() if name.endswith("/METADATA"))
        stated = set(re.findall(r"(?m)^Classifier: (.+)", wheel.read(name).decode()))
    assert stated and stated <= trove_classifiers.classifiers


def test_they_hold_the_whole_product_and_no_fixture(built):
    with tarfile.open(built[0]) as sdist, zipfile.ZipFile(built[1]) as wheel:
        in_sdist = {name.split("/")[1] for name in sdist.getnames()}
        in_wheel = {name for name in wheel.namelist() if ".dist-info/" not in name}
    manual = {"README.md", "CHANGELOG.md", "docs"}
    assert in_sdist == {"vocabbridge", "pyproject.toml", "PKG-INFO", ".gitignore", *manual}
    source = [
        path for kind in ("py", "pyi", "typed") for path in ROOT.glob(f"vocabbridge/**/*.{kind}")
    ]
    assert in_wheel == {path.relative_to(ROOT).as_posix() for path in source}


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_outside_the_checkout(origin, built, tmp_path):
    python = make_environment(tmp_path)
    package = built[1] if origin == "wheel" else f"vocabbridge @ git+{ROOT.as_uri()}"
    call(*UV, "pip", "install", "--python", python, package)
    first = re.search(r"\.venv/bin/vocabbridge (.+)", (ROOT / "README.md").read_text("utf-8"))
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    command = python.with_name("vocabbridge")
    assert "vocabbridge convert" in call(command, *shlex.split(first[1]), folder=tmp_path)

    call(command, "wheels", "wheels", folder=tmp_path)
    other = make_environment(tmp_path / "other")
    call(*UV, "pip", "install", "--python", other, "-f", tmp_path / "wheels", "gluonnlp==0.10.0")
    program = "import gluonnlp; print(gluonnlp.Vocab({'cat': 1})['cat'])"
    assert call(other, "-c", program, folder=tmp_path) == "4\n"
