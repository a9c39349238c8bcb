"""Writes a vocabulary and its tokenizer as the content of a `tokenizer.json`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from vocabbridge.core import settings
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab, id_table, replace
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.tokenizing import oniguruma
from vocabbridge.tokenizing.pipeline import (
    WHITESPACE_SPLIT,
    JsonObject,
    Pipeline,
    added_token,
    cutting,
    numbered,
    replacing,
)
from vocabbridge.tokenizing.table import kind_of
from vocabbridge.tokenizing.tokenizer import Lookup, tokenizer_to_export
from vocabbridge.tokenizing.tokenizer_json import model_tokens, model_type

_WORDS_IN_A_PATTERN = 20_000
_AFTER_A_MODEL = ("affix", "missing")
# Below any way of spelling the token from other pieces, so that text never gets it.
_UNREACHABLE_SCORE = -1e4
_NO_PIECE = "\U0010fffd"


def export_tokenizer(vocab: Vocab, notes: list[Note]) -> tuple[JsonObject, Vocab]:
    """The file's content, and the table that it holds: a kind of step may respell the tokens."""
    steps, lookup = tokenizer_to_export(vocab, notes)
    pipeline = Pipeline(_without_rare_words(vocab, lookup, notes), notes)
    for step in steps:
        kind = kind_of(step)
        if "vocab" not in pipeline.model or kind.name in _AFTER_A_MODEL:
            kind.add_to_tokenizer_json(step, pipeline)
        elif kind.name != "whitespace":
            pipeline.differs(
                f"tokenizer.json ends with its subword model, so the later {kind.name!r} step"
                " is left out. Ids differ wherever that changes a piece."
            )
    _keep_verbatim_tokens(pipeline)
    if "vocab" not in pipeline.model and pipeline.pre_tokenizers[-1:] == [WHITESPACE_SPLIT]:
        _note_spaced_tokens(pipeline)
    _skip_words(pipeline, lookup)
    try:
        _renumber(pipeline)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise VocabError("the tokenizer.json that it holds is damaged.") from error
    return pipeline.finished(), pipeline.vocab


def _without_rare_words(vocab: Vocab, lookup: Lookup, notes: list[Note]) -> Vocab:
    """Without the rare words that Keras numbered and never gave out."""
    limit = lookup.limit
    if limit is None or limit >= len(vocab):
        return vocab
    message = (
        f"the words from id {limit} on are left out, since num_words kept them from the model."
    )
    notes.append(Note("rare-words-left-out", message, "info"))
    tokens = list(vocab.tokens[:limit])
    if vocab.unk_id is not None and vocab.unk_id >= limit:
        tokens += [None] * (vocab.unk_id - limit) + [vocab.tokens[vocab.unk_id]]
    specials = {role: token for role, token in vocab.specials.items() if token in tokens}
    return replace(vocab, tokens=tokens, specials=specials, vectors=None)


def _keep_verbatim_tokens(pipeline: Pipeline) -> None:
    """Only those that the source had: an added token is matched even inside a word."""
    vocab, verbatim = pipeline.vocab, settings.VERBATIM_TOKENS.of(pipeline.vocab)
    if isinstance(verbatim, list):
        added = [added_token(t, vocab[t]) for t in verbatim if isinstance(t, str) and t in vocab]
        pipeline.rest.setdefault("added_tokens", added)


def _skip_words(pipeline: Pipeline, lookup: Lookup) -> None:
    """No model skips an unknown word, so a last pre-tokenizer keeps only the known ones."""
    if lookup.skips_unknown and "vocab" not in pipeline.model:
        words = [str(token) for token in id_table(pipeline.vocab) if token != ""]
        pipeline.pre_tokenizers += map(cutting, _patterns_for_other_words(words))
    elif lookup.skips_unknown:
        pipeline.differs("the original skipped unknown pieces, and tokenizer.json cannot.")
    elif lookup.skips_rare and lookup.limit is not None:
        pipeline.differs(
            f"the original skipped the words that it had numbered {lookup.limit} or more, and"
            " tokenizer.json gives them the unknown id. Remove them from the text first."
        )


def _patterns_for_other_words(words: list[str]) -> Iterator[str]:
    """tokenizers 1.0 limits a pattern's size, so each has the words of some first letters."""
    count = len(words) // _WORDS_IN_A_PATTERN + 1
    groups = [[word for word in words if ord(word[0]) % count == i] for i in range(count)]
    starts = [oniguruma.literal("".join(sorted({word[0] for word in group}))) for group in groups]
    yield rf"\A[^{''.join(starts)}][\s\S]*" if words else r"[\s\S]+"
    for start, group in zip(starts, groups):
        if group:
            yield rf"\A(?!{oniguruma.as_tree(group)}\z)[{start}][\s\S]*"


def _note_spaced_tokens(pipeline: Pipeline) -> None:
    if spaced := [token for token in id_table(pipeline.vocab) if str(token).split() != [token]]:
        message = (
            f"{counted(len(spaced), 'token')} ({examples(spaced)}) keep their ids, but"
            " text cannot reach them: it is split at whitespace."
        )
        pipeline.notes.append(Note("unreachable-tokens", message, "info"))


def _renumber(pipeline: Pipeline) -> None:
    """Gives the model the vocabulary's ids, which may be in another order than its own."""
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


def _own_ids(model: JsonObject, added: list[str]) -> dict[str, int]:
    table = model["vocab"]
    ids = dict(table) if isinstance(table, dict) else numbered(model_tokens(model))
    for token in added:
        ids.setdefault(token, len(ids))
    return ids


def _own_unknown(model: JsonObject) -> Any:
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


def _can_merge(merge: Any, model: JsonObject, ids: Mapping[Any, int]) -> bool:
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
