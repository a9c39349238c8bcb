"""Let a program load what it used to load: its pickles, and spaCy's models by their short names."""

from __future__ import annotations

import functools
import warnings
from typing import Any

from vocabbridge.core.notes import VocabWarning


def admit_namespace(torch: Any) -> None:
    """Checkpoints keep their options in one, and it holds only data."""
    import argparse

    if hasattr(torch.serialization, "add_safe_globals"):
        torch.serialization.add_safe_globals([argparse.Namespace])


def trust_torch_files(torch: Any) -> None:
    torch.load = torch.serialization.load = _with_default(torch.load, "weights_only", False)


def trust_numpy_files(numpy: Any) -> None:
    numpy.load = _with_default(numpy.load, "allow_pickle", True)


def _with_default(function: Any, name: str, value: bool) -> Any:
    """`function` with another default. A caller who gives the argument still gets their way."""
    import inspect

    signature = inspect.signature(function)
    if name not in signature.parameters:
        return function

    @functools.wraps(function)
    def with_default(*args: Any, **kwargs: Any) -> Any:
        call = signature.bind(*args, **kwargs)
        if call.arguments.get(name) is None:
            call.arguments[name] = value
        return function(*call.args, **call.kwargs)

    return with_default


def follow_spacy_shortcuts(spacy: Any) -> None:
    spacy.load = make_spacy_loader(spacy)


def make_spacy_loader(spacy: Any) -> Any:
    """`spacy.load`, with the short names that spaCy 3 dropped, such as `en`."""
    shortcuts = getattr(getattr(spacy, "errors", None), "OLD_MODEL_SHORTCUTS", None)
    if shortcuts is None:
        return spacy.load
    original = spacy.load
    has_warned = False

    @functools.wraps(original)
    def load(name: Any, **options: Any) -> Any:
        nonlocal has_warned
        try:
            return original(name, **options)
        except OSError:
            if not isinstance(name, str) or name not in shortcuts:
                raise
        pipeline = original(shortcuts[name], **options)
        if not has_warned:
            has_warned = True
            message = (
                f"spaCy no longer has short names such as {name!r}, so the small models are used "
                f"({shortcuts[name]!r}). spaCy's splitting may have changed since a saved "
                "vocabulary was built."
            )
            warnings.warn(message, VocabWarning, stacklevel=2)
        return pipeline

    return load
