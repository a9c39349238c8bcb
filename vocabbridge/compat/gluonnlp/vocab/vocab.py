"""gluonnlp's `Vocab`. Its attributes are the real one's, since a pickle is their dict."""

from __future__ import annotations

import json
import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

from vocabbridge.compat.gluonnlp.base import BOS_TOKEN, EOS_TOKEN, PAD_TOKEN, UNK_TOKEN, is_before
from vocabbridge.compat.gluonnlp.data.tokens import Counter, DefaultLookupDict, TokenIndex
from vocabbridge.compat.gluonnlp.embedding.table import TokenEmbedding, join_embeddings
from vocabbridge.core.errors import ArgumentError
from vocabbridge.vocabs.build.recipes import RECIPES, ordered_tokens, swap_into_place

_NOT_GIVEN: Any = object()


class Vocab(TokenIndex):
    """Tokens in id order: the unknown one, other specials, reserved ones, then words by count.

    Any keyword that ends in `_token` declares a special token, and becomes an attribute. These
    come before the padding, bos and eos tokens. `token_to_idx` moves some tokens afterwards.
    """

    # The roles that releases before 0.7 stored one by one, in JSON and in pickles.
    _EARLY_ROLES: ClassVar[tuple[str, ...]] = ("padding_token", "bos_token", "eos_token")

    def __init__(
        self,
        counter: Mapping[Any, float] | None = None,
        max_size: int | None = None,
        min_freq: float = 1,
        unknown_token: Any = UNK_TOKEN,
        deprecated_padding_token: Any = _NOT_GIVEN,
        deprecated_bos_token: Any = _NOT_GIVEN,
        deprecated_eos_token: Any = _NOT_GIVEN,
        reserved_tokens: Sequence[Any] | None = None,
        token_to_idx: Mapping[Any, int] | None = None,
        *,
        padding_token: Any = PAD_TOKEN,
        bos_token: Any = BOS_TOKEN,
        eos_token: Any = EOS_TOKEN,
        **kwargs: Any,
    ) -> None:
        if min_freq <= 0:
            raise AssertionError(f"min_freq must be above 0, not {min_freq}.")
        roles = dict(kwargs, padding_token=padding_token, bos_token=bos_token, eos_token=eos_token)
        by_position = (deprecated_padding_token, deprecated_bos_token, deprecated_eos_token)
        for role, token in zip(Vocab._EARLY_ROLES, by_position):
            if token is _NOT_GIVEN:
                continue
            roles[role] = token
            if not is_before(9):
                message = f"pass {role} as a keyword: giving it by position is deprecated."
                warnings.warn(message, DeprecationWarning, stacklevel=2)
        reserved = _list_reserved_tokens(unknown_token, roles, reserved_tokens)
        specials = [unknown_token, *reserved] if unknown_token else reserved
        tokens, ids = _number_tokens(counter or {}, specials, max_size, min_freq, token_to_idx)
        self._unknown_token = unknown_token
        self._idx_to_token = tokens
        # Unknown words stay at 0 even where the pad has the same spelling, and before 0.8 even
        # where the unknown token was moved.
        unknown_id = ids.get(unknown_token, 0) if token_to_idx and not is_before(8) else 0
        self._token_to_idx = DefaultLookupDict(unknown_id, ids) if unknown_token else ids
        self._reserved_tokens = reserved or None
        self._embedding: TokenEmbedding | None = None
        self._identifiers_to_tokens = roles
        for role, token in roles.items():
            if role.startswith("_") or hasattr(self, role):
                raise ValueError(f"{role} is private or taken, so it cannot name a special token.")
            setattr(self, role, token)

    @property
    def embedding(self) -> TokenEmbedding | None:
        return self._embedding

    @property
    def reserved_tokens(self) -> list[Any] | None:
        """The special tokens other than the unknown one."""
        return self._reserved_tokens

    def __len__(self) -> int:
        return len(self._idx_to_token)

    def __getitem__(self, tokens: Any) -> Any:
        """The id of a token, or the ids of a list or tuple of them."""
        if isinstance(tokens, (list, tuple)):
            return list(map(self._token_to_idx.__getitem__, tokens))
        return self._token_to_idx[tokens]

    def to_indices(self, tokens: Any) -> Any:
        return self[tokens]

    def __call__(self, tokens: Any) -> Any:
        return self[tokens]

    def to_tokens(self, indices: Any) -> Any:
        """The token of an id, or the tokens of a list or tuple of them."""
        if isinstance(indices, (list, tuple)):
            return list(map(self._token_at, indices))
        return self._token_at(indices)

    def _token_at(self, index: object) -> Any:
        if isinstance(index, int) and index < len(self._idx_to_token):
            return self._idx_to_token[index]
        raise ValueError(f"{index!r} is not a Python int below {len(self._idx_to_token)}.")

    def set_embedding(self, *embeddings: Any) -> None:
        """Attach each token's vectors from the embeddings, side by side. `None` detaches them."""
        if len(embeddings) == 1 and embeddings[0] is None:
            self._embedding = None
        else:
            self._embedding = join_embeddings(self._idx_to_token, self._unknown_token, embeddings)

    def __repr__(self) -> str:
        unknown, reserved = (
            f'"{value}"' if value else None
            for value in (self._unknown_token, self._reserved_tokens)
        )
        return f"Vocab(size={len(self)}, unk={unknown}, reserved={reserved})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_identifiers_to_tokens" not in state:
            roles = {role: state[f"_{role}"] for role in self._EARLY_ROLES if f"_{role}" in state}
            vars(self).update(roles, _identifiers_to_tokens=roles)

    def to_json(self) -> str:
        if self._embedding is not None:
            warnings.warn(
                "JSON does not hold the embedding. Save it with vocab.embedding.serialize(path).",
                stacklevel=2,
            )
        keys = "idx_to_token token_to_idx reserved_tokens unknown_token identifiers_to_tokens"
        return json.dumps({key: getattr(self, f"_{key}") for key in keys.split()})

    @classmethod
    def from_json(cls, json_str: str | bytes) -> Any:
        """The vocabulary that `to_json` wrote, in any release."""
        saved = json.loads(json_str)
        ids, unknown_token = saved["token_to_idx"], saved.get("unknown_token")
        roles = cls._saved_roles(saved)
        reserved = saved.get("reserved_tokens")
        if reserved is not None:
            taken = {unknown_token, *roles.values()}
            reserved = [token for token in reserved if token not in taken]
        shadowed = _shadowed_tokens(saved.get("idx_to_token", ()), ids)
        if shadowed:
            ids = {
                token: index - sum(gap < index for gap in shadowed) for token, index in ids.items()
            }
        vocab = cls(
            counter=Counter(ids.keys()),
            unknown_token=unknown_token,
            reserved_tokens=reserved,
            token_to_idx=ids,
            **roles,
        )
        if shadowed:
            vocab._put_back(shadowed)
        return vocab

    @classmethod
    def _saved_roles(cls, saved: dict[str, Any]) -> dict[str, Any]:
        roles = saved.get("identifiers_to_tokens", {})
        early = {role: saved[role] for role in cls._EARLY_ROLES if role in saved}
        if twice := sorted(early.keys() & roles.keys()):
            raise AssertionError(f"the JSON gives {twice[0]} twice.")
        return {**roles, **early}

    def _put_back(self, shadowed: dict[int, Any]) -> None:
        """List again the tokens whose ids no lookup reaches, moving later ids up to make room."""
        warnings.warn(
            "this vocabulary has a corrupted index: it lists a token twice, as gluonnlp did before "
            "0.7 when one token had two roles. Its ids are kept as they were.",
            stacklevel=3,
        )
        for index, token in shadowed.items():
            self._idx_to_token.insert(index, token)
        self._token_to_idx.update(
            (token, index)
            for index, token in enumerate(self._idx_to_token)
            if index not in shadowed
        )
        if isinstance(self._token_to_idx, DefaultLookupDict):
            self._token_to_idx._default = self._token_to_idx[self._unknown_token]


