"""Writes a BERT as a folder for Hugging Face transformers.

DistilBERT goes into the BERT classes, since transformers' own fixes another layer-norm epsilon.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from vocabbridge.checkpoints.bert.model import (
    ANSWERS,
    BERT,
    DECODER,
    DISTILBERT,
    ERNIE,
    GLUONNLP,
    HEAD_HIDDEN,
    HEAD_OUTPUT,
    MASKED_LM,
    NEXT_SENTENCE,
    POOLER,
    POSITIONS,
    ROBERTA,
    SENTENCES,
    TOKENS,
    TYPES,
    WORDS,
    Bert,
    Given,
)
from vocabbridge.checkpoints.files import refuse_replacing
from vocabbridge.checkpoints.migration import transformers_folder
from vocabbridge.checkpoints.migration.contract import GLUONNLP_RELEASES, Request, Target
from vocabbridge.checkpoints.migration.tensors import are_equal, as_float32, zeros
from vocabbridge.checkpoints.size_causes import likely_cause
from vocabbridge.core.notes import Note, refuse_differences, with_readings
from vocabbridge.core.shell import as_argument
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, relabelled
from vocabbridge.core.wording import counted, examples, printable, short_repr

OWN_HEAD = "head.safetensors"
MIXED_BIASES = "gluonnlp-0.9-biases.safetensors"

_ACTIVATIONS = (
    "gelu",
    "gelu_new",
    "gelu_fast",
    "gelu_pytorch_tanh",
    "relu",
    "swish",
    "silu",
    "tanh",
)
# BERT's spelling, then RoBERTa's. A Vocab of gluonnlp 0.5, or RoBERTa's, states few of the roles.
_SPELLINGS = {
    "pad": ("[PAD]", "<pad>"),
    "cls": ("[CLS]", "<s>"),
    "sep": ("[SEP]", "</s>"),
    "mask": ("[MASK]", "<mask>"),
}
_FALLBACK_ROLES = {"cls": "bos", "sep": "eos"}
_ROBERTA_LAYERS = {
    f"{MASKED_LM}.transform.dense": "lm_head.dense",
    f"{MASKED_LM}.transform.LayerNorm": "lm_head.layer_norm",
    DECODER: "lm_head.decoder",
    MASKED_LM: "lm_head",
    HEAD_HIDDEN: "classifier.dense",
}
_EXAMPLE = """\
from transformers import {auto_class}, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(".")
model = {auto_class}.from_pretrained("."{options})
inputs = tokenizer(["A first sentence.", "A second."], padding=True, return_tensors="pt")
print(model(**inputs).{output}.shape)"""


class Model(Protocol):
    """What each source of a BERT reads a file into."""

    @property
    def bert(self) -> Bert | None: ...


class _StockClass(NamedTuple):
    # The end of its name.
    suffix: str
    output: str = "logits"


_CLASS_OF_TASK = {
    SENTENCES: _StockClass("ForSequenceClassification"),
    ANSWERS: _StockClass("ForQuestionAnswering", "start_logits"),
    TOKENS: _StockClass("ForTokenClassification"),
}
# By whether it has the masked-LM head, and the next-sentence head.
_CLASS_OF_PRETRAINING = {
    (True, True): _StockClass("ForPreTraining", "prediction_logits"),
    (True, False): _StockClass("ForMaskedLM"),
    (False, True): _StockClass("ForNextSentencePrediction"),
    (False, False): _StockClass("", "last_hidden_state"),
}


def _stock_class(bert: Bert) -> _StockClass:
    """The folder's own. Other classes find their tensors in the same file."""
    if bert.task:
        return _CLASS_OF_TASK[bert.task]
    return _CLASS_OF_PRETRAINING[bert.has(MASKED_LM), bert.has(NEXT_SENTENCE)]


def _refusals(model: Model) -> Iterator[str]:
    bert = model.bert
    if bert is None:
        yield "it holds no gluonnlp BERT, RoBERTa or DistilBERT."
        return
    yield from bert.faults()
    if bert.config and bert.config.activation not in _ACTIVATIONS:
        yield f"the activation {short_repr(bert.config.activation)} is not supported."


