"""Which releases could have written a checkpoint. None of them records its own number."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.views import as_list, attributes, class_name, entries

EARLIEST = "2017"
RELEASES = (
    f"{EARLIEST} 0.1 0.2 0.2.1 0.3 0.4.0 0.4.1 0.5.0 0.6.0 0.7.0 0.7.1 0.7.2 0.8.0 0.8.1 0.8.2 "
    "0.9.0 0.9.1 0.9.2 1.0.0 1.0.1 1.0.2 1.1.0 1.1.1 1.2.0 2.0.0 2.0.1 2.1.0 2.1.1 2.1.2 2.2.0 "
    "2.3.0 3.0.0 3.0.1 3.0.2 3.0.3 3.0.4 3.1.1 3.1.2 3.1.3 3.2.0 3.3 3.4 3.4.1 3.4.2 3.4.3 3.5.0 "
    "3.5.1"
).split()

# An option, the first release that may have it, and the last that may lack it.
_NEW_OPTIONS = [
    ("train_steps", "0.2", "0.1"),
    ("enc_rnn_size", "0.4.0", "0.3"),
    ("log_file_level", "0.6.0", "0.5.0"),
    ("model_dtype", "0.7.2", "0.9.2"),
    ("full_context_alignment", "0.9.2", "0.9.2"),
    ("bridge_extra_node", "1.2.0", "1.1.1"),
    ("model_task", "2.0.0", "1.2.0"),
    ("src_ggnn_size", "2.0.1", "2.1.2"),
    ("freeze_encoder", "2.3.0", "2.2.0"),
    ("layer_norm", "3.1.2", "3.1.1"),
    ("add_ffnbias", "3.2.0", "3.2.0"),
    ("norm_eps", "3.4", "3.3"),
    ("sliding_window", "3.4.2", "3.4.1"),
    ("rotary_theta", "3.5.0", "3.4.3"),
]


def possible_versions(document: Document) -> list[str]:
    """The releases that fit the evidence. A clue that contradicts a surer one is ignored."""
    possible = RELEASES
    for first, last in _evidence(entries(document.root)):
        span = _span(first, last)
        possible = [release for release in possible if release in span] or possible
    return possible


def search_of(versions: list[str]) -> str:
    """The search of the newest of these releases, unless only some of them would cut a line."""
    if all_within(versions, "3.5.0", RELEASES[-1]):
        return "3.5.1"
    searches = {"2.2": "2.2.0", "2.3": "2.3.0", "3.4.2": "3.4.2"}
    return next((key for key in searches if all_within(versions, EARLIEST, searches[key])), "3.4.3")


def all_within(versions: list[str], first: str, last: str) -> bool:
    """Whether each of `versions` is from the release `first` to the release `last`."""
    return set(versions) <= set(_span(first, last))


def _span(first: str, last: str) -> list[str]:
    return RELEASES[RELEASES.index(first) : RELEASES.index(last) + 1]


def _evidence(parts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Spans of releases, the most certain first."""
    newest = RELEASES[-1]
    options, names = members(parts.get("opt")), entries(parts.get("model"))
    if "rnn_size" in options and "hidden_size" not in options:
        yield EARLIEST, "2.3.0"
    else:
        yield "3.0.0", newest
    if any(".embeddings.emb_luts." in name for name in names):
        yield EARLIEST, EARLIEST
    yield from _vocab_layout(parts["vocab"])
    if any(name.endswith(".a_2") for name in names):
        yield EARLIEST, "0.5.0"
    elif any(name.endswith("layer_norm.weight") for name in names):
        yield "0.6.0", newest
    for name, first, last in _NEW_OPTIONS:
        yield (first, newest) if name in options else (EARLIEST, last)


def _vocab_layout(vocab: Any) -> Iterator[tuple[str, str]]:
    source = entries(vocab).get("src")
    pairs = as_list(source)
    first_pair = as_list(pairs[0]) if pairs else None
    if as_list(vocab) is not None:
        yield EARLIEST, "0.7.0"
    elif first_pair:
        release = "0.7.2" if class_name(first_pair[-1]) == "TextMultiField" else "0.7.1"
        yield release, release
    elif "fields" in attributes(source):
        yield ("1.1.0", "1.2.0") if "corpus_id" in entries(vocab) else ("0.8.0", "2.3.0")


def members(node: object) -> dict[str, Any]:
    """An object's attributes, or the entries of the dict that it was saved as."""
    return attributes(node) or entries(node)
