"""`load_checkpoint` against torch: old whole models, tensors, stand-ins, and hostile layers."""

import json
import pickle
import re
import struct
import sys

import pytest
import torch
from torch import nn
from torch.nn.utils import prune

import vocabbridge as vb
from fixtures import own_models
from tests.answers import recorded, short_name
from tests.compat.programs import RUN, run_program
from tests.compat.rebuilding import routes
from tests.compat.rebuilding.routes import CALLABLES, load_and_use, witness  # noqa: F401
from tests.locations import FIXTURES
from vocabbridge.checkpoints.stock_layers import STOCK_LAYERS
from vocabbridge.compat.rebuilding import fixed_lists
from vocabbridge.compat.rebuilding.layers import _template
from vocabbridge.containers.pickles.records import Name, Persistent, Table, call, instance
from vocabbridge.containers.pickles.writer import write_pickle
from vocabbridge.containers.torch_reading import MAGIC_NUMBER

ENVIRONMENTS = ["torch"]

OWN = [own_models.Recurrent, own_models.Convolutional, own_models.Bags, own_models.Attentive]
MODELS = sorted(FIXTURES.glob("torch-*/*.pt"))


@pytest.fixture
def reload(tmp_path):
    def reload(value, allow=(), **options):
        torch.save(value, tmp_path / "file", **options)
        return vb.load_checkpoint(tmp_path / "file", allow=allow)

    return reload


@pytest.mark.parametrize("path", MODELS, ids=short_name)
def test_an_old_whole_model_gives_its_recorded_output(path):
    random_state = torch.get_rng_state()
    model = vb.load_checkpoint(path, allow=OWN)
    assert torch.equal(torch.get_rng_state(), random_state)
    expected = torch.tensor(json.loads((path.parent / "outputs.json").read_bytes())[path.stem])
    ids = torch.tensor(own_models.IDS)
    with torch.no_grad():
        torch.testing.assert_close(model(ids), expected, atol=1e-5, rtol=0)
    # It has all that a new one has, and goes on training.
    new = next(kind for kind in OWN if isinstance(getattr(model, "module", model), kind))()
    assert getattr(model, "module", model).state_dict().keys() == new.state_dict().keys()
    assert repr(model)
    model.train()(ids).sum().backward()


@pytest.mark.parametrize("folder", sorted({path.parent for path in MODELS}), ids=lambda p: p.name)
def test_ties_and_frozen_weights_are_kept(folder):
    recurrent = vb.load_checkpoint(folder / "recurrent.pt", allow=OWN)
    assert recurrent.decoder.weight is recurrent.embedding.weight
    assert recurrent.embedding.weight.requires_grad
    frozen = vb.load_checkpoint(folder / "convolutional.pt", allow=OWN).embedding.weight
    assert (type(frozen), frozen.requires_grad) == (nn.Parameter, False)


def test_run_mends_the_same_models(tmp_path):
    source = """
        import json, pathlib, sys, torch

        sys.path.insert(0, sys.argv[1])
        from own_models import IDS

        for path in map(pathlib.Path, sys.argv[2:]):
            expected = json.loads((path.parent / "outputs.json").read_bytes())[path.stem]
            with torch.no_grad():
                output = torch.load(path, map_location="cpu")(torch.tensor(IDS))
            assert torch.allclose(output, torch.tensor(expected), atol=1e-5), path
    """
    run_program(tmp_path, source, FIXTURES, *MODELS, launcher=(*RUN, "--trust-pickles"))


def test_every_stock_layer_comes_back_as_it_was(reload):
    layers = [_template(name) for name in STOCK_LAYERS]
    for loaded, layer in zip(reload(layers), layers):
        assert (type(loaded), repr(loaded)) == (type(layer), repr(layer))
        assert vars(loaded).keys() >= vars(layer).keys()
        torch.testing.assert_close(loaded.state_dict(), layer.state_dict())


def test_every_name_on_the_fixed_lists_exists():
    assert [name for name in fixed_lists._CLASSES if fixed_lists.listed_class(name) is None] == []
    assert [name for name in fixed_lists._VALUES if fixed_lists.listed_value(name) is None] == []


def as_before_1_5(layer):
    for name in ("_reversed_padding_repeated_twice", "_non_persistent_buffers_set"):
        vars(layer).pop(name, None)
    return layer


