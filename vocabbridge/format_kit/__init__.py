"""What a format is written with. A format imports it from here."""

# ruff: noqa: F401
# mypy: implicit-reexport

from vocabbridge.containers.json_file import parse_json
from vocabbridge.format_kit.defaultdicts import default_id, table_to_records
from vocabbridge.format_kit.format import (
    PICKLE_SUFFIXES,
    Format,
    Library,
    Live,
    Refusal,
    Writer,
    lone,
    of_one,
    only,
)
from vocabbridge.format_kit.id_tables import (
    IdTable,
    as_ids,
    counts_of,
    hashed_unknown_notes,
    in_id_order,
    integer,
    later_wins,
    reconcile,
    required_pair,
    required_table,
    required_tokens,
    vectors_of,
)
from vocabbridge.format_kit.oddities import duplicates
from vocabbridge.format_kit.reading import NodeView, NoVocabularyError, ReadContext
from vocabbridge.format_kit.records_to_json import json_data
from vocabbridge.format_kit.rewriting import Replacement, assign
from vocabbridge.format_kit.special_tokens import (
    reserved_tokens,
    unknown_token,
    with_guessed_roles,
    with_guesses,
    with_reserved,
    with_roles,
)
from vocabbridge.format_kit.text_columns import lines_of
from vocabbridge.model import settings
from vocabbridge.model.bundle import Bundle
from vocabbridge.model.errors import VocabError
from vocabbridge.model.notes import Note
from vocabbridge.model.tensor import Tensor
from vocabbridge.model.tokens import Token
from vocabbridge.model.vocab import Vocab, id_table, relabelled
from vocabbridge.model.wording import counted, examples, shown
from vocabbridge.pickles.records import Name, Record, call, instance
from vocabbridge.pickles.views import as_list, as_table, attributes, class_name, class_path, entries
