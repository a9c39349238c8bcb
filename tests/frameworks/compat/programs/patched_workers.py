"""A program that prints the unknown id here, in a spawned DataLoader worker, and on the way back.

Its arguments, `patch` and `opennmt`, give the order in which the two patches are applied.
"""

import copy
import importlib
import json
import sys
from collections import Counter, defaultdict

import torchtext
from torch.utils.data import DataLoader

import vocabbridge as vb

# The worker runs this too, as it would a training script's imports.
if sys.argv[1] == "opennmt":
    importlib.import_module("onmt")


class Lookups:
    def __init__(self, fields, vocab):
        self.fields = fields
        self.vocab = vocab

    def __len__(self):
        return 1

    def __getitem__(self, index):
        return self.vocab.stoi["dog"], self.vocab


if __name__ == "__main__":
    vb.patch_pickling()
    fields = None
    if "opennmt" in sys.argv:
        # Unpickling these imports OpenNMT-py in the worker, ahead of the vocabulary.
        fields = importlib.import_module("onmt").inputters.get_fields("text", None, None)
    classic = getattr(torchtext, "legacy", torchtext).vocab.Vocab
    vocab = classic(Counter(["cat"]), specials=["<pad>", "<s>", "[UNK]"])
    vocab.stoi = defaultdict(lambda: 2, vocab.stoi)
    loader = DataLoader(
        Lookups(fields, vocab), batch_size=None, num_workers=1, multiprocessing_context="spawn"
    )
    ((in_worker, returned),) = loader
    here = copy.deepcopy(vocab).stoi["bird"]
    print(json.dumps({"here": here, "worker": in_worker, "returned": returned.stoi["bird"]}))
