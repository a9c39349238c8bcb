"""What OpenNMT-py's layouts share: a source, a target, their features, and four specials."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from vocabbridge.containers.pickles.views import attributes, entries
from vocabbridge.core.bundle import Bundle, listed
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import FEATURES
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import examples, short_repr

SIDES = ("src", "tgt")
SPECIALS = {"unk": "<unk>", "pad": "<blank>", "bos": "<s>", "eos": "</s>"}


def with_stated_tokenizers(bundle: Bundle, checkpoint: Any) -> Bundle:
    options = entries(checkpoint).get("opt")
    if options is None:
        return bundle
    from vocabbridge.tokenizing.opennmt_transforms import with_transforms

    return with_transforms(bundle, attributes(options) or entries(options))


def feature_names(bundle: Bundle, side: str) -> list[str]:
    """A side's features in the order of their embeddings. OpenNMT-py 2 lets users name them."""
    recorded = FEATURES.of(bundle)
    named = recorded.get(side) if isinstance(recorded, Mapping) else None
    if isinstance(named, list):
        return [name for name in named if isinstance(name, str) and name in bundle]
    numbered = [name for name in bundle if re.fullmatch(f"{side}_feat_[0-9]{{1,9}}", name)]
    return sorted(numbered, key=lambda name: int(name.rpartition("_")[2]))


def with_both_sides(bundle: Bundle) -> tuple[Bundle, list[Note]]:
    """A lone vocabulary is written as a shared one."""
    if len(bundle) > 1:
        return bundle, []
    (vocab,) = bundle.values()
    note = Note("shared", "the one vocabulary is written as both src and tgt.", "info")
    return Bundle(dict.fromkeys(SIDES, vocab), settings=bundle.settings), [note]


def with_numbered_features(bundle: Bundle, notes: list[Note]) -> Bundle:
    """For the layouts that know features only by their position."""
    names = {
        name: f"{side}_feat_{number}"
        for side in SIDES
        for number, name in enumerate(feature_names(bundle, side))
    }
    notes += [
        Note("renamed", f"the feature {short_repr(old)} is written as {new}.", "info")
        for old, new in names.items()
        if old != new
    ]
    settings = {key: value for key, value in bundle.settings.items() if key != FEATURES.key}
    return Bundle(
        {names.get(name, name): vocab for name, vocab in bundle.items()}, settings=settings
    )


def check_names(bundle: Bundle, feature_sides: tuple[str, ...]) -> None:
    allowed = {*SIDES, *(name for side in feature_sides for name in feature_names(bundle, side))}
    if set(bundle) != allowed:
        features = "".join(f", and {side}_feat_0 onward" for side in feature_sides)
        raise VocabError(
            f"this format holds src and tgt{features}; the vocabularies here are {listed(bundle)}.",
            "choose one with --name, or pass {'src': ..., 'tgt': ...} to save in Python.",
        )


def special_token(vocab: Vocab, role: str) -> Token:
    return vocab.specials.get(role, SPECIALS[role])


def note_missing_specials(
    name: str, tokens: Mapping[str, Token], vocab: Vocab, notes: list[Note]
) -> None:
    if missing := [token for token in tokens.values() if token is not None and token not in vocab]:
        message = f"it lacks {examples(missing)}, which OpenNMT-py will encode as unknown words."
        notes.append(Note("missing-specials", message, vocab=name))
