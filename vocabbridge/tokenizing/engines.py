"""The libraries that split text, imported when they are first needed."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

from vocabbridge.core.errors import VocabError
from vocabbridge.core.extras import import_extra
from vocabbridge.core.wording import printable


def compiled(description: Mapping[str, Any]) -> Any:
    """What encodes text as a `tokenizer.json` says, in either generation of tokenizers."""
    tokenizers = import_extra("tokenizers")
    try:
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(description))
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # It raises a plain Exception, and for a panic not even that.
        raise VocabError(
            f"tokenizers {tokenizers.__version__} refuses the tokenizer: {printable(str(error))}",
            "if a later release wrote it, upgrade tokenizers.",
        ) from None


def splitting_by(description: Mapping[str, Any]) -> Callable[[str], list[str]]:
    """Text to the tokens of a `tokenizer.json`, with nothing added or cut off."""
    tokenizer = compiled({**description, "truncation": None, "padding": None})
    # An encoding spells some tokens as the text did, with the spaces that they took in.
    token_of = {index: token for token, index in tokenizer.get_vocab().items()}.__getitem__

    def split(text: str) -> list[str]:
        try:
            ids = tokenizer.encode(text, add_special_tokens=False).ids
        except Exception as error:
            raise VocabError(f"tokenizers cannot split the text: {error}") from None
        return [*map(token_of, ids)]

    return split
