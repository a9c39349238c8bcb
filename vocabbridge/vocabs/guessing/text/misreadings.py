"""The marks of text that was not what it was read as. Each gives an error or a warning."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice, takewhile

from vocabbridge.containers.text import is_surely_json
from vocabbridge.core import thresholds
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.kit.oddities import duplicates
from vocabbridge.vocabs.kit.reading import NoVocabularyError, wrong_content_error
from vocabbridge.vocabs.kit.special_tokens import is_bracketed, is_conventional, suggested_role
from vocabbridge.vocabs.kit.text_columns import NUMBER, SPACES, Dialect, each_line

AS_LINES = "if each line is one token after all, add --from lines."
# The titles of a column of tokens, the surest first
TOKEN_TITLES = (
    re.compile(r"(?i)tokens?"),
    re.compile(r"(?i)words?|vocab(ulary)?"),
    re.compile(r"(?i)(term|char|character|symbol|piece|subword|wordpiece)s?"),
    re.compile(r"(?i)(label|tag|text)s?"),
)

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
        AS_LINES,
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
        "If that sets off an empty column, name the columns, as in --columns=token,-.",
    ),
    (
        _ROW,
        "holds a separator and a number",
        "If those are columns, name them, as in --columns=token,id.",
    ),
    (
        r"(?s).*\S\t+\S.*",
        "has several parts",
        "If those are columns, name them, as in --columns=token,-.",
    ),
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\r\ufeff]")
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


def in_lines(lines: Sequence[str], *, is_top_stated: bool) -> list[Note]:
    """For a token to a line. `is_top_stated` says that the user has said where they start."""
    notes = _in_every_token(lines, "line") + _in_some_tokens(lines)
    if not is_top_stated and (stray := _stray_lines(lines)):
        notes.append(possible_header(examples(lines[:stray]), stray))
    if len(lines) == 1 and re.search(r"\w[,;|\t] ?\w", lines[0]):
        message = (
            f"its only line, {short_repr(lines[0])}, is kept whole. If that is a row of"
            " tokens, put each"
            " on a line of its own."
        )
        notes.append(Note("whole-lines", message))
    return notes


def in_table(tokens: Sequence[str], joined: Sequence[str], dialect: Dialect) -> list[Note]:
    """`joined` are the tokens that were made of several cells."""
    notes = _in_every_token(tokens, "token") + _in_some_tokens(tokens) + space_notes(tokens)
    if dialect.separator == SPACES:
        # The highest counts come first, and may have their thousands set apart.
        top = tokens[: thresholds.LEAST_LINES_FOR_A_PATTERN]
        ends = [re.search(r"\S [0-9]{1,3}\Z", t) is not None for t in (*top, tokens[-1])]
        is_grouped = mostly(ends[:-1]) and not ends[-1]
        split = list(top) if is_grouped else [token for token in joined if "\t" in token.strip()]
    elif dialect.separator.strip(" ") in ("\t", ",", ";"):
        split = [token for token in joined if any(map(str.isalpha, token))]
    else:
        split = []
    if split:
        message = (
            f"some rows have more cells than the table has columns, and their tokens are taken to"
            f" be {examples(split)}. If not, mend those rows."
        )
        notes.append(Note("extra-cells", message))
    return notes


def in_corpus(start: str) -> list[Note]:
    """For text whose words are counted."""
    lines = [line[:_LONGEST_LINE_SEEN] for line in islice(each_line(start), thresholds.LINE_SAMPLE)]
    is_short = mostly([line.count(" ") < thresholds.LEAST_SPACES_IN_A_SENTENCE for line in lines])
    if not is_short or not mostly([re.fullmatch(_ROW, line) is not None for line in lines]):
        return []
    message = (
        f"its lines, such as {short_repr(lines[0])}, look like rows, and were counted as"
        " text. If they"
        " are counts, make each a word, a tab and a number; if not, add --from text."
    )
    return [Note("whole-lines", message)]


def _in_every_token(tokens: Sequence[str], noun: str) -> list[Note]:
    sample = [token[:_LONGEST_LINE_SEEN] for token in tokens[: thresholds.LINE_SAMPLE]]
    marks = list(_MARKS)
    if len(tokens) >= thresholds.LEAST_LINES_FOR_SPACED_PARTS:
        marks.append((r"(?s) *\S+ +\S.*", *_MARKS[-1][1:]))
    for pattern, fact, hint in marks:
        if mostly([re.fullmatch(pattern, token) is not None for token in sample]):
            message = (
                f"nearly every {noun} {fact}, as in {short_repr(sample[-1])}, and is kept whole."
            )
            return [Note("whole-lines", f"{message} {hint}")]
    return []


def _in_some_tokens(tokens: Sequence[str]) -> list[Note]:
    notes = []
    text = "".join(tokens)
    # Text yields control characters as tokens of their own.
    marked = filter(_CONTROL.search, tokens) if _CONTROL.search(text) else ()
    if odd := [token for token in marked if _CONTROL.sub("", token)]:
        message = (
            f"control characters or byte order marks in {counted(len(odd), 'token')}"
            f" ({examples(odd)}) are kept. Joining or editing files can leave such marks."
        )
        notes.append(Note("control-characters", message))
    if '"""' in text or '","' in text:
        with_quotes = [token for token in tokens if '"' in token]
        quoted = [t for t in with_quotes if _CSV_QUOTED.fullmatch(t[:_LONGEST_LINE_SEEN])]
        if 2 * len(quoted) > len(with_quotes):
            message = f"the quotes in {examples(quoted)} are kept, though they look like CSV's."
            notes.append(Note("quotes-kept", message))
    return notes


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


def possible_header(shown_lines: str, lines: int = 1) -> Note:
    message = (
        f"it starts with {shown_lines}, which took {counted(lines, 'id')}. If that is a title or a"
        f" header, add --skip-lines {lines}."
    )
    return Note("possible-header", message)


def space_notes(tokens: Sequence[str]) -> list[Note]:
    text = "\n".join(tokens).replace("\t", " ")
    if "\n " not in text and " \n" not in text and " " not in (text[:1], text[-1:]):
        return []
    # A lone space is an ordinary token among characters, unless it is what ends the file.
    ordinary = (" ", "\t") if tokens[-1].strip(" \t") else ()
    padded = [token for token in tokens if token != token.strip(" \t") and token not in ordinary]
    message = f"the spaces round {counted(len(padded), 'token')} ({examples(padded)}) are kept."
    return [Note("spaces-kept", message)] if padded else []


def duplicate_notes(vocab: Vocab) -> list[Note]:
    repeated = duplicates(vocab)
    message = f"it does not say which id {examples(repeated)} encodes to; the first is taken."
    return [Note("ambiguous-duplicates", message)] if repeated else []
