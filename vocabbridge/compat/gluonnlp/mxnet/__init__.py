"""The parts of MXNet that gluonnlp's objects are made of, and that its pickles name."""

from __future__ import annotations

from typing import NamedTuple

__all__ = ["Context", "cpu", "gpu"]


class Context(NamedTuple):
    """A device's name, which packages use as a default argument. Every array is on the CPU."""

    device_type: str
    device_id: int = 0

    def __repr__(self) -> str:
        return f"{self.device_type}({self.device_id})"


def cpu(device_id: int = 0) -> Context:
    return Context("cpu", device_id)


def gpu(device_id: int = 0) -> Context:
    return Context("gpu", device_id)
