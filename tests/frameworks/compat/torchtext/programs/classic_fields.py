"""Fields, pipelines and examples, as a program for torchtext 0.6 uses them."""

import json
import pickle
import random
from functools import partial

import torch
from printing import say, say_all, sentences
from torchtext import data
from torchtext.data.example import Example
from torchtext.data.field import Field, LabelField, NestedField, RawField

chance = random.Random(5)
FLAG = [False, True]
FRAME = {
    "init_token": [None, "<s>"],
    "eos_token": [None, "</s>"],
    "fix_length": [None, None, 2, 3, 5, 12],
    "pad_first": FLAG,
    "truncate_first": FLAG,
}
TEXT = {
    **FRAME,
    "lower": FLAG,
    "include_lengths": FLAG,
    "batch_first": FLAG,
    "unk_token": ["<unk>", "<unk>", "<unk>", "[UNK]", None],
    "pad_token": ["<pad>", "</s>"],
    "stop_words": [None, ["the", "a"]],
    "tokenize": [None, list, "basic_english"],
    "dtype": [torch.long, torch.int32, torch.float],
    "preprocessing": [None, data.Pipeline(str.title)],
    "postprocessing": [None, lambda ids, vocab: [[len(vocab) - i for i in row] for row in ids]],
}


def drawn(choices):
    return {name: chance.choice(values) for name, values in choices.items()}


def used(field):
    examples = [field.preprocess(line + "\n") for line in sentences(4, chance.random())]
    field.build_vocab(examples, specials=["<extra>"], **drawn({"max_size": [None, None, 5]}))
    twin = field if field.postprocessing else pickle.loads(pickle.dumps(field))
    vocab = field.vocab
    return examples, vocab.itos, vocab.freqs, field.pad(examples), twin.process(examples)


def nested():
    # The real class fails on a length that leaves no room, and on lengths of whole words.
    frame = {**FRAME, "fix_length": [None, None, 3, 5, 12]}
    spelled = chance.random() < 0.8
    inner = Field(spelled, tokenize=list, pad_token="<c>", **drawn(frame))
    return used(NestedField(inner, include_lengths=spelled and chance.choice(FLAG), **drawn(frame)))


say("field", lambda: used(Field(init_token="<s>", lower=True, include_lengths=True))[3:])
say_all("fields", [lambda: used(Field(**drawn(TEXT)))] * 400)
say_all("nested fields", [nested] * 300)
say("attributes", lambda: [sorted(vars(each)) for each in (RawField(), Field(), LabelField())])
say("state", lambda: sorted(Field(dtype=torch.half, tokenize=list).__getstate__().items()))
say("equality", lambda: (Field() == Field(), Field() == Field(lower=True), len({Field(), Field()})))
say("stop words", lambda: Field(stop_words=3))
say("tokenizer", lambda: Field(tokenize="unheard of"))
say("no lengths", lambda: Field(include_lengths=True).numericalize([["a"]]))
say("no vocabulary", lambda: Field().process([["a"]]))
say("no examples", lambda: Field().pad([]))
say("twice nested", lambda: NestedField(NestedField(Field())))
say("nested lengths", lambda: NestedField(Field(include_lengths=True)))

for dtype, cells in [(torch.long, ["1", 2]), (torch.float, ["0.5", 2]), (torch.bool, [1])]:
    say("numbers", partial(Field(sequential=False, use_vocab=False, dtype=dtype).process, cells))
say("ids", lambda: Field(use_vocab=False, pad_token=0, init_token=9).process([[1, 2], (3,)]))
say("numerals", lambda: Field(use_vocab=False, pad_token=0).process([["1"]]))

label = LabelField(dtype=torch.float, sequential=True, lower=True)
label.build_vocab(map(label.preprocess, ["Pos", "neg", "NEG"]), [["x", "y"]])
say("labels", lambda: (label.vocab.itos, label.is_target, label.process(["pos", "neg"])))
say("unseen label", lambda: label.process(["other"]))

raw = RawField(preprocessing=len, postprocessing=sum)
say("raw", lambda: raw.process([raw.preprocess("abc"), 4], device="cpu"))

letters = data.ReversibleField(tokenize=list, init_token="^", eos_token="$")
letters.build_vocab(["cat", "a"])
say("reversed", lambda: letters.reverse(letters.process(["cat", "a"])))

pipeline = (
    data.Pipeline(str.lower).add_after(lambda s: s + "B").add_before(data.Pipeline(str.strip))
)
say("pipeline", lambda: (pipeline(" A "), pipeline([" A", "c"]), pipeline.call(" A")))
say("arguments", lambda: (data.Pipeline(str.center)(["a"], 3), data.Pipeline()(("A",))))
say("not callable", lambda: data.Pipeline("lower"))

words, whole = Field(), RawField()
record = {"a": "x y", "b": {"c": [{"d": "p"}, {"d": "q"}]}}
both = [("words", words), ("whole", whole)]
for make in [
    lambda: Example.fromlist(["x y\n", "z", "w"], [(("m", "n"), (words, whole)), ("o", None)]),
    lambda: Example.fromdict(record, {"a": both, "b": None}),
    lambda: Example.fromdict(record, {"absent": None}),
    lambda: Example.fromJSON(json.dumps(record), {"a": both[0], "b.c.d": both[1], "e": None}),
    lambda: Example.fromJSON(json.dumps(record), {"b.c.e": both}),
    lambda: Example.fromCSV(["x", "y z"], both),
    lambda: Example.fromCSV(["x", "y z"], {"k": both}, field_to_index={"k": 1}),
    lambda: Example.fromCSV(["x"], both, field_to_index={"k": 0}),
]:
    say("example", lambda make=make: vars(make()))


class Backwards(Field):
    def pad(self, minibatch):
        return super().pad(example[::-1] for example in minibatch)

    def numericalize(self, arr, device=None):
        return -super().numericalize(arr, device)


say("subclass", lambda: used(Backwards())[-1])
Field.preprocess = lambda self, x: x.split("t")
say("patched", lambda: LabelField().preprocess("a cat sat"))
