"""The settings files that the client reads, and what `doctor` makes of them."""

import errno
import json
import os
import sys

import pytest

from advisor import locations
from advisor.claude import settings
from tests.support import configure, grow, write_json

LOCAL = ".claude/settings.local.json"


@pytest.fixture
def inner(project, monkeypatch):
    """A folder inside a repository, and the current one."""
    (project / ".git").mkdir()
    (project / "web").mkdir()
    monkeypatch.chdir(project / "web")
    return project / "web"


def test_local_settings_are_read_at_the_git_root_and_shared_ones_are_not(root, project, inner):
    write_json(project / LOCAL, {"model": "top", "env": {"AWS_REGION": "eu-west-1", "TOKEN": "secret"}})
    write_json(inner / LOCAL, {"model": "inner", "promptCacheTtl": "1h"})
    write_json(project / ".claude/settings.json", {"theme": "light"})
    read = settings.load(root, inner, {})
    assert [read.get(key) for key in ("model", "promptCacheTtl", "theme")] == ["top", "1h", None]
    assert read.variables == {"AWS_REGION": "eu-west-1"}


def test_a_worktree_has_its_main_checkouts_local_settings(root, project, tmp_path):
    write_json(project / LOCAL, {"model": "top"})
    for folder in (private := project / ".git/worktrees/fix", tree := tmp_path / "fix"):
        folder.mkdir(parents=True)
    (private / "commondir").write_text("../..\n")
    (tree / ".git").write_text(f"gitdir: {private}\r\n")
    assert settings.load(root, tree, {}).get("model") == "top"


def test_managed_settings_come_from_three_places_in_order(root, home):
    write_json(root / "settings.json", {"a": "user", "only": "user"})
    write_json(settings.MANAGED_FILE, {"a": "file", "b": "file", "c": "file", "env": {"DISABLE_COMPACT": 1}})
    write_json(home / "managed-settings.d/10-early.json", {"b": "early", "c": "early", "env": {"AWS_REGION": "x"}})
    write_json(home / "managed-settings.d/20-late.json", {"b": "late"})
    write_json(home / "managed-settings.d/.hidden.json", {"a": "hidden"})
    write_json(root / "remote-settings.json", {"c": "remote"})
    read = settings.load(root, None, {})
    assert [read.get(key) for key in "abc"] == ["file", "late", "remote"]
    assert (read.managed("only"), set(read.variables)) == (None, {"DISABLE_COMPACT", "AWS_REGION"})


def test_local_scope_is_installed_at_the_git_root(project, inner, command):
    command("install", "--yes", "--scope", "local")
    assert (project / LOCAL).exists() and not (inner / LOCAL).exists()
    assert "On, in local settings" in command("doctor").out


def test_an_installation_in_an_inner_folder_is_updated_and_removed_there(project, inner, command):
    old = {"hooks": [{"type": "command", "command": "/old/session-advisor hook"}]}
    write_json(inner / LOCAL, {"hooks": {"PreCompact": [old]}})
    command("install", "--yes", "--scope", "local")
    assert "/old/" not in (inner / LOCAL).read_text() and not (project / LOCAL).exists()
    command("uninstall", "--yes", "--scope", "local")
    assert not (inner / LOCAL).exists()


@pytest.fixture
def installed(root, project, command):
    command("install", "--yes")
    return root / "settings.json"


def guard(command):
    (line,) = (line for line in command("doctor").out.splitlines() if line.split()[1] == "Guard")
    return line.split(maxsplit=2)[2]


def change_guard(path, group=(), handler=()):
    values = json.loads(path.read_text())
    values["hooks"]["PreCompact"][0]["hooks"][0].update(handler)
    values["hooks"]["PreCompact"][0].update(group)
    write_json(path, values)


@pytest.mark.parametrize("matcher", ["", "*", "auto|manual", "man.*"])
def test_other_matchers_can_serve(installed, command, matcher):
    change_guard(installed, {"matcher": matcher})
    assert guard(command).startswith("On")
    assert "Already installed" in command("install", "--yes").out


