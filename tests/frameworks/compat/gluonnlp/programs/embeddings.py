"""Reads, joins, changes and saves gluonnlp's embeddings."""

import itertools
import os
import pickle
import struct
from functools import partial
from pathlib import Path

from mxnet import nd  # isort: skip - programs often import MXNet first.

import gluonnlp as nlp
import numpy
from gluonnlp.embedding import TokenEmbedding
from showing import outcome, show, show_digest

FILES = {
    "plain.txt": "a 0.1 0.2\nb 0.3 0.4\né 5 6\n",
    "unknown.txt": "a 1 2\nc 3 4\n<unk> 7 8\nd 9 10\n",
    "header.vec": "2 3\na 1 2 3 \r\nc 4 5 6 \r\n",
    "twice.txt": "a 1 2\nb 3 4\na 5 6\n",
    "narrow.txt": "a 1\nb 2\nc 3\n",
    "undecodable.txt": "a 1 2\n\udcff 3 4\nb 5 6\n",
    "bare.txt": "a 1 2\nb\n",
    "ragged.txt": "a 1 2\nb 3\n",
    "words.txt": "a 1 2\nb 3 x\n",
}
for name, text in {**FILES, "tabs.txt": "a b\t1\t2\nc\t3\t4\n"}.items():
    Path(name).write_bytes(text.encode(errors="surrogateescape"))


def facts(embedding):
    vectors = embedding.idx_to_vec
    return (
        embedding.idx_to_token,
        embedding.token_to_idx,
        embedding.unknown_token,
        None if vectors is None else (vectors.asnumpy().tolist(), vectors.asnumpy().dtype.name),
        outcome(lambda: embedding["unseen"].asnumpy().tolist()),
    )


def read(*args, **kwargs):
    return facts(TokenEmbedding.from_file(*args, **kwargs))


for name in [*FILES, "absent.txt"]:
    show(name, read, name)
show("tabs", read, "tabs.txt", "\t")
show("ones", read, "plain.txt", init_unknown_vec=nd.ones)
show("no unknown", read, "unknown.txt", unknown_token=None)
show("a word as unknown", read, "unknown.txt", unknown_token="c")
show("tokens as well", read, "plain.txt", idx_to_token=["a"])

for saved_unknown, compress in [(None, False), ("<unk>", True)]:
    source = TokenEmbedding.from_file("unknown.txt", unknown_token=saved_unknown)
    source.serialize("saved", compress)
    print(TokenEmbedding.deserialize("saved.npz") == source, source != source, source == "text")
    for unknown in [None, "<unk>", "<other>"]:
        show(f"npz {unknown}", read, "saved.npz", unknown_token=unknown, init_unknown_vec=nd.ones)
show("absent npz", TokenEmbedding.deserialize, "absent.npz")
show("npz with a token", TokenEmbedding.deserialize, "saved.npz", unknown_token="u")

first, second = TokenEmbedding.from_file("plain.txt"), TokenEmbedding.from_file("unknown.txt")
strict = TokenEmbedding.from_file("plain.txt", unknown_token=None)
print(first["a"], first[["b", "z"]], first["é"][1].asscalar(), "a" in first, "z" in first)


def attached(*embeddings, **options):
    vocab = nlp.Vocab(nlp.data.count_tokens("aab"), **options)
    vocab.set_embedding(*embeddings)
    return vocab.embedding and facts(pickle.loads(pickle.dumps(vocab)).embedding)


no_specials = dict.fromkeys(["unknown_token", "padding_token", "bos_token", "eos_token"])
show("joined", attached, first, second)
show("first word loses its vector", attached, second, **no_specials)
show("moved unknown", attached, second, token_to_idx={"<unk>": 4})
show("strict", attached, strict, **no_specials)
show("strict with specials", attached, strict)
show("mixed", attached, first, strict)
show("detached", attached, None)
show("not an embedding", attached, first, None)
show("no vectors", attached, TokenEmbedding())
vocab = nlp.Vocab(nlp.data.count_tokens("ab"))
vocab.set_embedding(first)
show("JSON leaves it out", lambda: len(vocab.to_json()))


class Lookup:
    def __contains__(self, token):
        return token != "unseen"

    def __getitem__(self, tokens):
        return nd.ones(2) * 9 if isinstance(tokens, str) else nd.ones((len(tokens), 2)) * 9


def assigned(tokens, values, **options):
    rows = options["idx_to_token"] and nd.array([[1, 2], [3, 4]])
    embedding = TokenEmbedding(idx_to_vec=rows, init_unknown_vec=nd.ones, **options)
    embedding[tokens] = nd.array(values)
    return facts(embedding), outcome(lambda: embedding[["a", "new"]].asnumpy().tolist())


