"""Steps that need no library: whitespace, characters, patterns, case, stop words, n-grams."""

from __future__ import annotations

import re
import string
import unicodedata
from collections.abc import Callable, Sequence

from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.subwords import MARKINGS, Marking
from vocabbridge.core.wording import short_repr
from vocabbridge.tokenizing import oniguruma
from vocabbridge.tokenizing.pipeline import (
    FINAL_SIGMA,
    LOWERCASE,
    Pipeline,
    cutting,
    replacing,
)
from vocabbridge.tokenizing.steps import Split, Step, StepKind, split_each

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


def _export_basic_english(step: Step, pipeline: Pipeline) -> None:
    edits = (replacing(oniguruma.literal(old), new) for old, new in _BASIC_EDITS)
    pipeline.normalize(FINAL_SIGMA, LOWERCASE, *edits)
    pipeline.split_at_whitespace()


def _editing(edit: Callable[[str], str]) -> Split:
    return lambda parts: [*map(edit, parts)]


def _lower(step: Step, *_: object) -> Split:
    if step.get("ascii_only"):
        return _editing(lambda text: text.translate(_ASCII_LOWER))
    return _editing(str.lower)


def _export_lower(step: Step, pipeline: Pipeline) -> None:
    if step.get("ascii_only"):
        pipeline.normalizers += [replacing(c, c.lower()) for c in string.ascii_uppercase]
    elif pipeline.pre_tokenizers[-1:] == [_EACH_CHARACTER]:
        # A lone sigma is never final, and a dotted capital I gives one token of two characters.
        pipeline.pre_tokenizers[-1] = cutting(r"i\x{307}|[\s\S]", "Isolated")
        pipeline.normalizers.append(LOWERCASE)
    else:
        pipeline.normalizers += [FINAL_SIGMA, LOWERCASE]


def _export_characters(step: Step, pipeline: Pipeline) -> None:
    pipeline.pre_tokenizers.append(_EACH_CHARACTER)
    pipeline.rest["decoder"] = {"type": "Fuse"}


def compiled_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise ArgumentError(f"{short_repr(pattern)} is no regular expression: {error}.") from None


def _regex_from_spec(pattern: str) -> Step:
    return {"kind": REGEX.name, "pattern": compiled_pattern(pattern).pattern}


def _matches(step: Step, *_: object) -> Split:
    pattern = compiled_pattern(step["pattern"])
    if pattern.groups == step.get("group", 0):
        return split_each(lambda text: [*filter(None, pattern.findall(text))])
    return split_each(lambda text: [match[0] for match in pattern.finditer(text) if match[0]])


def _keeps_spaces(step: Step) -> bool:
    tokens = _matches(step)(["a b"])
    return len(tokens) > 1 and "".join(tokens) == "a b"


def _matches_joiner(step: Step) -> Callable[[str], str]:
    """Tokens that are not words, as in SMILES, get a space only where two would run together."""
    split = _matches(step)
    if _keeps_spaces(step) or any(split([word]) == [word] for word in ("word", "WORD")):
        return str

    def join(text: str) -> str:
        tokens = text.split(" ")
        pairs = zip(tokens, tokens[1:])
        return tokens[0] + "".join(b if split([a + b]) == [a, b] else f" {b}" for a, b in pairs)

    return join


def _translated(step: Step, pipeline: Pipeline) -> str | None:
    compiled_pattern(step["pattern"])
    try:
        return oniguruma.translated(step["pattern"], step.get("group", 0))
    except oniguruma.UntranslatableError as error:
        pipeline.needs_split_text(f"the pattern {short_repr(step['pattern'])}, which has {error},")
        return None


def _export_matches(step: Step, pipeline: Pipeline) -> None:
    if (pattern := _translated(step, pipeline)) is not None:
        pipeline.pre_tokenizers.append(cutting(pattern, invert=True))


def _delete_from_spec(pattern: str) -> Step:
    return {"kind": REPLACE.name, "pattern": compiled_pattern(pattern).pattern, "by": ""}


