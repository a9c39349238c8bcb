"""Only 0.10 and 0.11 merged a special token that was given twice."""

from torchtext.vocab import build_vocab_from_iterator

for first in (True, False):
    print(build_vocab_from_iterator(["abb"], 1, ["x", "y", "x"], first).get_itos())
