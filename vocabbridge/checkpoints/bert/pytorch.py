"""A BERT with PyTorch's weights as a source: a state dict or a whole model, under any head.

The names are those of pytorch_pretrained_bert and of transformers, which differ only in that the
earliest call a layer norm's tensors `gamma` and `beta`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vocabbridge.checkpoints import torch_objects
from vocabbridge.checkpoints.bert import model as bert_model
from vocabbridge.checkpoints.bert.model import ANSWERS, SENTENCES, TOKENS, Bert, Config
from vocabbridge.checkpoints.migration.contract import CheckpointSource, Request
from vocabbridge.checkpoints.migration.simplify import DERIVED_BUFFERS
from vocabbridge.checkpoints.weights import Weight, dotted, find_weights, visits
from vocabbridge.containers.document import Document
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.records import Record
from vocabbridge.containers.pickles.views import (
    as_list,
    as_table,
    attributes,
    class_name,
    class_path,
    entries,
)
from vocabbridge.core.errors import VocabError
from vocabbridge.core.wording import examples, short_repr
from vocabbridge.vocabs.search import find_vocabs

_CONTAINERS = ("torch-zip", "torch-stream", "torchscript", "pickle", "safetensors")
_FIRST_QUERY = "encoder.layer.0.attention.self.query.weight"
_BODY = ("embeddings.", "encoder.", "pooler.")
_PRETRAINING_HEADS = (bert_model.MASKED_LM, bert_model.NEXT_SENTENCE)
# A loss may keep its classes' weights, and takes no part in a prediction.
_LOSS = re.compile(r"(?i)loss|criterion")
# These do nothing in a prediction, or come after the logits as they do in a pipeline.
_HARMLESS_LAYER = re.compile(r"Dropout|Identity|Sequential|ModuleList|Loss|Softmax|Sigmoid")
_TASK_OF_CLASS = {
    "BertForSequenceClassification": SENTENCES,
    "BertForTokenClassification": TOKENS,
    "BertForQuestionAnswering": ANSWERS,
}
_CONFIG_FILES = ("config.json", "bert_config.json")
_ROBERTA_ROWS = {bert_model.POSITIONS: 514, bert_model.TYPES: 1}


class Model(NamedTuple):
    bert: Bert


def _find_places(weights: list[Weight]) -> list[str]:
    """What stands before the names of each BERT. One that has two names counts once."""
    words = {w.name: w.node for w in weights if w.name.endswith(bert_model.WORDS)}
    starts = (w.name.removesuffix(_FIRST_QUERY) for w in weights if w.name.endswith(_FIRST_QUERY))
    places: dict[int, str] = {}
    for start in starts:
        if start + bert_model.WORDS in words:
            places.setdefault(id(words[start + bert_model.WORDS]), start)
    return list(places.values())


def _model_weights(document: Document) -> list[Weight]:
    if document.container not in _CONTAINERS:
        return []
    weights = find_weights(document.root)
    return [w for w in weights if w.part == "model" and not w.key.endswith(DERIVED_BUFFERS)]


def _read(document: Document, request: Request | None) -> Model:
    weights = _model_weights(document)
    places = _find_places(weights)
    bert = _sort_tensors(weights, places)
    modules = dict(_modules(document.root))
    origin, config = "the pickled model", _pickled_config(modules.get(places[0]))
    if not config and request:
        origin, config = _config_beside(request.source, bert)
    bert.config = _read_config(origin, config)
    bert.unsupported += _unsupported(bert, config)
    bert.own_activations += _own_activations(modules, places[0])
    if request:
        stored = None if request.vocab else find_vocabs(document).bundle
        bert.given = bert_model.read_given(request, bert.tokens, stored)
    task = _task_of_class(modules.get(_parent(places[0])), config)
    is_for_answers = f"{_parent(places[0])}qa_outputs.weight" in bert.own_head
    bert.take_linear_head(ANSWERS if is_for_answers else task)
    if bert.config and not task:  # These labels are those of the model that it was made from.
        bert.config = bert.config._replace(labels=(), is_multi_label=False)
    return Model(bert)


def _task_of_class(around: Record | None, config: Mapping[str, Any]) -> str | None:
    """A pickled model shows its class, and a config.json that `save_pretrained` wrote names it."""
    names = [class_name(around)] if around else as_list(config.get("architectures")) or ()
    return next((task for name, task in _TASK_OF_CLASS.items() if name in names), None)


def _parent(place: str) -> str:
    """`model.` for `model.bert.`"""
    return re.sub(r"[^.]*\.$", "", place)


def _sort_tensors(weights: list[Weight], places: list[str]) -> Bert:
    """Those of the BERT, and those of the model around it. Others, such as a last loss, go."""
    place, parent = places[0], _parent(places[0])
    body = [w for w in weights if w.name.startswith(tuple(place + start for start in _BODY))]
    file_names = {weight.name.removeprefix(place): weight for weight in body}
    nodes, own_head = {id(weight.node) for weight in body}, {}
    for weight in weights:
        if weight.name.startswith(tuple(parent + start for start in _PRETRAINING_HEADS)):
            file_names[weight.name.removeprefix(parent)] = weight
        elif id(weight.node) not in nodes and not _LOSS.search(weight.key):
            is_parameter = weight.key.rpartition(".")[2] in ("weight", "bias")
            if is_parameter or weight.holder == body[0].holder:
                own_head[weight.name] = weight
    # The masked-LM head and its last layer each have a name for one bias.
    if bias := file_names.pop(f"{bert_model.MASKED_LM}.bias", None):
        file_names.setdefault(f"{bert_model.DECODER}.bias", bias)
    if odd := [w.name for w in (*file_names.values(), *own_head.values()) if w.tensor is None]:
        raise VocabError(f"it has sparse or quantised tensors: {examples(odd)}.")
    named = {
        re.sub(r"\.gamma$", ".weight", re.sub(r"\.beta$", ".bias", name)): weight
        for name, weight in file_names.items()
    }
    return Bert(
        bert_model.PYTORCH,
        {name: weight.tensor for name, weight in named.items() if weight.tensor},
        lambda name: named[name].name if name in named else place + name,
        {name: weight.tensor for name, weight in own_head.items() if weight.tensor},
        places,
    )


def _modules(root: object) -> Iterator[tuple[str, Record]]:
    """Each pickled module, with what stands before the names of its tensors."""
    for visit in visits(root):
        if visit.part == "model" and torch_objects.is_module(visit.node):
            start = dotted(dotted(visit.holder, visit.key), "*")[:-1]
            yield from ((start + name, each) for name, each in torch_objects.submodules(visit.node))


def _own_activations(modules: Mapping[str, Record], place: str) -> Iterator[str]:
    for start, module in modules.items():
        path = class_path(module)
        has_children = entries(attributes(module).get("_modules"))
        holds_nothing = not has_children and not torch_objects.own_state(module)
        is_stock = path.startswith("torch.nn.") and not _HARMLESS_LAYER.search(path)
        if is_stock and holds_nothing and not start.startswith(place):
            yield start.rstrip(".")


def _pickled_config(bert: Record | None) -> dict[str, Any]:
    config = attributes(bert).get("config")
    if "transformers." not in class_path(config):
        return attributes(config)
    # The class has the model's type, and so the pickle does not.
    return {**attributes(config), "model_type": class_name(config).removesuffix("Config").lower()}


def _config_beside(source: Path, bert: Bert) -> tuple[str, dict[str, Any]]:
    """The config that `save_pretrained` or Google's release left there, if it has these sizes."""
    sizes = {"hidden_size": bert.units, "num_hidden_layers": bert.layers, "vocab_size": bert.tokens}
    for path in filter(Path.is_file, map(source.with_name, _CONFIG_FILES)):
        try:
            config = entries(open_document(path).root)
        except VocabError:  # Any program may have a config.json of its own.
            continue
        if all(config.get(key) == size for key, size in sizes.items()):
            return path.name, config
    return "", {}


