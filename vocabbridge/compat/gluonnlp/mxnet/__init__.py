"""The little of MXNet that gluonnlp's objects are made of, and that its pickles name."""

from vocabbridge.compat.gluonnlp.mxnet.context import Context, cpu, gpu

__all__ = ["Context", "cpu", "gpu"]
