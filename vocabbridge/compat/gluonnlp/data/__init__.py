"""Counting, tokenizers, transforms and datasets, as `gluonnlp.data` exports them."""

from vocabbridge.compat.gluonnlp.data import batchify as batchify
from vocabbridge.compat.gluonnlp.data.dataset import *  # noqa: F403
from vocabbridge.compat.gluonnlp.data.tokens import *  # noqa: F403
from vocabbridge.compat.gluonnlp.data.transforms import *  # noqa: F403
from vocabbridge.compat.gluonnlp.mxnet.gluon import SimpleDataset as SimpleDataset