changes = [
    ("a", [7, 8]),
    ("<unk>", [[7, 8]]),
    ("new", [7, 8]),
    (["new", "a", "newer"], [[7, 8], [9, 10], [11, 12]]),
    (["a", "b"], [7, 8]),
]
choices = {
    "unknown_token": [None, "<unk>", "b"],
    "allow_extend": [False, True],
    "unknown_lookup": [None, Lookup()],
    "idx_to_token": [None, ["a", "b"]],
}
for tokens, values in changes:
    show_digest(
        f"assign {tokens}",
        (
            outcome(assigned, tokens, values, **dict(zip(choices, options)))
            for options in itertools.product(*choices.values())
        ),
    )
show("too wide", assigned, "a", [7, 8, 9], idx_to_token=["a", "b"])
show("only a lookup", lambda: facts(TokenEmbedding(unknown_lookup=Lookup())))
show("nothing", lambda: facts(TokenEmbedding()))
show("nothing to save", TokenEmbedding().serialize, "nothing.npz")
show("no rows", TokenEmbedding, idx_to_token=["a"])
show("too few rows", TokenEmbedding, idx_to_token=["a", "b"], idx_to_vec=nd.ones((1, 2)))
show("no unknown row", TokenEmbedding, "u", None, idx_to_token=["a"], idx_to_vec=nd.ones((1, 2)))

Path("w2v.bin").write_bytes(b"2 2\n" + struct.pack("<2s2f3s2f", b"a ", 1, 2, b"\nb ", 3, 4))
show("word2vec", lambda: facts(nlp.embedding.create("word2vec", source="w2v.bin")))
show("word2vec by path", lambda: facts(nlp.embedding.Word2Vec.from_w2v_binary("w2v.bin")))
show_digest("sources", sorted((k, sorted(v)) for k, v in nlp.embedding.list_sources().items()))
show("no such kind", nlp.embedding.create, "glue")
show("no such kind to list", nlp.embedding.list_sources, "glue")
show("no such source", nlp.embedding.create, "glove", source="glove.1B")


@nlp.embedding.register
class Local(TokenEmbedding):
    def __init__(self, name, **kwargs):
        tokens, vectors, unknown = self._load_embedding(
            os.path.join(".", name), elem_delim=" ", unknown_token="?", init_unknown_vec=nd.ones
        )
        super().__init__(unknown, None, idx_to_token=tokens, idx_to_vec=vectors, **kwargs)


show("registered", lambda: facts(nlp.embedding.create("LOCAL", name="plain.txt")))
pad = nlp.data.PadSequence(3, pad_val=-1)
print(pad(first[["a"]]), pad(numpy.array([[1, 2]])).tolist())

evaluation = nlp.embedding.evaluation
table = nd.array(numpy.random.RandomState(0).normal(size=(40, 6)))
questions = [nd.array(row) for row in numpy.random.RandomState(1).permutation(39).reshape(3, 13)]


def evaluated(kind, words, **options):
    evaluator = kind(table, **options)
    evaluator.initialize()
    found = evaluator(*words).asnumpy()
    return found.dtype.name, found.astype(float).round(3).tolist()


show("evaluations", evaluation.list_evaluation_functions)
show("similarity", evaluated, evaluation.WordEmbeddingSimilarity, questions[:2])
for function in evaluation.list_evaluation_functions("analogy"):
    analogy = partial(evaluated, evaluation.WordEmbeddingAnalogy, analogy_function=function)
    show(function, analogy, questions)
    show(function, analogy, questions, k=3, exclude_question_words=False)
show("unscaled", evaluated, evaluation.ThreeCosAdd, questions, normalize=False)
show("no answers", evaluation.WordEmbeddingAnalogy, table, k=0)
show("no such evaluation", evaluation.create, "analogy", "glue")
show("no such kind of evaluation", evaluation.list_evaluation_functions, "glue")
show("not an evaluation", evaluation.register, Lookup)


def with_none_as_a_token(**options):
    embedding = TokenEmbedding(None, allow_extend=True, **options)
    embedding[None] = nd.ones(2)
    embedding.serialize("none.npz")
    return facts(embedding), TokenEmbedding.deserialize("none.npz") == embedding


show("None alone", with_none_as_a_token)
show("None added", with_none_as_a_token, idx_to_token=["<unk>"], idx_to_vec=nd.zeros((1, 2)))
