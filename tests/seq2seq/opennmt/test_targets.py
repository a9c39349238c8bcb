import json
import math

import numpy
import pytest

import vocabbridge as vb
from tests.seq2seq.opennmt.editing import list_again, moments_by_weight, parts_of, saved
from tests.seq2seq.opennmt.toys import Toy
from tests.systems import IS_WINDOWS, split_command
from vocabbridge.containers.pickles.records import Name, call
from vocabbridge.containers.pickles.views import attributes, entries
from vocabbridge.core.tensor import Tensor

OLD_RNN = Toy("0.4.1", "rnn")
WORDS = "decoder.embeddings.make_embedding.emb_luts.0.weight"


@pytest.fixture
def migrate(tmp_path):
    """Migrate a toy, or changed parts, to `result`, and return the notes by their codes."""

    def run(source, target, name="result", **options):
        is_toy = isinstance(source, Toy)
        path = source.copied_to(tmp_path) if is_toy else saved(source, tmp_path / "changed.pt")
        return {note.code: note for note in vb.migrate(path, tmp_path / name, to=target, **options)}

    return run


def test_the_notes_list_the_steps_and_end_with_the_command(migrate, tmp_path):
    source = Toy("0.4.1", "transformer")
    notes = migrate(source, "opennmt-3")
    assert {"drop-attention-masks", "rescale-layer-norms", "declare-biases"} < set(notes)
    assert all(note.level == "info" for note in notes.values())
    assert list(notes)[-1] == "decoding-command"
    assert "-length_penalty none -max_length_ratio 0 -max_length 100" in str(
        notes["decoding-command"]
    )

    old, new = parts_of(source.copied_to(tmp_path))["model"], parts_of(tmp_path / "result")["model"]
    rescaled = old["encoder.layer_norm.a_2"].array() * math.sqrt(31 / 32)
    assert new["encoder.layer_norm.weight"].array() == pytest.approx(rescaled)
    assert new[WORDS].array().tobytes() == old[WORDS].array().tobytes()


def test_a_step_that_is_not_needed_leaves_no_note(migrate):
    notes = migrate(Toy("2.3.0", "rnn"), "opennmt-3")
    assert not {"rescale-layer-norms", "declare-biases", "list-dropout"} & set(notes)


@pytest.mark.parametrize("target", ["opennmt-2", "opennmt-3"])
def test_ids_and_ties_are_kept(target, migrate, tmp_path):
    source = Toy("1.2.0", "shared")
    migrate(source, target)
    old, new = vb.load_all(source.copied_to(tmp_path)), vb.load_all(tmp_path / "result")
    assert (new["src"], new["tgt"]) == (old["src"], old["tgt"])
    parts = parts_of(tmp_path / "result")
    assert next(iter(parts["generator"].values())).storage is parts["model"][WORDS].storage


@pytest.mark.parametrize("target", ["opennmt-2", "opennmt-3"])
def test_nothing_that_the_input_names_reaches_the_output(target, migrate, tmp_path):
    parts = parts_of(Toy("1.2.0", "rnn").copied_to(tmp_path))
    planted = call("planted.function", "argument")
    parts["opt"].update(hook=planted, hooks=[1, Name("planted", "Class")])
    parts["extra"] = planted
    entries(entries(parts["optim"])["optimizer"])["param_groups"][0].values[0] = planted
    attributes(entries(parts["vocab"])["src"])["fields"][0][1].state.values[-2] = planted

    notes = migrate(parts, target)

    assert "'hook', 'hooks'" in notes["drop-object-options"].message
    assert notes["dropped-optimizer-state"].level == "warning"
    assert "'extra'" in notes["dropped-entries"].message
    assert b"planted" not in (tmp_path / "result").read_bytes()


@pytest.mark.parametrize(
    ("toy", "target", "warnings"),
    [
        (Toy("1.2.0", "bridge"), "opennmt-3", {"bridge-changed"}),
        (Toy("1.2.0", "bridge"), "opennmt-2", set()),
        (Toy("2.3.0", "bridge"), "eole", {"bridge-changed"}),
        (Toy("3.5.1", "bridge"), "eole", set()),
        (Toy("2.3.0", "transformer"), "eole", set()),
    ],
    ids=str,
)
def test_warnings(toy, target, warnings, migrate):
    notes = migrate(toy, target)
    assert {code for code, note in notes.items() if note.level == "warning"} == warnings
    assert "bridge-changed" not in warnings or "-bridge" in notes["bridge-changed"].message


