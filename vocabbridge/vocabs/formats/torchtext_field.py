"""torchtext's Field, LabelField and NestedField: a vocabulary, and how it was used."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from typing import Any

from vocabbridge.core.settings import (
    BATCH_FIRST,
    DTYPE,
    FIX_LENGTH,
    INCLUDE_LENGTHS,
    IS_TARGET,
    LOWER,
    NESTED,
    PAD_FIRST,
    POSTPROCESSING,
    PREPROCESSING,
    SEQUENTIAL,
    STOP_WORDS,
    TOKENIZER,
    TOKENIZER_LANGUAGE,
    TRUNCATE_FIRST,
)
from vocabbridge.core.vocab import own_functions
from vocabbridge.tokenizing.steps import stored_steps
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.formats import torchtext_vocab
from vocabbridge.vocabs.guessing import home_made, table_shapes
from vocabbridge.vocabs.guessing.candidates import candidates
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab
from vocabbridge.vocabs.kit.records_to_json import callable_name
from vocabbridge.vocabs.kit.records_to_object import records_to_object

ROLE_ATTRIBUTES = {"unk": "unk_token", "pad": "pad_token", "bos": "init_token", "eos": "eos_token"}
# A Field's attributes have the settings' names.
_FLAGS = (SEQUENTIAL, LOWER, BATCH_FIRST, INCLUDE_LENGTHS, PAD_FIRST, TRUNCATE_FIRST, IS_TARGET)
_WHITESPACE = "torchtext.data.utils._split_tokenizer"
# The only functions that we write a name for: one from a user's file would be called on loading.
_TOKENIZERS = {
    "whitespace": _WHITESPACE,
    "characters": "builtins.list",
    "basic_english": "torchtext.data.utils._basic_english_normalize",
}
_TOKENIZER_NAMES = {
    **{path: name for name, path in _TOKENIZERS.items()},
    "builtins.str.split": "whitespace",
    "onmt.inputters.text_dataset._feature_tokenize": "whitespace",
    "torchtext.data.utils._spacy_tokenize": "spacy",
}
# torchtext makes these anew from their names when it loads a Field.
_NAMED_TOKENIZERS = ("spacy", "moses", "toktok", "revtok", "subword")
_DTYPES = ("int64", "int32", "int16", "uint8", "float64", "float32", "float16")


def is_field(view: NodeView) -> bool:
    return bool(view.class_path) and view.has("pad_token", "unk_token", "init_token", "eos_token")


def read(view: NodeView, context: ReadContext) -> Bundle | None:
    inner = inner_vocab(view, context) if is_field(view) else None
    if inner is None:
        if is_field(view) and view.fields.get("use_vocab") is True and not view.has("vocab"):
            raise kit.NoVocabularyError(
                "it holds a Field from before build_vocab, which has no ids."
            )
        return None
    notes = [note for note in inner.notes if note.code != "guessed-roles"]
    stated = {role: view.fields[name] for role, name in ROLE_ATTRIBUTES.items()}
    settings = settings_of(view.fields)
    if nested := kit.attributes(view.fields.get("nesting_field")):
        settings[NESTED.key] = settings_of(nested)
        stated.update(
            {f"nested_{role}": nested.get(ROLE_ATTRIBUTES[role]) for role in ("bos", "eos")}
        )
    vocab = kit.relabelled(kit.with_roles(kit.only(inner), stated, notes), settings=settings)
    return kit.single_bundle(context.shared(inner, vocab), FORMAT.name, notes)


def inner_vocab(field: NodeView, context: ReadContext) -> Bundle | None:
    """A Field's vocabulary, which a project may have replaced with a class of its own."""
    node = field.fields.get("vocab")
    if (found := context.find_lone(node)) is not None:
        return found
    fields = kit.attributes(node)
    held = {
        name: shape for name, value in fields.items() if (shape := table_shapes.shape_of(value))
    }
    sure = [c for c in candidates(held, fields, named_holder=True) if not c.is_doubtful]
    if len(sure) != 1:
        return None
    notes: list[Note] = []
    vocab = home_made.read(sure[0], fields, notes, context)
    context.place(node, vocab, home_made.NAME)
    return kit.single_bundle(vocab, home_made.NAME, notes)


