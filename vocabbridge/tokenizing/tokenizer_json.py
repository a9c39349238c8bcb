"""A whole `tokenizer.json`, stored as its JSON text and run by the tokenizers library.

A model that only looks tokens up is stored without its table if that is the vocabulary's own, and
so follows the vocabulary as it is extended or cut.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from vocabbridge.containers.json_file import parse_json
from vocabbridge.core.errors import VocabError
from vocabbridge.core.extras import import_extra
from vocabbridge.core.notes import Note
from vocabbridge.core.subwords import MARKINGS, Marking
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.core.wording import printable
from vocabbridge.tokenizing.pipeline import JsonObject, Pipeline, members
from vocabbridge.tokenizing.steps import Split, Step, StepKind, rejoined
from vocabbridge.tokenizing.subword_steps import SplitText, with_word_cache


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


_SEQUENCES = {"normalizer": "normalizers", "pre_tokenizer": "pretokenizers", "decoder": "decoders"}
_NEW_PARTS = ("role_to_token", "piece_normalizer")
_DROPPING_SPACES = ("BertPreTokenizer", "Whitespace", "WhitespaceSplit")
_BY_CHARACTER = {"BertNormalizer", "Lowercase", "NFC", "NFD", "NFKC", "NFKD", "StripAccents"}
# A text, cut wherever a space follows a word.
_BEFORE_SPACES = re.compile(r" ?\S+(?= |\Z)|(?s:.+?)(?:(?<=\S)(?= )|\Z)")
_NO_LIMIT = 2**31 - 1


def splitting_by_word(whole: JsonObject) -> SplitText:
    """The same, with a cache of words where no part of the file looks across a space."""
    split = splitting_by(whole)
    return with_word_cache(_BEFORE_SPACES.findall, split) if _works_by_word(whole) else split


def _works_by_word(whole: JsonObject) -> bool:
    first, *others = parts_of(whole, "pre_tokenizer") or [{}]
    normalizers = {part.get("type") for part in parts_of(whole, "normalizer")}
    if first.get("type") == "ByteLevel":
        # A normalizer could make or remove the spaces that its pattern groups.
        cuts_at_spaces = first.get("use_regex", True) and normalizers <= {"Lowercase", "NFC"}
    else:
        cuts_at_spaces = first.get("type") in _DROPPING_SPACES and normalizers <= _BY_CHARACTER
    return (
        bool(cuts_at_spaces)
        and not any(part.get("prepend_scheme") == "first" for part in others)
        and not any(
            t.get("rstrip") or t["content"].split() != [t["content"]] for t in added_tokens(whole)
        )
        and not whole["model"].get("dropout")
        and whole.get("version") == "1.0"
    )


def model_type(model: JsonObject) -> Any:
    """Files from before tokenizers 0.9 do not state it."""
    if "type" in model:
        return model["type"]
    if isinstance(model.get("vocab"), list):
        return "Unigram"
    if "merges" in model:
        return "BPE"
    return "WordPiece" if "continuing_subword_prefix" in model else "WordLevel"


def model_tokens(model: JsonObject) -> list[str]:
    table = model.get("vocab", {})
    return [row[0] for row in table] if isinstance(table, list) else list(table)


def added_tokens(whole: JsonObject) -> list[JsonObject]:
    listed = whole["added_tokens"] if isinstance(whole["added_tokens"], list) else []
    return [t for t in listed if isinstance(t, dict) and isinstance(t.get("content"), str)]


def added_contents(whole: JsonObject) -> list[str]:
    return [token["content"] for token in added_tokens(whole)]


def parts_of(whole: JsonObject, place: str) -> list[JsonObject]:
    return members(whole.get(place), _SEQUENCES[place])


def lowers(whole: JsonObject) -> bool:
    normalizers = parts_of(whole, "normalizer")
    return any(p.get("type") == "Lowercase" or p.get("lowercase") is True for p in normalizers)


def step_for(whole: JsonObject, *, has_own_table: bool = False) -> Step:
    model, step = whole["model"], {"kind": KIND.name}
    if has_own_table and model_type(model) in ("WordLevel", "WordPiece"):
        outside = [token for token in added_contents(whole) if token not in model["vocab"]]
        whole = {**whole, "model": {key: model[key] for key in model if key != "vocab"}}
        return {**step, "json": _text(whole), "outside": outside}
    return {**step, "json": _text(whole)}


def _text(whole: JsonObject) -> str:
    return json.dumps(whole, ensure_ascii=False, separators=(",", ":"))


def is_whole(data: Any) -> bool:
    if not isinstance(data, dict) or not isinstance(data.get("model"), dict):
        return False
    try:
        return all(isinstance(t, str) for t in added_contents(data) + model_tokens(data["model"]))
    except (LookupError, TypeError):
        return False


def _from_file(content: bytes) -> Step | None:
    text = content.decode("utf-8-sig", "replace")
    if not text.lstrip().startswith("{"):
        return None
    whole = parse_json(text)
    return step_for(whole) if is_whole(whole) and "vocab" in whole["model"] else None


def parsed(step: Step) -> JsonObject:
    whole: JsonObject = parse_json(step["json"])
    if not is_whole(whole):
        raise VocabError("the tokenizer.json that it holds is damaged.")
    return whole


def _with_table(step: Step, vocab: Vocab) -> JsonObject:
    whole = parsed(step)
    if "vocab" not in whole["model"]:
        outside = set(map(str, step.get("outside") or ()))
        table = {t: i for t, i in id_table(vocab).items() if isinstance(t, str)}
        # The library numbers those outside after the model's own, so none may come after them.
        if all(index >= len(table) - len(outside) for t, index in table.items() if t in outside):
            table = {token: index for token, index in table.items() if token not in outside}
        whole["model"]["vocab"] = table
        if vocab.unk_id is not None and 0 <= vocab.unk_id < len(vocab):
            whole["model"]["unk_token"] = vocab.tokens[vocab.unk_id]
    return whole


def _splitter(step: Step, vocab: Vocab, notes: list[Note]) -> Split:
    return rejoined(splitting_by_word(_with_table(step, vocab)))


def _add_to_json(step: Step, pipeline: Pipeline) -> None:
    pipeline.adopt(_for_both_generations(_with_table(step, pipeline.vocab)))


def _for_both_generations(whole: JsonObject) -> JsonObject:
    """tokenizers 0.x refuses version 2.0, even for a file that uses nothing new."""
    model, parts = whole["model"], [p for place in _SEQUENCES for p in parts_of(whole, place)]
    uses_more = (
        any(whole.get(key) for key in (*_NEW_PARTS, "post_processor", "truncation", "padding"))
        or any(token.get("control") for token in added_tokens(whole))
        or any(part.get("type") not in ("Lowercase", "WhitespaceSplit") for part in parts)
        or model.get("byte_level")
    )
    if whole.get("version") != "2.0" or uses_more:
        return whole
    if model.get("max_input_chars_per_word", 0) is None:
        model = {**model, "max_input_chars_per_word": _NO_LIMIT}
    older = {key: value for key, value in whole.items() if key not in _NEW_PARTS}
    return {**older, "version": "1.0", "model": model}


def _pieces(step: Step) -> list[str]:
    whole = parsed(step)
    return model_tokens(whole["model"]) + added_contents(whole)


def _specials(step: Step) -> list[str]:
    """Those that the library leaves out of decoded text, whether or not they have a role."""
    return [token["content"] for token in added_tokens(parsed(step)) if token.get("special")]


def _marking(step: Step) -> Marking:
    whole = parsed(step)
    model = whole["model"]
    parts = {str(p.get("type")): p for place in _SEQUENCES for p in parts_of(whole, place)}
    suffix = model.get("end_of_word_suffix") or ""
    if "ByteLevel" in parts or model.get("byte_level"):
        return Marking("bytes", str(suffix)) if suffix else MARKINGS["bytes"]
    if suffix:
        return Marking("word-end", str(suffix))
    if prefix := model.get("continuing_subword_prefix"):
        return Marking("prefix", str(prefix))
    space = MARKINGS["sentencepiece"]
    if "Metaspace" in parts:
        return space._replace(mark=str(parts["Metaspace"].get("replacement") or space.mark))
    if any(part.get("content") == space.mark for part in parts_of(whole, "normalizer")):
        return space
    return Marking("characters", "") if "Fuse" in parts else MARKINGS["none"]


KIND = StepKind(
    "tokenizer.json",
    _splitter,
    _add_to_json,
    {"json": str},
    from_file=_from_file,
    pieces=_pieces,
    marking=_marking,
    specials=_specials,
)
