"""What the installer needs to put this package under torchtext's import names."""

from __future__ import annotations

import importlib
import sys
from typing import Any

from vocabbridge.compat import torchtext
from vocabbridge.compat.missing_names import make_placeholder_modules
from vocabbridge.compat.releases import full_version
from vocabbridge.compat.torchtext import datasets, legacy, pickle_names, releases, vocab
from vocabbridge.compat.torchtext.vocab import classic, modern, shared_name

_SAME_PATHS = [
    *legacy.MIRRORED,
    *(f"legacy.{path}" for path in [*legacy.MIRRORED, "vocab"]),
    *(f"datasets.{module}" for module in datasets._MADE_MODULES),
    "functional",
    "legacy",
    "nn",
    "transforms",
    "vocab",
    "vocab.vectors",
    "vocab.vocab_factory",
]
MODULES = {
    "torchtext": torchtext.__name__,
    **{f"torchtext.{path}": f"{torchtext.__name__}.{path}" for path in _SAME_PATHS},
    "torchtext._torchtext": f"{torchtext.__name__}.encoders",
    **dict.fromkeys(
        ["torchtext.nn.modules", "torchtext.nn.modules.multiheadattention"], torchtext.nn.__name__
    ),
    "torchtext.vocab.vocab": modern.__name__,
    **make_placeholder_modules(
        "torchtext",
        """
        data.datasets_utils experimental experimental.datasets experimental.functional
        experimental.transforms experimental.vectors experimental.vocab models
        prototype prototype.generate prototype.models prototype.transforms
        """,
    ),
}


def take_old_names(release: str | None) -> None:
    """Behave as `release`, if it is known, and pickle our classes under its names."""
    if release is not None:
        releases.name_release(release)
        torchtext.__version__ = full_version("torchtext", release)
        vars(vocab)["Vocab"] = modern.Vocab if releases.since(10) else classic.Vocab
    pickle_names.take_old_names()


allow_in_torch_load = pickle_names.register_safe_globals


def add_to_real_library() -> None:
    """Let the files of every release load beside one real torchtext, which keeps its own names."""
    for name, members in pickle_names.PICKLED_MODULES.items():
        try:
            real = importlib.import_module(name)
        except ImportError:
            sys.modules[name] = importlib.import_module(MODULES[name])
            continue
        for member in members:
            vars(real).setdefault(member.__name__, member)
    real_vocab = importlib.import_module("torchtext.vocab").Vocab
    shared_name.real_classes.add(real_vocab)
    _adopt_other_releases_states(real_vocab)


def _adopt_other_releases_states(real: Any) -> None:
    """Every release has `torchtext.vocab.Vocab`. One that the real class cannot restore is ours."""
    is_classic = hasattr(real, "set_vectors")
    restore = getattr(real, "__setstate__", None)
    if restore is None:  # Before 0.4 a state was only copied, which suits every classic one.
        return

    def set_state(self: Any, state: dict[str, Any]) -> None:
        is_own = "unk_index" in state if is_classic else modern.is_modern_state(state)
        if is_own or type(self) is not real:
            restore(self, state)
        else:
            object.__setattr__(self, "__class__", classic.Vocab)
            self.__setstate__(state)

    real.__setstate__ = set_state
