"""Datasets and iterators, as a program for torchtext 0.6 uses them."""

import csv
import gzip
import itertools
import json
import random
import sys
import zipfile
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import torch
from printing import say, say_all, sentences, write
from torchtext import data, datasets
from torchtext.data.batch import Batch
from torchtext.data.dataset import check_split_ratio, rationed_split, stratify
from torchtext.data.utils import RandomShuffler

random.seed(1234)
TEXT = data.Field(lower=True, include_lengths=True)
LABEL = data.LabelField()
ROW = data.Field(sequential=False, use_vocab=False, preprocessing=int)
rows = [(row, line, random.choice("xyz")) for row, line in enumerate(sentences(230))]
columns = [("row", ROW), ("text", TEXT), ("label", LABEL)]


def contents(dataset):
    return [vars(example) for example in dataset][:3], list(dataset.fields), len(dataset)


def table(*args, **kwargs):
    return contents(data.TabularDataset(*args, **kwargs))


by_name = {"say": [("text", TEXT), ("raw", data.RawField())], "tag": ("label", LABEL)}
write("quoted.csv", ["n,say,tag\r", '1,"a, ""b""\nc",x\r', "2,d,y\r"])
write("loose.tsv", ['\ufeff"a b\tx', "", "c\ty\tspare"])
write("lines.json", [json.dumps({"say": line, "tag": tag}) for _, line, tag in rows])
shared = [("row", None), (("text", "raw"), (TEXT, data.RawField())), ("label", LABEL)]
loosely = {"csv_reader_params": {"quoting": csv.QUOTE_NONE}}
say("by header", lambda: table("quoted.csv", "CSV", by_name))
say("by place", lambda: table("quoted.csv", "csv", shared, skip_header=True))
say("tsv", lambda: table("loose.tsv", "tsv", columns[1:], **loosely))
say("json", lambda: table("lines.json", "json", by_name, filter_pred=lambda e: e.label == "x"))
say("header skipped", lambda: table("quoted.csv", "csv", by_name, skip_header=True))
say("no such column", lambda: table("quoted.csv", "csv", {"other": ("text", TEXT)}))
say("no such format", lambda: table("quoted.csv", "xml", columns))
say("no such file", lambda: table("absent.csv", "csv", columns))

write("data/all.csv", [",".join(map(str, row)) for row in rows])
(whole,) = data.TabularDataset.splits(path="data", test="all.csv", format="csv", fields=columns)
whole.sort_key = lambda example: len(example.text)
say("columns", lambda: (list(whole.label)[:5], list(whole.absent), whole[2].text))
say("stream", lambda: len(data.Dataset(iter(whole), columns, filter_pred=bool)))


def split(*args, **kwargs):
    return [
        (list(part.row), part.sort_key is whole.sort_key) for part in whole.split(*args, **kwargs)
    ]


ratios = [0.7, 0.25, [1, 1], [6, 3, 1], [0.7, 0.299, 0.001], [0.8, 0.1, 0.1], 1.0, 1, [1], (1, 1)]
states = [None, random.Random(3).getstate()]
say_all(
    "splits",
    [partial(split, r, s, "label", t) for r, s, t in itertools.product(ratios, [0, 1], states)],
)
say("no such stratum", lambda: split(stratified=True, strata_field="absent"))

train, valid, test = whole.split([8, 1, 1], random_state=random.seed(7))
TEXT.build_vocab(train, max_size=8)
LABEL.build_vocab(train)
parts = data.BucketIterator.splits((train, valid, test), batch_size=3, sort_within_batch=True)
batch = next(iter(parts[0]))
print(batch, len(batch), list(batch.fields), batch.input_fields, batch.target_fields, Batch())
say("unpacked", lambda: tuple(batch))
say("made", lambda: str(Batch.fromvars(train, 1, text=torch.ones(2, 1), row=[1])))
say("sizes", lambda: [len(i) for i in data.Iterator.splits([train, test], batch_sizes=(7, 2))])


def tokens_so_far(example, count, size):
    return size + len(example.text)


def epochs(kind, **options):
    iterator = kind(train, **options)
    served = [itertools.islice(iterator, 250) for _ in range(2)]
    return [(b.row, b.text, b.label) for b in itertools.chain(*served)], iterator.iterations


MAYBE = [None, False, True]
for kind in (data.Iterator, data.BucketIterator):
    choices = {"train": [False, True], "shuffle": MAYBE, "sort": MAYBE, "sort_within_batch": MAYBE}
    combinations = [dict(zip(choices, each)) for each in itertools.product(*choices.values())]
    say_all(kind.__name__, [partial(epochs, kind, batch_size=32, **c) for c in combinations])
    by_tokens = {"batch_size": 7, "batch_size_fn": tokens_so_far, "sort_within_batch": True}
    others = [by_tokens, {"batch_size": 1, "device": -1}, {"batch_size": 50, "repeat": True}]
    say_all("several pools", [partial(epochs, kind, **options) for options in others])
say("no length", lambda: len(data.Iterator(train, 9, batch_size_fn=tokens_so_far)))

first = data.BucketIterator(train, 40, repeat=True)
stream = iter(first)
say("before saving", lambda: [next(stream).row[:2] for _ in range(7)] + [first.epoch])
second = data.BucketIterator(train, 40)
second.load_state_dict(first.state_dict())
say("resumed", lambda: ([b.row[:2] for b in second], next(stream).row[:2], second.iterations))

