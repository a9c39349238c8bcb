"""Finds the vocabularies in a document, at any depth, and names them. `guessing` has the order."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from vocabbridge.containers import numpy_records, text
from vocabbridge.containers.arrays import as_sequence, as_tensor, unwrap_scalar
from vocabbridge.containers.document import Document
from vocabbridge.containers.json_file import InvalidJSONError, parse_json
from vocabbridge.containers.opening import checked_encoding, first_part, read_any, read_document
from vocabbridge.containers.pickles import walking
from vocabbridge.containers.pickles.records import Record, Table
from vocabbridge.containers.pickles.views import (
    as_list,
    as_set,
    as_table,
    attributes,
    callee_path,
    name_of,
)
from vocabbridge.containers.pickles.walking import SCALARS
from vocabbridge.core import limits, thresholds
from vocabbridge.core.bundle import LONE_NAME, Bundle
from vocabbridge.core.errors import LimitError, VocabError
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.notes import Note, with_readings
from vocabbridge.core.span import Span
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import examples, short_repr
from vocabbridge.vocabs.formats import native, table
from vocabbridge.vocabs.guessing import home_made
from vocabbridge.vocabs.guessing.candidates import (
    Candidate,
    candidates,
    could_be_vocabulary,
    is_side_table,
    pairs,
)
from vocabbridge.vocabs.guessing.table_shapes import TableShape, any_shape, shape_of
from vocabbridge.vocabs.kit.format import single_bundle
from vocabbridge.vocabs.kit.id_tables import integer
from vocabbridge.vocabs.kit.name_patterns import VOCABULARY_NAME
from vocabbridge.vocabs.kit.oddities import oddities
from vocabbridge.vocabs.kit.reading import (
    MOST_FIELDS,
    NodeView,
    NoVocabularyError,
    ReadContext,
    StoredAt,
)
from vocabbridge.vocabs.kit.rules import NO_RULE, Rule
from vocabbridge.vocabs.kit.special_tokens import is_conventional

# Code objects hold tuples of names, and pandas keeps a column apart from its index, the ids.
_OPAQUE = ("dill.", "cloudpickle.", "functools.", "pandas.")
# These libraries' classes hold lists of options.
_LIBRARIES = (
    "sklearn.",
    "gensim.",
    "scipy.",
    "spacy.",
    "torch.optim.",
    "cotk.",
    "torchtext.",
    "vocabbridge.",
)
# From this size, reading the first part twice costs a few percent.
_LARGE_BYTES = 4 * 2**20
# Words for the table itself, which say nothing of what it is for.
_GENERIC = lazy_pattern(
    r"(?i)_*((vocabs?|vocabulary|fields|itos|stoi|modules"
    r"|(word|token|tok|w)s?_?(2|to)_?(i|id|idx|ix|index)s?"
    r"|(i|id|idx|ix|index)s?_?(2|to)_?(word|token|tok|w)s?)_*)?"
)


class PathPart(NamedTuple):
    name: str
    kind: Literal["key", "attribute", "index"]
    # It leads to one of so many siblings that they are examples, not things saved together.
    is_one_of_many: bool = False


NodePath = tuple[PathPart, ...]


class Found(NamedTuple):
    path: NodePath
    bundle: Bundle


def merge_found(found: Sequence[Found], passed_over: Sequence[VocabError]) -> Bundle:
    """One bundle of all that was found, with each note under its vocabulary's final name."""
    entries = _without_repeats([(f, name) for f in found for name in f.bundle])
    vocabs: dict[str, Vocab] = {}
    notes = [
        Note(
            "passed-over",
            f"one part is passed over: {error.message}",
            "info" if isinstance(error, NoVocabularyError) else "warning",
        )
        for error in passed_over
    ]
    noted: set[int] = set()
    for (item, own_name), name in zip(entries, _names(entries)):
        vocab = vocabs[name] = item.bundle[own_name]
        if id(vocab) not in noted:
            noted.add(id(vocab))
            own = [note for note in item.bundle.notes if note.vocab == own_name]
            notes += [note._replace(vocab=name) for note in own + oddities(vocab)]
    bundles = list({id(item.bundle): item.bundle for item in found}.values())
    notes += [note for bundle in bundles for note in bundle.notes if note.vocab is None]
    formats = sorted((bundle.format for bundle in bundles), key=lambda name: name == "home-made")
    settings = {key: value for bundle in bundles for key, value in bundle.settings.items()}
    # The files of an archive come with their oddities noted.
    notes = list(dict.fromkeys(notes))
    return Bundle(vocabs, format=formats[0] if formats else None, notes=notes, settings=settings)


