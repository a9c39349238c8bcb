"""The steps that need no library: whitespace, characters, patterns, case and stop words."""

from __future__ import annotations

import re
import string
import unicodedata
from collections.abc import Callable

from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.subwords import Marking
from vocabbridge.core.wording import short_repr
from vocabbridge.tokenizing import oniguruma
from vocabbridge.tokenizing.kind import Kind, Split, Step, each
from vocabbridge.tokenizing.pipeline import (
    FINAL_SIGMA,
    LOWERCASE,
    Pipeline,
    cutting,
    replacing,
)

_MARKS = "'.,()!?"
_BASIC_EDITS = (
    ('"', ""),
    ("<br />", " "),
    (";", " "),
    (":", " "),
    *((m, f" {m} ") for m in _MARKS),
)
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_EACH_CHARACTER = cutting(r"[\s\S]", "Isolated")


def basic_english(text: str) -> list[str]:
    """torchtext's tokenizer of that name."""
    text = text.lower()
    for old, new in _BASIC_EDITS:
        text = text.replace(old, new)
    return text.split()


def _describe_basic_english(step: Step, pipeline: Pipeline) -> None:
    edits = (replacing(oniguruma.literal(old), new) for old, new in _BASIC_EDITS)
    pipeline.normalize(FINAL_SIGMA, LOWERCASE, *edits)
    pipeline.split_at_whitespace()


def _editing(edit: Callable[[str], str]) -> Split:
    return lambda parts: [*map(edit, parts)]


def _lower(step: Step, *_: object) -> Split:
    if step.get("ascii_only"):
        return _editing(lambda text: text.translate(_ASCII_LOWER))
    return _editing(str.lower)


def _describe_lower(step: Step, pipeline: Pipeline) -> None:
    if step.get("ascii_only"):
        pipeline.normalizers += [replacing(c, c.lower()) for c in string.ascii_uppercase]
    elif pipeline.pre_tokenizers[-1:] == [_EACH_CHARACTER]:
        # A lone sigma is never final, and a dotted capital I gives one token of two characters.
        pipeline.pre_tokenizers[-1] = cutting(r"i\x{307}|[\s\S]", "Isolated")
        pipeline.normalizers.append(LOWERCASE)
    else:
        pipeline.normalizers += [FINAL_SIGMA, LOWERCASE]


def _describe_characters(step: Step, pipeline: Pipeline) -> None:
    pipeline.pre_tokenizers.append(_EACH_CHARACTER)
    pipeline.rest["decoder"] = {"type": "Fuse"}


def compiled_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise ArgumentError(f"{short_repr(pattern)} is no regular expression: {error}.") from None


def _matches(step: Step, *_: object) -> Split:
    pattern = compiled_pattern(step["pattern"])
    if pattern.groups == step.get("group", 0):
        return each(lambda text: [*filter(None, pattern.findall(text))])
    return each(lambda text: [match[0] for match in pattern.finditer(text) if match[0]])


def _translated(step: Step, pipeline: Pipeline) -> str | None:
    compiled_pattern(step["pattern"])
    try:
        return oniguruma.translated(step["pattern"], step.get("group", 0))
    except oniguruma.UntranslatableError as error:
        pipeline.needs_split_text(f"the pattern {short_repr(step['pattern'])}, which has {error},")
        return None


def _describe_matches(step: Step, pipeline: Pipeline) -> None:
    if (pattern := _translated(step, pipeline)) is not None:
        pipeline.pre_tokenizers.append(cutting(pattern, invert=True))


def _replace(step: Step, *_: object) -> Split:
    substitute, by = compiled_pattern(step["pattern"]).sub, step["by"].replace("\\", r"\\")
    return _editing(lambda text: substitute(by, text))


def _describe_replace(step: Step, pipeline: Pipeline) -> None:
    if (pattern := _translated(step, pipeline)) is not None:
        pipeline.normalize(replacing(pattern, step["by"]))


def _split(step: Step, *_: object) -> Split:
    separator = step["separator"] or None
    return each(lambda text: [*filter(None, text.split(separator))])


def _without_stop_words(step: Step, *_: object) -> Split:
    words = frozenset(map(str, step["words"]))
    return lambda tokens: [token for token in tokens if token not in words]


def _describe_stop_words(step: Step, pipeline: Pipeline) -> None:
    words = oniguruma.any_of(map(str, step["words"]))
    pipeline.pre_tokenizers.append(cutting(rf"\A(?:{words})\z"))


def _without_accents(step: Step, *_: object) -> Split:
    def strip(text: str) -> str:
        decomposed = unicodedata.normalize("NFKD", text)
        if step.get("ascii_only"):
            return decomposed.encode("ascii", "ignore").decode()
        return "".join(c for c in decomposed if not unicodedata.combining(c))

    return _editing(lambda text: text if text.isascii() else strip(text))


def _describe_accents(step: Step, pipeline: Pipeline) -> None:
    if step.get("ascii_only"):
        dropped = r"[^\x{0}-\x{7f}]"
    else:  # No class names these, and all of them lie in the first two planes.
        marks = filter(unicodedata.combining, map(chr, range(0x20000)))
        dropped = f"[{oniguruma.literal(''.join(marks))}]"
    pipeline.normalize({"type": "NFKD"}, replacing(dropped, ""))


def _plain(split: Callable[[str], list[str]]) -> Callable[..., Split]:
    return lambda *_: each(split)


def _describe_split(step: Step, pipeline: Pipeline) -> None:
    pipeline.pre_tokenizers.append(cutting(oniguruma.literal(step["separator"])))


WHITESPACE = Kind(
    "whitespace",
    _plain(str.split),
    lambda step, pipeline: pipeline.split_at_whitespace(),
    spec="whitespace",
    is_by_word=True,
)
CHARACTERS = Kind(
    "characters",
    _plain(list),
    _describe_characters,
    spec="characters",
    marking=lambda step: Marking("characters", ""),
)
BASIC_ENGLISH = Kind(
    "basic_english", _plain(basic_english), _describe_basic_english, spec="basic_english"
)
REGEX = Kind("regex", _matches, _describe_matches, {"pattern": str}, spec="regex:PATTERN")
SPLIT = Kind("split", _split, _describe_split, {"separator": str})
REPLACE = Kind("replace", _replace, _describe_replace, {"pattern": str, "by": str})
LOWER = Kind("lower", _lower, _describe_lower, is_by_word=True)
ACCENTS = Kind("strip_accents", _without_accents, _describe_accents)
STOP_WORDS = Kind("stop_words", _without_stop_words, _describe_stop_words, {"words": list})
