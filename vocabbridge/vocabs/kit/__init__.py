"""What a format is written with. A format imports it from here."""

# ruff: noqa: F401
# mypy: implicit-reexport

from vocabbridge.containers.json_file import parse_json
from vocabbridge.containers.pickles.records import Name, Record, call, instance
from vocabbridge.containers.pickles.views import (
    as_list,
    as_table,
    attributes,
    class_name,
    class_path,
    entries,
)
from vocabbridge.core import settings
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, id_table, relabelled
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.kit.format import (
    PICKLE_SUFFIXES,
    Format,
    Library,
    Live,
    Refusal,
    Writer,
    of_one,
    only,
    single_bundle,
)
from vocabbridge.vocabs.kit.id_tables import (
    IdTable,
    as_ids,
    counts_of,
    default_id,
    in_id_order,
    integer,
    later_wins,
    reconcile,
    required_pair,
    required_table,
    required_tokens,
    single_unknown_id,
    table_to_records,
    vectors_of,
)
from vocabbridge.vocabs.kit.oddities import duplicates
from vocabbridge.vocabs.kit.reading import NodeView, NoVocabularyError, ReadContext
from vocabbridge.vocabs.kit.records_to_json import json_data
from vocabbridge.vocabs.kit.rewriting import Replacement, assign
from vocabbridge.vocabs.kit.special_tokens import (
    reserved_tokens,
    unknown_token,
    with_guessed_roles,
    with_guesses,
    with_reserved,
    with_roles,
)
from vocabbridge.vocabs.kit.text_columns import lines_of
