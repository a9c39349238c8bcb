"""Special tokens: the roles that a file states, and those that their spelling suggests."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from enum import Flag, auto
from typing import Any

from vocabbridge.containers.arrays import unwrap_scalar, unwrap_scalars
from vocabbridge.containers.pickles.views import as_list
from vocabbridge.core import thresholds
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import RESERVED
from vocabbridge.core.tokens import Token, checked_tokens
from vocabbridge.core.vocab import Vocab, id_table, relabelled
from vocabbridge.core.wording import examples, short_repr


class Use(Flag):
    """Where a word stands for a role."""

    MARKED = auto()  # In a token with marks around it, such as `<go>`, anywhere in a vocabulary.
    LOOSE = auto()  # In a token such as `GO` or `*go*`, near either end.
    ATTRIBUTE = auto()  # In the name of a home-made class's attribute, such as `sos_id`.
    # As a framework's own keyword, given to `build`. In gluonnlp any other, such as `start_token`,
    # is a further special with an id of its own, so a new word here would move ids.
    KEYWORD = auto()


_IN_TOKENS = Use.MARKED | Use.LOOSE
_ANYWHERE = _IN_TOKENS | Use.ATTRIBUTE | Use.KEYWORD
_WORDS = {
    "unk": {
        "unk": _ANYWHERE,
        "unknown": _ANYWHERE,
        "oov": _IN_TOKENS | Use.ATTRIBUTE,
        "unk_token": Use.MARKED,
        "ukn": Use.LOOSE,
    },
    "pad": {"pad": _ANYWHERE, "padding": _ANYWHERE, "blank": Use.LOOSE, "null": Use.LOOSE},
    "bos": {
        "bos": _ANYWHERE,
        "sos": _IN_TOKENS | Use.ATTRIBUTE,
        "start": _IN_TOKENS | Use.ATTRIBUTE,
        "go": _IN_TOKENS | Use.KEYWORD,
        "init": Use.ATTRIBUTE | Use.KEYWORD,
    },
    "eos": {"eos": _ANYWHERE, "end": _IN_TOKENS | Use.ATTRIBUTE},
    "mask": {"mask": _ANYWHERE & ~Use.LOOSE},
    "sep": {"sep": _ANYWHERE & ~Use.LOOSE},
    "cls": {"cls": _ANYWHERE & ~Use.LOOSE},
}
ROLE_OF_WORD = {word: role for role, words in _WORDS.items() for word in words}


def role_words(use: Use) -> dict[str, str]:
    """The words that have this use, each with its role."""
    return {word: role for word, role in ROLE_OF_WORD.items() if use in _WORDS[role][word]}


def _loose_words(role: str) -> str:
    return "|".join(word for word, uses in _WORDS[role].items() if Use.LOOSE in uses)


_MARKS = ("<{}>", "[{}]", "_{}_", "_{}", "__{}__", "@@{}@@", "<|{}|>", "xx{}", "{{{}}}", "#{}#")
_IRREGULAR = {"bos": ("<s>", "<S>"), "eos": ("</s>", "</S>", "<\\s>")}
# Looser spellings could be words, or have other uses, so they count only near either end.
_LOOSE = re.compile(
    rf"(?i)(?P<before>[\W_]*)(?:(?P<unk>u*unk+a?|{_loose_words('unk')})"
    rf"|(?P<pad>{_loose_words('pad')})|(?P<bos>{_loose_words('bos')})|(?P<eos>{_loose_words('eos')}))"
    r"(?:[_ -]?(?:token|tok|word|char|symbol))?[\W_]*"
)
_ABBREVIATIONS = ("unk", "oov", "pad", "bos", "sos", "eos")
_UNKNOWN_CONSTANTS = ("UNK", "UNKNOWN", "OOV")
_MISSPELLED_UNKNOWN = ("unknow", "unkown", "UNKNOW", "<unknow>", "<UNKNOW>", "<unkown>")
_BRACKETED = lazy_pattern(r"<[^<>]+>|\[[A-Z_]+\]")

_SPELLINGS = {
    role: (
        *(
            mark.format(spelling)
            for word, uses in words.items()
            if Use.MARKED in uses
            for spelling in (word, word.upper(), word.title())
            for mark in _MARKS
        ),
        *_IRREGULAR.get(role, ()),
    )
    for role, words in _WORDS.items()
}
# Text and code have words such as `_go`, so these count only where special tokens stand.
_WORD_LIKE = lazy_pattern(r"[_#{](?!_|[Uu]nk(?!nown)|[Oo]ov)[A-Z]?[a-z]+[_#}]?")
_ROLE_OF = {token: role for role, tokens in _SPELLINGS.items() for token in tokens}


def suggested_role(token: Token) -> str | None:
    """The role that a token's spelling suggests, even loosely."""
    text = token.decode("latin-1") if isinstance(token, bytes) else token
    if not isinstance(text, str) or len(text) > thresholds.LONGEST_SPECIAL:
        return None
    match = None if text in _ROLE_OF else _LOOSE.fullmatch(text)
    if match is None:
        return _ROLE_OF.get(text)
    role = str(match.lastgroup)
    is_marked = text.isupper() or not {"<", "*"}.isdisjoint(match["before"])
    return role if is_marked or match[role] in _ABBREVIATIONS else None