def _against_request(model: Model) -> Iterator[str]:
    bert = model.bert
    if not bert or not bert.given:
        return
    heads, task = bert.heads, bert.given.task
    if heads is not None and (heads < 1 or bert.units % heads):
        yield f"its {bert.units} units cannot be split among {heads} heads: see --heads."
    elif bert.config and bert.config.heads != heads:
        origin = printable(bert.config.origin)
        yield f"--heads is {heads}, and {origin} has {counted(bert.config.heads, 'head')}."
    if task not in (None, bert.task) and not bert.own_head:
        found = f"its head is for {bert.task}" if bert.task else "it has no classifier"
        yield f"--task is {task}, and {found}."
    if bert.given.gluonnlp is not None:
        yield from _against_release(bert, bert.given.gluonnlp)
    yield from _against_vocab(bert, bert.given.vocab)


def _against_release(bert: Bert, release: str) -> Iterator[str]:
    if release not in GLUONNLP_RELEASES:
        yield f"--gluonnlp is {short_repr(release)}, and takes {examples(GLUONNLP_RELEASES)}."
    elif bert.framework != GLUONNLP or bert.is_early:
        yield f"--gluonnlp is {release}, and that release did not save this file."
    elif bert.config and bert.config.mixes_biases != (release == "0.9"):
        yield f"--gluonnlp is {release}, and {printable(bert.config.origin)} shows the other."


def _against_vocab(bert: Bert, vocab: Vocab | None) -> Iterator[str]:
    if vocab is None:
        yield "the file holds no vocabulary: give the model's own with --vocab FILE."
        return
    if bert.tokens and len(vocab) != bert.tokens:
        sizes = f"its embedding has {bert.tokens:,} rows for {counted(len(vocab), 'token')}"
        yield f"{sizes}. Likely cause: {likely_cause(bert.tokens, vocab)}."
    for role in ("pad", "cls", "sep"):
        if role not in _roles(vocab):
            yield f"the vocabulary has no {role} token, such as {_SPELLINGS[role][0]!r}."


def _roles(vocab: Vocab) -> dict[str, Token]:
    roles = dict(vocab.specials)
    for role, (usual, other) in _SPELLINGS.items():
        # Without [CLS] and [SEP], gluonnlp frames a sentence with the start and end tokens.
        candidates = [roles.get(role), usual, roles.get(_FALLBACK_ROLES.get(role, role)), other]
        if present := [token for token in candidates if token is not None and token in vocab]:
            roles[role] = present[0]
    return roles


def _cautions(model: Model) -> Iterator[Note]:
    bert = model.bert
    assert bert
    if bert.heads is None:
        fact = "the file does not say how many attention heads it has, and its size is not that of"
        yield Note("guessed-heads", f"{fact} a published model. Give --heads N.", "error")
    if bert.own_head:
        yield Note("own-head", _describe_own_head(bert), "error")
    yield from _note_arithmetic(bert)
    if _may_mix_biases(bert):
        yield Note(
            "mixed-biases",
            "the result computes as gluonnlp 0.10 does. 0.9 added the attention's biases in "
            "another order: for a model that was trained there, add --gluonnlp 0.9.",
            "info",
        )


def _describe_own_head(bert: Bert) -> str:
    head = examples([*bert.own_head, *bert.own_activations], most=12)
    body_alone = f"the folder has the body alone, and the head's tensors in {OWN_HEAD}."
    if bert.linear_head() and bert.given and bert.given.task is None:
        ways = [f"--task {SENTENCES} if it reads the pooler's output"] if bert.has(POOLER) else []
        ways.append(f"--task {TOKENS} if it reads each token's state")
        fact = f"the file does not show what its linear head ({head}) reads."
        return f"{fact} Give {', or '.join(ways)}. Otherwise {body_alone}"
    return f"no stock class has the head {head}, so {body_alone}"