def _replace_from_spec(argument: str) -> Step:
    pattern, arrow, by = argument.rpartition("=>")
    if not (pattern and arrow):
        raise ArgumentError(f"{short_repr(f'replace:{argument}')} is written as {REPLACE.spec}.")
    step = {"kind": (SUBSTITUTE if "\\" in by else REPLACE).name, "pattern": pattern, "by": by}
    _substitute(step)
    return step


def _substitute(step: Step, *_: object) -> Split:
    """As `re.sub`: unlike in a `replace` step, the new text may refer to the pattern's groups."""
    substitute, by = compiled_pattern(step["pattern"]).sub, step["by"]
    try:
        substitute(by, "")
    except (re.error, IndexError) as error:
        raise ArgumentError(f"{short_repr(by)} cannot replace a match: {error}.") from None
    return lambda parts: [edited for text in parts if (edited := substitute(by, text))]


def _export_substitute(step: Step, pipeline: Pipeline) -> None:
    """tokenizer.json has no groups, but it can put text before and after a single character."""
    around = re.fullmatch(r"([^\\]*)\\(?:1|g<[01]>)([^\\]*)", step["by"])
    one = re.fullmatch(
        r"(\()?(\[\^?(?:[^]\\]|\\.)+\]|\\[^\w]|\\[dWw]|[^.^$|\\])(?(1)\))", step["pattern"]
    )
    if not (around and one):
        pipeline.needs_split_text(f"the replacement {short_repr(step['by'])}, which has groups,")
    elif (pattern := _translated({"pattern": one[2]}, pipeline)) is not None:
        # Two steps would each see the other's text, so a noncharacter stands for the first.
        pipeline.normalize(
            replacing(f"(?<={pattern})", "\ufdd0"),
            replacing("(?=[\\s\\S]\ufdd0)", around[1]),
            replacing("\ufdd0", around[2]),
        )


def _replace(step: Step, *_: object) -> Split:
    substitute, by = compiled_pattern(step["pattern"]).sub, step["by"].replace("\\", r"\\")
    return lambda parts: [edited for text in parts if (edited := substitute(by, text))]


def _export_replace(step: Step, pipeline: Pipeline) -> None:
    if (pattern := _translated(step, pipeline)) is not None:
        pipeline.normalize(replacing(pattern, step["by"]))


def _split(step: Step, *_: object) -> Split:
    separator = step["separator"] or None
    return split_each(lambda text: [*filter(None, text.split(separator))])


def _without_stop_words(step: Step, *_: object) -> Split:
    words = frozenset(map(str, step["words"]))
    return lambda tokens: [token for token in tokens if token not in words]


def _export_stop_words(step: Step, pipeline: Pipeline) -> None:
    words = oniguruma.any_of(map(str, step["words"]))
    pipeline.pre_tokenizers.append(cutting(rf"\A(?:{words})\z"))


def without_accents(text: str) -> str:
    """As BERT and PyTorch's tutorials strip them."""
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFD", text) if unicodedata.category(c) != "Mn")


def _accents_from_spec(option: str) -> Step:
    if option not in ("", "ascii"):
        raise ArgumentError(f"strip_accents has no option {short_repr(option)}, only ascii.")
    return {"kind": ACCENTS.name, "ascii_only" if option else "marks_only": True}


def _without_accents(step: Step, *_: object) -> Split:
    if step.get("marks_only"):
        return _editing(without_accents)

    # scikit-learn's two ways, which also respell such characters as ½.
    def strip(text: str) -> str:
        decomposed = unicodedata.normalize("NFKD", text)
        if step.get("ascii_only"):
            return decomposed.encode("ascii", "ignore").decode()
        return "".join(c for c in decomposed if not unicodedata.combining(c))

    return _editing(lambda text: text if text.isascii() else strip(text))