def _without_repeats(entries: list[tuple[Found, str]]) -> list[tuple[Found, str]]:
    """A shared vocabulary keeps its names side by side, and drops those deeper in the file."""
    depths: dict[int, int] = {}
    kept = []
    for item, name in entries:
        depth = depths.setdefault(id(item.bundle[name]), len(item.path))
        if depth == len(item.path):
            kept.append((item, name))
    return kept


def _names(entries: Sequence[tuple[Found, str]]) -> list[str]:
    if len(entries) == 1:
        (item, name), first = entries[0], entries[0][0].path[:1]
        is_keyed = name == LONE_NAME and len(item.path) == 1 and first[0].kind == "key"
        return [first[0].name if is_keyed and not _GENERIC.fullmatch(first[0].name) else name]
    spelled = [_words(item.path, name) for item, name in entries]
    names = [""] * len(spelled)
    # Each takes the shortest end of its path that no other shares.
    for length in range(1, max(map(len, spelled), default=0) + 1):
        ends = [".".join(words[-length:]) for words in spelled]
        uses = Counter(ends)
        names = [name or (end if uses[end] == 1 else "") for name, end in zip(names, ends)]
    taken: Counter[str] = Counter()
    for position, words in enumerate(spelled):
        name = base = names[position] or ".".join(words)
        while taken[name]:
            taken[base] += 1
            name = f"{base}_{taken[base]}"
        taken[name] += 1
        names[position] = name
    return names


def _words(path: NodePath, name: str) -> list[str]:
    telling = [part.name for part in path if not _GENERIC.fullmatch(part.name)]
    if name != LONE_NAME:
        return [*telling, name]
    return telling or [path[-1].name if path and path[-1].name else LONE_NAME]


class Findings(NamedTuple):
    bundle: Bundle
    places: list[StoredAt]
    # Why things that are nearly vocabularies were passed over.
    passed_over: list[VocabError]
    # What was searched. For safetensors, its root is the parsed description from the header.
    searched: Document
    # The names of the vocabularies for which the file gives an order and no ids.
    by_position: Sequence[str] = ()


def find_vocabs(
    document: Document, *, path: str | None = None, asked: str | None = None, rule: Rule = NO_RULE
) -> Findings:
    """Every vocabulary in a document; the bundle may be empty. `asked` is a format's name."""
    document = _without_quotes(document)
    context = ReadContext(
        document, table.readers(asked), path=path, requested_format=asked, rule=rule
    )
    search = _Search(context)
    searched = document._replace(root=native.in_metadata(document) or document.root, metadata=None)
    if document.container == "text":
        bundle = table.read_text(document.root, context)
        found = [Found((), bundle)]
    else:
        search.run(unwrap_scalar(searched.root))
        found = search.found or search.read_doubtful()
    bundle = merge_found(found, [*search.passed_over, *search.unread_lists()] if found else [])
    by_position = [name for name, vocab in bundle.items() if context.is_by_position(vocab)]
    return Findings(bundle, context.places, search.passed_over, searched, by_position)


def _without_quotes(document: Document) -> Document:
    """What a `to_json` gave is often saved as it is, a string, in JSON again or in a pickle."""
    root = unwrap_scalar(document.root)
    if document.container != "text" and isinstance(root, str) and root[:1] in ("{", "["):
        with suppress(InvalidJSONError):
            return document._replace(root=parse_json(root))
    return document


class _Regrouped(dict[str, Any]):
    """A holder that the search made. Regrouping one again could follow a cycle for ever."""


