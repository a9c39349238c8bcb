"""What the installer needs to put this package under torchtext's import names."""

from __future__ import annotations

from vocabbridge.compat import torchtext
from vocabbridge.compat.missing_names import hollow_modules
from vocabbridge.compat.torchtext import datasets, legacy, pickle_names, releases, vocab
from vocabbridge.compat.torchtext.vocab import classic, modern

_SAME_PATHS = [
    *legacy.MIRRORED,
    *(f"legacy.{path}" for path in [*legacy.MIRRORED, "vocab"]),
    *(f"datasets.{module}" for module in datasets._MADE_MODULES),
    "functional",
    "legacy",
    "transforms",
    "vocab",
    "vocab.vectors",
    "vocab.vocab_factory",
]
MODULES = {
    "torchtext": torchtext.__name__,
    **{f"torchtext.{path}": f"{torchtext.__name__}.{path}" for path in _SAME_PATHS},
    "torchtext._torchtext": f"{torchtext.__name__}.encoders",
    "torchtext.vocab.vocab": modern.__name__,
    **hollow_modules(
        "torchtext",
        """
        data.datasets_utils experimental experimental.datasets experimental.functional
        experimental.transforms experimental.vectors experimental.vocab models nn nn.modules
        prototype prototype.generate prototype.models prototype.transforms
        """,
    ),
}


def prepare(version: str | None = None) -> None:
    """Take on the release that the user named, if any, and the names that its pickles use."""
    if version is not None:
        releases.name_release(version)
        torchtext.__version__ = version if version.count(".") == 2 else f"{version}.0"
        vars(vocab)["Vocab"] = modern.Vocab if releases.since(10) else classic.Vocab
    pickle_names.take_old_names()
    pickle_names.register_safe_globals()
