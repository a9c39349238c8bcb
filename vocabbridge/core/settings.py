"""Every setting that a vocabulary or a bundle can have, and the read-only form that holds them.

A vocabulary stores its settings as JSON data under these keys, and users may add keys of their own.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeVar

from vocabbridge.core.errors import ArgumentError

if TYPE_CHECKING:
    from vocabbridge.core.bundle import Bundle
    from vocabbridge.core.vocab import Vocab

K = TypeVar("K")
V = TypeVar("V")
# A longer text in a tokenizer's step is a model.
_LONG_TEXT = 1000


class Setting(NamedTuple):
    key: str
    # What holds where it is not stated, so that leaving this value out loses nothing.
    default: Any = None
    # Whether the same text gets other ids if it is ignored.
    changes_ids: bool = False
    # Whether its value is a number of ids, counted from 0, and so depends on their order.
    counts_ids: bool = False

    def of(self, owner: Vocab | Bundle) -> Any:
        return self.among(owner.settings)

    def among(self, settings: Mapping[str, Any]) -> Any:
        value = settings.get(self.key)
        return self.default if value in (None, [], {}) else value


# How text becomes tokens
LOWER = Setting("lower", False, changes_ids=True)
TOKENIZER = Setting("tokenizer", "whitespace", changes_ids=True)
TOKENIZER_LANGUAGE = Setting("tokenizer_language", "en", changes_ids=True)
SEQUENTIAL = Setting("sequential", True, changes_ids=True)
STOP_WORDS = Setting("stop_words", changes_ids=True)
PREPROCESSING = Setting("preprocessing", changes_ids=True)
POSTPROCESSING = Setting("postprocessing", changes_ids=True)
NESTED = Setting("nested", changes_ids=True)
VERBATIM_TOKENS = Setting("verbatim_tokens", changes_ids=True)
FILTERS = Setting("filters", "", changes_ids=True)
SPLIT = Setting("split", changes_ids=True)
ANALYZER = Setting("analyzer", changes_ids=True)
TOKEN_PATTERN = Setting("token_pattern", changes_ids=True)
NGRAM_RANGE = Setting("ngram_range", changes_ids=True)
STRIP_ACCENTS = Setting("strip_accents", changes_ids=True)
PREPROCESSOR = Setting("preprocessor", changes_ids=True)
# The whole tokenizer, where the settings above do not say it all. See `tokenizing/steps.py`.
SPLITTING = Setting("splitting", changes_ids=True)
# How subwords are marked
SENTENCEPIECE = Setting("sentencepiece", False, changes_ids=True)
WORDPIECE_PREFIX = Setting("wordpiece_prefix", changes_ids=True)
BPE_SEPARATOR = Setting("bpe_separator", changes_ids=True)
# How much of the table a lookup reaches
NUM_WORDS = Setting("num_words", changes_ids=True, counts_ids=True)
FREQUENT_SIZE = Setting("frequent_size", counts_ids=True)
RESERVED = Setting("reserved")
# How sentences become a batch
FIX_LENGTH = Setting("fix_length")
PAD_FIRST = Setting("pad_first", False)
TRUNCATE_FIRST = Setting("truncate_first", False)
BATCH_FIRST = Setting("batch_first", False)
INCLUDE_LENGTHS = Setting("include_lengths", False)
IS_TARGET = Setting("is_target", False)
DTYPE = Setting("dtype", "int64")
# A bundle's, from OpenNMT-py
DATA_TASK = Setting("data_task", "seq2seq")
DECODER_START_TOKEN = Setting("decoder_start_token", changes_ids=True)
FEATURES = Setting("features")
TRUNCATE = Setting("truncate")
COPY_ATTENTION = Setting("copy_attention", False)
WORD_ALIGNMENT = Setting("word_alignment", False)

DECLARED = {value.key: value for value in list(globals().values()) if isinstance(value, Setting)}


def named(key: str) -> Setting:
    """A user's own key has no default, so any value of it tells something."""
    return DECLARED.get(key) or Setting(key)


def lost(stated: Mapping[str, Any], kept: Mapping[str, Any]) -> list[Setting]:
    """The stated settings that have another value among the kept ones."""
    return [s for s in map(named, stated) if s.among(stated) != s.among(kept)]


def in_force(settings: Mapping[str, Any]) -> list[Setting]:
    """Those that are not at their default."""
    return lost(settings, {})


def carried_over(old: Vocab, new: Vocab) -> dict[str, Any]:
    """For a table that takes another's place: its own settings, and the old one's for the rest."""
    settings = dict(old.settings)
    for key, value in settings.items():
        if named(key).counts_ids and type(value) is int:
            settings[key] = len(new) if value >= len(old) else min(value, len(new))
    return {**settings, **new.settings}


def recounted(old: Vocab, new: Vocab) -> list[str]:
    """The keys of inherited counts of ids that take in other words in the new table."""
    return [
        key
        for key, value in old.settings.items()
        if named(key).counts_ids and type(value) is int and key not in new.settings
        if value < len(old) and set(old.tokens[:value]) != set(new.tokens[:value])
    ]


class FrozenDict(dict[K, V]):
    """A dict that refuses changes. Unlike a mapping proxy, it pickles and goes into JSON."""

    __slots__ = ()

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("this mapping is read-only; change a copy made with dict(...)")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


def settings_to_json(settings: Mapping[str, Any] | None) -> str:
    """Text proves that they are JSON data, and cannot be changed."""
    try:
        return json.dumps(dict(settings or {}), allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise ArgumentError(f"settings must be JSON data: {error}.") from None


class FrozenSettings(NamedTuple):
    """A vocabulary's settings, which are cheap to hand out."""

    text: str
    # A tokenizer's model can take megabytes, so it is shared and not parsed at each look. Each is
    # the position of a step, a key, and the value.
    models: tuple[tuple[int, str, str], ...]

    @classmethod
    def of(cls, settings: Mapping[str, Any] | None) -> FrozenSettings:
        settings = dict(settings or {})
        models = tuple(
            (position, key, value)
            for position, step in enumerate(_steps(settings))
            for key, value in step.items()
            if type(key) is str and type(value) is str and len(value) > _LONG_TEXT
        )
        if models:
            steps = list(map(dict, _steps(settings)))
            for position, key, _ in models:
                steps[position][key] = None
            settings[SPLITTING.key] = {**settings[SPLITTING.key], "steps": steps}
        return cls(settings_to_json(settings), models)

    def thawed(self) -> Mapping[str, Any]:
        settings = json.loads(self.text)
        for position, key, value in self.models:
            settings[SPLITTING.key]["steps"][position][key] = value
        return FrozenDict(settings)


def abridged(settings: Mapping[str, Any]) -> dict[str, Any]:
    """For a report: each of a tokenizer's models is replaced by its size and hash."""
    import hashlib

    frozen = FrozenSettings.of(settings)
    models = []
    for position, key, value in frozen.models:
        digest = hashlib.sha256(value.encode(errors="replace")).hexdigest()
        models.append((position, key, f"{len(value):,} characters, SHA-256 {digest[:16]}"))
    return dict(FrozenSettings(frozen.text, tuple(models)).thawed())


def _steps(settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    tokenizer = settings.get(SPLITTING.key)
    steps = tokenizer.get("steps") if isinstance(tokenizer, dict) else None
    is_sound = isinstance(steps, list) and all(isinstance(step, dict) for step in steps)
    return list(steps or ()) if is_sound else []
