"""Give each of a vocabulary's tokens its row from a source of word vectors."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Union

from vocabbridge.core.errors import ArgumentError, UnknownTokenError
from vocabbridge.core.notes import Note
from vocabbridge.core.stored_names import public
from vocabbridge.core.tokens import Token
from vocabbridge.core.wording import counted, examples, short_repr

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from vocabbridge.core.vocab import Vocab

VectorSource = Union["Vocab", Mapping[Any, "ArrayLike"]]
Fallback = Callable[[str], Token]
Missing = Union[Literal["zeros", "unk", "mean", "error"], Callable[..., "ArrayLike"], "ArrayLike"]

_POLICIES = ("zeros", "unk", "mean", "error")


@public
class Coverage(NamedTuple):
    """A vocabulary's tokens, in id order, by how a source of vectors serves them.

    It has those in `found` as they are spelled, those in `respelled` only under their fallback
    spelling, and those in `missing` not at all.
    """

    found: tuple[Token, ...]
    respelled: tuple[Token, ...]
    missing: tuple[Token, ...]

    @property
    def share(self) -> float:
        """The part of the tokens that gets a vector, from 0 to 1."""
        covered = len(self.found) + len(self.respelled)
        return covered / (covered + len(self.missing) or 1)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(part):,} {name}" for name, part in zip(self._fields, self))
        return f"<Coverage of {self.share:.1%}: {sizes}>"


def coverage_of(
    tokens: Sequence[Token], source: VectorSource, fallback: Fallback | None
) -> Coverage:
    parts: tuple[list[Token], ...] = ([], [], [])
    found, respelled, missing = parts
    for token in tokens:
        if token is not None:
            spelling = _spelling(token, source, fallback)
            part = missing if spelling is None else found if spelling == token else respelled
            part.append(token)
    return Coverage(*map(tuple, parts))


def coverage_note(vocab: Vocab, source: VectorSource, name: str) -> Note:
    """How well the vectors from the file `name` cover a vocabulary. None at all is a warning."""
    coverage = vocab.coverage(source)
    total = counted(len(coverage.found) + len(coverage.missing), "token")
    message = f"{name} has vectors for {len(coverage.found):,} of {total} ({coverage.share:.1%})."
    if coverage.missing:
        message += f" The others get zeros: {examples(coverage.missing)}"
    return Note("vector-coverage", message, "info" if coverage.found else "warning")


def joined_rows(
    vocab: Vocab, sources: Sequence[VectorSource], missing: Missing, fallback: Fallback | None
) -> NDArray[Any]:
    import numpy

    if not sources:
        raise ArgumentError("with_vectors needs at least one source of vectors.")
    if isinstance(missing, str) and missing not in _POLICIES:
        raise ArgumentError(
            f"missing={short_repr(missing)} is not a choice.",
            f"choose from {', '.join(_POLICIES)}, or pass a vector or a function of a shape.",
        )
    unk = vocab.specials.get("unk")
    blocks = [rows_for(vocab.tokens, source, missing, fallback, unk) for source in sources]
    return blocks[0] if len(blocks) == 1 else numpy.hstack(blocks)


def rows_for(
    tokens: Sequence[Token],
    source: VectorSource,
    missing: Missing = "zeros",
    fallback: Fallback | None = None,
    unk: Token = None,
) -> NDArray[Any]:
    """One float32 row for each token."""
    import numpy

    spellings = [_spelling(token, source, fallback) for token in tokens]
    absent = numpy.array([spelling is None for spelling in spellings], bool)
    found = _gather(source, [spelling for spelling in spellings if spelling is not None])
    rows = numpy.zeros((len(tokens), found.shape[1]), "float32")
    rows[~absent] = found
    if not isinstance(missing, str):
        _fill(rows, absent, missing)
    elif missing == "unk":
        rows[absent] = _unknown_row(source, unk)
    elif missing == "mean" and len(found):
        rows[absent] = found.mean(axis=0, dtype="float64")
    elif missing == "error":
        lacking = [t for t, s in zip(tokens, spellings) if s is None and t is not None]
        if lacking:
            raise UnknownTokenError(
                f"there is no vector for {counted(len(lacking), 'token')}: {examples(lacking)}"
            )
    return rows


def _spelling(token: Token, source: Container[Any], fallback: Fallback | None) -> Token:
    """The token as the source spells it, or `None` if the source lacks it."""
    if token in source:
        return token
    respelled = fallback(token) if fallback and isinstance(token, str) else None
    return respelled if respelled in source else None


def _gather(source: VectorSource, tokens: list[Any]) -> NDArray[Any]:
    import numpy

    if not isinstance(source, Mapping):
        assert source.vectors is not None
        return source.vectors[source.encode(tokens)]
    if not source:
        raise ArgumentError("an empty mapping does not say how wide its vectors are.")
    # Some row must give the width even if none is wanted.
    values = [source[token] for token in tokens] or [next(iter(source.values()))]
    try:
        rows = numpy.array([_to_numbers(value) for value in values], "float32")
    except (TypeError, ValueError):
        rows = None
    if rows is None or rows.ndim != 2:
        raise ArgumentError("a mapping's vectors must be rows of numbers, all of one length.")
    return rows[: len(tokens)]


def _to_numbers(value: Any) -> Any:
    """A torch or MXNet tensor as something that numpy converts quickly."""
    if hasattr(value, "asnumpy"):
        return value.asnumpy()
    return value.tolist() if hasattr(value, "detach") else value


def _unknown_row(source: VectorSource, unk: Token) -> NDArray[Any] | int:
    own = None if isinstance(source, Mapping) else source.specials.get("unk")
    names = [name for name in (own, unk, "<unk>") if name is not None and name in source]
    return _gather(source, names[:1]) if names else 0


def _fill(rows: NDArray[Any], absent: NDArray[Any], missing: Any) -> None:
    shape = (int(absent.sum()), rows.shape[1])
    values = _to_numbers(missing(shape) if callable(missing) else missing)
    try:
        rows[absent] = values
    except (TypeError, ValueError):
        raise ArgumentError(f"what `missing` gives does not fill the shape {shape}.") from None
