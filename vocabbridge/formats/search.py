"""Finds the vocabularies in a document, at any depth."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from vocabbridge.containers.arrays import as_sequence, as_tensor, plain
from vocabbridge.containers.document import Document
from vocabbridge.formats import home_made, native, table
from vocabbridge.formats.format import lone
from vocabbridge.formats.id_tables import integer
from vocabbridge.formats.names import Found, Path, Step, merged
from vocabbridge.formats.reading import MOST_FIELDS, NoVocabularyError, Place, Reading, Seen
from vocabbridge.formats.roles import is_conventional
from vocabbridge.formats.shapes import Shape, shape_of
from vocabbridge.model import limits
from vocabbridge.model.bundle import Bundle
from vocabbridge.model.errors import LimitError, VocabError
from vocabbridge.model.notes import Note
from vocabbridge.model.wording import shown
from vocabbridge.pickles.records import Record, Table
from vocabbridge.pickles.views import as_list, as_set, as_table, attributes, callee_path, name_of
from vocabbridge.pickles.walking import SCALARS

# A list of more items than this is a list of examples, not a few things saved together.
_MOST_SAVED_TOGETHER = 12
# The same for a dict. Comparing its tables pairwise would also take long.
_MOST_TABLES = 64
_LONG_LIST = 50
# Code objects hold tuples of names, and these libraries' classes hold lists of options.
_CODE = ("dill.", "cloudpickle.", "functools.")
_LIBRARIES = (
    "sklearn.",
    "gensim.",
    "scipy.",
    "pandas.",
    "spacy.",
    "torch.optim.",
    "cotk.",
    "torchtext.",
)


class Findings(NamedTuple):
    bundle: Bundle
    places: list[Place]
    # Why things that are nearly vocabularies were passed over.
    passed_over: list[VocabError]
    # What was searched. For safetensors, its root is the parsed description from the header.
    searched: Document


def find_vocabs(
    document: Document, *, path: str | None = None, asked: str | None = None
) -> Findings:
    """Every vocabulary in a document; the bundle may be empty. `asked` is a format's name."""
    reading = Reading(document, table.readers(asked), path=path, asked=asked)
    search = _Search(reading)
    searched = document._replace(root=native.in_metadata(document) or document.root, metadata=None)
    if document.container == "text":
        bundle = table.read_text(document.root, reading)
        found = [Found((), bundle)]
    else:
        search.run(plain(searched.root))
        found = search.found or search.doubtful()
    bundle = merged(found, search.passed_over if found else [])
    return Findings(bundle, reading.places, search.passed_over, searched)


class _Search:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.found: list[Found] = []
        self.passed_over: list[VocabError] = []
        self._doubtful: list[tuple[Path, Seen, home_made.Candidate]] = []
        self._holds_weights = False
        self._shapes: dict[int, tuple[Any, Shape | None]] = {}
        self._read: dict[tuple[int, ...], Bundle] = {}

    def run(self, root: Any) -> None:
        queue: deque[tuple[Path, Any]] = deque([((), root)])
        visited: dict[int, tuple[Any, list[tuple[Step | None, Bundle]]]] = {}
        while queue:
            path, node = queue.popleft()
            limits.NESTING.check(len(path), "its objects are nested too deeply")
            if id(node) not in visited:
                visited[id(node)] = node, []
                children = self._visit(path, node, visited[id(node)][1])
                queue.extend(((*path, step), child) for step, child in children)
            # A shared vocabulary is found again under each of its names.
            for step, bundle in visited[id(node)][1]:
                self.found.append(Found((*path, step) if step else path, bundle))

    def _visit(
        self, path: Path, node: Any, results: list[tuple[Step | None, Bundle]]
    ) -> list[tuple[Step, Any]]:
        """Add what this node holds directly to `results`, and give the children still to search."""
        if as_tensor(node) is not None:
            self._holds_weights = True
            return []
        seen = Seen.of(node)
        try:
            bundle = self.reading.find(node, seen)
        except NoVocabularyError as error:
            self.passed_over.append(error)
            return []
        if bundle is not None:
            results.append((None, bundle))
            return []
        children = [(s, plain(c)) for s, c in _children(seen) if type(c) not in SCALARS]
        if seen.path.startswith(_LIBRARIES):
            return children
        used = self._read_tables(path, seen, children, results)
        return [(step, child) for step, child in children if id(child) not in used]

    def _read_tables(
        self,
        path: Path,
        seen: Seen,
        children: list[tuple[Step, Any]],
        results: list[tuple[Step | None, Bundle]],
    ) -> set[int]:
        shaped = {step: shape for step, child in children if (shape := self._shape(child))}
        held = {s.name: shape for s, shape in shaped.items() if _may_hold((*path, s), seen, shape)}
        is_named = bool(home_made.VOCABULARY_NAME.search(seen.class_name)) or "okeniz" in seen.path
        candidates = home_made.candidates(held, named_holder=is_named)
        sure = [candidate for candidate in candidates if not candidate.is_doubtful]
        self._doubtful += [(path, seen, c) for c in candidates if c.is_doubtful]
        steps = {step.name: step for step in shaped}
        for candidate in sure:
            bundle = self._read_candidate(seen, candidate, is_alone=len(sure) == 1)
            # An object that holds one vocabulary is that vocabulary, and goes by its own name.
            is_whole = len(sure) == 1 and (
                len(candidate.shapes) == 2 or type(seen.node) is Record or not candidate.name
            )
            if bundle is not None:
                results.append((None if is_whole else steps[candidate.name], bundle))
        return {id(shape.node) for shape in shaped.values() if not _has_attributes(shape.node)}

    def _shape(self, node: Any) -> Shape | None:
        if id(node) not in self._shapes:
            is_claimed = type(node) is Record and node.state is not None and self._claims(node)
            self._shapes[id(node)] = node, None if is_claimed else shape_of(node)
        return self._shapes[id(node)][1]

    def _claims(self, node: Any) -> bool:
        try:
            return self.reading.find(node) is not None
        except NoVocabularyError:
            return True

    def _read_candidate(
        self, seen: Seen, candidate: home_made.Candidate, *, is_alone: bool
    ) -> Bundle | None:
        key = tuple(id(shape.node) for shape in candidate.shapes)
        if key not in self._read:
            notes: list[Note] = []
            try:
                vocab = home_made.read(candidate, seen.fields if is_alone else {}, notes)
            except LimitError:
                raise
            except VocabError as error:
                self.passed_over.append(VocabError(f"in {shown(candidate.name)}, {error}"))
                return None
            self._read[key] = lone(vocab, home_made.NAME, notes)
            is_object = is_alone and type(seen.node) is Record and as_table(seen.node) is None
            for node in [seen.node] * is_object + [shape.node for shape in candidate.shapes]:
                self.reading.place(node, vocab, home_made.NAME)
        return self._read[key]

    def doubtful(self) -> list[Found]:
        """The small tables and bare lists, where the file can hold nothing else of interest."""
        found = []
        for path, seen, candidate in [] if self._holds_weights else self._doubtful:
            holder_is_only_tables = all(map(self._shape, seen.fields.values()))
            is_object = type(seen.node) is Record and seen.class_name != "Namespace"
            size = candidate.shapes[0].size
            if size >= _LONG_LIST or (
                size > 1 and len(path) < 2 and (holder_is_only_tables or is_object)
            ):
                is_alone = len(self._doubtful) == 1
                bundle = self._read_candidate(seen, candidate, is_alone=is_alone)
                step = Step(candidate.name, "attribute" if is_object else "key")
                found += [Found((*path, step), bundle)] if bundle else []
        return found


