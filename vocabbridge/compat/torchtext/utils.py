"""`torchtext.utils`: an import name that programs use. The code is in `files`."""

from vocabbridge.compat.torchtext.files import (
    download_from_url,
    extract_archive,
    get_asset_local_path,
    reporthook,
    unicode_csv_reader,
    validate_file,
)

__all__ = [
    "download_from_url",
    "extract_archive",
    "get_asset_local_path",
    "reporthook",
    "unicode_csv_reader",
    "validate_file",
]


def _log_class_usage(klass: object) -> None:
    """Code that was copied from torchtext calls this. There it only recorded usage statistics."""
