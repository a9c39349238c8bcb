"""A folder for transformers' `AutoTokenizer`.

It is written as `tokenizer.json` and `tokenizer_config.json`. It is read as `AutoTokenizer` reads
it: the tokenizer's class makes one `tokenizer.json` of the folder's tables, options and added
tokens. transformers 5 drops the parts of a `tokenizer.json` that its class lacks, and the space
that `<mask>` takes in. Both stay here, as in 4, since the models were trained with them.
"""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Union

from vocabbridge.containers import sentencepiece_file
from vocabbridge.containers.document import ARCHIVES
from vocabbridge.core import limits, settings
from vocabbridge.core.bundle import LONE_NAME
from vocabbridge.core.errors import prefix_errors, refusal
from vocabbridge.core.vocab import FAIRSEQ_SPECIALS, replace
from vocabbridge.tokenizing.pipeline import (
    WHITESPACE_SPLIT,
    JsonObject,
    added_token,
    document,
    in_sequence,
    numbered,
    template,
)
from vocabbridge.tokenizing.steps import stored_steps, stored_tokenizer, with_stored
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.formats import huggingface
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab
from vocabbridge.vocabs.kit.format import about

if TYPE_CHECKING:
    from vocabbridge.containers.archives import Archive

# What goes around a sentence: BERT's tokens, or those of the roles `bos` and `eos` that are listed.
Frame = Union[Literal["bert"], Sequence[str]]

TOKENIZER_FILE, CONFIG_FILE = "tokenizer.json", "tokenizer_config.json"
# The folder of a translation model's second tokenizer.
TARGET_SIDE = "target/"
_FILES = (TOKENIZER_FILE, CONFIG_FILE)
# In the order in which transformers numbers those that a table lacks.
_ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
_BOTH = ("bos", "eos")
_FRAME_OF_FORMAT = {"fairseq": ("eos",), "mlbench": _BOTH, "cotk": _BOTH}
_BATCH_SETTINGS = (settings.FIX_LENGTH, settings.PAD_FIRST, settings.TRUNCATE_FIRST)
_BATCH_OPTIONS = {
    "model_max_length": int,
    "padding_side": str,
    "truncation_side": str,
    "model_input_names": list,
}
_PAD = "<pad>"
_TABLES = ("vocab.txt", "vocab.json")
_SENTENCEPIECE_FILES = ("sentencepiece.bpe.model", "spiece.model", "spm.model", "tokenizer.model")
_ADDED_FILE = "added_tokens.json"
_EXTRA = ("additional_special_tokens", "extra_special_tokens")
_MATCHING = ("single_word", "lstrip", "rstrip", "normalized")
_END_OF_TEXT = "<|endoftext|>"
# The class that takes a tokenizer.json as it is, and our name for the two files of byte-level BPE
# as the tokenizers library saves them.
_PLAIN, _BYTES = "PreTrained", "byte-level BPE"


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
    whole, written = huggingface.export_tokenizer(vocab, notes)
    if frame is not None:
        # A recorded prefix or suffix is part of the sentence.
        has_affixes = any(step.get("kind") == "affix" for step in stored_steps(vocab))
        single = kit.entries(whole["post_processor"]).get("single") if has_affixes else None
        sentence = [item.get("SpecialToken", {}).get("id") for item in single or [{}]]
        is_bare = not frame and sentence == [None]
        whole["post_processor"] = None if is_bare else _template(written, frame, sentence)
    return whole, written


def _template(vocab: Vocab, frame: Frame, sentence: list[Any]) -> JsonObject:
    roles = ("cls", "sep") if frame == "bert" else frame
    if lacking := [role for role in roles if role not in vocab.specials]:
        raise kit.VocabError(f"the vocabulary has no {kit.examples(lacking)} token to add.")
    if frame == "bert":
        return _bert_frame(kit.id_table(vocab), vocab.specials)
    start, end = ([vocab.specials[role]] if role in frame else [] for role in _BOTH)
    return template(kit.id_table(vocab), [*start, *sentence, *end], [*start, *sentence, *end])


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
        "split_special_tokens": not any(token.get("special") for token in whole["added_tokens"]),
        "clean_up_tokenization_spaces": False,
        **_batch_options(kit.entries(stored_tokenizer(vocab).get("batches"))),
    }
    # Without this option, transformers 4 turns the pre-tokenizer's off.
    if kit.entries(whole.get("pre_tokenizer")).get("add_prefix_space") is True:
        config["add_prefix_space"] = True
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
    arranged = huggingface.with_file_as_tokenizer(whole, written, _BATCH_SETTINGS)
    return Bundle({name: arranged}, settings=_config(written, whole)), notes


