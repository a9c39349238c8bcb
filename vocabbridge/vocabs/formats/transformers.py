"""A folder for transformers' `AutoTokenizer`: `tokenizer.json` and `tokenizer_config.json`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Union

from vocabbridge.containers.document import ARCHIVES
from vocabbridge.core import settings
from vocabbridge.core.bundle import LONE_NAME
from vocabbridge.core.errors import refusal
from vocabbridge.core.vocab import replace
from vocabbridge.tokenizing.steps import stored_tokenizer, with_stored
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.formats import huggingface
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab
from vocabbridge.vocabs.kit.format import about

# What goes round a sentence: BERT's tokens, or those of the roles `bos` and `eos` that are listed.
Frame = Union[Literal["bert"], Sequence[str]]

TOKENIZER_FILE, CONFIG_FILE = "tokenizer.json", "tokenizer_config.json"
# The folder of a translation model's second tokenizer.
TARGET_SIDE = "target/"
_FILES = (TOKENIZER_FILE, CONFIG_FILE)
_ROLES = ("unk", "pad", "bos", "eos", "cls", "sep", "mask")
_BOTH = ("bos", "eos")
_FRAME_OF_FORMAT = {"fairseq": ("eos",), "mlbench": _BOTH, "cotk": _BOTH}
_BATCH_SETTINGS = (settings.FIX_LENGTH, settings.PAD_FIRST, settings.TRUNCATE_FIRST)
_BATCH_OPTIONS = {"model_max_length": int, "padding_side": str, "truncation_side": str}
_PAD = "<pad>"


def tokenizer_files(
    vocab: Vocab,
    notes: list[Note],
    *,
    frame: Frame | None = None,
    max_length: int | None = None,
    finds_masks: bool = False,
) -> dict[str, bytes]:
    """The files by name, for a model's folder. `frame` is by default what the original added."""
    if reasons := huggingface.reasons_to_refuse(vocab):
        raise refusal("transformers cannot keep these ids", reasons)
    whole, written = _framed(vocab, _original_frame(vocab) if frame is None else frame, notes)
    config = _config(written, whole)
    if finds_masks and config["split_special_tokens"]:
        config["split_special_tokens"] = False
        message = "a special token such as [MASK] in the text gets its id, as fill-mask needs."
        notes.append(Note("specials-in-text", message, "info"))
    if max_length is not None:
        config["model_max_length"] = max_length
    files = {TOKENIZER_FILE: whole, CONFIG_FILE: config}
    return {name: json.dumps(data, indent=1).encode() for name, data in files.items()}


def _original_frame(vocab: Vocab, name: str = LONE_NAME, format: str | None = None) -> Frame | None:
    """None for a `tokenizer.json`, which says for itself."""
    from vocabbridge.tokenizing import from_settings, tokenizer, tokenizer_json

    if any(s["kind"] == tokenizer_json.KIND.name for s in tokenizer.tokenizer_of(vocab).steps):
        return None
    if "cls" in vocab.specials and "sep" in vocab.specials:
        return "bert"
    # A Field states a role only for a token that it adds, and OpenNMT-py adds them to the target.
    if from_settings.is_field(vocab) or name == "tgt":
        roles: Sequence[str] = _BOTH
    else:
        roles = _FRAME_OF_FORMAT.get(format or "", ())
    return [role for role in roles if role in vocab.specials]


def _framed(vocab: Vocab, frame: Frame | None, notes: list[Note]) -> tuple[dict[str, Any], Vocab]:
    if "pad" not in vocab.specials and vocab.tokens[:1] == (None,) and _PAD not in vocab:
        specials = {**vocab.specials, "pad": _PAD}
        vocab = replace(vocab, tokens=[_PAD, *vocab.tokens[1:]], specials=specials)
        notes.append(Note("named-padding", f"the unused id 0 is the padding token {_PAD}.", "info"))
    elif "pad" not in vocab.specials:
        message = (
            "it has no padding token, so set the tokenizer's pad_token before padding a batch."
        )
        notes.append(Note("no-padding", message, "info"))
    whole, written = huggingface.described(vocab, notes)
    if frame is not None:
        whole["post_processor"] = _template(written, frame) if frame else None
    return whole, written


