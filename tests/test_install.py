import json
import os
import subprocess

import pytest

from tests.support import configure, grow, write_json

THEIRS = {
    "model": "opus",
    "env": {"GREETING": "héllo"},
    "hooks": {"PreCompact": [{"hooks": [{"type": "command", "command": "backup.sh"}]}]},
    "statusLine": {"type": "command", "command": 'echo "it\'s mine" | tr a-z A-Z', "padding": 2},
}


@pytest.fixture
def settings(root, project):
    return write_json(root / "settings.json", THEIRS)


def values(path):
    return json.loads(path.read_text(encoding="utf-8-sig"))


@pytest.mark.parametrize(("answer", "changes"), [("y\n", True), ("n\n", False), ("", False)])
def test_it_shows_the_change_and_asks(settings, command, answer, changes):
    ran = command("install", stdin=answer)
    assert '+        "matcher": "manual"' in ran.out
    assert (values(settings) != THEIRS, ran.status) == (changes, 0 if changes else 1)


def test_other_settings_are_kept_with_a_backup_and_a_second_run_changes_nothing(settings, command):
    original = settings.read_bytes()
    command("install", "--yes")
    after = values(settings)
    assert after | {"hooks": THEIRS["hooks"]} == THEIRS
    assert after["hooks"]["PreCompact"][0] == THEIRS["hooks"]["PreCompact"][0]
    assert "Already installed" in command("install", "--yes").out
    assert [each.read_bytes() for each in settings.parent.glob("*.bak")] == [original]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_uninstall_gives_the_old_bytes_back(settings, command, encoding):
    original = (json.dumps(THEIRS, indent="\t").replace("\n", "\r\n") + "\r\n\r\n").encode(encoding)
    settings.write_bytes(original)
    command("install", "--yes")
    command("install", "--yes", "--statusline")
    assert command("uninstall", "--yes").status == 0
    assert settings.read_bytes() == original


def test_uninstall_keeps_later_changes(settings, command):
    command("install", "--yes", "--statusline")
    write_json(settings, values(settings) | {"theme": "light"})
    command("uninstall", "--yes")
    assert values(settings) == THEIRS | {"theme": "light"}


@pytest.mark.parametrize(("scope", "name"), [("project", "settings.json"), ("local", "settings.local.json")])
def test_a_file_that_we_made_is_removed_again(settings, project, command, scope, name):
    command("install", "--yes", "--scope", scope)
    assert "PreCompact" in values(project / ".claude" / name)["hooks"] and values(settings) == THEIRS
    command("uninstall", "--yes", "--scope", scope)
    assert not (project / ".claude" / name).exists()


def test_a_symlink_is_followed_and_the_mode_kept(settings, home, command):
    target = settings.rename(home / "dotfiles.json")
    target.chmod(0o640)
    settings.symlink_to(target)
    command("install", "--yes")
    assert settings.is_symlink() and "SessionStart" in values(target)["hooks"]
    assert os.name == "nt" or target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("text", ["{broken", "[]", '{"hooks": []}', '{"hooks": {"PreCompact": 3}}', "// note\n{}"])
def test_a_broken_file_is_refused(settings, command, text):
    settings.write_text(text)
    ran = command("install", "--yes")
    assert (ran.status, ran.err.count("\n"), settings.read_text()) == (1, 1, text)


def test_a_full_disk_leaves_the_file_whole(settings, command, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    ran = command("install", "--yes")
    assert (ran.status, values(settings), os.listdir(settings.parent)) == (1, THEIRS, ["settings.json"])
    assert "No space left" in ran.err


@pytest.mark.skipif(os.name == "nt", reason="the wrapped command is POSIX")
def test_the_installed_command_works_from_any_folder_with_a_bare_path(settings, command, tmp_path):
    command("install", "--yes", "--statusline")
    line, bare = values(settings)["statusLine"], os.environ | {"PATH": os.defpath}
    ran = subprocess.run(line["command"], shell=True, cwd=tmp_path, env=bare, input=b"{}", capture_output=True)
    assert (ran.stdout, line["padding"]) == (b"IT'S MINE\n", 2)


def test_doctor_says_what_to_do(settings, command, new_session):
    ran = command("doctor")
    assert ran.status == 0 and "Send a prompt" in ran.out and "`session-advisor install` adds it" in ran.out
    command("install", "--yes")
    grow(new_session(), 40_000)
    ran = command("doctor")
    assert ran.status == 0
    assert all(part in ran.out for part in ("On, in user settings", "2.1.358", "model=opus", "The table is from"))


def test_doctor_fails_for_what_needs_mending(settings, command, new_session):
    gone = {"hooks": [{"type": "command", "command": "/gone/session-advisor hook"}]}
    write_json(settings, {"hooks": {"PreCompact": [gone]}})
    configure("theme = 3")
    grow(new_session(model="claude-next-9"), 40_000)
    ran = command("doctor")
    assert ran.status == 1
    assert [line.split()[1] for line in ran.out.splitlines() if line.startswith("FIX")] == ["Models", "Guard", "Config"]
    command("install", "--yes")
    assert "/gone/" not in settings.read_text() and len(values(settings)["hooks"]["PreCompact"]) == 1
