import json

import pytest

import vocabbridge as vb
from tests.locations import FIXTURES

OLD = vb.build({"the": 2, "cat": 1}, like="torchtext-classic")
NEW = vb.build({"the": 2, "cat": 1}, like="gluonnlp")


@pytest.fixture
def diff(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(a, b, *flags, formats=(None, None)):
        for vocabs, name, format in zip((a, b), ("a.json", "b.json"), formats):
            vb.save(vocabs, name, format=format)
        return cli("diff", "a.json", "b.json", *flags)

    return run


@pytest.mark.parametrize(
    ("a", "b", "code", "verdict"),
    [
        (OLD, OLD, 0, "identical"),
        (OLD, OLD.extended(["dog"]), 1, "b.json extends a.json, so the old ids are safe."),
        (OLD.extended(["dog"]), OLD, 1, "a.json extends b.json"),
        (OLD, OLD.extended(specials={"pad": "cat"}), 1, "identical"),
    ],
)
def test_the_verdict_comes_first(diff, a, b, code, verdict):
    result = diff(a, b)
    assert (result.returncode, result.stdout[: len(verdict)]) == (code, verdict)


def test_formats_do_not_matter(diff):
    assert diff(NEW, NEW, formats=("gluonnlp-json", "huggingface")).returncode == 0


def test_report(diff):
    assert diff(OLD, NEW).stdout.splitlines() == [
        "ids differ: a model trained with one cannot use the other.",
        "  size: 4 -> 6",
        "  added: 2 tokens ('<bos>' at 2, '<eos>' at 3)",
        "  moved: 2 tokens ('the' 2 -> 4, 'cat' 3 -> 5)",
        "  role bos: none -> '<bos>'",
        "  role eos: none -> '<eos>'",
        "  likely cause: every word from id 2 on is shifted by +2: the second has 2 special tokens "
        "before them that the other has not ('<bos>', '<eos>').",
    ]


def test_json(diff):
    result = diff(vb.Vocab(["a", 1, b"x"]), vb.Vocab([1, "a", "\x1b"], unk_id=0), "--json")
    data = json.loads(result.stdout)
    assert (result.returncode, data["verdict"], data["unk_ids"]) == (1, "different", [None, 0])
    assert data["added"] == [{"token": "\x1b", "id": 2}]
    assert data["removed"] == [{"token": {"bytes": "78"}, "id": 2}]
    assert data["moved"] == [{"token": "a", "ids": [0, 1]}, {"token": 1, "ids": [1, 0]}]


def test_tokens_stay_text(diff):
    assert "\x1b" not in diff(OLD, OLD.extended(["\x1b[2J"])).stdout


def test_several_vocabularies_are_compared_by_name(diff):
    a, b = {"src": OLD, "tgt": OLD}, {"src": OLD, "tgt": NEW, "extra": NEW}
    lines = [line[:14] for line in diff(a, b).stdout.splitlines() if line[:1].strip()]
    assert lines == ["ids differ: a ", "src: identical", "tgt: ids diffe", "only in b.json"]
    data = json.loads(diff(a, b, "--json").stdout)
    assert (data["vocabs"]["src"]["verdict"], data["only_b"]) == ("identical", ["extra"])
    assert diff(a, a).returncode == diff(a, b, "--name", "src").returncode == 0
    assert diff(a, b, "--name-a", "tgt", "--name-b", "src").returncode == 0
    assert "--name-a" in diff(a, {"x": OLD, "y": OLD}).stderr


def test_one_of_several_against_a_lone_one(diff):
    several = {"src": OLD, "tgt": NEW}
    assert diff(several, NEW, "--name", "tgt").returncode == 0
    assert diff(several, NEW).returncode == diff(OLD, OLD, "--name", "tgt").returncode == 2


def test_a_checkpoint_against_its_vocabulary_file(cli):
    folder = FIXTURES / "opennmt-0.4.1"
    assert cli("diff", folder / "rnn.pt", folder / "rnn.vocab.pt").returncode == 0