def _to_records(bundle: Bundle, notes: list[Note]) -> dict[str, Any]:
    whole = huggingface.to_records(kit.only(bundle), notes)
    return {TOKENIZER_FILE: whole, CONFIG_FILE: dict(bundle.settings)}


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if context.document.container not in ARCHIVES:  # A result is read back as one object.
        whole, config = map(view.fields.get, _FILES)
        return _as_bundle(whole, kit.entries(config)) if view.has(*_FILES) else None
    if context.requested_format not in (None, FORMAT.name):
        return None
    archive: Archive = view.node
    nested = {name for name in archive.names if "/" in name and name.endswith(_FILES)}
    if not nested:
        return _read_folder(archive)
    if nested != {TARGET_SIDE + name for name in _FILES}:
        return None
    source, target = _read_folder(archive), _read_folder(archive.part(TARGET_SIDE, nested))
    if source is None or target is None:
        return None
    notes = [*about("src", source.notes), *about("tgt", target.notes)]
    sides = {"src": kit.only(source), "tgt": kit.only(target)}
    return Bundle(sides, format=FORMAT.name, notes=notes)


def _read_folder(folder: Archive) -> Bundle | None:
    if not any(name in folder for name in (TOKENIZER_FILE, *_TABLES, *_SENTENCEPIECE_FILES)):
        return None
    stated = kit.entries(folder.json(CONFIG_FILE))
    name = _class_name(folder, stated)
    if name is None:
        return None
    rules = _CLASSES.get(name)
    has_own_code = stated.get("auto_map") or "word_tokenizer_type" in stated
    if rules is None or has_own_code or stated.get("do_basic_tokenize") is False:
        return _read_unknown_class(folder, name, _with_role_file(folder, stated))
    config = {**rules.options, **_with_role_file(folder, stated)}
    for role, token in rules.roles.items():
        if not _roles(config).get(role):
            config[f"{role}_token"] = token
    if TOKENIZER_FILE in folder:
        whole = folder.json(TOKENIZER_FILE)
    else:
        whole = rules.from_tables(folder, config) if rules.from_tables else None
    if not _has_model(whole):
        return None
    _apply_options(whole, config)
    ids = _add_tokens(whole, folder, config, rules)
    if TOKENIZER_FILE not in folder and rules.frame:
        whole["post_processor"] = rules.frame(ids, _roles(config))
    return _as_bundle(whole, config)


def _has_model(whole: Any) -> bool:
    from vocabbridge.tokenizing import tokenizer_json

    return tokenizer_json.is_whole(whole) and "vocab" in whole["model"]


def _class_name(folder: Archive, stated: Mapping[str, Any]) -> str | None:
    """Without `Tokenizer` and `Fast`. None where nothing shows a folder of transformers."""
    try:
        model = kit.entries(folder.json("config.json"))
    except kit.VocabError:  # Any program may have a file of that name.
        model = {}
    name = stated.get("tokenizer_class") or model.get("tokenizer_class")
    if isinstance(name, str):
        return name.removesuffix("Fast").removesuffix("Tokenizer")
    if isinstance(model_type := model.get("model_type"), str):
        # Such a BERT was told its case by the program that loaded it, and the tokens show it.
        is_untold = CONFIG_FILE not in folder and TOKENIZER_FILE not in folder
        if is_untold and "vocab.txt" in folder and _ADDED_FILE not in folder:
            return None
        spelled = model_type.replace("-", "").replace("_", "")
        spelled = _CLASS_OF_MODEL.get(spelled, spelled)
        return next((name for name in _CLASSES if name.lower() == spelled.lower()), model_type)
    # An early release saved no class, so the files have to show it.
    if "do_lower_case" in stated and "vocab.txt" in folder:
        return "Bert"
    if TOKENIZER_FILE in folder:
        return _PLAIN if CONFIG_FILE in folder else None
    if "vocab.json" in folder and "merges.txt" in folder:
        table = kit.entries(folder.json("vocab.json"))
        if "Ġ" in table and not any(token.endswith("</w>") for token in table):
            return "Roberta" if "<s>" in table else "GPT2" if _END_OF_TEXT in table else _BYTES
    return "" if CONFIG_FILE in folder and "vocab.txt" not in folder else None


