"""Opens a result of `migrate` without running it, and compares its vocabularies."""

from __future__ import annotations

import os
import pickle
import pickletools
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from vocabbridge.checkpoints.layer_names import side_of
from vocabbridge.checkpoints.migration.contract import Program
from vocabbridge.checkpoints.migration.table import programs
from vocabbridge.checkpoints.model_folders import model_folder
from vocabbridge.containers.document import Document
from vocabbridge.containers.opening import open_document, open_folder, open_span
from vocabbridge.containers.torch_reading import STORAGE_CLASSES
from vocabbridge.containers.zip_file import Members
from vocabbridge.core.errors import VocabError
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.seq2seq.sources.opennmt.source import SOURCE
from vocabbridge.seq2seq.token_lists import without_duplicates
from vocabbridge.seq2seq.verify.verification import Finding
from vocabbridge.vocabs.diff import Diff, diff

# OpenNMT-py runs whatever a checkpoint names, so it gets only the names that `migrate` writes.
_WRITTEN = {
    "__builtin__": ["int"],
    "_codecs": ["encode"],
    "argparse": ["Namespace"],
    "collections": ["Counter", "OrderedDict", "defaultdict"],
    "fractions": ["Fraction"],
    "functools": ["partial"],
    "onmt.inputters.inputter": ["AlignField", "make_src", "make_tgt", "parse_align_idx"],
    "onmt.inputters.text_dataset": ["TextMultiField", "_feature_tokenize"],
    "torch": list(STORAGE_CLASSES.values()),
    "torch._utils": ["_rebuild_tensor_v2"],
    "torchtext.data.field": ["Field", "RawField"],
    "torchtext.data.utils": ["_split_tokenizer"],
    "torchtext.vocab": ["Vocab"],
}
_ALLOWED = {f"{module} {name}" for module, names in _WRITTEN.items() for name in names}
_HINT = "give the result of 'vocabbridge migrate', which leaves everything else out."


class Migrated(NamedTuple):
    path: str
    # As `migrate --to` names it.
    made_for: str
    # The words' vocabulary, and then each feature's.
    sources: dict[str, Vocab]
    target: Vocab
    self_attn_type: str | None = None

    @property
    def program(self) -> Program:
        return programs()[self.made_for]


def open_migrated(path: str) -> Migrated:
    """Call it under `errors.prefix_errors(path)`."""
    whole = os.path.abspath(path)
    if not os.path.isdir(path):
        document = open_document(path)
        if not SOURCE.recognises(document):
            raise _no_program()
        _check_pickled_names(path, document)
        checkpoint = SOURCE.read(document, None)
        made_for = "opennmt-3" if checkpoint.is_version_3 else "opennmt-2"
        sources = {name: checkpoint.vocabs[name] for name in ("src", *checkpoint.feature_names)}
        return Migrated(
            whole,
            made_for,
            sources,
            checkpoint.vocabs["tgt"],
            checkpoint.architecture.self_attn_type,
        )
    folder = model_folder(open_folder(path, None))
    if folder is None or folder.target not in programs():
        raise _no_program()
    vocabs = folder.vocabs()
    sources = {name: vocab for name, vocab in vocabs.items() if side_of(name) != "target"}
    if not sources:
        raise VocabError("it has no source vocabulary.", "migrate the checkpoint again.")
    # A vocabulary that both sides share may be stored once.
    targets = [name for name in vocabs if name not in sources] or list(sources)
    return Migrated(whole, folder.target, sources, vocabs[targets[0]])


def _no_program() -> VocabError:
    return VocabError(
        "it is not a model that a translation program runs.",
        f"give a result of 'migrate --to' {', '.join(programs())}.",
    )


def vocabulary_findings(
    sources: Sequence[Vocab], target: Vocab, migrated: Migrated
) -> Iterator[Finding]:
    if len(sources) != len(migrated.sources):
        features = counted(len(sources) - 1, "source feature")
        message = f"the original has {features}, and the migrated one {len(migrated.sources) - 1}."
        yield Finding("vocabulary", message)
    sides = ["source", *(f"feature {number}" for number in range(1, len(sources)))]
    pairs = [*zip(sides, sources, migrated.sources.values()), ("target", target, migrated.target)]
    for side, old, new in pairs:
        if diff(old, new).verdict != "identical":
            # A target that cannot list a token twice has new names for the spare rows.
            changes = diff(without_duplicates(side, old, []), new)
            if changes.verdict != "identical":
                yield Finding("vocabulary", f"the {side} vocabulary differs: {_first(changes)}.")


def _first(changes: Diff) -> str:
    facts = [
        *(f"{short_repr(t)} moved from id {a} to {b}" for t, (a, b) in changes.moved.items()),
        *(f"{short_repr(token)} is missing" for token in changes.removed),
        *(f"{short_repr(token)} is new" for token in changes.added),
        *(
            f"id {i} was {short_repr(a)} and is {short_repr(b)}"
            for i, (a, b) in changes.redecoded.items()
        ),
    ]
    if len(set(changes.unk_ids)) > 1:
        facts.append("unknown words had id {} and have {}".format(*changes.unk_ids))
    more = f", and {len(facts) - 2:,} more" if len(facts) > 2 else ""
    return ", ".join(facts[:2]) + more or "it had {} ids and has {}".format(*changes.sizes)


def _check_pickled_names(path: str, document: Document) -> None:
    """The records would miss a call whose result is dropped, so this reads the operations."""
    if document.container != "torch-zip" or document.compression:
        raise VocabError("it is not a checkpoint as 'migrate' writes them.", _HINT)
    members, others = Members(open_span(path)), set()
    for member in members.names:
        if member.lower().endswith(".pkl"):
            others |= _names_in(members.checked_bytes(member)) - _ALLOWED
    if others:
        names = examples(sorted(name.replace(" ", ".") for name in others))
        fact = f"it names {names}, which 'migrate' never writes and OpenNMT-py would run."
        raise VocabError(fact, _HINT)


def _names_in(data: bytes) -> set[str]:
    names = set()
    try:
        for operation, argument, _ in pickletools.genops(data):
            if operation.name == "STACK_GLOBAL":
                raise VocabError("its pickle has a later protocol than 'migrate' writes.", _HINT)
            if operation.name in ("GLOBAL", "INST"):
                names.add(str(argument))
    except ValueError:
        raise VocabError("it holds a pickle that cannot be read.", _HINT) from None
    return names


def refuse_loading_others() -> None:
    """For the rest of this process, in case a program reads the file otherwise than we did."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "pickle.find_class" and " ".join(arguments) not in _ALLOWED:
            raise pickle.UnpicklingError(f"{'.'.join(arguments)} is not allowed in a model.")

    sys.addaudithook(audit)