def _read_config(origin: str, config: Mapping[str, Any]) -> Config | None:
    heads, epsilon = config.get("num_attention_heads"), config.get("layer_norm_eps", 1e-12)
    if type(heads) is not int or type(epsilon) is not float:
        return None
    activation = config.get("hidden_act", "gelu")
    table = as_table(config.get("id2label"))
    by_id = dict(zip(map(str, table.keys), table.values)) if table else {}
    labels = [by_id.get(str(number)) for number in range(len(by_id))]
    return Config(
        origin,
        heads,
        activation if isinstance(activation, str) else "a function",
        [epsilon],
        list(map(str, labels)) if all(isinstance(label, str) for label in labels) else (),
        config.get("problem_type") == "multi_label_classification",
    )


def _unsupported(bert: Bert, config: Mapping[str, Any]) -> Iterator[str]:
    """Other encoders have the same names for their tensors, and compute differently."""
    usual = {"model_type": "bert", "position_embedding_type": "absolute", "is_decoder": False}
    for key, value in usual.items():
        if (stated := config.get(key)) not in (value, None):
            yield f"its {key} is {short_repr(stated)}, and only a plain BERT is supported."
    rows = {name: tensor.shape[:1] for name, tensor in bert.weights.items()}
    has_its_tables = any(rows.get(name) == (size,) for name, size in _ROBERTA_ROWS.items())
    if not config.get("model_type") and (has_its_tables or "roberta" in bert.places[0].lower()):
        yield "its tensors are laid out as RoBERTa's, and only a plain BERT is supported."


SOURCE = CheckpointSource(
    "a PyTorch BERT",
    lambda document: bool(_find_places(_model_weights(document))),
    _read,
    lambda document, model: model.bert.describe() if model else {"architecture": "BERT"},
)
