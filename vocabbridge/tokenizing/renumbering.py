"""Gives a `tokenizer.json` a vocabulary's ids, which may be in another order than its own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from vocabbridge.core.errors import VocabError
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.tokenizing import oniguruma
from vocabbridge.tokenizing.pipeline import Part, Pipeline, cutting, numbered, replacing
from vocabbridge.tokenizing.tokenizer_json import model_tokens, model_type

# Below any way of spelling the token from other pieces, so that text never gets it.
_UNREACHABLE_SCORE = -1e4
_NO_PIECE = "\U0010fffd"


def renumber(pipeline: Pipeline) -> None:
    vocab, model = pipeline.vocab, pipeline.model
    ids: Mapping[Any, int] = id_table(vocab)
    own = model_tokens(model)
    added = [token["content"] for token in pipeline.rest.get("added_tokens", ())]
    if "vocab" in model and _own_ids(model, added) == ids and _own_unknown(model) == vocab.unk_id:
        return
    kind = model_type(model)
    lacking = [token for token in dict.fromkeys(own + added) if token not in ids]
    if lacking and kind != "WordLevel":
        pipeline.differs(
            f"the vocabulary lacks {counted(len(lacking), 'piece')} ({examples(lacking)}) that its"
            " tokenizer gives or merges through, and tokenizer.json can use only pieces that have"
            " an id. A word that needs one is split into other pieces there. For the original's"
            " ids, split the text with vocab.tokenize and look the pieces up."
        )
    if kind == "Unigram":
        _keep_specials_from_text(pipeline, set(own + added))
        scores = dict(model["vocab"])
        listed = [[token, scores.get(token, _UNREACHABLE_SCORE)] for token in vocab.tokens]
        pipeline.model = {**model, "vocab": listed, "unk_id": vocab.unk_id}
    else:
        pipeline.model = {**model, "vocab": dict(ids), "unk_token": _unknown(vocab)}
    if kind == "BPE":
        pipeline.model["merges"] = [m for m in model["merges"] if _can_merge(m, model, ids)]
    rest = pipeline.rest
    kept = [token for token in rest.get("added_tokens", ()) if token["content"] in ids]
    rest["added_tokens"] = [{**token, "id": ids[token["content"]]} for token in kept]
    rest.update({key: _with_ids(rest.get(key), ids) for key in ("post_processor", "padding")})


def _own_ids(model: Part, added: list[str]) -> dict[str, int]:
    table = model["vocab"]
    ids = dict(table) if isinstance(table, dict) else numbered(model_tokens(model))
    for token in added:
        ids.setdefault(token, len(ids))
    return ids


def _own_unknown(model: Part) -> Any:
    table = model["vocab"]
    return table.get(model.get("unk_token")) if isinstance(table, dict) else model.get("unk_id")


def _unknown(vocab: Vocab) -> Any:
    if vocab.unk_id is not None:
        return vocab.tokens[vocab.unk_id]
    # Naming no token is how a file says that an unknown word is an error.
    unknown = "<no unknown token>"
    while unknown in vocab:
        unknown += "!"
    return unknown


def _can_merge(merge: Any, model: Part, ids: Mapping[Any, int]) -> bool:
    left, right = merge.split(" ") if isinstance(merge, str) else merge
    result = left + right.removeprefix(model.get("continuing_subword_prefix") or "")
    return left in ids and right in ids and result in ids


def _keep_specials_from_text(pipeline: Pipeline, pieces: set[str]) -> None:
    """Unigram takes any listed token, such as `<s>`, before it gives up on an unknown character."""
    vocab = pipeline.vocab
    texts = [str(token) for token in vocab.tokens if token not in pieces]
    specials = [t for t in texts if t[:1] + t[-1:] in ("<>", "[]") or t in vocab.specials.values()]
    unknown = sorted({c for token in specials for c in token if c not in vocab})
    if not unknown:
        return
    pattern = f"[{oniguruma.literal(''.join(unknown))}]"
    if pipeline.model.get("byte_fallback"):
        pipeline.pre_tokenizers.append(cutting(pattern, "Isolated"))
    else:
        pipeline.normalizers.append(replacing(pattern, _NO_PIECE))


def _with_ids(part: Any, ids: Mapping[Any, int]) -> Any:
    """A post-processor or padding, each of which names its tokens beside their ids."""
    if isinstance(part, list):
        return [_with_ids(member, ids) for member in part]
    if not isinstance(part, dict):
        return part
    changed = {key: _with_ids(value, ids) for key, value in part.items()}
    if "tokens" in part and "ids" in part:
        changed["ids"] = [_id_of(token, ids) for token in part["tokens"]]
    if "pad_token" in part:
        changed["pad_id"] = _id_of(part["pad_token"], ids)
    for role in ("cls", "sep"):
        if isinstance(part.get(role), list):
            changed[role] = [part[role][0], _id_of(part[role][0], ids)]
    return changed


def _id_of(token: Any, ids: Mapping[Any, int]) -> int:
    if token not in ids:
        raise VocabError(
            f"its tokenizer adds the token {short_repr(token)}, which the vocabulary lacks.",
            "give the tokenizer that the vocabulary was made with.",
        )
    return ids[token]