@pytest.mark.parametrize(
    ("mode", "padding", "answer"),
    [
        ("reflect", 1, [0, 1, 2, 3, 0]),
        ("circular", 1, [1, 2, 3]),
        ("circular", 3, [2, 3, 1, 2, 3, 1]),
    ],
)
def test_padding_is_that_of_torch_1_4(reload, mode, padding, answer):
    layer = nn.Conv1d(1, 1, 1, padding=padding, padding_mode=mode, bias=False)
    nn.init.ones_(layer.weight)
    assert reload(as_before_1_5(layer))(torch.tensor([[[1.0, 2, 3]]])).tolist() == [[answer]]


def test_a_scale_is_computed_again_only_before_torch_1_6(reload):
    layer, x = nn.Upsample(scale_factor=1.7), torch.arange(6.0).reshape(1, 1, 6)
    expected = layer(x)
    del layer.recompute_scale_factor  # It came in 1.11.
    assert torch.equal(reload(layer)(x), expected)
    assert torch.equal(reload(as_before_1_5(layer))(x), nn.Upsample(10)(x))
    assert not torch.equal(expected, nn.Upsample(10)(x))


class Recurrent(nn.GRU):
    pass


def double(module, inputs, output):
    return 2 * output


def test_a_subclass_of_a_layer_and_an_allowed_hook(reload):
    layer, linear, x = Recurrent(2, 3), nn.Linear(2, 2), torch.ones(1, 2)
    linear.register_forward_hook(double)
    loaded = reload([layer, linear], allow=[Recurrent, double])
    assert torch.equal(loaded[0](x)[0], layer(x)[0])
    assert torch.equal(loaded[1](x), linear(x))
    with pytest.raises(vb.VocabError, match=r"allow=\[double\]"):
        reload(linear)(x)


def tensors():
    table = torch.arange(12.0).reshape(3, 4)
    labelled = nn.Parameter(torch.ones(2))
    labelled.role = "bias"
    kinds = (torch.bfloat16, torch.half, torch.bool, torch.int8, torch.complex64)
    return {
        "table": table,
        "view": table[1:, ::2].t(),
        "expanded": torch.arange(3).expand(2, 3),
        "scalar": torch.tensor(7),
        "empty": torch.zeros(0, 3),
        "learning": torch.ones(2, requires_grad=True),
        "frozen": nn.Parameter(torch.ones(2), requires_grad=False),
        "labelled": labelled,
        "sparse": table.to_sparse(),
        **{str(dtype): table.to(dtype) for dtype in kinds},
    }


@pytest.mark.parametrize("layout", ["zip", "stream", "pickle"])
def test_tensors(layout, tmp_path):
    saved, path = tensors(), tmp_path / "file"
    if layout == "pickle":
        path.write_bytes(pickle.dumps(saved))
    else:
        torch.save(saved, path, _use_new_zipfile_serialization=layout == "zip")
    loaded = vb.load_checkpoint(path)
    torch.testing.assert_close(loaded, saved, atol=0, rtol=0, check_stride=True)
    for name, tensor in saved.items():
        assert (type(loaded[name]), loaded[name].requires_grad) == (
            type(tensor),
            tensor.requires_grad,
        )
    assert loaded["labelled"].role == "bias"
    if layout != "pickle":
        loaded["table"].zero_()
        assert not loaded["view"].any()


def test_torchs_small_values_and_a_state_dicts_versions(reload):
    values = [torch.Size([2, 3]), torch.device("cuda:1"), torch.long, torch.tanh, torch.LongTensor]
    assert reload([*values, nn.functional.gelu, nn.ReLU]) == [*values, nn.functional.gelu, nn.ReLU]
    assert reload(torch.__version__) == torch.__version__
    state = nn.BatchNorm1d(2).state_dict()
    assert reload(state)._metadata == state._metadata
    assert reload(torch.ones(2).to(torch.uint16)).dtype == torch.uint16


@pytest.mark.parametrize("name", ["quantised", "meta"])
def test_a_kind_of_tensor_that_is_not_read_is_refused(reload, name):
    ones = torch.ones(2)
    tensor = (
        ones.to("meta") if name == "meta" else torch.quantize_per_tensor(ones, 1, 0, torch.qint8)
    )
    with pytest.raises(vb.VocabError, match="never made"):
        reload({"weight": tensor})


