"""Runs the examples in the README and the docs.

A page's `python` blocks run in order in one process, and its `console` blocks are transcripts in
which `...` matches anything. A block after `<!-- env: NAME -->` runs in that tox environment only.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import vocabbridge
from tests.locations import DOCS, ENVIRONMENT, FIXTURES, ROOT
from tests.systems import HAS_LINKS, IS_WINDOWS

PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"(?ms)^(?:<!-- env: (\w+) -->\n+)?```(\w+)\n(.*?)^```$")
# The pages' plain examples assume that no framework is installed.
IS_CORE = not any(
    Path(folder, name).is_dir() for folder in sys.path for name in ("torch", "tokenizers", "cotk")
)
PRELUDE = """
def _shell(command, output):
    import subprocess
    shim = 'vocabbridge() { python -m vocabbridge "$@"; }; '
    with open(output, "w") as file:
        subprocess.run(["bash", "-c", shim + command], stdout=file, stderr=file)
"""


def blocks(page):
    found = [b for b in BLOCK.findall(page.read_text("utf-8")) if b[1] in ("python", "console")]
    if not IS_CORE and ENVIRONMENT not in [environment for environment, _, _ in found]:
        return []
    return [(kind, text) for environment, kind, text in found if environment in ("", ENVIRONMENT)]


def program_and_transcript(page):
    """One program for the page, which saves each command's output, and the expected outputs."""
    program, expected = PRELUDE, []
    for kind, text in blocks(page):
        if kind == "python":
            program += text
            continue
        for entry in re.split(r"(?m)^\$ ", text)[1:]:
            command, output = re.match(r"(?s)(.*?(?<!\\))\n(.*)", entry).groups()
            program += f"_shell({command!r}, 'output.{len(expected)}')\n"
            expected.append((command, output))
    return program, expected


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_examples(page, tmp_path):
    program, expected = program_and_transcript(page)
    if expected and IS_WINDOWS:
        pytest.skip("Windows has no bash, which the transcripts are for")
    if HAS_LINKS:
        (tmp_path / "fixtures").symlink_to(FIXTURES)
    else:
        shutil.copytree(FIXTURES, tmp_path / "fixtures")
    (tmp_path / "example.py").write_text(program, "utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"}
    subprocess.run([sys.executable, "example.py"], cwd=tmp_path, env=environment, check=True)
    for number, (command, wanted) in enumerate(expected):
        output = (tmp_path / f"output.{number}").read_text("utf-8").strip("\n")
        pattern = ".*".join(re.escape(part.strip("\n")) for part in wanted.split("..."))
        assert re.fullmatch(pattern, output, re.DOTALL), f"$ {command}\n{output}"


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """Those that GitHub gives to the page's headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", FIXTURES / "README.md"],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / (name or page.name)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_source_names_only_pages_that_exist():
    named = {
        name
        for module in Path(vocabbridge.__file__).parent.rglob("*.py")
        for name in re.findall(r"\bdocs/(\S+?\.md)", module.read_text("utf-8"))
    }
    assert named
    assert named - {page.name for page in PAGES} == set()


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(docs/([^)#]+)", prose(ROOT / "README.md")))
    assert linked == {page.name for page in DOCS.glob("*.md")}


def test_the_architecture_page_names_paths_that_exist():
    package = Path(vocabbridge.__file__).parent
    paths = re.findall(r"`([a-z_0-9/]+(?:/|\.py))`", prose(DOCS / "architecture.md"))
    assert paths
    assert [p for p in paths if not (ROOT / p).exists() and not any(package.rglob(p))] == []


def test_ci_runs_the_readmes_test_command():
    [command] = re.findall(r"(?m)^.+/pytest$", (ROOT / "README.md").read_text("utf-8"))
    assert command in (ROOT / ".ci" / "run").read_text("utf-8").splitlines()
