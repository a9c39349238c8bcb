"""Which torchtext the program was written for: the named release, or the classes that it used."""

from __future__ import annotations

from enum import Enum, auto

from vocabbridge.compat.errors import how_to_name_release
from vocabbridge.compat.releases import parse_version
from vocabbridge.core.errors import VocabError


class Era(Enum):
    """The two things that `torchtext.vocab.Vocab` has been."""

    CLASSIC = auto()  # Up to 0.9: counts in; `stoi` and `itos` out.
    MODERN = auto()  # From 0.10: a torch module around a table.


_named_minor: int | None = None
_named_patch: int | None = None
_eras_shown: set[Era] = set()
_legacy_shown = False
_has_dropped_line_breaks = False


def name_release(version: str) -> None:
    global _named_minor, _named_patch
    _, _named_minor, *patch = parse_version(version)
    _named_patch = patch[0] if patch else None


def is_named() -> bool:
    return _named_minor is not None


def before(minor: int) -> bool:
    """Whether the program is known to be for a release older than 0.`minor`."""
    if _named_minor is not None:
        return _named_minor < minor
    # 0.12 removed the classic classes and `torchtext.legacy`.
    return minor >= 12 and (_legacy_shown or _eras_shown == {Era.CLASSIC})


def before_0_2_3() -> bool:
    """Whether the user named 0.2.0 or 0.2.1. A plain `0.2` means the last of them, 0.2.3."""
    return _named_minor == 2 and _named_patch in (0, 1)


def since(minor: int) -> bool:
    """Whether the user named release 0.`minor` or a later one."""
    return _named_minor is not None and _named_minor >= minor


def notice(era: Era) -> None:
    """Record that the program has built or loaded a vocabulary of this era."""
    _eras_shown.add(era)
    _refuse_if_rows_were_wrong()


def notice_legacy() -> None:
    global _legacy_shown
    _legacy_shown = True
    _refuse_if_rows_were_wrong()


def keeps_line_breaks() -> bool:
    """Whether a dataset's rows end in their line breaks, as they did up to 0.11."""
    global _has_dropped_line_breaks
    _has_dropped_line_breaks |= not (is_named() or before(12))
    return before(12)


def _refuse_if_rows_were_wrong() -> None:
    if _has_dropped_line_breaks and not is_named() and before(12):
        raise VocabError(
            "this program uses a class that torchtext 0.12 removed, but has already been given a "
            "dataset's rows without their line breaks, as 0.12 gives them.",
            how_to_name_release("0.9", "0.11"),
        )


def uses_legacy() -> bool:
    """Whether the program knows the classic classes by their `torchtext.legacy` names."""
    return since(9) if is_named() else _legacy_shown


def era() -> Era | None:
    """What `torchtext.vocab` means to this program, or `None` if nothing tells."""
    if is_named():
        return Era.MODERN if since(10) else Era.CLASSIC
    # `torchtext.legacy` made classic vocabularies in releases of both eras.
    telling = _eras_shown - {Era.CLASSIC} if _legacy_shown else _eras_shown
    return next(iter(telling)) if len(telling) == 1 else None