def _template(vocab: Vocab, frame: Frame) -> dict[str, Any]:
    def token(role: str, segment: int = 0) -> dict[str, Any]:
        return {"SpecialToken": {"id": vocab.specials[role], "type_id": segment}}

    def sentence(name: str, segment: int = 0) -> dict[str, Any]:
        return {"Sequence": {"id": name, "type_id": segment}}

    roles = ("cls", "sep") if frame == "bert" else frame
    if lacking := [role for role in roles if role not in vocab.specials]:
        raise kit.VocabError(f"the vocabulary has no {kit.examples(lacking)} token to add.")
    if frame == "bert":
        single = [token("cls"), sentence("A"), token("sep")]
        second = [sentence("B", 1), token("sep", 1)]
    else:
        start, end = ([token(role)] if role in frame else [] for role in _BOTH)
        single, second = [*start, sentence("A"), *end], [*start, sentence("B"), *end]
    tokens = [vocab.specials[role] for role in roles]
    return {
        "type": "TemplateProcessing",
        "single": single,
        "pair": single + second,
        "special_tokens": {t: {"id": t, "ids": [vocab[t]], "tokens": [t]} for t in tokens},
    }


def _config(vocab: Vocab, whole: dict[str, Any]) -> dict[str, Any]:
    processor = json.dumps(whole.get("post_processor"))
    has_segments = '"type_id": 1' in processor or '"BertProcessing"' in processor
    config = {
        # The one class that takes tokenizer.json as it is.
        "tokenizer_class": "PreTrainedTokenizerFast",
        **{f"{role}_token": vocab.specials[role] for role in _ROLES if role in vocab.specials},
        "model_input_names": [
            "input_ids",
            *(["token_type_ids"] if has_segments else []),
            "attention_mask",
        ],
        # Otherwise a token that has a role is found in the text, even inside a word.
        "split_special_tokens": not whole["added_tokens"],
        "clean_up_tokenization_spaces": False,
        **_batch_options(kit.entries(stored_tokenizer(vocab).get("batches"))),
    }
    if type(length := settings.FIX_LENGTH.of(vocab)) is int:
        config["model_max_length"] = length
    if settings.PAD_FIRST.of(vocab):
        config["padding_side"] = "left"
    if settings.TRUNCATE_FIRST.of(vocab):
        config["truncation_side"] = "left"
    return config


def _arrange(bundle: Bundle) -> tuple[Bundle, list[Note]]:
    ((name, vocab),) = bundle.items()
    if huggingface.reasons_to_refuse(vocab):
        return bundle, []
    notes: list[Note] = []
    whole, written = _framed(vocab, _original_frame(vocab, name, bundle.format), notes)
    arranged = huggingface.holding(whole, written, _BATCH_SETTINGS)
    return Bundle({name: arranged}, settings=_config(written, whole)), notes


def _to_records(bundle: Bundle, notes: list[Note]) -> dict[str, Any]:
    whole = huggingface.to_records(kit.only(bundle), notes)
    return {TOKENIZER_FILE: whole, CONFIG_FILE: dict(bundle.settings)}


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if context.document.container not in ARCHIVES:  # A result is read back as one object.
        return _read_files(*map(view.fields.get, _FILES)) if view.has(*_FILES) else None
    if context.requested_format not in (None, FORMAT.name):
        return None

    def read_in(folder: str) -> Bundle | None:
        return _read_files(*(view.node.json(folder + name) for name in _FILES))

    names = {name for name in view.node.names if name.endswith(_FILES)}
    if names == set(_FILES):
        return read_in("")
    if names == {CONFIG_FILE} and "vocab.txt" in view.node:
        from vocabbridge.vocabs.kit.bert_folder import as_tokenizer_files

        files = as_tokenizer_files(view.node, kit.entries(view.node.json(CONFIG_FILE)))
        return _read_files(*files) if files else None
    if names != {*_FILES, *(TARGET_SIDE + name for name in _FILES)}:
        return None
    source, target = read_in(""), read_in(TARGET_SIDE)
    if source is None or target is None:
        return None
    notes = [*about("src", source.notes), *about("tgt", target.notes)]
    sides = {"src": kit.only(source), "tgt": kit.only(target)}
    return Bundle(sides, format=FORMAT.name, notes=notes)


def _read_files(whole: Any, options: Any) -> Bundle | None:
    config = kit.entries(options)
    # A role's token is its text, or a dict that has the text and how it is matched.
    stated = {role: config.get(f"{role}_token") for role in _ROLES}
    roles = {role: kit.entries(token).get("content", token) for role, token in stated.items()}
    bundle = huggingface.read_whole(NodeView.of(whole), FORMAT.name, roles)
    if bundle is None or not (batches := _batch_options(config)):
        return bundle
    vocab = kit.only(bundle)
    vocab = with_stored(vocab, {**stored_tokenizer(vocab), "batches": batches})
    return kit.single_bundle(vocab, FORMAT.name, bundle.notes)


def _batch_options(config: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: config[key] for key, kind in _BATCH_OPTIONS.items() if type(config.get(key)) is kind
    }


FORMAT = Format(
    "transformers",
    "A folder for transformers' AutoTokenizer",
    _read,
    writers=(kit.Writer("folder", _to_records, huggingface.REFUSES),),
    arrange=_arrange,
    is_tokenizer=True,
)
