"""What the name of an attribute, a key or a column says about its value.

The code that reads a vocabulary and the code that rewrites it must agree, so both look here. Use
a pattern with `search`, unless its comment says "whole", which means `fullmatch`.
"""

from __future__ import annotations

from vocabbridge.core.lazy_patterns import lazy_pattern

VOCABULARY_NAME = lazy_pattern(
    r"(?i)vocab|voc$|lexicon|alphabet|dict(ionary)?$|itos|stoi|^(src|tgt|trg)$|lang$|indexer"
    r"|(^|_)(words|tokens|symbols|chars|labels|classes|tags)_?$"
    r"|(2|_?to_?)(i|id|ids|idx|ix|ind|index|int)$|(^|_)(i|id|ids|idx|ix|ind|index|int)(2|_?to)"
    r"|(word|token|char|label)_?(index|map|ids)"
)
NOT_A_VOCABULARY_NAME = lazy_pattern(
    r"(?i)stop|ignore|file|path|never|(^|_)(unk|oov|rare)_(words|tokens)$"
)
# Tokens that have a table of their own, beside the vocabulary's.
ADDITIONS_NAME = lazy_pattern(r"(?i)added|special|reserved")
# A table from ids to tokens, such as `idx2word`.
ID_TO_TOKEN_NAME = lazy_pattern(r"(?i)^_?(i|id|idx|index)(2|_?to)")

# Whole: a column of tokens. The parts of a tuple have numbers for names, and a dict's keys none.
TOKEN_NAME = lazy_pattern(r"(?i)[0-9]*|_?(\w*word|token|tok|char|symbol|piece|term|label|tag)")
# Whole: a column of ids.
ID_NAME = lazy_pattern(r"(?i)(\w*_)?(ids?|idx|ix|index|indices)")
# Whole: where a subclass of dict keeps the id for a missing key.
DEFAULT_ID_NAME = lazy_pattern(r"_*default(_value)?")

COUNTS_NAME = lazy_pattern(r"(?i)count|freq|cnt|occur")

VECTORS_NAME = lazy_pattern(r"(?i)vec|emb")
VECTORS_OR_UNNAMED = lazy_pattern(rf"{VECTORS_NAME.pattern}|^[0-9]+$")
# Whole: a tensor in a file of word vectors, as opposed to a model's weight.
VECTORS_FILE_KEY = lazy_pattern(r"(.*[._/])?(vectors?|vecs?)([._/].*)?|embeddings?|\d*")

# Whole: the number of tokens, wherever it is kept.
SIZE_NAME = lazy_pattern(
    r"(?i)_*((n|num)_?(words?|tokens?|chars?|symbols?|types|labels|tags|classes|voc[a-z]*)"
    r"|[a-z_]*(voc|vocab|vocabulary|word|token)_?(size|count|num))"
)
# Whole: the same in a vocabulary's own object. In a dict, such as a checkpoint, it is anything's.
OWN_SIZE_NAME = lazy_pattern(
    r"(?i)_*(size|len|length|count(er)?|((next|cur|current)_?)?i(d|dx|ndex))"
)
# A model's option that may hold the number of tokens.
SIZE_OPTION = lazy_pattern(r"(?i)vocab|n(um)?_?(tokens?|words|embeddings)|(in|out)put_(dim|size)")
