"""A source or a target is one row, which both `migrate` and `inspect` follow."""

import json
import subprocess
import sys

import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from vocabbridge.checkpoints.migration import contract, table
from vocabbridge.checkpoints.summary import summarise
from vocabbridge.containers.opening import open_document
from vocabbridge.core.notes import Note

MODEL = FIXTURES / "opennmt-0.4.1" / "rnn.pt"


def write_lines(lines, request):
    request.destination.write_text("\n".join(lines))
    return [Note("wrote", request.to, "info")]


@pytest.fixture
def lines_file(tmp_path, monkeypatch):
    """A file of a new source, which has no weights and shares a target's name with OpenNMT-py."""
    source = contract.CheckpointSource(
        "a file of lines",
        recognises=lambda document: document.container == "json",
        read=lambda document, request: document.root["lines"],
        describe=lambda document, lines: {"lines": len(lines)},
        prepare=list.sort,
    )
    writing = contract.Target(
        write_lines,
        cautions=lambda lines: [Note("sorted", "the order changed.")],
        command=lambda lines, request: Note("command", f"cat {request.destination.name}", "info"),
    )
    refusing = contract.Target(write_lines, refusals=lambda lines: ["it is too short."])
    for name, value in {"LINES": source, "WRITING": writing, "REFUSING": refusing}.items():
        monkeypatch.setattr(contract, name, value, raising=False)
    targets = {
        "eole": "checkpoints.migration.contract:WRITING",
        "book": "checkpoints.migration.contract:REFUSING",
    }
    row = table.Row("checkpoints.migration.contract:LINES", targets, has_weights=False)
    monkeypatch.setattr(table, "SOURCES", [*table.SOURCES, row])
    (tmp_path / "lines.json").write_text(json.dumps({"lines": ["b", "a"]}))
    return tmp_path / "lines.json"


def test_a_target_name_goes_to_the_source_that_recognises_the_file(lines_file, tmp_path):
    notes = vb.migrate(lines_file, tmp_path / "text", to="eole")
    assert [note.message for note in notes] == ["eole", "the order changed.", "cat text"]
    assert (tmp_path / "text").read_text() == "a\nb"
    vb.migrate(MODEL, tmp_path / "model", to="eole")
    assert (tmp_path / "model" / "config.json").is_file()
    with pytest.raises(vb.VocabError, match="not an OpenNMT-py checkpoint or a file of lines"):
        vb.migrate(MODEL.with_name("rnn.vocab.pt"), tmp_path / "out", to="eole")


def test_inspect_and_migrate_give_the_same_refusal(lines_file, tmp_path):
    summary = summarise(open_document(lines_file))
    assert summary == {"lines": 2, "targets": ["eole"], "refused": {"book": ["it is too short."]}}
    with pytest.raises(vb.VocabError, match=r"to book: it is too short\.\nhint: use --to eole\."):
        vb.migrate(lines_file, tmp_path / "out", to="book")


@pytest.mark.parametrize(
    ("path", "unused"),
    [
        (MODEL, {"numpy", "torch", "ctranslate2"}),
        (MODEL.with_name("rnn.vocab.pt"), {"numpy", "vocabbridge.seq2seq.sources.opennmt"}),
    ],
)
def test_inspect_imports_only_what_the_file_needs(path, unused):
    program = (
        "import sys; from vocabbridge.cli.main import main;"
        "main(['inspect', sys.argv[1]]); print(*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, path], text=True)
    assert not unused & set(printed.split())
