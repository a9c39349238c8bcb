"""The README of an `onnx` folder: the graphs' inputs and outputs, and a loop that runs them."""

from __future__ import annotations

from vocabbridge.seq2seq.graphs.graph import Graph, Port

_INTRODUCTION = """\
# A translation model in ONNX

`vocabbridge translate FOLDER < input.txt` runs this folder with a beam search. Any other program
needs only an ONNX runtime: run the encoder once for a batch, then the decoder once for each token.

| File | Holds |
|---|---|
| `encoder.onnx`, `decoder.onnx` | The graphs. Their weights are in the `.data` files beside them |
| `vocab.json` | Each vocabulary's `tokens` in the order of their ids, and its tokenizer |
| `config.json` | The start and end ids, the defaults of the search, and checksums |
"""

_LOOP = """\
## A greedy loop

Run it in this folder. It reads lines that are split into tokens already, with any features written
as `word￨feature`. Write any prefix that the model was trained with in each line.

```python
import json
import sys

import numpy as np
import onnxruntime

with open("config.json") as file:
    config = json.load(file)
with open("vocab.json") as file:
    vocabs = json.load(file)["vocabs"]
vocabs = {name: vocabs[vocab.get("same_as", name)] for name, vocab in vocabs.items()}
encoder = onnxruntime.InferenceSession("encoder.onnx")
decoder = onnxruntime.InferenceSession("decoder.onnx")


def lookup(name):
    vocab = vocabs[name]
    ids = {token: index for index, token in reversed(list(enumerate(vocab["tokens"])))}
    ids.update(vocab["aliases"])
    fold = str.lower if vocab["settings"].get("lower") else str
    return lambda token: ids.get(fold(token), vocab["unk_id"])


def run(graph, inputs):
%(drift)s    names = [output.name for output in graph.get_outputs()]
    return dict(zip(names, graph.run(names, inputs)))


def translate(line):
    words = [word.split("￨", len(columns) - 1) for word in line.split()]
    words = words[: config["source_cut"] or None]
    source = [[id_of(part) for id_of, part in zip(columns, word)] for word in words]
    source += [[index] for index in config["source_ending"]]
    inputs = run(encoder, {"source": np.int64([source]), "lengths": np.int64([len(source)])})
    choices = vocabs["tgt"]["tokens"]
%(prepare)s    token, result = config["start_id"], []
    for step in range(min(config["decoding"]["max_length"], config["target_positions"] - 1)):
        position = np.array(0 if config["searches_at_position_0"] else step, np.int64)
        inputs.update(tokens=np.int64([token]), parents=np.int64([0]), position=position)
        outputs = run(decoder, inputs)
%(choose)s        if token == config["end_id"]:
            break
        result.append(choices[%(chosen)s])
        inputs.update({name[5:]: x for name, x in outputs.items() if name.startswith("next_")})
    return " ".join(result)


columns = [lookup(name) for name in config["source_vocabs"]]
%(tables)sfor line in sys.stdin:
    print(translate(line) if line.strip() else "")
```
"""
_NO_DRIFT = '    inputs["drift"] = np.array(0, np.float32)\n'
_GENERATING = {
    "prepare": "",
    "choose": """\
        log_probs = outputs["log_probs"][0]
        log_probs[config["banned_ids"]] = -np.inf
        if step < config["decoding"]["min_length"]:
            log_probs[config["end_id"]] = -np.inf
        token = log_probs.argmax()
""",
    "chosen": "token",
    "tables": "",
}
_COPYING = {
    "prepare": """\
    own = list(dict.fromkeys(word[0] for word in words))
    inputs["source_map"] = np.float32([[[word[0] == other for other in own] for word in words]])
    size, unknown, choices = len(choices), vocabs["tgt"]["unk_id"], choices + own
""",
    "choose": """\
        probs = outputs["probs"][0]
        for column, word in enumerate(own, size):  # Copying a known word counts as generating it.
            if target_id(word) != unknown:
                probs[target_id(word)] += probs[column]
                probs[column] = 0
        best = probs.argmax()
        token = best if best < size else unknown
""",
    "chosen": "best",
    "tables": 'target_id = lookup("tgt")\n',
}


def readme(encoder: Graph, decoder: Graph) -> str:
    inputs = [port.name for port in decoder.inputs]
    parts = _COPYING if "source_map" in inputs else _GENERATING
    loop = _LOOP % {**parts, "drift": _NO_DRIFT if "drift" in inputs else ""}
    return "\n".join([_INTRODUCTION, _ports(encoder), _ports(decoder), loop])


def _ports(graph: Graph) -> str:
    def row(role: str, port: Port) -> str:
        shape = ", ".join(map(str, port.shape))
        return f"| {role} | `{port.name}` | {port.dtype} ({shape}) | {port.meaning} |\n"

    rows = [row("in", port) for port in graph.inputs] + [row("out", port) for port in graph.outputs]
    return (
        f"## {graph.name}.onnx\n\n| | Name | Type | Meaning |\n|---|---|---|---|\n{''.join(rows)}"
    )
