"""What holds for every writer. tests/frameworks/formats has the real frameworks judge the same."""

import json
import pickle
import re
import sys

import numpy
import pytest
from hypothesis import given, settings

import vocabbridge as vb
from tests.frameworks.vocabs.formats.vocabularies import DEMANDED, OPENNMT, vocabularies
from tests.locations import DOCS, FIXTURES
from vocabbridge.vocabs.formats import table
from vocabbridge.vocabs.formats.table import FORMATS
from vocabbridge.vocabs.kit.format import Refusal
from vocabbridge.vocabs.kit.refusals import ONE_TO_ONE_TEXT

WRITTEN = [(format, writer) for format in FORMATS for writer in format.writers]
EVERY_WRITER = pytest.mark.parametrize(
    ("format", "writer"),
    WRITTEN,
    ids=[f"{format.name}-{writer.kind}" for format, writer in WRITTEN],
)


def path_for(folder, writer):
    return folder / f"{writer.kind}{writer.suffixes[0] if writer.suffixes else ''}"


def content_of(path):
    return path.read_bytes() if path.is_file() else tuple(map(content_of, sorted(path.glob("*"))))


def fitting(format, **extras):
    """A vocabulary that the format accepts, with roles that their spelling does not give away."""
    start = DEMANDED.get(format.name, OPENNMT)
    tokens = [*start.values(), "a", "b", "c", "d", "e", "f", "g"][:7]
    rules = [rule for writer in format.writers for rule in writer.refuses]
    unk_ids = [*([tokens.index(start["unk"])] if "unk" in start else []), None, 0]
    vocabs = (vb.Vocab(tokens, unk_id=unk_id, **extras) for unk_id in unk_ids)
    return next(vocab for vocab in vocabs if not any(rule.broken_by(vocab) for rule in rules))


EXTRAS = {
    "counts": {"counts": {"a": 5, "b": 2, "c": 2}},
    "vectors": {"vectors": numpy.ones((7, 2), "float32")},
    "roles": {"specials": {"pad": "a", "bos": "b", "eos": "c"}},
    "lower-casing": {"settings": {"lower": True}},
}


def kept(extra, vocab, again):
    return {
        "counts": lambda: again.counts is not None and vocab.counts.items() <= again.counts.items(),
        "vectors": lambda: again.vectors is not None,
        "roles": lambda: vocab.specials.items() <= again.specials.items(),
        "lower-casing": lambda: again.settings.get("lower", False),
    }[extra]()


def assert_ids_come_back(format, writer, folder):
    path, written = path_for(folder, writer), []

    @settings(max_examples=40)
    @given(vocabularies(format.name))
    def attempt(vocab):
        if writer.kind != "folder":
            path.write_bytes(b"before")
        before = content_of(path)
        try:
            codes = {note.code for note in vb.save(vocab, path, format=format.name)}
        except vb.VocabError:
            assert content_of(path) == before
            return
        written.append(vocab)
        for again in vb.load_all(path, format=format.name).values():
            known = [token for token in (*vocab.tokens, *vocab.aliases) if token in vocab]
            assert again.encode(known) == vocab.encode(known)
            assert again.tokens == vocab.tokens or "dropped-ids" in codes
            assert again.unk_id == vocab.unk_id or (format.is_plain and "dropped-unknown" in codes)

    attempt()
    assert written, "a writer must not pass by refusing"


@EVERY_WRITER
def test_ids_come_back_or_the_writer_says_otherwise(format, writer, tmp_path):
    assert_ids_come_back(format, writer, tmp_path)


def test_a_writer_that_refuses_everything_does_not_pass(monkeypatch, tmp_path):
    writer = table.named("lines").writers[0]._replace(refuses=(Refusal("all", lambda _: "no."),))
    format = table.named("lines")._replace(name="refusing", writers=(writer,))
    monkeypatch.setattr(table, "FORMATS", (*FORMATS, format))
    with pytest.raises(AssertionError, match="must not pass by refusing"):
        assert_ids_come_back(format, writer, tmp_path)


@EVERY_WRITER
def test_the_same_input_gives_the_same_bytes_and_touches_no_module(format, writer, tmp_path):
    extras = {key: value for extra in EXTRAS.values() for key, value in extra.items()}
    vocab, path, written = fitting(format, **extras), path_for(tmp_path, writer), set()
    for copy in (vocab, pickle.loads(pickle.dumps(vocab))):
        vb.save(copy, path, format=format.name)
        written.add(content_of(path))
    assert len(written) == 1
    assert not {"torch", "torchtext", "onmt", "gluonnlp", "mxnet"} & sys.modules.keys()


@EVERY_WRITER
@pytest.mark.parametrize("extra", EXTRAS)
def test_what_is_dropped_has_a_note_and_strict_refuses_it(format, writer, extra, tmp_path):
    vocab, path = fitting(format, **EXTRAS[extra]), path_for(tmp_path, writer)
    notes = vb.save(vocab, path, format=format.name)
    again = next(reversed(list(vb.load_all(path, format=format.name).values())))
    code = f"dropped-{'settings' if extra == 'lower-casing' else extra}"
    assert kept(extra, vocab, again) != (code in {note.code for note in notes})
    if not kept(extra, vocab, again):
        with pytest.raises(vb.VocabError, match="strict"):
            vb.save(vocab, path, format=format.name, strict=True)


