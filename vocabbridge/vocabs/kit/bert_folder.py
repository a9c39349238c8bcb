"""A BERT tokenizer that transformers saved as `vocab.txt` and options, with no `tokenizer.json`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from vocabbridge.containers.archives import Archive
from vocabbridge.containers.pickles.views import as_list, entries
from vocabbridge.tokenizing.bert import bert_description
from vocabbridge.tokenizing.pipeline import added_token
from vocabbridge.vocabs.kit.id_tables import required_table
from vocabbridge.vocabs.kit.text_columns import lines_of

# Other classes keep a vocab.txt too, and split text in their own way.
_CLASSES = ("Bert", "ConvBert", "DistilBert", "Electra", "LayoutLM", "MobileBert", "SqueezeBert")
_DEFAULTS = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "pad", "cls", "sep", "mask")}
_MATCHING = ("single_word", "lstrip", "rstrip", "normalized", "special")


def as_tokenizer_files(folder: Archive, stated: Mapping[str, Any]) -> tuple[Any, Any] | None:
    """The `tokenizer.json` and full options that transformers makes of the folder, if BERT's."""
    lower = stated.get("do_lower_case")
    kind = str(stated.get("tokenizer_class") or "Bert").partition("Tokenizer")[0]
    is_other = "word_tokenizer_type" in stated or stated.get("do_basic_tokenize") is False
    if type(lower) is not bool or kind not in _CLASSES or is_other:
        return None
    config = {**_DEFAULTS, **entries(folder.json("special_tokens_map.json")), **stated}
    roles = {key: _text_of(config[key]) for key in _DEFAULTS}
    table = {line.rstrip(): index for index, line in enumerate(lines_of(folder.text("vocab.txt")))}
    if not all(token in table for token in roles.values()):
        return None
    whole = bert_description(table, lower=lower, kept=roles.values(), unknown=roles["unk_token"])
    if type(accents := config.get("strip_accents")) is bool:
        whole["normalizer"]["strip_accents"] = accents
    whole["normalizer"]["handle_chinese_chars"] = config.get("tokenize_chinese_chars") is not False
    for text, matching in _added(folder, config).items():
        if text not in roles.values():
            index = table.setdefault(text, len(table))
            whole["added_tokens"].append({**added_token(text, index), **matching})
    ends = {
        role: [roles[f"{role}_token"], table[roles[f"{role}_token"]]] for role in ("sep", "cls")
    }
    whole["post_processor"] = {"type": "BertProcessing", **ends}
    whole["decoder"] = {"type": "WordPiece", "prefix": "##", "cleanup": True}
    return whole, config


def _text_of(token: Any) -> str:
    return str(entries(token).get("content", token))


def _added(folder: Archive, config: Mapping[str, Any]) -> dict[str, dict[str, bool]]:
    """How each added token is matched in text, in id order."""
    if listed := entries(config.get("added_tokens_decoder")):
        tokens = [entries(listed[key]) for key in sorted(listed, key=lambda key: (len(key), key))]
        return {_text_of(t): {key: t[key] is True for key in _MATCHING if key in t} for t in tokens}
    table = required_table(folder.json("added_tokens.json") or {}, "added_tokens.json")
    texts = [str(text) for _, text in sorted(zip(table.ids, table.tokens))]
    special = list(map(_text_of, as_list(config.get("additional_special_tokens")) or ()))
    return {t: {"special": t in special, "normalized": t not in special} for t in texts + special}