def _with_role_file(folder: Archive, stated: Mapping[str, Any]) -> dict[str, Any]:
    """A config that lists the added tokens is complete. An older one has files that override it."""
    if "added_tokens_decoder" in stated:
        return dict(stated)
    roles = kit.entries(folder.json("special_tokens_map.json"))
    extra = [*_listed(stated, _EXTRA[0]), *_listed(roles, _EXTRA[0])]
    return {**stated, **roles, **({_EXTRA[0]: extra} if extra else {})}


def _listed(config: Mapping[str, Any], key: str) -> list[Any]:
    return list(kit.as_list(config.get(key)) or kit.entries(config.get(key)).values())


def _text_of(token: Any) -> Any:
    """A token is its text, or a dict that has the text and how it is matched."""
    return kit.entries(token).get("content", token)


def _roles(config: Mapping[str, Any]) -> dict[str, Any]:
    roles = {role: _text_of(config.get(f"{role}_token")) for role in _ROLES}
    return {role: token for role, token in roles.items() if isinstance(token, str)}


def _apply_options(whole: JsonObject, config: Mapping[str, Any]) -> None:
    """The class's options override what a `tokenizer.json` says."""
    normalizer = kit.entries(whole.get("normalizer"))
    pre_tokenizer = kit.entries(whole.get("pre_tokenizer"))
    if normalizer.get("type") == "BertNormalizer" and "tokenize_chinese_chars" in config:
        accents = config.get("strip_accents")
        whole["normalizer"] = {
            **normalizer,
            "lowercase": bool(config.get("do_lower_case", normalizer.get("lowercase"))),
            "strip_accents": None if accents is None else bool(accents),
            "handle_chinese_chars": bool(config["tokenize_chinese_chars"]),
        }
    if pre_tokenizer.get("type") == "ByteLevel" and "add_prefix_space" in config:
        has_space = bool(config["add_prefix_space"])
        whole["pre_tokenizer"] = {**pre_tokenizer, "add_prefix_space": has_space}


def _add_tokens(
    whole: JsonObject, folder: Archive, config: Mapping[str, Any], rules: _Class
) -> dict[str, int]:
    """Lists every token that is matched whole in text. Gives the ids of all the tokens."""
    from vocabbridge.tokenizing import tokenizer_json

    named = [config.get(f"{role}_token") for role in _ROLES]
    named += [token for key in _EXTRA for token in _listed(config, key)]
    if not any("<extra_id_" in str(token) for token in named):
        named += [f"<extra_id_{number}>" for number in range(_extra_ids(config))]
    special = {text: token for token in named if isinstance(text := _text_of(token), str) and text}
    mask = _roles(config).get("mask") if rules.mask_takes_space else None

    def matching(text: str, stated: Any) -> dict[str, Any]:
        is_special = text in special or kit.entries(stated).get("special") is True
        flags = {key: flag is True for key, flag in kit.entries(stated).items() if key in _MATCHING}
        usual = {"normalized": not is_special, "lstrip": text == mask}
        return {**added_token(text, 0), **usual, **flags, "special": is_special}

    added = {token["content"]: token for token in tokenizer_json.added_tokens(whole)}
    if "added_tokens_decoder" in config:
        listed = kit.entries(config["added_tokens_decoder"])
        for key in sorted(listed, key=lambda key: (len(key), key)):
            if isinstance(text := _text_of(listed[key]), str):
                added[text] = matching(text, listed[key])
    else:
        table = kit.required_table(folder.json(_ADDED_FILE) or {}, _ADDED_FILE)
        for _, token in sorted(zip(table.ids, map(str, table.tokens))):
            added.setdefault(token, matching(token, None))
    for text, stated in special.items():
        added[text] = {**added.get(text, matching(text, stated)), "special": True}
    own = whole["model"]["vocab"]
    ids = dict(own) if isinstance(own, dict) else {row[0]: i for i, row in enumerate(own)}
    if config.get("split_special_tokens") is True:
        added = {t: token for t, token in added.items() if t not in ids or not token.get("special")}
    whole["added_tokens"] = [
        {**token, "id": ids.setdefault(text, len(ids))} for text, token in added.items()
    ]
    return ids


def _extra_ids(config: Mapping[str, Any]) -> int:
    count = kit.integer(config.get("extra_ids")) or 0
    limits.TOKENS.check(count, f"it asks for {count:,} extra tokens")
    return count


