"""gluonnlp's default special tokens, and its cache folder."""

import os

UNK_TOKEN = "<unk>"
PAD_TOKEN = "<pad>"
BOS_TOKEN = "<bos>"
EOS_TOKEN = "<eos>"

# Programs for 0.8 and earlier import this, to tell one token from a list of them.
_str_types = (str,)


def get_home_dir() -> str:
    return os.path.expanduser(os.environ.get("MXNET_HOME", os.path.join("~", ".mxnet")))
