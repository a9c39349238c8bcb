"""The names, the printed layers and the refusals of `--to pytorch`, with no framework."""

import json

import pytest

import vocabbridge as vb
from tests.checkpoints.gluon.editing import MODELS, arrays_of, saved


def cell(stem, rows=16, inputs=5, size=4):
    shapes = {"i2h_weight": (rows, inputs), "h2h_weight": (rows, size)}
    shapes.update(i2h_bias=(rows,), h2h_bias=(rows,))
    return {stem + part: shape for part, shape in shapes.items()}


def without(arrays, name):
    return {other: array for other, array in arrays.items() if other != name}


@pytest.fixture
def migrate(tmp_path):
    def run(arrays):
        source = saved(arrays, tmp_path / "net.params")
        return vb.migrate(source, tmp_path / "net.pt", to="pytorch")

    return run


def test_a_language_model(cli, tmp_path):
    source = MODELS / "language_model.params"
    result = cli("migrate", source, tmp_path / "lm.pt", "--to", "pytorch")
    assert result.returncode == 0
    assert "encoder: nn.LSTM(8, 8, num_layers=2)" in result.stderr
    assert "'decoder.0.weight' equals 'embedding.0.weight'" in result.stderr
    assert "warning" not in result.stderr
    old, new = arrays_of(source), arrays_of(tmp_path / "lm.pt")
    assert len(old) == len(new)
    assert (new["encoder.weight_hh_l1"] == old["encoder._unfused.1.h2h_weight"]).all()
    assert cli("check", tmp_path / "lm.pt", "--vocab", MODELS / "bert.json").returncode == 0
    summary = json.loads(cli("inspect", source, "--json").stdout)["checkpoint"]
    assert summary["architecture"] == "1 x Embedding, 1 x LSTM, 1 x Linear"
    assert (summary["targets"][-1], summary["refused"]) == ("pytorch", {})


@pytest.mark.parametrize(
    ("arrays", "printed", "key"),
    [
        (cell("rnn.l0_"), "rnn: nn.LSTM(5, 4)", "rnn.weight_ih_l0"),
        (cell("arg:gru0_l0_", 12), "gru0: nn.GRU(5, 4)", "gru0.bias_hh_l0"),
        (cell("my_rnn.0.", 4), "my_rnn.0: nn.RNNCell(5, 4)", "my_rnn.0.weight_hh"),
        (
            {**cell("a._unfused.0."), **cell("a._unfused.2.", inputs=4)},
            "a: nn.LSTM(5, 4, num_layers=2)",
            "a.weight_ih_l1",
        ),
        (
            {**cell("a.l_cell."), **cell("a.r_cell.", 12)},
            "a.r_cell: nn.GRUCell(5, 4)",
            "a.l_cell.bias_ih",
        ),
        (
            dict.fromkeys(["bn_gamma", "bn_beta", "aux:bn_moving_mean", "bn_moving_var"], (3,)),
            "bn: nn.BatchNorm1d(3), or its 2d or 3d",
            "bn.running_var",
        ),
        ({"w.weight": (3, 2)}, "w: nn.Linear(2, 3, bias=False) or nn.Embedding(3, 2)", "w.weight"),
    ],
)
def test_names_and_layers(migrate, tmp_path, arrays, printed, key):
    assert printed in [note.message for note in migrate(arrays)]
    assert key in arrays_of(tmp_path / "net.pt")


def test_a_tensor_of_no_layer_keeps_its_name_with_a_warning(migrate, tmp_path):
    names = ["crf.transitions", "encoder.position_weight", "mix.gamma", "att.my_W", "att.bias"]
    names += ["own_weight", "own_bias"]
    notes = migrate(dict.fromkeys(names, (3,)))
    (warning,) = (note for note in notes if note.level == "warning")
    assert all(name in warning.message for name in names)
    assert list(arrays_of(tmp_path / "net.pt")) == names


def test_every_fault_is_given_at_once(migrate, tmp_path):
    arrays = {
        **without(cell("a._unfused.0."), "a._unfused.0.h2h_bias"),
        **cell("b._unfused.0."),
        **cell("b._unfused.1.", inputs=7),
        **cell("c.", rows=8),
        **without(cell("d."), "d.i2h_weight"),
        **cell("e._unfused.0.l_cell."),
        "f.weight": (3, 2),
        "f.bias": (2,),
        "g.bias": (2,),
        "norm.gamma": (2,),
        **cell("h.l0_"),
        **cell("h._unfused.0."),
        **cell("i.l0_"),
        "i.weight_ih_l0": (2,),
    }
    with pytest.raises(vb.VocabError) as caught:
        migrate(arrays)
    named = ["a._unfused.0.h2h_bias", "b._unfused.1.i2h_weight has the shape (16, 7)", "'c' has"]
    named += ["d.i2h_weight", "e._unfused.0.r_cell", "f.bias", "g.weight", "norm.beta", "'h."]
    named += ["the name 'i.weight_ih_l0'"]
    assert [text for text in named if text not in str(caught.value)] == []
    assert not (tmp_path / "net.pt").exists()


def test_an_empty_file_is_refused(migrate):
    with pytest.raises(vb.VocabError, match="no weights"):
        migrate({})
