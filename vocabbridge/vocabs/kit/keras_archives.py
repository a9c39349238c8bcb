"""Where a `.keras` archive keeps its lookup layers' configs and words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from vocabbridge.containers import numpy_records
from vocabbridge.containers.pickles.records import Record
from vocabbridge.containers.pickles.views import as_list, callee_path, entries
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.tokens import Token
from vocabbridge.core.wording import short_repr
from vocabbridge.vocabs.kit.id_tables import as_ids, integer
from vocabbridge.vocabs.kit.reading import NodeView

if TYPE_CHECKING:
    from vocabbridge.containers.archives import Archive

Config = Mapping[str, Any]
ASSET = "vocabulary.txt"


def is_config(fields: Config) -> bool:
    if "standardize" in fields:
        return "output_mode" in fields and "split" in fields
    return "num_oov_indices" in fields and "mask_token" in fields


def pickled_archive(view: NodeView) -> Archive | None:
    """A pickled model, or in Keras 3 a layer, is the bytes of its `.keras` archive."""
    node = view.node
    if type(node) is not Record or len(node.args) != 1:
        return None
    if view.class_path.endswith(".deserialize_model_from_bytecode"):
        content = node.args[0]
    elif callee_path(node.callee) == "builtins.getattr" and "_unpickle_model" in node.callee.args:
        file = node.args[0]
        content = next(iter(as_list(file.state) or ()), None) if type(file) is Record else None
    else:
        return None
    span = numpy_records.span_of(content)
    if span is None or span.head(2) != b"PK":
        return None
    from vocabbridge.containers import archives, zip_reading

    return archives.of_zip(zip_reading.Members(span), "utf-8")


def layers_in(
    node: Any, path: tuple[str, ...] = (), depth: int = 0
) -> Iterator[tuple[tuple[str, ...], Config]]:
    """Each lookup layer's config, with the folders that lead to its assets."""
    limits.SETTINGS_NESTING.check(depth, "its layers are nested too deeply")
    config = entries(entries(node).get("config"))
    if is_config(config):
        yield path, config
        return
    # A layer's folder is named for its class and its place among those of that class.
    seen: Counter[str] = Counter()
    for layer in as_list(config.get("layers")) or ():
        kind = str(entries(layer).get("class_name"))
        folder = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", kind).lower()
        numbered = f"{folder}_{seen[folder]}" if seen[folder] else folder
        seen[folder] += 1
        yield from layers_in(layer, (*path, numbered), depth + 1)
    # A layer of the user's own may keep another in an attribute.
    for name, value in config.items():
        if isinstance(value, dict):
            yield from layers_in(value, (*path, name), depth + 1)


def asset_of(path: tuple[str, ...], assets: Sequence[str], *, is_alone: bool) -> str | None:
    if is_alone and len(assets) == 1:
        return assets[0]
    for asset in assets:
        if tuple(part for part in asset.split("/")[1:-1] if part != "layers") == path:
            return asset
    return None


def asset_words(text: str, config: Config) -> Sequence[Token]:
    # Nothing is escaped, so the token "\n" of a vocabulary of characters makes two empty lines.
    limits.TOKENS.check(text.count("\n"), "it has too many lines")
    words = re.findall(r"\n(\n(?=\n|\Z)|[^\n]*)", "\n" + text)
    size = integer(config.get("vocabulary_size"))
    if size and size != len(words):
        raise VocabError(
            f"its layer {short_repr(config.get('name'))} has {size:,} tokens, and its {ASSET} has"
            f" {len(words):,} lines: a token has a line break in it, or the file was changed."
        )
    if "int" in str(config.get("vocabulary_dtype")):
        return as_ids(words, from_text=True) or words
    return words