def test_a_storage_that_is_a_view_of_another_stays_tied(tmp_path):
    """Before 0.4.1, a storage's key could come with a part of it."""

    def tensor(size, view):
        storage = Persistent(("storage", Name("torch", "FloatStorage"), "0", "cpu", 4, view))
        return call("torch._utils._rebuild_tensor", storage, 0, (size,), (1,))

    pickles = [MAGIC_NUMBER, 1001, {}, [tensor(4, None), tensor(2, ("1", 1, 2))], ["0"]]
    data = struct.pack("<q4f", 4, 0, 1, 2, 3)
    (tmp_path / "file").write_bytes(b"".join(map(write_pickle, pickles)) + data)
    whole, part = vb.load_checkpoint(tmp_path / "file")
    part += 10
    assert whole.tolist() == [0, 11, 12, 3]


def test_a_damaged_tensor_is_refused(tmp_path):
    for size in (10, 10**6 * 3):
        torch.save(torch.full((size,), 1.5), tmp_path / "file")
        data = (tmp_path / "file").read_bytes()
        (tmp_path / "file").write_bytes(data.replace(struct.pack("<f", 1.5), bytes(4), 1))
        with pytest.raises(vb.VocabError, match="checksum"):
            vb.load_checkpoint(tmp_path / "file")


def test_an_optimizer_goes_on_with_its_model(reload):
    model = nn.Linear(2, 1)
    optimizer = torch.optim.Adam(model.parameters(), 0.1)

    def step(model, optimizer):
        optimizer.zero_grad()
        model(torch.ones(2)).square().sum().backward()
        optimizer.step()
        return model.weight

    step(model, optimizer)
    assert torch.equal(step(*reload([model, optimizer])), step(model, optimizer))


def test_an_optimizer_of_torch_0_4_gets_its_defaults():
    optim = type("Optimizer", (), {})
    checkpoint = vb.load_checkpoint(FIXTURES / "opennmt-0.4.1" / "rnn.pt", allow=[optim])
    optimizer = checkpoint["optim"].optimizer
    assert optimizer.defaults["lr"] == optimizer.param_groups[0]["lr"]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("OneCycleLR", [1, 9]), ("CyclicLR", [0.1, 1]), ("CosineAnnealingWarmRestarts", [3])],
)
def test_a_scheduler_goes_on(reload, name, arguments):
    optimizer = torch.optim.SGD(nn.Linear(2, 1).parameters(), 0.1, momentum=0.9)
    scheduler = getattr(torch.optim.lr_scheduler, name)(optimizer, *arguments)
    loaded = reload(scheduler)
    for each in (scheduler, loaded):
        each.optimizer.step()
        each.step()
    assert loaded.get_last_lr() == scheduler.get_last_lr()


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "wrap",
    [
        nn.utils.weight_norm,
        nn.utils.spectral_norm,
        lambda layer: prune.l1_unstructured(layer, "weight", 0.5),
        torch.optim.swa_utils.AveragedModel,
    ],
)
def test_a_wrapped_layer(reload, wrap):
    layer, x = wrap(nn.Linear(3, 2)).eval(), torch.ones(3)
    loaded = reload(layer)
    loaded.load_state_dict(layer.state_dict())
    assert torch.equal(loaded(x), layer(x))


def test_a_distributed_model_runs_in_one_process(tmp_path):
    # This group of torch's own opens no socket.
    store = pytest.importorskip("torch.testing._internal.distributed.fake_pg").FakeStore()
    torch.distributed.init_process_group("fake", store=store, rank=0, world_size=1)
    try:
        model = nn.parallel.DistributedDataParallel(nn.Linear(3, 2))
        torch.save(model, tmp_path / "file")
    finally:
        torch.distributed.destroy_process_group()
    loaded = vb.load_checkpoint(tmp_path / "file")
    assert loaded.state_dict().keys() == model.state_dict().keys()
    assert torch.equal(loaded(torch.ones(3)), model.module(torch.ones(3)))


def test_a_large_tensor_keeps_its_ties(reload):
    table = torch.arange(2**21, dtype=torch.float32)
    loaded, part = reload([table, table[5:9]])
    assert torch.equal(loaded, table)
    assert part.data_ptr() - loaded.data_ptr() == 20