def test_transforms_are_mentioned(migrate, tmp_path):
    parts = parts_of(Toy("2.3.0", "rnn").copied_to(tmp_path))
    parts["opt"]["transforms"] = ["sentencepiece", "filtertoolong"]
    assert "transforms 'sentencepiece', so" in migrate(parts, "eole")["text-transforms"].message


def test_the_layout_of_2017(migrate, tmp_path):
    parts = parts_of(OLD_RNN.copied_to(tmp_path))
    modern = parts["model"]
    bias = "decoder.rnn.layers.0.bias_ih"
    parts["model"] = {name.replace("make_embedding.", ""): modern[name] for name in modern}
    parts["model"][bias] = Tensor.from_array(modern[bias].array()[None])
    parts["opt"] = {"encoder_type": "rnn", "brnn": True, "decoder_type": "rnn", "rnn_size": 32}

    notes = migrate(parts, "opennmt-3")

    assert {"nest-embeddings", "flatten-biases", "supply-training-options"} < set(notes)
    result = parts_of(tmp_path / "result")
    assert list(result["model"]) == list(modern)
    assert numpy.array_equal(result["model"][bias].array(), modern[bias].array())
    assert (result["opt"]["encoder_type"], result["opt"]["enc_layers"]) == ("brnn", 1)


def test_a_copy_generator_is_tied_only_if_it_was_trained_so(migrate, tmp_path):
    assert "untie-copy-generator" not in migrate(Toy("2.3.0", "copy_reused"), "opennmt-2")
    parts = parts_of(Toy("0.4.1", "copy").copied_to(tmp_path))
    parts["opt"]["share_decoder_embeddings"] = True
    assert "untie-copy-generator" in migrate(parts, "opennmt-2")
    assert parts_of(tmp_path / "result")["opt"]["share_decoder_embeddings"] is False


@pytest.mark.parametrize("target", ["opennmt-3", "eole"])
def test_a_duplicate_is_renamed_and_the_trained_row_keeps_the_name(target, migrate, tmp_path):
    parts = parts_of(OLD_RNN.copied_to(tmp_path))
    list_again(parts, "tgt", "W3", 4)
    list_again(parts, "tgt", "W3<duplicate-4>", 5)

    notes = migrate(parts, target)

    result = tmp_path / "result"
    old = vb.load(tmp_path / "changed.pt", "tgt")
    new = vb.load(result / "vocab.json" if target == "eole" else result, "tgt")
    assert new.tokens == (*old.tokens[:4], "W3<duplicate-4>_", *old.tokens[5:])
    assert new.encode(old) == old.encode(old)
    assert "'W3<duplicate-4>_'" in notes["renamed-duplicates"].message


def test_version_2_keeps_a_duplicate(migrate, tmp_path):
    parts = parts_of(OLD_RNN.copied_to(tmp_path))
    list_again(parts, "tgt", "W3", 4)
    assert "renamed-duplicates" not in migrate(parts, "opennmt-2")
    assert vb.load(tmp_path / "result", "tgt") == vb.load(tmp_path / "changed.pt", "tgt")


def test_unknown_words_keep_their_row_when_their_token_is_a_duplicate(migrate, tmp_path):
    parts = parts_of(OLD_RNN.copied_to(tmp_path))
    list_again(parts, "src", "<unk>", 7)
    notes = migrate(parts, "opennmt-3", accept=["vocab-changed"])
    assert "'<unk><duplicate-7>'" in notes["vocab-changed"].message
    assert vb.load(tmp_path / "result", "src").encode(["unheard", "<unk><duplicate-7>"]) == [0, 7]


def test_a_repeated_row_takes_the_name_that_the_table_has_for_it(migrate, tmp_path):
    parts = parts_of(OLD_RNN.copied_to(tmp_path))
    tokens = attributes(dict(parts["vocab"])["tgt"])["itos"]
    original = tuple(tokens)
    tokens[5] = tokens[9]
    migrate(parts, "opennmt-3")
    assert vb.load(tmp_path / "result", "tgt").tokens == original


@pytest.mark.parametrize("target", ["opennmt-2", "opennmt-3"])
def test_what_a_field_did_to_the_text_is_kept_or_told(target, migrate, tmp_path):
    parts = parts_of(Toy("1.2.0", "rnn").copied_to(tmp_path))
    field = attributes(entries(parts["vocab"])["src"])["fields"][0][1]
    field.state = {**attributes(field), "lower": True}
    tokenize = field.state["tokenize"]
    tokenize.state = (*tokenize.state[:2], {"truncate": 400}, None)

    notes = migrate(parts, target, accept=["prepare-input"])

    if target == "opennmt-2":
        result = vb.load_all(tmp_path / "result")
        assert (result["src"].settings["lower"], result.settings["truncate"]) == (
            True,
            {"src": 400},
        )
    else:
        assert "lower-cased the source and cut the source after 400" in str(notes["prepare-input"])


