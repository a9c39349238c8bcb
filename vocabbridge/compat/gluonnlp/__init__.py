"""gluonnlp 0.10's vocabularies, embeddings and BERT preprocessing, without MXNet."""

from vocabbridge.compat.gluonnlp import base, data, embedding, model, vocab
from vocabbridge.compat.gluonnlp.vocab import Vocab
from vocabbridge.compat.installer import install_for_direct_import

__version__ = "0.10.0"
__all__ = ["Vocab", "base", "data", "embedding", "model", "vocab"]

install_for_direct_import("gluonnlp")
