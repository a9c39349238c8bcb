"""Signs that text is not what it was read as. Each refuses it, unless one reading is plain."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import compress, islice, takewhile

from vocabbridge.containers.text import is_surely_json
from vocabbridge.core import thresholds
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note, with_readings
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.kit.oddities import duplicates
from vocabbridge.vocabs.kit.reading import NoVocabularyError, wrong_content_error
from vocabbridge.vocabs.kit.special_tokens import is_bracketed, is_conventional, suggested_role
from vocabbridge.vocabs.kit.text_columns import NUMBER, SPACES, Dialect, each_line

_AS_LINES = "if each line is one token after all, add --from lines."
# The titles of a column of tokens, the surest first
TOKEN_TITLES = (
    re.compile(r"(?i)tokens?"),
    re.compile(r"(?i)words?|vocab(ulary)?"),
    re.compile(r"(?i)(term|char|character|symbol|piece|subword|wordpiece)s?"),
    re.compile(r"(?i)(label|tag|text)s?"),
)
LABEL_TITLE = re.compile(r"(?i)labels?|class|categor\w*|sentiment|target|rating|polarity")

# What is saved in place of a vocabulary: how the text starts, what it is, and the way forward.
_OTHER_TEXT = (
    ("#version: ", "it holds BPE merges, not a vocabulary.", "look for the file beside it."),
    (
        r"(?i)([45][0-9]{2}:? )?((entry|repository|revision|file|page) not found|not found"
        r"|forbidden|unauthorized|access denied|bad (request|gateway)|invalid request"
        r"|invalid username or password|too many requests|internal server error"
        r"|service unavailable)\.?\s*\Z"
        r"|Access to (model|dataset) \S+ is restricted|(\w+\. )?Redirecting to \S+\s*\Z",
        "it is a server's message, saved by a download that failed.",
        "check the address, and download the file again.",
    ),
    (
        r"(?i)(?=.*(word|token))(?=.*(id|index|count|freq))[\t,;]?\w+([\t,;]\w+)+\s*\Z",
        "it has a header, and no row below it.",
        _AS_LINES,
    ),
    (
        r"[./]*(git/)?annex/objects/\S+\s*\Z",
        "it is a git-annex pointer, not the file itself.",
        "fetch the real file with 'git annex get'.",
    ),
    (
        "[\x80\u20ac\ufffd][\x02-\x05]",
        "it is a pickle that was saved again as text, which damaged it.",
        "copy the original again, as a binary file.",
    ),
)
_NAME_COLUMNS = "If those are columns, name each with --columns: token, id, count or -."
_LONGEST_LINE_SEEN = 1000
_ROW = (
    r"(?s).*\S\s*([,;:|=\t\u3000]|[-=]>)\s*['\"]?-?[0-9.]+['\"]?[)\]}]?,?"
    r"|[(\[]?[0-9]+([,;:|=\t\u3000]|\) ).+"
)
# What nearly every token may have by mistake: the pattern, the fact, and the way forward.
_MARKS = (
    (
        r"""(?s)[(\[{]?[bu]?(".*"|'.*')[,:]?""",
        "is in quotes",
        "If they are not part of the tokens, remove them, or save the tokens as JSON.",
    ),
    (
        r"(?s).*[^,;:|=\t][,;:|=\t]+ *|[,;:|=\t]+[^,;:|=\t].*|[-*\u2022] .+",
        "starts or ends with a separator",
        "If that sets off an empty column, name each with --columns, where - is ignored.",
    ),
    (_ROW, "holds a separator and a number", _NAME_COLUMNS),
    (r"(?s).*\S\t+\S.*", "has several parts", _NAME_COLUMNS),
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\r\ufeff]")
# A token such as "said," or "US$5,000" has a comma. A bare number beside one may be another cell.
_NUMBER_AS_A_CELL = re.compile(r"\A[0-9]+[,;]|[,;] ?(?!(?<=[0-9],)[0-9]{3}\Z)[0-9]+\Z")
_CSV_QUOTED = re.compile(r'"(?=.*[",;].*")([^"]|"")+"')


def mostly(answers: Sequence[bool]) -> bool:
    if len(answers) < thresholds.LEAST_LINES_FOR_A_PATTERN:
        return False
    return sum(answers) > thresholds.MOST_SHARE_WITHOUT_A_PATTERN * len(answers)


def is_title(line: str) -> bool:
    return any(pattern.fullmatch(line) for pattern in TOKEN_TITLES)


def refuse_other_text(text: str) -> None:
    """Refuse what is no vocabulary, however its lines are split."""
    for pattern, fact, hint in _OTHER_TEXT:
        if re.match(pattern, text):
            raise NoVocabularyError(fact, hint)
    if text.count("\0") > max(1, len(text) // thresholds.CHARACTERS_PER_NUL):
        raise VocabError(
            "it is no container that vocabbridge knows, and too full of NUL bytes to be text.",
            "if it is UTF-16, add --encoding utf-16-le or utf-16-be.",
        )
    lines = list(islice(each_line(text), 3))
    if is_surely_json(text):
        raise VocabError("it is JSON, which has no columns or lines to skip.", "keep only that.")
    if re.match("```|// |# ", text) and is_surely_json(text.partition("\n")[2]):
        raise VocabError(
            f"it is JSON below the line {short_repr(lines[0])}.", "keep only the JSON."
        )
    refuse_conflict(text)
    if len(lines) == 2 and _is_on_its_side(*lines):
        raise NoVocabularyError(
            "it has a row of tokens and a row of numbers, where a table has a row for each token.",
            "swap its rows and columns: paste it transposed, or save the .T of a DataFrame.",
        )


def refuse_conflict(text: str) -> None:
    middle = text.find("\n=======\n")
    if middle < 0 or text.find("\n>>>>>>> ", middle) < 0:
        return
    if start := re.search("(?m)^<<<<<<< ", text[:middle]):
        number = text.count("\n", 0, start.start()) + 1
        raise VocabError(
            f"it has the marks of a merge conflict, from line {number:,}.",
            "take the side that the model was trained with, and remove the marks.",
        )


def _is_on_its_side(*lines: str) -> bool:
    cells = [re.split("[\t,;]", line) for line in lines]
    is_numeric = [all(NUMBER.fullmatch(cell) for cell in row if cell) for row in cells]
    return min(map(len, cells)) > 3 and is_numeric.count(True) == 1


def running_text_error() -> NoVocabularyError:
    hint = f"'vocabbridge build' makes a vocabulary from text; {_AS_LINES}"
    return wrong_content_error("text", "it holds running text, not a token per line.", hint)


def refuse_vectors(text: str) -> None:
    """A line of word vectors ends in several fractions."""
    last = text[-_LONGEST_LINE_SEEN:].rstrip().rpartition("\n")[2]
    cells, width = last.split(), thresholds.LEAST_VECTOR_WIDTH
    if len(cells) > width and all(_is_fraction(cell) for cell in cells[-width:]):
        raise wrong_content_error(
            "vectors",
            "it holds word vectors, not a vocabulary.",
            "attach them to one with 'convert --vectors FILE', or read them with load_vectors.",
        )


def _is_fraction(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None and "." in cell


def in_lines(lines: Sequence[str], as_written: str, *, is_top_stated: bool) -> list[Note]:
    """For a token to a line. The flags in `as_written` say that it is read as it was meant."""
    notes = _in_tokens(lines, "line", as_written) + _space_notes(lines, as_written)
    if not is_top_stated and (stray := _stray_lines(lines)):
        notes.append(possible_header(examples(lines[:stray]), stray, as_written))
    if len(lines) == 1 and re.search(r"\w[,;|\t] ?\w", lines[0]):
        fact = (
            f"its only line is {short_repr(lines[0])}. If that is a row of tokens, put each on a"
            " line of its own."
        )
        notes.append(
            Note("whole-lines", with_readings(fact, {as_written: "it is one token"}), "error")
        )
    return notes


def in_table(
    tokens: Sequence[str], joined: Sequence[str], dialect: Dialect, as_written: str, *, is_csv: bool
) -> list[Note]:
    """`joined` are the tokens that were made of several cells."""
    notes = _in_tokens(tokens, "token", as_written)
    if dialect.has_quoting:  # The quotes that are left are the tokens' own.
        notes = [note for note in notes if note.code != "quotes-kept"]
    # A CSV reader strips nothing, so a few words with spaces are meant so.
    sample = [token for token in tokens[: thresholds.LINE_SAMPLE] if token.strip()]
    padded = [token != token.strip() for token in sample]
    if (
        not is_csv
        or mostly(padded)
        or any(is_conventional(t.strip()) for t in compress(sample, padded))
    ):
        notes += _space_notes(tokens, as_written)
    if dialect.separator == SPACES:
        # The highest counts come first, and may have their thousands set apart.
        top = tokens[: thresholds.LEAST_LINES_FOR_A_PATTERN]
        ends = [re.search(r"\S [0-9]{1,3}\Z", t) is not None for t in (*top, tokens[-1])]
        is_grouped = mostly(ends[:-1]) and not ends[-1]
        split = list(top) if is_grouped else [token for token in joined if "\t" in token.strip()]
    else:
        words = [token for token in joined if any(map(str.isalpha, token))]
        is_comma = dialect.separator.strip(" ") in (",", ";")
        split = [w for w in words if "\t" in w or (is_comma and _NUMBER_AS_A_CELL.search(w))]
    if split:
        fact = "some rows have more cells than the table has columns. If that is a slip, fix them."
        notes.append(
            Note(
                "extra-cells",
                with_readings(fact, {as_written: f"the tokens are {examples(split)}"}),
                "error",
            )
        )
    return notes


def in_corpus(start: str) -> list[Note]:
    """For text whose words are counted."""
    lines = [line[:_LONGEST_LINE_SEEN] for line in islice(each_line(start), thresholds.LINE_SAMPLE)]
    is_short = mostly([line.count(" ") < thresholds.LEAST_SPACES_IN_A_SENTENCE for line in lines])
    if not is_short or not mostly([re.fullmatch(_ROW, line) is not None for line in lines]):
        return []
    fact = (
        f"its lines, such as {short_repr(lines[0])}, look like rows. If they are counts, make each"
        " a word, a tab and a number."
    )
    return [Note("whole-lines", with_readings(fact, {"--from text": "count their words"}), "error")]


def _in_tokens(tokens: Sequence[str], noun: str, as_written: str) -> list[Note]:
    sample = [token[:_LONGEST_LINE_SEEN] for token in tokens[: thresholds.LINE_SAMPLE]]
    marks = list(_MARKS)
    if len(tokens) >= thresholds.LEAST_LINES_FOR_SPACED_PARTS:
        marks.append((r"(?s) *\S+ +\S.*|.*\w[,;]\w.*", *_MARKS[-1][1:]))
    for pattern, sign, hint in marks:
        if mostly([re.fullmatch(pattern, token) is not None for token in sample]):
            fact = f"nearly every {noun} {sign}, as in {short_repr(sample[-1])}. {hint}"
            return [
                Note(
                    "whole-lines",
                    with_readings(fact, {as_written: f"each {noun} is kept whole"}),
                    "error",
                )
            ]
    text = "".join(tokens)
    notes = _control_notes(tokens) if _CONTROL.search(text) else []
    return notes + _quote_notes(tokens, as_written) if '"""' in text or '","' in text else notes


def _control_notes(tokens: Sequence[str]) -> list[Note]:
    # Text yields control characters as tokens of their own.
    odd = [token for token in filter(_CONTROL.search, tokens) if _CONTROL.sub("", token)]
    message = f"there are control characters in {counted(len(odd), 'token')} ({examples(odd)})."
    return [Note("control-characters", message, "info")] if odd else []


def _quote_notes(tokens: Sequence[str], as_written: str) -> list[Note]:
    with_quotes = [token for token in tokens if '"' in token]
    quoted = [t for t in with_quotes if _CSV_QUOTED.fullmatch(t[:_LONGEST_LINE_SEEN])]
    if 2 * len(quoted) <= len(with_quotes):
        return []
    fact = (
        f"the quotes in {examples(quoted)} look like CSV's, but the file is not valid CSV. If it"
        " was, save it again from the original."
    )
    return [
        Note(
            "quotes-kept",
            with_readings(fact, {as_written: "the quotes are part of the tokens"}),
            "error",
        )
    ]


def _has_outer_spaces(tokens: Sequence[str]) -> bool:
    text = "\n".join(tokens).replace("\t", " ")
    return " " in text and ("\n " in text or " \n" in text or " " in (text[0], text[-1]))


def _space_notes(tokens: Sequence[str], as_written: str) -> list[Note]:
    if not _has_outer_spaces(tokens):
        return []
    padded = [token for token in tokens if token != token.strip(" \t") and token.strip()]
    # A vocabulary that has both "the" and " the" means its spaces.
    if not {token.strip(" \t") for token in padded}.isdisjoint(tokens):
        return []
    # The space is an ordinary token, and spaCy has runs of spaces beside it.
    if " " not in tokens:
        padded += [token for token in tokens if len(token) > 1 and not token.strip(" \t")]
    fact = (
        f"there are spaces around {counted(len(padded), 'token')} ({examples(padded)}). If the old"
        " program stripped them, remove them."
    )
    readings = {as_written: "the spaces are part of the tokens"}
    return [Note("spaces-kept", with_readings(fact, readings), "error")] if padded else []


def without_editing_marks(tokens: list[str]) -> list[str]:
    """Less the spaces that all of them have, and the byte order marks of files that were joined."""
    if len(tokens) >= thresholds.LEAST_LINES_FOR_A_PATTERN:
        if all(token.endswith((" ", "\t")) for token in tokens if token):
            tokens = [token.rstrip(" \t") for token in tokens]
        if all(token.startswith((" ", "\t")) for token in tokens if token):
            tokens = [token.lstrip(" \t") for token in tokens]
    if "\ufeff" not in "".join(tokens):
        return tokens
    # A marked token beside its plain form was counted so in a corpus that had the mark.
    taken = {"", *tokens}
    return [token if (bare := token.lstrip("\ufeff")) in taken else bare for token in tokens]


def _stray_lines(lines: Sequence[str]) -> int:
    """How many of the first lines look like a title."""
    if len(lines) < 2 or _is_special(lines[0]):
        return 0
    first, second = lines[:2]
    top = list(lines[: thresholds.MOST_STRAY_LINES + 1])
    above = list(takewhile(lambda line: not _is_special(line), top))
    specials = list(takewhile(_is_special, lines[len(above) : thresholds.NEAR_AN_END]))
    # Words come before the unknown token in order of frequency, but no text has padding.
    is_start = "pad" in map(suggested_role, specials) and len(lines) > 2 * len(top)
    has_phrase = any(" " in line.strip() for line in above)
    if (
        specials
        and above != top
        and (has_phrase or (is_start and any(len(line) > 1 for line in above)))
    ):
        return len(above)
    comments = len(list(takewhile(re.compile(r"(#+|//) +\S").match, lines)))
    if comments and not any(" " in line for line in lines[comments : thresholds.LINE_SAMPLE]):
        return comments
    sample = lines[1 : thresholds.LINE_SAMPLE]
    is_lone_phrase = (
        " " in first.strip()
        and len(sample) >= thresholds.LEAST_SIZE_BEYOND_CHANCE
        and not any(" " in line.strip() for line in sample[thresholds.MOST_STRAY_LINES :])
    )
    is_size_or_default = first in ("0", str(len(lines) - 1)) and not second[:1].isdigit()
    return int(is_title(first) or is_size_or_default or is_lone_phrase)


def _is_special(token: str) -> bool:
    return is_conventional(token) or is_bracketed(token)


def possible_header(shown_lines: str, lines: int, as_written: str) -> Note:
    readings = {f"--skip-lines {lines}": "that is a title", as_written: "that takes the first id"}
    return Note(
        "possible-header", with_readings(f"it starts with {shown_lines}.", readings), "error"
    )


def duplicate_notes(vocab: Vocab, readings: Mapping[str, str] | None) -> list[Note]:
    """Without `readings`, the user has named a format in which the first id is the token's."""
    repeated = [token for token in duplicates(vocab) if token != ""]
    fact = f"it lists {examples(repeated)} more than once."
    if repeated and readings is None:
        return [Note("ambiguous-duplicates", f"{fact} Each encodes to its first id.", "info")]
    return (
        [Note("ambiguous-duplicates", with_readings(fact, readings), "error")]
        if repeated and readings
        else []
    )
