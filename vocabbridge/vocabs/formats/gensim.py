"""gensim's Dictionary and KeyedVectors, alone or inside a model."""

from __future__ import annotations

from vocabbridge.containers import numpy_records
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import (
    Bundle,
    Format,
    NodeView,
    Note,
    ReadContext,
    Vocab,
    gensim_vectors,
)

# gensim 4 renamed it.
_TOKEN_LISTS = ("index_to_key", "index2word")


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if not view.class_path.startswith("gensim."):
        return None
    if view.has("token2id"):
        return _read_dictionary(view)
    name = next((name for name in _TOKEN_LISTS if view.has(name)), None)
    if name is None:
        return None
    if not kit.as_list(view.fields[name]):
        raise kit.NoVocabularyError("its gensim vectors have no keys.")
    tokens = kit.required_tokens(view.fields[name], name)
    notes: list[Note] = []
    vectors = gensim_vectors.read(view, tokens, context, notes)
    return kit.single_bundle(
        Vocab(tokens, counts=_counts(view, tokens), vectors=vectors), FORMAT.name, notes
    )


def _read_dictionary(view: NodeView) -> Bundle:
    notes: list[Note] = []
    # `id2token` is only a cache, which can be empty or stale.
    numbering = kit.reconcile(None, kit.required_table(view.fields["token2id"], "token2id"), notes)
    totals = kit.as_table(view.fields.get("cfs"))
    pairs = zip(kit.as_ids(totals.keys) or (), kit.as_ids(totals.values) or ()) if totals else ()
    counts = {
        numbering.tokens[index]: n for index, n in pairs if 0 <= index < len(numbering.tokens)
    }
    return kit.single_bundle(numbering.vocab(counts=counts or None), FORMAT.name, notes)


def _counts(view: NodeView, tokens: tuple[kit.Token, ...]) -> dict[kit.Token, int] | None:
    array = numpy_records.as_array(kit.entries(view.fields.get("expandos")).get("count"))
    if array is not None:
        return dict(zip(tokens, kit.as_ids(numpy_records.elements(array) or ()) or ())) or None
    words = kit.as_table(view.fields.get("vocab"))  # Before gensim 4, an object for each word
    if words is None:
        return None
    numbers = (kit.integer(kit.attributes(word).get("count")) or 0 for word in words.values)
    return dict(zip(kit.required_tokens(words.keys, "vocab"), numbers))


def _rewrite(view: NodeView, replacement: kit.Replacement) -> None:
    for name in ("cfs", "dfs"):
        replacement.move_counts(view.fields.get(name))


FORMAT = Format("gensim", "gensim's Dictionary and KeyedVectors", _read, rewrite=_rewrite)
