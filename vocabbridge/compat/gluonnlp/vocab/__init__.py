"""gluonnlp's vocabularies."""

from vocabbridge.compat.gluonnlp.vocab.bert import BERTVocab
from vocabbridge.compat.gluonnlp.vocab.vocab import Vocab

__all__ = ["BERTVocab", "Vocab"]
