"""Tokenizes, pads and reads datasets with gluonnlp."""

import pickle
import random
import unicodedata
from pathlib import Path

import gluonnlp as nlp
import numpy
from gluonnlp.data import transforms
from mxnet.gluon.data import SimpleDataset
from showing import outcome, show, show_digest

chance = random.Random(0)
# Pythons differ on the characters that Unicode has added or reclassified lately.
SETTLED = [
    character
    for character in map(chr, range(0x30000))
    if unicodedata.ucd_3_2_0.category(character) == unicodedata.category(character) != "Cn"
]
COMMON = list("aabbcΣσİßé\u0301ÅǅΩ한글中 \t\n\r\x00\x1c\x85\xa0\u200b\u2028\u3000\ufffd#,.$^")


def random_text():
    pools = chance.choices([COMMON, "abc", " ", SETTLED], [4, 4, 1, 1], k=chance.randrange(30))
    return "".join(chance.choice(pool) for pool in pools)


pieces = ["".join(chance.choices(COMMON[:15], k=chance.randint(1, 3))) for _ in range(150)]
vocab = nlp.vocab.BERTVocab(nlp.data.count_tokens(pieces + [f"##{p}" for p in pieces[:100]]))
texts = [random_text() for _ in range(3000)]
for lower in (True, False):
    basic = nlp.data.BERTBasicTokenizer(lower)
    tokenizer = nlp.data.BERTTokenizer(vocab, lower, max_input_chars_per_word=6)
    show("sample", tokenizer, "Abc, ÉΣ 中 aaaaaaa한")
    show_digest("every character", (basic(f"a{character}Σ") for character in SETTLED))
    show_digest("random text", map(tokenizer, texts))
show_digest("cached", map(nlp.data.BERTTokenizer(vocab, lru_cache_size=8), texts))
show("not text", tokenizer, None)
print(tokenizer.convert_tokens_to_ids(["a", "?"]), tokenizer.is_first_subword("##a"))


def transformed(line, *args, **kwargs):
    parts = nlp.data.BERTSentenceTransform(*args, **kwargs)(line)
    return [(part.tolist(), part.dtype.name, part.shape) for part in parts]


show("pair", transformed, ("a b c", "b a"), tokenizer, 10)
show("single", transformed, ["a b c a b c"], tokenizer, 5, pad=False, pair=False)
show("a string as the line", transformed, "ab c", tokenizer, 5, pair=False)
show("three texts", transformed, ["a", "b", "c"], tokenizer, 5)
show("function, no vocabulary", transformed, ["a"], str.split, 5)
plain = nlp.Vocab(nlp.data.count_tokens("abc"))
show("function and a vocabulary", transformed, ["a z", "c"], str.split, 8, vocab=plain)
show_digest(
    "every length",
    (
        outcome(transformed, ("a b " * m, "c " * n), str.split, length, plain, pad)
        for m in range(5)
        for n in range(9)
        for length in range(16)
        for pad in (True, False)
    ),
)
transform = pickle.loads(pickle.dumps(nlp.data.BERTSentenceTransform(tokenizer, 6, pair=False)))
print(transform(["a b"]), sorted(vars(transform)))

for sample in [[], [1], [1, 2, 3], [1, 2, 3, 4], (1,), "abcd", numpy.array([1.5], "float32")]:
    show("pad", nlp.data.PadSequence(3), sample)
    show("  without clipping", transforms.PadSequence(3, pad_val=-1, clip=False), sample)
    show("  clip", nlp.data.ClipSequence(2), sample)

Path("one.tsv").write_bytes('id\ttext\tlabel\r\n1\t"좋다\t1\r\n2\t\t0\r\n'.encode())
Path("two.tsv").write_bytes(b"3\tx y\t1\n\n4\tz\n")
for files, options in [
    ("one.tsv", {}),
    ("one.tsv", {"field_indices": [1, 2], "num_discard_samples": 1}),
    ("one.tsv", {"field_separator": None}),
    ("one.tsv", {"field_separator": nlp.data.Splitter("1"), "encoding": "latin-1"}),
    ("one.tsv", {"sample_splitter": None}),
    ("two.tsv", {"field_indices": [2, 0]}),
    ("two.tsv", {"field_indices": [-2], "allow_missing": True}),
    (["one.tsv", "two.tsv"], {"num_discard_samples": 4}),
    (["one.tsv", "one.tsv"], {"num_discard_samples": 2}),
    ("absent.tsv", {}),
]:
    show("tsv", lambda f, o: list(nlp.data.TSVDataset(f, **o)), files, options)
print(list(nlp.data.TextLineDataset("two.tsv")))
for options in [{}, {"flatten": True, "eos": "."}, {"skip_empty": False, "bos": "^"}]:
    print(list(nlp.data.CorpusDataset("two.tsv", **options)))
print(list(nlp.data.CorpusDataset("two.tsv", tokenizer=None, flatten=True)))

pairs = SimpleDataset([(word, len(word)) for word in ["a", "bb", "ccc", "dddd", "eeeee"]])
print(len(pairs), pairs[-1], pairs[1:3], isinstance(nlp.data.TSVDataset("one.tsv"), SimpleDataset))
for derived in [
    pairs.transform(lambda word, size: [word, -size]),
    pairs.transform(lambda word, size: word, lazy=False).transform_first(str.upper),
    pairs.transform_first(str.upper),
    pairs.filter(lambda pair: pair[1] % 2),
    pairs.take(2),
    pairs.take(None).take(9),
    *(pairs.shard(3, index) for index in range(3)),
]:
    print(len(derived), list(derived))
show("no such shard", pairs.shard, 3, 3)
