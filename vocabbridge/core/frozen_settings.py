"""A vocabulary's settings, kept so that they cannot change and are cheap to hand out."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from vocabbridge.core.frozen import FrozenDict, freeze_settings
from vocabbridge.core.settings import SPLITTING

_LONG_TEXT = 1000


class FrozenSettings(NamedTuple):
    text: str
    # A tokenizer's model can take megabytes, so it is shared and not parsed at each look. Each is
    # the position of a step, a key, and the value.
    models: tuple[tuple[int, str, str], ...]

    @classmethod
    def of(cls, settings: Mapping[str, Any] | None) -> FrozenSettings:
        settings = dict(settings or {})
        models = tuple(
            (position, key, value)
            for position, step in enumerate(_steps(settings))
            for key, value in step.items()
            if type(key) is str and type(value) is str and len(value) > _LONG_TEXT
        )
        if models:
            steps = list(map(dict, _steps(settings)))
            for position, key, _ in models:
                steps[position][key] = None
            settings[SPLITTING.key] = {**settings[SPLITTING.key], "steps": steps}
        return cls(freeze_settings(settings), models)

    def thawed(self) -> Mapping[str, Any]:
        settings = json.loads(self.text)
        for position, key, value in self.models:
            settings[SPLITTING.key]["steps"][position][key] = value
        return FrozenDict(settings)


def abridged(settings: Mapping[str, Any]) -> dict[str, Any]:
    """For a report: each of a tokenizer's models is replaced by its size and hash."""
    import hashlib

    frozen = FrozenSettings.of(settings)
    models = []
    for position, key, value in frozen.models:
        digest = hashlib.sha256(value.encode(errors="replace")).hexdigest()
        models.append((position, key, f"{len(value):,} characters, SHA-256 {digest[:16]}"))
    return dict(FrozenSettings(frozen.text, tuple(models)).thawed())


def _steps(settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    tokenizer = settings.get(SPLITTING.key)
    steps = tokenizer.get("steps") if isinstance(tokenizer, dict) else None
    is_sound = isinstance(steps, list) and all(isinstance(step, dict) for step in steps)
    return list(steps or ()) if is_sound else []
