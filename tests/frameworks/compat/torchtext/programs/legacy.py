"""Both interfaces at once, as a program for torchtext 0.11 uses them."""

import random
from collections import Counter

import torchtext
import torchtext.legacy.data.iterator
from printing import say, sentences, write
from torchtext.legacy import data, datasets, vocab
from torchtext.legacy.data import Field
from torchtext.legacy.data.batch import Batch
from torchtext.vocab import build_vocab_from_iterator

random.seed(3)
TEXT = Field(tokenize=data.get_tokenizer("basic_english"))
corpus = datasets.TranslationDataset(write("text", sentences(9)), ("", ""), (TEXT, TEXT))
TEXT.build_vocab(corpus)
batches = list(torchtext.legacy.data.iterator.BucketIterator(corpus, 4, sort_within_batch=True))
say("batches", lambda: [batch.src for batch in batches])
say("classes", lambda: (type(TEXT), type(TEXT.vocab), type(corpus[0]), type(batches[0]) is Batch))
say("function", lambda: list(data.batch("abc", 2)))
say("classic", lambda: vocab.Vocab(Counter("abb")).lookup_indices(["b", "z"]))
say("built", lambda: vocab.build_vocab_from_iterator(["abb"], 1).itos)
say("modern", lambda: build_vocab_from_iterator(["abb"], specials=["<unk>"]).get_itos())
say("bare", lambda: build_vocab_from_iterator(["abb"]).get_itos())
