"""Reads and writes MXNet parameter files with no framework, for shapes that no fixture has."""

import numpy

from tests.locations import FIXTURES
from vocabbridge.containers import mxnet_arrays
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.views import entries
from vocabbridge.core.tensor import Tensor

MODELS = FIXTURES / "gluonnlp-0.10.0" / "models"


def arrays_of(path):
    return {name: as_tensor(t).array() for name, t in entries(open_document(path).root).items()}


def saved(arrays, path):
    """A shape stands for an array of ones."""
    values = [numpy.ones(a, "float32") if type(a) is tuple else a for a in arrays.values()]
    with open(path, "wb") as file:
        mxnet_arrays.write_params(list(arrays), list(map(Tensor.from_array, values)), file)
    return path
