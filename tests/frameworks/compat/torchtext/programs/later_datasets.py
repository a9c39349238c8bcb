"""`NAME(root, split)`, from the publishers' files in the folder that the release kept them in."""

import hashlib
import importlib
import os
import tempfile
from pathlib import Path

import torch
import torchtext
from packing import CSV_FOLDERS, pack, table, talks
from printing import say, sentences
from torch.utils.data import DataLoader
from torchtext import datasets

MINOR = int(torchtext.__version__.split(".")[1])
TWO, THREE = ("train", "test"), ("train", "valid", "test")

# 0.11 looks for a split's name in a file's whole path, and pytest's folders have "test" in theirs.
FOLDER = tempfile.TemporaryDirectory()
os.chdir(FOLDER.name)


def text(word):
    return f" = {word} = \n \n\n É b \nno end"


def tags(word, gap):
    return f"{word}{gap}N{gap}B\né{gap}V{gap}I\n\n\n last{gap}X \n"


def pairs(stem):
    return {f"{stem}.de": f"ein {stem} \n\nzwei\n", f"{stem}.en": " one\nnone\ntwo\nspare\n"}


REVIEWS = {
    f"aclImdb/{split}/{mood}/{number}_1.txt": f"{split} {mood}<br />\x85 {number} "
    for split in ("test", "train")
    for mood in ("neg", "pos", "unsup")
    for number in (9, 10, 2)
}
DOWNLOADS = {
    "AG_NEWS": {split: table(split) for split in TWO},
    **{
        name: {f"{folder}/{split}.csv": table(split) for split in TWO}
        for name, folder in CSV_FOLDERS.items()
    },
    "CoNLL2000Chunking": {split: tags(split, " ") for split in TWO},
    "IMDB": {**REVIEWS, "aclImdb/train/urls_pos.txt": "no review"},
    "Multi30k": {"train": pairs("train"), "valid": pairs("val"), "test": pairs("test")},
    "PennTreebank": {split: text(split) for split in THREE},
    "UDPOS": {f"en-ud-v2/en-ud-tag.v2.{part}.txt": tags(part, "\t") for part in (*TWO, "dev")},
    **{
        f"WikiText{size}": {f"wikitext-{size}/wiki.{split}.tokens": text(split) for split in THREE}
        for size in (2, 103)
    },
}
if MINOR >= 12:
    DOWNLOADS["SST2"] = {
        "SST-2/train.tsv": "sentence\tlabel\nit 's `` so \t1\nno \t0\n",
        "SST-2/dev.tsv": "sentence\tlabel\n é\t0\n",
        "SST-2/test.tsv": "index\tsentence\n0\tunseen \n",
    }


def put(name, content):
    """Save the download, and give the module its checksum, so that nothing is fetched."""
    module = importlib.import_module(f"torchtext.datasets.{name.lower()}")
    folder = Path("root", "datasets" if MINOR >= 13 else "", name)
    if name == "CoNLL2000Chunking" and MINOR < 12:
        folder /= "conll2000chunking"

    def checksum(url, content):
        file = f"{CSV_FOLDERS[name]}.tar.gz" if name in CSV_FOLDERS else url.rpartition("/")[2]
        kind = "sha256" if name == "Multi30k" else "md5"
        return hashlib.new(kind, pack(folder / file, content).read_bytes()).hexdigest()

    if isinstance(module.URL, dict):
        module.MD5.update({key: checksum(url, content[key]) for key, url in module.URL.items()})
    else:
        module.MD5 = checksum(module.URL, content)
    return module


for name, content in DOWNLOADS.items():
    if MINOR >= 18:
        print(name, datasets.URLS[name], datasets.MD5[name])
    module = put(name, content)
    print(module.DATASET_NAME, module.NUM_LINES)
    say(name, lambda name=name: [list(part) for part in getattr(datasets, name)(root="root")])

say("reversed", lambda: list(datasets.Multi30k("root", split="test", language_pair=("en", "de"))))
say("French", lambda: datasets.Multi30k("root", language_pair=("en", "fr")))
say("no such split", lambda: datasets.AG_NEWS("root", split="valid"))
say("one of several", lambda: len(datasets.AG_NEWS("root", split=("test",))))

put("PennTreebank", dict.fromkeys(THREE, "\n".join(sentences(9))))
lines = datasets.PennTreebank("root", split="train")
say("length", lambda: len(lines))
say("next", lambda: (next(lines), lines.pos()))
say("two passes", lambda: (list(lines), list(lines)))
if MINOR >= 12:
    say("pipe", lambda: [list(batch) for batch in lines.map(len).batch(4)])
    say("workers", lambda: list(DataLoader(lines, batch_size=4, num_workers=2)))
if MINOR >= 18:
    for workers in (0, 2):
        torch.manual_seed(3)
        loader = DataLoader(lines, batch_size=4, shuffle=True, num_workers=workers)
        say("shuffled", lambda loader=loader: (list(loader), list(loader)))


if MINOR >= 18:
    for year, archive, part, sets in [
        (16, "2016-01", "de-en", ["tst2012", "tst2013", "tst2014"]),
        (17, "2017-01-trnmted", "DeEnItNlRo-DeEnItNlRo", ["dev2010", "tst2010"]),
    ]:
        inner = pack(
            "inner.tgz", talks(part, "de-en", [f"IWSLT{year}.TED.{each}" for each in sets])
        )
        members = {f"{archive}/texts/{part.replace('-', '/')}/{part}.tgz": inner.read_bytes()}
        outer = pack(f"root/datasets/IWSLT20{year}/{archive}.tgz", members)
        module = importlib.import_module(f"torchtext.datasets.iwslt20{year}")
        module.MD5 = hashlib.md5(outer.read_bytes()).hexdigest()
        read = getattr(datasets, f"IWSLT20{year}")
        say(f"IWSLT20{year}", lambda read=read: list(map(list, read("root"))))
    say("other set", lambda: list(datasets.IWSLT2016("root", split="valid", valid_set="tst2012")))