class _Search:
    def __init__(self, context: ReadContext) -> None:
        self.context = context
        self.found: list[Found] = []
        self.passed_over: list[VocabError] = []
        self._doubtful: list[tuple[NodePath, NodeView, dict[str, Any], Candidate]] = []
        # The shapes of its tensors and arrays.
        self._weights: set[tuple[int, ...]] = set()
        self._shapes: dict[int, tuple[Any, TableShape | None]] = {}
        self._read: dict[int, Bundle] = {}

    def run(self, root: Any) -> None:
        queue: deque[tuple[NodePath, Any]] = deque([((), root)])
        visited: dict[int, tuple[Any, list[tuple[PathPart | None, Bundle]]]] = {}
        while queue:
            path, node = queue.popleft()
            limits.NESTING.check(len(path), "its objects are nested too deeply")
            if id(node) not in visited:
                visited[id(node)] = node, []
                children = self._visit(path, node, visited[id(node)][1])
                queue.extend(((*path, part), child) for part, child in children)
            # A shared vocabulary is found again under each of its names.
            for part, bundle in visited[id(node)][1]:
                self.found.append(Found((*path, part) if part else path, bundle))

    def _visit(
        self, path: NodePath, node: Any, results: list[tuple[PathPart | None, Bundle]]
    ) -> list[tuple[PathPart, Any]]:
        """Add what this node holds directly to `results`, and give the children still to search."""
        if (tensor := as_tensor(node)) is not None:
            self._weights.add(tuple(tensor.shape))
            return []
        view = NodeView.of(node)
        try:
            bundle = self.context.find(node, view)
        except NoVocabularyError as error:
            self.passed_over.append(error)
            return []
        if bundle is not None:
            results.append((None, bundle))
            return []
        children = [(s, unwrap_scalar(c)) for s, c in _children(view) if type(c) not in SCALARS]
        if view.class_path.startswith(_LIBRARIES):
            return children
        used = self._read_tables(path, view, children, results)
        rest = [(part, child) for part, child in children if id(child) not in used]
        return rest if type(node) is _Regrouped else self._regrouped(rest)

    def _read_tables(
        self,
        path: NodePath,
        view: NodeView,
        children: list[tuple[PathPart, Any]],
        results: list[tuple[PathPart | None, Bundle]],
    ) -> set[int]:
        shaped = {part: shape for part, child in children if (shape := self._shape(child))}
        if _is_table_with_tables(view.node) and (own := shape_of(view.node)):
            shaped[PathPart("", "attribute")] = own
        held = {s.name: shape for s, shape in shaped.items() if _may_hold((*path, s), view, shape)}
        if not held:
            return {id(shape.node) for shape in shaped.values()}
        fields = {**{part.name: child for part, child in children}, **view.fields}
        is_named = (
            bool(VOCABULARY_NAME.search(view.class_name)) or "tokeniz" in view.class_path.lower()
        )
        found = candidates(held, fields, named_holder=is_named)
        sure = [candidate for candidate in found if not candidate.is_doubtful]
        self._doubtful += [(path, view, fields, c) for c in found if c.is_doubtful]
        parts = {part.name: part for part in shaped}
        for candidate in sure:
            bundle = self._read_candidate(view, fields, candidate, [], is_alone=len(sure) == 1)
            # An object that holds one vocabulary is that vocabulary, and goes by its own name.
            is_whole = len(sure) == 1 and (len(candidate.shapes) == 2 or type(view.node) is Record)
            if bundle is not None:
                results.append((None if is_whole else parts[candidate.name], bundle))
        return {id(shape.node) for shape in shaped.values()}

    def _regrouped(self, children: list[tuple[PathPart, Any]]) -> list[tuple[PathPart, Any]]:
        """`{"w2i": {"en": A}, "i2w": {"en": B}}` is searched as `{"en": {"w2i": A, "i2w": B}}`."""
        if not 1 < len(children) <= thresholds.MOST_TABLES_IN_A_DICT:
            return children
        crossed: dict[PathPart, dict[str, Any]] = {}
        for outer, child in children:
            for inner, node in _members(child):
                crossed.setdefault(inner, {})[outer.name] = node
        groups: set[str] = set()
        for nodes in crossed.values():
            if len(nodes) > 1:
                held = {name: shape for name, node in nodes.items() if (shape := self._shape(node))}
                paired = {id(shape.node) for pair in pairs(held) for shape in pair.shapes}
                groups.update(name for name, shape in held.items() if id(shape.node) in paired)
        moved = (
            (inner, _Regrouped(item for item in nodes.items() if item[0] in groups))
            for inner, nodes in crossed.items()
        )
        return [*(c for c in children if c[0].name not in groups), *(m for m in moved if m[1])]

    def _shape(self, node: Any) -> TableShape | None:
        if id(node) not in self._shapes:
            is_claimed = type(node) is Record and node.state is not None and self._claims(node)
            is_holder = is_claimed or _is_table_with_tables(node)
            self._shapes[id(node)] = node, None if is_holder else any_shape(node)
        return self._shapes[id(node)][1]

    def _claims(self, node: Any) -> bool:
        try:
            return self.context.find(node) is not None
        except NoVocabularyError:
            return True

    def _read_candidate(
        self,
        view: NodeView,
        fields: dict[str, Any],
        candidate: Candidate,
        notes: list[Note],
        *,
        is_alone: bool,
    ) -> Bundle | None:
        keys = [id(shape.node) for shape in candidate.shapes]
        # The parts of a model often each keep a reference to the same table.
        if keys[0] in self._read and self._read.get(keys[-1]) is self._read[keys[0]]:
            return self._read[keys[0]]
        # Among several vocabularies, only a token shows which of them it belongs to.
        own = fields if is_alone else {n: v for n, v in fields.items() if isinstance(v, str)}
        try:
            vocab = home_made.read(candidate, own, notes, self.context)
        except LimitError:
            raise
        except VocabError as error:
            self.passed_over.append(VocabError(f"in {short_repr(candidate.name)}, {error}"))
            return None
        bundle = single_bundle(vocab, home_made.NAME, notes)
        self._read.update(dict.fromkeys(keys, bundle))
        if is_alone and type(view.node) is Record and as_table(view.node) is None:
            self.context.place(view.node, vocab, home_made.NAME)
        for shape in candidate.shapes:
            self.context.place(shape.node, vocab, home_made.NAME)
        return bundle

    def read_doubtful(self) -> list[Found]:
        """The small tables and bare lists, for a file in which nothing else was found."""
        found = []
        rows = {shape[0] for shape in self._weights if len(shape) == 2}
        for path, view, fields, candidate in self._doubtful:
            is_object = type(view.node) is Record and view.class_name != "Namespace"
            size = candidate.shapes[0].size
            if self._weights:
                is_taken = size >= thresholds.LEAST_SIZE_BEYOND_CHANCE and size in rows
            else:
                is_near_the_top = len(path) <= thresholds.DEEPEST_DOUBTFUL_HOLDER
                is_prominent = is_near_the_top and (is_object or self._is_prominent_in(size, view))
                is_taken = size >= thresholds.LEAST_LONG_LIST or (size > 1 and is_prominent)
            if is_taken:
                is_alone = len(self._doubtful) == 1
                notes = self._doubt_notes(candidate, view)
                bundle = self._read_candidate(view, fields, candidate, notes, is_alone=is_alone)
                part = PathPart(candidate.name, "attribute" if is_object else "key")
                if bundle:
                    found.append(Found((*path, part), bundle))
        return found

    def _doubt_notes(self, candidate: Candidate, holder: NodeView) -> list[Note]:
        """A file's only table is taken, unless it looks like stop words or a list of options."""
        if self.context.requested_format is not None:
            return []
        shape = candidate.shapes[0]
        fact = f"nothing shows that {short_repr(candidate.name)} is a vocabulary"
        is_options = shape.kind == "list" and not self._is_prominent_in(shape.size, holder)
        is_short = shape.size < thresholds.LEAST_SIZE_BEYOND_CHANCE
        if not self._weights and (
            is_side_table(candidate.name, shape) or (is_options and is_short)
        ):
            message = with_readings(f"{fact}.", {f"--from {home_made.NAME}": "it is one"})
            return [Note("guessed-vocabulary", message, "error")]
        return [Note("guessed-vocabulary", f"{fact}, but the file holds no better one.", "info")]

    def unread_lists(self) -> list[VocabError]:
        """Why the long doubtful lists of a file with a better vocabulary were not read."""
        names = [
            c.name for *_, c in self._doubtful if c.shapes[0].size >= thresholds.LEAST_LONG_LIST
        ]
        message = f"nothing shows that the words in {examples(names)} are a vocabulary."
        return [NoVocabularyError(message)] if names and self.found else []

    def _is_prominent_in(self, size: int, holder: NodeView) -> bool:
        """Whether a table is one of a few things in a dict, and large or among its own kind."""
        held = [(name, self._shape(node)) for name, node in holder.fields.items()]
        is_among_its_kind = all(shape and could_be_vocabulary(name, shape) for name, shape in held)
        is_few = len(held) <= thresholds.MOST_SAVED_TOGETHER
        return is_few and (size >= thresholds.LEAST_SIZE_BEYOND_CHANCE or is_among_its_kind)


