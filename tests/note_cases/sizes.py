"""`check`."""

import vocabbridge as vb
from tests.checkpoints.toys import save, tables, words
from tests.note_cases import case


@case("size-mismatch")
def too_few_tokens(accept):
    return vb.check(save("model", tables({"emb.weight": (9, 2)})), vb.Vocab(words(5)))
