import errno
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from advisor import locations
from advisor.brief import delivery
from advisor.commands import options
from advisor.live import desktop
from tests.links import link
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


def test_other_settings_are_kept_with_a_backup_and_a_second_run_changes_nothing(settings, command):
    original = settings.read_bytes()
    command("install", "--yes")
    after = values(settings)
    assert after | {"hooks": THEIRS["hooks"]} == THEIRS
    assert after["hooks"]["PreCompact"][0] == THEIRS["hooks"]["PreCompact"][0]
    assert "Already installed" in command("install", "--yes").out
    assert [each.read_bytes() for each in locations.state_folder().rglob("*.bak")] == [original]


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
    link(settings, target)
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


def commands(path, event):
    return [handler["command"] for group in values(path)["hooks"].get(event, []) for handler in group["hooks"]]


def hooked(event, *lines, **group):
    return {"hooks": {event: [group | {"hooks": [{"type": "command", "command": line} for line in lines]}]}}


def parts(path):
    return [int(number) for line in commands(path, "SessionStart") for number in re.findall(r"hook --part (\d)", line)]


def test_a_brief_gets_a_handler_for_each_part_and_each_is_one_line_of_the_diff(settings, command):
    shown = command("install", "--yes").out
    assert parts(settings) == list(range(1, delivery.PARTS + 1))
    assert [group["matcher"] for group in values(settings)["hooks"]["SessionStart"]] == ["clear"]
    assert len(re.findall(r'\n\+ +\{ "type": "command", "command": .*--part \d.* \}', shown)) == delivery.PARTS


def test_the_first_releases_hooks_are_brought_up_to_date(settings, home, command):
    write_json(settings, {"statusLine": {"type": "command", "command": "echo my line"}})
    command("install", "--yes", "--statusline")
    fresh = values(settings)
    shutil.copy(Path(__file__).parents[1] / "stored" / "1/settings.json", settings)
    command("install", "--yes")
    assert values(settings) == fresh


def test_no_copy_of_local_settings_lands_in_the_project(project, command):
    local = write_json(project / ".claude/settings.local.json", {"env": {"API_TOKEN": "abcd1234efgh5678"}})
    shown = command("install", "--yes", "--scope", "local").out
    command("uninstall", "--yes", "--scope", "local")
    assert [path for path in project.rglob("*") if path.is_file()] == [local]
    assert "abcd1234" not in shown


def test_the_users_hook_in_our_group_survives(settings, command):
    write_json(settings, hooked("PreCompact", "/old/session-advisor hook", "backup.sh", matcher="manual"))
    command("install", "--yes")
    assert commands(settings, "PreCompact")[1:] == ["backup.sh"]
    command("uninstall", "--yes")
    assert values(settings) == hooked("PreCompact", "backup.sh", matcher="manual")


@pytest.mark.parametrize("name", ["install", "uninstall"])
def test_a_file_that_changes_while_we_ask_is_left_alone(settings, command, monkeypatch, name):
    if name == "uninstall":
        command("install", "--yes")
    edited = values(settings) | {"theme": "light"}
    monkeypatch.setattr(options, "ask", lambda _: write_json(settings, edited) and {"install": "1"}.get(name, "y"))
    ran = command(name)
    assert (ran.status, values(settings)) == (1, edited) and "changed meanwhile" in ran.err


@pytest.mark.parametrize(
    "line",
    [
        "session-advisor hook && notify 'a; b'",
        "notify; session-advisor hook",
        "a && X=1 session-advisor hook 2>>log && b",
        "~/bin/session-advisor hook >>log 2>&1",
        "tee log | session-advisor hook",
        "session-advisor hook || notify",
    ],
)
def test_an_edited_hook_is_left_and_named(settings, command, line):
    write_json(settings, hooked("PreCompact", line, "backup.sh"))
    for name in ("install", "uninstall"):
        ran = command(name, "--yes")
        assert commands(settings, "PreCompact") == [line, "backup.sh"]
        assert f"\n  {line}\n" in ran.out


def test_an_edited_hook_whose_program_is_gone_gets_a_working_one_beside_it(settings, home, command):
    line = f"{home.as_posix()}/gone/session-advisor hook && notify"
    write_json(settings, hooked("PreCompact", line))
    command("install", "--yes")
    assert commands(settings, "PreCompact")[0] == line
    assert "On, in user" in command("doctor").out


def test_doctor_warns_of_an_edited_hook_that_would_cut_a_long_brief(settings, command):
    write_json(settings, hooked("SessionStart", "session-advisor hook && notify"))
    command("install", "--yes")
    assert parts(settings) == list(range(1, delivery.PARTS + 1))
    assert "note Handoff" in command("doctor").out


