"""A gluonnlp BERT, RoBERTa or DistilBERT: its sizes, its heads, and the tensors that it needs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from vocabbridge.checkpoints.gluon.bert_names import Names, find_bert, find_head
from vocabbridge.checkpoints.gluon.exported_graph import Graph, read_graph
from vocabbridge.checkpoints.migration.contract import Request
from vocabbridge.checkpoints.migration.misfits import wrong_tensors
from vocabbridge.core.arguments import checked_integer
from vocabbridge.core.bundle import Bundle, distinct, notes_about
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, examples
from vocabbridge.vocabs.load import load_all

WORDS, TYPES = "word_embed.0.weight", "token_type_embed.0.weight"
POSITIONS, OUTPUT = "encoder.position_weight", "decoder.3.weight"
BERT, ROBERTA, DISTILBERT, ERNIE = "BERT", "RoBERTa", "DistilBERT", "ERNIE"
# By the start of their tensors' names. Those of a model round the BERT are put under "head.".
PARTS = {
    "pooler.": "pooler",
    "decoder.": "masked-LM head",
    "classifier.": "next-sentence head",
    "head.classifier.": "classifier",
    "head.span_classifier.": "question-answering head",
    "head.tag_classifier.": "tagging head",
}
_UNITS_PER_HEAD = 64
# ERNIE is a BERT with another activation, and the only one of gluonnlp's models with this table.
_ERNIE_POSITIONS = (513, 768)

Shapes = Iterator[tuple[str, tuple[int, ...]]]


class Given(NamedTuple):
    """What `migrate` knows beside the weights."""

    vocab: Vocab | None
    vocab_notes: list[Note]
    heads: int | None
    graph: Graph | None


class Bert:
    """`given` is None under `inspect`."""

    def __init__(self, tensors: Mapping[str, Tensor], names: Names, given: Given | None) -> None:
        self.given = given
        self.places = names.places
        self._file_names = dict(names.inside)
        # By the names that a bare BERTModel saves.
        self.weights = {name: tensors[in_file] for name, in_file in names.inside.items()}
        if WORDS not in self.weights and OUTPUT in self.weights:  # Saved with deduplicate=True
            self.weights[WORDS] = self.weights.pop(OUTPUT)
        self.units = self._usual_rows(r"\.(gamma|beta)$")
        self.inner_units = self._usual_rows(r"\.ffn_1\.")
        self.tokens = self._usual_rows(r"^word_embed\.|^decoder\.3\.")
        cells = map(re.compile(r"encoder\.transformer_cells\.(\d+)\.").match, self.weights)
        self.layers = len({found[1] for found in cells if found})
        self.family = self._family()
        # The tensors of a head that is none of gluonnlp's, by the file's names.
        self.own_head = {name: tensors[name] for name in names.outside}
        self._take_known_head()

    def has(self, start: str) -> bool:
        return any(name.startswith(start) for name in self.weights)

    @property
    def graph(self) -> Graph | None:
        return self.given.graph if self.given else None

    @property
    def heads(self) -> int:
        if self.given and self.given.heads is not None:
            return self.given.heads
        return self.graph.heads if self.graph else max(1, self.units // _UNITS_PER_HEAD)

    @property
    def has_fused_attention(self) -> bool:
        """Whether 0.9 or 0.10 saved it, which alone list a projection's bias before its weight."""
        first = next(name for name in self.weights if "proj_query." in name)
        return first.endswith("bias")

    def in_words(self) -> str:
        parts = [self.family, counted(self.layers, "layer"), f"size {self.units}"]
        if self.family == ROBERTA and not self._is_surely_roberta():
            parts[0] = f"{ROBERTA} or {DISTILBERT}"
        parts += [counted(self.tokens, "token"), *(PARTS[s] for s in PARTS if self.has(s))]
        return ", ".join([*parts, "a head of its own"] if self.own_head else parts)

    def faults(self) -> Iterator[str]:
        if len(self.places) > 1:
            yield f"it holds {len(self.places)} BERTs, under {examples(self.places)}."
            return
        # A tensor that is there goes by the name that the user will find in the file.
        found = {self._file_names.get(n, n): tensor for n, tensor in self.weights.items()}
        expected = {self._file_names.get(n, n): shape for n, shape in self._expected()}
        yield from wrong_tensors(found, expected, "the model's other tensors")

    def _usual_rows(self, pattern: str) -> int:
        """The size that most of these tensors have, so that one wrong tensor is the one blamed."""
        shapes = (t.shape for name, t in self.weights.items() if re.search(pattern, name))
        sizes = Counter(shape[0] for shape in shapes if shape)
        return max(sizes, key=sizes.__getitem__, default=0)

    def _is_surely_roberta(self) -> bool:
        return "roberta" in self.places[0].lower()

    def _family(self) -> str:
        if self.has(TYPES) or self.has("pooler."):
            is_ernie = self.has(POSITIONS) and self.weights[POSITIONS].shape == _ERNIE_POSITIONS
            return ERNIE if is_ernie else BERT
        # RoBERTa and DistilBERT have the same tensors, and only the latter has BERT's tokens.
        vocab = self.given.vocab if self.given else None
        has_bert_tokens = vocab is not None and "[CLS]" in vocab and not self._is_surely_roberta()
        if has_bert_tokens or "distil" in self.places[0].lower():
            return BERT if self.has("decoder.") else DISTILBERT
        return ROBERTA

    def _take_known_head(self) -> None:
        kind, layers = find_head(self.own_head) or ("", [])
        stems = [f"head.{kind}."]
        if kind == "classifier" and self.family == ROBERTA:
            stems = ["head.classifier.hidden.", *stems]
        elif kind == "classifier" and not self.has("pooler."):
            return
        matrices = [tensor for tensor in self.own_head.values() if len(tensor.shape) == 2]
        if len(layers) != len(stems) or any(t.shape[1] != self.units for t in matrices):
            return
        for stem, layer in zip(stems, layers):
            for part, name in layer.items():
                self.weights[stem + part] = self.own_head.pop(name)
                self._file_names[stem + part] = name

    def _expected(self) -> Shapes:
        units = self.units
        yield WORDS, (self.tokens, units)
        yield POSITIONS, (self._usual_rows(POSITIONS), units)
        if self.has(TYPES):
            yield TYPES, (self._usual_rows(TYPES), units)
        yield from _norm("encoder.layer_norm", units)
        for layer in range(self.layers):
            cell = f"encoder.transformer_cells.{layer}"
            for name in ("query", "key", "value"):
                yield from _dense(f"{cell}.attention_cell.proj_{name}", units, units)
            yield from _dense(f"{cell}.proj", units, units)
            yield from _norm(f"{cell}.layer_norm", units)
            yield from _dense(f"{cell}.ffn.ffn_1", units, self.inner_units)
            yield from _dense(f"{cell}.ffn.ffn_2", self.inner_units, units)
            yield from _norm(f"{cell}.ffn.layer_norm", units)
        yield from self._expected_heads()

    def _expected_heads(self) -> Shapes:
        units = self.units
        if self.has("pooler.") or self.has("classifier."):
            yield from _dense("pooler", units, units)
        if self.has("decoder."):
            yield from _dense("decoder.0", units, units)
            yield from _norm("decoder.2", units)
            yield "decoder.3.bias", (self.tokens,)
            if self.has(OUTPUT):
                yield OUTPUT, (self.tokens, units)
        outputs = {
            "classifier": 2,
            "head.span_classifier": 2,
            "head.classifier.hidden": units,
            "head.classifier": self.labels,
            "head.tag_classifier": self.labels,
        }
        for name, size in outputs.items():
            if self.has(f"{name}."):
                yield from _dense(name, units, size)

    @property
    def labels(self) -> int:
        return self._usual_rows(r"^head\.\w+\.(weight|bias)$")


