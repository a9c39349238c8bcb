"""Hugging Face's `tokenizer.json`, alone or in a pickled Tokenizer, and `vocab.txt`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from vocabbridge import format_kit as kit
from vocabbridge.containers.numpy_records import span_of
from vocabbridge.format_kit import Bundle, Format, NodeView, Note, ReadContext, Vocab, refusals
from vocabbridge.format_kit.oddities import gaps
from vocabbridge.model.settings import (
    LOWER,
    TOKENIZER,
    VERBATIM_TOKENS,
    WORDPIECE_PREFIX,
)
from vocabbridge.model.span import Span
from vocabbridge.model.subwords import has_continuations
from vocabbridge.pickles.views import callee_path, name_of

_CLASS = "tokenizers.Tokenizer"
_LONGEST_WORD = 100
# Python lower-cases a word's last sigma to its final form, and Hugging Face does not.
_FINAL_SIGMA = {
    "type": "Replace",
    "pattern": {"Regex": "(?<=\\p{L})Σ(?!\\p{L})"},
    "content": "ς",
}


def is_word_pieces(lines: Sequence[str]) -> bool:
    return "[UNK]" in lines and has_continuations(lines)


def read_vocab_txt(lines: Sequence[kit.Token], notes: list[Note]) -> Bundle:
    # Of two duplicates, every Hugging Face reader takes the last.
    numbering = kit.reconcile(lines, kit.IdTable(lines, range(len(lines))), notes)
    settings = {WORDPIECE_PREFIX.key: "##"} if has_continuations(lines) else {}
    vocab = numbering.vocab(settings=settings)
    return kit.lone(kit.with_guesses(vocab, notes), FORMAT.name, notes)


def _read_text(text: str, context: ReadContext) -> Bundle | None:
    if context.requested_format != FORMAT.name:
        return None
    return read_vocab_txt(context.by_position([line.rstrip() for line in kit.lines_of(text)]), [])


def _pickled_json(node: Any) -> Span | None:
    """A Tokenizer pickles its JSON: as its state, or from 1.0 for a method of its class."""
    if kit.class_path(node) == _CLASS:
        return span_of(node.state)
    is_method = type(node) is kit.Record and callee_path(node.callee) == "builtins.getattr"
    is_own = is_method and node.args and _CLASS in map(name_of, node.callee.args)
    return span_of(node.args[0]) if is_own else None


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if (pickled := _pickled_json(view.node)) is not None:
        view = NodeView.of(kit.parse_json(pickled.read().decode(errors="replace")))
    model = kit.entries(view.fields.get("model")) if view.has("added_tokens") else {}
    if "vocab" not in model:
        return None
    pieces = kit.as_list(model["vocab"])
    if pieces is None:
        table = kit.required_table(model["vocab"], "vocab")
    else:  # Unigram lists (piece, score) in id order.
        listed = kit.required_tokens([(kit.as_list(piece) or [[]])[0] for piece in pieces], "vocab")
        table = kit.IdTable(listed, range(len(listed)))
    added = [kit.entries(token) for token in kit.as_list(view.fields["added_tokens"]) or ()]
    extra = _added_table(added, table)
    notes: list[Note] = []
    numbering = kit.reconcile(
        None, kit.IdTable([*table.tokens, *extra.tokens], [*table.ids, *extra.ids]), notes
    )
    settings = _settings(view.fields, model)
    # Lower-casing spares these, so `[CLS]` in the text is still `[CLS]`.
    verbatim = [token.get("content") for token in added if token.get("normalized") is False]
    if LOWER.among(settings) and (
        cased := [t for t in verbatim if isinstance(t, str) and t != t.lower()]
    ):
        settings[VERBATIM_TOKENS.key] = cased
    vocab = numbering.vocab(settings=settings)
    stated = {
        r.removesuffix("_token"): t
        for r, t in kit.entries(view.fields.get("role_to_token")).items()
    }
    vocab = kit.with_roles(vocab, {**stated, "unk": model.get("unk_token")})
    # An `unk_token` that the model's own table lacks makes an unknown word an error.
    has_unknown = "unk" in vocab.specials and vocab.specials["unk"] in table.tokens
    unk_id = vocab[vocab.specials["unk"]] if has_unknown else kit.integer(model.get("unk_id"))
    return kit.lone(
        kit.with_guessed_roles(kit.relabelled(vocab, unk_id=unk_id), notes), FORMAT.name, notes
    )


def _added_table(added: Sequence[Mapping[str, Any]], model: kit.IdTable) -> kit.IdTable:
    """The added tokens that the model lacks. The library numbers them anew when it loads them."""
    contents = kit.required_tokens([token.get("content") for token in added], "added_tokens")
    known = set(model.tokens)
    new = [token for token in dict.fromkeys(contents) if token not in known]
    return kit.IdTable(new, range(len(known), len(known) + len(new)))


def _steps(node: Any, key: str) -> list[dict[str, Any]]:
    step = kit.entries(node)
    return [kit.entries(inner) for inner in kit.as_list(step.get(key)) or ()] or (
        [step] if step else []
    )


def _settings(fields: Mapping[str, Any], model: Mapping[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    normalizers = [s for s in _steps(fields.get("normalizer"), "normalizers") if s != _FINAL_SIGMA]
    if any(
        step.get("type") == "Lowercase" or step.get("lowercase") is True for step in normalizers
    ):
        settings[LOWER.key] = True
    kind = model.get("type", "BPE" if "merges" in model else "WordLevel")
    prefix = model.get("continuing_subword_prefix")
    if kind == "WordPiece" or (isinstance(prefix, str) and prefix and kind != "BPE"):
        settings[WORDPIECE_PREFIX.key] = prefix if isinstance(prefix, str) else "##"
    steps = [*normalizers, *_steps(fields.get("pre_tokenizer"), "pretokenizers"), {"type": kind}]
    names = [name for step in steps if isinstance(name := step.get("type"), str)]
    usual = ("Lowercase", "WhitespaceSplit", "WordLevel", "WordPiece")
    if unusual := [name for name in names if name not in usual]:
        settings[TOKENIZER.key] = " + ".join(unusual)
    return settings


def _to_records(vocab: Vocab, notes: list[Note]) -> dict[str, Any]:
    ids = kit.id_table(vocab)
    # The key is required. Naming no token is how a file says that an unknown word is an error.
    unknown = kit.unknown_token(vocab)
    if vocab.unk_id is None:
        unknown = "<no unknown token>"
        while unknown in ids:
            unknown += "!"
    model = {"type": "WordLevel", "vocab": dict(ids), "unk_token": unknown}
    if isinstance(prefix := WORDPIECE_PREFIX.of(vocab), str):
        model.update(type="WordPiece", continuing_subword_prefix=prefix)
        model["max_input_chars_per_word"] = max(
            [_LONGEST_WORD, *(len(str(token)) for token in ids)]
        )
    if spaced := [token for token in ids if str(token).split() != [token]]:
        message = (
            f"{kit.counted(len(spaced), 'token')} ({kit.examples(spaced)}) keep their ids, but"
            " text cannot reach them: it is split at whitespace."
        )
        notes.append(Note("unreachable-tokens", message))
    if gaps(vocab):
        message = "it has unused ids, so a token added to it later can collide with another's id."
        notes.append(Note("gaps", message))
    # tokenizers 1.0 reads version 1.0 too, while 0.x refuses 2.0.
    return {
        "version": "1.0",
        "added_tokens": _added_tokens(vocab),
        "normalizer": _normalizer(vocab),
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        **dict.fromkeys(("post_processor", "decoder", "truncation", "padding")),
        "model": model,
    }


def _added_tokens(vocab: Vocab) -> list[dict[str, Any]]:
    """Only those that the source had: an added token is matched even inside a word."""
    verbatim = VERBATIM_TOKENS.of(vocab)
    if not isinstance(verbatim, list):
        return []
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return [
        {"id": vocab[token], "content": token, **flags, "special": True}
        for token in verbatim
        if isinstance(token, str) and token in vocab
    ]


def _normalizer(vocab: Vocab) -> dict[str, Any] | None:
    if not LOWER.of(vocab):
        return None
    if not any("ς" in str(token) for token in vocab.tokens):
        return {"type": "Lowercase"}
    return {"type": "Sequence", "normalizers": [_FINAL_SIGMA, {"type": "Lowercase"}]}


_LAST_GAP = refusals.without(
    "an unused last id", lambda vocab: [len(vocab) - 1] if vocab.tokens[-1:] == (None,) else []
)
_REFUSES = (
    refusals.NOT_TEXT,
    _LAST_GAP,
    refusals.DUPLICATES,
    refusals.SYNONYMS,
    refusals.UNNAMED_UNKNOWN,
)

FORMAT = Format(
    "huggingface",
    "Hugging Face's tokenizer.json (and vocab.txt, to read)",
    _read,
    _read_text,
    (kit.Writer("json", kit.of_one(_to_records), _REFUSES),),
)
