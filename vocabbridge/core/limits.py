"""The named limits on input, each far above what real files need."""

from __future__ import annotations

from typing import NamedTuple

from vocabbridge.core.errors import LimitError


class Limit(NamedTuple):
    name: str
    most: int

    def check(
        self, amount: int, what: str, *, scaled_limit: int = 0, hint: str | None = None
    ) -> None:
        """Refuse an `amount` past the limit. `scaled_limit` grows with the input's size."""
        if amount > max(self.most, scaled_limit):
            raise self.error(what, scaled_limit, hint)

    def error(self, what: str, scaled_limit: int = 0, hint: str | None = None) -> LimitError:
        return LimitError(
            f"{what}, which is past the {self.name} limit of {max(self.most, scaled_limit):,}.",
            hint,
        )


TOKENS = Limit("tokens", 20_000_000)
NESTING = Limit("nesting", 500)
# A dict of Fields holds a Field, which holds a Vocab. No layout goes much deeper.
FIELD_NESTING = Limit("Field nesting", 10)
SETTINGS_NESTING = Limit("settings nesting", 50)
TENSOR_ELEMENTS = Limit("tensor elements", 2**35)
VECTOR_WIDTH = Limit("vector width", 100_000)
ROW_LENGTH = Limit("vector row length", 4_000_000)
WORD_LENGTH = Limit("word length", 1_000_000)

# OpenNMT-py's table of positions has this many rows.
SENTENCE_LENGTH = Limit("sentence length", 5_000)
LINE_LENGTH = Limit("line length", 1_000_000)
BEAM_SIZE = Limit("beam size", 1_000)
THREADS = Limit("threads", 1_024)

# A shared part is stored once, so a small file can describe exponentially many parts.
MODULES = Limit("modules", 100_000)
REPEATED_SETTINGS = Limit("repeated settings", 1_000_000)
METADATA_VALUES = Limit("metadata values", 300_000)
EXAMPLE_FIELDS = Limit("example fields", 1_000)
EXAMPLE_VALUES = Limit("example values", 50_000_000)

# Hashing a key visits each of its parts, and keys that hash alike are all compared with each other.
KEY_PARTS = Limit("key parts", 1_000)
EQUAL_HASHES = Limit("equal hashes", 1_000)
# A numpy type's fields can be types with fields, and can be shared.
ARRAY_FIELDS = Limit("array fields", 10_000)

# Each unused id takes a slot, so the highest id may be only so far above the number of entries.
HIGHEST_ID = Limit("highest id", 1_000_000)
IDS_PER_ENTRY = 16

# Weights hardly compress and text shrinks about fivefold, so real files stay below one of these.
UNPACKED_SIZE = Limit("unpacked size", 256 * 2**20)
UNPACKED_PER_PACKED_BYTE = 50

ARCHIVE_ENTRIES = Limit("archive entries", 10_000)
# A graph of layers takes a few levels for each of its nodes.
TORCH7_NESTING = Limit("Torch7 nesting", 20_000)
# A value takes four bytes or more, so only a compressed file can have more values than bytes.
TORCH7_VALUES = Limit("Torch7 values", 3_000_000)

# A token with its id and count takes five to nine. A real pickle packs about one into a byte.
PICKLE_OPERATIONS = Limit("pickle operations", 100_000_000)
PACKED_OPERATIONS = Limit("compressed pickle operations", 3_000_000)
OPERATIONS_PER_PACKED_BYTE = 16