def _arithmetic(bert: Bert) -> tuple[str, float]:
    """The activation and the layer-norm epsilon: the file's, or those of the published models."""
    if bert.config:
        return bert.config.activation, bert.config.epsilons[0]
    return "relu" if bert.family == ERNIE else "gelu", 1e-12 if bert.family == BERT else 1e-5


def _note_arithmetic(bert: Bert) -> Iterator[Note]:
    activation, epsilon = _arithmetic(bert)
    stated = f"the activation {activation} and a layer-norm epsilon of {epsilon:g}"
    if bert.config:
        fact = f"{bert.config.origin} gave {counted(bert.config.heads, 'head')}, {stated}."
        yield Note("exported-graph", printable(fact), "info")
    else:
        fact = f"it is taken to have {stated}, as the published {bert.family} has. The file cannot"
        fact += " say: if yours differs, change config.json."
        yield Note("assumed-arithmetic", fact, "error" if bert.family == ERNIE else "info")
    if bert.framework != GLUONNLP:
        return
    # gluonnlp 0.8 gave its masked-LM head BERT's epsilon, whatever the encoder had.
    has_early_head = bert.is_early and bert.has(MASKED_LM) and bert.family in (ROBERTA, DISTILBERT)
    if len(bert.config.epsilons) > 1 if bert.config else has_early_head:
        fact = f"its layer norms have several epsilons, and transformers gives {epsilon:g} to all"
        yield Note("arithmetic-differs", f"{fact}, so the outputs differ slightly.", "error")
    if bert.has(MASKED_LM) and activation != "gelu" and bert.family != ROBERTA:
        fact = f"its masked-LM head used gelu, and in transformers it uses {activation}"
        yield Note("arithmetic-differs", f"{fact}, so that head's outputs differ.", "error")


def _may_mix_biases(bert: Bert) -> bool:
    """Whether gluonnlp 0.9 or 0.10 saved it, and neither a graph nor the caller says which."""
    is_late = bert.framework == GLUONNLP and not bert.is_early
    is_known = bert.config is not None or bool(bert.given and bert.given.gluonnlp)
    return is_late and not is_known and bert.heads != 1


def _write(model: Model, request: Request) -> list[Note]:
    bert = model.bert
    assert bert and bert.given and bert.given.vocab is not None
    if request.vocab:
        refuse_replacing(request.vocab, request.destination)
    notes = list(bert.given.vocab_notes)
    vocab = relabelled(bert.given.vocab, specials=_roles(bert.given.vocab))
    tensors = _complete_tensors(bert, vocab[vocab.specials["pad"]])
    weights = {}
    if bert.config.mixes_biases if bert.config else bert.given.gluonnlp == "0.9":
        tensors.update(_mix_biases(bert))
    elif _may_mix_biases(bert):
        weights[MIXED_BIASES] = _mix_biases(bert)
    if bert.own_head:
        weights[OWN_HEAD] = bert.own_head
    weights[transformers_folder.WEIGHTS] = {_stock_name(n, bert): t for n, t in tensors.items()}
    files = {
        "config.json": transformers_folder.as_json(_config(bert, vocab, tensors)),
        "README.md": transformers_folder.readme(bert.in_words(), _example(bert), *_remarks(bert)),
        **_tokenizer_files(bert, bert.given._replace(vocab=vocab), request, notes),
    }
    notes = refuse_differences(notes, request.accept)
    transformers_folder.write(request, weights, files)
    return notes


def _complete_tensors(bert: Bert, pad_id: int) -> dict[str, Tensor]:
    tensors = dict(bert.weights)
    # Two rows, so that a pair's segment ids change nothing, and raise no error.
    tensors.setdefault(TYPES, zeros(2, bert.units))
    if bert.family == ROBERTA:  # Its first position is the one after the padding id.
        tensors[POSITIONS] = as_float32(tensors[POSITIONS], before=pad_id + 1)
    if bert.has(MASKED_LM):
        # The head and its last layer each have a name for the bias.
        tensors[f"{MASKED_LM}.bias"] = tensors[f"{DECODER}.bias"]
        # gluonnlp 0.5 meant to tie the last layer to the embedding, and trained one of its own.
        output = tensors.get(f"{DECODER}.weight")
        if output is None or are_equal(output, tensors[WORDS]):
            tensors = {name: t for name, t in tensors.items() if not name.startswith(DECODER)}
    return tensors


