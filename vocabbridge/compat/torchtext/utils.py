"""`torchtext.utils`: an import name that programs use. The code is in `files`."""

from vocabbridge.compat.torchtext.files import (
    download_from_url,
    extract_archive,
    unicode_csv_reader,
)

__all__ = ["download_from_url", "extract_archive", "unicode_csv_reader"]
