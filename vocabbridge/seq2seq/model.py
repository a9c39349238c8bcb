"""One description of a translation model, which every source fills in and every target reads."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

from vocabbridge.containers.arrays import as_tensor
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import TRUNCATE
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.vocab import reserved_ids
from vocabbridge.core.wording import counted, printable, short_repr
from vocabbridge.vocabs.kit.opennmt_sides import feature_names

SOURCE_WORDS = "encoder.embeddings.make_embedding.emb_luts.0.weight"
TARGET_WORDS = "decoder.embeddings.make_embedding.emb_luts.0.weight"
# With "encoder" or "decoder". The table has the shape (positions, 1, size).
POSITION_TABLE = "{}.embeddings.make_embedding.pe.pe"
EMBEDDING_NORM = "{}.embeddings.layer_norm"
POSITIONS = 5000
# As `max_relative_positions`.
ROTARY = -1
# The hint for a model that holds or gives NaN.
DIVERGED = "its training has diverged, so use an earlier checkpoint."

Value = TypeVar("Value")
_NUMBERS = {bool: (bool, int), int: (bool, int), float: (int, float)}


class SearchRules(NamedTuple):
    """How a release searched, and its default for each decoding option."""

    family: Literal["opennmt-2", "opennmt-3", "fairseq"]
    defaults: dict[str, Any]
    # Whether a search goes on until a whole beam of hypotheses has ended, and not just the n best.
    waits_for_whole_beam: bool
    # Whether it is enough that the top hypothesis ended at an earlier step.
    remembers_top_ended: bool


def _defaults(max_length: int, penalty: str, ratio: float = 0, least: int = 0) -> dict[str, Any]:
    return {
        "beam_size": 5,
        "min_length": least,
        "max_length": max_length,
        "max_length_ratio": ratio,
        "length_penalty": penalty,
        "alpha": 0.0 if penalty == "none" else 1.0,
    }


# By the last release that searched so. ONNX folders store these keys.
SEARCHES = {
    "2.2": SearchRules("opennmt-2", _defaults(100, "none"), False, True),
    "2.3": SearchRules("opennmt-2", _defaults(100, "none"), True, True),
    "3.4.2": SearchRules("opennmt-3", _defaults(250, "avg"), True, True),
    "3.4.3": SearchRules("opennmt-3", _defaults(250, "avg"), False, False),
    "3.5.1": SearchRules("opennmt-3", _defaults(250, "avg", ratio=1.25), False, False),
    "fairseq": SearchRules("fairseq", _defaults(200, "avg", least=1), True, False),
}


class Architecture(NamedTuple):
    """The layers, in the option names of OpenNMT-py 3 where it has the option.

    Each default is what OpenNMT-py did before it had that option.
    """

    encoder_type: str = "rnn"
    decoder_type: str = "rnn"
    enc_layers: int = 2
    dec_layers: int = 2
    hidden_size: int = 0
    src_word_vec_size: int = 0
    tgt_word_vec_size: int = 0
    feature_sizes: tuple[int, ...] = ()
    feat_merge: str = "concat"
    share_embeddings: bool = False
    share_decoder_embeddings: bool = False
    position_encoding: bool = False
    position_encoding_type: str = "SinusoidalInterleaved"
    scales_embeddings: bool = False
    generator_function: str = "softmax"
    copy_attn: bool = False
    reuse_copy_attn: bool = False
    copy_attn_type: str = ""

    rnn_type: str = "LSTM"
    input_feed: int = 1
    bridge: bool = False
    global_attention: str = "general"
    global_attention_function: str = "softmax"
    context_gate: str = ""
    coverage_attn: bool = False

    heads: int = 8
    # In fairseq the decoder has a size and heads of its own. 0 means those of the encoder.
    decoder_size: int = 0
    decoder_heads: int = 0
    transformer_ff: int = 2048
    # "encoder" or "decoder" for each side that normalizes after a sublayer, and not before it.
    post_norm_sides: tuple[str, ...] = ()
    # "gelu_tanh" is GELU's approximation by tanh.
    pos_ffn_activation_fn: str = "relu"
    self_attn_type: str = "scaled-dot"
    aan_useffn: bool = False
    max_relative_positions: int = 0
    rotary_interleave: bool = True
    rotary_theta: int = 10000
    # The decoder's. In 3.1.2 and 3.1.3 the option did not reach the encoder.
    layer_norm: str = "standard"
    encoder_layer_norm: str = "standard"
    norm_eps: float = 1e-6
    add_qkvbias: bool = False
    add_ffnbias: bool = False
    # The attention that aligns the words: the mean of a layer's first heads, or of all for 0.
    alignment_layer: int = -1
    alignment_heads: int = 1
    # Whether a search sees the mean of the last layer's heads, and not the first head.
    averages_heads: bool = False

    cnn_kernel_width: int = 3

    # Faults of old releases, which made a sentence's result depend on the rest of its batch.
    # Before December 2017. At batch size 1 it changes nothing.
    attends_to_padding: bool = False
    # From 0.2 to 0.5 a CNN's attention took its softmax over the batch, so that at batch size 1
    # each source position has the weight 1.
    attends_over_batch: bool = False

    @property
    def has_transformer(self) -> bool:
        return "transformer" in (self.encoder_type, self.decoder_type)

    @property
    def has_gated_ffn(self) -> bool:
        return self.pos_ffn_activation_fn == "silu"

    @property
    def source_width(self) -> int:
        """The size of a source word with its features merged in."""
        if self.feat_merge == "concat":
            return self.src_word_vec_size + sum(self.feature_sizes)
        return self.src_word_vec_size

    def size_of(self, side: str) -> int:
        return (side == "decoder" and self.decoder_size) or self.hidden_size

    def heads_of(self, side: str) -> int:
        return (side == "decoder" and self.decoder_heads) or self.heads

    def in_words(self) -> str:
        def side(kind: str, role: str, layers: int) -> str:
            cell = f"{self.rnn_type}, " if kind in ("rnn", "brnn") else ""
            return f"{kind} {role} ({cell}{counted(layers, 'layer')})"

        traits = {
            side(self.encoder_type, "encoder", self.enc_layers): True,
            side(self.decoder_type, "decoder", self.dec_layers): True,
            f"size {self.hidden_size}": self.hidden_size,
            counted(self.heads, "head"): self.has_transformer,
            f"decoder size {self.decoder_size}": self.size_of("decoder") != self.hidden_size,
            counted(self.decoder_heads, "decoder head"): self.heads_of("decoder") != self.heads,
            counted(len(self.feature_sizes), "source feature"): self.feature_sizes,
            "post-norm": self.post_norm_sides,
            "relative positions": self.max_relative_positions,
            "average attention": self.self_attn_type == "average",
            "copy attention": self.copy_attn,
            "coverage": self.coverage_attn,
            "bridge": self.bridge,
            "shared embeddings": self.share_embeddings,
            "tied output": self.share_decoder_embeddings,
        }
        return printable(", ".join(trait for trait, present in traits.items() if present))


@dataclass
class Model:
    """Each source has a subclass, which overrides what its framework does differently."""

    framework: ClassVar[str]
    # The token of each role: unk, pad, bos and eos.
    specials: ClassVar[Mapping[str, str]]
    # Whether each source sentence gets the end token.
    ends_source: ClassVar[bool] = False

    # Under the names of OpenNMT-py 3, with the output layer as "generator".
    weights: dict[str, Tensor]
    # "src", "tgt" and any source features.
    vocabs: Bundle
    # A key of SEARCHES.
    search: str
    architecture: Architecture = field(default_factory=Architecture)
    notes: list[Note] = field(default_factory=list)
    # The most tokens on each side, with the start or the end token.
    source_positions: int = POSITIONS
    target_positions: int = POSITIONS
    # What training did to the text, by OpenNMT-py's names. No target's program repeats it unasked.
    transforms: list[str] = field(default_factory=list)

    @property
    def search_rules(self) -> SearchRules:
        return SEARCHES[self.search]

    @property
    def max_length(self) -> int:
        """The most tokens in a translation, by default."""
        return int(min(self.search_rules.defaults["max_length"], self.target_positions - 1))

    @property
    def feature_names(self) -> list[str]:
        return feature_names(self.vocabs, "src")

    @property
    def source_cut(self) -> int:
        """The number of words after which training cut a source off, or 0."""
        lengths = TRUNCATE.of(self.vocabs)
        length = lengths.get("src") if isinstance(lengths, Mapping) else None
        return length if type(length) is int and length > 0 else 0

    @property
    def start_token(self) -> str:
        raise NotImplementedError

    def special_id(self, side: str, token: str) -> int:
        vocab = self.vocabs[side]
        return reserved_ids(vocab).get(token, vocab[token])

    def dropout_rates(self) -> tuple[float, float, float]:
        """After a sublayer, inside the feed-forward layer, and of the attention weights."""
        raise NotImplementedError

    def with_recorded_tokenizers(self, vocabs: Bundle) -> Bundle:
        return vocabs

    def graph_refusals(self) -> Iterator[str]:
        """What the graphs are not proven to repeat for this framework."""
        return iter(())

    def graph_notes(self) -> Iterator[Note]:
        """Where the old program's output may differ from that of the graphs and our search."""
        return iter(())

    def matching(self, pattern: str) -> list[str]:
        return list(filter(re.compile(pattern).search, self.weights))

    def drop(self, pattern: str) -> list[Tensor]:
        return [self.weights.pop(name) for name in self.matching(pattern)]

    def rename(self, pattern: str, replacement: str) -> list[str]:
        """Rename weights by a regular expression, and return the new names."""
        renamed = {name: re.sub(pattern, replacement, name) for name in self.matching(pattern)}
        self.weights = {renamed.get(name, name): tensor for name, tensor in self.weights.items()}
        return list(renamed.values())


def typed_option(options: Mapping[str, Any], name: str, default: Value) -> Value:
    """An option of the same type as its default, which also stands for None."""
    value = options.get(name)
    if value is None:
        return default
    kind: Any = type(default)
    if not isinstance(value, _NUMBERS.get(kind, kind)):
        raise VocabError(f"its option -{name} has the unusable value {short_repr(value)}.")
    converted: Value = kind(value)
    return converted


def dense_tensors(state: Mapping[str, object]) -> dict[str, Tensor]:
    weights = {}
    for name, value in state.items():
        tensor = as_tensor(value)
        if tensor is None:
            raise VocabError(f"its weight {printable(name)} is not a dense tensor.")
        weights[name] = tensor
    return weights
