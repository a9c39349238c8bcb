"""torchtext 0.2.1 sorted and shuffled every pool of batches, and knew no quoting in a TSV file."""

import itertools
import random

from printing import say, sentences, write
from torchtext import data

TEXT = data.Field()
lines = [f'"{line}" end\t1' for line in sentences(23)]
dataset = data.TabularDataset(write("rows.tsv", lines), "tsv", [("text", TEXT), ("label", None)])
TEXT.build_vocab(dataset)
say("tokens", lambda: TEXT.vocab.itos)
for options in ({}, {"shuffle": False}, {"sort_within_batch": True}, {"train": False}):
    random.seed(5)
    batches = data.BucketIterator(dataset, 4, lambda row: len(row.text), device=-1, **options)
    say(options, lambda batches=batches: [each.text for each in itertools.islice(batches, 5)])
    say("epoch", lambda batches=batches: batches.epoch)