def _model_type(bert: Bert) -> str:
    return "roberta" if bert.family == ROBERTA else "bert"


def _stock_name(name: str, bert: Bert) -> str:
    layer, _, part = name.rpartition(".")
    is_roberta = bert.family == ROBERTA
    if layer == HEAD_OUTPUT:
        layer = "qa_outputs" if bert.task == ANSWERS else "classifier"
        layer += ".out_proj" if is_roberta and bert.task == SENTENCES else ""
    elif is_roberta and layer in _ROBERTA_LAYERS:
        layer = _ROBERTA_LAYERS[layer]
    elif not layer.startswith((MASKED_LM, NEXT_SENTENCE)):
        layer = f"{_model_type(bert)}.{layer}"
    return f"{layer}.{part}"


def _mix_biases(bert: Bert) -> dict[str, Tensor]:
    """The attention's biases as gluonnlp 0.9 applied them.

    It laid the weights out head by head, each with its query, key and value. The biases stayed
    in three whole runs, so nearly all were added to other units than their own.
    """
    import numpy

    assert bert.heads
    mixed: dict[str, Tensor] = {}
    for layer in range(bert.layers):
        attention = f"encoder.layer.{layer}.attention.self"
        names = [f"{attention}.{role}.bias" for role in ("query", "key", "value")]
        joined = numpy.concatenate([bert.weights[name].array() for name in names])
        by_role = joined.reshape(bert.heads, 3, -1).swapaxes(0, 1).reshape(3, -1)
        mixed.update(zip(names, map(Tensor.from_array, by_role)))
    return mixed


def _config(bert: Bert, vocab: Vocab, tensors: dict[str, Tensor]) -> dict[str, Any]:
    activation, epsilon = _arithmetic(bert)
    config = {
        "architectures": [_model_type(bert).capitalize() + (_stock_class(bert).suffix or "Model")],
        "model_type": _model_type(bert),
        "dtype": "float32",
        "vocab_size": bert.tokens,
        "hidden_size": bert.units,
        "intermediate_size": bert.inner_units,
        "num_hidden_layers": bert.layers,
        "num_attention_heads": bert.heads,
        "hidden_act": activation,
        "layer_norm_eps": epsilon,
        "max_position_embeddings": tensors[POSITIONS].shape[0],
        "type_vocab_size": tensors[TYPES].shape[0],
        "tie_word_embeddings": f"{DECODER}.weight" not in tensors,
        "pad_token_id": vocab[vocab.specials["pad"]],
    }
    if bert.family == ROBERTA:
        for role, end in _FALLBACK_ROLES.items():
            config[f"{end}_token_id"] = vocab[vocab.specials[role]]
    if bert.labels:
        named = bert.config.labels if bert.config else ()
        numbered = [f"LABEL_{number}" for number in range(bert.labels)]
        config["id2label"] = dict(enumerate(named if len(named) == bert.labels else numbered))
    if bert.config and bert.config.is_multi_label:
        config["problem_type"] = "multi_label_classification"
    return config