@pytest.mark.parametrize(
    "statement",
    ["from vocabbridge.compat.torchtext.vocab import Vocab", "vocabbridge.compat.install()"],
)
def test_a_later_import_of_the_stand_in_installs_it(tmp_path, statement):
    source = f"""
        import importlib.util, sys, torch, vocabbridge.compat

        loaded = vocabbridge.load_checkpoint(sys.argv[1])
        torch.save(loaded, "again.pt")
        assert importlib.util.find_spec("torchtext") is None
        {statement}
        assert type(torch.load(sys.argv[1])) is type(torch.load("again.pt")) is type(loaded)
        import torchtext

        assert torchtext.data.Field is type(loaded)
    """
    run_program(tmp_path, source, FIXTURES / "home-made" / "text.pt", launcher=())


TORCHTEXT = {
    path: entry["vocabs"]
    for path, entry in recorded("torchtext-*").items()
    if list(entry.get("vocabs", ())) == ["vocab"]
    and not re.search(rb"constants\.pkl|\.experimental", path.read_bytes())
}


@pytest.mark.parametrize("path", TORCHTEXT, ids=short_name)
def test_torchtexts_objects_are_stand_ins_of_their_era(path):
    loaded, answer = vb.load_checkpoint(path), TORCHTEXT[path]["vocab"]
    loaded = loaded["vocab"] if isinstance(loaded, dict) else loaded
    vocab = loaded if hasattr(loaded, "get_itos") else getattr(loaded, "vocab", loaded)
    is_modern = isinstance(vocab, nn.Module)
    assert (vocab.get_itos() if is_modern else vocab.itos) == answer["tokens"]
    ids = vocab if is_modern else vocab.stoi
    assert [ids[token] for token in answer["tokens"]] == answer["ids"]
    assert answer["unknown"] is None or ids["never seen"] == answer["unknown"]
    assert "torchtext" not in sys.modules


def test_a_field_with_a_lambda_loads_and_can_be_saved_again(reload):
    field = reload(vb.load_checkpoint(FIXTURES / "torchtext-0.3.1" / "field.dill"))
    with pytest.raises(vb.VocabError, match="<lambda>"):
        field.preprocess("The cat")
    field.tokenize = str.split
    ids = field.process([field.preprocess("The unseen")]).flatten().tolist()
    assert ids == [field.vocab.itos.index("the"), 0]


def test_to_object_gives_stand_ins():
    vocab = vb.Vocab(["<unk>", "<pad>", "kettle"], unk_id=0, vectors=[[0.0], [1.0], [2.0]])
    classic = vb.to_object(vocab, "torchtext-classic")
    assert [classic.stoi["kettle"], classic.stoi["lamp"]] == [2, 0]
    assert classic.vectors.tolist() == [[0], [1], [2]]
    plain = vb.Vocab(vocab.tokens, unk_id=0, specials={"unk": "<unk>", "pad": "<pad>"})
    assert vb.to_object(plain, "torchtext")(["kettle", "lamp"]) == [2, 0]
    field = vb.to_object(plain, "torchtext-field")
    assert field.process([field.preprocess("kettle lamp")]).tolist() == [[2], [0]]


def layer(path, **attributes):
    registries = {name: Table() for name in ("_parameters", "_buffers", "_modules")}
    return instance(f"torch.nn.modules.{path}", {**registries, "training": False, **attributes})