def _list_reserved_tokens(
    unknown_token: Any, roles: dict[str, Any], given: Collection[Any] | None
) -> list[Any]:
    """The roles' tokens, each once, and then the `given` ones, which may repeat nothing."""
    for role in roles:
        if not role.endswith("_token"):
            raise ValueError(f"{role} is not an option, and a special token's name ends in _token.")
    reserved = [token for token in roles.values() if token is not None]
    if is_before(7):  # An empty token was left out.
        reserved = list(filter(None, reserved))
    if given is not None or not is_before(7):  # Until then, a token with two roles took two ids.
        reserved = list(dict.fromkeys(reserved))
    if given is not None:
        reserved += given
        if unknown_token and unknown_token in reserved:
            raise AssertionError("the unknown token cannot also be a reserved token.")
        if len(set(reserved)) < len(reserved):
            raise AssertionError("reserved_tokens repeats a token, or holds a special one.")
    return reserved


def _number_tokens(
    counts: Mapping[Any, float],
    specials: list[Any],
    max_size: int | None,
    min_freq: float,
    wanted: Mapping[Any, int] | None,
) -> tuple[list[Any], dict[Any, int]]:
    """Our build rule, with the exact types of error that programs expect."""
    try:
        tokens = ordered_tokens(
            counts, RECIPES["gluonnlp"], specials, max_size=max_size, min_freq=min_freq
        )
    except ArgumentError as error:
        raise TypeError(str(error)) from None
    ids = {token: index for index, token in enumerate(tokens)}
    try:
        swap_into_place(tokens, ids, wanted or {})
    except ArgumentError as error:
        raise ValueError(str(error)) from None
    return tokens, ids


def _shadowed_tokens(tokens: Sequence[Any], ids: Mapping[Any, int]) -> dict[int, Any]:
    """The ids that list a token whose lookup gives another id."""
    if len(tokens) <= len(ids):
        return {}
    reached = set(ids.values())
    return {index: token for index, token in enumerate(tokens) if index not in reached}
