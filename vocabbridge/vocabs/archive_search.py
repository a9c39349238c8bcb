"""Finds the vocabularies among the files of a folder, a tar or a zip that no format claims whole.

Any text is a list of lines, so text and plain lists count only where the file's name says that it
is a vocabulary, or where it is the only file.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from vocabbridge.containers.archives import Archive
from vocabbridge.containers.compression import SIGNATURE_BYTES, compression_of
from vocabbridge.containers.document import ARCHIVES, Document
from vocabbridge.containers.opening import has_signature
from vocabbridge.containers.pickles.views import entries
from vocabbridge.core import limits
from vocabbridge.core.bundle import LONE_NAME, Bundle
from vocabbridge.core.errors import ArgumentError, LimitError, VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.wording import examples, printable
from vocabbridge.vocabs.formats import table
from vocabbridge.vocabs.kit.oddities import is_one_to_one
from vocabbridge.vocabs.kit.reading import NoVocabularyError
from vocabbridge.vocabs.kit.rules import Rule
from vocabbridge.vocabs.search import Findings, Found, PathPart, find_vocabs, merge_found, open_file

_VOCABULARY_FILE = re.compile(
    r"(?i)vocab|lexicon|alphabet|itos|stoi|(?<!pre)(?<!state_)dict|tokenizer|piece"
    r"|(2|to[_-]?)(id|ix|index)|(id|ix|idx|index)(2|[_-]?to[_-])|(word|token|label|tag)[_-]?(map|ind)"
    r"|(^|[._-])(words|tokens|subwords|chars|labels|classes|tags|units|vec|strings)($|[._-])"
)
_OTHER_FILE = re.compile(
    r"(?i)config|added_tokens|special_tokens|stop_?words|readme|license"
    r"|\.(py|pyc|ipynb|lua|sh|md|rst|log|html|opt|codecs|png|jpg|pb|h5|onnx)$"
)
# Suffixes that give only the file type. One such as .en in vocab.en names the vocabulary.
_SUFFIXES = re.compile(r"(\.(txt|tsv|csv|json|ya?ml|pkl|pickle|p|pt|pth|bin|t7|model|gz|bz2|xz))+$")
# A folder with one of these may be a model's, which a format reads whole.
_MODEL_FILES = ("config.json", "tokenizer_config.json")
_ADDED_TOKENS = "added_tokens.json"
# A larger file with no telling name is data, unless its weights can be left unread.
_MOST_UNNAMED_BYTES = 16 * 2**20


class _Holder(NamedTuple):
    name: str
    findings: Findings


def search_archive(whole: Findings, path: str | None, asked: str | None, rule: Rule) -> Findings:
    """`whole` is the empty result of reading the archive as one document."""
    if whole.passed_over:
        return whole
    search = _ArchiveSearch(whole.searched, path, asked, rule)
    holders = _without_copies(search.run())
    if not holders:
        raise search.failures[0] if search.failures else _nothing_in(whole.searched)
    lost = list(search.lost_added_tokens(holders))
    stems = Counter(_SUFFIXES.sub("", holder.name) for holder in holders)
    found = []
    for name, findings in holders:
        stem = _SUFFIXES.sub("", name)
        parts = (stem if stems[stem] == 1 else name).split("/")
        found.append(Found(tuple(PathPart(part, "key") for part in parts), findings.bundle))
    bundle = merge_found(found, search.failures)
    bundle = Bundle(
        bundle, format=bundle.format, notes=bundle.notes + lost, settings=bundle.settings
    )
    ordered = {id(f.bundle[name]) for _, f in holders for name in f.by_position}
    by_position = [name for name, vocab in bundle.items() if id(vocab) in ordered]
    return Findings(bundle, [], search.failures, whole.searched, by_position)


def _nothing_in(document: Document) -> VocabError:
    kind = "folder" if document.container == "folder" else f"{document.container} archive"
    return VocabError(
        f"it is a {kind}, and no vocabulary is found among its files"
        f" ({examples(document.root.names, 5) or 'it has none'}).",
        "give the file itself, unpacked: a plain list is passed over unless it has a name such as"
        " vocab.txt, and so is an archive inside another.",
    )


class _ArchiveSearch:
    def __init__(self, document: Document, path: str | None, asked: str | None, rule: Rule) -> None:
        self._archive: Archive = document.root
        self._document = document
        self._folder = path if document.container == "folder" else None
        self._asked = asked
        self._rule = rule
        # Why files that are named as vocabularies gave none.
        self.failures: list[VocabError] = []

    def run(self) -> list[_Holder]:
        holders, ids_in_all = [], 0
        for holder in self._holders():
            holders.append(holder)
            ids_in_all += sum(map(len, holder.findings.bundle.values()))
            limits.TOKENS.check(ids_in_all, "its vocabularies have too many ids in all")
        return holders

    def lost_added_tokens(self, holders: list[_Holder]) -> Iterator[Note]:
        """transformers keeps the tokens that were added to a vocabulary in a file beside it."""
        for folder in dict.fromkeys(posixpath.dirname(holder.name) for holder in holders):
            name = posixpath.join(folder, _ADDED_TOKENS)
            if name not in self._archive:
                continue
            beside = [h.findings.bundle for h in holders if posixpath.dirname(h.name) == folder]
            added = entries(self._archive.json(name))
            if lost := [t for t in added if not any(t in v for b in beside for v in b.values())]:
                message = (
                    f"{printable(name)} gives ids to {examples(lost)}, and nothing shows to which"
                    " tokenizer they were added. Give the vocabulary's own file, with --append for"
                    " each added token."
                )
                yield Note("passed-over", message, "error")

    def _holders(self) -> Iterator[_Holder]:
        is_alone = len(self._archive.names) == 1
        for folder, names in _by_model_folder(self._archive.names).items():
            part = self._document._replace(root=self._archive.part(folder, names))
            try:
                whole = find_vocabs(part, asked=self._asked, rule=self._rule)
            except (LimitError, ArgumentError):
                raise
            except VocabError as error:
                self.failures.append(VocabError(f"in {printable(folder)}, {error.message}"))
                continue
            if whole.bundle:
                yield _Holder(posixpath.join(folder, LONE_NAME), whole)
            else:
                yield from self._among_files(names, is_alone=is_alone)

    def _among_files(self, names: list[str], *, is_alone: bool) -> Iterator[_Holder]:
        for name in names:
            file_name = posixpath.basename(name)
            if _OTHER_FILE.search(file_name) and not is_alone:
                continue
            is_named = is_alone or _VOCABULARY_FILE.search(file_name) is not None
            try:
                with prefix_errors(printable(name)):
                    findings = self._findings(name, is_named=is_named)
            except (LimitError, ArgumentError):
                raise
            except VocabError as error:
                if is_named:
                    self.failures.append(error)
                continue
            if findings and self._is_vocabulary(findings, is_named=is_named):
                yield _Holder(name, findings)

    def _findings(self, name: str, *, is_named: bool) -> Findings | None:
        span = self._archive.span(name)
        is_large = span.size > _MOST_UNNAMED_BYTES
        if is_large and not is_named and not has_signature(span, span.head(SIGNATURE_BYTES)):
            return None
        self._archive.count_as_read(name)
        # Each would be unpacked under a limit of its own, and an archive can hold thousands.
        if compression_of(span.head(SIGNATURE_BYTES)) and not (self._folder and is_named):
            raise NoVocabularyError("it is compressed inside the archive.", "unpack the archive.")
        # What the user says of the layout is about the files that are named as vocabularies.
        asked = self._asked if is_named else None
        as_text = is_named and self._rule.states_layout
        if asked is not None and table.named(asked).is_only_text:
            as_text = True
        document = open_file(span, self._archive.encoding, as_text=as_text, is_named=bool(asked))
        # In a folder, a format may still claim it whole, as Keras does its model.
        if document.container in ARCHIVES and not self._folder:
            return None
        path = self._folder and os.path.join(self._folder, name)
        findings = find_vocabs(document, path=path, asked=asked, rule=self._rule)
        if not findings.bundle and findings.passed_over:
            raise findings.passed_over[0]
        return findings

    def _is_vocabulary(self, findings: Findings, *, is_named: bool) -> bool:
        format = findings.bundle.format
        if format is None or (self._asked and not table.same_family(self._asked, format)):
            return False
        is_guess = any(note.code == "guessed-vocabulary" for note in findings.bundle.notes)
        container = findings.searched.container
        # JSON also holds settings and scores, which do not run from 0 with no gap.
        is_numbering = container == "json" and all(
            is_one_to_one(vocab) and len(vocab) > 1 for vocab in findings.bundle.values()
        )
        is_table = format == "dict" and (is_numbering or container not in ("text", "json"))
        return is_named or is_table or not (is_guess or table.named(format).is_plain)


def _by_model_folder(names: list[str]) -> dict[str, list[str]]:
    """Each file under the nearest model's folder above it, or else under the top."""
    folders = {"", *(posixpath.dirname(n) for n in names if posixpath.basename(n) in _MODEL_FILES)}
    groups: dict[str, list[str]] = {}
    for name in names:
        folder = posixpath.dirname(name)
        while folder not in folders:
            folder = posixpath.dirname(folder)
        groups.setdefault(folder, []).append(name)
    return groups


def _without_copies(holders: list[_Holder]) -> list[_Holder]:
    """Drop each list that a fuller file repeats, such as vocab.txt beside tokenizer.json."""
    fuller = [holder for holder in holders if not _is_bare(holder.findings)]
    return [
        holder
        for holder in holders
        if not _is_bare(holder.findings) or not any(_repeats(holder, other) for other in fuller)
    ]


def _is_bare(findings: Findings) -> bool:
    return findings.searched.container == "text" or findings.bundle.format in ("dict", "list")


def _repeats(holder: _Holder, other: _Holder) -> bool:
    if posixpath.dirname(holder.name) != posixpath.dirname(other.name):
        return False
    return _starts(holder.findings.bundle, other.findings.bundle)


def _starts(bundle: Bundle, other: Bundle) -> bool:
    return all(
        any(whole.tokens[: len(vocab)] == vocab.tokens for whole in other.values())
        for vocab in bundle.values()
    )
