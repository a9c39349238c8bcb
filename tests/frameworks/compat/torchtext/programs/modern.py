"""The Vocab and the transforms, as a program for torchtext 0.12 uses them."""

import copy
import io
import itertools
import pickle
from collections import Counter, OrderedDict
from functools import partial

import numpy
import torch
import torchtext
from printing import say, say_all, sentences, write
from torchtext import transforms
from torchtext.data.functional import to_map_style_dataset
from torchtext.vocab import Vocab, build_vocab_from_iterator, vocab

corpus = [line.split() for line in [*sentences(12), "<unk> " * 9]]


def built(**options):
    return build_vocab_from_iterator(iter(corpus), **options).get_itos()


def given(**options):
    counts = Counter(itertools.chain(*corpus))
    return vocab(counts, **options).get_itos(), len(counts)


choices = {
    "min_freq": [0, 1, 4],
    "specials": [None, ["<unk>"], ("<pad>", "cat"), ["<s>", "<s>"]],
    "special_first": [True, False],
}
combinations = [dict(zip(choices, each)) for each in itertools.product(*choices.values())]
say("built", lambda: built(specials=["<unk>", "<pad>"], max_tokens=6))
say_all("built", [partial(built, **c, max_tokens=n) for c in combinations for n in (None, 2, 5)])
say_all("given", [partial(given, **options) for options in combinations])
say("no arguments", lambda: build_vocab_from_iterator([["b", "a"]]).get_itos())


def exercise(v):
    for action in [
        lambda: (len(v), v["b"], "a" in v, "z" in v, v(["c", "a"]), v.get_default_index()),
        lambda: v["z"],
        lambda: v.lookup_indices(["a", "z"]),
        lambda: v.lookup_token(3),
        lambda: v.lookup_token(-1),
        lambda: v.lookup_tokens([2, 0]),
        lambda: v.lookup_tokens([0, 7]),
        lambda: v.append_token("a"),
        lambda: v.insert_token("a", 0),
        lambda: v.insert_token("z", 4),
        lambda: (v.append_token("d"), v.insert_token("<unk>", 0), v.set_default_index(-1)),
        lambda: (v.get_itos(), sorted(v.get_stoi().items()), v["z"], v.lookup_indices(["z", "d"])),
        lambda: (v.get_itos().clear(), v.get_stoi().clear(), len(v), v["a"]),
    ]:
        say("-", action)


def abc():
    return vocab(OrderedDict(a=1, b=1, c=1))


v = abc()
exercise(v)
exercise(torch.jit.script(abc()))
for action in [
    lambda: (type(v), repr(v), isinstance(v, Vocab), isinstance(v, torch.nn.Module)),
    lambda: (v.is_jitable, v.__prepare_scriptable__().is_jitable, v.state_dict() == {}),
    lambda: (v.vocab.itos_, v.vocab.default_index_, v == abc(), len({v, v})),
    lambda: (v.lookup_token(torch.tensor(1)), v.lookup_tokens(numpy.array([2, 1]))),
    lambda: v.stoi,
    lambda: v[1],
    lambda: list(v),
    lambda: None in v,
    lambda: v("ab"),
    lambda: v.lookup_token(1.0),
    lambda: v.append_token(1),
    lambda: v.set_default_index("a"),
    lambda: vocab({1: 1}),
    lambda: pickle.loads(pickle.dumps(v))(["z", "a"]),
    lambda: copy.deepcopy(v).vocab is v.vocab,
    lambda: (Vocab(v.vocab).vocab is v.vocab, Vocab(vocab=v.vocab)["b"], Vocab(v)["b"]),
    lambda: Vocab.lookup_token(v, 1),
]:
    say("vocab", action)


class Lowering(Vocab):
    def __init__(self, other, name):
        super().__init__(other.vocab)
        self.name = name

    def __getitem__(self, token):
        return super().__getitem__(token.lower())


class Counting(Lowering):
    def forward(self, tokens):
        return len(tokens), Vocab.__len__(self)


counting = pickle.loads(pickle.dumps(Counting(v, "mine")))
say("subclass", lambda: (type(counting) is Counting, counting.name, counting["B"], counting(["a"])))
say("its kin", lambda: [isinstance(counting, kind) for kind in (Lowering, Vocab, torch.nn.Module)])

for scripted in (False, True):
    prepared = torch.jit.script if scripted else lambda module: module
    chain = prepared(
        transforms.Sequential(
            transforms.Truncate(3),
            transforms.AddToken("d"),
            transforms.VocabTransform(v),
            transforms.AddToken(9, begin=False),
            transforms.Truncate(4),
            transforms.ToTensor(padding_value=7, dtype=torch.int32),
        )
    )
    say("one", partial(chain, ["a", "z"]))
    say("several", partial(chain, [["a"], ["c", "b", "a", "a"]]))
    labels = prepared(
        transforms.LabelToIndex(label_path=write("l", ["y", "", "x"]), sort_names=True)
    )
    say("labels", lambda labels=labels: (labels("y"), labels(["x", "y"])))
    say("other label", partial(labels, "z"))

saved = io.BytesIO()
torch.jit.save(chain, saved)
say("saved script", lambda: torch.jit.load(io.BytesIO(saved.getvalue()))(["b"]))
say("ragged", lambda: transforms.ToTensor()([[1], [1, 2]]))
say("text", lambda: transforms.VocabTransform(v)("a"))
say("wrong token", lambda: transforms.AddToken("a")([1]))
say("tuple", lambda: torchtext.functional.truncate((1, 2), 1))
say("not a vocabulary", lambda: transforms.VocabTransform({"a": 0}))
say("no labels", transforms.LabelToIndex)

listed = to_map_style_dataset(iter("abcde"))
loader = torch.utils.data.DataLoader(listed, batch_size=2, collate_fn=v)
say("map style", lambda: (len(listed), listed[-1], list(loader)))

look_up = Vocab.__getitem__
Vocab.__getitem__ = lambda self, token: 10 * look_up(self, token)
Vocab.stoi = property(lambda self: self.get_stoi())
say("patched", lambda: (v["b"], counting["B"], v.stoi["c"]))
