"""Keeps OpenNMT-py from unpickling a checkpoint that names anything that `migrate` does not."""

from __future__ import annotations

import pickle
import pickletools
import sys
from typing import Any

from vocabbridge.containers.document import Document
from vocabbridge.containers.opening import open_span
from vocabbridge.containers.torch_reading import STORAGE_CLASSES
from vocabbridge.containers.zip_file import Members
from vocabbridge.core.errors import VocabError
from vocabbridge.core.wording import examples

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


def check_names(path: str, document: Document) -> None:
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
