"""A BERT, RoBERTa or DistilBERT from any framework: its sizes, its head and its tensors."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from vocabbridge.checkpoints.files import read_vocabs
from vocabbridge.checkpoints.migration.contract import Request
from vocabbridge.checkpoints.migration.tensors import wrong_tensors, zeros
from vocabbridge.core.arguments import checked_integer
from vocabbridge.core.bundle import Bundle, distinct, notes_about
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, examples

BERT, ROBERTA, DISTILBERT, ERNIE = "BERT", "RoBERTa", "DistilBERT", "ERNIE"
GLUONNLP, PYTORCH = "gluonnlp", "PyTorch"
SENTENCES, TOKENS, ANSWERS = "text-classification", "token-classification", "question-answering"

# Tensors have the names that transformers' BERT gives them, and those of a task start with HEAD.
WORDS, TYPES = "embeddings.word_embeddings.weight", "embeddings.token_type_embeddings.weight"
POSITIONS = "embeddings.position_embeddings.weight"
POOLER, MASKED_LM, NEXT_SENTENCE = "pooler.dense", "cls.predictions", "cls.seq_relationship"
DECODER, HEAD = f"{MASKED_LM}.decoder", "head"
HEAD_HIDDEN, HEAD_OUTPUT = f"{HEAD}.hidden", f"{HEAD}.output"

_PARTS = {POOLER: "pooler", MASKED_LM: "masked-LM head", NEXT_SENTENCE: "next-sentence head"}
_HEADS = {SENTENCES: "classifier", TOKENS: "tagging head", ANSWERS: "question-answering head"}
# The attention heads of the published models, by their layers, units and inner units.
_PUBLISHED_HEADS = {(12, 768, 3072): 12, (24, 1024, 4096): 16}
_DISTILBERT_HEADS = {(6, 768, 3072): 12}
_KOBERT_TOKENS = 8002

Shapes = Iterator[tuple[str, tuple[int, ...]]]


class Config(NamedTuple):
    """What an exported graph, a pickled model or a config.json says, and weights alone cannot."""

    origin: str
    heads: int
    activation: str
    # The first layer's comes first.
    epsilons: list[float]
    labels: Sequence[str] = ()
    is_multi_label: bool = False
    # Whether attention added its biases in gluonnlp 0.9's order.
    mixes_biases: bool = False


class Given(NamedTuple):
    """What the caller of `migrate` says beside the weights."""

    vocab: Vocab | None
    vocab_format: str | None
    vocab_notes: list[Note]
    heads: int | None
    task: str | None
    gluonnlp: str | None


@dataclass
class Bert:
    framework: str
    weights: dict[str, Tensor]
    # Gives the name that a tensor has, or would have, in the user's file.
    name_in_file: Callable[[str], str]
    # The tensors of the model around it that no stock class has, by the file's names.
    own_head: dict[str, Tensor]
    # Where in the file each BERT is. The rest is about the first.
    places: list[str]
    family: str = BERT
    config: Config | None = None
    # None under `inspect`.
    given: Given | None = None
    task: str | None = None
    # Whether gluonnlp 0.8 or before saved it.
    is_early: bool = False
    # Why no stock class computes what it did, beside what its tensors show.
    unsupported: list[str] = field(default_factory=list)
    # The layers around it that have no weights and yet change the result, such as a ReLU.
    own_activations: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.has(WORDS) and self.has(f"{DECODER}.weight"):  # A tie that was saved once
            self.weights[WORDS] = self.weights.pop(f"{DECODER}.weight")
        self.units = self._usual_rows(r"LayerNorm\.")
        self.inner_units = self._usual_rows(r"\.intermediate\.")
        self.tokens = self._usual_rows(f"^{WORDS}|^{DECODER}")
        layers = map(re.compile(r"encoder\.layer\.(\d+)\.").match, self.weights)
        self.layers = len({found[1] for found in layers if found})

    def has(self, start: str) -> bool:
        return any(name.startswith(start) for name in self.weights)

    @property
    def heads(self) -> int | None:
        """The number of attention heads, if anything tells it."""
        if self.given and self.given.heads is not None:
            return self.given.heads
        if self.config:
            return self.config.heads
        published = _PUBLISHED_HEADS if self.has(TYPES) else _PUBLISHED_HEADS | _DISTILBERT_HEADS
        return published.get((self.layers, self.units, self.inner_units))

    @property
    def labels(self) -> int:
        return self._usual_rows(f"^{HEAD_OUTPUT}")

    def linear_head(self) -> dict[str, str] | None:
        """The file's names of the own head's weight and bias, if it is just one linear layer."""
        names = {("bias", "weight")[len(t.shape) == 2]: name for name, t in self.own_head.items()}
        if "weight" not in names or len(names) < len(self.own_head) or self.own_activations:
            return None
        is_one_layer = len({name.removesuffix(part) for part, name in names.items()}) == 1
        reads_states = self.own_head[names["weight"]].shape[1] == self.units
        return names if is_one_layer and reads_states else None

    def take_head(self, task: str, layers: list[dict[str, str]]) -> None:
        """Take these linear layers, given by the file's names, as the stock head if they fit it."""
        stems = [HEAD_OUTPUT]
        if task == SENTENCES and self.family == ROBERTA:
            stems = [HEAD_HIDDEN, *stems]
        elif task == SENTENCES and not self.has(POOLER):
            return
        matrices = [tensor for tensor in self.own_head.values() if len(tensor.shape) == 2]
        if len(layers) != len(stems) or any(t.shape[1] != self.units for t in matrices):
            return
        names = {
            f"{stem}.{part}": name
            for stem, layer in zip(stems, layers)
            for part, name in layer.items()
        }
        self.weights.update({new: self.own_head.pop(name) for new, name in names.items()})
        self.weights.setdefault(f"{HEAD_OUTPUT}.bias", zeros(self.labels))
        in_body = self.name_in_file
        self.task, self.name_in_file = task, lambda name: names.get(name) or in_body(name)

    def take_linear_head(self, task: str | None) -> None:
        """For the `task` that the file shows, or else for the one that the caller states."""
        task = task or (self.given.task if self.given else None)
        if task and (layer := self.linear_head()):
            self.take_head(task, [layer])

    def in_words(self) -> str:
        is_either = self.family == ROBERTA and "roberta" not in self.places[0].lower()
        family = f"{ROBERTA} or {DISTILBERT}" if is_either and not self.given else self.family
        parts = [family if self.framework == GLUONNLP else f"{family} in {self.framework}"]
        parts += [counted(self.layers, "layer"), f"size {self.units}"]
        parts += [counted(self.tokens, "token"), *(_PARTS[s] for s in _PARTS if self.has(s))]
        if self.task:
            parts.append(_HEADS[self.task])
        elif self.own_head:
            parts.append("a linear head" if self.linear_head() else "a head of its own")
        return ", ".join(parts)

    def describe(self) -> dict[str, Any]:
        """For `inspect`: the model, and the flags that `--to transformers` needs for it.

        Capitals stand for what only the user knows, and of two tasks one is right.
        """
        is_linear = self.linear_head() is not None
        needs = {
            "--vocab VOCABULARY": True,
            "--tokenizer bert --tokenizer SENTENCEPIECE_MODEL": self.tokens == _KOBERT_TOKENS,
            "--tokenizer MERGES": self.family == ROBERTA and "roberta" in self.places[0].lower(),
            "--heads N": self.heads is None,
            f"--task {SENTENCES}": is_linear and self.has(POOLER),
            f"--task {TOKENS}": is_linear,
            "--accept own-head": bool(self.own_head) and not is_linear,
        }
        return {"architecture": self.in_words(), "needs": [flag for flag in needs if needs[flag]]}

    def faults(self) -> Iterator[str]:
        if len(self.places) > 1:
            yield f"it holds {len(self.places)} BERTs, under {examples(self.places)}."
            return
        yield from self.unsupported
        found = {self.name_in_file(name): tensor for name, tensor in self.weights.items()}
        expected = {self.name_in_file(name): shape for name, shape in self._expected_shapes()}
        yield from wrong_tensors(found, expected, "the model's other tensors")

    def _usual_rows(self, pattern: str) -> int:
        """The size that most of these tensors have, so that one wrong tensor is the one blamed."""
        shapes = (t.shape for name, t in self.weights.items() if re.search(pattern, name))
        sizes = Counter(shape[0] for shape in shapes if shape)
        return max(sizes, key=sizes.__getitem__, default=0)

    def _expected_shapes(self) -> Shapes:
        units = self.units
        yield WORDS, (self.tokens, units)
        yield POSITIONS, (self._usual_rows(POSITIONS), units)
        if self.has(TYPES):
            yield TYPES, (self._usual_rows(TYPES), units)
        yield from _norm_shapes("embeddings", units)
        for number in range(self.layers):
            layer = f"encoder.layer.{number}"
            for name in ("self.query", "self.key", "self.value", "output.dense"):
                yield from _linear_shapes(f"{layer}.attention.{name}", units, units)
            yield from _norm_shapes(f"{layer}.attention.output", units)
            yield from _linear_shapes(f"{layer}.intermediate.dense", units, self.inner_units)
            yield from _linear_shapes(f"{layer}.output.dense", self.inner_units, units)
            yield from _norm_shapes(f"{layer}.output", units)
        if self.has(POOLER) or self.has(NEXT_SENTENCE):
            yield from _linear_shapes(POOLER, units, units)
        if self.has(MASKED_LM):
            yield from _linear_shapes(f"{MASKED_LM}.transform.dense", units, units)
            yield from _norm_shapes(f"{MASKED_LM}.transform", units)
            yield f"{DECODER}.bias", (self.tokens,)
            if self.has(f"{DECODER}.weight"):
                yield f"{DECODER}.weight", (self.tokens, units)
        outputs = 2 if self.task == ANSWERS else self.labels
        for name, size in {NEXT_SENTENCE: 2, HEAD_HIDDEN: units, HEAD_OUTPUT: outputs}.items():
            if self.has(name):
                yield from _linear_shapes(name, units, size)


