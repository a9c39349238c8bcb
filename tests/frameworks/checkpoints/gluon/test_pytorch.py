"""Real MXNet's layers, loaded into the `torch.nn` layers that `migrate` names, compute the same."""

import gluonnlp
import mxnet
import numpy
import pytest
import torch
from mxnet.gluon import contrib, nn, rnn

import vocabbridge as vb
from fixtures.gluonnlp_models import randomize, save

ENVIRONMENTS = ["gluonnlp"]

SCHEMES = ["attributes", "prefixes", "export"]
IDS = numpy.random.RandomState(0).randint(0, 20, (6, 3))


def migrated(net, values, scheme="attributes", run=None):
    """The old outputs, and the layers made by the printed calls and loaded, in the file's order."""
    run = run or net
    values = mxnet.nd.array(values)
    randomize(net, lambda: run(values))
    if scheme == "export":
        net.hybridize()
    outputs = run(values)
    notes = vb.migrate(save(net, "net", scheme), "net.pt", to="pytorch")
    assert [note for note in notes if note.level == "warning"] == []
    state, layers = torch.load("net.pt", weights_only=True), []
    for note in (note for note in notes if note.code == "torch-layer"):
        block, _, call = note.message.partition(": ")
        call = call.partition(", whose")[0].partition(", or its")[0].partition(" or ")[0]
        layer = eval(call, {"nn": torch.nn})
        prefix = "" if block == "the model" else f"{block}."
        layer.load_state_dict({name: state.pop(prefix + name) for name in layer.state_dict()})
        layers.append(layer.eval())
    assert not state
    return (outputs[0] if isinstance(outputs, (list, tuple)) else outputs).asnumpy(), layers


def assert_same(new, old):
    numpy.testing.assert_allclose(new.detach().numpy(), old, atol=1e-5, rtol=0)


def through(layers, values):
    for layer in layers:
        values = layer(values)
        values = values[0] if isinstance(values, tuple) else values
    return values


def floats(*shape):
    return numpy.random.RandomState(1).normal(size=shape).astype("float32")


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("mode", ["lstm", "gru", "rnn_tanh"])
@pytest.mark.parametrize("kind", ["StandardRNN", "AWDRNN"])
def test_language_models(kind, mode, tied, scheme):
    hidden = 8 if kind == "StandardRNN" and tied else 6
    rate = 0 if scheme == "export" else 0.2  # gluonnlp cannot export these with dropout.
    others = ["weight_drop", "drop_h", "drop_i", "drop_e"] if kind == "AWDRNN" else []
    rates = dict.fromkeys(["dropout", *others], rate)
    net = getattr(gluonnlp.model, kind)(mode, 20, 8, hidden, 3, tie_weights=tied, **rates)
    old, layers = migrated(net, IDS, scheme)
    if tied and scheme != "attributes":  # The one table has one name.
        layers = [torch.nn.Embedding.from_pretrained(layers[0].weight), *layers[1:], layers[0]]
    assert_same(through(layers, torch.tensor(IDS)), old)


class Tagger(mxnet.gluon.HybridBlock):
    def __init__(self, layer):
        super().__init__()
        with self.name_scope():
            self.embedding = nn.Embedding(20, 5)
            self.encoder = layer(4, 2, bidirectional=True, dropout=0.3, input_size=5)
            self.tags = nn.Dense(7, flatten=False)

    def hybrid_forward(self, functions, ids):
        return self.tags(self.encoder(self.embedding(ids)))


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("layer", [rnn.LSTM, rnn.GRU])
def test_a_bidirectional_tagger(layer, scheme):
    old, layers = migrated(Tagger(layer), IDS, scheme)
    assert_same(through(layers, torch.tensor(IDS)), old)


def test_a_module_with_the_same_attributes_loads_it_and_trains():
    old, _ = migrated(Tagger(rnn.LSTM), IDS)
    model = torch.nn.Module()
    model.embedding, model.tags = torch.nn.Embedding(20, 5), torch.nn.Linear(8, 7)
    model.encoder = torch.nn.LSTM(5, 4, 2, bidirectional=True)
    model.load_state_dict(torch.load("net.pt", weights_only=True))
    logits = through([model.embedding, model.encoder, model.tags], torch.tensor(IDS))
    assert_same(logits, old)
    logits.sum().backward()
    assert all(parameter.grad.any() for parameter in model.parameters())


def test_a_plain_rnn_needs_the_relu_that_the_note_names():
    old, (layer,) = migrated(rnn.RNN(4), floats(6, 3, 5))
    notes = vb.migrate("net.params", "net.pt", to="pytorch")
    assert any("nonlinearity='relu'" in note.message for note in notes)
    with_relu = torch.nn.RNN(5, 4, nonlinearity="relu")
    with_relu.load_state_dict(layer.state_dict())
    assert_same(with_relu(torch.tensor(floats(6, 3, 5)))[0], old)


@pytest.mark.parametrize("scheme", SCHEMES[:2])
@pytest.mark.parametrize("cell", [rnn.LSTMCell, rnn.GRUCell, rnn.RNNCell])
def test_cells(cell, scheme):
    net, values = cell(4), floats(6, 3, 5)
    old, (layer,) = migrated(net, values, scheme, lambda x: net.unroll(6, x, None, "TNC", True))
    state = None
    for step, expected in zip(torch.tensor(values), old):
        state = layer(step, state)
        assert_same(state[0] if cell is rnn.LSTMCell else state, expected)


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize(
    "make",
    [
        lambda: rnn.BidirectionalCell(rnn.LSTMCell(4), rnn.LSTMCell(4)),
        lambda: contrib.rnn.LSTMPCell(6, 3),
    ],
    ids=["bidirectional", "projected"],
)
def test_cells_that_only_a_whole_layer_of_torch_has(make):
    net, values = make(), floats(6, 3, 5)
    old, layers = migrated(net, values, run=lambda x: net.unroll(6, x, None, "TNC", True))
    assert_same(through(layers, torch.tensor(values)), old)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: [nn.Conv1D(4, 3), nn.BatchNorm(), nn.PReLU(), nn.LayerNorm()], (2, 3, 7)),
        (lambda: [nn.Conv2D(4, (2, 3), use_bias=False), nn.Conv2DTranspose(2, 2)], (2, 3, 5, 6)),
        (lambda: [nn.Conv3D(2, 2), nn.Dense(3, flatten=False, use_bias=False)], (1, 3, 4, 4, 4)),
        (lambda: [nn.Conv1DTranspose(6, 2, groups=2, in_channels=4)], (2, 4, 5)),
    ],
    ids=["1d", "2d", "3d", "grouped"],
)
def test_convolutions_and_norms(make, shape, scheme):
    net = nn.HybridSequential()
    net.add(*make())
    old, layers = migrated(net, floats(*shape), scheme)
    assert_same(through(layers, torch.tensor(floats(*shape))), old)
