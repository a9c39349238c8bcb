"""gluonnlp's default special tokens, its cache folder, and the release that is meant."""

from __future__ import annotations

import os

UNK_TOKEN = "<unk>"
PAD_TOKEN = "<pad>"
BOS_TOKEN = "<bos>"
EOS_TOKEN = "<eos>"

# Programs for 0.8 and earlier import this, to tell one token from a list of them.
_str_types = (str,)

# The release that the program was written for, if a pin tells it.
release: tuple[int, ...] | None = None


def is_before(minor: int) -> bool:
    return release is not None and release < (0, minor)


def get_home_dir() -> str:
    return os.path.expanduser(os.environ.get("MXNET_HOME", os.path.join("~", ".mxnet")))
