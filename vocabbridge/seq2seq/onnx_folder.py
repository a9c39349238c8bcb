"""What an `onnx` folder holds. Running a model imports this, and not the code of its graphs."""

from __future__ import annotations

import json
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, get_args, get_origin, get_type_hints

from vocabbridge.containers.document import Document
from vocabbridge.containers.opening import open_span, read_document, refuse_mistaken
from vocabbridge.core.bundle import Bundle, change_each
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.extras import import_extra
from vocabbridge.core.notes import Note
from vocabbridge.core.span import Span
from vocabbridge.core.vocab import Vocab, marking_in_use, replace
from vocabbridge.seq2seq import advice
from vocabbridge.seq2seq.model import POSITIONS, SEARCHES, Model, SearchRules
from vocabbridge.tokenizing.steps import stored_steps, stored_tokenizer
from vocabbridge.vocabs.load import read_bundle

if TYPE_CHECKING:
    from vocabbridge.tokenizing.specs import Specs

CONFIG, VOCABS, README = "config.json", "vocab.json", "README.md"
GRAPHS = ("encoder.onnx", "decoder.onnx")
DATA_FILES = ("encoder.onnx", "encoder.data", "decoder.onnx", "decoder.data")
FORMAT, VERSION = "vocabbridge-onnx", 2

_HEAD_BYTES = 100
_AGAIN = "copy the folder again, or migrate the checkpoint again."


class Config(NamedTuple):
    """What a search needs to know beside the graphs and the vocabularies.

    A folder of version 1 lacks the entries that have defaults.
    """

    # A key of SEARCHES.
    search: str
    # The defaults of the decoding options.
    decoding: dict[str, Any]
    # The vocabularies of the columns of the encoder's `source`.
    source_vocabs: list[str]
    # The words after this many are cut off; 0 for none.
    source_cut: int
    start_id: int
    end_id: int
    # OpenNMT-py tells an RNN decoder no step as it translates, so each word gets position 0.
    searches_at_position_0: bool
    # Each as [code, message, level].
    notes: list[list[str]]
    # The ids that follow each source.
    source_ending: list[int] = []  # noqa: RUF012
    # The ids that a search never chooses.
    banned_ids: list[int] = []  # noqa: RUF012
    source_positions: int = POSITIONS
    target_positions: int = POSITIONS
    # Whether a wider beam would not give the old output.
    is_greedy_only: bool = False

    @property
    def rules(self) -> SearchRules:
        return SEARCHES[self.search]


def config_of(model: Model) -> Config:
    rules, end, padding = model.search_rules, model.specials["eos"], model.specials["pad"]
    return Config(
        search=model.search,
        decoding=rules.defaults,
        source_vocabs=["src", *model.feature_names],
        source_cut=model.source_cut,
        start_id=model.special_id("tgt", model.start_token),
        end_id=model.special_id("tgt", end),
        searches_at_position_0=model.architecture.decoder_type == "rnn",
        notes=[[note.code, note.message, note.level] for note in notes_on_running(model)],
        source_ending=[model.special_id("src", end)] if model.ends_source else [],
        banned_ids=[model.special_id("tgt", padding)] if rules.family == "fairseq" else [],
        source_positions=model.source_positions,
        target_positions=model.target_positions,
        is_greedy_only=model.architecture.attends_over_batch,
    )


def notes_on_running(model: Model) -> list[Note]:
    return [*model.graph_notes(), *advice.about_transforms(model, applied=advice.AFFIXES)]


def vocabs_of(model: Model) -> Bundle:
    """With the tokenizer that training recorded, and without the counts and vectors."""
    vocabs = model.vocabs
    bare = change_each(vocabs, lambda _, vocab: replace(vocab, counts=None, vectors=None))
    return model.with_recorded_tokenizers(
        Bundle(bare, format=vocabs.format, settings=vocabs.settings)
    )


def write_config(config: Config, vocabs: Bundle, folder: Path) -> None:
    """Call this last, since it records the other files."""
    stored = {
        "format": FORMAT,
        "version": VERSION,
        **config._asdict(),
        "files": {name: _size_and_checksum(open_span(folder / name)) for name in DATA_FILES},
        "fingerprints": _fingerprints(vocabs),
    }
    (folder / CONFIG).write_text(json.dumps(stored, indent=2) + "\n", "utf-8")


