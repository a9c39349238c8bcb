"""A BERT for transformers, and MXNet's weights for PyTorch."""

import vocabbridge as vb
from tests.checkpoints.gluon.editing import MODELS, arrays_of, saved
from tests.locations import FIXTURES
from tests.note_cases import OUT, case

KOBERT = FIXTURES / "kobert"


def migrated(source, accept, **options):
    options = {"vocab": MODELS / "bert.json", "heads": 4, **options}
    return vb.migrate(source, OUT, to="transformers", accept=accept, **options)


@case("guessed-heads", "error")
def a_size_that_was_never_published(accept):
    return migrated(MODELS / "bert.params", accept, heads=None)


@case("own-head", "error")
def a_head_of_two_layers(accept):
    arrays = {**arrays_of(MODELS / "classifier.params"), "lstm.weight": (16, 16)}
    return migrated(saved(arrays, "in"), accept)


@case("assumed-arithmetic", "error")
def the_positions_of_ernie(accept):
    wide = {16: 768, 32: 513}
    arrays = {
        name: tuple(wide.get(size, size) for size in array.shape)
        for name, array in arrays_of(MODELS / "classifier.params").items()
        if "cells.1." not in name
    }
    return migrated(saved(arrays, "in"), accept)


@case("arithmetic-differs", "error")
def a_masked_lm_head_of_an_early_roberta(accept):
    arrays = arrays_of(FIXTURES / "gluonnlp-0.8.3" / "models" / "bert.params")
    only_in_bert = ("token_type_embed", "pooler", "classifier")
    kept = {f"roberta.{n}": array for n, array in arrays.items() if not n.startswith(only_in_bert)}
    return migrated(saved(kept, "in"), accept)


@case("sentencepiece-bert", "error")
def a_sentencepiece_model_as_the_vocabulary(accept):
    source = KOBERT / "transformers-3.1.0.state.pt"
    return migrated(source, accept, vocab=KOBERT / "pieces.model", task="text-classification")


@case("no-torch-layer")
def an_array_of_no_layer(accept):
    return vb.migrate(saved({"crf.transitions": (3, 3)}, "in"), OUT, to="pytorch")
