"""cotk's GeneralVocab, and its SimpleVocab for labels."""

from __future__ import annotations

from typing import Any

from vocabbridge.core.settings import (
    FREQUENT_SIZE,
)
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab, refusals
from vocabbridge.vocabs.kit.special_tokens import ROLE_OF_WORD

# Our name for each of cotk's roles. The first four are required.
_ROLES = {w: ROLE_OF_WORD[w] for w in ("pad", "unk", "go", "eos", "sep", "cls", "mask")}


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if not view.class_path or not view.has("_all_vocab_list", "word2id", "mode"):
        return None
    if view.fields["word2id"] is None:
        raise kit.NoVocabularyError(
            "its cotk vocabulary was saved before it was built, and has no ids."
        )
    notes: list[Note] = []
    numbering = kit.reconcile(*kit.required_pair(view, "_all_vocab_list", "word2id"), notes)
    stated = kit.entries(view.fields.get("special_tokens_mapping"))
    roles = {_ROLES.get(role, role): token for role, token in stated.items()}
    vocab = kit.with_roles(numbering.vocab(), roles)
    if "unk" in vocab.specials:
        vocab = kit.relabelled(vocab, unk_id=vocab[vocab.specials["unk"]])
    frequent = kit.integer(view.fields.get("_frequent_vocab_size"))
    if frequent is not None:
        vocab = kit.relabelled(vocab, settings={FREQUENT_SIZE.key: frequent})
    if frequent is not None and frequent < len(vocab):
        message = (
            f"ids from {frequent} on are rare words, and are kept. A model fed only frequent words"
            f" saw them as unknown: vocab.truncated({frequent}) gives that view."
        )
        notes.append(Note("rare-words", message, "info"))
    return kit.single_bundle(vocab, FORMAT.name, notes)


def _special_tokens(vocab: Vocab) -> dict[str, kit.Token]:
    tokens = {**vocab.specials, "unk": kit.unknown_token(vocab)}
    named = {theirs: tokens[ours] for theirs, ours in _ROLES.items() if ours in tokens}
    return dict(sorted(named.items(), key=lambda item: vocab[item[1]]))


def _frequent_size(vocab: Vocab) -> int:
    size = kit.integer(FREQUENT_SIZE.of(vocab))
    return len(vocab) if size is None else size


def vocabulary_hash(vocab: Vocab) -> str:
    """What cotk's `get_vocab_hash` gives. Like cotk's, it follows this Python's Unicode tables."""
    import hashlib

    sizes = (
        "" if vocab.unk_id is None else f", {_frequent_size(vocab)}, {len(_special_tokens(vocab))}"
    )
    text = f"(<class 'list'>, [(<class 'list'>, {list(vocab.tokens)!r}){sizes}])"
    return hashlib.sha256(text.encode()).hexdigest()


def _to_records(vocab: Vocab, notes: list[Note]) -> kit.Record:
    state: dict[str, Any] = {
        "_setting_hash": vocabulary_hash(vocab),
        "_all_vocab_list": list(vocab.tokens),
        "word2id": kit.as_table(kit.id_table(vocab)),
        "mode": "finish",
    }
    if vocab.unk_id is None:
        return kit.instance("cotk.dataloader.vocab.SimpleVocab", {**state, "_token_counter": None})
    specials = _special_tokens(vocab)
    if missing := [_ROLES[role] for role in ("pad", "go", "eos") if role not in specials]:
        message = f"it has no {kit.examples(missing)} token, which cotk's data loaders need."
        notes.append(Note("missing-specials", message))
    state.update(
        special_tokens_mapping=kit.call("collections.OrderedDict", table=kit.as_table(specials)),
        _frequent_vocab_size=_frequent_size(vocab),
        min_frequent_vocab_times=0,
        min_rare_vocab_times=0,
        special_appeared_in_data=False,
        train_tokens=None,
        test_tokens=None,
    )
    return kit.instance("cotk.dataloader.vocab.GeneralVocab", state)


def _rewrite(view: NodeView, replacement: kit.Replacement) -> None:
    kit.assign(view.node, {"_frequent_vocab_size": _frequent_size(replacement.new)})


FORMAT = Format(
    "cotk",
    "cotk's GeneralVocab, or its SimpleVocab where there is no unknown id",
    _read,
    writers=(kit.Writer("pickle", kit.of_one(_to_records), (refusals.UNNAMED_UNKNOWN,)),),
    rewrite=_rewrite,
)