def is_conventional(token: Token) -> bool:
    return suggested_role(token) is not None


def is_special_at_the_end(token: Token) -> bool:
    return is_conventional(token) or token in _MISSPELLED_UNKNOWN


def is_bracketed(token: Token) -> bool:
    """Whether it is spelled as a special of any kind, such as `<url>`, with or without a role."""
    return isinstance(token, str) and _BRACKETED.fullmatch(token) is not None


def spelled_as(role: str, vocab: Vocab) -> list[Token]:
    """The tokens whose spelling suggests a role. Only those with the surest spelling count."""
    ids = id_table(vocab)
    reach = thresholds.NEAR_AN_END
    first, last = vocab.tokens[:reach], vocab.tokens[-reach:]

    def is_in_place(token: Token) -> bool:
        if not isinstance(token, str) or not _WORD_LIKE.fullmatch(token) or token in first:
            return True
        # The rarest words come last, and special tokens that do come together.
        return token in last and sum(map(is_conventional, last)) > 1

    if marked := [token for token in _SPELLINGS[role] if token in ids and is_in_place(token)]:
        return list(marked)
    near = filter(is_in_place, dict.fromkeys((*first, *last, "UNK")))
    loose = [t for t in near if t in ids and suggested_role(t) == role]
    if role == "unk" and not loose:
        return _unusual_unknown(vocab)
    return [t for t in loose if not (isinstance(t, str) and t.isalpha() and t.islower())] or loose


def _unusual_unknown(vocab: Vocab) -> list[Token]:
    """A constant's name near the start, such as CUSTOM_UNKNOWN, or a misspelling at the end."""
    first = (t for t in vocab.tokens[: thresholds.NEAR_AN_END] if isinstance(t, str))
    named = [t for t in first if t.isupper() and t.rpartition("_")[2] in _UNKNOWN_CONSTANTS]
    return [*named, *(token for token in vocab.tokens[-1:] if token in _MISSPELLED_UNKNOWN)]


def unknown_token(vocab: Vocab) -> Token:
    """The token at the unknown id, if there is one."""
    is_inside = vocab.unk_id is not None and 0 <= vocab.unk_id < len(vocab)
    return vocab.tokens[vocab.unk_id] if is_inside and vocab.unk_id is not None else None


