"""Reads and changes checkpoints with no framework, for shapes that no fixture has."""

import numpy

from vocabbridge.containers import torch_writing
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.records import instance
from vocabbridge.containers.pickles.views import as_table, attributes, entries
from vocabbridge.core.tensor import Tensor
from vocabbridge.seq2seq.model import SOURCE_WORDS, TARGET_WORDS


def parts_of(path):
    """A checkpoint as a dict, with dicts of tensors for its weights and a dict of its options."""
    parts = entries(open_document(path).root)
    for part in ("model", "generator"):
        if part in parts:
            parts[part] = {name: as_tensor(node) for name, node in entries(parts[part]).items()}
    return {**parts, "opt": attributes(parts["opt"])} if "opt" in parts else parts


def saved(parts, path):
    if "opt" in parts:
        parts = {**parts, "opt": instance("argparse.Namespace", parts["opt"])}
    with open(path, "wb") as file:
        torch_writing.write(parts, file)
    return path


def moments_by_weight(path):
    """Adam's first moments by today's name of each weight, which a file lists in Adam's order."""
    parts = parts_of(path)
    generator = {f"generator.{name[2:]}": tensor for name, tensor in parts["generator"].items()}
    names = {}
    for name, tensor in {**parts["model"], **generator}.items():
        if not name.endswith((".pe", ".mask")):
            names.setdefault(tensor.storage, name.replace("a_2", "weight").replace("b_2", "bias"))
    inner = (attributes(parts["optim"]) or entries(parts["optim"]))["optimizer"]
    inner = attributes(inner) or entries(inner)
    table = as_table(inner["state"])
    state = dict(zip(table.keys, table.values))
    keys = entries(inner["param_groups"][0])["params"]
    return {
        name: as_tensor(entries(state[key])["exp_avg"]).array()
        for name, key in zip(names.values(), keys)
    }


def list_again(parts, side, token, position):
    """Insert a token into an old list's vocabulary, with a row that is never predicted.

    As in torchtext, the table points to the later of the two.
    """
    vocab = dict(parts["vocab"])[side]
    state = attributes(vocab)
    state["itos"].insert(position, token)
    vocab.state = {**state, "stoi": {token: n for n, token in enumerate(state["itos"])}}
    rows = [("model", SOURCE_WORDS, 0)]
    if side == "tgt":
        rows = [
            ("model", TARGET_WORDS, 0),
            ("generator", "0.weight", 0),
            ("generator", "0.bias", -1e4),
        ]
    for part, name, value in rows:
        longer = numpy.insert(parts[part][name].array(), position, value, axis=0)
        parts[part][name] = Tensor.from_array(longer)


def add_duplicates(parts):
    for side, token in [("src", "w3"), ("tgt", "W3"), ("tgt", "<s>"), ("tgt", "</s>")]:
        list_again(parts, side, token, 2)


def add_idle_attention(parts):
    """Early transformers built this layer for -copy_attn."""
    for name, inputs in [("linear_in", 16), ("linear_out", 32)]:
        weight = Tensor.from_array(numpy.ones((16, inputs), "float32"))
        parts["model"][f"decoder.copy_attn.{name}.weight"] = weight


def misstate_feature_size(parts):
    """In 2017 the option had this default, also where the exponent decided."""
    parts["opt"]["feat_vec_size"] = 20


def widen_feature(parts):
    """With zeros, to a size whose multiples no float makes the 4 that version 3 checks for."""
    parts["opt"]["feat_vec_size"] = 49
    for name, tensor in parts["model"].items():
        if name.startswith(
            ("encoder.embeddings.make_embedding.emb_luts.1", "encoder.rnn.weight_ih")
        ):
            parts["model"][name] = Tensor.from_array(numpy.pad(tensor.array(), [(0, 0), (0, 44)]))


def use_average_attention(parts):
    """With -aan_useffn, whose layer has biases whatever -add_ffnbias says."""
    random, size = numpy.random.default_rng(0), parts["opt"]["hidden_size"]
    parts["opt"].update(self_attn_type="average", aan_useffn=True)
    shapes = {"gating_layer": (2 * size, 2 * size), "average_layer.layer_norm": (size,)}
    shapes.update({"average_layer.w_1": (size, size), "average_layer.w_2": (size, size)})
    model = parts["model"]
    for name in [n for n in model if n.startswith("decoder.") and ".self_attn." in n]:
        del model[name]
        scope = name.partition(".self_attn.")[0] + ".self_attn"
        for layer, shape in shapes.items():
            for kind, sizes in [("weight", shape), ("bias", shape[:1])]:
                values = random.standard_normal(sizes, "float32") / 4
                model[f"{scope}.{layer}.{kind}"] = Tensor.from_array(values)


def forget_interleaving(parts):
    """Before 3.5 rotary positions were interleaved, with no option to say so."""
    del parts["opt"]["rotary_interleave"]