@pytest.mark.parametrize(
    "fault",
    [
        {"group": {"matcher": "auto"}},
        {"group": {"matcher": "Manual"}},
        {"group": {"matcher": "(manual"}},
        {"handler": {"async": True}},
        {"handler": {"type": "prompt"}},
        {"handler": {"command": "session-advisor hook --part 2"}},
        {"handler": {"command": "/gone/session-advisor hook"}},
    ],
)
def test_a_hook_that_cannot_stop_a_compact_is_off_until_installed_again(installed, command, fault):
    change_guard(installed, **fault)
    assert guard(command).startswith("Off") and command("doctor").status == 1
    command("install", "--yes")
    assert guard(command).startswith("On")
    assert len(json.loads(installed.read_text())["hooks"]["PreCompact"]) == 1


@pytest.mark.parametrize(
    ("place", "values", "state"),
    [
        ("shop/.claude/settings.json", {"disableAllHooks": True}, "Off"),
        ("shop/.claude/settings.json", {"allowManagedHooksOnly": True}, "On"),
        ("shop/.claude/settings.json", {"env": {"CLAUDE_CODE_SIMPLE": "1"}}, "Off"),
        ("home/managed-settings.d/policy.json", {"allowManagedHooksOnly": True}, "Off"),
        ("home/managed-settings.json", {"strictPluginOnlyCustomization": ["hooks"]}, "Off"),
        ("home/managed-settings.json", {"strictPluginOnlyCustomization": ["skills"]}, "On"),
        ("home/.claude/remote-settings.json", {"disableAllHooks": True}, "Off"),
    ],
)
def test_a_switch_counts_only_in_its_scopes(installed, command, tmp_path, place, values, state):
    write_json(tmp_path / place, values)
    assert guard(command).startswith(state)


def test_a_user_cannot_switch_off_managed_hooks(installed, command):
    installed.rename(settings.MANAGED_FILE)
    write_json(installed, {"disableAllHooks": True})
    assert guard(command).startswith("On, in managed")


@pytest.mark.parametrize("text", ["theme = [", "[guard]\ncompact = false"])
def test_the_config_can_turn_the_guard_off(installed, command, text):
    configure(text)
    assert guard(command).startswith("Off")


def test_a_full_disk_turns_the_guard_off(installed, command, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    ran = command("doctor")
    assert guard(command).startswith("Off") and ran.status == 1 and "No space left" in ran.out


def test_a_file_in_the_state_folders_place_turns_the_guard_off(installed, command):
    locations.state_folder().write_text("")
    assert guard(command).startswith("Off")


@pytest.mark.parametrize(("old", "new"), [("2.1.358", "2.1.90"), ("claude-", "acme-")])
def test_an_old_client_or_an_unknown_price_turns_the_guard_off(installed, writer, command, old, new):
    path = grow(writer, 40_000).path
    assert guard(command).startswith("On")
    path.write_text(path.read_text().replace(old, new).replace("acme-opus", "acme"))
    assert guard(command).startswith("Off")


@pytest.mark.skipif(sys.platform == "win32", reason="launchers there have no #! line")
def test_a_program_whose_python_is_gone_is_off(installed, home, command):
    (script := home / "session-advisor").write_text("#!/gone/python\n")
    script.chmod(0o755)
    change_guard(installed, handler={"command": f"{script} hook"})
    assert "/gone/python" in guard(command)


def test_the_prompt_guard_needs_its_own_hook(installed, command):
    configure("[guard]\nprompts = true")
    assert guard(command).endswith("prompt guard on")
    values = json.loads(installed.read_text())
    del values["hooks"]["UserPromptSubmit"]
    write_json(installed, values)
    assert "prompt guard" not in guard(command)


def test_a_file_managers_own_file_in_the_state_folder_is_no_fault(installed, command):
    locations.state_folder().mkdir(exist_ok=True)
    (locations.state_folder() / ".DS_Store").touch()
    assert guard(command).startswith("On")
