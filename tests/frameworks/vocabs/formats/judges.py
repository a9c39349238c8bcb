"""For each format, how its real framework loads a file, and how it is asked about the result.

Each function imports its own framework, since no environment has them all.
"""

import json
import pickle
from collections.abc import Callable
from typing import NamedTuple

from fixtures import asking
from fixtures.mlbench_import import import_wmt16
from tests.locations import ENVIRONMENT


class Judge(NamedTuple):
    format: str
    suffix: str
    load: Callable
    ask: Callable

    @property
    def name(self):
        return self.format + self.suffix

    @property
    def examples(self):
        # Each C++ Vocab of torchtext takes a tenth of a second and 100 MB to make.
        return 25 if self.format == "torchtext" else 150

    def answers(self, loaded):
        """An `Answer` for each vocabulary's name."""
        asked = self.ask(loaded)
        return {"vocab": asked} if isinstance(asked, asking.Answer) else asked


def load_torch(path):
    from tests.frameworks.torchtext_versions import torch_load

    return torch_load(path)


def load_pickle(path):
    return pickle.loads(path.read_bytes())


def load_gluonnlp_json(path):
    from gluonnlp import Vocab

    return Vocab.from_json(path.read_text(encoding="utf-8"))


def load_opennmt(path):
    import onmt  # noqa: F401 (its patch decides what an unknown word gets)

    return load_torch(path)


def load_opennmt_3(path):
    import torch
    from onmt.inputters.inputter import dict_to_vocabs

    return dict_to_vocabs(torch.load(path, weights_only=True))


def load_eole(path):
    from eole.inputters.inputter import dict_to_vocabs

    return dict_to_vocabs(json.loads(path.read_text(encoding="utf-8")))


def load_tokenizer(path):
    from tokenizers import Tokenizer

    # The question is about the table, and the text handling may drop the unknown word.
    whole = json.loads(Tokenizer.from_file(str(path)).to_str())
    return Tokenizer.from_str(json.dumps({**whole, "normalizer": None, "pre_tokenizer": None}))


def load_mlbench(path):
    import_wmt16()
    return load_pickle(path)


def load_fairseq_text(path):
    from fairseq.data import Dictionary

    return Dictionary.load(str(path))


def ask_and_use_field(field):
    from tests.frameworks.torchtext_versions import numericalized

    answer = asking.ask_field(field)
    tokens = [token for token in answer["tokens"] if token is not None]
    batch = numericalized(field, [tokens] if field.sequential else tokens)
    assert batch.flatten().tolist() == [answer.lookup(token) for token in tokens]
    return answer


def ask_old_style_list(pairs):
    from onmt.inputters.inputter import load_old_vocab

    return asking.ask_opennmt_fields(load_old_vocab(pairs))


CLASSIC = Judge("torchtext-classic", ".pt", load_torch, asking.ask_classic)
FIELD = Judge("torchtext-field", ".pt", load_torch, ask_and_use_field)
COMPILED = Judge("torchtext", ".pt", load_torch, asking.ask_compiled)
FIELDS = Judge("opennmt-fields", ".pt", load_opennmt, asking.ask_opennmt_fields)
HUGGINGFACE = Judge("huggingface", ".json", load_tokenizer, asking.ask_tokenizers)

HERE = {
    "torchtext023": [CLASSIC],
    "torchtext031": [CLASSIC, CLASSIC._replace(suffix=".pkl", load=load_pickle)],
    "torchtext040": [CLASSIC, FIELD],
    "torchtext060": [CLASSIC, FIELD, FIELD._replace(suffix=".pkl", load=load_pickle)],
    "torchtext0112": [CLASSIC._replace(format="torchtext-legacy"), COMPILED],
    "torchtext0120": [COMPILED, COMPILED._replace(suffix=".pkl", load=load_pickle)],
    "torchtext0180": [COMPILED],
    "gluonnlp": [
        Judge("gluonnlp", ".pkl", load_pickle, asking.ask_gluonnlp),
        Judge("gluonnlp-json", ".json", load_gluonnlp_json, asking.ask_gluonnlp),
        Judge("gluonnlp-bert", ".pkl", load_pickle, asking.ask_gluonnlp),
        Judge("mxnet", ".pkl", load_pickle, asking.ask_mxnet),
    ],
    "onmt120": [Judge("opennmt-list", ".pt", load_opennmt, ask_old_style_list), FIELDS],
    "onmt230": [FIELDS],
    "onmt351": [Judge("opennmt-3", ".pt", load_opennmt_3, asking.ask_opennmt_3)],
    "eole": [Judge("eole", ".json", load_eole, asking.ask_opennmt_3)],
    "tokenizers0": [HUGGINGFACE],
    "tokenizers1": [HUGGINGFACE],
    "cotk": [Judge("cotk", ".pkl", load_pickle, asking.ask_cotk)],
    "mlbench": [Judge("mlbench", ".pkl", load_mlbench, asking.ask_mlbench)],
    "fairseq": [
        Judge("fairseq", ".txt", load_fairseq_text, asking.ask_fairseq),
        Judge("fairseq", ".pkl", load_pickle, asking.ask_fairseq),
    ],
}[ENVIRONMENT]

# The formats that are also live objects. A Field file names a module that 0.9 moved, but a live
# Field is whichever the installed version has.
LIVE = [
    judge
    for judge in HERE
    if (judge.format.startswith("torchtext") and judge.suffix == ".pt")
    or judge.format in ("mxnet", "gluonnlp", "gluonnlp-bert", "opennmt-list", "opennmt-fields")
] + {
    "torchtext023": [FIELD],
    "torchtext031": [FIELD],
    "torchtext0112": [FIELD],
    "onmt351": [Judge("pyonmttok", "", None, asking.ask_pyonmttok)],
}.get(ENVIRONMENT, [])


def assert_gives_our_ids(answer, vocab, noted):
    """The framework encodes, decodes and treats an unknown word as `vocab` does."""
    assert answer["unknown"] == asking.attempt(vocab.__getitem__, asking.UNSEEN)
    for token in [*vocab.tokens, *vocab.aliases]:
        if token in vocab:
            assert answer.lookup(token) == vocab[token], token

    # A framework may fill an unused id with a new token, or end before it, but not in silence.
    decoded = answer["tokens"]
    assert len(decoded) <= len(vocab)
    for index, token in enumerate(vocab.tokens):
        if token is not None:
            assert decoded[index : index + 1] == [token]
        elif decoded[index : index + 1] != [None]:
            assert noted
            assert index >= len(decoded) or decoded[index] not in vocab
