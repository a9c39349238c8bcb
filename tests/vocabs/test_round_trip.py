"""The read-back catches a writer that forgot a rule. Each format here is broken on purpose."""

import json
import pickle

import pytest

import vocabbridge as vb
from tests.answers import recorded, short_name
from vocabbridge.core import settings
from vocabbridge.vocabs.formats import table
from vocabbridge.vocabs.kit.format import Format, Writer, of_one, single_bundle

VOCAB = vb.Vocab(["<unk>", "a", "b"], unk_id=0)


def read_text(text, context):
    header, *tokens = text.removesuffix("\n").split("\n")
    return single_bundle(vb.Vocab(tokens, **json.loads(header)), "broken")


def read_json(view, context):
    return (
        single_bundle(vb.Vocab(view.fields["listed"], unk_id=0), "broken")
        if view.has("listed")
        else None
    )


def as_text(vocab, tokens=None, **changes):
    header = {"unk_id": vocab.unk_id, "settings": dict(vocab.settings), **changes}
    return "".join(f"{line}\n" for line in (json.dumps(header), *(tokens or vocab.tokens)))


@pytest.fixture
def save_as(monkeypatch, tmp_path):
    def save(write, vocab=VOCAB, kind="text", **options):
        reader = {"read_text": read_text} if kind == "text" else {"read": read_json}
        writer = Writer(kind, of_one(lambda vocab, notes: write(vocab)))
        format = Format("broken", "A format with no rules", writers=(writer,), **reader)
        monkeypatch.setattr(table, "FORMATS", (format, *table.FORMATS))
        try:
            return vb.save(vocab, tmp_path / "out", format="broken", **options)
        except vb.VocabError:
            assert list(tmp_path.iterdir()) == []
            raise

    return save


def test_a_sound_writer_passes_with_no_note(save_as):
    assert save_as(as_text, strict=True) == []


def test_a_moved_id_is_refused(save_as):
    with pytest.raises(vb.VocabError, match=r"2 tokens \('a', 'b'\) would get another id"):
        save_as(lambda vocab: as_text(vocab, ["<unk>", "b", "a"]))


def test_an_added_token_is_refused(save_as):
    with pytest.raises(vb.VocabError, match=r"\('c'\) would get another id"):
        save_as(lambda vocab: as_text(vocab, [*vocab, "c"]))


def test_an_id_that_decodes_otherwise_is_refused(save_as):
    with pytest.raises(vb.VocabError, match="decode to another token"):
        save_as(lambda vocab: as_text(vocab, [*vocab, "a"]))


@pytest.mark.parametrize(("unk_id", "said"), [(1, "gets id 1"), (None, "is an error")])
def test_another_unknown_id_is_refused(save_as, unk_id, said):
    with pytest.raises(vb.VocabError, match=f"gets id 0 here, and there it {said}"):
        save_as(lambda vocab: as_text(vocab, unk_id=unk_id))


@pytest.mark.parametrize("token", ["c\r", "c\ud800"])
def test_a_token_that_a_text_file_alters_is_refused(save_as, token):
    with pytest.raises(vb.VocabError, match="would get another id"):
        save_as(as_text, VOCAB.extended([token]))


def test_a_token_that_json_alters_is_refused(save_as):
    # JSON reads two surrogates back as the one character that they spell.
    with pytest.raises(vb.VocabError, match="would get another id"):
        save_as(lambda v: {"listed": list(v)}, VOCAB.extended(["\ud83d\ude00"]), kind="json")


@pytest.mark.parametrize(
    "stated", [{"lower": True}, {"sequential": False}, {"fix_length": 0}, {"my_own": False}]
)
def test_a_dropped_setting_has_a_note_whatever_its_value(save_as, stated):
    vocab = vb.Vocab(VOCAB.tokens, unk_id=0, settings=stated)
    with pytest.raises(vb.VocabError, match="strict"):
        save_as(lambda vocab: as_text(vocab, settings={}), vocab, strict=True)
    (note,) = save_as(lambda vocab: as_text(vocab, settings={}), vocab)
    assert (note.code, note.level) == ("dropped-settings", "warning")
    assert repr(*stated) in note.message


def test_a_default_may_be_left_out_and_may_not_be_overturned(save_as):
    defaults = {"lower": False, "sequential": True, "tokenizer": "whitespace", "stop_words": []}
    vocab = vb.Vocab(VOCAB.tokens, unk_id=0, settings=defaults)
    assert save_as(lambda vocab: as_text(vocab, settings={}), vocab) == []
    (note,) = save_as(lambda vocab: as_text(vocab, settings={"lower": True}), vocab)
    assert "'lower'" in note.message


@pytest.mark.parametrize(
    "path", [path for path, entry in recorded().items() if "refused" not in entry], ids=short_name
)
def test_readers_give_only_declared_settings(path):
    bundle = vb.load_all(path, format=recorded()[path].get("format"))
    keys = {key for owner in (bundle, *bundle.values()) for key in owner.settings}
    assert keys <= settings.DECLARED.keys() or bundle.format == "vocabbridge"


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ({"<pad>": -1, "a": 0, "b": 1, "c": 2}, 2),
        # '<unk>' is taken as the unknown token: a guess, and no loss.
        (["<pad>", "<unk>", "a"], 0),
    ],
)
def test_strict_refuses_a_loss_on_reading(cli, tmp_path, content, code):
    source = tmp_path / "in"
    source.write_text(json.dumps(content) if isinstance(content, dict) else "\n".join(content))
    done = cli("convert", source, tmp_path / "out.json", "--strict")
    assert (done.returncode, (tmp_path / "out.json").exists()) == (code, code == 0)
    assert cli("convert", source, tmp_path / "lax.json").returncode == 0


class Words(vb.Vocab):
    pass


def test_our_own_classes_are_read_whole(load_pickled):
    words = Words(["a", "b", "x"], unk_id=2, aliases={"A": 0}, settings={"lower": True})
    bundle = vb.Bundle({"src": words, "tgt": words, "tags": VOCAB}, settings={"data_task": "lm"})
    for again in load_pickled(bundle), vb.Bundle.from_object({"step": 1, "vocabs": bundle}):
        assert (dict(again), again.settings) == (dict(bundle), bundle.settings)
        assert again["src"] is again["tgt"]
        assert (again["src"].settings, again.format) == (words.settings, "vocabbridge")
    assert pickle.loads(pickle.dumps(bundle)) == bundle


def test_fairseqs_overwritten_end_token_goes_only_where_its_role_keeps_its_id(tmp_path):
    (tmp_path / "dict.txt").write_text("</s> 0 #fairseq:overwrite\na 2\n")
    vocab = vb.load(tmp_path / "dict.txt")
    for format in ("vocabbridge", "fairseq"):
        vb.save(vocab, tmp_path / format, format=format)
        assert vb.load(tmp_path / format).encode(["</s>", "a"], eos=True) == [4, 5, 2]
    for format in ("torchtext-field", "gluonnlp"):
        with pytest.raises(vb.VocabError, match="role has another id"):
            vb.save(vocab, tmp_path / format, format=format)
        assert not (tmp_path / format).exists()
