"""gluonnlp's default special tokens, and its cache folder."""

import os

UNK_TOKEN = "<unk>"
PAD_TOKEN = "<pad>"
BOS_TOKEN = "<bos>"
EOS_TOKEN = "<eos>"


def get_home_dir() -> str:
    return os.path.expanduser(os.environ.get("MXNET_HOME", os.path.join("~", ".mxnet")))