def _is_table_with_tables(node: Any) -> bool:
    """A subclass of dict may keep its reverse, or anything else, in an attribute."""
    if not (as_table(node) or as_list(node)):
        return False
    values = attributes(node).values()
    return any(as_table(value) or as_sequence(value) or attributes(value) for value in values)


def _members(node: Any) -> list[tuple[PathPart, Any]]:
    """The containers in a small dict or tuple."""
    mapping = as_table(node)
    items = mapping.keys if mapping else as_list(node)
    if not items or len(items) > thresholds.MOST_TABLES_IN_A_DICT:
        return []
    inside = _children(NodeView.of(node))
    return [
        (s, unwrap_scalar(c)) for s, c in inside if type(c) not in SCALARS and s.kind != "attribute"
    ]


def _may_hold(path: NodePath, view: NodeView, shape: TableShape) -> bool:
    """Whether a value at this path can be a vocabulary, and is not part of an example."""
    if view.class_name == "Example" or any(part.is_one_of_many for part in path):
        return False
    if shape.kind != "list" or shape.size >= thresholds.LEAST_LONG_LIST or type(view.node) is tuple:
        return True
    if path[-1].kind == "index":
        return any(
            as_table(unwrap_scalar(item)) is not None for item in as_sequence(view.node) or ()
        )
    # A short list in a list of dicts is a sentence, unless it starts as only a vocabulary does.
    is_in_a_list = any(part.kind == "index" for part in path)
    opening = shape.table.tokens[: thresholds.OPENING_SPECIALS]
    return not is_in_a_list or all(map(is_conventional, opening))


