import errno
import os
import stat

import pytest

from tests.systems import needs_links
from vocabbridge import VocabError
from vocabbridge.containers.output import no_overwrite, replacing_file, replacing_folder
from vocabbridge.core.span import OpenFile, Span


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_file_appears_only_when_it_is_whole(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    path.chmod(0o600)
    mode = stat.S_IMODE(path.stat().st_mode)
    with replacing_file(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert contents(tmp_path) == {"out": b"new"}
    assert stat.S_IMODE(path.stat().st_mode) == mode


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Disk full"), VocabError)],
)
def test_a_failure_leaves_what_was_there(tmp_path, failure, raised):
    (tmp_path / "file").write_bytes(b"old")
    with pytest.raises(raised), replacing_file(tmp_path / "file") as file:
        file.write(b"new")
        raise failure
    with pytest.raises(raised), replacing_folder(tmp_path / "folder") as folder:
        (folder / "part").write_bytes(b"new")
        raise failure
    assert os.listdir(tmp_path) == ["file"]
    assert contents(tmp_path) == {"file": b"old"}


@needs_links
def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to("real")
    with replacing_file(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"new"


def test_the_longest_name_can_be_written(tmp_path):
    with replacing_file(tmp_path / ("n" * 255)) as file:
        file.write(b"new")
    assert contents(tmp_path) == {"n" * 255: b"new"}


def test_an_earlier_result_folder_is_replaced(tmp_path):
    for content in (b"old", b"new"):
        with replacing_folder(tmp_path / "out") as folder:
            (folder / "model").write_bytes(content)
    assert contents(tmp_path) == {"out/model": b"new"}


def test_a_folder_of_other_work_is_kept(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "thesis").write_bytes(b"mine")
    with pytest.raises(VocabError, match="thesis"), replacing_folder(tmp_path / "out") as folder:
        (folder / "model").write_bytes(b"new")
    assert contents(tmp_path) == {"out/thesis": b"mine"}


def test_a_file_with_a_common_name_is_replaced_only_beside_earlier_weights(tmp_path):
    def write():
        with replacing_folder(tmp_path) as folder:
            for name in ("README.md", "model.safetensors", "tokenizer.json"):
                (folder / name).write_bytes(b"new")

    (tmp_path / "README.md").write_bytes(b"mine")
    with pytest.raises(VocabError, match="README"):
        write()
    assert contents(tmp_path) == {"README.md": b"mine"}
    (tmp_path / "model.safetensors").write_bytes(b"old")
    write()
    assert set(contents(tmp_path).values()) == {b"new"}


def test_the_wrong_kind_of_destination_is_named(tmp_path):
    (tmp_path / "file").touch()
    for replacing, path, fact in [
        (replacing_file, tmp_path, "is a folder"),
        (replacing_folder, tmp_path / "file", "is a file"),
        (replacing_file, tmp_path / "missing" / "out", "out: No such file"),
    ]:
        with pytest.raises(VocabError, match=fact), replacing(path):
            pass


def test_other_work_in_an_inner_folder_is_kept(tmp_path):
    (tmp_path / "out" / "inner").mkdir(parents=True)
    (tmp_path / "out" / "inner" / "thesis").write_bytes(b"mine")
    with pytest.raises(VocabError, match="thesis"), replacing_folder(tmp_path / "out") as folder:
        (folder / "inner").mkdir()
    assert contents(tmp_path) == {"out/inner/thesis": b"mine"}


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_that_appears_meanwhile_is_kept(tmp_path, monkeypatch, has_links):
    def no_link(source, destination):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    if not has_links:
        monkeypatch.setattr(os, "link", no_link)
    with no_overwrite(tmp_path / "free"), replacing_file(tmp_path / "free") as file:
        file.write(b"ours")
    path = tmp_path / "taken"
    with pytest.raises(VocabError, match="appeared"), no_overwrite(path), replacing_file(path):
        path.write_bytes(b"theirs")
    assert contents(tmp_path) == {"free": b"ours", "taken": b"theirs"}


def test_a_folder_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "out"
    with (
        pytest.raises(VocabError, match="appeared"),
        no_overwrite(path),
        replacing_folder(path) as new,
    ):
        (new / "model").write_bytes(b"ours")
        path.mkdir()
        (path / "model").write_bytes(b"theirs")
    assert contents(tmp_path) == {"out/model": b"theirs"}


def test_a_result_is_synced_whole_while_the_old_one_is_still_there(tmp_path, monkeypatch):
    path = tmp_path / "out" / "model"
    path.parent.mkdir()
    path.write_bytes(b"old")
    synced = []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd), path.read_bytes())))
    with replacing_file(path) as file:
        file.write(b"second")
    assert [(s.st_ino, s.st_size, held) for s, held in synced] == [(path.stat().st_ino, 6, b"old")]
    with replacing_folder(path.parent) as folder:
        (folder / "model").write_bytes(b"third")
    assert (path.stat().st_ino, b"second") in [(status.st_ino, held) for status, held in synced]


def test_a_file_that_we_still_read_is_replaced_where_an_open_one_cannot_be(tmp_path, monkeypatch):
    path = tmp_path / "vectors"
    path.write_bytes(b"old vectors")
    opened = path.open("rb")
    span = Span(OpenFile(opened, on_disk=True), 0, 11)
    mapped, replace = span.buffer(), os.replace

    def as_on_windows(source, destination):
        if not (opened.closed and mapped.closed):
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, destination)

    monkeypatch.setattr(os, "replace", as_on_windows)
    with replacing_file(path) as file:
        file.write(b"new")
    assert (path.read_bytes(), span.read()) == (b"new", b"old vectors")


def test_the_old_folder_comes_back_if_the_new_cannot_take_its_name(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "model").write_bytes(b"old")
    rename = type(tmp_path).rename

    def interrupted(path, target):
        if path == new:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(type(tmp_path), "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), replacing_folder(tmp_path / "out") as new:
        (new / "model").write_bytes(b"new")
    assert contents(tmp_path) == {"out/model": b"old"}