say("batch", lambda: list(data.batch([1, 9, 2, 2, 3, 1], 4, lambda new, _, size: size + new)))
shuffler = RandomShuffler()
say("pool", lambda: list(data.pool(range(9), 2, lambda n: -n, None, shuffler, True, True)))
say("keys", lambda: [data.interleave_keys(*pair) for pair in [(3, 5), (0, 1), (70000, 2)]])


class SortedInRuns(data.Iterator):
    def create_batches(self):
        self.batches = [
            group
            for run in data.batch(self.data(), self.batch_size * 10)
            for group in self.random_shuffler(
                list(data.batch(sorted(run, key=self.sort_key), self.batch_size))
            )
        ]


say_all("subclass", [partial(epochs, SortedInRuns, batch_size=5)])
test.filter_examples(["text"])
say("filtered", lambda: list(test.text)[:4])

for name in ("train", "val", "test", "test2016"):
    write(f".data/multi30k/{name}.de", ["", *sentences(9, name)])
    write(f".data/multi30k/{name}.en", [*sentences(5, name * 2), " ", *sentences(3)])
SIDE = data.Field(init_token="<s>", eos_token="</s>", batch_first=True)
pair = {"exts": (".de", ".en"), "fields": (SIDE, SIDE)}
corpus = datasets.TranslationDataset.splits(path=".data/multi30k", validation=None, **pair)
say("translation", lambda: list(map(contents, corpus)))
corpus = datasets.Multi30k.splits(**pair)
SIDE.build_vocab(corpus[0].src, corpus[0].trg, min_freq=2)
say("Multi30k", lambda: [(b.src, b.trg) for b in data.BucketIterator(corpus[2], 4, train=False)])
for name in ("train", "IWSLT16.TED.tst2013", "IWSLT16.TED.tst2014"):
    for language in ("de", "en"):
        write(f".data/iwslt/de-en/{name}.de-en.{language}", sentences(2, name + language, 2))
say("IWSLT", lambda: list(map(contents, datasets.IWSLT.splits(**pair))))

for name in ("train", "valid", "test"):
    write(f".data/wikitext-2/wikitext-2/wiki.{name}.tokens", ["", *sentences(9, name)])
    write(f".data/penn-treebank/ptb.{name}.txt", sentences(2, name))


def windows(batch_size, bptt_len, batch_first):
    field = data.Field(batch_first=batch_first, eos_token="</s>")
    text = datasets.LanguageModelingDataset(".data/wikitext-2/wikitext-2/wiki.test.tokens", field)
    field.build_vocab(text)
    iterator = data.BPTTIterator(text, batch_size, bptt_len)
    return [(b.text, b.target, len(b)) for b in iterator], len(iterator), field.eos_token


say("BPTT", lambda: windows(8, 3, False))
shapes = itertools.product([1, 2, 5, 7, 100], [1, 4, 50], [False, True])
say_all("BPTT", [partial(windows, *shape) for shape in shapes])
say("WikiText2", lambda: [next(iter(i)).target for i in datasets.WikiText2.iters(2, 2)])
say("PennTreebank", lambda: list(map(contents, datasets.PennTreebank.splits(TEXT, test=None))))

tagged = ["", "a\tD\tx", "cat\tN", "", " ", "ran\tV\ty", "", "far\tA\tz", "!\tP\tz"]
tags = [("word", data.Field()), (None, None), ("chunk", data.Field())]
for name in ("train", "dev", "test"):
    write(f".data/udpos/en-ud-v2/en-ud-tag.v2.{name}.txt", tagged)
    write(f".data/conll2000/{name}.txt", [line.replace("\t", " ") for line in tagged * 4])
tagging = datasets.SequenceTaggingDataset(".data/conll2000/dev.txt", tags, separator=" ")
say("tagging", lambda: (contents(tagging), list(map(tagging.sort_key, tagging))))
say("UDPOS", lambda: list(map(contents, datasets.UDPOS.splits(tags))))

for part, mood in itertools.product(["train", "test"], ["pos", "neg"]):
    write(f".data/imdb/aclImdb/{part}/{mood}/1.txt", sentences(2, part + mood))
reviews = datasets.IMDB.splits(TEXT, LABEL)
say("IMDB", lambda: (list(map(contents, reviews)), str(Batch.fromvars(reviews[0], 0))))


class Archived(data.TabularDataset):
    name, dirname = "archived", "inside"
    urls = ("site/one.zip", ("site/other", "two.csv.gz"))


Path(".data/archived").mkdir()
Path(".data/archived/two.csv.gz").write_bytes(gzip.compress(b"1,b,y"))
with zipfile.ZipFile(".data/archived/one.zip", "w") as archive:
    archive.writestr("inside/one.csv", "0,a,x")
with redirect_stdout(sys.stderr):  # torchtext reports its progress.
    folder = Archived.download(".data", check="absent")
unpacked = Archived.splits(train="one.csv", test="../two.csv", format="csv", fields=columns)
say("archives", lambda: (folder, list(map(contents, unpacked))))
say("by hand", lambda: rationed_split("abcdefg", *check_split_ratio([4, 2, 1]), shuffler))
say("strata", lambda: sorted(map(len, stratify(whole, "label"))))

say("the global generator", random.random)
say("CoNLL", lambda: list(map(contents, datasets.CoNLL2000Chunking.splits(tags))))
