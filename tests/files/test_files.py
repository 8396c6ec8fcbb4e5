import errno
import fcntl
import os
import stat
from pathlib import Path

import pytest

from tftypes import Error, checkpoint
from tftypes._files import atomic
from tftypes._files.atomic import atomic_file, atomic_folder, write_file
from tftypes._files.scratch import scratch_folder


def test_a_file_is_replaced_only_on_request_and_keeps_its_mode_and_links(tmp_path):
    path, link = tmp_path / "new" / ("n" * 255), tmp_path / "link"
    write_file(path, b"old")
    path.chmod(0o600)
    link.symlink_to(path)
    with pytest.raises(FileExistsError):
        write_file(path, b"new")
    write_file(link, b"new", overwrite=True)
    assert (path.read_bytes(), path.stat().st_mode & 0o777, list(path.parent.iterdir())) == (b"new", 0o600, [path])


def test_a_failed_write_changes_nothing(tmp_path):
    write_file(tmp_path / "model/file", b"old")
    with pytest.raises(ZeroDivisionError), atomic_file(tmp_path / "model/file", overwrite=True) as file:
        file.write(bytes(1 // 0))
    with pytest.raises(ZeroDivisionError), atomic_folder(tmp_path / "model", overwrite=True) as folder:
        (folder / "file").write_bytes(bytes(1 // 0))
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "file"]
    assert (tmp_path / "model/file").read_bytes() == b"old"


def test_a_writer_that_got_there_first_is_not_overwritten(tmp_path):
    with pytest.raises(FileExistsError), atomic_file(tmp_path / "file"):
        write_file(tmp_path / "file", b"first")
    assert (tmp_path / "file").read_bytes() == b"first"


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_folder_is_replaced_whole(tmp_path, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(atomic, "_exchange", lambda *folders: False)
    (tmp_path / "model").mkdir()
    for name, overwrite in [("old", False), ("new", True)]:
        with atomic_folder(tmp_path / "model", overwrite=overwrite) as folder:
            (folder / name).touch()
    with pytest.raises(FileExistsError), atomic_folder(tmp_path / "model"):
        pass
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "new"]


def test_what_is_not_a_plain_file_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(Error, match="not a regular file"):
        write_file(tmp_path / "pipe", b"", overwrite=True)
    with pytest.raises(Error, match="not a folder"), atomic_folder(tmp_path / "pipe", overwrite=True):
        pass


def test_a_dead_writers_scratch_is_removed_and_a_live_ones_is_not(tmp_path):
    with scratch_folder(tmp_path / "file") as live, scratch_folder(tmp_path / "slow") as slow:
        full, empty, stale = (tmp_path / f".{name}.writing-{n:016}" for n, name in enumerate(["file", "file", "other"]))
        for folder in (full / "work", empty, stale):
            folder.mkdir(parents=True)
        for folder in (slow, stale):
            os.utime(folder, (0, 0))
        write_file(tmp_path / "file", b"")
        assert set(tmp_path.iterdir()) == {live, slow, tmp_path / "file"}
        assert live.stat().st_mode & 0o777 == 0o700


def test_a_writer_whose_scratch_is_removed_before_it_is_locked_makes_another(tmp_path, monkeypatch):
    def let_another_writer_in(*arguments):
        monkeypatch.undo()
        write_file(tmp_path / "file", b"first")
        fcntl.flock(*arguments)

    monkeypatch.setattr(fcntl, "flock", let_another_writer_in)
    write_file(tmp_path / "file", b"second", overwrite=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"second"]


def test_every_lock_is_one_that_nfs_shares_between_hosts(tmp_path, monkeypatch):
    def record(descriptor, operation, flock=fcntl.flock):
        is_writable = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDWR
        locks.append(is_writable and stat.S_ISREG(os.fstat(descriptor).st_mode))
        flock(descriptor, operation)

    locks = []
    monkeypatch.setattr(fcntl, "flock", record)
    with scratch_folder(tmp_path / "c"):
        checkpoint.save(tmp_path / "c", {"w": 1})
    assert locks == [True] * 4  # Two scratch folders, the try at the first one, and the commit.


@pytest.mark.parametrize("may_change_group", [True, False])
def test_rights_for_one_group_never_go_to_another(may_change_group, tmp_path, monkeypatch):
    def refuse(*unused):
        raise PermissionError

    path = tmp_path / "file"
    path.touch(0o640)
    others = {12345} if os.geteuid() == 0 else set(os.getgroups()) - {path.stat().st_gid}
    if not others:
        pytest.skip("this user has only one group")
    os.chown(path, -1, group := min(others))
    if not may_change_group:
        monkeypatch.setattr(os, "chown", refuse)
    write_file(path, b"", overwrite=True)
    found = path.stat().st_gid == group, path.stat().st_mode & 0o777
    assert found == ((True, 0o640) if may_change_group else (False, 0o600))


@pytest.mark.parametrize("writer", [atomic_file, atomic_folder, scratch_folder])
def test_a_read_only_folders_error_names_the_target(writer, monkeypatch, tmp_path):
    def refuse(path, *unused):  # Permissions do not stop root, as whom tests may run.
        raise PermissionError(errno.EACCES, "Permission denied", os.fspath(path))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Path, "mkdir", refuse)
    with pytest.raises(PermissionError, match=r"Permission denied: 'out'$"), writer(Path("out")):
        pass


def test_only_errors_about_the_scratch_folder_are_renamed(tmp_path):
    with pytest.raises(FileNotFoundError) as ours, atomic_folder(tmp_path / "out") as folder:
        (folder / "absent/file").touch()
    with pytest.raises(FileNotFoundError) as theirs, atomic_folder(tmp_path / "out"):
        (tmp_path / "source").read_bytes()
    assert (ours.value.filename, theirs.value.filename) == (str(tmp_path / "out"), str(tmp_path / "source"))