def _tokenizer_files(
    bert: Bert, given: Given, request: Request, notes: list[Note]
) -> dict[str, bytes]:
    from vocabbridge.tokenizing import from_settings, sentencepiece_model, specs, tokenizer
    from vocabbridge.tokenizing.bert import with_accents
    from vocabbridge.vocabs.formats.transformers import tokenizer_files
    from vocabbridge.vocabs.publishing import for_publishing

    assert given.vocab is not None
    stated: Any = request.tokenizer
    is_unsplit = tokenizer.tokenizer_of(given.vocab).steps == [from_settings.WHITESPACE]
    if stated is None and "[CLS]" in given.vocab and is_unsplit:
        # With no subword among its tokens, only the model shows how the text was split.
        stated = "bert"
    steps = tokenizer.tokenizer_of(specs.as_stated(given.vocab, stated, [], None)).steps
    if [step["kind"] for step in steps] == [sentencepiece_model.KIND.name]:
        stated = _choose_sentencepiece_steps(bert, given, request, notes)
    vocab = specs.as_stated(given.vocab, stated, notes, request.lower)
    if bert.is_early:
        vocab = with_accents(vocab, keeps=True)
    (vocab,) = for_publishing(vocab).values()
    length, fills_masks = bert.weights[POSITIONS].shape[0], bert.has(MASKED_LM) and not bert.task
    return tokenizer_files(vocab, notes, frame="bert", max_length=length, finds_masks=fills_masks)


def _choose_sentencepiece_steps(
    bert: Bert, given: Given, request: Request, notes: list[Note]
) -> Any:
    """With a lone SentencePiece model, programs split off punctuation first, or did not."""
    stated = request.tokenizer or request.vocab or request.source
    (model, *_) = [stated] if isinstance(stated, (str, os.PathLike)) else stated
    if request.tokenizer and bert.framework == GLUONNLP:
        return request.tokenizer
    flag = f"--tokenizer {printable(as_argument(os.fspath(model)))}"
    is_gluonnlps = (given.vocab_format or "").startswith("gluonnlp")
    if request.tokenizer and is_gluonnlps and bert.task == SENTENCES:
        fact = "text is split by gluonnlp's BERTSPTokenizer, as in KoBERT's notebook. For"
        fact += f" SentencePiece alone, give --tokenizer whitespace {flag}."
        notes.append(Note("sentencepiece-bert", fact, "info"))
        return ["bert", model]
    if given.vocab_format == "sentencepiece-model" or request.tokenizer:
        readings = {
            f"--tokenizer bert {flag}": "gluonnlp's BERTSPTokenizer, as in KoBERT's notebook",
            f"--tokenizer strip_accents --tokenizer whitespace {flag}": "KoBERTTokenizer",
            f"--tokenizer whitespace {flag}": "SentencePiece alone",
        }
        fact = "its SentencePiece model does not show what was done to the text first."
        notes.append(Note("sentencepiece-bert", with_readings(fact, readings), "error"))
    return request.tokenizer


def _example(bert: Bert) -> str:
    stock = _stock_class(bert)
    has_no_pooler = not stock.suffix and not bert.has(POOLER)
    return _EXAMPLE.format(
        auto_class=f"AutoModel{stock.suffix}",
        options=", add_pooling_layer=False" if has_no_pooler else "",
        output=stock.output,
    )


def _remarks(bert: Bert) -> Iterator[str]:
    yield "If the old program cut text to `max_len`, pass `truncation=True, max_length=max_len`.\n"
    if bert.framework == GLUONNLP:
        yield "gluonnlp gave zeros for the states of padding, and transformers does not.\n"
    if bert.own_head:
        yield f"`{OWN_HEAD}` has the model's own head, under the names that it had.\n"
    if _may_mix_biases(bert):
        yield (
            "Only for a model that was trained in gluonnlp 0.9.0 to 0.9.2, which added the\n"
            "attention's biases in another order than the releases before and after them:\n\n"
            "    from safetensors.torch import load_file\n\n"
            f'    biases = load_file("{MIXED_BIASES}")\n'
            "    model.base_model.load_state_dict(biases, strict=False)\n"
        )


def _command(model: Model, request: Request) -> Note:
    assert model.bert
    return transformers_folder.loading_note(f"AutoModel{_stock_class(model.bert).suffix}", request)


TARGET: Target[Model] = Target(
    _write,
    _refusals,
    _cautions,
    _command,
    is_suggested=lambda model: model.bert is not None,
    takes=("vocab", "heads", "tokenizer", "lower", "task", "gluonnlp"),
    against_request=_against_request,
)
