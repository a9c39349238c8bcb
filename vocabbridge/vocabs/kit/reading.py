"""The state of one reading of one document, which the formats' readers share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.views import attributes, class_path, entries
from vocabbridge.core import limits
from vocabbridge.core.bundle import LONE_NAME, Bundle
from vocabbridge.core.errors import VocabError
from vocabbridge.core.stored_names import public
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab
from vocabbridge.vocabs.kit.format import only
from vocabbridge.vocabs.kit.rules import NO_RULE, Rule

# A mapping with more entries than this is data, and not an object's attributes.
MOST_FIELDS = 1000
HOME_MADE = "home-made"


class NodeView(NamedTuple):
    """A node as every format sees it: a class name, and attributes or keys."""

    node: Any
    class_path: str
    fields: dict[str, Any]

    @classmethod
    def of(cls, node: Any) -> NodeView:
        return cls(node, class_path(node), {**entries(node, MOST_FIELDS), **attributes(node)})

    @property
    def class_name(self) -> str:
        return self.class_path.rpartition(".")[2]

    def has(self, *names: str) -> bool:
        return all(name in self.fields for name in names)


class StoredAt(NamedTuple):
    """A node that stores a vocabulary, or holds the nodes that do."""

    node: Any
    vocab: Vocab
    format: str

    @property
    def is_guessed(self) -> bool:
        """Whether it was found only by its shape, so that the node may hold anything else too."""
        return self.format == HOME_MADE


@public
class NoVocabularyError(VocabError):
    """A node is recognised, and gives no vocabulary. The rest of the file still may."""

    # What the file holds instead, such as text. `inspect` suggests a command for it.
    holds: str | None = None


def wrong_content_error(content: str, message: str, hint: str) -> NoVocabularyError:
    """`content` is `text`, `counts` or `vectors`."""
    error = NoVocabularyError(message, hint)
    error.holds = content
    return error


class ReadContext:
    def __init__(
        self,
        document: Document,
        readers: Sequence[Callable[[NodeView, ReadContext], Bundle | None]],
        *,
        path: str | None = None,
        requested_format: str | None = None,
        rule: Rule = NO_RULE,
    ) -> None:
        self.document = document
        self.path = path
        # The format that the user named, which settles what content cannot.
        self.requested_format = requested_format
        self.rule = rule
        self.places: list[StoredAt] = []
        self._by_position: list[tuple[Token, ...]] = []
        self._readers = readers
        self._found: dict[int, tuple[Any, Bundle | None]] = {}
        self._variants: dict[object, Vocab] = {}
        self._layers = 0
        self._counted: set[int] = set()
        self._ids_in_all = 0

    @property
    def is_live(self) -> bool:
        return self.document.container == "object"

    def by_position(self, tokens: Sequence[Token]) -> tuple[Token, ...]:
        """The token of each id, for a file that gives only an order. Make the `Vocab` of this."""
        self._by_position.append(self.rule.around(tokens))
        return self._by_position[-1]

    def with_appended(self, tokens: Sequence[Token]) -> tuple[Token, ...]:
        """The same where a framework fixes the first ids, and a program could only add more."""
        if self.rule.append and not self.rule.states_start:
            return self.by_position(tokens)
        return tuple(tokens)

    def is_by_position(self, vocab: Vocab) -> bool:
        return any(vocab.tokens is tokens for tokens in self._by_position)

    def find(self, node: Any, view: NodeView | None = None) -> Bundle | None:
        """What the first reader that knows this node gives. A shared node is read once."""
        if id(node) not in self._found:
            self._found[id(node)] = node, self._read(view or NodeView.of(node))
        return self._found[id(node)][1]

    def _read(self, view: NodeView) -> Bundle | None:
        limits.FIELD_NESTING.check(self._layers, "its Fields hold one another too deeply")
        self._layers += 1
        try:
            readings = (read(view, self) for read in self._readers)
            bundle = next((found for found in readings if found is not None), None)
        finally:
            self._layers -= 1
        if bundle is not None:
            for vocab in bundle.values():
                self.place(view.node, vocab, bundle.format or "")
        return bundle

    def find_lone(self, node: Any) -> Bundle | None:
        bundle = self.find(node)
        return bundle if bundle is not None and list(bundle) == [LONE_NAME] else None

    def place(self, node: Any, vocab: Vocab, format: str) -> None:
        # A few bytes can ask for a million unused ids, so a file's vocabularies share the limit.
        if id(vocab.tokens) not in self._counted:
            self._counted.add(id(vocab.tokens))
            self._ids_in_all += len(vocab)
            limits.TOKENS.check(self._ids_in_all, "its vocabularies have too many ids in all")
        self.places.append(StoredAt(node, vocab, format))

    def shared(self, inner: Bundle, variant: Vocab) -> Vocab:
        """One `Vocab` for all Fields that share a table and have the same settings."""
        key = (id(only(inner)), repr(variant.specials), repr(variant.settings))
        return self._variants.setdefault(key, variant)
