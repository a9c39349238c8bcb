"""What `verify` decides without running anything."""

import zipfile

import pytest

import vocabbridge as vb
from tests.locations import DOCS
from tests.seq2seq.opennmt.toys import Toy
from vocabbridge.checkpoints.migration.table import programs
from vocabbridge.seq2seq.verify import against_program as samples

# Prints a word if it is ever loaded.
CALL = b"c__builtin__\nprint\n(X\x06\x00\x00\x00loadedtR"


@pytest.fixture
def model(tmp_path):
    return Toy("2.3.0", "rnn").copied_to(tmp_path)


@pytest.mark.parametrize("target", ["opennmt-2", "opennmt-3"])
@pytest.mark.parametrize(
    "ending", [b"X\x01\x00\x00\x00k" + CALL + b"s.", CALL + b"0."], ids=["kept", "dropped"]
)
def test_a_pickle_with_another_name_is_refused(model, target, ending, tmp_path, cli):
    clean, changed = tmp_path / "clean.pt", tmp_path / "changed.pt"
    vb.migrate(model, clean, to=target)
    with zipfile.ZipFile(clean) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, data[:-1] + ending if name.endswith(".pkl") else data)
    done = cli("verify", model, changed)
    assert (done.returncode, done.stdout) == (2, "")
    assert "it names '__builtin__.print', which 'migrate' never writes" in done.stderr


def test_what_no_program_runs_is_refused(model, tmp_path):
    with pytest.raises(vb.VocabError, match="not a checkpoint as 'migrate' writes"):
        vb.verify(model, model)
    vb.migrate(model, tmp_path / "weights", to="safetensors")
    for result in (tmp_path / "weights", tmp_path):
        with pytest.raises(vb.VocabError, match="not a model that a translation program runs"):
            vb.verify(model, result)


def test_says_what_is_missing(model):
    with pytest.raises(vb.ArgumentError, match="nothing to compare"):
        vb.verify(model, sources=["w1"])
    with pytest.raises(vb.ArgumentError, match="--source"):
        vb.verify(model, expected=["W1"])


@pytest.mark.parametrize("size", [1, 300, 50_000])
def test_made_up_sentences_have_the_frequent_and_the_rare_words(size):
    words = [f"w{number}" for number in range(size)]
    vocab = vb.Vocab(["<unk>", "<blank>", "two words", *words], unk_id=0)
    lines = samples.made_up_words(vocab, samples.sentence_count(vocab))
    used = {word for line in lines for word in line}
    assert {*words[:200], words[-1]} <= used <= set(words)
    assert len(used) == min(size, 624)


def test_the_page_has_each_install_command():
    page = (DOCS / "translate.md").read_text("utf-8")
    assert [name for name, row in programs().items() if f"`{row.install}`" not in page] == []