def _has_attributes(node: Any) -> bool:
    return type(node) is Record and type(node.state) in (Table, dict)


def _may_hold(path: Path, seen: Seen, shape: Shape) -> bool:
    """Whether a value at this path can be a vocabulary, and is not part of an example."""
    if seen.class_name == "Example" or any(step.is_one_of_many for step in path):
        return False
    if shape.kind != "list" or shape.size >= _LONG_LIST or type(seen.node) is tuple:
        return True
    if path[-1].kind == "index":
        return any(as_table(plain(item)) is not None for item in as_sequence(seen.node) or ())
    # A short list in a list of dicts is a sentence, unless it starts as only a vocabulary does.
    is_in_a_list = any(step.kind == "index" for step in path)
    return not is_in_a_list or all(map(is_conventional, shape.table.tokens[:2]))


def _children(seen: Seen) -> Iterator[tuple[Step, Any]]:
    node = seen.node
    if callee_path(node).startswith(_CODE) or name_of(node) or as_set(node) is not None:
        return
    if seen.has("examples", "fields"):
        # A dataset's own small vocabularies are for copy attention, one to an example.
        yield Step("fields", "attribute"), seen.fields["fields"]
        return
    mapping = as_table(node)
    if mapping is not None and len(mapping.keys) <= MOST_FIELDS:
        is_many = sum(type(value) not in SCALARS for value in mapping.values) > _MOST_TABLES
        for key, value in zip(map(plain, mapping.keys), mapping.values):
            is_name = type(key) is str or integer(key) is not None
            yield Step(str(key) if is_name else "", "key", is_many), value
    items = as_sequence(node)
    if type(node) is Record:
        # A custom __getstate__ or __reduce__ leaves the tables unnamed.
        state = list(node.state) if type(node.state) is tuple else [node.state]
        has_only_slots = len(state) == 2 and state[0] is None and attributes(node)
        has_names = type(node.state) in (Table, dict) or has_only_slots
        named = attributes(node) if has_names else {}
        is_many = sum(type(value) not in SCALARS for value in named.values()) > MOST_FIELDS // 4
        yield from ((Step(name, "attribute", is_many), value) for name, value in named.items())
        if items is None and mapping is None and not has_names:
            items = [*node.args, *state]
    if items is not None and len(items) <= MOST_FIELDS:
        yield from _items(items)


def _items(items: Sequence[Any]) -> Iterator[tuple[Step, Any]]:
    is_many = len(items) > _MOST_SAVED_TOGETHER
    for index, item in enumerate(items):
        pair = as_list(item)
        if pair and len(pair) == 2 and isinstance(pair[0], str) and type(pair[1]) not in SCALARS:
            yield Step(str(pair[0]), "key", is_many), pair[1]
        else:
            yield Step(str(index), "index", is_many), item