def _dense(name: str, inputs: int, outputs: int) -> Shapes:
    yield f"{name}.weight", (outputs, inputs)
    yield f"{name}.bias", (outputs,)


def _norm(name: str, units: int) -> Shapes:
    yield f"{name}.gamma", (units,)
    yield f"{name}.beta", (units,)


def _own_vocab(bundle: Bundle, rows: int) -> Vocab:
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


def read_bert(tensors: Mapping[str, Tensor], request: Request | None) -> Bert | None:
    names = find_bert(tensors)
    if names is None:
        return None
    bare = Bert(tensors, names, None)
    if request is None or request.to != "transformers":
        return bare
    vocab, notes = None, []
    if request.vocab is not None:
        bundle = load_all(request.vocab, encoding=request.encoding)
        with prefix_errors(request.vocab):
            vocab = _own_vocab(bundle, bare.tokens)
        # A tokenizer that the user names takes the place of what was guessed about the file's.
        kept = ("warning", "info") if request.tokenizer is None else ("warning",)
        notes = [n._replace(vocab=None) for n in notes_about(bundle, vocab) if n.level in kept]
        if request.lower is not None:
            notes = [note for note in notes if note.code != "guessed-case"]
    heads = None if request.heads is None else checked_integer(request.heads, "heads")
    return Bert(
        tensors, names, Given(vocab, notes, heads, read_graph(request.source, names.inside))
    )
