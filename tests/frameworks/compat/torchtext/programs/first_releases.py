"""What torchtext 0.2 and 0.3 did differently."""

import itertools
import pickle
import random
from collections import Counter

import torch
import torchtext
from printing import say, sentences
from torchtext import data
from torchtext.vocab import Vocab, _default_unk_index

vocab = Vocab(Counter("abb"))
say("default", lambda: (vocab.itos, vocab.stoi["z"]))
say("last", lambda: Vocab(Counter("abb"), specials=["<pad>", "<unk>"]).stoi["z"])
say("pickled", lambda: pickle.loads(pickle.dumps(vocab)).stoi.default_factory is _default_unk_index)

random.seed(4)
kind = {"tensor_type": torch.IntTensor} if torchtext.__version__ < "0.3" else {"dtype": torch.int}
arguments = set()
TEXT = data.Field(postprocessing=lambda ids, *rest: arguments.add(rest[1:]) or ids, **kind)
LABEL = data.LabelField()
fields = [("text", TEXT), ("label", LABEL)]
examples = [data.Example.fromlist([line, line[0]], fields) for line in sentences(5)]
dataset = data.Dataset(examples, fields)
TEXT.build_vocab(dataset, max_size=3)
LABEL.build_vocab(examples[0].label)
iterator = data.BucketIterator(dataset, 3, device=-1)
batches = list(itertools.islice(iterator, 4))
say("batches", lambda: [(batch.text, batch.label) for batch in batches])
say("train", lambda: (iterator.repeat, arguments, hasattr(batches[0], "train")))
say("targets", lambda: getattr(LABEL, "is_target", False))
if "tensor_type" in kind:
    say("types", lambda: [field.tensor_type.__name__ for field in (TEXT, LABEL)])