def _children(view: NodeView) -> Iterator[tuple[PathPart, Any]]:
    node = view.node
    is_opaque = view.class_path.startswith(_OPAQUE) or callee_path(node).startswith(_OPAQUE)
    if is_opaque or name_of(node) or as_set(node) is not None:
        return
    if view.has("examples", "fields"):
        # A dataset's own small vocabularies are for copy attention, one to an example.
        yield PathPart("fields", "attribute"), view.fields["fields"]
        return
    mapping, items, named = walking.children(node, split_state=True)
    if mapping is not None and len(mapping.keys) <= MOST_FIELDS:
        is_many = _containers_in(mapping.values) > thresholds.MOST_TABLES_IN_A_DICT
        for key, value in zip(map(unwrap_scalar, mapping.keys), mapping.values):
            is_name = type(key) is str or integer(key) is not None
            yield PathPart(str(key) if is_name else "", "key", is_many), value
    is_many = _containers_in(named.values()) > thresholds.MOST_TABLES_IN_AN_OBJECT
    yield from ((PathPart(name, "attribute", is_many), value) for name, value in named.items())
    # How an array is stored is not searched, nor is an object whose state is a dict of data.
    if type(node) is Record and (type(node.state) in (Table, dict) or numpy_records.as_array(node)):
        items = as_sequence(node)
    if items is not None and len(items) <= MOST_FIELDS:
        yield from _items(items)


def _containers_in(values: Iterable[Any]) -> int:
    return sum(type(value) not in SCALARS for value in values)


def _items(items: Sequence[Any]) -> Iterator[tuple[PathPart, Any]]:
    is_many = len(items) > thresholds.MOST_SAVED_TOGETHER
    for index, item in enumerate(items):
        pair = as_list(item)
        if pair and len(pair) == 2 and isinstance(pair[0], str) and type(pair[1]) not in SCALARS:
            yield PathPart(str(pair[0]), "key", is_many), pair[1]
        else:
            yield PathPart(str(index), "index", is_many), item


def open_file(span: Span, encoding: str | None, *, as_text: bool, is_named: bool) -> Document:
    """A file in which to find vocabularies. `is_named` says that the user has given its format."""
    if span.size >= _LARGE_BYTES and not as_text and not is_named:
        _refuse_other_text(first_part(span), checked_encoding(encoding))
    return read_any(span, encoding, as_text=as_text)


def _refuse_other_text(head: bytes, encoding: str) -> None:
    try:
        start = text.start_of(head, encoding)
        document = read_document(Span.of(start.encode(errors="replace")))
        if document.container == "text":
            find_vocabs(document)
    except NoVocabularyError:
        raise
    except VocabError:
        pass  # It is no text, or the fault may lie in the cut.
