"""The table of tokens that a vocabulary and an embedding both have."""

from __future__ import annotations

from collections import OrderedDict
from typing import Any

from vocabbridge.compat.gluonnlp.data.tokens import DefaultLookupDict


class TokenIndex:
    _idx_to_token: list[Any]
    _token_to_idx: dict[Any, int]
    _unknown_token: Any

    @property
    def idx_to_token(self) -> list[Any]:
        return self._idx_to_token

    @property
    def token_to_idx(self) -> dict[Any, int]:
        return self._token_to_idx

    @property
    def unknown_token(self) -> Any:
        return self._unknown_token

    def __contains__(self, token: object) -> bool:
        return token in self._token_to_idx

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        ids = self._token_to_idx
        # This is how `weights_only=True` reads a DefaultLookupDict.
        if type(ids) is OrderedDict and "_default" in vars(ids):
            self._token_to_idx = DefaultLookupDict(vars(ids)["_default"], ids)
