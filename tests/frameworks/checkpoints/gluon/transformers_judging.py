"""Loads a migrated folder in real transformers, and holds a BERT to gluonnlp's recorded outputs."""

import contextlib
import json
import re
from pathlib import Path

import numpy
import torch
import transformers

import vocabbridge as vb

# For each class, what stands for gluonnlp's outputs after the states and the pooler's.
_LOGITS = {
    "ForPreTraining": lambda out: [out.seq_relationship_logits, out.prediction_logits],
    "ForQuestionAnswering": lambda out: [torch.stack([out.start_logits, out.end_logits], -1)],
    "Model": lambda out: [],
}


def loaded(folder="result"):
    """The class that the folder names, with none of its weights left at random."""
    (name,) = json.loads(Path(folder, "config.json").read_text())["architectures"]
    model, report = getattr(transformers, name).from_pretrained(folder, output_loading_info=True)
    if name.endswith("Model") and report["missing_keys"]:
        model, report = type(model).from_pretrained(
            folder, output_loading_info=True, add_pooling_layer=False
        )
    assert not report["missing_keys"]
    assert all("pooler" in key for key in report["unexpected_keys"])
    return model


def run_readme(folder="result", *, with_remarks=False):
    """Run its example, and give the example's variables."""
    text = Path(folder, "README.md").read_text("utf-8")
    example, rest = re.search(r"(?s)```python\n(.*?)```(.*)", text).groups()
    if with_remarks:
        example += "\n".join(re.findall(r"(?m)^    (.*)", rest))
    variables = {}
    with contextlib.chdir(folder):
        exec(example, variables)
    return variables


def migrate_bert(weights, heads=4, **options):
    """The vocabulary lies beside the weights. Gives the codes of the warnings."""
    vocab = re.sub(r"(-0000)?\.params$", ".json", str(weights))
    notes = vb.migrate(weights, "result", to="transformers", vocab=vocab, heads=heads, **options)
    return [note.code for note in notes if note.level == "warning"]


def encoded(recorded):
    """The recorded pairs through the folder's tokenizer, which must give gluonnlp's ids."""
    firsts, seconds = recorded["pairs"].T.tolist()
    tokenizer = transformers.AutoTokenizer.from_pretrained("result")
    inputs = tokenizer(firsts, seconds, padding=True, return_tensors="pt")
    width = recorded["lengths"].max()
    assert inputs["input_ids"].tolist() == recorded["ids"][:, :width].tolist()
    assert inputs["token_type_ids"].tolist() == recorded["segments"][:, :width].tolist()
    assert inputs["attention_mask"].sum(1).tolist() == recorded["lengths"].tolist()
    assert not inputs["attention_mask"].all()
    return inputs


def largest_error(record, model=None):
    """Over every output that gluonnlp gave, at every position that is not padding."""
    recorded, model = numpy.load(record), model or loaded()
    inputs = encoded(recorded)
    is_token = inputs["attention_mask"].bool().numpy()
    old = [recorded[name] for name in recorded if name.startswith("arr_")]
    with torch.no_grad():
        suffix = re.sub("^(Bert|Roberta)", "", type(model).__name__)
        new = _LOGITS.get(suffix, lambda out: [out.logits])(model(**inputs))
        if len(old) > len(new):
            base = model.base_model
            if len(old) > len(new) + 1 and base.pooler is None:
                base = transformers.AutoModel.from_pretrained("result")
            new = [*base(**inputs).to_tuple()[: len(old) - len(new)], *new]
    assert len(new) == len(old)
    errors = []
    for ours, theirs in zip((tensor.numpy() for tensor in new), old):
        if ours.ndim == theirs.ndim == 3:
            ours, theirs = ours[is_token], theirs[:, : is_token.shape[1]][is_token]
        elif ours.ndim == 3:  # gluonnlp 0.5 decodes only the last token.
            ours = ours[range(len(ours)), recorded["lengths"] - 1]
        errors.append(abs(ours - theirs).max())
    return numpy.max(errors)


def assert_trains(model, inputs, labels):
    """One step lowers the loss, and the result survives saving."""

    def loss(model):
        return model(**inputs, labels=labels).loss

    before = loss(model).item()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    loss(model).backward()
    optimizer.step()
    assert loss(model.train()).isfinite()
    model.eval().save_pretrained("trained")
    assert loss(loaded("trained")).item() == loss(model).item() < before
