"""What the installer needs to put this package under MXNet's import names."""

from __future__ import annotations

from vocabbridge.compat.gluonnlp.mxnet import gluon, ndarray

MODULES = {
    "mxnet": __package__,
    "mxnet.gluon": gluon.__name__,
    "mxnet.gluon.data": gluon.__name__,
    "mxnet.gluon.data.dataset": gluon.__name__,
    "mxnet.nd": ndarray.__name__,
    "mxnet.ndarray": ndarray.__name__,
    "mxnet.ndarray.ndarray": ndarray.__name__,
    "mxnet.ndarray.utils": ndarray.__name__,
}


def prepare(version: str | None = None) -> None:
    """Save our objects under MXNet's names."""
    ndarray.NDArray.__module__ = ndarray.ones.__module__ = "mxnet.ndarray.ndarray"
    ndarray.zeros.__module__ = "mxnet.ndarray.utils"
    gluon.SimpleDataset.__module__ = "mxnet.gluon.data.dataset"
