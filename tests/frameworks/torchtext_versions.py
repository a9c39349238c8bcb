"""What differs between the installed versions of torchtext and torch."""

import inspect

import torch
import torchtext.vocab

VERSION = tuple(int(part) for part in torchtext.__version__.split(".")[:2])
HAS_COMPILED = VERSION >= (0, 10)
# The package that has the classic `vocab` and `data` modules, up to 0.11.
CLASSIC = getattr(torchtext, "legacy", torchtext)


def torch_load(source):
    """Load a file of the tests' own with every class allowed, as torch did before 2.6."""
    has_switch = "weights_only" in inspect.signature(torch.load).parameters
    return torch.load(source, **({"weights_only": False} if has_switch else {}))


def numericalized(field, batch):
    # 0.2 takes every device but -1 for a GPU.
    return field.numericalize(batch, device=-1 if VERSION < (0, 3) else None)
