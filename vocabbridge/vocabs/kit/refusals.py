"""The things that formats cannot hold, each with the reason that a refusal gives."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence

from vocabbridge.core.tokens import Token, tokens_to_json
from vocabbridge.core.vocab import Vocab, id_table, reserved_ids
from vocabbridge.core.wording import examples, short_repr
from vocabbridge.vocabs.kit.format import Refusal
from vocabbridge.vocabs.kit.oddities import duplicates, gaps, synonyms
from vocabbridge.vocabs.kit.special_tokens import unknown_token


def without(summary: str, offenders: Callable[[Vocab], Collection[object]]) -> Refusal:
    def broken_by(vocab: Vocab) -> str | None:
        found = offenders(vocab)
        return f"it cannot hold {summary} ({examples(found)})." if found else None

    return Refusal(summary, broken_by)


def without_text(summary: str, offends: Callable[[str], object]) -> Refusal:
    return without(summary, lambda v: [t for t in id_table(v) if isinstance(t, str) and offends(t)])


def _is_all_text(tokens: Sequence[Token]) -> bool:
    """The usual case, which needs no loop in Python."""
    return set(map(type, tokens_to_json(tokens))) <= {str}


def _not_text(vocab: Vocab) -> list[Token]:
    if _is_all_text(vocab.tokens) and not vocab.aliases:
        return []
    tokens = list(id_table(vocab))
    return [t for t, spelled in zip(tokens, tokens_to_json(tokens)) if type(spelled) is not str]


def _not_in_json(vocab: Vocab) -> list[Token]:
    if _is_all_text(vocab.tokens):
        return []
    return [t for t, spelled in zip(vocab.tokens, tokens_to_json(vocab.tokens)) if spelled is not t]


def _overwritten_specials(vocab: Vocab) -> list[Token]:
    # The unknown id is stored apart from its token, and compared after the read-back.
    roles = [token for role, token in vocab.specials.items() if role != "unk"]
    return [t for t, index in reserved_ids(vocab).items() if t in roles and vocab[t] != index]


OVERWRITTEN_SPECIALS = without(
    "special tokens whose role has another id than their name", _overwritten_specials
)
NOT_TEXT = without("tokens that are not Unicode text", _not_text)
NOT_IN_JSON = without("bytes or broken Unicode", _not_in_json)
GAPS = without("unused ids", gaps)
DUPLICATES = without("duplicate tokens", duplicates)
SYNONYMS = without("tokens that share an id", synonyms)
LATER_DUPLICATES = without(
    "duplicates that encode to a later id",
    lambda vocab: [token for token, index in vocab.aliases.items() if vocab.tokens[index] == token],
)
LINE_BREAKS = without_text("line breaks in tokens", lambda token: "\n" in token or "\r" in token)
# One token for each id and one id for each token, all of them text.
ONE_TO_ONE_TEXT = (NOT_TEXT, GAPS, DUPLICATES, SYNONYMS)


def other_start(what: str, specials: Mapping[str, str], advice: str = "") -> Refusal:
    """For a file, `what`, that leaves out its first tokens because its reader adds them."""
    implied = tuple(specials.values())

    def broken_by(vocab: Vocab) -> str | None:
        start = vocab.tokens[: len(implied)]
        if start == implied:
            return None
        ids = f"ids 0 to {len(implied) - 1}" if len(implied) > 1 else "id 0"
        return (
            f"{what} implies {examples(implied, len(implied))} as {ids}, and here they are"
            f" {examples(start, len(implied)) or 'absent'}. {advice}"
        ).rstrip()

    return Refusal(f"a start other than `{' '.join(implied)}`", broken_by, specials)


def unknown_behaviour(unk_id: int | None) -> str:
    return "is an error" if unk_id is None else f"gets id {unk_id}"


def unknown_other_than(summary: str, there: Callable[[Vocab], int | None]) -> Refusal:
    """For a format that decides by itself what an unknown word does."""

    def broken_by(vocab: Vocab) -> str | None:
        if there(vocab) == vocab.unk_id:
            return None
        return (
            f"an unknown word {unknown_behaviour(vocab.unk_id)} here, and there it"
            f" {unknown_behaviour(there(vocab))}: its unknown id is always {summary}."
        )

    return Refusal(f"an unknown id other than {summary}", broken_by)


def _unnamed_unknown(vocab: Vocab) -> str | None:
    token = unknown_token(vocab)
    if vocab.unk_id is None or (token is not None and vocab[token] == vocab.unk_id):
        return None
    holder = (
        "has no token" if token is None else f"is not the one that {short_repr(token)} encodes to"
    )
    return f"it finds the unknown id by its token, and id {vocab.unk_id} {holder}."


UNKNOWN_NOT_ZERO = unknown_other_than("0", lambda vocab: 0)
UNNAMED_UNKNOWN = Refusal("an unknown id that no token encodes to", _unnamed_unknown)
