"""Runs the examples in the README and the docs.

A page's `python` blocks run in order in one process, and its `console` blocks are transcripts in
which `...` matches anything. A block after `<!-- env: NAME -->` runs in that tox environment only.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.locations import DOCS, ENVIRONMENT, FIXTURES, ROOT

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
    (tmp_path / "fixtures").symlink_to(FIXTURES)
    program, expected = program_and_transcript(page)
    (tmp_path / "example.py").write_text(program, "utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"}
    subprocess.run([sys.executable, "example.py"], cwd=tmp_path, env=environment, check=True)
    for number, (command, wanted) in enumerate(expected):
        output = (tmp_path / f"output.{number}").read_text("utf-8").strip("\n")
        pattern = ".*".join(re.escape(part.strip("\n")) for part in wanted.split("..."))
        assert re.fullmatch(pattern, output, re.DOTALL), f"$ {command}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
