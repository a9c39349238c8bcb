"""What is unusual about a vocabulary, whatever format it came from."""

from __future__ import annotations

from collections import Counter

from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.notes import Note
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.kit.special_tokens import (
    is_bracketed,
    is_conventional,
    spelled_as,
    unknown_token,
)

# Letters and digits, with neither marks around them nor capitals throughout.
_WORD = lazy_pattern(r"(?![A-Z_]+$|(?i:unk|oov))\u2581?[^\W_]+(['-][^\W_]+)*")


def is_one_to_one(vocab: Vocab) -> bool:
    """Whether it has no gaps, duplicates or synonyms."""
    return not vocab.aliases and len(id_table(vocab)) == len(vocab)


def gaps(vocab: Vocab) -> list[int]:
    """The unused ids."""
    if is_one_to_one(vocab):
        return []
    return [i for i, t in enumerate(vocab.tokens) if t is None and vocab.aliases.get(None) != i]


def duplicates(vocab: Vocab) -> list[Token]:
    """The tokens that are listed more than once."""
    if is_one_to_one(vocab):
        return []
    return [token for token, n in Counter(vocab.tokens).items() if n > 1 and token is not None]


def synonyms(vocab: Vocab) -> list[Token]:
    """The tokens that encode to an id which decodes to another."""
    return [token for token, index in vocab.aliases.items() if vocab.tokens[index] != token]


def oddities(vocab: Vocab) -> list[Note]:
    notes = []
    # Ids that start at 1, as in Keras and Lua, are usual.
    if (unused := gaps(vocab)) and unused != [0]:
        message = f"it has gaps: {counted(len(unused), 'id')} with no token ({examples(unused)})."
        notes.append(Note("gaps", message, "info"))
    if repeated := duplicates(vocab):
        message = (
            f"it has duplicates: {counted(len(repeated), 'token')} listed more than once"
            f" ({examples(repeated)}). Every slot is kept; {short_repr(repeated[0])} encodes to"
            f" {vocab[repeated[0]]}."
        )
        notes.append(Note("duplicates", message, "info"))
    if sharing := synonyms(vocab):
        message = f"{counted(len(sharing), 'token')} ({examples(sharing)}) share another's id."
        notes.append(Note("synonyms", message, "info"))
    if None in vocab.aliases:
        message = f"a missing value (None or NaN) is a token, None, with id {vocab.aliases[None]}."
        notes.append(Note("missing-value", message, "info"))
    return notes + _odd_unknown(vocab)


def _odd_unknown(vocab: Vocab) -> list[Note]:
    stated = [vocab.specials["unk"]] if "unk" in vocab.specials else []
    # An attribute such as `unk` can hold a count, so a token that is spelled as one comes first.
    named = stated if any(map(is_conventional, stated)) else spelled_as("unk", vocab) or stated
    if vocab.unk_id is None:
        message = (
            f"it lists {examples(named)}, but does not show that an unknown word got its id. If"
            " it did, say so with --unk-id."
        )
        return [Note("unused-unknown-token", message, "info")] if len(named) == 1 else []
    if not 0 <= vocab.unk_id < len(vocab):
        message = f"an unknown word gets id {vocab.unk_id}, outside its {len(vocab):,} ids."
        return [Note("unknown-out-of-range", message, "info")]
    token = unknown_token(vocab)
    if token in named:
        return []
    fact = f"an unknown word gets id {vocab.unk_id}, {short_repr(token)}"
    if named:
        message = f"{fact}, and not that of {examples(named)}."
    elif _is_word(token):
        message = f"{fact}, so a model cannot tell it from that word."
    else:
        return []
    return [Note("odd-unknown", message, "info")]


def _is_word(token: Token) -> bool:
    """Whether text could hold it. Home-made names for the unknown token are of every kind."""
    text = token.decode("latin-1") if isinstance(token, bytes) else token
    if not isinstance(text, str) or is_conventional(text) or is_bracketed(text):
        return False
    return len(text) == 1 or _WORD.fullmatch(text) is not None
