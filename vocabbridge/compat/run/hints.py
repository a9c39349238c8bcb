"""Choose the hint for the error that ended a program. Other libraries give only text to go by."""

from __future__ import annotations

import re
import traceback

from vocabbridge.compat.installer import options_in_force
from vocabbridge.compat.run import lost_reshapes
from vocabbridge.compat.run.known_errors import KNOWN_ERRORS, KnownError

_ABOUT_SHAPES = re.compile(r"size|shape|dimension", re.IGNORECASE)


def hint_for(error: BaseException, *, skipped_installs: bool = False) -> str | None:
    """The way out of `error` or of what caused it, unless it is unknown or already says so."""
    for cause in _causes(error):
        text = "".join(traceback.format_exception_only(type(cause), cause))
        if "\nhint: " in text:
            return None
        frames = traceback.extract_tb(cause.__traceback__, limit=-1)
        line = (frames[0].line or "") if frames else ""
        for known in KNOWN_ERRORS:
            if (advice := _advice(known, text, line)) is not None:
                return advice
        is_torchs_kind = isinstance(cause, (IndexError, RuntimeError, ValueError))
        if is_torchs_kind and _ABOUT_SHAPES.search(text) and lost_reshapes.FOUND:
            return _likely_reshape(cause)
        if skipped_installs and isinstance(cause, ModuleNotFoundError) and cause.name:
            return (
                f"the notebook's installs were skipped. Install the package that has "
                f"`{cause.name}` yourself, with `--no-deps` if it asks for an old torch."
            )
    return None


def _causes(error: BaseException) -> list[BaseException]:
    causes = [error]
    # An error that was handled is beside the point, unless the handler just gave up.
    cause = error.__context__ if isinstance(error, SystemExit) else error.__cause__
    while cause is not None and cause not in causes:
        causes.append(cause)
        cause = cause.__cause__
    return causes


def _advice(known: KnownError, text: str, line: str) -> str | None:
    if known.unless is not None and options_in_force()[known.unless]:
        return None
    if known.line not in line:
        return None
    for wanted in known.texts:
        pattern = re.escape(wanted).replace(re.escape("..."), "(?s:.*?)")
        if found := re.search(pattern.replace("NAME", r"(?P<name>[\w.]+)"), text):
            return known.advice.replace("NAME", found.groupdict().get("name", "NAME"))
    return None


def _likely_reshape(error: BaseException) -> str:
    """The last such line above where the program was, or else the first that was found."""
    places = list(lost_reshapes.FOUND)
    likeliest = places[0]
    for frame, reached in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        for path, number in places:
            if path == code.co_filename and code.co_firstlineno <= number <= reached:
                likeliest = path, number
    return f"{likeliest[0]}, line {likeliest[1]}: {lost_reshapes.FOUND[likeliest]}"