def row(*cells):
    words = [{True: "yes", False: "no"}.get(cell, cell) for cell in cells]
    return " ".join(["|", *(f"{word} |".lstrip() for word in words)])


def label(format, writer):
    return f"`{format.name}`" + (f" ({', '.join(writer.suffixes)})" if writer.suffixes else "")


def keeping_row(format, writer, folder):
    """The row of the first grid in docs/formats.md, from what the writer does."""
    keeps = [not format.is_plain]
    for extra, arguments in EXTRAS.items():
        vocab, path = fitting(format, **arguments), path_for(folder, writer)
        vb.save(vocab, path, format=format.name)
        again = list(vb.load_all(path, format=format.name).values())[-1]
        keeps.append(bool(kept(extra, vocab, again)))
    return row(label(format, writer), writer.kind, *keeps, format.holds_several, bool(format.live))


def taking_row(format, writer):
    others = "; ".join(rule.summary for rule in writer.refuses if rule not in ONE_TO_ONE_TEXT)
    takes = [rule not in writer.refuses for rule in ONE_TO_ONE_TEXT]
    return row(label(format, writer), *takes, others)


def first_of_equals(rows):
    """A format's other kinds of file have a row only if they keep or take something else."""
    firsts = {}
    for each in rows:
        firsts.setdefault(re.sub(r" \(\.[^)]*\)|\| (json|pickle|torch) ", "", each), each)
    return firsts.values()


def test_the_grids_in_the_docs_are_what_the_code_does(tmp_path):
    page = (DOCS / "formats.md").read_text(encoding="utf-8")
    rows = [
        *first_of_equals(keeping_row(format, writer, tmp_path) for format, writer in WRITTEN),
        *first_of_equals(
            taking_row(format, writer) for format, writer in WRITTEN if writer.refuses
        ),
    ]
    grids = page.partition("## Each format")[0]
    documented = [line for line in grids.splitlines() if line.startswith("| `")]
    missing = "\n".join(each for each in rows if each not in documented)
    assert documented == rows, f"docs/formats.md needs, in the table's order:\n{missing}"
    described = " ".join(re.findall(r"(?m)^- (\*\*.*)", page))
    assert [format.name for format in FORMATS if f"**`{format.name}`**" not in described] == []


def test_a_refusal_gives_every_reason_and_the_way_forward(tmp_path):
    with pytest.raises(vb.VocabError) as refusal:
        vb.save(vb.Vocab(["a", None, "a", 7], unk_id=0), tmp_path / "out", format="opennmt-3")
    for reason in ("Unicode text", "unused ids", "duplicate", "unknown word", "--to vocabbridge"):
        assert reason in str(refusal.value)


def test_plain_files_are_what_a_program_expects(tmp_path):
    vocab = vb.Vocab(["b", "é"])
    for name, format in [
        ("d.json", "dict"),
        ("l.json", "list"),
        ("d.pkl", "dict"),
        ("l.txt", None),
    ]:
        assert vb.save(vocab, tmp_path / name, format=format) == []
    assert json.loads((tmp_path / "d.json").read_bytes()) == {"b": 0, "é": 1}
    assert json.loads((tmp_path / "l.json").read_bytes()) == ["b", "é"]
    assert pickle.loads((tmp_path / "d.pkl").read_bytes()) == {"b": 0, "é": 1}
    assert (tmp_path / "l.txt").read_bytes() == "b\né\n".encode()


def test_lines_that_would_read_as_columns_get_a_note(tmp_path):
    notes = vb.save(vb.Vocab(["route 66", "area 51"]), tmp_path / "v.txt")
    assert [note.code for note in notes] == ["needs-format"]


def test_a_tokenizer_name_from_a_file_is_never_written_as_a_function(tmp_path):
    vocab = vb.Vocab(["a"], settings={"tokenizer": "project.split_words"})
    notes = vb.save(vocab, tmp_path / "field.pt", format="torchtext-field")
    assert b"split_words" not in (tmp_path / "field.pt").read_bytes()
    assert "dropped-settings" in {note.code for note in notes}


def test_an_old_list_goes_to_fields_and_back(tmp_path):
    old = vb.load_all(FIXTURES / "opennmt-0.4.1" / "feats_shared.vocab.pt")
    vb.save(old, tmp_path / "fields", format="opennmt-fields", strict=True)
    vb.save(vb.load_all(tmp_path / "fields"), tmp_path / "list", format="opennmt-list", strict=True)
    again = vb.load_all(tmp_path / "list")
    assert dict(again) == dict(old)
    assert again["src"] is again["tgt"]


@pytest.mark.parametrize(
    ("name", "format", "said"),
    [
        ("v.pt", None, "--to FORMAT"),
        ("v", "opennmt-text", "read only"),
        ("v", "pyonmttok", "to_object"),
        ("v", "torchtxt", "torchtext-classic"),
        ("missing/v.json", None, "No such file"),
    ],
)
def test_a_destination_that_cannot_be_is_an_error(name, format, said, tmp_path):
    with pytest.raises(vb.VocabError, match=said):
        vb.save(vb.Vocab(["a"]), tmp_path / name, format=format)
    assert list(tmp_path.iterdir()) == []
