"""Files that the real libraries wrote give the answers that those libraries gave."""

import shutil

import pytest

import vocabbridge as vb
from tests.answers import assert_as_recorded, recorded, short_name

RECORDED = recorded()
READABLE = [path for path, entry in RECORDED.items() if "refused" not in entry]
REFUSED = [path for path, entry in RECORDED.items() if "refused" in entry]


@pytest.mark.parametrize("path", READABLE, ids=short_name)
def test_gives_the_librarys_answers(path, tmp_path):
    # Under another name, since only the content may decide what a file is.
    disguised = shutil.copy(path, tmp_path / "file")
    entry = RECORDED[path]
    assert_as_recorded(vb.load_all(disguised, format=entry.get("format")), entry)


@pytest.mark.parametrize("path", READABLE, ids=short_name)
def test_our_own_format_keeps_the_answers(path, tmp_path):
    entry, ours = RECORDED[path], tmp_path / "vocab.safetensors"
    vb.save(vb.load_all(path, format=entry.get("format")), ours, strict=True)
    assert_as_recorded(vb.load_all(ours), entry)


@pytest.mark.parametrize("path", REFUSED, ids=short_name)
def test_says_why_a_file_holds_no_vocabulary(path):
    with pytest.raises(vb.VocabError) as refusal:
        vb.load_all(path)
    assert RECORDED[path]["refused"] in str(refusal.value).replace(str(path), "")
