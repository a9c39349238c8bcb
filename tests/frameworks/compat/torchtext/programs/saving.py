"""Saves what the installed release has, or with `load` prints how each saved object behaves."""

import pickle
import sys
from collections import Counter

import torch
import torchtext
import torchtext.vocab
from printing import say, write

RELEASE = int(torchtext.__version__.split(".")[1])
WORDS = ["the", "cat", "the", "É"]
LINES = ["The cat, É", "unseen"]


def classic_vocabularies(classic):
    vocab = classic.vocab.Vocab(Counter(WORDS), specials=["<s>", "<unk>"], specials_first=False)
    vocab.set_vectors({"cat": 1}, torch.eye(2), 2)
    return {"vocab": vocab, "strict": classic.vocab.Vocab(Counter(WORDS), specials=[])}


def fields(data):
    made = {
        "field": data.Field(tokenize="basic_english", eos_token="</s>", stop_words=[","]),
        "nested": data.NestedField(data.Field(tokenize=list), include_lengths=True),
        "label": data.LabelField(dtype=torch.float, preprocessing=data.Pipeline(str.upper)),
    }
    for field in made.values():
        field.build_vocab(list(map(field.preprocess, LINES)), min_freq=1)
    return {**made, "example": data.Example.fromlist(LINES, [("text", made["field"])])}


def modern_objects():
    vocab = torchtext.vocab.build_vocab_from_iterator([WORDS], specials=["<pad>", "<unk>"])
    vocab.set_default_index(1)
    made = {"modern": vocab}
    if RELEASE >= 12:
        from torchtext.transforms import AddToken, Sequential, ToTensor, VocabTransform

        made["transform"] = Sequential(VocabTransform(vocab), AddToken(0), ToTensor(0))
    if RELEASE >= 18:
        pieces = write("pieces.txt", ["[UNK]", "cat", "un", "##seen"])
        made["tokenizer"] = torchtext.transforms.BERTTokenizer(pieces)
    return made


def behaviour(value):
    if hasattr(value, "stoi"):
        return value.itos, value.freqs, value.vectors, value.stoi["cat"], value.stoi["unseen"]
    if hasattr(value, "preprocess"):
        return value.process(list(map(value.preprocess, LINES)))
    return value(["cat", "unseen"]) if callable(value) else vars(value)


def show(objects):
    for name, value in objects.items():
        say(name, lambda value=value: (type(value), behaviour(value)))


if sys.argv[1:] == ["load"]:
    options = {} if torch.__version__.startswith("1.") else {"weights_only": False}
    show(torch.load("saved.pt", **options))
    with open("saved.pkl", "rb") as file:
        show(pickle.load(file))
else:
    objects = modern_objects() if RELEASE >= 10 else {}
    if RELEASE < 12:
        classic = torchtext.legacy if RELEASE >= 9 else torchtext
        objects.update(classic_vocabularies(classic))
        objects.update(fields(classic.data) if RELEASE >= 4 else {})
    torch.save(objects, "saved.pt")
    with open("saved.pkl", "wb") as file:
        pickle.dump(objects, file)
    show(objects)
