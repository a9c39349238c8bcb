"""Plain lists that one program numbered by a rule of its own."""

from __future__ import annotations

from collections.abc import Callable

from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, Note, ReadContext, Vocab, VocabError
from vocabbridge.vocabs.kit.rules import Rule

_POINTER_SPECIALS = {"unk": "[UNK]", "pad": "[PAD]", "bos": "[START]", "eos": "[STOP]"}
_POINTER_SIZE = 50_000
# Each word in order, and the counts if there are any
_Words = tuple[list[str], "dict[str, int] | None"]
_PARLAI_SPECIALS = {"pad": "__null__", "bos": "__start__", "eos": "__end__", "unk": "__unk__"}
_PARLAI_UNK_ID = 3
_PARLAI_LOWERED = {token.upper(): token for token in _PARLAI_SPECIALS.values()}


def _pointer_generator_words(lines: list[str], notes: list[Note]) -> _Words:
    # Stanford's tokenizer joins a telephone number with no-break spaces.
    spaced = [line for line in lines if len(line.split()) != 2 == len(line.encode().split())]
    rows = [row for row in map(str.split, lines) if len(row) == 2]
    if not rows:
        raise VocabError("pointer-generator needs a token and its count, and no line has both.")
    if spaced:
        message = (
            f"{kit.counted(len(spaced), 'line')} with a no-break or other Unicode space"
            f" ({kit.examples(spaced)}) took no id, as under Python 3. Under Python 2 each did."
        )
        notes.append(Note("lines-skipped", message))
    specials = list(_POINTER_SPECIALS.values())
    if len(specials) + len(rows) > _POINTER_SIZE:
        rows = rows[: _POINTER_SIZE - len(specials)]
        options = " ".join(f"--prepend '{token}'" for token in specials)
        message = (
            f"it is cut at {_POINTER_SIZE:,} ids, pointer-generator's default vocab_size. For"
            f" another, cut the file, or read all of it with --from counts {options}."
        )
        notes.append(Note("size-not-stored", message))
    words = [word for word, _ in rows]
    if len({*specials, *words}) != len(specials) + len(words):
        raise VocabError(
            "it repeats a word or lists a special token, so pointer-generator would not load it.",
            "if the file lists every token, add --from counts.",
        )
    return words, {word: int(n) for word, n in rows if n.isdecimal() and len(n) < 19}


def _whole_lines(lines: list[str], notes: list[Note]) -> _Words:
    return lines, None


def _format(
    name: str,
    summary: str,
    words_of: Callable[[list[str], list[Note]], _Words],
    rule: Rule,
    specials: dict[str, str],
) -> Format:
    """A negative `rule.unk_id` counts from the end."""

    def read_text(text: str, context: ReadContext) -> Bundle | None:
        if context.requested_format != name:
            return None
        notes: list[Note] = []
        words, counts = words_of(kit.lines_of(text), notes)
        tokens = rule.around(words)
        unk_id = (rule.unk_id or 0) % len(tokens)
        vocab = Vocab(context.with_appended(tokens), unk_id=unk_id, counts=counts)
        return kit.single_bundle(kit.with_roles(vocab, specials), name, notes)

    return Format(name, summary, read_text=read_text)


POINTER_GENERATOR = _format(
    "pointer-generator",
    "A counts file as the pointer-generator summariser numbers it",
    _pointer_generator_words,
    Rule(prepend=tuple(_POINTER_SPECIALS.values()), unk_id=0),
    _POINTER_SPECIALS,
)
OPENNMT_TF = _format(
    "opennmt-tf",
    "A token per line as OpenNMT-tf numbers it, with the unknown token last",
    _whole_lines,
    Rule(append=("<unk>",), unk_id=-1),
    {"unk": "<unk>", "pad": "<blank>", "bos": "<s>", "eos": "</s>"},
)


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
                "mend or remove that line.",
            ) from None
    notes = []
    specials = list(_PARLAI_SPECIALS.values())
    if not is_asked and list(counts)[: len(specials)] != specials:
        message = (
            f"ParlAI puts {kit.examples(specials, 4)} first, and so they are here, but the file"
            " starts otherwise. For an early ParlAI that kept its order, add --from counts."
        )
        notes.append(Note("implied-specials", message))
    tokens = context.with_appended(list(dict.fromkeys([*specials, *counts])))
    words = {token: count for token, count in counts.items() if token not in specials}
    return kit.single_bundle(
        Vocab(tokens, unk_id=_PARLAI_UNK_ID, specials=_PARLAI_SPECIALS, counts=words),
        PARLAI.name,
        notes,
    )


PARLAI = Format("parlai", "ParlAI's .dict", read_text=_read_parlai)