def read_folder(folder: Document) -> tuple[Config, Bundle]:
    """The search and the vocabularies of a folder whose files are whole and belong together."""
    files = folder.root
    stored = files.json(CONFIG)
    if not is_ours(stored):
        raise VocabError(
            "it is not a folder that 'migrate --to onnx' wrote.",
            "give such a folder, or the checkpoint.",
        )
    if stored.get("version") not in range(1, VERSION + 1):
        raise VocabError("a later release of vocabbridge wrote it.", "upgrade vocabbridge.")
    config = _checked_config(stored)
    for name in (*DATA_FILES, VOCABS):
        if name not in files:
            raise VocabError(f"it has no {name}.", _AGAIN)
        with prefix_errors(name):
            # Such as a Git LFS pointer. A tiny model's data file is rightly empty.
            refuse_mistaken(files.span(name).head(_HEAD_BYTES) or b"\0")
    with prefix_errors(VOCABS):
        vocabs = read_bundle(read_document(files.span(VOCABS)))
    if stored["version"] > 1:
        recorded = stored.get("files")
        for name in DATA_FILES:
            if not isinstance(recorded, dict) or recorded.get(name) != _size_and_checksum(
                files.span(name)
            ):
                fact = f"its {name} is damaged, or is another model's: {CONFIG} records another"
                raise VocabError(f"{fact} size or checksum.", _AGAIN)
        if stored.get("fingerprints") != _fingerprints(vocabs):
            raise VocabError(f"its {VOCABS} has other tokens than the model was given.", _AGAIN)
    if not _fits(config, vocabs):
        raise not_one_model()
    return config, vocabs


def is_ours(stored_config: object) -> bool:
    return isinstance(stored_config, dict) and stored_config.get("format") == FORMAT


def not_one_model() -> VocabError:
    return VocabError("its files are not those of one model.", _AGAIN)


def _size_and_checksum(span: Span) -> dict[str, int]:
    checksum = 0
    for chunk in span.chunks():
        checksum = zlib.crc32(chunk, checksum)
    return {"size": span.size, "crc32": checksum}


def _fingerprints(vocabs: Bundle) -> dict[str, str]:
    return {name: vocab.fingerprint for name, vocab in vocabs.items()}


def _checked_config(stored: dict[str, Any]) -> Config:
    values = {**Config._field_defaults, **stored}
    for name, kind in get_type_hints(Config).items():
        if not _has_type(values.get(name), kind):
            raise VocabError(f"its {CONFIG} has no usable {name!r}.", _AGAIN)
    config = Config(*(values[name] for name in Config._fields))
    if (
        config.search not in SEARCHES
        or config.source_cut < 0
        or config.source_vocabs[:1] != ["src"]
        or min(config.source_positions, config.target_positions) < 2
        or any(len(note) != 3 or note[2] not in ("info", "warning") for note in config.notes)
    ):
        raise VocabError(f"its {CONFIG} is damaged.", _AGAIN)
    return config


def _has_type(value: Any, kind: Any) -> bool:
    if get_origin(kind) is list:
        return type(value) is list and all(_has_type(item, *get_args(kind)) for item in value)
    return type(value) is (get_origin(kind) or kind)


def _fits(config: Config, vocabs: Bundle) -> bool:
    ids = {"src": config.source_ending, "tgt": [config.start_id, config.end_id, *config.banned_ids]}
    return all(name in vocabs for name in (*config.source_vocabs, "tgt")) and all(
        0 <= index < len(vocabs[side]) for side in ids for index in ids[side]
    )


def with_tokenizers(
    vocabs: Bundle, tokenizer: Specs | None, target_tokenizer: Specs | None, notes: list[Note]
) -> Bundle:
    """The target's tokenizer defaults to the source's. A poor fit is refused."""
    if tokenizer is None and target_tokenizer is None:
        return vocabs
    from vocabbridge.tokenizing.specs import with_specs

    sides = dict(vocabs)
    given = {"src": tokenizer, "tgt": tokenizer if target_tokenizer is None else target_tokenizer}
    for side, specs in given.items():
        if specs is not None:
            found: list[Note] = []
            sides[side] = with_specs(vocabs[side], specs, found, name=side)
            notes += [note._replace(vocab=side) for note in found]
    return Bundle(sides, settings=vocabs.settings)


def has_tokenizer(vocab: Vocab) -> bool:
    """Without one, text comes and goes as tokens with spaces between, as in the old program."""
    steps = stored_steps(vocab)
    # OpenNMT-py too applies a transform of the training only when it is asked to.
    is_of_training = any("spaces_only" in step or step.get("kind") == "missing" for step in steps)
    if is_of_training and stored_tokenizer(vocab).get("implied"):
        return False
    return not {step.get("kind") for step in steps} <= {"whitespace", "lower", "affix", "missing"}


def about_split_input(source: Vocab) -> list[Note]:
    mark = None if has_tokenizer(source) else marking_in_use(source).mark
    message = (
        f"the input must be split into subwords ({mark}) already, as for the old program. To give "
        "raw text, name the subword model with --tokenizer."
    )
    return [Note("subwords", message, "info")] if mark else []


def import_onnx(package: str) -> Any:
    """`onnx` or `onnxruntime`. Who lacks one usually lacks both."""
    return import_extra(package, "onnx onnxruntime")
