"""What the installer needs to put this package under MXNet's import names."""

from __future__ import annotations

from vocabbridge.compat.gluonnlp.mxnet import gluon, ndarray
from vocabbridge.compat.missing_names import make_module_getattr, make_placeholder_modules

MODULES = {
    "mxnet": __package__,
    "mxnet.gluon": gluon.__name__,
    "mxnet.gluon.data": gluon.__name__,
    "mxnet.gluon.data.dataset": gluon.__name__,
    "mxnet.nd": ndarray.__name__,
    "mxnet.ndarray": ndarray.__name__,
    "mxnet.ndarray.ndarray": ndarray.__name__,
    "mxnet.ndarray.utils": ndarray.__name__,
    "mxnet.context": __package__,
    **make_placeholder_modules(
        "mxnet",
        """
        autograd base gluon.block gluon.contrib gluon.loss gluon.model_zoo gluon.nn gluon.parameter
        gluon.rnn gluon.utils init initializer io lr_scheduler metric optimizer random sym symbol
        """,
    ),
}
vars(gluon)["__getattr__"] = make_module_getattr(
    "mxnet.gluon",
    """
    ArrayDataset BatchSampler Block Constant DataLoader HybridBlock Parameter ParameterDict
    RandomSampler Sampler SequentialSampler SymbolBlock Trainer
    """,
)


def take_old_names(release: str | None) -> None:
    """Save our objects under MXNet's names."""
    ndarray.NDArray.__module__ = ndarray.ones.__module__ = "mxnet.ndarray.ndarray"
    ndarray.zeros.__module__ = "mxnet.ndarray.utils"
    gluon.SimpleDataset.__module__ = "mxnet.gluon.data.dataset"


def allow_in_torch_load() -> None:
    """gluonnlp's installation does this for MXNet's arrays too."""
