"""gluonnlp's word vectors."""

from vocabbridge.compat.gluonnlp.embedding import evaluation as evaluation
from vocabbridge.compat.gluonnlp.embedding.named import (
    FastText,
    GloVe,
    Word2Vec,
    create,
    list_sources,
    register,
)
from vocabbridge.compat.gluonnlp.embedding.table import TokenEmbedding

__all__ = ["FastText", "GloVe", "TokenEmbedding", "Word2Vec", "create", "list_sources", "register"]
