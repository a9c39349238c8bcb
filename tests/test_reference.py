"""The reference pages list what the code has, and nothing else."""

import inspect
import json
import re

import vocabbridge as vb
from tests.interface import json_keys, note_codes, signatures
from tests.locations import DOCS
from vocabbridge.checkpoints.migration.table import target_names
from vocabbridge.core.notes import ACCEPTABLE, left_out
from vocabbridge.core.settings import DECLARED
from vocabbridge.tokenizing.table import KINDS

# Keys under the first path repeat those under the second, and the page says so once.
_REPEATED = {"diff .vocabs.*.": "diff .", "verify .harmless[].": "verify .findings[]."}
_LEVELS = {"Errors": "error", "Warnings": "warning", "Information": "info"}


def entries(page, section=None):
    """Each name in a table's first column, with its heading and its row's cells."""
    heading, text = None, (DOCS / page).read_text("utf-8")
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    for line in text.splitlines():
        if line.startswith("#"):
            heading = line.strip("#` ")
        elif line.startswith("| `"):
            cells = line[2:-2].split(" | ")
            yield from ((name, heading, cells) for name in re.findall("`(.+?)`", cells[0]))


def assert_lists(page, documented, in_code):
    problems = [
        *(f"add: {entry}" for entry in sorted(set(in_code) - set(documented))),
        *(f"remove: {entry}" for entry in sorted(set(documented) - set(in_code))),
        *(f"listed twice: {e}" for e in sorted(set(documented)) if documented.count(e) > 1),
    ]
    assert not problems, "\n".join([f"docs/{page} differs from the code:", *problems])


def test_the_names_and_their_signatures():
    errors = [name for name in vb.__all__ if name.endswith(("Error", "Warning"))]
    in_code = [
        f"{name} < {', '.join(f'`{base.__name__}`' for base in getattr(vb, name).__bases__)}"
        for name in errors
    ]
    for line in signatures.python_interface():
        # A line with `(...)` gives a result's members again, under the call that makes it.
        if re.match(r"\w+", line)[0] not in errors and "(...)" not in line:
            in_code.append(re.sub(r"\(self(, )?", "(", line))
    documented = [
        f"{name} < {cells[1]}" if name in errors else name
        for place in [("reference.md", "Python names"), ("copy-attention.md", "The classes")]
        for name, _, cells in entries(*place)
    ]
    assert_lists("reference.md", documented, in_code)


def test_the_settings_and_their_defaults():
    page = "reference.md"
    in_code = [
        f"{'Settings that change ids' if setting.changes_ids else 'Other settings'}: "
        f"{key} | `{json.dumps(setting.default)}`"
        for key, setting in DECLARED.items()
    ]
    documented = [
        f"{heading}: {name} | {cells[1]}" for name, heading, cells in entries(page, "Settings")
    ]
    assert_lists(page, documented, in_code)


def test_the_tokenizers_that_can_be_named():
    specs = (spec for spec, _, _ in entries("tokenizers.md", "Name a tokenizer"))
    documented = list({spec.partition(":")[0] for spec in specs})
    assert_lists("tokenizers.md", documented, [kind.name for kind in KINDS if kind.spec])


def test_the_targets_of_migrate():
    table = (DOCS / "migrate.md").read_text("utf-8").split("\n## ")[0].split("|---|\n")[1]
    cells = (row.split("|")[2] for row in table.splitlines() if row.startswith("|"))
    assert_lists("migrate.md", re.findall("`(.+?)`", "".join(cells)), target_names())


def test_the_note_codes_and_their_levels():
    page, in_code, documented = "reference-notes.md", [], []
    for code, levels in note_codes.levels().items():
        highest, *others = (level for level in _LEVELS.values() if level in levels)
        mark = " †" if left_out([vb.Note(code, "")]) else ""
        in_code.append(f"{highest}: `{code}`{mark}" + (f" ({', '.join(others)})" if others else ""))
    for section, level in _LEVELS.items():
        for code, _, cells in entries(page, section):
            documented.append(f"{level}: " + re.search(rf"`{code}`( †)?( \(.+?\))?", cells[0])[0])
    assert_lists(page, documented, in_code)


def test_the_codes_that_can_be_accepted():
    errors = (DOCS / "reference-notes.md").read_text("utf-8").split("\n## Warnings")[0]
    first_cells = re.findall(r"(?m)^\| (`.+?) \| ", errors.split("`--accept CODE`")[1])
    assert_lists("reference-notes.md", re.findall("`(.+?)`", "".join(first_cells)), ACCEPTABLE)


def test_a_code_that_is_only_linked_is_explained_where_the_link_leads():
    linked = [
        (code, link[1])
        for code, _, cells in entries("reference-notes.md")
        if (link := re.fullmatch(r"See \[.+\]\((.+)#.+\)", cells[1]))
    ]
    assert linked
    assert [
        (c, page) for c, page in linked if f"`{c}`" not in (DOCS / page).read_text("utf-8")
    ] == []


def test_the_json_keys():
    page, in_code = "reference.md", [line.removeprefix("json ") for line in json_keys.lines()]
    for repeat, original in _REPEATED.items():
        in_code = [key.replace(repeat, original) for key in in_code]
    documented = [f"{command} .{key}" for key, command, _ in entries(page, "The keys of `--json`")]
    assert_lists(page, documented, in_code)


def public_callables():
    """Each with the text that `help` shows for it."""
    for name in vb.__all__:
        value = getattr(vb, name)
        if not isinstance(value, type):
            yield name, value, value.__doc__
            continue
        if {"__init__", "__new__"} & vars(value).keys():
            yield name, value, f"{value.__doc__} {value.__init__.__doc__}"
        for member in vars(value):
            if not member.startswith("_") and callable(method := getattr(value, member)):
                yield f"{name}.{member}", method, method.__doc__
    yield "compat.install", vb.compat.install, vb.compat.install.__doc__


def test_each_docstring_names_its_arguments():
    unexplained = [
        f"{name}: `{argument}`"
        for name, value, text in public_callables()
        for argument in inspect.signature(value).parameters
        if argument != "self" and f"`{argument}`" not in (text or "")
    ]
    assert not unexplained, "\n".join(["These docstrings do not name an argument:", *unexplained])