def _as_bundle(whole: Any, config: Mapping[str, Any]) -> Bundle | None:
    bundle = huggingface.read_whole(NodeView.of(whole), FORMAT.name, _roles(config))
    if bundle is None or not (batches := _batch_options(config)):
        return bundle
    vocab = kit.only(bundle)
    vocab = with_stored(vocab, {**stored_tokenizer(vocab), "batches": batches})
    return kit.single_bundle(vocab, FORMAT.name, bundle.notes)


def _read_unknown_class(folder: Archive, name: str, config: Mapping[str, Any]) -> Bundle | None:
    """Its table gives the ids of tokens. What the class does to raw text is not known."""
    from vocabbridge.tokenizing.missing import ANY_SPEC, missing

    what = f"transformers' tokenizer for {kit.short_repr(name)}" if name else "a transformers class"
    whole, spec, notes = folder.json(TOKENIZER_FILE), f"FOLDER/{TOKENIZER_FILE}", []
    if whole is None:
        model: JsonObject = {"type": "WordLevel", "unk_token": _roles(config).get("unk")}
        if "vocab.json" in folder or "vocab.txt" in folder:
            model["vocab"] = _json_table(folder) or _line_table(folder)
        elif (pieces := _sentencepiece_model(folder)) is not None:
            model["vocab"] = numbered(piece.text for piece in pieces.pieces)
            message = (
                f"{what} may number the pieces of its SentencePiece model anew. Give the .model"
                " file itself for the model's own ids, or save the tokenizer again with"
                " transformers, which writes a tokenizer.json."
            )
            notes.append(Note("guessed-ids", message, "error"))
        whole, spec = document(model), ANY_SPEC
    if not _has_model(whole):
        return None
    _add_tokens(whole, folder, config, _CLASSES[_PLAIN])
    if (bundle := _as_bundle(whole, config)) is None:
        return None
    vocab = kit.only(bundle)
    # The file's own step stays for its way of joining tokens.
    own = stored_steps(vocab) if TOKENIZER_FILE in folder else []
    steps = [missing(what, spec, splits=not own), *own]
    vocab = with_stored(vocab, {**stored_tokenizer(vocab), "steps": steps, "implied": not own})
    return kit.single_bundle(vocab, FORMAT.name, [*bundle.notes, *notes])


def _line_table(folder: Archive) -> dict[str, int]:
    lines = kit.lines_of(folder.text("vocab.txt")) if "vocab.txt" in folder else []
    return {line.rstrip(): index for index, line in enumerate(lines)}


def _json_table(folder: Archive) -> dict[Any, int]:
    table = kit.required_table(folder.json("vocab.json") or {}, "vocab.json")
    return dict(zip(table.tokens, table.ids))


def _sentencepiece_model(folder: Archive) -> sentencepiece_file.Model | None:
    name = next((name for name in _SENTENCEPIECE_FILES if name in folder), None)
    if name is None:
        return None
    folder.count_as_read(name)
    with prefix_errors(name):
        return sentencepiece_file.parse(folder.span(name).read())


def _word_pieces(folder: Archive, config: Mapping[str, Any]) -> JsonObject | None:
    from vocabbridge.tokenizing import bert

    if not (table := _line_table(folder)):
        return None
    whole = bert.bert_description(table, lower=True, unknown=_roles(config).get("unk", "[UNK]"))
    return {**whole, "decoder": bert.DECODER}


def _byte_level(folder: Archive, config: Mapping[str, Any]) -> JsonObject | None:
    from vocabbridge.tokenizing import bpe

    if "vocab.json" not in folder or "merges.txt" not in folder:
        return None
    found = bpe.read_merges(folder.text("merges.txt").encode())
    if found is None:
        raise kit.VocabError("its merges.txt is damaged: each line must hold two symbols.")
    whole = bpe.gpt2_description(table := _json_table(folder), bpe.pairs_in(found[1]))
    if config.get("add_bos_token") is True and (start := _roles(config).get("bos")) in table:
        whole["post_processor"] = template(table, [start, None], [start, None], 1)
    return whole


