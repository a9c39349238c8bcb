"""The mutable Vocab and word vectors, as a program for torchtext 0.6 uses them."""

import copy
import gzip
import itertools
import os
import pickle
import zipfile
from abc import ABC
from collections import Counter, defaultdict
from functools import partial

import torch
import torchtext
from printing import say, say_all, sentences, write
from torchtext.vocab import (
    CharNGram,
    FastText,
    GloVe,
    Vectors,
    Vocab,
    build_vocab_from_iterator,
    pretrained_aliases,
)

counts = Counter(" ".join([*sentences(12), "<pad> <unk> <unk>"]).split())


def described(**options):
    vocab = Vocab(counts, **options)
    return vocab.itos, list(vocab.stoi.items()), vocab.unk_index, vocab["nowhere"], len(vocab)


say("default", described)
choices = {
    "max_size": [None, 0, 3, 3.0, 100, -1],
    "min_freq": [0, 1, 4],
    "specials": [[], ["<pad>"], ["<s>", "<unk>"], ("<unk>", "cat", "<unk>")],
    "specials_first": [True, False],
}
combinations = [dict(zip(choices, each)) for each in itertools.product(*choices.values())]
say_all("options", [partial(described, **options) for options in combinations])
say("integers", lambda: Vocab(Counter([3, 1, 3, 2]), specials=[]).itos)
say("tuples", lambda: Vocab(Counter([("b", 1), ("a", 2)])).itos)
say("mixed", lambda: Vocab(Counter([1, "a"])))
say("plain dict", lambda: Vocab({"a": 1}))
say("unk_init alone", lambda: Vocab(counts, unk_init=torch.Tensor.zero_))
say("no unknown id", lambda: Vocab(counts, specials=["[UNK]"], max_size=1).stoi["nowhere"])
say("from an iterator", lambda: build_vocab_from_iterator(map(str.split, sentences(3))).itos)

vocab = Vocab(counts, max_size=4)
say("keeps the counter", lambda: (vocab.freqs is counts, counts["<unk>"]))
say("pollution", lambda: (vocab.stoi["new"], "new" in vocab.stoi, len(vocab), len(vocab.stoi)))
vocab.extend(Vocab(Counter(["new", "z", "z", "y"]), specials=["<s>"]), sort=True)
say("extended", lambda: (vocab.itos, dict(vocab.stoi)))
vocab.unk_index = 3
say("moved unknown", lambda: (vocab.stoi["other"], vocab._default_unk_index()))
for protocol in (0, 2, 4):
    twin = pickle.loads(pickle.dumps(vocab, protocol))
    print(twin == vocab, twin.stoi["unseen"], twin == vocab, sorted(vars(twin)))
say("copy", lambda: copy.deepcopy(vocab).stoi["unseen"])
say("hash", lambda: hash(vocab))
say("class", lambda: (type(vocab), type(vocab) is torchtext.vocab.Vocab))


class Lowering(Vocab, ABC):
    def __init__(self, words):
        super().__init__(Counter(map(str.lower, words)), specials=["<unk>"])

    def __getitem__(self, token):
        return Vocab.__getitem__(self, token.lower())


lowering = pickle.loads(pickle.dumps(Lowering(["A", "b", "B"])))
say("subclass", lambda: (type(lowering).__name__, lowering["A"], isinstance(lowering, Vocab)))

rows = [f"{word} {n}.5 -{n} 0.1" for n, word in enumerate(["the", "cat", "É", "a\xa0b", "the"])]
write("vectors.txt", ["5 3", *rows])
for _ in ("from the text", "from its cached copy"):
    vectors = Vectors("vectors.txt")
    print(ascii((vectors.itos, vectors.stoi, vectors.dim, len(vectors), vectors.vectors.tolist())))
say("limited", lambda: Vectors("vectors.txt", cache="other", max_vectors=2).itos)
say("cached", lambda: (os.listdir(".vector_cache"), os.listdir("other")))
say("unknown", lambda: vectors["nowhere"])
say("by tokens", lambda: vectors.get_vecs_by_tokens(["CAT", "É"], lower_case_backup=True))
say("by token", lambda: vectors.get_vecs_by_tokens("CAT"))
say("missing", lambda: Vectors("absent.txt"))
say("ragged", lambda: Vectors(write("ragged.txt", ["a 1 2 3", "b 1 2"])))
with gzip.open("packed.txt.gz", "wt", encoding="utf-8") as packed:
    packed.write("\n".join(rows))
say("gzip", lambda: Vectors("packed.txt.gz")["cat"])

with zipfile.ZipFile(".vector_cache/glove.6B.zip", "w") as archive:
    archive.writestr("glove.6B.50d.txt", "\n".join(rows))
write(".vector_cache/wiki.simple.vec", ["2 4", "cat 1 2 3 4 ", "sat 5 6 7 8 "])
grams = ["2gram-#BEGIN#c", "2gram-at", "3gram-cat", "4gram-cat#END#", "2gram-un"]
write(".vector_cache/charNgram.txt", [f"{g} 0.{n}1 0.7 {n}" for n, g in enumerate(grams)])
say("GloVe", lambda: GloVe(name="6B", dim=50)["cat"])
say("unknown GloVe", lambda: GloVe(name="7B"))
say("FastText", lambda: FastText(language="simple")["sat"])
say("CharNGram", lambda: [CharNGram()[word] for word in ("cat", "mat", "<unk>", "xyz")])
say("aliases", lambda: list(pretrained_aliases))

torch.manual_seed(1)
aliases = ["glove.6B.50d", "fasttext.simple.300d", "charngram.100d"]
vocab = Vocab(
    Counter(["cat", "cat", " sat", "dog"]), vectors=aliases, unk_init=torch.Tensor.random_
)
say("joined", lambda: vocab.vectors)
vocab.load_vectors(vectors)
say("loaded", lambda: vocab.vectors)
vocab.set_vectors({"dog": 1}, torch.eye(2), 2, unk_init=lambda row: row.fill_(7))
say("set", lambda: vocab.vectors)
say("bad alias", lambda: vocab.load_vectors("glove.6B.51d"))
say("bad vectors", lambda: vocab.load_vectors({"cat": [1]}))


class InMemory(Vectors):
    def cache(self, name, cache, url=None, max_vectors=None):
        self.itos, self.stoi, self.vectors, self.dim = [name], {name: 0}, torch.ones(1, 2), 2


say("own vectors", lambda: Vocab(Counter(["cat"]), vectors=InMemory("cat")).vectors)


def restore(self, state):
    vars(self).update(state, stoi=defaultdict(lambda: 1, state["stoi"]))


Vocab.__setstate__ = restore
say("patched", lambda: copy.deepcopy(vocab).stoi["unseen"])
