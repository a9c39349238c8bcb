"""fairseq's Dictionary: `dict.txt`, whose first four ids are implied, or its pickle."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.vocab import FAIRSEQ_SPECIALS, reserved_ids
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import (
    Bundle,
    Format,
    NodeView,
    Note,
    ReadContext,
    Vocab,
    VocabError,
    refusals,
)

_UNK_ID = 3
_OVERWRITE = " #fairseq:overwrite"
_ROW = lazy_pattern(rf"(?s)(.*)[ \t](-?[0-9]{{1,18}})({_OVERWRITE})?")
_OWN_NAME = lazy_pattern(r"dict(\.[^.]+)?\.txt")
# What fairseq-preprocess and fairseq-train write beside it
_NEIGHBOUR = lazy_pattern(r"preprocess\.log|(train|valid|test)[^/]*\.idx|checkpoint(_\w+|\d+)\.pt")


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if not view.class_path or not view.has("symbols", "indices", "count", "unk_index"):
        return None
    notes: list[Note] = []
    unk_id = kit.integer(view.fields["unk_index"])
    listed, table = kit.required_pair(view, "symbols", "indices")
    numbering = kit.reconcile(listed, table, notes, unk_id=unk_id)
    indices = {role: kit.integer(view.fields.get(f"{role}_index")) for role in FAIRSEQ_SPECIALS}
    roles = {
        role: listed[i] for role, i in indices.items() if i is not None and 0 <= i < len(listed)
    }
    # A special's count only says that it was added.
    pairs = zip(listed, kit.as_ids(kit.as_list(view.fields["count"]) or ()) or ())
    counts = {token: n for token, n in pairs if n != 1 or token not in roles.values()}
    vocab = numbering.vocab(unk_id=unk_id, counts=counts)
    return kit.single_bundle(kit.with_roles(vocab, roles), FORMAT.name, notes)


def _read_text(text: str, context: ReadContext) -> Bundle | None:
    if context.requested_format != FORMAT.name and not _shows_fairseq(text, context):
        return None
    tokens: list[kit.Token] = list(FAIRSEQ_SPECIALS.values())
    known, counts = set(tokens), {}
    notes: list[Note] = []
    for number, (token, count, overwrites) in enumerate(_rows(text, context, notes), 1):
        if token in known and not overwrites:
            raise VocabError(
                f"row {number} repeats {kit.short_repr(token)}, so fairseq would not load it.",
                "fairseq adds its four specials itself; if the file lists every token, add"
                " --from counts.",
            )
        tokens.append(token)
        known.add(token)
        counts[token] = count
    numbering = kit.later_wins(context.with_appended(tokens))
    vocab = numbering.vocab(unk_id=_UNK_ID, specials=FAIRSEQ_SPECIALS, counts=counts)
    return kit.single_bundle(vocab, FORMAT.name, notes)


def _shows_fairseq(text: str, context: ReadContext) -> bool:
    """Only fairseq writes its flag, and its fillers with counts. Otherwise the folder may tell."""
    if f"{_OVERWRITE}\n" in text or text.endswith(_OVERWRITE):
        return True
    # The user has numbered it another way, or it lists the specials that fairseq would add.
    if context.rule.states_start or text.startswith(tuple(FAIRSEQ_SPECIALS.values())):
        return False
    if "\nmadeupword0000 0" in text:
        return True
    folder, name = os.path.split(os.path.abspath(context.path or ""))
    if not _OWN_NAME.fullmatch(name) or not _ROW.fullmatch(text.partition("\n")[0].rstrip(" ")):
        return False
    is_data_bin = any(part.startswith("data-bin") for part in folder.split(os.sep)[-2:])
    with suppress(OSError):
        return is_data_bin or any(map(_NEIGHBOUR.fullmatch, os.listdir(folder)))
    return False


def _rows(text: str, context: ReadContext, notes: list[Note]) -> list[tuple[str, int, bool]]:
    """Each token, its count, and whether it may repeat one. A spreadsheet's table will do too."""
    lines = kit.lines_of(text)
    rows = [_ROW.fullmatch(line.rstrip(" \t")) for line in lines]
    if all(rows) and context.rule.columns is None:
        return [(row[1], int(row[2]), bool(row[3])) for row in rows if row]
    table = None
    from vocabbridge.vocabs.guessing.text.table import read_table

    if _OVERWRITE not in text:
        table = read_table(text, notes, context.rule, lone_number="count", is_literal=True)
    if table is not None and table.ids is None and table.counts is not None:
        return [(token, count, False) for token, count in zip(table.tokens, table.counts)]
    place = rows.index(None) if None in rows else 0
    raise VocabError(
        f"line {context.rule.skip_lines + place + 1} is {kit.short_repr(lines[place])}, and fairseq"
        " needs a token and its count.",
        "fix or remove that line.",
    )