def _export_accents(step: Step, pipeline: Pipeline) -> None:
    if step.get("marks_only"):
        pipeline.normalize({"type": "NFD"}, replacing(r"\p{Mn}", ""))
        return
    if step.get("ascii_only"):
        dropped = r"[^\x{0}-\x{7f}]"
    else:  # No class names these, and all of them lie in the first two planes.
        marks = filter(unicodedata.combining, map(chr, range(0x20000)))
        dropped = f"[{oniguruma.literal(''.join(marks))}]"
    pipeline.normalize({"type": "NFKD"}, replacing(dropped, ""))


def _plain(split: Callable[[str], list[str]]) -> Callable[..., Split]:
    return lambda *_: split_each(split)


def _export_split(step: Step, pipeline: Pipeline) -> None:
    pipeline.pre_tokenizers.append(cutting(oniguruma.literal(step["separator"])))


def _runs(items: Sequence[str], sizes: Sequence[int], between: str) -> list[str]:
    return [
        between.join(items[start : start + size])
        for size in sizes
        for start in range(len(items) - size + 1)
    ]


def _runs_in_word(word: str, sizes: Sequence[int]) -> list[str]:
    """A word has a space on each side, and stands whole, once, for the sizes that it is within."""
    padded = f" {word} "
    shorter = [size for size in sizes if size < len(padded)]
    whole = [padded] if len(shorter) < len(sizes) else []
    return _runs(padded, shorter, "") + whole


def _ngrams(step: Step, *_: object) -> Split:
    """Runs of words or of characters, in the order that scikit-learn gives them."""
    sizes = [size for size in step["sizes"] if type(size) is int and size > 0]
    if step.get("of") == "characters":
        return split_each(lambda text: _runs(text, sizes, ""))
    if step.get("of") == "characters of words":
        return split_each(lambda word: _runs_in_word(word, sizes))
    return lambda words: _runs(words, sizes, " ")


def _export_ngrams(step: Step, pipeline: Pipeline) -> None:
    pipeline.differs(
        "tokenizer.json cannot make n-grams, which overlap, so text never gets their ids. Look"
        " them up with token_to_id, or use encode_text."
    )


WHITESPACE = StepKind(
    "whitespace",
    _plain(str.split),
    lambda step, pipeline: pipeline.split_at_whitespace(),
    spec="whitespace",
    is_by_word=True,
)
CHARACTERS = StepKind(
    "characters",
    _plain(list),
    _export_characters,
    spec="characters",
    marking=lambda step: Marking("characters", ""),
)
BASIC_ENGLISH = StepKind(
    "basic_english", _plain(basic_english), _export_basic_english, spec="basic_english"
)
REGEX = StepKind(
    "regex",
    _matches,
    _export_matches,
    {"pattern": str},
    spec="regex:PATTERN",
    from_spec=_regex_from_spec,
    marking=lambda step: Marking("characters", "") if _keeps_spaces(step) else MARKINGS["none"],
    joiner=_matches_joiner,
)
SPLIT = StepKind("split", _split, _export_split, {"separator": str})
REPLACE = StepKind(
    "replace",
    _replace,
    _export_replace,
    {"pattern": str, "by": str},
    spec="replace:PATTERN=>TEXT",
    from_spec=_replace_from_spec,
    only_edits=True,
)
# Only a SPEC: it is stored as a `replace` step.
DELETE = REPLACE._replace(name="delete", spec="delete:PATTERN", from_spec=_delete_from_spec)
SUBSTITUTE = StepKind("substitute", _substitute, _export_substitute, REPLACE.keys, only_edits=True)
LOWER = StepKind("lower", _lower, _export_lower, spec="lower", is_by_word=True, only_edits=True)
ACCENTS = StepKind(
    "strip_accents",
    _without_accents,
    _export_accents,
    spec="strip_accents[:ascii]",
    from_spec=_accents_from_spec,
    only_edits=True,
)
STOP_WORDS = StepKind("stop_words", _without_stop_words, _export_stop_words, {"words": list})
NGRAMS = StepKind("ngrams", _ngrams, _export_ngrams, {"sizes": list})
