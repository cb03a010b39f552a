import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from advisor import locations
from advisor.store import files


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
@pytest.mark.parametrize(
    "create",
    [lambda path: files.write(path, b"x"), lambda path: files.append(path, b"x", 100), files.claim],
    ids=["write", "append", "claim"],
)
def test_a_file_and_every_folder_made_for_it_are_private(tmp_path, create):
    create(path := tmp_path / "a/b/c")
    assert [each.stat().st_mode & 0o077 for each in (path, *path.parents[:2])] == [0, 0, 0]


def test_a_write_that_fails_leaves_the_old_content_and_no_draft(home):
    files.write(path := home / "record", b"old")
    with pytest.raises(OSError), files.writing(path) as file:
        file.write(b"half")
        raise OSError
    assert (path.read_bytes(), list(home.iterdir())) == (b"old", [path])


def test_a_full_log_keeps_its_newest_whole_lines(home):
    for number in range(100):
        files.append(home / "log", b"line %03d" % number, most_bytes=200)
    lines = (home / "log").read_bytes().splitlines()
    assert 10 <= len(lines) <= 24
    assert lines == [b"line %03d" % number for number in range(100 - len(lines), 100)]


def test_a_file_is_replaced_once_its_reader_lets_go(home):
    files.write(path := home / "record", b"old")
    reader = threading.Timer(0.05, path.open("rb").close)
    reader.start()
    files.write(path, b"new")
    reader.join()
    assert path.read_bytes() == b"new"


@pytest.mark.parametrize(("refusals", "content"), [(3, b"new"), (1_000, b"old")])
def test_windows_is_asked_again_but_not_for_ever(home, monkeypatch, refusals, content):
    files.write(path := home / "record", b"old")
    left = iter(range(refusals))

    def replace(source, target):
        if next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        os.replace(source, target)

    with monkeypatch.context() as windows:
        windows.setattr(files.sys, "platform", "win32")
        windows.setattr(files.time, "sleep", lambda _: None)
        windows.setattr(Path, "replace", replace)
        try:
            files.write(path, b"new")
        except PermissionError:
            assert content == b"old"
    assert path.read_bytes() == content


def test_the_state_folder_is_given_where_the_stores_python_really_keeps_it(home, monkeypatch):
    monkeypatch.delenv("SESSION_ADVISOR_STATE")
    with monkeypatch.context() as windows:
        windows.setattr(locations.platformdirs, "user_state_path", lambda *_, **__: home / "Local/session-advisor")
        windows.setattr(locations.sys, "platform", "win32")
        windows.setattr(os.path, "realpath", lambda path: str(path).replace("Local", "Packages/Python/LocalCache"))
        folder = locations.state_folder()
    assert folder == home / "Packages/Python/LocalCache/session-advisor"


def test_a_kill_in_mid_write_leaves_the_old_file(home):
    files.write(path := home / "record", b"old")
    dies = "import os, sys, pathlib; from advisor.store import files; os.fsync = lambda _: os._exit(9)"
    done = subprocess.run([sys.executable, "-c", f"{dies}; files.write(pathlib.Path(sys.argv[1]), b'new')", path])
    assert (done.returncode, path.read_bytes()) == (9, b"old")


def test_a_reader_and_a_writer_never_fail_each_other(home):
    files.save(path := home / "record", 0)
    writes = "import sys, pathlib; from advisor.store import files; path = pathlib.Path(sys.argv[1])"
    loop = "for number in range(300): files.write(path, b'%d' % number, durable=False)"
    seen = set()
    with subprocess.Popen([sys.executable, "-c", f"{writes}\n{loop}", path]) as writer:
        while writer.poll() is None:
            seen.add(files.load(path, int))
            time.sleep(0.001)
    assert writer.returncode == 0
    assert None not in seen
