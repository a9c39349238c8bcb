"""gluonnlp's `BERTVocab`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from vocabbridge.compat.gluonnlp.base import is_before
from vocabbridge.compat.gluonnlp.data.tokenizers import SentencepieceTokenizer
from vocabbridge.compat.gluonnlp.data.tokens import Counter
from vocabbridge.compat.gluonnlp.vocab.vocab import Vocab

UNKNOWN_TOKEN = "[UNK]"
PADDING_TOKEN = "[PAD]"
MASK_TOKEN = "[MASK]"
SEP_TOKEN = "[SEP]"
CLS_TOKEN = "[CLS]"


class BERTVocab(Vocab):
    """A vocabulary that starts `[UNK] [CLS] [SEP] [MASK] [PAD]`, and has no bos or eos."""

    _EARLY_ROLES = ("cls_token", "sep_token", "mask_token", *Vocab._EARLY_ROLES)

    def __init__(
        self,
        counter: Mapping[Any, float] | None = None,
        max_size: int | None = None,
        min_freq: float = 1,
        unknown_token: Any = UNKNOWN_TOKEN,
        padding_token: Any = PADDING_TOKEN,
        bos_token: Any = None,
        eos_token: Any = None,
        mask_token: Any = MASK_TOKEN,
        sep_token: Any = SEP_TOKEN,
        cls_token: Any = CLS_TOKEN,
        reserved_tokens: Sequence[Any] | None = None,
        token_to_idx: Mapping[Any, int] | None = None,
    ) -> None:
        marks = {"cls_token": cls_token, "sep_token": sep_token, "mask_token": mask_token}
        usual = {"padding_token": padding_token, "bos_token": bos_token, "eos_token": eos_token}
        if is_before(7):  # The three marks came last, in the opposite order.
            last = [token for token in reversed(marks.values()) if token is not None]
            reserved_tokens = [*(reserved_tokens or ()), *last]
        super().__init__(
            counter,
            max_size,
            min_freq,
            unknown_token,
            reserved_tokens=reserved_tokens,
            token_to_idx=token_to_idx,
            **(usual if is_before(7) else marks | usual),
        )
        vars(self).update(marks)
        self._identifiers_to_tokens.update(marks)

    @classmethod
    def _saved_roles(cls, saved: dict[str, Any]) -> dict[str, Any]:
        # Here alone, a role that an early release saved as null gets its default token.
        return super()._saved_roles(
            {key: value for key, value in saved.items() if value is not None}
        )

    @classmethod
    def from_sentencepiece(
        cls,
        path: Any,
        mask_token: Any = MASK_TOKEN,
        sep_token: Any = SEP_TOKEN,
        cls_token: Any = CLS_TOKEN,
        unknown_token: Any = None,
        padding_token: Any = None,
        bos_token: Any = None,
        eos_token: Any = None,
        reserved_tokens: Sequence[Any] | None = None,
    ) -> Any:
        """A SentencePiece model's pieces at their ids. Special tokens that it lacks come after."""
        model = SentencepieceTokenizer(os.path.expanduser(path))
        pieces = model.tokens
        roles = {"cls_token": cls_token, "sep_token": sep_token, "mask_token": mask_token}
        for role, given, index in (
            ("unknown_token", unknown_token, model._processor.unk_id()),
            ("padding_token", padding_token, model._processor.pad_id()),
            ("bos_token", bos_token, model._processor.bos_id()),
            ("eos_token", eos_token, model._processor.eos_id()),
        ):
            roles[role] = pieces[index] if index >= 0 else given
            if given and given != roles[role]:
                raise AssertionError(f"the {role} of {path} is {roles[role]!r}, not {given!r}.")
        return cls(
            counter=Counter(pieces),
            reserved_tokens=reserved_tokens,
            token_to_idx={piece: index for index, piece in enumerate(pieces)},
            **roles,
        )