def _unigram(
    folder: Archive, arrange: Callable[[list[Any]], list[Any]], unk_id: int
) -> JsonObject | None:
    """transformers' own reading of a SentencePiece model, which is simpler than SentencePiece's."""
    model = _sentencepiece_model(folder)
    if model is None:
        return None
    if model.algorithm != "unigram":
        raise kit.VocabError(
            f"its SentencePiece model is a {model.algorithm} model, and its class needs unigram.",
            "give the .model file itself.",
        )
    marks = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    mapping = {
        "type": "Precompiled",
        "precompiled_charsmap": b64encode(model.character_map).decode(),
    }
    kinds = sentencepiece_file.PieceType
    rows = arrange([[piece.text, piece.score] for piece in model.pieces])
    return document(
        {"type": "Unigram", "unk_id": unk_id, "vocab": rows, "byte_fallback": False},
        added_tokens=[
            {**added_token(piece.text, 0), "special": piece.type == kinds.CONTROL}
            for piece in model.pieces
            if piece.type in (kinds.CONTROL, kinds.USER_DEFINED)
        ],
        normalizer=mapping if model.character_map else None,
        pre_tokenizer=in_sequence([WHITESPACE_SPLIT, marks], "pretokenizers"),
        decoder=marks,
    )


def _xlm_roberta(folder: Archive, config: Mapping[str, Any]) -> JsonObject | None:
    """fairseq's four special tokens replace the model's three, so every other id moves by one."""
    first = [[token, 0.0] for token in FAIRSEQ_SPECIALS.values()]
    return _unigram(folder, lambda rows: [*first, *rows[3:], ["<mask>", 0.0]], unk_id=3)


def _t5(folder: Archive, config: Mapping[str, Any]) -> JsonObject | None:
    extra = [[f"<extra_id_{number}>", 0.0] for number in reversed(range(_extra_ids(config)))]
    return _unigram(folder, lambda rows: rows + extra, unk_id=2)


def _bert_frame(ids: Mapping[Any, int], roles: Mapping[str, Any]) -> JsonObject:
    return template(ids, [roles["cls"], None, roles["sep"]], [None, roles["sep"]], 1)


def _roberta_frame(ids: Mapping[Any, int], roles: Mapping[str, Any]) -> JsonObject:
    return template(ids, [roles["cls"], None, roles["sep"]], [roles["sep"], None, roles["sep"]])


def _t5_frame(ids: Mapping[Any, int], roles: Mapping[str, Any]) -> JsonObject:
    return template(ids, [None, roles["eos"]], [None, roles["eos"]])


class _Class(NamedTuple):
    """What a tokenizer class of transformers makes of a folder."""

    # The defaults of the special tokens, and of the other options.
    roles: Mapping[str, str] = {}
    options: Mapping[str, Any] = {}
    # For a folder with no `tokenizer.json`: that file's content, and its post-processor.
    from_tables: Callable[[Archive, Mapping[str, Any]], JsonObject | None] | None = None
    frame: Callable[[Mapping[Any, int], Mapping[str, Any]], JsonObject] | None = None
    mask_takes_space: bool = False


_BERT = _Class(
    {role: f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")},
    {"do_lower_case": True, "tokenize_chinese_chars": True},
    _word_pieces,
    _bert_frame,
)
_ROBERTA = _Class(
    dict(zip(_ROLES, ("<s>", "</s>", "<unk>", "</s>", "<pad>", "<s>", "<mask>"))),
    {"add_prefix_space": False},
    _byte_level,
    _roberta_frame,
    mask_takes_space=True,
)
_NO_SEGMENTS = {"model_input_names": ["input_ids", "attention_mask"]}
# Only the classes that the tests compare with transformers itself.
_CLASSES = {
    **dict.fromkeys((_PLAIN, "TokenizersBackend"), _Class()),
    **dict.fromkeys(
        ("Bert", "ConvBert", "Electra", "LayoutLM", "MobileBert", "SqueezeBert"), _BERT
    ),
    "DistilBert": _BERT._replace(options={**_BERT.options, **_NO_SEGMENTS}),
    "MPNet": _ROBERTA._replace(
        roles={**_ROBERTA.roles, "unk": "[UNK]"}, options=_BERT.options, from_tables=_word_pieces
    ),
    "GPT2": _Class(dict.fromkeys(_ROLES[:3], _END_OF_TEXT), _ROBERTA.options, _byte_level),
    _BYTES: _Class(from_tables=_byte_level),
    **dict.fromkeys(("Roberta", "Bart", "Longformer"), _ROBERTA),
    "XLMRoberta": _ROBERTA._replace(options={}, from_tables=_xlm_roberta),
    "T5": _Class(
        {"eos": "</s>", "unk": "<unk>", "pad": "<pad>"}, {"extra_ids": 100}, _t5, _t5_frame
    ),
}
# The model types whose tokenizer has another name.
_CLASS_OF_MODEL = dict.fromkeys(("gptneo", "gptj"), "GPT2")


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