def _linear_shapes(name: str, inputs: int, outputs: int) -> Shapes:
    yield f"{name}.weight", (outputs, inputs)
    yield f"{name}.bias", (outputs,)


def _norm_shapes(holder: str, units: int) -> Shapes:
    return ((f"{holder}.LayerNorm.{part}", (units,)) for part in ("weight", "bias"))


def read_given(request: Request, rows: int, stored: Bundle | None = None) -> Given:
    """Without `--vocab`, it takes a vocabulary that is `stored` beside the weights and fits."""
    heads = None if request.heads is None else checked_integer(request.heads, "heads")
    if request.vocab is not None:
        bundle = read_vocabs(request.vocab, None, request.encoding)
    elif stored and rows in map(len, stored.values()):
        bundle = stored
    else:
        return Given(None, None, [], heads, request.task, request.gluonnlp)
    with prefix_errors(request.vocab or request.source):
        vocab = _pick_vocab(bundle, rows)
    notes = [note._replace(vocab=None) for note in notes_about(bundle, vocab)]
    # What the caller states takes the place of what was guessed about the file's tokenizer.
    if request.tokenizer is not None:
        notes = [note for note in notes if note.level != "info"]
    if request.lower is not None:
        notes = [note for note in notes if note.code != "guessed-case"]
    return Given(vocab, bundle.format, notes, heads, request.task, request.gluonnlp)


def _pick_vocab(bundle: Bundle, rows: int) -> Vocab:
    """A file may have the labels' vocabulary beside that of the words."""
    vocabs = [vocab for _, vocab in distinct(bundle)]
    fitting = [vocab for vocab in vocabs if len(vocab) == rows or len(vocabs) == 1]
    if len(fitting) != 1:
        raise VocabError(
            f"{len(fitting)} of its vocabularies ({examples(bundle)}) fit the {rows:,} rows of the "
            "model's embedding.",
            "put the model's own in a file by itself, with 'convert' and --name.",
        )
    return fitting[0]
