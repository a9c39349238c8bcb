"""A file that is just one table: a dict, a token list, a pandas Series, or lines of text."""

from __future__ import annotations

from typing import Any

from vocabbridge.containers.arrays import as_sequence, unwrap_scalar
from vocabbridge.containers.numpy_records import as_array
from vocabbridge.containers.pandas_records import is_series
from vocabbridge.core.notes import with_readings
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.formats.keras_layers import BARE_WEIGHTS_READINGS
from vocabbridge.vocabs.guessing import home_made, table_shapes
from vocabbridge.vocabs.guessing.candidates import Candidate, could_be_vocabulary
from vocabbridge.vocabs.guessing.table_shapes import any_shape
from vocabbridge.vocabs.kit import (
    Bundle,
    Format,
    NodeView,
    Note,
    ReadContext,
    Vocab,
    Writer,
    of_one,
    refusals,
)
from vocabbridge.vocabs.kit.format import TORCH_SUFFIXES
from vocabbridge.vocabs.kit.oddities import is_one_to_one

# spaCy stores each word's shape among its strings, with its own symbols and special cases.
_WORD_SHAPES = ("xxxx", "x.", ":-d", "d.d")
_SPACY_SYMBOLS = ("IS_ALPHA", "_SP", "Xxxxx", "<xxxx>")


def read_whole_file(name: str | None, view: NodeView, context: ReadContext) -> Bundle | None:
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
        fact = "it is an array of bytes with no special token, as a Keras layer's weights are."
        readings = {**BARE_WEIGHTS_READINGS, "--from list": "the first token is 0"}
        notes.append(Note("maybe-keras-weights", with_readings(fact, readings), "error"))
    if is_asked and shape.kind != "numbered":  # Either name says which id a repeated token has.
        name = context.requested_format
    return kit.single_bundle(vocab, name or ("list" if shape.kind == "list" else "dict"), notes)


def _may_be_weights(shape: table_shapes.TableShape) -> bool:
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


def _is_vocabulary(shape: table_shapes.TableShape, context: ReadContext) -> bool:
    # A subclass of dict may keep its reverse in an attribute; the search pairs the two.
    beside = {} if is_series(shape.node) else kit.attributes(shape.node)
    if any(map(table_shapes.shape_of, beside.values())):
        return False
    # What a program hands over is meant as a vocabulary, even a few integers.
    if context.is_live and 0 in shape.table.ids and table_shapes.are_consecutive(shape.table.ids):
        return not table_shapes.is_counter(shape.node)
    return could_be_vocabulary("", shape)


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    return read_whole_file(None, view, context)


def _read_series(view: NodeView, context: ReadContext) -> Bundle | None:
    return read_whole_file(PANDAS.name, view, context) if is_series(view.node) else None


def _to_dict(vocab: Vocab, notes: list[Note]) -> dict[Any, int]:
    if is_one_to_one(vocab):
        return dict(zip(vocab.tokens, range(len(vocab))))
    # A token that names its id comes before its synonyms, which is how it is told from them.
    ids = kit.id_table(vocab)
    return dict(sorted(ids.items(), key=lambda item: (item[1], vocab.tokens[item[1]] != item[0])))


def _to_list(vocab: Vocab, notes: list[Note]) -> list[Any]:
    return list(vocab.tokens)


def _format(
    name: str, summary: str, to_records: Any, refuses: tuple[kit.Refusal, ...], in_json: kit.Refusal
) -> Format:
    pickle = kit.Writer("pickle", kit.of_one(to_records), refuses, kit.PICKLE_SUFFIXES)
    writers = (
        kit.Writer("json", pickle.to_records, (in_json, *refuses)),
        pickle,
        kit.Writer("torch", pickle.to_records, refuses, TORCH_SUFFIXES),
    )
    return Format(name, summary, _read, None, writers, kit.Live(None, pickle), is_plain=True)


def _read_ids(text: str, context: ReadContext) -> Bundle | None:
    """A table whose one number the user has said to be the id."""
    from vocabbridge.vocabs.guessing.text.table import read_vocab

    return read_vocab(text, context) if context.requested_format == "dict" else None


DICT = _format("dict", "A table of tokens and their ids", _to_dict, (), refusals.NOT_TEXT)._replace(
    read_text=_read_ids, takes_columns=True
)
LIST = _format(
    "list",
    "The tokens in id order",
    _to_list,
    (refusals.SYNONYMS, refusals.LATER_DUPLICATES),
    refusals.NOT_IN_JSON,
)
PANDAS = Format("pandas", "A pickled pandas Series", _read_series, is_shaped=True)


def _read_columns(text: str, context: ReadContext) -> Bundle | None:
    from vocabbridge.vocabs.guessing.text import misreadings, table  # Only text pays for these.

    if context.requested_format is None:
        misreadings.refuse_other_text(text)
    return table.read_vocab(text, context)


def _read_lines(text: str, context: ReadContext) -> Bundle | None:
    from vocabbridge.vocabs.guessing.text.lines import read_lines

    return read_lines(text, context)


def _to_lines(vocab: Vocab, notes: list[Note]) -> str:
    return "".join(f"{token!s}\n" for token in vocab.tokens)


def _to_counts(vocab: Vocab, notes: list[Note]) -> str:
    counts = vocab.counts or {}
    if not counts:
        notes.append(Note("no-counts", "it has no counts, so each is written as 0.", "info"))
    return "".join(f"{token!s}\t{counts.get(token, 0)}\n" for token in vocab.tokens)


_IN_TEXT = (
    refusals.NOT_TEXT,
    refusals.GAPS,
    refusals.SYNONYMS,
    refusals.LATER_DUPLICATES,
    refusals.LINE_BREAKS,
    refusals.without(
        "a first token that starts with a BOM",
        lambda vocab: [t for t in vocab.tokens[:1] if isinstance(t, str) and t[:1] == "\ufeff"],
    ),
)
_EMPTY_LAST = refusals.without(
    "an empty last token", lambda v: [t for t in v.tokens[-1:] if t == ""]
)
_TABS = refusals.without_text("tabs in tokens", lambda token: "\t" in token)

COUNTS = Format(
    "counts",
    "Text: a token and its count per line",
    read_text=_read_columns,
    writers=(Writer("text", of_one(_to_counts), (*_IN_TEXT, _TABS)),),
    is_plain=True,
    takes_columns=True,
)
LINES = Format(
    "lines",
    "Text: a token per line",
    read_text=_read_lines,
    writers=(Writer("text", of_one(_to_lines), (*_IN_TEXT, _EMPTY_LAST)),),
    is_plain=True,
)
