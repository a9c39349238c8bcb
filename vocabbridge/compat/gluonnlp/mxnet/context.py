"""MXNet's names for devices, which packages evaluate on import as the defaults of arguments."""

from __future__ import annotations

from typing import NamedTuple


class Context(NamedTuple):
    """Only a name: every array is on the CPU."""

    device_type: str
    device_id: int = 0

    def __repr__(self) -> str:
        return f"{self.device_type}({self.device_id})"


def cpu(device_id: int = 0) -> Context:
    return Context("cpu", device_id)


def gpu(device_id: int = 0) -> Context:
    return Context("gpu", device_id)
