"""A lazy read is right from any mix of threads and processes."""

import gzip
import multiprocessing
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.systems import IS_WINDOWS
from vocabbridge.containers import compression
from vocabbridge.containers.zip_file import Members
from vocabbridge.core.span import OpenFile, Span
from vocabbridge.core.tensor import computed_span

CONTENT = random.Random(0).randbytes(2**16)


def on_disk(path, content):
    path.write_bytes(content)
    return Span(OpenFile(path.open("rb"), on_disk=True), 0, len(content))


def in_a_zip(path, packing):
    with zipfile.ZipFile(path, "w", packing) as archive:
        archive.writestr("member", CONTENT)
    return Members(on_disk(path, path.read_bytes())).span("member")


SPANS = {
    "memory": lambda path: Span.of(CONTENT),
    "file": lambda path: on_disk(path, CONTENT),
    "stored": lambda path: in_a_zip(path, zipfile.ZIP_STORED),
    "deflated": lambda path: in_a_zip(path, zipfile.ZIP_DEFLATED),
    "temporary file": lambda path: compression.unpack(Span.of(gzip.compress(CONTENT)), "gzip"),
    "computed": lambda path: computed_span("uint8", [len(CONTENT)], lambda a, b: CONTENT[a:b]),
}


def read_around(span, seed):
    for start in random.Random(seed).choices(range(len(CONTENT) - 5000), k=100):
        assert span.part(start, 5000).read() == CONTENT[start : start + 5000]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("kind", SPANS)
def test_processes_forked_while_threads_read(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "_IN_MEMORY_BYTES", -1)
    span = SPANS[kind](tmp_path / "file")
    workers = []
    if not IS_WINDOWS:  # It has no fork.
        fork = multiprocessing.get_context("fork")
        workers = [fork.Process(target=read_around, args=(span, n), daemon=True) for n in range(2)]
    with ThreadPoolExecutor(2) as threads:
        readings = [threads.submit(read_around, span, seed) for seed in (2, 3)]
        for worker in workers:
            worker.start()
    for reading in readings:
        reading.result()
    for worker in workers:
        worker.join(60)
        assert worker.exitcode == 0
    assert span.read() == CONTENT


def test_a_read_after_the_file_was_mapped(tmp_path):
    """On Windows, mapping a file moves its position."""
    span = on_disk(tmp_path / "file", CONTENT)
    assert span.head(10) == CONTENT[:10]
    assert span.buffer()[:] == CONTENT
    assert span.part(20).read() == CONTENT[20:]