def settings_of(state: Mapping[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {LOWER.key: False, TOKENIZER.key: _tokenizer_name(state)}
    for flag in _FLAGS:
        if state.get(flag.key) is (not flag.default):
            settings[flag.key] = not flag.default
    for setting in (FIX_LENGTH, STOP_WORDS, PREPROCESSING, POSTPROCESSING):
        if state.get(setting.key) is not None:
            settings[setting.key] = kit.json_data(state[setting.key])
    arguments = kit.as_list(state.get("tokenizer_args")) or ()
    if TOKENIZER.among(settings) == "spacy" and len(arguments) == 2:
        settings[TOKENIZER_LANGUAGE.key] = kit.json_data(arguments[1])
    dtype = str(kit.json_data(state.get("dtype") or DTYPE.default)).removeprefix("torch.")
    return settings if dtype == DTYPE.default else {**settings, DTYPE.key: dtype}


def _tokenizer_name(state: Mapping[str, Any]) -> str:
    arguments = kit.as_list(state.get("tokenizer_args"))
    if arguments and isinstance(arguments[0], str):
        return str(arguments[0])
    tokenize = state.get("tokenize") or (arguments[0] if arguments else None)
    name = "whitespace" if tokenize is None else callable_name(tokenize)
    # Before 0.4 the default was a lambda in the constructor's signature.
    is_old_default = name.startswith("torchtext.data.field.") and name.endswith("<lambda>")
    return "whitespace" if is_old_default else _TOKENIZER_NAMES.get(name, name)


def field_to_records(**state: Any) -> kit.Record:
    """A Field as torchtext 0.4 to 0.8 pickles one, with the defaults for what is not given."""
    defaults = {
        **{flag.key: flag.default for flag in _FLAGS},
        **dict.fromkeys(("init_token", "eos_token", "pad_token", "fix_length", "stop_words")),
        **dict.fromkeys(("preprocessing", "postprocessing")),
        "unk_token": "<unk>",
        "use_vocab": "vocab" in state,
        "dtype": "int64",
        "tokenizer_args": (state.get("tokenize"), "en"),
        "tokenize": kit.Name.of(_WHITESPACE),
    }
    return kit.instance("torchtext.data.field.Field", {**defaults, **state})


def _tokenizer_to_write(vocab: Vocab) -> tuple[str, str]:
    """Its name and language. torchtext hands the language to spaCy, which imports it."""
    from vocabbridge.tokenizing.languages import is_spacy_name

    name, language = str(TOKENIZER.of(vocab)), TOKENIZER_LANGUAGE.of(vocab)
    given = [
        step for step in stored_steps(vocab) if step.get("kind") not in ("lower", "stop_words")
    ]
    if len(given) == 1:
        name, language = str(given[0].get("kind")), given[0].get("language")
    if is_spacy_name(language):
        return name, language
    return TOKENIZER.default if name == "spacy" else name, TOKENIZER_LANGUAGE.default


def _to_records(vocab: Vocab, notes: list[Note]) -> kit.Record:
    state: dict[str, Any] = {flag.key: bool(flag.of(vocab)) for flag in _FLAGS}
    state.update({name: vocab.specials.get(role) for role, name in ROLE_ATTRIBUTES.items()})
    if type(FIX_LENGTH.of(vocab)) is int:
        state["fix_length"] = FIX_LENGTH.of(vocab)
    words = STOP_WORDS.of(vocab)
    if type(words) is list and all(type(word) is str for word in words):
        state["stop_words"] = kit.call("__builtin__.set", words)
    if DTYPE.of(vocab) in _DTYPES:
        state["dtype"] = DTYPE.of(vocab)
    tokenizer, language = _tokenizer_to_write(vocab)
    if tokenizer in _NAMED_TOKENIZERS:
        state.update(tokenize=None, tokenizer_args=(tokenizer, language))
    elif tokenizer in _TOKENIZERS:
        state["tokenize"] = kit.Name.of(_TOKENIZERS[tokenizer])
    if own_functions(vocab):
        message = "a Field cannot store its tokenizer, a function, and would split text at spaces."
        notes.append(Note("tokenizer-differs", message, "error"))
    if state["sequential"] and state["pad_token"] is None:
        message = "it has no padding token, so the Field cannot pad sentences of different lengths."
        notes.append(Note("no-padding", message, "info"))
    classic = torchtext_vocab.classic_records(vocab, stoi=kit.table_to_records(vocab))
    return field_to_records(vocab=classic, **state)


def _make(description: kit.Record) -> Any:
    """Through the constructor, since a Field's attributes and home changed in most releases."""
    import inspect

    torchtext = importlib.import_module("torchtext")
    state, has_legacy = kit.entries(description.state), hasattr(torchtext, "legacy")
    field_class = (torchtext.legacy if has_legacy else torchtext).data.Field
    vocab = state.pop("vocab")
    if has_legacy and hasattr(torchtext.legacy.vocab, "Vocab"):
        vocab.callee = kit.Name.of(torchtext_vocab.LEGACY_CLASS)
    tokenize = state.pop("tokenize")
    state["tokenize"], state["tokenizer_language"] = state.pop("tokenizer_args")
    if tokenize is not None and tokenize.path == _WHITESPACE:
        del state["tokenize"]
    state["dtype"] = kit.Name("torch", state["dtype"])
    accepted = inspect.signature(field_class).parameters
    field = field_class(
        **{name: records_to_object(state[name]) for name in state if name in accepted}
    )
    field.vocab = records_to_object(vocab)
    return field


def _rewrite(view: NodeView, replacement: kit.Replacement) -> None:
    # The layout of batches belongs to the model, so it stays.
    replacement.store_settings(view.node, {s.key: s for s in (LOWER, SEQUENTIAL, STOP_WORDS)})


_WRITER = kit.Writer("torch", kit.of_one(_to_records))

FORMAT = Format(
    "torchtext-field",
    "A torchtext Field around a classic Vocab",
    read,
    writers=torchtext_vocab.with_pickle_writer(_WRITER),
    live=kit.Live(kit.Library("torchtext", "torchtext==0.6.0", before=(0, 12)), _WRITER, _make),
    rewrite=_rewrite,
)