def with_roles(vocab: Vocab, stated: Mapping[str, Any], notes: list[Note] | None = None) -> Vocab:
    """The vocabulary with the roles that a file states. Pass `notes` to hear of absent tokens."""
    specials = {}
    for role, node in stated.items():
        value = unwrap_scalar(node)
        if type(value) not in (str, int, bytes) and value is not True:
            continue
        # Keras's `oov_token=True` is a common slip, and works: as a key, True is 1.
        (token,) = checked_tokens([1 if value is True else value])
        if token in vocab:
            specials[role] = token
        elif notes is not None:
            message = f"its {short_repr(role)} token {short_repr(token)} is not in the vocabulary."
            notes.append(Note("role-without-token", message, "info"))
    return relabelled(vocab, specials=specials)


def with_reserved(vocab: Vocab, node: Any) -> Vocab:
    """The vocabulary with those of gluonnlp's and MXNet's reserved tokens that have no role."""
    tokens = [token for token in unwrap_scalars(as_list(node) or ()) if type(token) is str]
    with_role = {*vocab.specials.values(), unknown_token(vocab)}
    others = [token for token in tokens if token in vocab and token not in with_role]
    return relabelled(vocab, settings={**vocab.settings, RESERVED.key: others}) if others else vocab


def reserved_tokens(vocab: Vocab, with_role: Iterable[Token]) -> list[Token] | None:
    """gluonnlp's and MXNet's `reserved_tokens`: each special but the unknown token."""
    others = [t for t in as_list(RESERVED.of(vocab)) or () if isinstance(t, str)]
    left_out = (None, unknown_token(vocab))
    tokens = dict.fromkeys(t for t in (*others, *with_role) if t in vocab and t not in left_out)
    return list(tokens) or None


def with_guessed_roles(vocab: Vocab, notes: list[Note]) -> Vocab:
    """For a layout that stores no roles: each role that exactly one token is spelled for."""
    guessed = {}
    for role in _WORDS:
        tokens = spelled_as(role, vocab)
        if role not in vocab.specials and role != "unk" and len(tokens) == 1:
            guessed[role] = tokens[0]
    if guessed:
        roles = ", ".join(f"{role} is {short_repr(token)}" for role, token in guessed.items())
        notes.append(Note("guessed-roles", f"going by their spelling, {roles}.", "info"))
    token = unknown_token(vocab)
    # Old torchtext sent unknown words to id 0 even where a padding token or a word sat there.
    is_named = token is not None and token in spelled_as("unk", vocab)
    return relabelled(
        vocab, specials={**({"unk": token} if is_named else {}), **vocab.specials, **guessed}
    )


def with_guessed_unknown(vocab: Vocab, notes: list[Note]) -> Vocab:
    """For a layout that cannot say what an unknown word does: a lone conventional token."""
    tokens = [token for token in spelled_as("unk", vocab) if not _may_be_a_word(token, vocab)]
    if len(tokens) > 1:
        message = (
            f"it does not say what an unknown word does, and {examples(tokens)} could each be"
            " meant, so looking one up is an error. State its id with --unk-id."
        )
        notes.append(Note("ambiguous-unknown", message, "info"))
    if len(tokens) != 1:
        return vocab
    message = (
        f"it does not say what an unknown word does; {short_repr(tokens[0])} is taken as its token."
    )
    notes.append(Note("guessed-unknown", message, "info"))
    return relabelled(vocab, unk_id=vocab[tokens[0]])


def _may_be_a_word(token: Token, vocab: Vocab) -> bool:
    """A token with no marks, such as UNK, is special only near the start or after the last word."""
    if token in _ROLE_OF or not (isinstance(token, (str, bytes)) and token.isalpha()):
        return False
    later = (t for t in vocab.tokens[vocab[token] + 1 :] if t is not None)
    is_after_the_words = all(is_special_at_the_end(t) or is_bracketed(t) for t in later)
    return vocab[token] >= thresholds.NEAR_AN_END and not is_after_the_words


def with_guesses(vocab: Vocab, notes: list[Note]) -> Vocab:
    known = vocab if vocab.unk_id is not None else with_guessed_unknown(vocab, notes)
    return with_guessed_roles(known, notes)
