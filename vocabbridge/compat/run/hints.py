"""Choose the hint for the error that ended a program. Errors are matched by their text."""

from __future__ import annotations

import re
import traceback

from vocabbridge.compat.installer import TORCHTEXT, is_option_on
from vocabbridge.compat.releases import parse_version
from vocabbridge.compat.run.known_errors import KNOWN_ERRORS, KnownError


def hint_for(error: BaseException, *, skipped_installs: bool = False) -> str | None:
    """The hint for `error` or for its cause. None if it is unknown, or has a hint already."""
    facts = _current_facts()
    for cause in _causes(error):
        text = "".join(traceback.format_exception_only(type(cause), cause))
        if "\nhint: " in text:
            return None
        frames = traceback.extract_tb(cause.__traceback__, limit=-1)
        line = (frames[0].line or "") if frames else ""
        for known in KNOWN_ERRORS:
            if (advice := _match_advice(known, text, line, facts)) is not None:
                return advice
        if skipped_installs and isinstance(cause, ModuleNotFoundError) and cause.name:
            return (
                f"the notebook's installs were skipped. Install the package that has "
                f"`{cause.name}` yourself, with `--no-deps` if it asks for an old torch."
            )
    return None


def _causes(error: BaseException) -> list[BaseException]:
    causes = [error]
    # An error that the program handled is ignored, unless its handler called `sys.exit`.
    cause = error.__context__ if isinstance(error, SystemExit) else error.__cause__
    while cause is not None and cause not in causes:
        causes.append(cause)
        cause = cause.__cause__
    return causes


def _match_advice(known: KnownError, text: str, line: str, facts: dict[str, bool]) -> str | None:
    if known.line not in line or (known.when and not facts[known.when]) or facts.get(known.unless):
        return None
    for wanted in known.texts:
        pattern = re.escape(wanted).replace(re.escape("..."), "(?s:.*?)")
        if found := re.search(pattern.replace("NAME", r"(?P<name>[\w.]+)"), text):
            return known.advice.replace("NAME", found.groupdict().get("name", "NAME"))
    return None


def _current_facts() -> dict[str, bool]:
    """The facts that a row's `when` and `unless` can name."""
    release = parse_version(TORCHTEXT.release or "")
    is_real = TORCHTEXT.choice == "real"
    return {
        "--cpu": is_option_on("cpu"),
        "--trust-pickles": is_option_on("trust_pickles"),
        "--real": is_real,
        "torchtext 0.2": not is_real and release[:2] == (0, 2),
        "classic release": not is_real and () < release < (0, 10),
        "modern release": not is_real and release >= (0, 10),
    }
