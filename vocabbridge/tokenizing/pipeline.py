"""A `tokenizer.json` in the making, to which each step adds its parts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab, id_table

JsonObject = dict[str, Any]


def replacing(pattern: str, by: str) -> JsonObject:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": by}


def cutting(pattern: str, behavior: str = "Removed", *, invert: bool = False) -> JsonObject:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert}


def added_token(token: str, index: int) -> JsonObject:
    """A special token that is found in the text, even inside a word."""
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": index, "content": token, **flags, "special": True}


def bpe_model(
    table: Mapping[str, int], merges: Iterable[Iterable[str]], **options: Any
) -> JsonObject:
    return {"type": "BPE", **options, "vocab": dict(table), "merges": list(map(" ".join, merges))}


def numbered(tokens: Iterable[str]) -> dict[str, int]:
    return {token: index for index, token in enumerate(dict.fromkeys(tokens))}


def document(model: JsonObject, **parts: Any) -> JsonObject:
    # tokenizers 1.0 reads version 1.0 too, while 0.x refuses 2.0.
    absent = ("normalizer", "pre_tokenizer", "post_processor", "decoder", "truncation", "padding")
    return {"version": "1.0", "added_tokens": [], **dict.fromkeys(absent), **parts, "model": model}


def template(
    ids: Mapping[Any, int], first: Sequence[Any], second: Sequence[Any], segment: int = 0
) -> JsonObject:
    """A post-processor that gives `first`, and for a pair `second` too. None is the sentence."""

    def items(tokens: Sequence[Any], sentence: str, type_id: int) -> list[JsonObject]:
        return [
            {"Sequence": {"id": sentence, "type_id": type_id}}
            if token is None
            else {"SpecialToken": {"id": token, "type_id": type_id}}
            for token in tokens
        ]

    added = [token for token in (*first, *second) if token is not None]
    return {
        "type": "TemplateProcessing",
        "single": items(first, "A", 0),
        "pair": items(first, "A", 0) + items(second, "B", segment),
        "special_tokens": {t: {"id": t, "ids": [ids[t]], "tokens": [t]} for t in added},
    }


def in_sequence(parts: list[JsonObject], key: str) -> JsonObject | None:
    if len(parts) > 1:
        return {"type": "Sequence", key: parts}
    return parts[0] if parts else None


def members(part: Any, key: str) -> list[JsonObject]:
    """The reverse of `in_sequence`, for whatever a file has in that place."""
    if not isinstance(part, dict):
        return []
    if not isinstance(part.get(key), list):
        return [part]
    return [member for inner in part[key] for member in members(inner, key)]


LOWERCASE = {"type": "Lowercase"}
WHITESPACE_SPLIT = {"type": "WhitespaceSplit"}
# Python lower-cases a word's last sigma to its final form, and Hugging Face does not.
FINAL_SIGMA = replacing(
    r"(?<=\p{Cased}|\p{Cased}\p{Case_Ignorable})Σ(?!\p{Case_Ignorable}*\p{Cased})", "ς"
)
# Python splits at these four separators too.
SEPARATORS = replacing("[\x1c-\x1f]", " ")


class Pipeline:
    def __init__(self, vocab: Vocab, notes: list[Note]) -> None:
        self.original = vocab
        # A step may respell the tokens, and never moves an id.
        self.vocab = vocab
        self.notes = notes
        self.normalizers: list[JsonObject] = []
        self.pre_tokenizers: list[JsonObject] = []
        # With the tokenizer's own ids, if any. `json_export.py` gives it the vocabulary's.
        self.model: JsonObject = {"type": "WordLevel"}
        # The other parts of the file, such as the decoder.
        self.rest: JsonObject = {}
        # The tokens that go before and after every sentence.
        self.affixes: tuple[list[Any], list[Any]] = ([], [])

    def differs(self, message: str) -> None:
        self.notes.append(Note("tokenizer-differs", message, "error"))

    def normalize(self, *parts: JsonObject) -> None:
        """Every normalizer runs before every pre-tokenizer, which whitespace alone hides."""
        if any(part["type"] == "Split" for part in self.pre_tokenizers):
            self.differs(
                "tokenizer.json edits the text before it splits it, and these steps edit it after."
                " Ids differ where an edit changes what a pattern matches."
            )
        self.normalizers += parts

    def split_at_whitespace(self) -> None:
        if self.pre_tokenizers[-1:] != [WHITESPACE_SPLIT]:
            self.normalizers.append(SEPARATORS)
            self.pre_tokenizers.append(WHITESPACE_SPLIT)

    def needs_split_text(self, name: str) -> None:
        """For a step that only its own library can do."""
        self.differs(
            f"tokenizer.json cannot split text as {name} does. Split the text with {name} first and"
            " join the tokens with spaces, or ids differ wherever a word touches punctuation."
        )
        self.split_at_whitespace()

    def adopt(self, whole: JsonObject) -> None:
        """Go on with a complete `tokenizer.json`, which expects a sentence and not its words."""
        if self.pre_tokenizers:
            self.differs(
                "tokenizer.json holds only the last of these tokenizers. Split the text with the"
                " earlier ones first, and join the tokens with spaces."
            )
            self.normalizers, self.pre_tokenizers = [], []
        self.rest = dict(whole)
        self.model = self.rest.pop("model")
        self.normalizers += filter(None, [self.rest.pop("normalizer", None)])
        self.pre_tokenizers += filter(None, [self.rest.pop("pre_tokenizer", None)])

    def finished(self) -> JsonObject:
        if any(self.affixes):
            sentence = [*self.affixes[0], None, *self.affixes[1]]
            self.rest["post_processor"] = template(id_table(self.vocab), sentence, sentence)
        return document(
            self.model,
            normalizer=in_sequence(self.normalizers, "normalizers"),
            pre_tokenizer=in_sequence(self.pre_tokenizers, "pretokenizers"),
            **self.rest,
        )
