"""Reads and changes checkpoints with no framework, for shapes that no fixture has."""

from vocabbridge.containers import torch_writing
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.opening import open_document
from vocabbridge.pickles.records import instance
from vocabbridge.pickles.views import as_table, attributes, entries


def parts_of(path):
    """A checkpoint as a dict, with dicts of tensors for its weights and a dict of its options."""
    parts = entries(open_document(path).root)
    for part in ("model", "generator"):
        parts[part] = {name: as_tensor(node) for name, node in entries(parts[part]).items()}
    return {**parts, "opt": attributes(parts["opt"])}


def saved(parts, path):
    with open(path, "wb") as file:
        torch_writing.write({**parts, "opt": instance("argparse.Namespace", parts["opt"])}, file)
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
