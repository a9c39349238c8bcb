"""Says what a file holds when it holds no vocabulary."""

from __future__ import annotations

from typing import Any

from vocabbridge.containers.arrays import as_sequence, as_tensor, unwrap_scalar, unwrap_scalars
from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.views import as_set, as_table, class_name
from vocabbridge.containers.pickles.walking import walk
from vocabbridge.core import limits, thresholds
from vocabbridge.core.errors import VocabError
from vocabbridge.core.stored_names import public
from vocabbridge.core.tokens import TOKEN_TYPES
from vocabbridge.core.wording import examples, short_repr
from vocabbridge.vocabs.guessing import table_shapes
from vocabbridge.vocabs.kit.id_tables import as_ids, in_id_order
from vocabbridge.vocabs.kit.reading import NodeView, wrong_content_error

_BUILD = "'vocabbridge build' makes a vocabulary from {} as each framework would."


@public
class OnlyWeightsError(VocabError):
    """A file holds a model, whose vocabulary was saved elsewhere."""


def no_vocabulary_error(document: Document) -> VocabError:
    root = unwrap_scalar(document.root)
    view = NodeView.of(root)
    if view.has("examples") or _is_examples(root):
        if document.container == "json":
            fact = "it holds a dataset's records, not a vocabulary."
            return VocabError(fact, "to count their words, use build's --text-column.")
        return VocabError(
            "it holds a dataset shard (examples), not a vocabulary.",
            "look for a file such as NAME.vocab.pt beside it, or use the checkpoint."
            " 'vocabbridge migrate --to text' recovers a shard's text.",
        )
    if view.class_path.startswith("pandas.") and table_shapes.shape_of(root) is None:
        return VocabError(
            "it holds a pandas object that is no Series of tokens and ids.",
            "with pandas, save its tokens and ids by to_csv, and open that file.",
        )
    for node in (root, *map(unwrap_scalar, view.fields.values())):
        if error := _nearly_a_vocabulary(node, is_whole=node is root):
            return error
    for node, depth in walk(root):
        limits.NESTING.check(depth, "its objects are nested too deeply")
        if as_tensor(node) is not None:
            return OnlyWeightsError(
                "it holds tensors or arrays, and no vocabulary.",
                "the vocabulary is in another file; 'vocabbridge check' can compare the two.",
            )
    what = f"an object of class {short_repr(view.class_path)}" if view.class_path else "plain data"
    parts = f" with {examples(view.fields, 6)}" if view.fields else ""
    return VocabError(f"it holds no vocabulary: there is no table of tokens in {what}{parts}.")


def _is_examples(node: Any) -> bool:
    items = as_sequence(node)
    if not items or table_shapes.shape_of(node):
        return False
    first = items[0]
    return first is not node and bool(
        as_sequence(first) or as_table(first) or NodeView.of(first).fields
    )


def _nearly_a_vocabulary(node: Any, *, is_whole: bool) -> VocabError | None:
    smallest = 0 if is_whole else thresholds.LEAST_SIZE_BEYOND_CHANCE
    if (members := as_set(node)) is not None and len(members) >= smallest:
        return VocabError(
            "it holds a set, which has no order and so no ids.",
            "the ids were in the table that the program made from it; look for that file.",
        )
    shape = table_shapes.shape_of(node)
    if shape is None:
        return _bad_entry(node, smallest)
    if shape.size < smallest:
        return None
    if shape.kind == "numbered":
        if min(shape.table.ids) == 0 and len(set(shape.table.ids)) == shape.size:
            in_id_order(shape.table)  # These may be ids with one far off, which a limit names.
        fact, hint = "it holds a table of counts, not of ids.", _BUILD.format("counts")
        # --from overrides the judgement only on a table that is the whole file.
        if is_whole:
            return wrong_content_error(
                "counts", fact, f"{hint} If the numbers are ids after all, add --from dict."
            )
        return VocabError(fact, hint)
    if table_shapes.has_words(shape.table.tokens) and (
        table_shapes.are_sentences(shape.table.tokens)
        or table_shapes.repeat_like_text(shape.table.tokens)
    ):
        hint = _BUILD.format("text")
        if is_whole:
            hint += " If these are its tokens after all, add --from list."
        return VocabError(
            "it holds text (sentences, or words that repeat), not a vocabulary.", hint
        )
    return None


def _bad_entry(node: Any, smallest: int) -> VocabError | None:
    table = as_table(node)
    if table is None or len(table.keys) < max(smallest, thresholds.LEAST_NEAR_TABLE):
        return None
    values = unwrap_scalars(table.values)
    keys = [key for key in unwrap_scalars(table.keys) if type(key) not in TOKEN_TYPES]
    if keys and (ids := as_ids(values)) and table_shapes.look_like_ids(ids):
        kind = class_name(keys[0]) or type(keys[0]).__name__
        return VocabError(
            f"its table of ids has a {short_repr(kind)} for a key; a token is text, bytes or"
            " an integer."
        )
    odd = [place for place, value in enumerate(values) if type(value) is not int]
    is_floats = all(type(value) is float and value.is_integer() for value in values)
    key = unwrap_scalar(table.keys[odd[0]]) if odd else None
    are_few = len(odd) <= max(1, len(values) // thresholds.ENTRIES_PER_BAD_VALUE)
    if not isinstance(key, str) or not (is_floats or are_few):
        return None
    return VocabError(
        f"it is nearly a table of ids, but the value for {short_repr(key)} is not an integer.",
        "write each id as a whole number, such as 3 and not 3.0.",
    )
