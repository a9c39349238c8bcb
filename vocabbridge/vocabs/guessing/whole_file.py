"""A token-to-id dict, id-to-token dict or token list that is all that a file holds."""

from __future__ import annotations

from vocabbridge.containers.arrays import as_sequence, unwrap_scalar
from vocabbridge.containers.numpy_records import as_array
from vocabbridge.containers.pandas_records import is_series
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.guessing import home_made, table_shapes
from vocabbridge.vocabs.guessing.candidates import Candidate, could_be_vocabulary
from vocabbridge.vocabs.guessing.row_tables import any_shape
from vocabbridge.vocabs.kit import Bundle, NodeView, Note, ReadContext, Vocab

# spaCy stores each word's shape among its strings, with its own symbols and special cases.
_WORD_SHAPES = ("xxxx", "x.", ":-d", "d.d")
_SPACY_SYMBOLS = ("IS_ALPHA", "_SP", "Xxxxx", "<xxxx>")


def read_as(name: str | None, view: NodeView, context: ReadContext) -> Bundle | None:
    """A table that is the whole file. Deeper ones are judged beside their neighbours."""
    if (
        view.node is not unwrap_scalar(context.document.root)
        and view.node is not context.document.root
    ):
        return None
    is_asked = context.requested_format in ("dict", "list")
    table = kit.as_table(view.node)
    items = as_sequence(view.node) if table is None else table.keys
    if items is not None and not items and (is_asked or context.is_live):
        return kit.single_bundle(
            Vocab(context.by_position([])), "list" if table is None else "dict"
        )
    shape = any_shape(view.node)
    if shape is None or not (is_asked or _is_vocabulary(shape, context)):
        return None
    notes: list[Note] = []
    vocab = home_made.read(Candidate.of("", shape), {}, notes, context)
    if not is_asked and shape.kind == "list" and context.document.container == "json":
        _refuse_spacy_strings(vocab)
    if not (is_asked or context.is_live or context.rule.states_start) and _may_be_weights(shape):
        message = (
            "it is an array of bytes with no special token, as a Keras layer's weights are. If so,"
            " each id here is 2 too low: add --from keras-layer. If not, add --from list."
        )
        notes.append(Note("maybe-keras-weights", message))
    return kit.single_bundle(vocab, name or ("list" if shape.kind == "list" else "dict"), notes)


def _may_be_weights(shape: table_shapes.Shape) -> bool:
    array, tokens = as_array(shape.node), shape.table.tokens
    if array is None or not array.dtype.holds_objects or set(map(type, tokens)) != {bytes}:
        return False
    return not table_shapes.has_special_at_an_end(tokens)


def _refuse_spacy_strings(vocab: Vocab) -> None:
    if all(shape in vocab for shape in _WORD_SHAPES) and any(s in vocab for s in _SPACY_SYMBOLS):
        raise kit.NoVocabularyError(
            "it is spaCy's strings.json, which has no ids: spaCy takes the hash of a string as its"
            " id, and the place in the list means nothing.",
            "if it is a list of tokens in id order after all, add --from list.",
        )


def _is_vocabulary(shape: table_shapes.Shape, context: ReadContext) -> bool:
    # A subclass of dict may keep its reverse in an attribute; the search pairs the two.
    beside = {} if is_series(shape.node) else kit.attributes(shape.node)
    if any(map(table_shapes.shape_of, beside.values())):
        return False
    # What a program hands over is meant as a vocabulary, even a few integers.
    if context.is_live and 0 in shape.table.ids and table_shapes.are_consecutive(shape.table.ids):
        return not table_shapes.is_counter(shape.node)
    return could_be_vocabulary("", shape)
