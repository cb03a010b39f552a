"""Closed streams, a changing clock and a checkout without links."""

import os
import shlex
import subprocess
import sys
import time
from datetime import datetime

import pytest

from scripts import check
from tests.support import grow

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs sh and tzset")


def run_with(redirection, *arguments):
    line = f"{shlex.join([sys.executable, '-m', 'advisor', *arguments])} {redirection}"
    return subprocess.run(line, shell=True, input="{}", capture_output=True, text=True, timeout=60)


@posix
@pytest.mark.parametrize("name", ["status", "report", "doctor", "hook", "statusline"])
def test_a_closed_output_is_no_crash(writer, name):
    grow(writer, 40_000)
    done = run_with(">&-", name)
    assert done.returncode == 0 and "Traceback" not in done.stderr


@posix
def test_a_closed_input_is_a_no(project, root):
    done = run_with("<&-", "install")
    assert (done.returncode, root.exists()) == (1, False) and "Nothing was changed" in done.stdout


@posix
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs /dev/full")
def test_output_to_a_full_disk_is_one_line(project):
    done = run_with(">/dev/full", "doctor")
    assert (done.returncode, done.stderr) == (1, "session-advisor: No space left on device\n")


@posix
def test_hours_ago_are_real_hours_across_a_clock_change(project, command, monkeypatch):
    today = time.gmtime().tm_yday - 1
    with monkeypatch.context() as zone:  # summer time began three days ago
        zone.setenv("TZ", f"AAA0BBB,{(today - 3) % 365},{(today + 30) % 365}")
        time.tzset()
        before = time.time()
        since = command("report", "--since", "240h", "--json").json["since"]
    time.tzset()
    assert datetime.fromisoformat(since).timestamp() == pytest.approx(before - 240 * 3600, abs=900)


def test_mypy_gets_real_folders_where_git_made_no_links(tmp_path):
    for name in ("advisor/rules", "advisor/widgets", "rules/a.py", "widgets/b.py", "scripts/c.py", "pyproject.toml"):
        (path := tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("../rules")
    folder = check.folder_for_mypy(tmp_path / "clone", tmp_path / "scratch")
    found = {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")}
    assert found == {"advisor/rules/a.py", "advisor/widgets/b.py", "scripts/c.py", "pyproject.toml"}