def test_an_edited_status_line_is_left_and_named(settings, command):
    line = {"type": "command", "command": "session-advisor statusline --wrap 'echo mine' | cut -c1-40"}
    write_json(settings, {"statusLine": line})
    for arguments in (["install", "--statusline"], ["uninstall"]):
        ran = command(*arguments, "--yes")
        assert values(settings)["statusLine"] == line
        assert f"\n  {line['command']}\n" in ran.out


def test_a_bad_config_key_leaves_the_guard_on(settings, command):
    command("install", "--yes")
    configure("[alerts]\nmuted = true")
    ran = command("doctor")
    assert ran.status == 1
    assert "muted" in ran.out
    assert "On, in user" in ran.out


def test_doctor_sends_a_notification_only_when_asked(settings, command, monkeypatch):
    sent = []
    monkeypatch.setattr(desktop, "notify", lambda title, body: sent.append(title) or True)
    command("doctor")
    assert sent == []
    delivered = command("doctor", "--notify").out
    assert len(sent) == 1
    monkeypatch.setattr(desktop, "notify", lambda title, body: False)
    assert command("doctor", "--notify").out != delivered


@pytest.mark.parametrize("line", ["my-session-advisor hook", "echo session-advisor hook", "session-advisor status"])
def test_what_only_looks_like_ours_is_not_touched(settings, command, line):
    write_json(settings, hooked("PreCompact", line))
    assert "Nothing of ours" in command("uninstall", "--yes").out


def test_a_hard_link_stays_one_file(settings, home, command):
    write_json(settings, {})
    os.link(settings, other := home / "dotfiles.json")
    command("install", "--yes")
    assert "PreCompact" in values(other)["hooks"]
    shutil.rmtree(locations.state_folder())
    command("uninstall", "--yes")
    assert values(other) == {} and settings.samefile(other)


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_is_kept(settings, command):
    os.chown(settings, 1234, 5678)
    for name in ("install", "uninstall"):
        assert command(name, "--yes").status == 0
        assert (settings.stat().st_uid, settings.stat().st_gid) == (1234, 5678)


def test_a_file_that_cannot_be_replaced_is_written_in_place(settings, command, monkeypatch):
    def busy(draft, target):
        if target == settings:
            raise OSError(errno.EBUSY, "Device or resource busy")
        os.replace(draft, target)

    monkeypatch.setattr(Path, "replace", busy)
    command("install", "--yes")
    assert "SessionStart" in values(settings)["hooks"]


def test_a_read_only_file_is_left_alone(settings, command):
    settings.chmod(0o444)
    ran = command("install", "--yes")
    assert (ran.status, values(settings)) == (1, THEIRS) and "read-only" in ran.err


def test_uninstall_gives_back_the_latest_layout(settings, command):
    for indent in (4, 8):
        settings.write_text(text := json.dumps(THEIRS, indent=indent))
        command("install", "--yes")
        command("uninstall", "--yes")
        assert settings.read_text() == text


def test_uninstall_gives_each_scope_its_own_bytes_back(settings, project, command):
    shared = write_json(project / ".claude/settings.json", THEIRS)
    settings.write_text(json.dumps(THEIRS, indent=8))
    originals = settings.read_bytes(), shared.read_bytes()
    for name in ("install", "uninstall"):
        for scope in ("user", "project"):
            command(name, "--yes", "--scope", scope)
    assert (settings.read_bytes(), shared.read_bytes()) == originals


def test_the_users_own_options_on_our_hook_are_kept(settings, command):
    handler = {"type": "command", "command": "/old/session-advisor hook", "timeout": 45, "statusMessage": "Pricing"}
    write_json(settings, {"hooks": {"PreCompact": [{"hooks": [handler]}]}})
    command("install", "--yes")
    (renewed,) = values(settings)["hooks"]["PreCompact"][0]["hooks"]
    assert (renewed["timeout"], renewed["statusMessage"], "/old/" in renewed["command"]) == (45, "Pricing", False)


def test_a_symlink_to_a_file_that_held_only_ours_stays(root, home, project, command):
    command("install", "--yes")
    link(root / "settings.json", (root / "settings.json").rename(home / "dotfiles.json"))
    command("uninstall", "--yes")
    assert (root / "settings.json").is_symlink() and values(home / "dotfiles.json") == {}


def test_the_users_status_line_is_not_copied_into_a_shared_file(settings, project, command):
    command("install", "--yes", "--statusline", "--scope", "project")
    line = values(project / ".claude/settings.json")["statusLine"]["command"]
    assert "--inherit" in line and "mine" not in line


def test_the_users_empty_group_is_kept(settings, command):
    write_json(settings, hooked("PreCompact", matcher="auto"))
    command("install", "--yes")
    assert values(settings)["hooks"]["PreCompact"][0] == {"matcher": "auto", "hooks": []}


def test_it_explains_before_the_change_and_ends_with_the_next_step(command):
    out = command("install", "--yes").out
    assert out.index("/compact") < out.index("PreCompact") < out.index("automatic savings")
