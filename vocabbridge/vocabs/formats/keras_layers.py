"""Keras's TextVectorization and lookup layers: a config with its weights, or a `.keras` archive."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from vocabbridge.containers import numpy_records
from vocabbridge.containers.arrays import as_sequence, unwrap_scalar
from vocabbridge.containers.document import ARCHIVES
from vocabbridge.containers.pickles.views import callee_path
from vocabbridge.containers.text import text_or_bytes
from vocabbridge.core import limits, thresholds
from vocabbridge.core.notes import with_readings
from vocabbridge.core.settings import FIX_LENGTH
from vocabbridge.tokenizing.steps import with_steps
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.guessing.table_shapes import shape_of
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Token, VocabError
from vocabbridge.vocabs.kit.format import about
from vocabbridge.vocabs.kit.reading import HOME_MADE

if TYPE_CHECKING:
    from vocabbridge.containers.archives import Archive

BARE_WEIGHTS_READINGS = {
    "--from keras-layer": "TextVectorization: '' is 0 and '[UNK]' is 1",
    "--from keras-layer --prepend '[UNK]'": "StringLookup: '[UNK]' is 0",
}
_MOST_OPTIONS = 100
# TensorFlow's lower-casing, punctuation and whitespace are ASCII's.
_LOWER = {"kind": "lower", "ascii_only": True}
_NO_PUNCTUATION = {"kind": "replace", "pattern": r"[!-/:-@\[-`{-~]", "by": ""}
_STANDARDIZING: dict[str, list[Config]] = {
    "lower": [_LOWER],
    "strip_punctuation": [_NO_PUNCTUATION],
    "lower_and_strip_punctuation": [_LOWER, _NO_PUNCTUATION],
}
_SPLITTING: dict[str, list[Config]] = {
    "whitespace": [{"kind": "regex", "pattern": r"[^ \t\n\r\f\v]+"}],
    "character": [{"kind": "characters"}],
}
if TYPE_CHECKING:
    from vocabbridge.containers.archives import Archive

Config = Mapping[str, Any]
_ASSET = "vocabulary.txt"


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if context.document.container in ARCHIVES:
        return _read_archive(view.node, context)
    if (archive := _pickled_archive(view)) is not None:
        return _read_archive(archive, context)
    if context.requested_format == HOME_MADE:  # The tables beside a layer are wanted.
        if _is_config(view.fields):  # Its own list may lack the tokens that come first.
            raise kit.NoVocabularyError(f"its Keras layer is not read with --from {HOME_MADE}.")
        return None
    if _is_config(view.fields):
        return _read_pickled(view.fields, [], context)
    is_whole_file = view.node is context.document.root
    if (
        is_whole_file
        and context.requested_format == FORMAT.name
        and numpy_records.as_array(view.node)
    ):
        return _read_bare_weights([view.node], context)
    if type(view.node) in (tuple, list):
        if len(view.node) > thresholds.MOST_SAVED_TOGETHER:
            return None
        parts = {str(place): part for place, part in enumerate(view.node)}
        bundle = _read_together(parts, context)
        if bundle is None and is_whole_file and type(view.node) is list:
            return _read_bare_weights(view.node, context)
        return bundle
    return None if view.class_path else _read_together(view.fields, context)


def _config_in(node: Any) -> Config | None:
    """What `get_config` gave, bare or as `serialize_keras_object` wraps it."""
    fields = kit.entries(node, _MOST_OPTIONS)
    if "class_name" in fields:
        fields = kit.entries(fields.get("config"), _MOST_OPTIONS)
    return fields if _is_config(fields) else None


def _read_together(parts: Mapping[str, Any], context: ReadContext) -> Bundle | None:
    """People save `get_config()` with `get_weights()`, `get_vocabulary()` or both."""
    configs = {name: config for name, part in parts.items() if (config := _config_in(part))}
    if list(configs) == ["config"]:
        return _noting_others(_read_layers(configs, parts, context), parts)
    # Those that list their own tokens are found by the search, with whatever is beside them.
    if all(_sequence(config.get("vocabulary")) for config in configs.values()):
        return None
    try:
        return _noting_others(_read_layers(configs, parts, context), parts)
    except kit.NoVocabularyError:
        return None  # The search goes on among the parts, and says this of the config itself.


def _noting_others(bundle: Bundle, parts: Mapping[str, Any]) -> Bundle:
    """Names the tables beside the layers, such as the labels, that are no copy of their words."""
    others = [
        name
        for name, part in parts.items()
        if (shape := shape_of(part))
        and (words := [token for token in shape.table.tokens if type(token) is str])
        and not any(all(word in vocab for word in words) for vocab in bundle.values())
    ]
    if not others:
        return bundle
    message = (
        f"what is saved beside its Keras layer ({kit.examples(others)}) is passed over."
        f" --from {HOME_MADE} looks there instead."
    )
    notes = [*bundle.notes, Note("passed-over", message, "info")]
    return Bundle(bundle, format=bundle.format, notes=notes)


def _read_layers(
    configs: Mapping[str, Config], parts: Mapping[str, Any], context: ReadContext
) -> Bundle:
    if len(configs) == 1:
        return _read_pickled(next(iter(configs.values())), list(parts.values()), context)
    vocabs, notes = {}, []
    for name, config in configs.items():
        own = _without_part_words(name)
        beside = [part for key, part in parts.items() if _without_part_words(key) == own]
        # In a tuple, only weights that come after each config in turn are surely its own.
        if list(configs) == [str(place) for place in range(0, 2 * len(configs), 2)]:
            beside = [parts.get(str(int(name) + 1))]
        bundle = _read_pickled(config, beside, context)
        vocabs[own] = kit.only(bundle)
        notes += about(own, bundle.notes)
    return Bundle(vocabs, format=FORMAT.name, notes=notes)


def _without_part_words(name: str) -> str:
    """`en_config` and `en_weights` are parts of one layer, `en`."""
    return re.sub(r"(?i)config|cfg|weights?|vocab(ulary)?", "", name).strip("_") or name


def _read_pickled(config: Config, beside: Sequence[Any], context: ReadContext) -> Bundle:
    stated = _sequence(config.get("vocabulary"))
    lists = [items for items in map(_sequence, beside) if items]
    as_array = kit.as_list if context.document.container == "json" else numpy_records.as_array
    weights = [_from_weights(config, items) for items in lists if as_array(items[0])]
    listed = [items for items in lists if type(unwrap_scalar(items[0])) in (str, bytes, int)]
    # The config may have been saved beside other lists, such as the labels.
    size = kit.integer(config.get("vocabulary_size"))
    found = max(weights, key=lambda tokens: (len(tokens) == size, len(tokens)), default=None)
    if not found and stated:
        found = _numbered(config, stated)
    if not found:
        numbered = (_numbered(config, items) for items in listed)
        found = max((ts for ts in numbered if size in (None, len(ts))), key=len, default=None)
    if not found:
        raise _lost(config)
    return _bundle(config, found, context)


def _read_bare_weights(weights: Sequence[Any], context: ReadContext) -> Bundle | None:
    """A whole file of `get_weights()`: an array of bytes objects, and perhaps one of their ids."""
    if not 1 <= len(weights) <= 2:
        return None
    words, *others = (numpy_records.as_array(node) for node in weights)
    if (
        not words
        or not words.dtype.holds_objects
        or set(map(type, _elements(weights[0]))) != {bytes}
    ):
        return None
    if others and not kit.as_ids(_elements(weights[1])):
        return None
    notes: list[Note] = []
    if not others and context.rule.states_start:
        vocab = kit.Vocab(context.by_position(_decoded(_elements(weights[0]))))
        return kit.single_bundle(kit.with_guesses(vocab, notes), FORMAT.name, notes)
    tokens = _from_weights({}, weights)
    if tokens[:2] != ["", "[UNK]"] or len(set(tokens)) < len(tokens):
        return None
    is_implied = not others and len(tokens) > len(_elements(weights[0]))
    if is_implied and context.requested_format != FORMAT.name:
        fact = "it seems to be a Keras layer's weights, which leave out the tokens that come first."
        notes.append(Note("implied-specials", with_readings(fact, BARE_WEIGHTS_READINGS), "error"))
    return kit.single_bundle(kit.only(_bundle({}, tokens, context)), FORMAT.name, notes)


def _lost(config: Config) -> VocabError:
    if isinstance(path := config.get("vocabulary"), str):
        return kit.NoVocabularyError(
            f"its Keras layer holds no vocabulary: it read the file {kit.short_repr(path)}.",
            "open that file, with --prepend for each of the layer's mask and unknown tokens.",
        )
    return kit.NoVocabularyError(
        "its Keras layer holds no vocabulary: the config has none, and from Keras 3 on"
        " get_weights() leaves it out.",
        "look for a .keras model or the result of get_vocabulary(), or adapt the layer again on"
        " the same text.",
    )


def _sequence(stated: Any) -> Sequence[Any] | None:
    """A list in a config. In a .keras archive, an array or a tuple is wrapped."""
    if kit.class_name(stated) in ("ListWrapper", "_TupleWrapper") and stated.args:
        return as_sequence(stated.args[0])  # TensorFlow's, around any list that a layer keeps
    wrapped = kit.entries(stated).get("config", stated)
    return as_sequence(kit.entries(wrapped).get("value", wrapped)) or None


def _decoded(nodes: Sequence[Any]) -> list[Token]:
    tokens = kit.required_tokens(list(nodes), "vocabulary")
    return [text_or_bytes(token) if isinstance(token, bytes) else token for token in tokens]


def _specials(config: Config) -> tuple[list[Token], list[Token]]:
    """The mask token, where it has an id, and the token of each id for unknown words."""
    mask, unknown = _decoded([config.get("mask_token", ""), config.get("oov_token", "[UNK]")])
    count = kit.integer(config.get("num_oov_indices", 1))
    if count is None:
        raise VocabError("its Keras layer's num_oov_indices is not a number.")
    limits.HIGHEST_ID.check(count, f"it has {count:,} ids for unknown words")
    has_mask = mask is not None and config.get("output_mode", "int") in ("int", None)
    return [mask] if has_mask else [], [unknown] * count


def _numbered(config: Config, words: Sequence[Any]) -> list[Token]:
    """The token of each id, from a list that may or may not start with the specials."""
    mask, unknown = _specials(config)
    start, tokens = mask + unknown, _decoded(words)
    return tokens if tokens[: len(start)] == start else start + tokens


def _elements(node: Any) -> Sequence[Any]:
    array = numpy_records.as_array(node)
    if array is None:
        return kit.as_list(node) or ()
    return (len(array.shape) == 1 and numpy_records.elements(array)) or ()


def _from_weights(config: Config, weights: Sequence[Any]) -> list[Token]:
    # A tf-idf layer has its frequencies among them, and their place varies with the release.
    arrays = (a for a in map(_elements, weights) if a and type(a[0]) not in (float, list))
    first, second = next(arrays, ()), next(arrays, ())
    # Up to TensorFlow 2.5 they are a hash table's keys and values, in no order.
    keys, values = (second, first) if config.get("invert") is True else (first, second)
    ids = kit.as_ids(values) if len(keys) == len(values) else None
    if not ids:
        return _numbered(config, first) if first else []
    mask, unknown = _specials(config)
    tokens = kit.in_id_order(kit.IdTable(_decoded(keys), ids), len(mask + unknown))
    for index, special in enumerate(mask + unknown):
        if tokens[index] is None:
            tokens[index] = special
    return tokens


def _bundle(config: Config, tokens: Sequence[Token], context: ReadContext) -> Bundle:
    mask, unknown = _specials(config)
    # The ids for unknown words all decode to one token, and are none of its own.
    first = len(mask) + len(unknown)
    aliases = {token: i for i, token in enumerate(tokens[first:], first) if token in unknown[:1]}
    length = kit.integer(config.get("output_sequence_length"))
    notes: list[Note] = []
    vocab = kit.Vocab(
        tokens,
        unk_id=kit.single_unknown_id(len(mask), len(unknown), notes),
        aliases={token: index for token, index in aliases.items() if token is not None},
        settings={FIX_LENGTH.key: length} if length else {},
    )
    vocab = kit.with_roles(vocab, {**dict(zip(["pad"], mask)), **dict(zip(["unk"], unknown))})
    if "standardize" in config:
        vocab = with_steps(vocab, _steps(config))
    return kit.single_bundle(kit.with_guessed_roles(vocab, notes), FORMAT.name, notes)


def _steps(config: Config) -> Iterator[Mapping[str, Any]]:
    """What TextVectorization does to text before it looks the tokens up."""
    from vocabbridge.tokenizing.missing import missing

    for key, named in (("standardize", _STANDARDIZING), ("split", _SPLITTING)):
        value = kit.json_data(config[key])
        if isinstance(value, str) and value in named:
            yield from named[value]
        elif value is not None:
            name = value.get("config") if isinstance(value, dict) else value
            yield missing(f"the function {kit.short_repr(name)}", splits=key == "split")
    stated = config.get("ngrams")
    if longest := kit.integer(stated):
        limits.WORD_LENGTH.check(longest, f"its n-grams have {longest:,} words")
        yield {"kind": "ngrams", "sizes": list(range(1, longest + 1))}
    elif sizes := kit.as_ids(_sequence(stated) or ()):
        yield {"kind": "ngrams", "sizes": list(sizes)}


def _read_archive(archive: Archive, context: ReadContext) -> Bundle | None:
    if "config.json" not in archive or "metadata.json" not in archive:
        return None
    if "keras_version" not in archive.text("metadata.json"):
        return None
    assets = [name for name in archive.names if name.endswith(f"/{_ASSET}")]
    layers = list(_layers_in(archive.json("config.json")))
    vocabs: dict[str, kit.Vocab] = {}
    notes: list[Note] = []
    for path, config in layers:
        name = base = str(config.get("name"))
        while name in vocabs:
            name = f"{base}_{len(vocabs)}" if name == base else f"{name}_"
        words = _sequence(config.get("vocabulary"))
        if words is None:
            asset = _asset_of(path, assets, is_alone=len(layers) == 1)
            if asset is None:
                message = (
                    f"one part is passed over: no {_ASSET} is found for {kit.short_repr(name)}."
                )
                notes.append(Note("passed-over", message))
                continue
            words = _asset_words(archive.text(asset), config)
        bundle = _bundle(config, _numbered(config, words), context)
        vocabs[name] = kit.only(bundle)
        notes += about(name, bundle.notes)
        context.place(archive, vocabs[name], FORMAT.name)
    if not vocabs:
        raise kit.NoVocabularyError(
            "it is a Keras model, and holds no TextVectorization or lookup layer's vocabulary.",
            "look for a tokenizer or a vocabulary that was saved beside it.",
        )
    return Bundle(vocabs, format=FORMAT.name, notes=notes)


FORMAT = Format("keras-layer", "Keras's TextVectorization and StringLookup layers", _read)


def _is_config(fields: Config) -> bool:
    if "standardize" in fields:
        return "output_mode" in fields and "split" in fields
    return "num_oov_indices" in fields and "mask_token" in fields


def _pickled_archive(view: NodeView) -> Archive | None:
    """A pickled model, or in Keras 3 a layer, is the bytes of its `.keras` archive."""
    node = view.node
    if type(node) is not kit.Record or len(node.args) != 1:
        return None
    if view.class_path.endswith(".deserialize_model_from_bytecode"):
        content = node.args[0]
    elif callee_path(node.callee) == "builtins.getattr" and "_unpickle_model" in node.callee.args:
        file = node.args[0]
        content = (
            next(iter(kit.as_list(file.state) or ()), None) if type(file) is kit.Record else None
        )
    else:
        return None
    span = numpy_records.span_of(content)
    if span is None or span.head(2) != b"PK":
        return None
    from vocabbridge.containers import archives, zip_file

    return archives.of_zip(zip_file.Members(span), "utf-8")


def _layers_in(
    node: Any, path: tuple[str, ...] = (), depth: int = 0
) -> Iterator[tuple[tuple[str, ...], Config]]:
    """Each lookup layer's config, with the folders that lead to its assets."""
    limits.SETTINGS_NESTING.check(depth, "its layers are nested too deeply")
    config = kit.entries(kit.entries(node).get("config"))
    if _is_config(config):
        yield path, config
        return
    # A layer's folder is named for its class and its place among those of that class.
    seen: Counter[str] = Counter()
    for layer in kit.as_list(config.get("layers")) or ():
        kind = str(kit.entries(layer).get("class_name"))
        folder = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", kind).lower()
        numbered = f"{folder}_{seen[folder]}" if seen[folder] else folder
        seen[folder] += 1
        yield from _layers_in(layer, (*path, numbered), depth + 1)
    # A layer of the user's own may keep another in an attribute.
    for name, value in config.items():
        if isinstance(value, dict):
            yield from _layers_in(value, (*path, name), depth + 1)


def _asset_of(path: tuple[str, ...], assets: Sequence[str], *, is_alone: bool) -> str | None:
    if is_alone and len(assets) == 1:
        return assets[0]
    for asset in assets:
        if tuple(part for part in asset.split("/")[1:-1] if part != "layers") == path:
            return asset
    return None


def _asset_words(text: str, config: Config) -> Sequence[Token]:
    # Nothing is escaped, so the token "\n" of a vocabulary of characters makes two empty lines.
    limits.TOKENS.check(text.count("\n"), "it has too many lines")
    words = re.findall(r"\n(\n(?=\n|\Z)|[^\n]*)", "\n" + text)
    size = kit.integer(config.get("vocabulary_size"))
    if size and size != len(words):
        raise VocabError(
            f"its layer {kit.short_repr(config.get('name'))} has {size:,} tokens, and its"
            f" {_ASSET} has {len(words):,} lines: a token has a line break in it, or the file was"
            " changed."
        )
    if "int" in str(config.get("vocabulary_dtype")):
        return kit.as_ids(words, from_text=True) or words
    return words
