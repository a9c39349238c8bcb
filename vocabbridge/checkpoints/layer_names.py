"""What a tensor's name says about its job in the model, and whose tokens its rows are."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Literal

from vocabbridge.checkpoints.weights import Weight

# `inner` is a layer that has nothing to do with tokens, and `unknown` a name that tells nothing.
Role = Literal["embedding", "output", "inner", "unknown"]
Side = Literal["source", "target"]


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({'|'.join(words.split())})(?![a-z])")


_POSITIONS = _any_word("pos posi?(tion)?(al|s)?(emb\\w*)? pe wpe types? segment relative rotary")
_EMBEDDING = _any_word("[a-z]*emb(ed(der|ding)?)?s? luts? wte lookup shared")
_OUTPUT = _any_word("out(puts?)? generator lm logits? softmax vocab predict(ions?|or)? unembed")
_WORD_OUTPUT = _any_word("generator lm vocab unembed")
_INNER = _any_word(
    "(layer|batch|rms)?norm ln bn attn attention rnn lstm gru ih hh i2h h2h conv conv[12]d mlp"
    " ffn bridge copy gate pooler running"
)
# A layer inside one of these is inner, even if it is called `output`.
_INSIDE_A_BLOCK = re.compile(
    r"(attn|attention|ffn|feed_forward|intermediate|transform|pooler)\."
    r"|(?<![a-z])(layers?|blocks?|h)\.\d+\.[^.]+\."
)
_SOURCE = _any_word("src source enc encoder")
_TARGET = _any_word("tgt trg target dec decoder generator")
_ADAPTIVE_SOFTMAX = re.compile(r"(^|\.)tail\.\d+\.\d+\.weight|cluster_weight|adaptive_softmax")
_OPENNMT_TABLE = re.compile(r"emb_luts\.(\d{1,9})\.")
_EOLE_TABLE = re.compile(r"(src|tgt)_emb\.embeddings\.weight")
_PARAMETER = re.compile(r"(?i)[._/](weight|bias|kernel)(_orig|_g|_v)?$")


def layer_of(weight: Weight) -> str:
    """The name of the layer, which a weight shares with its bias."""
    return _PARAMETER.sub("", f".{weight.name}")[1:]


def is_bias(weight: Weight) -> bool:
    return weight.key.lower().endswith("bias")


def _lower_words(name: str) -> str:
    # MXNet joins its blocks' names with underscores, as in `model0_embedding0_weight`.
    name = re.sub(r"(?<=[a-z]\d)_", ".", name) if "." not in name else name
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).replace("/", ".").lower()


def role_of(weight: Weight) -> Role:
    name = _lower_words(_PARAMETER.sub("", f".{weight.name}")[1:])
    # The last part with letters names the layer: `generator` in `generator.0.weight`.
    layer = next((part for part in reversed(name.split(".")) if not part.isdigit()), "")
    if _POSITIONS.search(layer):
        return "inner"
    is_matrix = len(weight.shape) == 2
    # A word language model calls its two tables just `encoder` and `decoder`.
    if is_matrix and (_EMBEDDING.search(layer) or name.split(".")[-1] == "encoder"):
        return "inner" if _INNER.search(layer) else "embedding"
    if _INNER.search(layer) or _INSIDE_A_BLOCK.search(f"{name}.") or len(weight.shape) > 2:
        return "inner"
    if _OUTPUT.search(layer) or name.split(".")[-1] == "decoder" or "generator." in name:
        return "output"
    return "unknown"


def side_of(name: str) -> Side | None:
    """The side of a translation model that a tensor's or a vocabulary's name points to."""
    for part in reversed(_lower_words(name).split(".")):
        if bool(_SOURCE.search(part)) != bool(_TARGET.search(part)):
            return "source" if _SOURCE.search(part) else "target"
    return None


def is_adaptive_softmax(weight: Weight) -> bool:
    return _ADAPTIVE_SOFTMAX.search(weight.key) is not None


def is_word_output(weight: Weight) -> bool:
    """Whether its name says that it scores words. Another output layer may score classes."""
    return _WORD_OUTPUT.search(_lower_words(weight.key)) is not None


def is_opennmt_table(weight: Weight) -> bool:
    """Whether it is an embedding of OpenNMT-py or of eole, its successor."""
    return bool(_OPENNMT_TABLE.search(weight.key) or _EOLE_TABLE.fullmatch(weight.key))


def feature_number(weight: Weight) -> int:
    """Which of OpenNMT's tables an embedding is: 0 for words, then one for each feature."""
    match = _OPENNMT_TABLE.search(weight.key)
    return int(match[1]) if match else 0


def owner_of(weight: Weight, names: Iterable[str]) -> str | None:
    """The name of the vocabulary that a weight belongs to, or None if the names do not tell."""
    names = list(names)
    side = side_of_weight(weight)
    if number := feature_number(weight):
        # Features are listed in the order of their tables, after the words that they go with.
        features = [name for name in names if not names_words(name) and side_of(name) != "target"]
        return features[number - 1] if side == "source" and number <= len(features) else None
    owners = [name for name in names if names_words(name) and side_of(name) == side]
    return owners[0] if len(owners) == 1 else None


def side_of_weight(weight: Weight) -> Side | None:
    return "target" if role_of(weight) == "output" else side_of(weight.name)


def names_words(name: str) -> bool:
    """Whether a vocabulary's name is that of one side's words, and not of their features."""
    return side_of(name) is not None and "feat" not in name.lower()
