"""Removes what training left behind from whatever is written to be deployed or published."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

from vocabbridge.containers import sentencepiece_file
from vocabbridge.containers.pickles.views import as_list, as_set, as_table
from vocabbridge.core import settings
from vocabbridge.core.bundle import Bundle, as_bundle, change_each
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, relabelled, replace
from vocabbridge.tokenizing import sentencepiece_model
from vocabbridge.tokenizing.steps import stored_steps, stored_tokenizer

# Only these suffixes, since a folder's name can have a dot too: `iwslt14.tokenized.de-en`.
_FILE_NAME = re.compile(
    r"(?:^|[/\\])([^/\\\n]{1,255}\.(?:model|spiece|codes|bpe|vocab|txt|jsonl?|ya?ml|[ct]sv|src|tgt"
    r"|pth?|bin|ckpt|params|pkl|npy|npz|vec|log|py|gz|zip))\Z"
)
_ABSOLUTE_PATH = re.compile(
    r"""(?:^|[\s="':,])(?:(?:~|\$\{?\w+\}?|\.\.?|\w+:/?)?/|(?:\w:|\.\.?|\\)\\)[\w.]"""
)
_SEPARATOR = re.compile(r"[^\s</\\][/\\]+(?![\s>/\\])")
_FOLDER_KEY = re.compile(r"(?i)(dir|directory|folder|path|root)s?$|^data$")
_PATH_KEY = re.compile(
    r"(?i)dir|folder|path|root|file|data|corpus|model|save|load|log|vocab|out|input|checkpoint|ckpt"
    r"|config|train|valid|dev|test|eval|src|tgt|from|emb|vec|cache|resume|codes|bpe"
    r"|(^|_)(exp|experiment|run|arg[sv])(_|$)"
)
# Their values have slashes of their own: `</s>`, `\w+`, `Sci/Tech`.
_TEXT_KEY = re.compile(r"(?i)(pattern|regex|filter|token|word|label|class|classe|separator|sep)s?$")
_LEAST_WORDS = 3
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


def for_publishing(vocabs: Vocab | Mapping[str, Vocab]) -> Bundle:
    """Copies with no count of a word that has no id, and no folder name of the training machine.

    Ids, vectors and sharing stay, and any text is split as before.
    """
    bundle = as_bundle(vocabs)
    return Bundle(
        change_each(bundle, lambda _, vocab: _publishable_vocab(vocab)),
        format=bundle.format,
        notes=bundle.notes,
        settings=_publishable_settings(bundle.settings),
    )


def without_folders(data: Any, key: str = "") -> Any:
    """JSON data with each path cut to its file's name, or to `""` if it may be a folder's."""
    if isinstance(data, list):
        return [without_folders(item, key) for item in data]
    if isinstance(data, dict):
        # A key can be a path too. Its position keeps it apart from others of the same file name.
        return {
            f"{position}:{_file_name(name)}" if _is_path(name, "") else name: without_folders(
                value, name
            )
            for position, (name, value) in enumerate(data.items())
        }
    return _file_name(data) if isinstance(data, str) and _is_path(data, key) else data


def words_in(node: object) -> list[Token]:
    """The words of a record that lists some: a table's keys, or the text in a list or its rows."""
    if (table := as_table(node)) is not None:
        return [key for key in table.keys if isinstance(key, (str, bytes))]
    items = as_set(node) or as_list(node) or ()
    cells = (cell for item in items for cell in (item if type(item) in (list, tuple) else [item]))
    return [cell for cell in cells if isinstance(cell, (str, bytes))]


def has_most_of(words: Collection[Token], vocab: Vocab) -> bool:
    """Whether these are the vocabulary's words, and not options that are named by a few of them."""
    needed = max(_LEAST_WORDS, (len(vocab) - len(vocab.specials)) / 2)
    return len(words) >= needed and sum(word in vocab for word in set(words)) >= needed


def _is_path(text: str, key: str) -> bool:
    if _FOLDER_KEY.search(key):
        return True
    if _TEXT_KEY.search(key):
        return bool(_SEPARATOR.search(text) and _file_name(text))
    if _ABSOLUTE_PATH.search(text):
        return True
    separators = len(_SEPARATOR.findall(text))
    if not separators or not any(map(str.isalpha, text)):
        return False
    return separators > 1 or bool(_PATH_KEY.search(key) or _file_name(text))


def _file_name(path: str) -> str:
    found = _FILE_NAME.search(path)
    return found[1] if found else ""


def _publishable_vocab(vocab: Vocab) -> Vocab:
    kept = _publishable_settings(vocab.settings)
    if steps := stored_steps(vocab):
        tokenizer = {**stored_tokenizer(vocab), "steps": list(map(_publishable_step, steps))}
        kept[settings.SPLITTING.key] = tokenizer
    if vocab.counts and not all(token in vocab for token in vocab.counts):
        counts = {token: count for token, count in vocab.counts.items() if token in vocab}
        return replace(vocab, counts=counts, settings=kept)
    return relabelled(vocab, settings=kept)


def _publishable_settings(stated: Mapping[str, Any]) -> dict[str, Any]:
    """Of our own settings only spaCy's language can be a path. A user's own may be anything."""
    kept = dict(stated)
    for key, value in stated.items():
        if key == settings.TOKENIZER_LANGUAGE.key and isinstance(value, str):
            kept[key] = _last_part(value)
        elif key not in settings.DECLARED:
            kept[key] = without_folders(value, key)
    return kept


def _publishable_step(step: dict[str, Any]) -> dict[str, Any]:
    if isinstance(step.get("model"), str):  # SentencePiece's, alone or inside pyonmttok
        model = sentencepiece_file.without_training_data(sentencepiece_model.content_of(step))
        return {**step, "model": sentencepiece_model.step_for(model)["model"]}
    if isinstance(step.get("what"), str):  # A missing step quotes the path of its model.
        what = _QUOTED.sub(lambda path: repr(_last_part(path[0][1:-1])), step["what"])
        return {**step, "what": what}
    return step


def _last_part(path: str) -> str:
    """A model's own name. The `./` keeps a spaCy model's path from passing for a language."""
    *folders, name = re.split(r"[/\\]+", path.rstrip("/\\"))
    return f"./{name}" if folders else name
