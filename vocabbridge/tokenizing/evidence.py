"""Finds the tokenizer of a vocabulary whose file names none, from its tokens.

A tokenizer leaves its own tokens whole, and some leave marks that no other does. `_rows` has that
evidence for each. A line is answered only if every tokenizer that fits gives it the same ids, and
no word in it may be one that the owner's own code had deleted or changed.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import filterfalse, product
from typing import Any, NamedTuple

from vocabbridge.core import settings
from vocabbridge.core.errors import VocabError
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.notes import Note
from vocabbridge.core.shell import shell_line
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import printable, short_repr
from vocabbridge.tokenizing.from_settings import ENGLISH_STOP_WORDS
from vocabbridge.tokenizing.steps import Split, Step
from vocabbridge.tokenizing.table import named_step, splitter_for
from vocabbridge.tokenizing.words import without_accents

# This many of the first tokens are read, and as many from the rest, which may be in any order.
_SAMPLE = 3000
# With fewer words, a token's absence shows nothing.
_SOME_WORDS = 100
# With this many, hyphens, numbers and the usual punctuation are sure to have occurred.
_MANY_WORDS = 2000
_LEAST_CHARACTERS = 20
_MOST_SUGGESTIONS = 4
# Earlier combining marks are accents, which some tokenizers split off.
_FIRST_VOWEL_SIGN = "\u0590"

_COMMON_WORDS = {
    "en": "the with was that are",
    "de": "und einem nicht mit auf",
    "fr": "les une dans pour avec",
    "es": "los una por pero muy",
    "it": "che della sono gli anche",
    "pt": "não uma com muito também",
    "nl": "het een niet zijn voor",
    "sv": "och att inte är för",
    "da": "ikke af hvad nogle meget",
    "pl": "się nie jest że przez",
    "cs": "jsem že jako není které",
    "ro": "și este care pentru sunt",
    "fi": "että ei oli mutta hän",
    "tr": "bir için çok ile daha",
    "id": "yang dengan tidak untuk dari",
    "ru": "что это как был его",
}
_ENGLISH_CONTENT_WORDS = ("time", "people", "good", "new", "day", "like", "man", "said", "get")
_SPECIAL = lazy_pattern(r"<\S+>|\[\w+\]|_+[A-Za-z]+_+|@@\w+@@|")
_SPECIAL_NAMES = ("pad", "unk", "oov", "bos", "sos", "eos", "start", "end", "blank")
_PLACEHOLDER = lazy_pattern(r"[A-Z_][A-Z_0-9]{2,}")
# Scripts whose words a dictionary or a model finds: Thai to Myanmar, Khmer, and those of CJK.
_SEGMENTED = lazy_pattern("[\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")
# spaCy or NLTK splits these although they have no punctuation.
_RUN_TOGETHER = lazy_pattern(
    r"(?i)\d\w*\D|cannot|gonna|gotta|wanna|gimme|lemme|yall"
    r"|(i|you|s?he|it|we|they|wh(o|at|en|ere|y)|how|th(ere|at|is|ese|ose))(ma?|d|ll|re|s|)(ve)?"
    r"|(ca|do|does|did|ha(d|s|ve)|must|need|sha|wo|ai|are|is|was|were|might|\w+ould)(nt)?(ve)?"
)
_MOSES_MARK = lazy_pattern(r"(?<!\S)(&apos;\w*|&quot;|@-@|'([stmd]|re|ve|ll)|\w('|&apos;))(?!\S)")
_RAW_PUNCTUATION = lazy_pattern(r"\w([,!?](?!\S)|\.\s*$)")
# These match a whole token, in a text that has one token on each line.
_ATTACHED = r".*\w[,!?]"
_JOINED = r'[("]\w.*|.*\w[,!?)";:]'
_WITH_FULL_STOP = r"\w*[a-z]{4}\."
_HYPHENATED = r"[^\W\d]+(-[^\W\d]+)+"
_MIXED = r".*(\w[^\w\n]|[^\w\n]\w).*"
# Words with an apostrophe in them, and what is left of those once it is apart.
_APOSTROPHES = {
    "en": (r"\w+(n't|'s|'m|'ll|'re|'ve)", ("s", "t")),
    **dict.fromkeys(["fr", "it"], (r"[ldcn]'\w+", ("l", "d"))),
}
_CLITICS = ("n't", "'s", "'t", "l'")
_NEGATIONS = ("n't", "'t", "&apos;t")
_NEGATED_VERBS = ("don", "didn", "doesn", "isn", "wasn")
_FRENCH_ENDINGS = ("-vous", "-il", "-ce")
_ESCAPES = ("&apos;s", "&apos;", "&quot;")
_SPACES = (" ", "  ", "\n ", "\n\n")
# Stanford's tokenizer and fastai's, which have no row.
_CASE_MARKS = ("xxmaj", "xxup", "t_up")
_OTHER_MARKS = ("-lrb-", "-LRB-", *_CASE_MARKS)


class Tokens:
    """The facts about a vocabulary's tokens that the evidence is made of."""

    def __init__(self, vocab: Vocab, table: Mapping[Any, int]) -> None:
        self.table = table
        specials = {*vocab.specials.values(), *_SPECIAL_NAMES, *map(str.upper, _SPECIAL_NAMES)}
        listed = list(table)
        listed[_SAMPLE:] = listed[_SAMPLE :: len(listed) // _SAMPLE or 1]
        listed = [token for token in listed if type(token) is str]
        # Most tokens are plain words in lower case, and `inspect` has no time to look at each.
        unusual = [t for t in listed if not (t.isalpha() and t.islower())]
        specials.update(t for t in unusual if not t.isalnum() and _SPECIAL.fullmatch(t))
        # A few words in capitals, such as SOS or NUM, stand for something and are no text.
        capitals = [token for token in unusual if token != token.lower() and token not in specials]
        placeholders = set(filter(_PLACEHOLDER.fullmatch, capitals))
        if len(placeholders) <= 12 and len(listed) - len(specials & table.keys()) > 25:
            specials |= placeholders
        self.sample, self.capitals, unusual = (
            list(filterfalse(specials.__contains__, part)) for part in (listed, capitals, unusual)
        )
        self.words = len(self.sample) - sum(not t[0].isalpha() or t[-1].isdigit() for t in unusual)
        self.single = list(map(len, self.sample)).count(1)
        self._odd = "\n".join(t[:40] for t in unusual if not t.isalnum() and "\n" not in t)

    def among(self, *tokens: str) -> list[str]:
        return [token for token in tokens if token in self.table]

    def has(self, *tokens: str) -> bool:
        """Whether it has any of them."""
        return bool(self.among(*tokens))

    def marks(self, *tokens: str) -> str:
        found = self.among(*tokens)[:3]
        return f"it has {', '.join(map(repr, found))}" if found else ""

    def count(self, pattern: str) -> int:
        """How many tokens of the sample have punctuation and match."""
        return len(re.findall(f"(?m)^(?:{pattern})$", self._odd))

    def exceeds(self, pattern: str, share: float) -> bool:
        return self.count(pattern) > share * len(self.sample)

    def count_early(self, *words: str) -> int:
        """How many come first, as common words do in an order by count or by first use."""
        is_telling = self.words >= _MANY_WORDS // 2
        return len(set(self.sample[:200]).intersection(words)) if is_telling else 0

    @cached_property
    def language(self) -> str | None:
        first = set(self.sample[:300])
        scores = {
            code: (len(first.intersection(words.split())), len(self.among(*words.split())))
            for code, words in _COMMON_WORDS.items()
        }
        best = max(scores, key=scores.__getitem__)
        if self.count_early(*_ENGLISH_CONTENT_WORDS) > 2:  # It may have lost its stop words.
            return "en"
        return best if scores[best][1] > 1 else None

    @cached_property
    def are_characters(self) -> bool:
        is_enough = self.single >= _LEAST_CHARACTERS or " " in self.table
        return is_enough and self.single >= 0.99 * len(self.sample)

    @cached_property
    def are_segmented(self) -> bool:
        # The pattern is slow to compile, and no script of Europe needs it.
        others = [t for t in filterfalse(str.isascii, self.sample) if t[0] >= "\u0e00"]
        least = self.words / 20
        return len(others) > least and sum(1 for _ in filter(_SEGMENTED.search, others)) > least

    @cached_property
    def lower_casings(self) -> tuple[bool, ...]:
        """Whether the text was lower-cased: one answer if the tokens show it, and else both."""
        lower = sum(map(str.islower, self.sample))
        if len(self.capitals) > lower // 200 or not lower:
            return (False,)
        enough = _LEAST_CHARACTERS if self.are_characters else _SOME_WORDS
        is_shown = lower >= enough and not self.has(*_CASE_MARKS)
        return (True,) if is_shown and len(self.capitals) <= self.words // 2000 else (False, True)


class Row(NamedTuple):
    """What a vocabulary's tokens say of one tokenizer."""

    spec: str
    is_ruled_out: bool
    # What it leaves behind and others do not, if the tokens have that.
    marks: str = ""
    needs_library: bool = False
    is_rare: bool = False


def _rows(tokens: Tokens) -> Iterator[Row]:
    """The likelier come first. A share allows for odd tokens that a tokenizer leaves by chance."""
    has, exceeds, language = tokens.has, tokens.exceeds, tokens.language
    is_large, is_lower = tokens.words >= _MANY_WORDS, True in tokens.lower_casings
    has_hyphenated = exceeds(_HYPHENATED, 0.0005)
    splits_hyphens = is_large and has("-", "@-@") and not has_hyphenated
    # An apostrophe stays in its word, or on a clitic such as 's and l', or stands apart.
    contracted, stems = _APOSTROPHES.get(language or "", ("(?!)", ()))
    is_whole = exceeds(contracted, 0.004) or (has("don't", "didn't") and not has(*_NEGATIONS))
    is_apart = has("'") and has(*stems) and not (is_whole or has(*_CLITICS))
    is_joined = exceeds(_JOINED, 0.01) or exceeds(_WITH_FULL_STOP, 0.015)
    has_backticks = has("``") and not has('"')
    # Text from the web has a few of Moses's escapes too.
    escapes = has("&apos;t", "&apos;s") or (has(*_ESCAPES) and not (is_whole or is_apart))

    is_raw = exceeds(_ATTACHED, 0.015 if has(",") else 0.005)
    may_be_raw = is_raw or (not has(",") and exceeds(_WITH_FULL_STOP, 0.003))
    yield Row(
        "whitespace",
        is_ruled_out=tokens.words >= _SOME_WORDS and not may_be_raw,
        marks="words have punctuation attached" if is_raw else "",
    )

    lacks_deleted = is_large and (has("(") or has_hyphenated) and not has('"', ":", ";")
    yield Row(
        "basic_english",
        is_ruled_out=not is_lower
        or has('"', ":", ";", " ", *_CLITICS)
        or exceeds(r""".*([":;]|.[.,'()!?]|[.,'()!?].).*""", 0.0005),
        marks="no capitals, and punctuation is apart"
        if has(".") and (is_apart or lacks_deleted)
        else "",
    )

    no_spacy = is_joined or is_apart or has_backticks or escapes
    no_spacy = no_spacy or (has("'t") and not has("n't", " ") and language == "en")
    no_spacy = no_spacy or tokens.are_segmented
    spacy_marks = tokens.marks("n't", "'s", "n’t", "’s", "l'", *_SPACES)
    if language != "en":
        yield Row(f"spacy:{language or 'xx'}", no_spacy or is_whole, spacy_marks, True)
    # Many programs gave other languages to the English rules, which alone split at every hyphen.
    is_not_english = exceeds(_HYPHENATED, 0.002) or has("l'") or (is_whole and language == "en")
    yield Row("spacy:en", no_spacy or is_not_english, spacy_marks, needs_library=True)

    yield Row(
        "nltk",
        is_ruled_out=is_joined
        or is_apart
        or splits_hyphens
        or has('"', "l'", *_ESCAPES, *_SPACES)
        or (language == "en" and (is_whole or (has("'t") and not has("n't")))),
        marks=tokens.marks("n't", "'s", "``"),
        needs_library=True,
    )

    # Corpora are often partly split by Moses, so its own marks outweigh stray tokens.
    no_moses = is_joined or is_whole or is_apart or has_backticks or has("n't", *_SPACES)
    no_moses = no_moses or len(tokens.among(*_FRENCH_ENDINGS)) > 1
    if escapes or (has("'t") and not has("n't", "don't", *_SPACES) and not is_whole):
        no_moses = exceeds(_ATTACHED, 0.03 if escapes else 0.005)
    no_escape = {"escape": has(*_CLITICS, '"', "'") and not escapes, "no-escape": escapes}
    no_dashes = {
        "": has("@-@") or splits_hyphens,
        ":a": not has("@-@") and (is_large or exceeds(_HYPHENATED, 0)),
    }
    for escaping, dashes in product(no_escape, no_dashes):
        yield Row(
            f"moses:{language or 'en'}:{escaping}{dashes}",
            is_ruled_out=no_moses or no_escape[escaping] or no_dashes[dashes],
            marks=tokens.marks(*_ESCAPES, "@-@", "'t", "'s", "l'"),
            needs_library=True,
        )

    # Programs often use these patterns, and the other tokenizers must not be taken for them.
    no_pattern = lacks_deleted or has(" ", *_CLITICS)
    is_mixed, has_runs = exceeds(_MIXED, 0.0005), exceeds(r"[^\w\n]{2,}", 0)
    is_shown = is_apart and is_large and (not is_lower or has('"', ":", ";"))
    marks = "no token has both letters and punctuation" if is_shown else ""
    yield Row(r"regex:\w+|[^\w\s]", no_pattern or is_mixed or has_runs, marks)
    yield Row(r"regex:\w+|[^\w\s]+", no_pattern or is_mixed or (is_large and not has_runs), marks)
    no_pattern = no_pattern or has_runs or splits_hyphens
    yield Row(r"regex:\w+(?:-\w+)*|[^\w\s]", no_pattern or exceeds(rf"(?!\w+(-\w+)+$){_MIXED}", 0))

    # These leave no mark of their own, so they can only disagree with the others.
    no_rare = is_raw or splits_hyphens or has_backticks or escapes or has(*_CLITICS, *_SPACES)
    yield Row("toktok", no_rare or is_whole, needs_library=True, is_rare=True)
    yield Row("tweet", no_rare or is_apart or is_joined, needs_library=True, is_rare=True)


class Doubt(NamedTuple):
    """A sign that the owner's code changed the text, and the unknown tokens that it concerns."""

    reason: str
    concerns: Callable[[str], object] = lambda token: True
    # Whether it concerns most lines, so that no tokenizer should be exported.
    is_general: bool = True
    # The known tokens that it concerns, since cleaning often misses a few.
    concerns_known: Callable[[str], object] | None = None


def _doubts(tokens: Tokens, shown: list[str]) -> Iterator[Doubt]:
    has, table, is_raw = tokens.has, tokens.table, "whitespace" in shown
    alphabet = set("".join(token for token in table if type(token) is str))
    if not tokens.are_characters and tokens.single > len(tokens.sample) / 2:
        yield Doubt("most tokens are single characters", alphabet.issuperset, False)
    if " " not in table:
        yield Doubt("no token is a space", str.isspace, False)
    if tokens.are_segmented and not is_raw and not (tokens.are_characters and tokens.words > 500):
        reason = "its script needs the original's word segmenter, so split the text with that first"
        yield Doubt(reason, _SEGMENTED.search, False)
    if not tokens.exceeds(r".*\w[.,!?]", 0) and not shown:
        yield Doubt("no token has punctuation attached", _RAW_PUNCTUATION.search, False)
    if tokens.words < (_LEAST_CHARACTERS if tokens.are_characters else _SOME_WORDS):
        return

    for mark in ",.":
        if not (tokens.exceeds(rf".*\w[{mark}]", 0) if is_raw else has(mark)):
            reason = f"the text may have been cleaned of punctuation, since {mark!r} is missing"
            yield Doubt(reason, lambda token: not _is_word(token), not tokens.are_characters)
    if is_raw:
        apart = tuple(
            mark for mark in "?!" if has(mark) and not tokens.exceeds(rf".*\w[{mark}]", 0)
        )
        yield Doubt("some punctuation was set apart", lambda token: token.endswith(apart), False)
        if 3 * tokens.count(_WITH_FULL_STOP) < tokens.count(r"\w*[a-z]{4}[,?]"):
            has_stop = re.compile(r"\w\w\w\.$").search
            yield Doubt("a line's last full stop may have been removed", has_stop, True, has_stop)
    if not shown:
        is_ordinary = _is_hyphenated_word if "-" in alphabet else _is_word
        yield Doubt(
            "the tokens show no tokenizer",
            lambda t: not is_ordinary(t) or _RUN_TOGETHER.fullmatch(t[:40]),
            False,
            lambda t: len(t) > 3 and t[-1] in ".,!?" and t[:-1].isalpha() and t[:-1] in table,
        )
    # Cleaning usually keeps these marks, and a larger vocabulary should have more of the others.
    symbols = {c for c in alphabet - set(".,!?'-<>[]_ ") if not _is_word(c)}
    if len(symbols) < min(4, tokens.words // _MANY_WORDS + (1 if "-" in alphabet else 3)):
        is_ascii = all(map(str.isascii, alphabet))

        def has_odd_character(token: str) -> bool:
            new = "".join(set(token) - alphabet)
            return bool(new) and (not new.isalpha() or (is_ascii and not new.isascii()))

        reason = "the text may have been cleaned of characters that no token has"
        yield Doubt(reason, has_odd_character, False)
    if not any(token != without_accents(token) for token in tokens.sample):
        yield Doubt("accents may have been stripped", lambda t: without_accents(t) in table, False)
    if not tokens.are_characters:
        yield from _doubts_about_words(tokens, alphabet, shown)


def _doubts_about_words(tokens: Tokens, alphabet: set[str], shown: list[str]) -> Iterator[Doubt]:
    has, table, early = tokens.has, tokens.table, tokens.count_early
    is_large = tokens.words >= _MANY_WORDS
    if not any(token.isdigit() and token.isascii() and token.strip("0") for token in tokens.sample):
        yield Doubt("numbers may have been replaced", set("0123456789").intersection, False)
    lost = set("'" * (not has(*_ESCAPES)) + "-" * is_large) - alphabet
    if tokens.words >= _MANY_WORDS // 2:
        yield Doubt("apostrophes or hyphens may have been removed", lost.intersection, False)
    negations = tokens.among(*_NEGATIONS, *_NEGATED_VERBS, *(f"{v}'t" for v in _NEGATED_VERBS))
    if not has("``", " ") and (negations or shown != ["spacy:en"]):
        yield Doubt("contractions were split in another way", {"n't", "'t"}.__contains__, False)
    is_talk = {"you", "not"} <= set(tokens.sample[:100])
    # Don is also a name.
    if (is_talk and not negations) or (is_large and early("not") and negations in ([], ["don"])):
        shortened = re.compile(r"^'$|'(s|t|m|d|ll|re|ve)\b").search
        yield Doubt("contractions may have been written out", shortened, False, shortened)
    if tokens.capitals and not any(token.lower() in table for token in tokens.capitals):
        yield Doubt("its case may have been changed", lambda t: has(t.lower(), t.upper()), False)
    content_words = tokens.among(*_ENGLISH_CONTENT_WORDS)
    if tokens.language not in ("en", None):  # Its rarer words may be English.
        content_words = list(set(tokens.sample[:500]).intersection(content_words))
    if len(content_words) > 3:
        are_rare = early(*content_words) > 1 and early("of", "and", "to", "is") < 2
        if are_rare or len(tokens.among("the", "and", "of", "is", "to")) < 4 or not has("a", "A"):
            missed = set(ENGLISH_STOP_WORDS.split() if has("the", "of", "and") else ())
            yield Doubt("stop words seem to have been removed", concerns_known=missed.__contains__)
        if "be" in tokens.sample[:20] and early("be", "is", "was", "are") == 1:
            is_inflected = re.compile(r"^are$|(s|ed|ing)$").search
            yield Doubt("words seem to have become their lemmas", concerns_known=is_inflected)
        if (has("wa") and not has("was")) or (has("peopl") and not has("people")):
            yield Doubt("words seem to have been cut to their stems")
    if {"ing", "ed", "er", "es"} <= set(tokens.sample[:1500]):
        yield Doubt("it seems to hold subwords")


def _is_word(text: str) -> bool:
    """Letters and digits. In many scripts a vowel is a combining mark."""
    return text.isalnum() or all(
        c.isalnum() or (c >= _FIRST_VOWEL_SIGN and unicodedata.category(c)[0] == "M") for c in text
    )


def _is_hyphenated_word(text: str) -> bool:
    return all(part and _is_word(part) for part in text.split("-"))


class Choice(NamedTuple):
    """A tokenizer that fits, with its lower-casing."""

    specs: tuple[str, ...]
    needs_library: bool = False

    @property
    def flags(self) -> str:
        words = [f"--tokenizer {shell_line(spec)}" for spec in self.specs]
        if self.specs[1:] == ("lower",):
            words[1] = "--lower"
        return " ".join(words)


class FoundTokenizer:
    """The tokenizers that fit a vocabulary. `table` is its token-to-id table, spelled as text."""

    def __init__(self, vocab: Vocab, table: Mapping[Any, int]) -> None:
        self._vocab, self._table = vocab, table
        self._tokens = tokens = Tokens(vocab, table)
        self.lower_casings = tokens.lower_casings
        if settings.LOWER.key in vocab.settings:
            self.lower_casings = (bool(settings.LOWER.of(vocab)),)
        is_sized = tokens.words >= _SOME_WORDS
        self._has_phrases = is_sized and tokens.exceeds(r".*\S \S.*|[^\W_]+_[^\W_].*", 0.05)
        if tokens.are_characters:
            rows = self._shown = [Row("characters", False, "every token is one character")]
        else:
            rows = [row for row in _rows(tokens) if not row.is_ruled_out]
            if self._has_phrases or tokens.has(*_OTHER_MARKS) or all(r.is_rare for r in rows):
                rows = []
            self._shown = [row for row in rows if row.marks and is_sized]
        # Marks exclude the tokenizers that need a library. The others can be very much alike.
        rivals = [row for row in rows if not row.needs_library or not self._shown]
        rows = list(dict.fromkeys([*self._shown, *rivals]))
        self._choices = [choice for row in rows for choice in self._with_case(row)]
        self._splits: dict[Choice, Split] = {}
        self.is_too_small = not (is_sized or self._shown)

    def _with_case(self, row: Row) -> Iterator[Choice]:
        for lower in self.lower_casings:
            if row.spec == "basic_english":
                yield from [Choice((row.spec,))] * lower
                continue
            yield Choice((row.spec, *["lower"] * lower), row.needs_library)
            if lower and row.needs_library and self._may_lower_first(row.spec):
                yield Choice(("lower", row.spec), needs_library=True)

    def _may_lower_first(self, spec: str) -> bool:
        """Lower-casing before the tokenizer changes which full stops it leaves on a word."""
        if spec.startswith("moses"):
            return self._tokens.exceeds(_WITH_FULL_STOP, 0.003)
        id_of, absent = self._table.get, len(self._vocab)
        keeps_titles = any(id_of(f"{t}.", absent) < id_of(t, absent) for t in ("mr", "mrs", "dr"))
        return spec == "nltk" or (spec.startswith("spacy") and not keeps_titles)

    def summary(self) -> str:
        """Which tokenizer and why, in one line."""
        if self.is_too_small:
            return "not stored, and the tokens are too few to show it"
        if not self._shown:
            return "not stored, and the tokens do not show it"
        names = " or ".join(row.spec for row in self._shown)
        is_lower = self.lower_casings == (True,) and names != "basic_english"
        case = ", lower-cased" if is_lower else ""
        return printable(f"{names}{case}, as the tokens show ({self._shown[0].marks})")

    def steps_to_export(self, notes: list[Note]) -> list[Step]:
        """With no text in hand, only a tokenizer that the tokens show will do."""
        if self.is_too_small:
            message = (
                "the tokens are too few to show a tokenizer, so text is split at whitespace."
                " --tokenizer names another."
            )
            notes.append(Note("found-tokenizer", message, "info"))
            lower = ["lower"] if settings.LOWER.of(self._vocab) else []
            return self._steps(Choice(("whitespace", *lower)))
        reason = next((doubt.reason for doubt in self._doubts if doubt.is_general), None)
        if not self._shown:
            reason = reason or "its tokens show none"
        elif not self._shown[0].needs_library and len(self._shown) * len(self.lower_casings) > 1:
            reason = "several fit its tokens"
        if reason:
            raise self._refusal(reason)
        notes.append(self.note())
        return self._steps(self._choices[0])

    def note(self) -> Note:
        if self._shown:
            return Note("found-tokenizer", f"the tokenizer is {self.summary()}.", "info")
        message = (
            "the file names no tokenizer and its tokens show none, so a line is answered only if"
            " all that fit give it the same ids."
        )
        return Note("found-tokenizer", message, "info")

    def split(self, text: str) -> list[str]:
        if self._only_splitter:
            return self._checked_for_doubts(self._only_splitter([text]))
        return self._agreed_tokens(text)

    def _checked_for_doubts(self, tokens: list[str]) -> list[str]:
        doubted = tokens if self._doubts_known else filterfalse(self._table.__contains__, tokens)
        for token in filter(self._doubt_about, doubted):
            reason = self._doubt_about(token)
            raise self._refusal(f"{short_repr(token)} is in doubt: {reason}")
        return tokens

    @cached_property
    def _doubts_known(self) -> list[Doubt]:
        return [d._replace(concerns=d.concerns_known) for d in self._doubts if d.concerns_known]

    @cached_property
    def _doubt_about(self) -> Callable[[str], str | None]:
        def reason_for(token: str) -> str | None:
            doubts = self._doubts_known if token in self._table else self._doubts
            return next((doubt.reason for doubt in doubts if doubt.concerns(token)), None)

        return lru_cache(2**16)(reason_for)

    @cached_property
    def _only_splitter(self) -> Split | None:
        """For the usual case, in which one tokenizer fits and no line needs a closer look."""
        if not self._shown or len(self._choices) != 1:
            return None
        is_special = self._shown[0].spec.startswith(("moses", "characters"))
        return None if is_special else self._splitter(self._choices[0])

    def _agreed_tokens(self, text: str) -> list[str]:
        answers, id_of = self._answers(text), self._table.get
        first, tokens = next(answers, (None, None))
        if first is None or tokens is None:
            raise self._refusal("none that is known here fits its tokens")
        self._checked_for_doubts(tokens)
        for other, theirs in answers:
            if theirs != tokens and [*map(id_of, theirs)] != [*map(id_of, tokens)]:
                reason = f"those that fit give other ids for {short_repr(text)}"
                raise self._refusal(reason, first, other)
        return tokens

    def _answers(self, text: str) -> Iterator[tuple[Choice, list[str]]]:
        """The tokens by each choice. Plain words need no library, since all split them alike."""
        if self._is_split_already(text):
            spec = self._choices[0].specs[0] if self._choices else "whitespace"
            for lower in self.lower_casings:
                yield Choice((spec, *["lower"] * lower)), (text.lower() if lower else text).split()
            return
        plain = None if len(self._shown) == 1 else self._plain_tokens(text)
        for choice in self._choices:
            if plain is not None and choice.needs_library:
                yield choice, [t.lower() for t in plain] if "lower" in choice.specs else plain
            else:
                yield choice, self._splitter(choice)([text])

    def _is_split_already(self, text: str) -> bool:
        tokens = self._tokens
        if tokens.are_characters:
            return " " not in self._table and all(word in self._table for word in text.split())
        if self._shown:  # Moses would split and escape its own marks again.
            has_marks = self._shown[0].spec.startswith("moses") and _MOSES_MARK.search(text)
            return bool(has_marks) and not _RAW_PUNCTUATION.search(text)
        words = text.split()
        may_keep_spaces = self._has_phrases or (" " in self._table and not self.is_too_small)
        if (may_keep_spaces and len(words) > 1) or self._has_odd_spaces(text):
            return False
        return all(self._is_plain(word) or self._is_one_token(word) for word in words)

    def _is_one_token(self, word: str) -> bool:
        """Some tokenizers split `word.` only at the end of a line."""
        is_two = word[-1] in ".,!?" and word[:-1].isalpha() and word[-1] in self._table
        return word in self._table and not is_two

    def _has_odd_spaces(self, text: str) -> bool:
        """spaCy makes tokens of them."""
        return (
            not self.is_too_small
            and " ".join(text.split()) != text.removesuffix(" ")
            and any("spacy" in "".join(choice.specs) for choice in self._choices)
        )

    def _is_known(self, word: str) -> bool:
        return word in self._table or word.lower() in self._table

    def _is_plain(self, word: str) -> bool:
        if self._is_known(word) or self.is_too_small:
            return _is_word(word)
        return _is_word(word) and not _RUN_TOGETHER.fullmatch(word[:40])

    def _plain_tokens(self, text: str) -> list[str] | None:
        """For one sentence of plain words, with no punctuation but `,!?` and a last full stop."""
        tokens: list[str] = []
        words = text.split()
        for position, word in enumerate(words, 1):
            has_mark = word[-1] in (",!?." if position == len(words) else ",!?")
            stem = word[:-1] if has_mark else word
            # An abbreviation is short, most are capitalised, and few are words without their stop.
            shortest_word = (3 if self._is_known(stem) else 6) - stem.islower()
            may_be_abbreviation = self._is_known(word) or len(stem) < shortest_word
            if not self._is_plain(stem) or (stem and word[-1] == "." and may_be_abbreviation):
                return None
            tokens += filter(None, [stem, word[len(stem) :]])
        return None if self._has_odd_spaces(text) else tokens

    @cached_property
    def _doubts(self) -> list[Doubt]:
        return list(_doubts(self._tokens, [row.spec for row in self._shown]))

    def _steps(self, choice: Choice) -> list[Step]:
        return [step for spec in choice.specs if (step := named_step(spec))]

    def _splitter(self, choice: Choice) -> Split:
        if choice not in self._splits:
            try:
                self._splits[choice] = splitter_for(self._steps(choice), self._vocab, [])
            except VocabError as error:
                if len(self._shown) == 1:
                    message = f"the tokenizer is {self.summary()}, and {error.message}"
                    raise VocabError(message, error.hint) from None
                reason = f"{choice.flags} fits its tokens but is not installed ({error.hint})"
                raise self._refusal(reason) from None
        return self._splits[choice]

    def _refusal(self, reason: str, *likeliest: Choice) -> VocabError:
        lower = ("lower",) if self.lower_casings == (True,) else ()
        cleaning = [Choice((spec, *lower)) for spec in (r"regex:\w+", r"delete:[^\w\s]")]
        is_cleaned = not self.is_too_small and not self._tokens.has(",", ".") and not self._shown
        choices = [*cleaning * is_cleaned, *likeliest, *self._choices]
        flags = dict.fromkeys(choice.flags for choice in [*choices, Choice(("whitespace", *lower))])
        error = VocabError(
            f"the file names no tokenizer, and {reason}.",
            "name the one that the original used (with_tokenizer in Python). The likeliest are:"
            + "".join(f"\n  {each}" for each in list(flags)[:_MOST_SUGGESTIONS]),
        )
        error.notes = [Note("missing-tokenizer", error.message, "error")]
        return error