def test_a_vocabulary_that_no_layer_uses_is_left_out_with_a_warning(migrate, tmp_path):
    parts = parts_of(OLD_RNN.copied_to(tmp_path))
    parts["vocab"].append(("topic", dict(parts["vocab"])["tgt"]))
    assert "'topic'" in migrate(parts, "opennmt-2")["dropped-vocabularies"].message
    assert list(vb.load_all(tmp_path / "result")) == ["src", "tgt"]


def test_an_early_version_3_searched_its_beam_by_another_rule(migrate, tmp_path):
    parts = parts_of(Toy("3.5.1", "transformer").copied_to(tmp_path))
    del parts["opt"]["rotary_theta"], parts["opt"]["norm_eps"]
    notes = migrate(parts, "opennmt-3")
    assert notes["beam-search-differs"].level == "warning"
    assert notes["decoding-command"].message.endswith("avg -max_length_ratio 0 -max_length 250")


def test_a_model_that_version_3_cannot_train_gets_a_note(migrate, tmp_path):
    parts = parts_of(Toy("2.3.0", "no_input_feed").copied_to(tmp_path))
    assert "translates-only" not in migrate(parts, "opennmt-3", "ungated")
    parts["opt"]["context_gate"] = "both"
    for name, inputs in [("gate", 48), ("source_proj", 16), ("target_proj", 32)]:
        for kind, shape in [("weight", (16, inputs)), ("bias", 16)]:
            zeros = Tensor.from_array(numpy.zeros(shape, "float32"))
            parts["model"][f"decoder.context_gate.context_gate.{name}.{kind}"] = zeros
    assert "-context_gate" in migrate(parts, "opennmt-3")["translates-only"].message


def test_an_early_mean_encoder_gets_a_warning(migrate, tmp_path):
    assert "mean-changed" not in migrate(Toy("2.3.0", "mean"), "opennmt-3")
    parts = parts_of(OLD_RNN.copied_to(tmp_path))
    parts["opt"]["encoder_type"] = "mean"
    parts["model"] = {n: w for n, w in parts["model"].items() if not n.startswith("encoder.rnn")}
    assert "-batch_size 1" in migrate(parts, "opennmt-3")["mean-changed"].message


@pytest.mark.parametrize("first", ["weights-only", "opennmt-2"])
def test_a_result_can_be_migrated_again(first, migrate, tmp_path):
    migrate(OLD_RNN, "opennmt-3", "direct")
    migrate(OLD_RNN, first, "halfway")
    vb.migrate(tmp_path / "halfway", tmp_path / "result", to="opennmt-3")

    direct, again = tmp_path / "direct", tmp_path / "result"
    assert dict(vb.load_all(again)) == dict(vb.load_all(direct))
    assert parts_of(again)["opt"] == parts_of(direct)["opt"]
    assert entries(parts_of(again)["optim"])["training_step"] > 100
    numpy.testing.assert_equal(moments_by_weight(again), moments_by_weight(direct))


def test_the_eole_folder(migrate, tmp_path):
    migrate(OLD_RNN, "eole")
    files = sorted(path.name for path in (tmp_path / "result").iterdir())
    assert files == ["config.json", "model.00.safetensors", "vocab.json"]
    config = json.loads((tmp_path / "result" / "config.json").read_text())
    assert config["inference"] == {"batch_size": 1}


def test_an_odd_name_stays_one_word_of_the_command(migrate, tmp_path):
    name = "my model; it's &.pt" if IS_WINDOWS else "my model; it's $HOME.pt"
    command = migrate(OLD_RNN, "opennmt-3", name)["decoding-command"].message.partition("run: ")[2]
    assert str(tmp_path / name) in split_command(command)


@pytest.mark.parametrize("target", ["opennmt-2", "opennmt-3", "eole"])
def test_an_interruption_leaves_nothing(target, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    source = OLD_RNN.copied_to(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        vb.migrate(source, tmp_path / "result", to=target, progress=interrupt)
    assert list(tmp_path.iterdir()) == [source]


def test_the_command_prints_the_steps_as_one_line(cli, tmp_path):
    source = Toy("0.4.1", "transformer").copied_to(tmp_path)
    lines = cli("migrate", source, tmp_path / "result", "--to", "opennmt-3").stderr.splitlines()
    assert lines[0].startswith("steps: drop-attention-masks, rename-layer-norms, rescale-layer")
    assert not [line for line in lines[1:] if "layer norm" in line]
