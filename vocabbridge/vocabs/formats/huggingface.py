"""Hugging Face's `tokenizer.json`, alone or in a pickled Tokenizer, and `vocab.txt`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from vocabbridge.containers.numpy_records import span_of
from vocabbridge.containers.pickles.views import callee_path, name_of
from vocabbridge.core.settings import (
    DECLARED,
    LOWER,
    NESTED,
    POSTPROCESSING,
    RESERVED,
    TOKENIZER,
    VERBATIM_TOKENS,
    WORDPIECE_PREFIX,
    Setting,
)
from vocabbridge.core.span import Span
from vocabbridge.tokenizing.pipeline import (
    FINAL_SIGMA,
    LOWERCASE,
    SEPARATORS,
    WHITESPACE_SPLIT,
    replacing,
)
from vocabbridge.tokenizing.steps import stored_steps, with_steps
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab, refusals
from vocabbridge.vocabs.kit.oddities import gaps

_CLASS = "tokenizers.Tokenizer"
# Whatever these say, the written file does, or a warning of the writer's own says that it cannot.
_TEXT_SETTINGS = [
    s for s in DECLARED.values() if s.changes_ids and s not in (NESTED, POSTPROCESSING)
]
_SIGMAS = (FINAL_SIGMA, replacing(r"(?<=\p{L})Σ(?!\p{L})", "ς"))  # The second is 0.1.0's.
_AS_PYTHON = (*_SIGMAS, SEPARATORS)
_FOR_WHITESPACE: tuple[list[Any], ...] = (
    [],
    [SEPARATORS],
    [_SIGMAS[1], LOWERCASE],
    [SEPARATORS, FINAL_SIGMA, LOWERCASE],
    [FINAL_SIGMA, LOWERCASE, SEPARATORS],
)


def _read_text(text: str, context: ReadContext) -> Bundle | None:
    if context.requested_format != FORMAT.name:
        return None
    from vocabbridge.vocabs.guessing.text.lines import word_pieces

    return word_pieces(context.by_position([line.rstrip() for line in kit.lines_of(text)]), [])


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
    return read_whole(view, FORMAT.name, {})


def read_whole(view: NodeView, format: str, roles: Mapping[str, Any]) -> Bundle | None:
    """The content of a `tokenizer.json`, with any `roles` that another file states."""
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
    vocab = kit.with_roles(vocab, {**stated, **roles, "unk": model.get("unk_token")})
    # An `unk_token` that the model's own table lacks makes an unknown word an error.
    has_unknown = "unk" in vocab.specials and vocab.specials["unk"] in table.tokens
    unk_id = vocab[vocab.specials["unk"]] if has_unknown else kit.integer(model.get("unk_id"))
    vocab = kit.relabelled(vocab, unk_id=unk_id)
    if any(roles.values()):
        vocab = kit.with_roles(vocab, {**roles, **vocab.specials})
    else:
        vocab = kit.with_guessed_roles(vocab, notes)
    whole = view.node if type(view.node) is dict else kit.json_data(view.node)
    return kit.single_bundle(_with_tokenizer(vocab, whole), format, notes)


def _with_tokenizer(vocab: Vocab, whole: dict[str, Any]) -> Vocab:
    from vocabbridge.tokenizing import tokenizer_json

    extras = any(whole.get(part) for part in ("post_processor", "truncation", "padding"))
    only_looks_up = tokenizer_json.model_type(whole["model"]) == "WordLevel" and not extras
    is_plain = only_looks_up and whole.get("pre_tokenizer") == WHITESPACE_SPLIT
    # What we write for whitespace needs no library when it comes back.
    is_ours = _steps(whole.get("normalizer"), "normalizers") in _FOR_WHITESPACE
    if is_plain and is_ours and not whole["added_tokens"] and not whole.get("decoder"):
        return vocab
    step = tokenizer_json.step_for(whole, has_own_table=True)
    return with_steps(vocab, [step], implied=is_plain)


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
    normalizers = [
        s for s in _steps(fields.get("normalizer"), "normalizers") if s not in _AS_PYTHON
    ]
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


def reasons_to_refuse(vocab: Vocab) -> list[str]:
    return [reason for rule in REFUSES if (reason := rule.broken_by(vocab))]


def export_tokenizer(vocab: Vocab, notes: list[Note]) -> tuple[dict[str, Any], Vocab]:
    """The content of the file, and the vocabulary as it is spelled there."""
    from vocabbridge.tokenizing import json_export

    whole, written = json_export.export_tokenizer(vocab, notes)
    if gaps(written):
        message = "it has unused ids, so a token added to it later can collide with another's id."
        notes.append(Note("gaps", message, "info"))
    return whole, written


def with_file_as_tokenizer(
    whole: dict[str, Any], vocab: Vocab, kept: Sequence[Setting] = ()
) -> Vocab:
    """The vocabulary with the file as its tokenizer, in place of the settings that went into it."""
    from vocabbridge.tokenizing import tokenizer_json

    done = {setting.key for setting in (*_TEXT_SETTINGS, *kept)}
    others = {key: value for key, value in vocab.settings.items() if key not in done}
    # In a tokenizer.json the reserved tokens are tokens like the rest, which changes no id.
    others.pop(RESERVED.key, None)
    step = tokenizer_json.step_for(whole)
    return with_steps(kit.relabelled(vocab, settings=others), [step], implied=True)


def _arrange(bundle: Bundle) -> tuple[Bundle, list[Note]]:
    ((name, vocab),) = bundle.items()
    if reasons_to_refuse(vocab):
        return bundle, []
    notes: list[Note] = []
    return Bundle({name: with_file_as_tokenizer(*export_tokenizer(vocab, notes))}), notes


def to_records(vocab: Vocab, notes: list[Note]) -> Any:
    """For a vocabulary that `with_file_as_tokenizer` gave."""
    return kit.parse_json(stored_steps(vocab)[0]["json"])


_LAST_GAP = refusals.without(
    "an unused last id", lambda vocab: [len(vocab) - 1] if vocab.tokens[-1:] == (None,) else []
)
REFUSES = (
    refusals.NOT_TEXT,
    _LAST_GAP,
    refusals.DUPLICATES,
    refusals.SYNONYMS,
    refusals.UNNAMED_UNKNOWN,
)

FORMAT = Format(
    "huggingface",
    "Hugging Face's tokenizer.json, or a vocab.txt to read",
    _read,
    _read_text,
    (kit.Writer("json", kit.of_one(to_records), REFUSES),),
    arrange=_arrange,
    is_tokenizer=True,
)
