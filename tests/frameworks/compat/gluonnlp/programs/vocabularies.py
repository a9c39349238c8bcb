"""Builds, queries, saves and subclasses gluonnlp's vocabularies."""

import copy
import json
import pickle
import random

import gluonnlp as nlp
import numpy
from gluonnlp.data.utils import Counter, DefaultLookupDict
from gluonnlp.vocab import BERTVocab
from showing import outcome, show, show_digest

COUNTS = nlp.data.count_tokens(list("abbcccdé中"))


def state(vocab):
    return {**vars(vocab), "unseen": outcome(vocab.__getitem__, "unseen"), "repr": repr(vocab)}


def facts(vocab):
    """The state, with the token table in an order that does not depend on how it was filled."""
    found = state(vocab)
    return sorted({**found, "_token_to_idx": sorted(vocab.token_to_idx.items(), key=str)}.items())


def built(*args, kind=nlp.Vocab, **kwargs):
    return facts(kind(*args, **kwargs))


def reloaded(text, kind=nlp.Vocab):
    return facts(kind.from_json(text))


def random_options(chance):
    tokens = ["<unk>", "<pad>", "<x>", "a", "b", "c", "", None]
    roles = ["unknown_token", "padding_token", "bos_token", "eos_token", "mask_token"]
    options = {role: chance.choice(tokens) for role in chance.sample(roles, chance.randrange(4))}
    options["counter"] = Counter(chance.choices([*"abcdefg", "<unk>", "<pad>"], k=20))
    options["max_size"] = chance.choice([None, 0, 1, 3, 50])
    options["min_freq"] = chance.choice([1, 1, 2, 2.5])
    options["reserved_tokens"] = chance.choice([None, None, [], ["<r>"], ["c", "<r>"]])
    if chance.random() < 0.3:
        options["token_to_idx"] = dict(
            zip(chance.sample(tokens[:5], 2), chance.sample(range(6), 2))
        )
    return options


def round_trip(kind, options):
    return reloaded(kind(**options).to_json(), kind)


print(nlp.__version__, nlp.Vocab, BERTVocab, type(COUNTS), nlp.vocab.vocab.Vocab is nlp.Vocab)
show("characters", nlp.data.count_tokens, "Aab", to_lower=True)
show("into a counter", nlp.data.count_tokens, ["a", "z"], counter=Counter("a"))
show("discard", COUNTS.discard, 2, "<unk>")
show("discard nothing", COUNTS.discard, 1, "<unk>")
show("discard into a word", COUNTS.discard, 2, "c")
show("sum", lambda: type(COUNTS + COUNTS).__module__)
lookup = DefaultLookupDict(7, {"a": 1})
print(lookup["a"], lookup["b"], lookup.get("b"), lookup)

show("default", built, COUNTS)
show("empty", built)
show("bert", built, COUNTS, kind=BERTVocab)
show("custom role", built, COUNTS, 2, mask_token="<m>", reserved_tokens=["<r>"])
show("by position", built, COUNTS, None, 1, "u", "p", None, "e", ["r"])
show("integers", built, Counter([3, 3, 1, 2]), unknown_token=None)
show("tuples", built, Counter([("a", "b"), ("a", "a")]), unknown_token=("u", "u"))
show("moved", built, COUNTS, token_to_idx={"<unk>": 5, "a": 1})
for options in [
    {"min_freq": 0},
    {"reserved_tokens": ["<unk>"]},
    {"reserved_tokens": ["<pad>"]},
    {"reserved_tokens": ["r", "r"]},
    {"mask": "<m>"},
    {"_mask_token": "<m>"},
    {"idx_to_token": "<m>"},
    {"token_to_idx": {"absent": 1}},
    {"token_to_idx": {"a": 1, "b": 1}},
    {"token_to_idx": {"a": -1}},
    {"token_to_idx": {"a": 10}},
]:
    show(options, built, COUNTS, **options)
show("mixed types", built, Counter(["a", 1]))

vocab = nlp.Vocab(COUNTS)
strict = nlp.Vocab(COUNTS, unknown_token=None)
print(len(vocab), "a" in vocab, "z" in vocab, vocab.padding_token, vocab.embedding)
for tokens in ["a", "z", ["a", "z"], ("b",), [], [["a"]]]:
    show(tokens, lambda t: (vocab[t], vocab(t), vocab.to_indices(t)), tokens)
    show("  with no unknown", strict, tokens)
for indices in [4, -1, -99, 10, [1, 4], (), numpy.int64(1), 1.0, [[1]]]:
    show("to_tokens", vocab.to_tokens, indices)
show("read-only", setattr, vocab, "idx_to_token", [])

print(vocab.to_json())
early = {**json.loads(BERTVocab(COUNTS).to_json()), "padding_token": "[PAD]", "bos_token": None}
show("both layouts", reloaded, json.dumps(early))
early.update(early.pop("identifiers_to_tokens"))
show("early layout", reloaded, json.dumps(early))
show("early layout as bert", reloaded, json.dumps(early), BERTVocab)
show("plain as bert", reloaded, vocab.to_json(), BERTVocab)
listed_twice = ["<unk>", "<eos>", "<bos>", "<eos>", "a", "b"]
damaged = {
    "idx_to_token": listed_twice,
    "token_to_idx": {token: index for index, token in enumerate(listed_twice)},
    "reserved_tokens": listed_twice[1:4],
    "unknown_token": "<unk>",
    **dict(zip(["padding_token", "bos_token", "eos_token"], listed_twice[1:4])),
}
show("listed twice", reloaded, json.dumps(damaged))

for kind in (nlp.Vocab, BERTVocab):
    chance = random.Random(0)
    cases = [random_options(chance) for _ in range(1500)]
    show_digest("random", (outcome(built, kind=kind, **options) for options in cases))
    show_digest("random JSON", (outcome(round_trip, kind, options) for options in cases))


class Folding(nlp.Vocab):
    def __getitem__(self, tokens):
        return super().__getitem__(tokens.lower())


folding = pickle.loads(pickle.dumps(Folding.from_json(vocab.to_json())))
print(type(folding), folding("C"), folding.to_indices("Z"))
for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
    print(facts(pickle.loads(pickle.dumps(vocab, protocol))) == facts(copy.deepcopy(vocab)))
