"""cotk's GeneralVocab, and its SimpleVocab for labels."""

from __future__ import annotations

from typing import Any

from vocabbridge.format_kit import refusals
from vocabbridge.format_kit.format import Format, Writer, lone, of_one
from vocabbridge.format_kit.id_tables import (
    integer,
    reconcile,
    required_pair,
)
from vocabbridge.format_kit.reading import NodeView, NoVocabularyError, ReadContext
from vocabbridge.format_kit.rewriting import Replacement, assign
from vocabbridge.format_kit.special_tokens import unknown_token, with_roles
from vocabbridge.model.bundle import Bundle
from vocabbridge.model.notes import Note
from vocabbridge.model.settings import (
    FREQUENT_SIZE,
)
from vocabbridge.model.tokens import Token
from vocabbridge.model.vocab import Vocab, id_table, relabelled
from vocabbridge.model.wording import examples
from vocabbridge.pickles.records import Record, call, instance
from vocabbridge.pickles.views import as_table, entries

# Our name for each of cotk's roles. The first four are required.
_ROLES = {
    "pad": "pad",
    "unk": "unk",
    "go": "bos",
    "eos": "eos",
    "sep": "sep",
    "cls": "cls",
    "mask": "mask",
}


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if not view.class_path or not view.has("_all_vocab_list", "word2id", "mode"):
        return None
    if view.fields["word2id"] is None:
        raise NoVocabularyError(
            "its cotk vocabulary was saved before it was built, and has no ids."
        )
    notes: list[Note] = []
    numbering = reconcile(*required_pair(view, "_all_vocab_list", "word2id"), notes)
    stated = entries(view.fields.get("special_tokens_mapping"))
    roles = {_ROLES.get(role, role): token for role, token in stated.items()}
    vocab = with_roles(numbering.vocab(), roles)
    if "unk" in vocab.specials:
        vocab = relabelled(vocab, unk_id=vocab[vocab.specials["unk"]])
    frequent = integer(view.fields.get("_frequent_vocab_size"))
    if frequent is not None:
        vocab = relabelled(vocab, settings={FREQUENT_SIZE.key: frequent})
    if frequent is not None and frequent < len(vocab):
        message = (
            f"ids from {frequent} on are rare words, and are kept. A model fed only frequent words"
            f" saw them as unknown: vocab.truncated({frequent}) gives that view."
        )
        notes.append(Note("rare-words", message, "info"))
    return lone(vocab, FORMAT.name, notes)


def _special_tokens(vocab: Vocab) -> dict[str, Token]:
    tokens = {**vocab.specials, "unk": unknown_token(vocab)}
    named = {theirs: tokens[ours] for theirs, ours in _ROLES.items() if ours in tokens}
    return dict(sorted(named.items(), key=lambda item: vocab[item[1]]))


def _frequent_size(vocab: Vocab) -> int:
    size = integer(FREQUENT_SIZE.of(vocab))
    return len(vocab) if size is None else size


def vocabulary_hash(vocab: Vocab) -> str:
    """What cotk's `get_vocab_hash` gives. Like cotk's, it follows this Python's Unicode tables."""
    import hashlib

    sizes = (
        "" if vocab.unk_id is None else f", {_frequent_size(vocab)}, {len(_special_tokens(vocab))}"
    )
    text = f"(<class 'list'>, [(<class 'list'>, {list(vocab.tokens)!r}){sizes}])"
    return hashlib.sha256(text.encode()).hexdigest()


def _to_records(vocab: Vocab, notes: list[Note]) -> Record:
    state: dict[str, Any] = {
        "_setting_hash": vocabulary_hash(vocab),
        "_all_vocab_list": list(vocab.tokens),
        "word2id": as_table(id_table(vocab)),
        "mode": "finish",
    }
    if vocab.unk_id is None:
        return instance("cotk.dataloader.vocab.SimpleVocab", {**state, "_token_counter": None})
    specials = _special_tokens(vocab)
    if missing := [_ROLES[role] for role in ("pad", "go", "eos") if role not in specials]:
        message = f"it has no {examples(missing)} token, which cotk's data loaders need."
        notes.append(Note("missing-specials", message))
    state.update(
        special_tokens_mapping=call("collections.OrderedDict", table=as_table(specials)),
        _frequent_vocab_size=_frequent_size(vocab),
        min_frequent_vocab_times=0,
        min_rare_vocab_times=0,
        special_appeared_in_data=False,
        train_tokens=None,
        test_tokens=None,
    )
    return instance("cotk.dataloader.vocab.GeneralVocab", state)


def _rewrite(view: NodeView, replacement: Replacement) -> None:
    assign(view.node, {"_frequent_vocab_size": _frequent_size(replacement.new)})


FORMAT = Format(
    "cotk",
    "cotk's GeneralVocab, or its SimpleVocab where there is no unknown id",
    _read,
    writers=(Writer("pickle", of_one(_to_records), (refusals.UNNAMED_UNKNOWN,)),),
    rewrite=_rewrite,
)
