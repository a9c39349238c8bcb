"""bert-base-uncased, put into real gluonnlp and saved there, comes back through `migrate`."""

import subprocess
import sys
from pathlib import Path

import gluonnlp
import mxnet
import numpy
import torch
import transformers

from tests.frameworks.checkpoints.gluon import transformers_judging as judging

ENVIRONMENTS = ["bertbase"]

NAME = "google-bert/bert-base-uncased"
PAIRS = [("Paris is the capital of [MASK].", "It lies on the Seine."), ("Naïve, isn't it?", "No.")]
# From gluonnlp's names to those of the published weights, in this order.
RENAMING = {
    "word_embed.0": "bert.embeddings.word_embeddings",
    "token_type_embed.0": "bert.embeddings.token_type_embeddings",
    "encoder.position_": "bert.embeddings.position_embeddings.",
    "encoder.layer_norm": "bert.embeddings.LayerNorm",
    "encoder.transformer_cells": "bert.encoder.layer",
    "attention_cell.proj_": "attention.self.",
    ".proj.": ".attention.output.dense.",
    "ffn.ffn_1": "intermediate.dense",
    "ffn.ffn_2": "output.dense",
    "ffn.layer_norm": "output.LayerNorm",
    "layer_norm": "attention.output.LayerNorm",
    "pooler": "bert.pooler.dense",
    "classifier": "cls.seq_relationship",
    "decoder.0": "cls.predictions.transform.dense",
    "decoder.2": "cls.predictions.transform.LayerNorm",
    "decoder.3": "cls.predictions.decoder",
    "gamma": "weight",
    "beta": "bias",
}
# VmHWM, since a child's ru_maxrss starts at its parent's.
MIGRATE = """
import vocabbridge
vocabbridge.migrate("net.params", "result", to="transformers", vocab="net.json", heads=12)
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def in_gluonnlp():
    """With the special tokens first, as gluonnlp has them, so the ids are not Google's."""
    published = transformers.BertForPreTraining.from_pretrained(NAME).state_dict()
    google = transformers.AutoTokenizer.from_pretrained(NAME).get_vocab()
    vocab = gluonnlp.vocab.BERTVocab(gluonnlp.data.count_tokens(list(google)))
    net, _ = gluonnlp.model.bert_12_768_12(vocab=vocab, pretrained=False)
    net.initialize(mxnet.init.Zero())
    rows = [google[token] for token in vocab.idx_to_token]
    for name, parameter in net._collect_params_with_prefix().items():
        for old, new in RENAMING.items():
            name = name.replace(old, new)
        values = published[name].numpy()
        parameter.set_data(mxnet.nd.array(values[rows] if len(values) == len(rows) else values))
    return net, vocab


def test_the_same_outputs_and_the_same_word_in_little_memory():
    net, vocab = in_gluonnlp()
    split = gluonnlp.data.BERTTokenizer(vocab, lower=True)

    def keeping_masks(text):
        before, mask, after = text.partition("[MASK]")
        return [*split(before), *mask.split(), *split(after)]

    transform = gluonnlp.data.BERTSentenceTransform(keeping_masks, 24, vocab)
    ids, lengths, segments = map(numpy.array, zip(*map(transform, PAIRS)))
    inputs = map(mxnet.nd.array, (ids, segments, lengths, [range(24)] * 2))
    outputs = [output.asnumpy() for output in net(*inputs)]
    numpy.savez("net.npz", *outputs, pairs=PAIRS, ids=ids, lengths=lengths, segments=segments)
    net.save_parameters("net.params")
    Path("net.json").write_text(vocab.to_json())

    peak_bytes = 1024 * int(subprocess.check_output([sys.executable, "-c", MIGRATE]))
    model = judging.loaded()
    error = judging.largest_error("net.npz", model)
    print(f"peak memory {peak_bytes / 1e6:.0f} MB, largest error {error:.1e}")
    assert peak_bytes < 300e6
    # Single precision holds logits of about 20 no closer after twelve layers.
    assert error < 1e-3
    position = ids[0].tolist().index(vocab["[MASK]"])
    with torch.no_grad():
        logits = model(**judging.encoded(numpy.load("net.npz"))).prediction_logits
    assert logits[0, position].argmax() == outputs[3][0, position].argmax() == vocab["france"]
