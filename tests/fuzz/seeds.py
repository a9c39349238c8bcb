"""The inputs that fuzzing starts from: our fixtures, and small files of kinds that they lack."""

import bz2
import gzip
import io
import lzma
import pickle
import pickletools
import re
import struct
import zipfile
from argparse import Namespace
from collections import Counter, OrderedDict, defaultdict

import numpy

from tests.locations import FIXTURES
from tests.written import LuaFunction, LuaObject, LuaTensor, t7, tarred, word2vec, zipped
from vocabbridge.containers import mxnet_arrays, torch_writing
from vocabbridge.core.tensor import Tensor

LARGEST_BYTES = 8192
# Starts each file, by its name, in a seed that is packed into an archive after it is damaged.
NEXT_FILE = b"\n=>"
WORDS = ["<unk>", "<pad>", "the", "cät", "sat"]
IDS = {word: index for index, word in enumerate(WORDS)}
MATRIX = numpy.arange(10, dtype="float32").reshape(5, 2)


def _fixtures(*patterns):
    paths = sorted(path for pattern in patterns for path in FIXTURES.glob(pattern))
    small = (path for path in paths if path.stat().st_size <= LARGEST_BYTES)
    return [path.read_bytes() for path in small if path.name != "answers.json"]


def _written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def _data_pickles(files):
    for data in files:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                yield from (archive.read(n) for n in archive.namelist() if n.endswith("data.pkl"))


def pickles():
    home_made = Namespace(
        word2idx=defaultdict(int, IDS),
        idx2word=dict(enumerate(WORDS)),
        counts=Counter(WORDS),
        unk_token="<unk>",
        pad_id=numpy.int64(1),
        embeddings=MATRIX,
        stop_words={3, 4},
    )
    plain = [WORDS, OrderedDict(IDS), (IDS, WORDS), {"src": home_made, "tgt": home_made}]
    made = [pickle.dumps(value, protocol) for value in plain for protocol in (0, 2, 5)]
    # Enough words for the operations that the reader decodes in bulk.
    many = [f"w{index}" for index in range(270)]
    made.append(pickle.dumps((many, {word: index for index, word in enumerate(many)}), 4))
    made += [pickletools.optimize(made[-1]), gzip.compress(made[1], mtime=0)]
    return made + _fixtures("*/*.pkl", "*/*.pickle", "*/*.dill", "gensim-*/[cv]*")


def torch_files():
    table = Tensor.from_array(MATRIX)
    checkpoint = {
        "model": {"encoder.embeddings.weight": table, "generator.0.weight": table.swapped(1)},
        "vocab": {"src": WORDS, "tgt": WORDS, "data_task": "seq2seq"},
        "opt": {"layers": 1},
    }
    files = _fixtures("*/*.pt") + [
        _written(lambda file, write=write: write(checkpoint, file))
        for write in (torch_writing.write, torch_writing.write_stream)
    ]
    return [*files, *_data_pickles(files)]


def checkpoints():
    models = [path.read_bytes() for path in sorted(FIXTURES.glob("torch-*/[bc]*.pt"))]
    own = [
        re.sub(rb"own_models\n\w+", b"m\nNet", model) for model in [*models, *_data_pickles(models)]
    ]
    return [*pickles(), *torch_files(), *numpy_files(), *own]


def numpy_files():
    arrays = [
        *(numpy.array(WORDS, dtype) for dtype in ("<U5", ">U5", object)),
        numpy.array([b"a", b"bc"]),
        numpy.array(IDS),
        numpy.asfortranarray(MATRIX),
    ]
    made = [_written(lambda file, array=array: numpy.save(file, array)) for array in arrays]
    made += [bz2.compress(made[0]), lzma.compress(made[0], lzma.FORMAT_ALONE, preset=0)]
    made.append(_written(lambda file: numpy.savez(file, words=arrays[2], vectors=MATRIX)))
    return made + _fixtures("*/*.joblib", "*/*.npz", "gensim-*/*.kv", "scikit-learn-*/*.pkl")


def mxnet_files():
    tensors = [Tensor.from_array(MATRIX), Tensor.from_array(numpy.arange(3, dtype="int32"))]
    dense = [
        _written(lambda file, names=names: mxnet_arrays.write_params(names, tensors, file))
        for names in (["arg:embedding0_weight", "aux:steps"], [])
    ]
    one_array, on_cpu = (
        mxnet_arrays.PARAMS_MAGIC + struct.pack("<Q", 1),
        struct.pack("<iii", 1, 0, 0),
    )
    values = struct.pack("<2f", 1, 2)
    records = [
        struct.pack("<III", 2, 1, 2) + on_cpu + values,
        struct.pack("<Iiiqqiqq", 0xF993FAC9, 1, 2, 1, 2, 2, 3, 2)  # Sparse by rows
        + on_cpu
        + struct.pack("<iiq2fq", 6, 1, 1, 1, 2, 1),
        struct.pack("<Iiiqiqq", 0xF993FAC9, 2, 1, 2, 2, 2, 3)  # CSR
        + on_cpu
        + struct.pack("<iiqiiq2f5q", 6, 1, 3, 6, 1, 2, 1, 2, 0, 1, 2, 0, 2),
    ]
    others = [one_array + record + bytes(8) for record in records]
    return dense + others + _fixtures("gluonnlp-*/*embedding*.pkl")


