"""scikit-learn's vectorisers and label encoders."""

from __future__ import annotations

from vocabbridge.containers import numpy_records
from vocabbridge.containers.pickles.views import as_set
from vocabbridge.core.settings import (
    ANALYZER,
    LOWER,
    NGRAM_RANGE,
    PREPROCESSOR,
    STOP_WORDS,
    STRIP_ACCENTS,
    TOKEN_PATTERN,
    TOKENIZER,
)
from vocabbridge.tokenizing.steps import ANALYZERS
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab
from vocabbridge.vocabs.kit.id_tables import as_tokens

_LABEL_ENCODERS = ("LabelEncoder", "LabelBinarizer", "MultiLabelBinarizer")
# The attributes have the settings' names.
_OPTIONS = (ANALYZER, TOKEN_PATTERN, NGRAM_RANGE, STRIP_ACCENTS, PREPROCESSOR, STOP_WORDS)


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if view.class_path.startswith("sklearn.") and view.class_name in _LABEL_ENCODERS:
        return _read_labels(view)
    is_vectoriser = view.class_path.startswith("sklearn.") or view.has(
        "token_pattern", "ngram_range"
    )
    table = _table(view) if is_vectoriser else None
    if table is None:
        return None
    notes: list[Note] = []
    numbering = kit.reconcile(None, table, notes)
    # A function in either place does all the preparing, so `lowercase` is ignored.
    is_prepared = (
        view.fields.get("preprocessor") is None and view.fields.get("analyzer", "word") in ANALYZERS
    )
    settings = {
        LOWER.key: is_prepared and bool(view.fields.get("lowercase")),
        TOKENIZER.key: kit.json_data(view.fields.get("tokenizer")) or "scikit-learn",
        **{s.key: kit.json_data(view.fields[s.key]) for s in _OPTIONS if view.fields.get(s.key)},
    }
    message = "scikit-learn skipped unknown words, as encode_text does. Looking one up is an error."
    notes.append(Note("unknown-skipped", message, "info"))
    return kit.single_bundle(numbering.vocab(settings=settings), FORMAT.name, notes)


def _table(view: NodeView) -> kit.IdTable | None:
    if view.has("vocabulary_"):
        return kit.required_table(view.fields["vocabulary_"], "vocabulary_")
    # One that was given its vocabulary needs no fitting, and numbers it only when first used.
    given = view.fields.get("vocabulary")
    if given is None:
        return None
    if kit.as_table(given) is not None:
        return kit.required_table(given, "vocabulary")
    members = as_set(given)
    tokens = kit.required_tokens(given if members is None else list(members), "vocabulary")
    if members is not None:
        tokens = tuple(sorted(tokens, key=str))
    return kit.IdTable(tokens, range(len(tokens)))


def _read_labels(view: NodeView) -> Bundle:
    array = numpy_records.as_array(view.fields.get("classes_"))
    if array is None:
        raise kit.NoVocabularyError(
            "its label encoder was saved before it was fitted, and has no ids."
        )
    tokens = as_tokens(numpy_records.elements(array) or [()])
    if tokens is None:
        raise kit.NoVocabularyError("its label encoder has classes that are not text or integers.")
    return kit.single_bundle(Vocab(tokens), FORMAT.name)


def _rewrite(view: NodeView, replacement: kit.Replacement) -> None:
    replacement.store_settings(view.node, {"lowercase": LOWER})


FORMAT = Format(
    "scikit-learn", "scikit-learn's vectorisers and LabelEncoder", _read, rewrite=_rewrite
)
