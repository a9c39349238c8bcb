"""Plain lists that one program numbered by a rule of its own."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial

from vocabbridge.containers.opening import open_span
from vocabbridge.containers.text import lines_text
from vocabbridge.core.errors import prefix_errors
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.notes import with_readings
from vocabbridge.core.settings import LOWER
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, Note, ReadContext, Token, Vocab, VocabError
from vocabbridge.vocabs.kit.opennmt_sides import SPECIALS as OPENNMT_SPECIALS

# Every token in id order, and the counts if there are any
_Tokens = tuple[Sequence[Token], "dict[str, int] | None"]

# pointer-generator's vocab_size, and OpenNMT-py 2's src_vocab_size and tgt_vocab_size
_DEFAULT_SIZE = 50_000
_ASCII_FIELDS = lazy_pattern(r"[^ \t\r\v\f]+")
_POINTER_SPECIALS = {"unk": "[UNK]", "pad": "[PAD]", "bos": "[START]", "eos": "[STOP]"}
_SOURCE_SPECIALS = {role: OPENNMT_SPECIALS[role] for role in ("unk", "pad")}
_PARLAI_SPECIALS = {"pad": "__null__", "bos": "__start__", "eos": "__end__", "unk": "__unk__"}
_PARLAI_UNK_ID = 3
_PARLAI_LOWERED = {token.upper(): token for token in _PARLAI_SPECIALS.values()}


def _pointer_generator_tokens(
    text: str, context: ReadContext, notes: list[Note], python: int | None = None
) -> _Tokens:
    """With a version of `python`, all of the file is read, and the user cuts it to its size."""
    lines = kit.lines_of(text)
    specials = list(_POINTER_SPECIALS.values())
    # Stanford's tokenizer joins a telephone number with no-break spaces. Python 3 splits there.
    cells = map(_ASCII_FIELDS.findall if python == 2 else str.split, lines)
    rows = [row for row in cells if len(row) == 2]
    if not rows:
        raise VocabError("pointer-generator needs a token and its count, and no line has both.")
    if python is None:
        is_long = len(specials) + len(rows) > _DEFAULT_SIZE
        cut = f" --truncate {_DEFAULT_SIZE}" if is_long else ""
        readings = {f"--from pointer-generator-py{n}{cut}": f"under Python {n}" for n in (2, 3)}
        spaced = [row for row in lines if len(row.split()) != 2 == len(_ASCII_FIELDS.findall(row))]
        if spaced:
            fact = (
                f"under Python 2 its lines with a no-break or other Unicode space"
                f" ({kit.examples(spaced)}) took ids, and under Python 3 they did not."
            )
            notes.append(Note("lines-skipped", with_readings(fact, readings), "error"))
        elif is_long:
            fact = (
                f"it is longer than the default vocab_size of {_DEFAULT_SIZE:,}, and has no size."
            )
            readings = {f"--from pointer-generator-py3{cut}": "the default, if training kept it"}
            notes.append(Note("size-not-stored", with_readings(fact, readings), "error"))
    tokens = [*specials, *(word for word, _ in rows)]
    if len(set(tokens)) != len(tokens):
        raise VocabError(
            "it repeats a word or lists a special token, so pointer-generator would not load it.",
            "if the file lists every token, add --from counts.",
        )
    return tokens, {word: int(n) for word, n in rows if _is_count(n)}


def _is_count(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 19


def _opennmt_2_tokens(
    text: str, context: ReadContext, notes: list[Note], specials: dict[str, str]
) -> _Tokens:
    """As training numbers the file that onmt_build_vocab wrote, with its default options."""
    from vocabbridge.vocabs.guessing.text.table import read_table

    # OpenNMT-py 2 ends a line at every Unicode line break, and skips one that has no count.
    rows = [row for line in text.splitlines() if (row := line.strip().split(None, 1))]
    if not rows:
        raise VocabError("it holds only whitespace.")
    pairs = [row for row in rows if len(row) == 2]
    counts: dict[str, int] | None = None
    if len(rows[0]) == 2 and all(_is_count(n) for _, n in pairs) and not context.rule.columns:
        counts = {word: int(n) for word, n in pairs}
    elif table := read_table(text, notes, context.rule, lone_number="count", is_literal=True):
        counts = dict(zip(table.tokens, (n or 0 for n in table.counts or ()))) or None
        rows = [[token] for token in table.tokens]
    ranks = counts or {row[0]: len(rows) - place for place, row in enumerate(rows)}
    words = sorted(word for word, n in ranks.items() if n > 0 and word not in specials.values())
    tokens = [*specials.values(), *sorted(words, key=ranks.__getitem__, reverse=True)]
    if len(tokens) - len(specials) > _DEFAULT_SIZE:
        flags = " ".join(f"'{token}'" for token in specials.values())
        message = (
            f"it is longer than the default size of {_DEFAULT_SIZE:,} words, and has no size. Give"
            " training's size to 'vocabbridge build', as in --like torchtext-classic --specials"
            f" {flags} --max-size {_DEFAULT_SIZE}."
        )
        notes.append(Note("size-not-stored", message, "error"))
    return tokens, counts


def _opennmt_tf_tokens(text: str, context: ReadContext, notes: list[Note]) -> _Tokens:
    return [*kit.lines_of(text), "<unk>"], None


def _format(
    name: str,
    summary: str,
    read_tokens: Callable[[str, ReadContext, list[Note]], _Tokens],
    specials: dict[str, str],
    unk_id: int = 0,
) -> Format:
    """A format that only `--from` can show. A negative `unk_id` counts from the end."""

    def read_text(text: str, context: ReadContext) -> Bundle | None:
        if context.requested_format != name:
            return None
        notes: list[Note] = []
        tokens, counts = read_tokens(text, context, notes)
        vocab = Vocab(context.with_appended(tokens), unk_id=unk_id % len(tokens), counts=counts)
        return kit.single_bundle(kit.with_roles(vocab, specials), name, notes)

    return Format(name, summary, read_text=read_text)


def _read_parlai(text: str, context: ReadContext) -> Bundle | None:
    """A token and its count to a line, after four specials that the file may leave out."""
    is_asked = context.requested_format == PARLAI.name
    # It gives its specials counts of about a billion, which keep them first. An id is 0.
    if not is_asked and not text.startswith(("__null__\t1", "__NULL__\t1")):
        return None
    counts = {}
    for number, line in enumerate(kit.lines_of(text), 1):
        escaped, count, *_ = *line.split("\t"), "0"
        token = escaped.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r")
        try:
            counts[_PARLAI_LOWERED.get(token, token)] = int(count)
        except ValueError:
            raise VocabError(
                f"line {number} is {kit.short_repr(line)}, and ParlAI needs a token and its count.",
                "fix or remove that line.",
            ) from None
    notes = []
    specials = list(_PARLAI_SPECIALS.values())
    if not is_asked and list(counts)[: len(specials)] != specials:
        fact = f"ParlAI puts {kit.examples(specials, 4)} first, and the file starts otherwise."
        readings = {"--from parlai": "those come first", "--from counts": "an early ParlAI's order"}
        notes.append(Note("implied-specials", with_readings(fact, readings), "error"))
    tokens = context.with_appended(list(dict.fromkeys([*specials, *counts])))
    words = {token: count for token, count in counts.items() if token not in specials}
    return kit.single_bundle(
        Vocab(
            tokens,
            unk_id=_PARLAI_UNK_ID,
            specials=_PARLAI_SPECIALS,
            counts=words,
            settings=_parlai_settings(context),
        ),
        PARLAI.name,
        notes,
    )


def _parlai_settings(context: ReadContext) -> dict[str, bool]:
    """ParlAI saves a dictionary's options beside it."""
    path = f"{context.path}.opt"
    if context.path is None or not os.path.isfile(path):
        return {}
    with prefix_errors(path):
        options = kit.entries(kit.parse_json(lines_text(open_span(path), "utf-8")))
    return {LOWER.key: True} if options.get("dict_lower") is True else {}


PARLAI = Format("parlai", "ParlAI's .dict", read_text=_read_parlai)
FORMATS = (
    _format(
        "pointer-generator",
        "A counts file as the pointer-generator summariser numbers it",
        _pointer_generator_tokens,
        _POINTER_SPECIALS,
    ),
    *(
        _format(
            f"pointer-generator-py{python}",
            f"All of a counts file, as pointer-generator numbers it under Python {python}",
            partial(_pointer_generator_tokens, python=python),
            _POINTER_SPECIALS,
        )
        for python in (2, 3)
    ),
    *(
        _format(
            f"opennmt-2-{side}",
            f"A counts file as OpenNMT-py 2 numbers it for the {side}",
            partial(_opennmt_2_tokens, specials=specials),
            specials,
        )._replace(takes_columns=True)
        for side, specials in (("source", _SOURCE_SPECIALS), ("target", OPENNMT_SPECIALS))
    ),
    _format(
        "opennmt-tf",
        "A token per line as OpenNMT-tf numbers it, with the unknown token last",
        _opennmt_tf_tokens,
        OPENNMT_SPECIALS,
        unk_id=-1,
    ),
)