def _count(vocab: Vocab, token: kit.Token) -> int:
    return int((vocab.counts or {}).get(token, 0))


def _to_text(vocab: Vocab, notes: list[Note]) -> str:
    known: set[kit.Token] = set(FAIRSEQ_SPECIALS.values())
    lines = []
    for token in vocab.tokens[len(FAIRSEQ_SPECIALS) :]:
        flag = _OVERWRITE if token in known else ""
        lines.append(f"{token!s} {_count(vocab, token)}{flag}\n")
        known.add(token)
    return "".join(lines)


def _to_pickle(vocab: Vocab, notes: list[Note]) -> kit.Record:
    state: dict[str, Any] = {
        "symbols": list(vocab.tokens),
        "count": [_count(vocab, token) for token in vocab.tokens],
        "indices": kit.as_table(kit.id_table(vocab)),
    }
    for role in FAIRSEQ_SPECIALS:
        token = kit.unknown_token(vocab) if role == "unk" else vocab.specials.get(role)
        index = None if token is None else reserved_ids(vocab).get(token, vocab[token])
        if role == "unk":
            index = vocab.unk_id
        state.update({f"{role}_word": token, f"{role}_index": index})
    specials = set(vocab.specials.values())
    state["nspecial"] = next((i for i, t in enumerate(vocab) if t not in specials), len(vocab))
    return kit.instance("fairseq.data.dictionary.Dictionary", state)


def _earlier_duplicates(vocab: Vocab) -> list[kit.Token]:
    last = (
        {token: index for index, token in enumerate(vocab.tokens)} if kit.duplicates(vocab) else {}
    )
    return [token for token, index in last.items() if token is not None and vocab[token] != index]


_TEXT_REFUSES = (
    refusals.NOT_TEXT,
    refusals.GAPS,
    refusals.SYNONYMS,
    refusals.without("duplicates that encode to an earlier id", _earlier_duplicates),
    refusals.LINE_BREAKS,
    refusals.without(
        "a first word that starts with a BOM",
        lambda vocab: [t for t in vocab.tokens[4:5] if isinstance(t, str) and t[:1] == "\ufeff"],
    ),
    refusals.other_start("dict.txt", FAIRSEQ_SPECIALS, "A .pkl file holds any order."),
    refusals.unknown_other_than("3", lambda vocab: _UNK_ID),
)
_NO_UNKNOWN = kit.Refusal(
    "a missing unknown id",
    lambda vocab: "it needs an id for unknown words." if vocab.unk_id is None else None,
)

FORMAT = Format(
    "fairseq",
    "fairseq's dict.txt, or its Dictionary as a pickle by suffix",
    _read,
    _read_text,
    (
        kit.Writer("text", kit.of_one(_to_text), _TEXT_REFUSES),
        kit.Writer(
            "pickle", kit.of_one(_to_pickle), (refusals.NOT_TEXT, _NO_UNKNOWN), kit.PICKLE_SUFFIXES
        ),
    ),
    takes_columns=True,
    keeps_reserved_ids=True,
)
