"""The plugin's part in install, uninstall and doctor."""

import json
import os
import re
import time

import pytest

from advisor.hooks import log
from advisor.setup import plugin_files
from advisor.setup.plugin_files import Installation
from tests.fake_plugin import beat
from tests.support import claude_root, register, write_json


@pytest.fixture
def folder(root, project):
    return root / "skills/session-advisor"


def plugin_line(command):
    return next(line for line in command("doctor").out.splitlines() if line[5:].startswith("Plugin"))


def test_it_is_copied_whole_but_not_by_yes_alone(command, root, folder):
    command("install", "--yes")
    assert not folder.exists()
    assert command("install", "--yes", "--plugin").status == 0
    assert "./register.ts" in json.loads((folder / "hooks/hooks.json").read_bytes())["modules"]
    for source in folder.rglob("*.ts"):
        for imported in re.findall(r'from "(\..*)"', source.read_text("utf-8")):
            assert (source.parent / imported).is_file()
    assert not plugin_files.installed(claude_root()).asks_when_cold


def test_it_takes_the_place_of_the_hooks_that_deliver_a_brief(command, root, folder):
    theirs = {"hooks": [{"type": "command", "command": "greet.sh"}]}
    settings = write_json(root / "settings.json", {"hooks": {"SessionStart": [theirs]}})
    command("install", "--yes")
    assert "--part 8" in settings.read_text()
    command("install", "--yes", "--plugin")
    command("install", "--yes")
    assert json.loads(settings.read_bytes())["hooks"]["SessionStart"] == [theirs]
    assert "Handoff" not in command("doctor").out


@pytest.mark.parametrize(("answers", "asks"), [("y\ny\n", True), ("y\nn\n", False)])
def test_the_plugin_flag_explains_it_and_asks(command, folder, answers, asks):
    ran = command("install", "--plugin", stdin=answers)
    assert (ran.status, plugin_files.installed(claude_root()).asks_when_cold) == (0, asks)
    assert "spends nothing unless" in ran.out


def test_a_no_adds_nothing(command, root, folder):
    assert command("install", "--plugin", stdin="n\n").status == 1
    assert not root.exists()


def test_an_unchanged_copy_is_not_written_again(command, folder):
    command("install", "--yes", "--plugin")
    os.utime(folder / "hooks/register.ts", (0, 0))
    assert "the plugin in" not in command("install", "--yes").out
    assert (folder / "hooks/register.ts").stat().st_mtime == 0


def test_install_renews_an_old_copy_and_keeps_the_answer(command, folder):
    command("install", "--plugin", stdin="y\ny\n")
    (folder / "hooks/register.ts").write_text("old")
    (folder / "hooks/retired.ts").write_text("old")
    (folder / "hooks/mine.ts").write_text("mine")
    record = json.loads((folder / "installation.json").read_bytes())
    write_json(folder / "installation.json", record | {"files": [*record["files"], "hooks/retired.ts"]})
    assert plugin_line(command).startswith("FIX")
    command("install", "--yes")
    assert plugin_line(command).startswith("ok")
    assert plugin_files.installed(claude_root()).asks_when_cold
    assert not (folder / "hooks/retired.ts").exists()
    assert (folder / "hooks/mine.ts").exists()


def test_someone_elses_folder_is_left_alone(command, folder):
    theirs = write_json(folder / "SKILL.md", "mine")
    assert "left alone" in command("install", "--yes", "--plugin").err
    command("uninstall", "--yes")
    assert list(folder.iterdir()) == [theirs]


def test_uninstall_removes_it_after_asking(command, folder):
    command("install", "--yes", "--plugin")
    assert command("uninstall", stdin="n\n").status == 1
    assert folder.exists()
    assert command("uninstall", "--yes").status == 0
    assert not folder.exists()


@pytest.mark.parametrize(("installed_in", "stays"), [("user", True), ("local", False)])
def test_a_project_takes_out_only_the_plugin_that_it_added(command, folder, installed_in, stays):
    command("install", "--yes", "--plugin", "--scope", installed_in)
    command("uninstall", "--yes", "--scope", "local")
    assert folder.exists() == stays


@pytest.mark.parametrize("asks", [True, False])
def test_doctor_counts_the_plugins_question_as_guarding_prompts(command, root, folder, asks):
    command("install", "--yes", "--plugin")
    plugin_files.install(root, Installation(plugin_files.installed(root).program, asks_when_cold=asks))
    assert ("prompt guard" in command("doctor").out) == asks


def test_doctor_says_whether_it_is_connected(command, root, writer):
    assert "Not installed" in plugin_line(command)
    command("install", "--yes", "--plugin")
    writer.turn("Hello.", 1_000)
    register(writer)
    beat(writer.path.stem, at=time.time() - 60)
    assert re.search("Not connected in .*Type /reload-plugins", plugin_line(command))
    write_json(root / "settings.json", {"disableAllHooks": True})
    assert "disableAllHooks" in plugin_line(command)
    write_json(root / "settings.json", {})
    beat(writer.path.stem)
    assert "Connected in 1 of 1 live session" in plugin_line(command)
    plugin_files.install(claude_root(), Installation([str(root / "no-such-program")]))
    assert re.match("FIX.*is gone", plugin_line(command))


def test_doctor_notes_a_session_that_is_left_unconnected(command, live):
    command("install", "--yes", "--plugin")
    live("cart", slot=1)
    live("tax", slot=2)
    beat("cart")
    assert re.search("1 of 2.*\nnote Plugin +Not connected in tax.*/reload-plugins", command("doctor").out)
    beat("tax")
    assert "Not connected" not in command("doctor").out


@pytest.mark.parametrize(
    ("source", "installed_after", "is_shown"), [("plugin", 60, False), ("plugin", -60, True), ("hook", 60, True)]
)
def test_doctor_forgets_only_the_failure_of_a_replaced_plugin(command, folder, source, installed_after, is_shown):
    command("install", "--yes", "--plugin")
    log.write(source, "It went wrong.")
    installed_at = time.time() + installed_after
    os.utime(folder / "installation.json", (installed_at, installed_at))
    assert ("It went wrong." in command("doctor").out) == is_shown
