"""What a row of the format table says."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from vocabbridge.core.bundle import LONE_NAME, Bundle
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab

if TYPE_CHECKING:
    from collections.abc import Iterable

    from vocabbridge.vocabs.kit.reading import NodeView, ReadContext
    from vocabbridge.vocabs.kit.rewriting import Replacement

PICKLE_SUFFIXES = (".pkl", ".pickle", ".p")
TORCH_SUFFIXES = (".pt", ".pth")
# The records of a folder are its JSON files, by name.
FileKind = Literal["json", "pickle", "torch", "text", "safetensors", "folder"]


class Refusal(NamedTuple):
    """Something that a format cannot hold. `broken_by` gives the reason, or nothing."""

    summary: str
    broken_by: Callable[[Vocab], str | None]
    # The special tokens, by role, where it demands that the table starts with them.
    start: Mapping[str, str] | None = None


class Writer(NamedTuple):
    """How a format is described for one kind of file.

    `to_records` gives records, or the text of a text file, and may add notes. It need not note what
    it leaves out: `round_trip.py` finds that by reading the file's bytes back.
    """

    kind: FileKind
    to_records: Callable[[Bundle, list[Note]], Any]
    refuses: tuple[Refusal, ...] = ()
    # The suffixes that choose this writer over the format's first.
    suffixes: tuple[str, ...] = ()


class Library(NamedTuple):
    """What a live object needs: a module at a version from `oldest` up to, not with, `before`."""

    module: str
    requirement: str
    oldest: tuple[int, ...] = (0,)
    before: tuple[int, ...] = (10_000,)


class Live(NamedTuple):
    """How a format becomes a live object."""

    library: Library | None
    writer: Writer
    # Turns the description into the object, where following it as a pickle would is not enough.
    make: Callable[[Any], Any] | None = None


class Format(NamedTuple):
    name: str
    summary: str
    # Each gives None for what is not of this format.
    read: Callable[[NodeView, ReadContext], Bundle | None] | None = None
    read_text: Callable[[str, ReadContext], Bundle | None] | None = None
    writers: tuple[Writer, ...] = ()
    live: Live | None = None
    holds_several: bool = False
    # Gives the vocabularies the names that the format needs, or refuses.
    arrange: Callable[[Bundle], tuple[Bundle, list[Note]]] | None = None
    # The plain formats have no place for the unknown id, and are written with a note.
    is_plain: bool = False
    # Whether a role can keep an id that its token does not encode to. See `reserved_ids`.
    keeps_reserved_ids: bool = False
    # A tokenizer has no use for counts or a batch's layout, so it drops them without a warning.
    is_tokenizer: bool = False
    # Inside something else, its tables are found by their shape, as home-made ones are.
    is_shaped: bool = False
    # For `remap`: changes a node that `read` knew so that it stores the new vocabulary. Its tables
    # and the numbers beside them are changed by their shape first, unless it `rewrites_tables`.
    rewrite: Callable[[NodeView, Replacement], None] | None = None
    rewrites_tables: bool = False
    # Whether `read_text` follows the user's `columns`.
    takes_columns: bool = False
    # Adds what the rest of the file, which it is given, says of the vocabularies that `read` found.
    complete: Callable[[Bundle, Any], Bundle] | None = None

    @property
    def is_only_text(self) -> bool:
        """Whether its files are always read as text, even if they start like JSON or HTML."""
        return self.read_text is not None and self.read is None


def single_bundle(vocab: Vocab, format: str, notes: Iterable[Note] = ()) -> Bundle:
    """What a reader gives for a layout that holds one vocabulary."""
    return Bundle({LONE_NAME: vocab}, format=format, notes=about(LONE_NAME, notes))


def about(name: str, notes: Iterable[Note]) -> list[Note]:
    return [note._replace(vocab=name) for note in notes]


def only(bundle: Bundle) -> Vocab:
    return next(iter(bundle.values()))


def of_one(to_records: Callable[[Vocab, list[Note]], Any]) -> Callable[[Bundle, list[Note]], Any]:
    """A `Writer.to_records` for a format that holds one vocabulary."""
    return lambda bundle, notes: to_records(only(bundle), notes)
