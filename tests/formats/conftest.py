import pickle

import pytest

import vocabbridge as vb


@pytest.fixture
def load_pickled(tmp_path):
    """Pickle an object of the test's own, and read the file."""

    def load(obj, protocol=4, **options):
        path = tmp_path / "file"
        path.write_bytes(pickle.dumps(obj, protocol))
        return vb.load_all(path, **options)

    return load


@pytest.fixture
def load_text(tmp_path):
    def load(content, **options):
        path = tmp_path / "file"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return vb.load_all(path, **options)

    return load
