"""Checkpoints made of numpy arrays, written and read back without any framework."""

import numpy

from vocabbridge.checkpoints.weights import find_weights
from vocabbridge.containers import mxnet_arrays, safetensors_file, torch_writing
from vocabbridge.containers.opening import open_document
from vocabbridge.core.tensor import Tensor

_RANDOM = numpy.random.default_rng(0)


def words(count, stem="w"):
    return ["<unk>", "<pad>", *(f"{stem}{index}" for index in range(count - 2))]


def table(*shape):
    return Tensor.from_array(_RANDOM.random(shape, dtype="float32"))


def tables(shapes):
    return {name: table(*shape) for name, shape in shapes.items()}


def save(path, content, container="torch"):
    with open(path, "wb") as file:
        if container == "torch":
            torch_writing.write(content, file)
        elif container == "safetensors":
            safetensors_file.write(content, {}, file)
        else:
            mxnet_arrays.write_params(list(content), list(content.values()), file)
    return path


def arrays_in(path):
    return {w.name: w.tensor.array() for w in find_weights(open_document(path).root)}


def codes(notes):
    return {note.code for note in notes}
