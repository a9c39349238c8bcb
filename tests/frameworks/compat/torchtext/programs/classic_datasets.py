"""The named datasets of torchtext 0.6 that have labels."""

import contextlib
import json
from pathlib import Path

from packing import CSV_FOLDERS, pack, table, talks
from printing import say
from torchtext import data, datasets
from torchtext.datasets import nli, text_classification


def rows(parts):
    return [[sorted(vars(example).items()) for example in part] for part in parts]


def fields():
    return data.Field(lower=True), data.LabelField()


def first_batch(iterators):
    batch = next(iter(iterators[-1]))
    return [getattr(batch, name) for name in sorted(batch.fields)]


for name in [
    "TREC",
    "SST",
    "SNLI",
    "MultiNLI",
    "XNLI",
    "IMDB",
    "WikiText2",
    "PennTreebank",
    "Multi30k",
    "WMT14",
    "UDPOS",
]:
    print(name, getattr(datasets, name).urls)

pack(".data/trec/TREC_10.label", "NUM:dist How far is it ?\nHUM:ind Who ?\n")
Path(".data/trec/train_5500.label").write_bytes(b"LOC:city Sister\xf0city ?\nHUM:ind Who is it ?\n")
say("TREC", lambda: rows(datasets.TREC.splits(*fields())))
say("TREC fine", lambda: rows(datasets.TREC.splits(*fields(), fine_grained=True)))
say("TREC iters", lambda: first_batch(datasets.TREC.iters(2, "cpu")))

for part in ("train", "dev", "test"):
    trees = f"(4 (2 The) (3 (1 8\xa01\\/2) (0 {part})))\n(0 (2 -LRB-) (2 É))\n(2 so)\n"
    pack(f".data/sst/trees/{part}.txt", trees)
say("SST", lambda: rows(datasets.SST.splits(*fields(), filter_pred=lambda row: len(row.text) > 1)))
say("SST all", lambda: rows(datasets.SST.splits(*fields(), fine_grained=True, train_subtrees=True)))
say("SST part", lambda: rows(datasets.SST.splits(*fields(), ".data", None)))
for tree in ("(1 a", "(1 a))", "(1 a) (2 b)", "a", "", "( (S a b))", "( 1\n a)"):
    tagged = list(zip(("text", "label"), fields()))
    say("tree", lambda tree=tree, tagged=tagged: vars(data.Example.fromtree(tree, tagged)))

pairs = [
    {
        "sentence1": f"A {label} cat",
        "sentence2": "It sat",
        "sentence1_binary_parse": f"( A ( {label} cat ) )",
        "sentence2_binary_parse": "( It sat )",
        "gold_label": label,
        "genre": "fiction",
        "language": "en",
    }
    for label in ("neutral", "-", "entailment")
]
for file in [
    *(f"snli/snli_1.0/snli_1.0_{part}" for part in ("train", "dev", "test")),
    *(
        f"multinli/multinli_1.0/multinli_1.0_{part}"
        for part in ("train", "dev_matched", "dev_mismatched")
    ),
    *(f"xnli/XNLI-1.0/xnli.{part}" for part in ("dev", "test")),
]:
    pack(f".data/{file}.jsonl", "".join(json.dumps(pair) + "\n" for pair in pairs))
say("SNLI", lambda: rows(datasets.SNLI.splits(*fields())))
say("SNLI trees", lambda: first_batch(datasets.SNLI.iters(2, "cpu", trees=True)))
parsed = (nli.ParsedTextField(reverse=True), data.LabelField(), nli.ShiftReduceField())
say("MultiNLI", lambda: rows(datasets.MultiNLI.splits(*parsed, data.LabelField())))
say("XNLI", lambda: rows(datasets.XNLI.splits(*fields(), language_field=data.LabelField())))

# torchtext asks the publisher for the archive's name even when it has the archive.
archives = {
    text_classification.URLS[name]: pack(
        f".data/{folder}.tar.gz",
        {f"{folder}/{part}.csv": table(part) for part in ("train", "test")},
    )
    for name, folder in {"AG_NEWS": "ag_news_csv", **CSV_FOLDERS}.items()
}
text_classification.download_from_url = lambda url, root: str(archives[url])
print(text_classification.URLS, text_classification.LABELS)
for name, read in text_classification.DATASETS.items():
    say(name, lambda read=read: [list(part) for part in read()])
train, test = datasets.AG_NEWS(root=".data", ngrams=2, vocab=None)
say("ngrams", lambda: (train.get_vocab().itos, test.get_labels(), len(test), test[2]))
say("given", lambda: list(datasets.DBpedia(vocab=train.get_vocab())[1]))


def iwslt():
    sets = ["IWSLT16.TED.tst2013", "IWSLT16.TED.tst2014"]
    pack(".data/iwslt/de-en.tgz", talks("de-en", "de-en", sets))
    with contextlib.redirect_stdout(None):  # torchtext prints each file's name.
        return rows(datasets.IWSLT.splits((".de", ".en"), (data.Field(), data.Field())))


say("IWSLT", iwslt)
