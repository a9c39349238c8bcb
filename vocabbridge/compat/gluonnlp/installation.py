"""What the installer needs to put this package under gluonnlp's import names."""

from __future__ import annotations

import sys
from collections import OrderedDict
from typing import Any

from vocabbridge.compat.gluonnlp import data, embedding, left_out, vocab
from vocabbridge.compat.gluonnlp.data import batchify, dataset, tokens, transforms, word_pieces
from vocabbridge.compat.gluonnlp.mxnet import ndarray

MODULES = {
    f"gluonnlp{old}": f"{__package__}{ours}"
    for old, ours in {
        "": "",
        "._constants": ".base",
        ".base": ".base",
        ".data": ".data",
        ".data.batchify": ".data.batchify",
        ".data.batchify.batchify": ".data.batchify",
        ".data.dataset": ".data.dataset",
        ".data.fast_bert_tokenizer": ".data.word_pieces",
        ".data.transforms": ".data.transforms",
        ".data.utils": ".data.tokens",
        ".embedding": ".embedding",
        ".embedding.evaluation": ".embedding.evaluation",
        ".embedding.token_embedding": ".embedding",
        ".model": ".model",
        ".model.utils": ".vocab.pretrained",
        ".vocab": ".vocab",
        ".vocab.bert": ".vocab.bert",
        ".vocab.vocab": ".vocab.vocab",
    }.items()
} | left_out.MODULES

# Where the real library defines each class and function, which is how a pickle names it.
_DEFINED_IN: dict[str, list[Any]] = {
    "gluonnlp.data.batchify.batchify": [getattr(batchify, name) for name in batchify.__all__],
    "gluonnlp.data.dataset": [getattr(data, name) for name in dataset.__all__],
    "gluonnlp.data.fast_bert_tokenizer": [
        word_pieces.BasicTokenizer,
        word_pieces.WordpieceTokenizer,
    ],
    "gluonnlp.data.transforms": [getattr(data, name) for name in transforms.__all__],
    "gluonnlp.data.utils": [getattr(data, name) for name in tokens.__all__],
    "gluonnlp.embedding.token_embedding": [
        embedding.FastText,
        embedding.GloVe,
        embedding.TokenEmbedding,
        embedding.Word2Vec,
    ],
    "gluonnlp.vocab.bert": [vocab.BERTVocab],
    "gluonnlp.vocab.vocab": [vocab.Vocab],
}


class _LookupForTorch:
    """torch fills no subclass of dict but its own few, so a vocabulary's table is read as one."""

    def __new__(cls) -> Any:
        return OrderedDict()


# Only what holds data: the datasets and tokenizers open files that their arguments name.
_SAFE_GLOBALS = [
    (vocab.Vocab, "gluonnlp.vocab.Vocab"),
    (vocab.Vocab, "gluonnlp.vocab.vocab.Vocab"),
    (vocab.BERTVocab, "gluonnlp.vocab.bert.BERTVocab"),
    (data.Counter, "gluonnlp.data.utils.Counter"),
    (_LookupForTorch, "gluonnlp.data.utils.DefaultLookupDict"),
    (embedding.TokenEmbedding, "gluonnlp.embedding.token_embedding.TokenEmbedding"),
    (ndarray.NDArray, "mxnet.ndarray.ndarray.NDArray"),
    (ndarray.zeros, "mxnet.ndarray.utils.zeros"),
]


def prepare(version: str | None = None) -> None:
    """Save our objects under gluonnlp's names, and let `weights_only=True` load vocabularies."""
    for module, members in _DEFINED_IN.items():
        for member in members:
            member.__module__ = module
    serialization: Any = sys.modules.get("torch.serialization")
    # This marks torch 2.6. Older ones take no name beside a class, and load anything by default.
    if hasattr(serialization, "get_unsafe_globals_in_checkpoint"):
        serialization.add_safe_globals(_SAFE_GLOBALS)
