"""torchtext 0.2 to 0.18, on any torch and with no C++ library."""

from vocabbridge.compat.installer import install_for_direct_import

try:
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"vocabbridge's stand-in for torchtext needs torch: {error}.\nhint: pip install torch",
        name=error.name,
    ) from None

from vocabbridge.compat.torchtext import (
    data,
    datasets,
    files,
    functional,
    legacy,
    nn,
    transforms,
    utils,
    vocab,
)

__all__ = ["data", "datasets", "functional", "legacy", "nn", "transforms", "utils", "vocab"]

# `--torchtext VERSION` replaces this.
__version__ = "0.18.0"
# Programs build the paths and addresses of pretrained tokenizers from these.
_CACHE_DIR = files.last_cache_folder()
_TEXT_BUCKET = "https://download.pytorch.org/models/text/"


def disable_torchtext_deprecation_warning() -> None:
    """Programs for 0.18 call this first. The stand-in has no such warning to switch off."""


install_for_direct_import("torchtext")
