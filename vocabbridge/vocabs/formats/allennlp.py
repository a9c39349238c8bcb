"""AllenNLP's vocabulary: a text file for each namespace, alone, in their folder or in a model."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from vocabbridge.containers.document import ARCHIVES
from vocabbridge.containers.opening import open_span
from vocabbridge.containers.text import lines_text
from vocabbridge.core.settings import LOWER
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab
from vocabbridge.vocabs.kit.format import about

if TYPE_CHECKING:
    from vocabbridge.containers.archives import Archive

_PADDING, _UNKNOWN = "@@PADDING@@", "@@UNKNOWN@@"
_UNPADDED_FILE = "non_padded_namespaces.txt"


def _vocab(
    lines: Sequence[str], notes: list[Note], context: ReadContext, *, is_padded: bool
) -> Vocab:
    tokens = [line.replace("@@NEWLINE@@", "\n") for line in lines]
    if is_padded:
        tokens.insert(0, _PADDING)
        message = f"AllenNLP leaves {_PADDING}, id 0, out of the file, so line 1 is id 1."
        notes.append(Note("implied-padding", message, "info"))
    vocab = kit.later_wins(context.with_appended(tokens)).vocab()
    vocab = kit.with_roles(vocab, {"pad": _PADDING, "unk": _UNKNOWN})
    if _UNKNOWN in vocab:
        vocab = kit.relabelled(vocab, unk_id=vocab[_UNKNOWN])
    elif is_padded:  # A model's configuration can rename the two.
        return kit.with_guesses(vocab, notes)
    return kit.with_guessed_roles(vocab, notes)


def _patterns_beside(context: ReadContext) -> list[str] | None:
    """Only this neighbour shows that a list of tags is a namespace, and so has no unknown id."""
    folder, name = os.path.split(context.path or "")
    beside = os.path.join(folder, _UNPADDED_FILE)
    is_stated = context.rule.states_start or context.rule.states_layout
    if is_stated or not name.endswith(".txt") or not os.path.isfile(beside):
        return None
    if name == _UNPADDED_FILE:
        raise kit.NoVocabularyError(
            "it lists AllenNLP's namespaces, and no tokens.", "give the folder that it is in."
        )
    return lines_text(open_span(beside), "utf-8").split()


def _read_text(text: str, context: ReadContext) -> Bundle | None:
    patterns = _patterns_beside(context)
    is_known = context.requested_format == FORMAT.name or patterns is not None
    if not is_known and (_UNKNOWN not in text or context.rule.states_start):
        return None
    lines = kit.lines_of(text)
    is_padded = _UNKNOWN in lines
    if patterns is not None:
        is_padded = _is_padded(os.path.basename(context.path or "").removesuffix(".txt"), patterns)
    is_padded = is_padded and _PADDING not in lines
    if not is_padded and not is_known:
        return None
    notes: list[Note] = []
    return kit.single_bundle(_vocab(lines, notes, context, is_padded=is_padded), FORMAT.name, notes)


def _is_padded(namespace: str, patterns: Sequence[str]) -> bool:
    return not any(
        namespace.endswith(pattern[1:]) if pattern.startswith("*") else namespace == pattern
        for pattern in patterns
    )


def _lowered_namespaces(config: Any) -> set[str]:
    """Those whose indexers lower-case, wherever a model's `config.json` lists them."""
    lowered, unseen = set(), [kit.entries(config).get("dataset_reader")]
    while unseen:
        part = kit.entries(unseen.pop())
        unseen += part.values()
        if part.get("lowercase_tokens") is True:
            lowered.add(str(part.get("namespace", "tokens")))
        if kit.entries(part.get("character_tokenizer")).get("lowercase_characters") is True:
            lowered.add(str(part.get("namespace", "token_characters")))
    return lowered


def _read_folders(view: NodeView, context: ReadContext) -> Bundle | None:
    if context.document.container not in ARCHIVES:
        return None
    archive: Archive = view.node
    places = [posixpath.split(name) for name in archive.names]
    patterns = {
        folder: archive.text(posixpath.join(folder, name)).split()
        for folder, name in places
        if name == _UNPADDED_FILE
    }
    configs = {f: posixpath.join(posixpath.dirname(f), "config.json") for f in patterns}
    lowered = {folder: _lowered_namespaces(archive.json(name)) for folder, name in configs.items()}
    vocabs, notes = {}, []
    for folder, name in places:
        if folder in patterns and name != _UNPADDED_FILE and name.endswith(".txt"):
            namespace = name.replace(".txt", "")
            lines = kit.lines_of(archive.text(posixpath.join(folder, name)))
            own: list[Note] = []
            vocab = _vocab(lines, own, context, is_padded=_is_padded(namespace, patterns[folder]))
            if namespace in lowered[folder]:
                vocab = kit.relabelled(vocab, settings={LOWER.key: True})
            key = namespace if len(patterns) == 1 else posixpath.join(folder, namespace)
            vocabs[key] = vocab
            notes += about(key, own)
            context.place(archive, vocab, FORMAT.name)
    return Bundle(vocabs, format=FORMAT.name, notes=notes) if vocabs else None


FORMAT = Format(
    "allennlp", "AllenNLP's namespace file, vocabulary folder or model", _read_folders, _read_text
)
