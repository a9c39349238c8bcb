"""Read word2vec's binary layout: a header, then each token, a space and its float32 numbers."""

from __future__ import annotations

import io

from vocabbridge.containers.word_lists import binary_rows
from vocabbridge.vocabs.vectors.kept_rows import RowChooser, VectorTable


def read_binary_vectors(
    stream: io.BufferedReader, chooser: RowChooser, encoding: str
) -> VectorTable:
    import numpy

    width, rows = binary_rows(stream)
    kept = bytearray()
    for word, numbers in rows:
        try:
            token = word.decode(encoding)
        except UnicodeError:
            chooser.skip_undecodable(word)
            continue
        if chooser.takes(token):
            kept += numbers
    return chooser.table(numpy.frombuffer(kept, "<f4").reshape(-1, width))