def torch_routes(named, args):
    hooks = call("collections.OrderedDict", table=Table([0], [named]))
    field = {"tokenize": named, "dtype": "int64", "sequential": True, "lower": False}
    return [
        *(
            layer("activation.Tanh", **{name: hooks})
            for name in ("_forward_hooks", "_forward_pre_hooks", "_state_dict_hooks")
        ),
        *(
            layer("activation.Tanh", **{name: named})
            for name in ("forward", "_compiled_call_impl", "_parameters", "_backend")
        ),
        layer("container.Sequential", _modules=Table(["0"], [named])),
        layer("transformer.TransformerEncoderLayer", activation=named),
        layer("container.Sequential", _modules=call("collections.defaultdict", named)),
        layer("conv.Conv1d", padding=named),
        layer("rnn.GRU", mode=named, _all_weights=[[named]]),
        layer("rnn.GRU", mode="GRU", _all_weights=[["__class__"]]),
        call("torch.nn.modules.linear.Linear", named, *args),
        call("torch._tensor._rebuild_from_type_v2", named, named, args, {}),
        call("torch._utils._rebuild_parameter", named, True, hooks),
        call("torch.storage._load_from_bytes", pickle.dumps(0)[:2] + b"cwitness\ncall\n)R."),
        call("torch.device", named),
        instance("torch.optim.sgd.SGD", {"defaults": {}, "_patch_step_function": named}),
        instance("torchtext.data.field.Field", {**field, "preprocessing": named}),
        instance(
            "torchtext.data.field.Field",
            {**field, "tokenize": None, "tokenizer_args": ("spacy", "witness")},
        ),
        instance(
            "torchtext.vocab.Vocab", {"stoi": instance("argparse.Namespace", {"keys": named})}
        ),
        instance("torchtext.vocab.Vocab", {"stoi": call("collections.defaultdict", named)}),
        call("torchtext.vocab.Vectors", "file", "called"),
    ]


@pytest.mark.usefixtures("witness")
@pytest.mark.parametrize("path", CALLABLES)
def test_no_route_through_torch_reaches_a_callable(path):
    args = CALLABLES[path]
    text = args[0] if args else ""
    uses = [
        lambda x: x(*args),
        lambda x: x(torch.ones(1)),
        lambda x: x.state_dict(),
        lambda x: x.activation(*args),
        lambda x: x.preprocess(text),
        lambda x: x.stoi["new"],
    ]
    outcomes = {
        load_and_use(route, uses, as_torch=True)
        for named in routes.disguises(path)[:3]
        for route in torch_routes(named, args)
    }
    assert outcomes == {True, False}


@pytest.mark.usefixtures("witness")
def test_a_layers_stored_sizes_reach_no_constructor():
    sizes = dict.fromkeys(["num_embeddings", "embedding_dim", "num_layers", "hidden_size"], 10**12)
    assert load_and_use(layer("sparse.Embedding", **sizes), [])
    assert load_and_use(layer("transformer.TransformerDecoder", **sizes), [])
    assert not load_and_use(layer("rnn.LSTM", mode="LSTM", _all_weights=[[1]], **sizes), [])


MANY = call("builtins.range", 10**12)
# Looking up an unknown token never fails, so a loop over this never ends.
ENDLESS = instance("torchtext.vocab.Vocab", {"stoi": {}})
NAMES = [["weight_ih_l0"]]
LSTM = {"mode": "LSTM", "num_layers": 10**12, "bidirectional": False, "bias": False}


def adam(**state):
    return instance("torch.optim.adam.Adam", {"defaults": {}, "state": {}, **state})


def field(**state):
    return instance("torchtext.data.field.Field", {"tokenize": None, "dtype": "int64", **state})


@pytest.mark.usefixtures("witness")
@pytest.mark.parametrize(
    "stored",
    [
        call("torch.Size", MANY),
        layer("conv.Conv1d", padding=MANY),
        layer("rnn.LSTM", _all_weights=[*NAMES, MANY], **LSTM),
        layer("rnn.LSTM", _all_weights=[ENDLESS], **LSTM),
        layer("rnn.LSTM", _all_weights=NAMES, all_weights=[[1]], **LSTM),
        instance("__main__.Recurrent", {"_all_weights": [[1]], **LSTM}),
        instance("__main__.Recurrent", [("_all_weights", [[1]]), *LSTM.items()]),
        adam(param_groups=[{"params": MANY}]),
        adam(
            param_groups=[{"params": [10**12]}],
            state=instance("argparse.Namespace", {"get": Name.of("mxnet.ndarray.ndarray.ones")}),
        ),
        field(tokenizer_args=MANY),
        field(tokenizer_args=("toktok", "en")),
        instance("torchtext._torchtext.Vocab", ("0.0.2", [], MANY, [])),
        instance("torchtext._torchtext.BERTEncoder", (True, None, MANY, [])),
    ],
)
def test_no_class_loops_over_what_the_file_does_not_hold(stored):
    with open("file", "wb") as file:
        file.write(write_pickle([stored]))
    with pytest.raises(vb.VocabError, match=r"TypeError: it(s| has| names)"):
        vb.load_checkpoint("file", allow=[Recurrent])