def vector_files():
    files = _fixtures("word-vectors/g*", "word-vectors/*.pt", "gluonnlp-*/*.npz")
    tabs = b"\xef\xbb\xbfthe\t1e-3\tnan\r\nNew York\t.5\t-2\r\n"
    return [*files, *_data_pickles(files), tabs, gzip.compress(tabs, mtime=0)]


def text_files():
    ours = FIXTURES.glob("vocabbridge-*/*.safetensors")
    return _fixtures("*/*.json", "*/*.vocab", "fairseq-*/*.txt", "*/vocab.txt", "*/counted.*") + [
        path.read_bytes() for path in sorted(ours)
    ]


def text_tables():
    tokens = [*WORDS, '","', '""""', '"\n"', "New York"]
    layouts = {
        "": "{t} {c}",
        "9\n": "{t}",
        "0,1\n": "{t},{i}",
        "Title,,\n,word,count\n": "{i},{t},{c}",
        "word\tid\tfreq\tpos\n": "{t}\t{i}.0\t{c:,}\tNN",
        ";0;1\n": "{t};0,{c};-1,{i}",
        "a: 9\n": "{t}: {i}",
    }
    rows = [{"t": token, "i": i, "c": 5000 // (i + 1)} for i, token in enumerate(tokens)]
    return [
        (header + "".join(row.format(**cells) + "\n" for cells in rows)).encode()
        for header, row in layouts.items()
    ]


class Example(Namespace):
    pass


def shards():
    examples = [
        Example(src=[WORDS, WORDS], tgt=tuple(WORDS), align=[[0, 1]], indices=1),
        Example(src=[WORDS[:1]], tgt="text", corpus_id="a", indices=0),
    ]
    words = Namespace(idxToLabel=dict(enumerate(WORDS)))
    ids = {side: [numpy.arange(4)] for side in ("src", "tgt")}
    values = [examples, (Namespace(examples=examples),), {"dicts": {"src": words}, "train": ids}]
    return [pickle.dumps(value, protocol) for value in values for protocol in (2, 4)]


def torch7_files():
    ids = {word: index + 1 for word, index in IDS.items()}
    words = LuaObject("Dict", {"labelToIdx": ids, "idxToLabel": WORDS, "frequencies": [3] * 5})
    model = LuaObject("nn.Linear", {"weight": LuaTensor(4), "hook": LuaFunction(), "on": True})
    values = [
        {**ids, b"\xc3": 6},
        WORDS,
        {"dicts": {"src": {"words": words}, "tgt": {"words": words}}, "model": model},
        {"vocab": LuaObject("tds.Hash", ids), "data": LuaObject("tds.Vec", [LuaTensor(2), 0.5])},
    ]
    return [*map(t7, values), gzip.compress(t7(WORDS), mtime=0)]


def word_lists():
    files = [word2vec(WORDS, binary=binary) for binary in (True, False)]
    files += [b"2 2\r\nNew York\t.5\t-2\r\n  1.0 nan\r\n", gzip.compress(files[0], mtime=0)]
    models = _fixtures("fasttext-*/*.bin")
    # Before 2017 a model had no magic number, version or pruned size.
    return files + models + [model[8:84] + model[92:] for model in models]


def _members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if ".h5" not in name}


def archives():
    lines = "\n".join(WORDS).encode()
    listings = [
        {"v/non_padded_namespaces.txt": b"*tags\n", "v/tags.txt": lines, "v/w.txt": b"@@UNKNOWN@@"},
        {"a/vocab.en": lines, "b/vocab.pkl": pickle.dumps(IDS), "README": b"Text"},
        *(_members(path.read_bytes()) for path in sorted(FIXTURES.glob("*keras-*/*.keras"))),
    ]
    spelled = [
        b"".join(NEXT_FILE + name.encode() + b"\n" + body for name, body in files.items())
        for files in listings
    ]
    packed = [zipped(listings[0]), zipped(listings[1]), tarred(listings[1])[:4096]]
    return [seed for seed in spelled if len(seed) <= LARGEST_BYTES] + packed


def other_frameworks():
    pickled = _fixtures("*keras-[0-9]*/*.pkl", "pandas-*/*.pkl", "flair-*/*.pkl")
    text = [
        "allennlp-*/*.txt",
        "*/*.subwords",
        "*/*.tokens",
        "parlai-*/*.dict",
        "opennmt-tf-*/*.txt",
    ]
    return [*pickled, *_fixtures(*text), b"the 9\ncat 5\n"]
