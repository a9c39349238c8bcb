"""A bare token-to-id dict, id-to-token dict or token list, in any container."""

from __future__ import annotations

from typing import Any

from vocabbridge.vocabs import kit
from vocabbridge.vocabs.guessing.whole_file import read_as
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab, refusals
from vocabbridge.vocabs.kit.format import TORCH_SUFFIXES


def read(view: NodeView, context: ReadContext) -> Bundle | None:
    return read_as(None, view, context)


def _to_dict(vocab: Vocab, notes: list[Note]) -> dict[Any, int]:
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
    return Format(name, summary, read, None, writers, kit.Live(None, pickle), is_plain=True)


def _read_ids(text: str, context: ReadContext) -> Bundle | None:
    """A table whose one number the user has said to be the id."""
    from vocabbridge.vocabs.guessing.text.table import read_vocab

    return read_vocab(text, context) if context.requested_format == "dict" else None


DICT = _format(
    "dict", "Token to id: JSON, or a pickle by suffix", _to_dict, (), refusals.NOT_TEXT
)._replace(read_text=_read_ids, takes_columns=True)
LIST = _format(
    "list",
    "Tokens in id order: JSON, or a pickle by suffix",
    _to_list,
    (refusals.SYNONYMS, refusals.LATER_DUPLICATES),
    refusals.NOT_IN_JSON,
)
