import io
import tarfile

import pytest

from vocabbridge.compat.torchtext.files import extract_archive

ENVIRONMENTS = ["torch"]


def packed(path, name, link=None):
    with tarfile.open(path, "w:gz") as tar:
        member = tarfile.TarInfo("data/train.txt")
        member.size = 4
        tar.addfile(member, io.BytesIO(b"text"))
        other = tarfile.TarInfo(name)
        if link:
            other.type, other.linkname = tarfile.SYMTYPE, link
        tar.addfile(other)
    return str(path)


def test_a_tar_archive_is_unpacked(tmp_path):
    paths = extract_archive(packed(tmp_path / "a.tgz", "data/same.txt", "train.txt"))
    assert paths == [str(tmp_path / "data" / "train.txt")]
    assert [path.read_bytes() for path in (tmp_path / "data").iterdir()] == [b"text", b"text"]


@pytest.mark.parametrize(("name", "link"), [("../outside", None), ("link", "../outside")])
def test_nothing_leads_out_of_the_folder(tmp_path, name, link):
    with pytest.raises(tarfile.TarError):
        extract_archive(packed(tmp_path / "a.tgz", name, link), str(tmp_path / "to"))
    assert not (tmp_path / "outside").exists()
    assert [path.name for path in (tmp_path / "to").iterdir()] == ["data"]
