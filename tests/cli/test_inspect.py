import json
import shutil

import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from tests.systems import split_command

FIELD = FIXTURES / "torchtext-0.6.0" / "field.pt"
COPY_MODEL = FIXTURES / "opennmt-0.4.1" / "copy.pt"


def test_shows_what_a_field_holds(cli):
    shown = cli("inspect", FIELD).stdout
    facts = ["torchtext-field", "12 tokens", "gets id 0", "pad='<pad>' (1)", "'the'", "lower=True"]
    assert [fact for fact in [*facts, vb.load(FIELD).fingerprint] if fact not in shown] == []


def test_shows_a_checkpoint_and_its_oddities(cli):
    shown = cli("inspect", COPY_MODEL).stdout
    facts = ["0.4.1", "copy attention", "opennmt-2", "src: 18 tokens", "polluted with 2,934"]
    assert [fact for fact in facts if fact not in shown] == []


def test_json_gives_the_same_as_data(cli):
    report = json.loads(cli("inspect", COPY_MODEL, "--json", "--name", "tgt").stdout)
    assert (report["format"], list(report["vocabs"])) == ("opennmt-list", ["tgt"])
    assert report["vocabs"]["tgt"]["specials"]["eos"] == {"token": "</s>", "id": 3}
    assert [(note["code"], note["vocab"]) for note in report["notes"]] == [("polluted", "tgt")]


@pytest.mark.parametrize(
    "fixture",
    [
        "torchtext-0.6.0/vectors.pt",
        "gluonnlp-0.10.0/vocab.json",
        "opennmt-0.4.1/feats_shared.vocab.pt",
    ],
)
def test_the_suggested_command_works_and_loses_nothing(fixture, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = shutil.copy(FIXTURES / fixture, f"it's a {(FIXTURES / fixture).name}")
    _, *words = split_command(cli("inspect", source).stdout.splitlines()[-1])
    assert cli(*words, "--strict").returncode == 0
    assert dict(vb.load_all(words[2])) == dict(vb.load_all(source))


def test_a_bad_file_does_not_hide_the_others(cli, tmp_path):
    result = cli("inspect", tmp_path / "absent", FIELD)
    assert result.returncode == 2
    assert "absent" in result.stderr
    assert "12 tokens" in result.stdout


def test_formats_lists_each_with_what_it_can_do(cli):
    rows = {line.split()[0]: line for line in cli("formats").stdout.splitlines()}
    assert "read, write, object" in rows["gluonnlp"]
    assert "write" not in rows["opennmt-text"]


def test_a_clean_file_gets_no_note_that_repeats_a_row(cli, tmp_path):
    (tmp_path / "words").write_text("<pad> 0\n<unk> 1\n\u0645\u06cc\u200c\u0631 2\n", "utf-8")
    shown = cli("inspect", tmp_path / "words").stdout
    assert "pad='<pad>' (0), by spelling" in shown
    assert "'\u0645\u06cc\u200c\u0631'" in shown
    assert [word for word in ("note:", "warning:", "pickle") if word in shown] == []


def test_keras_own_rules_are_not_questioned(cli):
    for path in (FIXTURES / "keras-preprocessing-1.1.2").glob("*.pickle"):
        shown = cli("inspect", path).stdout
        assert "--unk-id" not in shown
        assert "gaps" not in shown
    assert shown
