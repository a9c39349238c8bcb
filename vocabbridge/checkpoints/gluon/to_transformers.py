"""Writes a gluonnlp BERT as a folder for Hugging Face transformers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from vocabbridge.checkpoints.files import refuse_replacing
from vocabbridge.checkpoints.gluon import transformers_weights
from vocabbridge.checkpoints.gluon.bert import BERT, ERNIE, POSITIONS, ROBERTA, TYPES, Bert, Given
from vocabbridge.checkpoints.gluon.source import Model
from vocabbridge.checkpoints.migration import transformers_folder
from vocabbridge.checkpoints.migration.contract import Request, Target
from vocabbridge.checkpoints.size_causes import likely_cause
from vocabbridge.core.notes import Note
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, relabelled
from vocabbridge.core.wording import counted, examples, printable, short_repr

OWN_HEAD = "head.safetensors"
MIXED_BIASES = "gluonnlp-0.9-biases.safetensors"

# BERT's spelling, then RoBERTa's. A Vocab of gluonnlp 0.5, or RoBERTa's, states few of the roles.
_SPELLINGS = {
    "pad": ("[PAD]", "<pad>"),
    "cls": ("[CLS]", "<s>"),
    "sep": ("[SEP]", "</s>"),
    "mask": ("[MASK]", "<mask>"),
}
_STAND_INS = {"cls": "bos", "sep": "eos"}
_EXAMPLE = """\
from transformers import {auto_class}, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(".")
model = {auto_class}.from_pretrained("."{options})
inputs = tokenizer(["A first sentence.", "A second."], padding=True, return_tensors="pt")
print(model(**inputs).{output}.shape)"""


class _Task(NamedTuple):
    # The starts of the names of the tensors that it needs.
    needs: tuple[str, ...]
    # The end of its class's name.
    suffix: str
    output: str = "logits"


# The first that fits is the folder's own. Other classes find their tensors in the same file.
_TASKS = [
    _Task(("head.classifier.",), "ForSequenceClassification"),
    _Task(("head.span_classifier.",), "ForQuestionAnswering", "start_logits"),
    _Task(("head.tag_classifier.",), "ForTokenClassification"),
    _Task(("decoder.", "classifier."), "ForPreTraining", "prediction_logits"),
    _Task(("decoder.",), "ForMaskedLM"),
    _Task(("classifier.",), "ForNextSentencePrediction"),
    _Task((), "", "last_hidden_state"),
]


def _task(bert: Bert) -> _Task:
    return next(task for task in _TASKS if all(map(bert.has, task.needs)))


def _refusals(model: Model) -> Iterator[str]:
    bert = model.bert
    if bert is None:
        yield "it holds no gluonnlp BERT, RoBERTa or DistilBERT."
        return
    yield from bert.faults()
    if bert.graph and bert.graph.activation not in ("gelu", "gelu_new", "relu", "tanh"):
        yield f"the activation {short_repr(bert.graph.activation)} is not supported."


def _against_request(model: Model) -> Iterator[str]:
    bert = model.bert
    if bert and bert.given:
        yield from _against_heads(bert)
        yield from _against_vocab(bert, bert.given.vocab)


def _against_heads(bert: Bert) -> Iterator[str]:
    if bert.heads < 1 or bert.units % bert.heads:
        yield f"its {bert.units} units cannot be split among {bert.heads} heads: see --heads."
    elif bert.graph and bert.graph.heads != bert.heads:
        name = printable(bert.graph.file_name)
        yield f"--heads is {bert.heads}, and {name} has {counted(bert.graph.heads, 'head')}."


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
        candidates = [roles.get(role), usual, roles.get(_STAND_INS.get(role, role)), other]
        if present := [token for token in candidates if token is not None and token in vocab]:
            roles[role] = present[0]
    return roles


def _write(model: Model, request: Request) -> list[Note]:
    bert = model.bert
    assert bert and bert.given and bert.given.vocab is not None and request.vocab
    refuse_replacing(request.vocab, request.destination)
    notes = [*bert.given.vocab_notes, *_guesses(bert, bert.given)]
    vocab = relabelled(bert.given.vocab, specials=_roles(bert.given.vocab))
    pad_id, base = vocab[vocab.specials["pad"]], transformers_weights.model_type(bert)
    tied = transformers_weights.is_tied(bert)
    tensors = transformers_weights.completed(bert, pad_id, tied=tied)
    weights, remarks = {}, list(_remarks(bert))
    if bert.graph and bert.graph.mixes_biases:
        tensors.update(transformers_weights.biases_as_mixed(bert))
    elif _may_mix_biases(bert):
        biases = transformers_weights.renamed(transformers_weights.biases_as_mixed(bert), base)
        weights[MIXED_BIASES] = {name.partition(".")[2]: bias for name, bias in biases.items()}
    if bert.own_head:
        weights[OWN_HEAD] = bert.own_head
    weights[transformers_folder.WEIGHTS] = transformers_weights.renamed(tensors, base)
    config = {
        **_config(bert, vocab),
        "max_position_embeddings": tensors[POSITIONS].shape[0],
        "type_vocab_size": tensors[TYPES].shape[0],
        "tie_word_embeddings": tied,
    }
    files = {
        "config.json": transformers_folder.as_json(config),
        "README.md": transformers_folder.readme(bert.in_words(), _example(bert), *remarks),
        **_tokenizer_files(bert, vocab, request, notes),
    }
    transformers_folder.write(request, weights, files)
    return notes


def _tokenizer_files(
    bert: Bert, vocab: Vocab, request: Request, notes: list[Note]
) -> dict[str, bytes]:
    from vocabbridge.tokenizing import from_settings, specs, tokenizer
    from vocabbridge.vocabs.formats.transformers import tokenizer_files

    stated = request.tokenizer
    is_unsplit = tokenizer.tokenizer_of(vocab).steps == [from_settings.WHITESPACE]
    if stated is None and "[CLS]" in vocab and is_unsplit:
        # With no subword among its tokens, only the model shows how the text was split.
        stated = "bert"
    vocab = specs.as_stated(vocab, stated, notes, request.lower)
    return tokenizer_files(vocab, notes, frame="bert", max_length=bert.weights[POSITIONS].shape[0])


def _arithmetic(bert: Bert) -> tuple[str, float]:
    """The activation and the layer-norm epsilon: the graph's, or those of gluonnlp's model zoo."""
    if bert.graph:
        return bert.graph.activation, bert.graph.epsilons[0]
    return "relu" if bert.family == ERNIE else "gelu", 1e-12 if bert.family == BERT else 1e-5


def _config(bert: Bert, vocab: Vocab) -> dict[str, Any]:
    base = transformers_weights.model_type(bert)
    activation, epsilon = _arithmetic(bert)
    config = {
        "architectures": [base.capitalize() + (_task(bert).suffix or "Model")],
        "model_type": base,
        "dtype": "float32",
        "vocab_size": bert.tokens,
        "hidden_size": bert.units,
        "intermediate_size": bert.inner_units,
        "num_hidden_layers": bert.layers,
        "num_attention_heads": bert.heads,
        "hidden_act": activation,
        "layer_norm_eps": epsilon,
        "pad_token_id": vocab[vocab.specials["pad"]],
    }
    if bert.family == ROBERTA:
        config.update(
            {f"{end}_token_id": vocab[vocab.specials[r]] for r, end in _STAND_INS.items()}
        )
    if bert.labels:
        config["id2label"] = {number: f"LABEL_{number}" for number in range(bert.labels)}
    return config


def _may_mix_biases(bert: Bert) -> bool:
    return bert.graph is None and bert.has_fused_attention and bert.heads > 1


def _guesses(bert: Bert, given: Given) -> Iterator[Note]:
    activation, epsilon = _arithmetic(bert)
    stated = f"the activation {activation} and a layer-norm epsilon of {epsilon:g}"
    if given.graph:
        fact = f"{given.graph.file_name} gave {counted(bert.heads, 'head')}, {stated}."
        yield Note("exported-graph", printable(fact), "info")
    else:
        fact = f"it is taken to have {stated}, as gluonnlp's {bert.family} has. The file cannot say"
        level: Any = "warning" if bert.family == ERNIE else "info"
        yield Note("assumed-arithmetic", f"{fact}: if yours differs, change config.json.", level)
    if given.heads is None and given.graph is None:
        yield Note(
            "guessed-heads",
            f"the file has no head count, so it got {bert.heads}, one for each 64 units. With "
            "another number the outputs are wrong: give --heads.",
        )


def _cautions(model: Model) -> Iterator[Note]:
    bert = model.bert
    assert bert
    activation, epsilon = _arithmetic(bert)
    if bert.own_head:
        yield Note(
            "own-head",
            f"no stock class has the head {examples(bert.own_head, most=12)}. It is in {OWN_HEAD} "
            "under these names, and the model is without it.",
        )
    if bert.graph and len(bert.graph.epsilons) > 1:
        fact = f"its layer norms have several epsilons, and transformers gives {epsilon:g} to all"
        yield Note("arithmetic-differs", f"{fact}, so the outputs differ slightly.")
    if bert.has("decoder.") and activation != "gelu" and bert.family != ROBERTA:
        fact = f"its masked-LM head used gelu, and in transformers it uses {activation}"
        yield Note("arithmetic-differs", f"{fact}, so that head's outputs differ.")
    if _may_mix_biases(bert):
        yield Note(
            "mixed-biases",
            "the result computes as gluonnlp 0.10 does. 0.9 added the attention's biases in "
            "another order: for a model that was trained there, see the folder's README.md.",
            "info",
        )


def _example(bert: Bert) -> str:
    task = _task(bert)
    has_no_pooler = not task.suffix and not bert.has("pooler.")
    return _EXAMPLE.format(
        auto_class=f"AutoModel{task.suffix}",
        options=", add_pooling_layer=False" if has_no_pooler else "",
        output=task.output,
    )


def _remarks(bert: Bert) -> Iterator[str]:
    yield "gluonnlp gave zeros for the states of padding, where transformers gives other values.\n"
    if bert.own_head:
        yield f"`{OWN_HEAD}` has the model's own head, under MXNet's names.\n"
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
    return transformers_folder.loading_note(f"AutoModel{_task(model.bert).suffix}", request)


TARGET = Target(
    _write,
    _refusals,
    _cautions,
    _command,
    is_suggested=lambda model: model.bert is not None,
    takes=("vocab", "heads", "tokenizer", "lower"),
    against_request=_against_request,
)
