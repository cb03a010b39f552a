"""`install` and `doctor` name what keeps the plugin from running."""

import json
import sys

import pytest

from advisor import locations
from advisor.claude import settings
from advisor.setup import obstacles, plugin_files
from tests.fake_plugin import beat
from tests.support import configure, write_json

SKILLS = {"source": "skills-dir"}
PLUGIN = "session-advisor@skills-dir"
MODS_ONLY = {"cc-plugin-sec-default@builtin": {"options": {"allowManagedModsOnly": True}}}
POLICIES = {
    "strictKnownMarketplaces": {"strictKnownMarketplaces": []},
    "allowedMarketplaces": {"allowedMarketplaces": [{"source": "github", "repo": "acme/plugins"}]},
    "blockedMarketplaces": {"blockedMarketplaces": [SKILLS]},
    "strictPluginOnlyCustomization": {"strictPluginOnlyCustomization": ["skills"]},
    "allowManagedModsOnly": {"pluginConfigs": MODS_ONLY},
    "enabledPlugins": {"enabledPlugins": {PLUGIN: False}},
}
pytestmark = pytest.mark.usefixtures("project")


def lines(command, topic):
    return "\n".join(line for line in command("doctor").out.splitlines() if line[5:].startswith(topic))


def edit_entry(root, **fields):
    (path,) = root.glob("sessions/*.json")
    write_json(path, json.loads(path.read_bytes()) | fields)


@pytest.mark.parametrize("key", POLICIES)
@pytest.mark.parametrize(("flags", "answer"), [((), "y\n"), (("--auto",), ""), (("--plugin", "--yes"), "")])
def test_install_says_so_first_and_sets_up_the_hooks_instead(command, root, key, flags, answer):
    write_json(settings.MANAGED_FILE, POLICIES[key])
    ran = command("install", *flags, stdin=answer)
    assert ran.status == 0
    assert ran.out.index(key) < ran.out.index("PreCompact")
    assert "--part 8" in (root / "settings.json").read_text()
    assert not plugin_files.is_present(root)
    assert not locations.config_file().exists()


@pytest.mark.parametrize("key", POLICIES)
def test_doctor_names_a_policy_that_came_later_and_install_brings_the_hooks_back(command, key):
    command("install", "--auto")
    write_json(settings.MANAGED_FILE, POLICIES[key])
    line = lines(command, "Plugin")
    assert line.startswith("FIX") and key in line and "administrator" in line and "/reload-plugins" not in line
    assert lines(command, "Automatic").startswith("FIX")
    assert "Nothing delivers" in lines(command, "Handoff")
    command("install", "--yes")
    assert not lines(command, "Handoff")


@pytest.mark.parametrize(
    ("managed", "user"),
    [
        ({"strictKnownMarketplaces": [SKILLS]}, {}),
        ({"blockedMarketplaces": [{"source": "github", "repo": "acme/bad"}]}, {}),
        ({"strictPluginOnlyCustomization": ["mcp"]}, {}),
        ({"enabledPlugins": {PLUGIN: True}}, {"enabledPlugins": {PLUGIN: False}}),
        ({}, {"strictKnownMarketplaces": [], "pluginConfigs": MODS_ONLY, "enabledPlugins": {"other@shop": False}}),
    ],
)
def test_what_only_looks_like_an_obstacle_is_none(root, managed, user):
    write_json(settings.MANAGED_FILE, managed)
    write_json(root / "settings.json", user)
    assert obstacles.to_plugin(root, settings.load(root, None, {})) is None


def test_a_plugin_that_one_project_disables_is_installed_for_the_others(command, root, project):
    write_json(project / ".claude/settings.json", {"enabledPlugins": {PLUGIN: False}})
    command("install", "--auto")
    assert plugin_files.is_current(root)
    assert "disabled in project settings" in lines(command, "Plugin")


def test_a_state_folder_on_the_network_is_named(root, monkeypatch):
    # The path is never opened, since that would reach for the network.
    monkeypatch.setattr(obstacles.os.path, "realpath", str)
    monkeypatch.setenv("SESSION_ADVISOR_STATE", r"\\files\homes\dev" if sys.platform == "win32" else "/net/files/dev")
    obstacle = obstacles.to_plugin(root, settings.load(root, None, {}))
    assert "network location" in obstacle.cause
    assert "SESSION_ADVISOR_STATE" in obstacle.remedy


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ({"entrypoint": "cli", "version": "2.1.358"}, "/reload-plugins"),
        ({"entrypoint": "cli", "version": "2.1.99"}, "2.1.99 cannot run it. Update Claude Code"),
        ({"entrypoint": "claude-vscode", "version": "2.1.250"}, "Update VS Code"),
        ({"entrypoint": "claude-desktop", "version": "2.1.330"}, "In the desktop app, open the session again"),
        ({"entrypoint": "sdk-py"}, "no session is live"),
    ],
)
def test_a_session_that_is_not_connected_gets_the_advice_that_fits_it(command, root, live, entry, advice):
    command("install", "--yes", "--plugin")
    live()
    edit_entry(root, **entry)
    found = lines(command, "Plugin")
    assert advice in found
    assert ("/reload-plugins" in found) == (advice == "/reload-plugins")


def test_a_host_is_told_what_it_lacks_and_which_variables_it_may_miss(command, root, live):
    command("install", "--yes", "--plugin")
    live()
    beat("cart")
    assert not lines(command, "Host")
    edit_entry(root, entrypoint="claude-desktop")
    found = lines(command, "Host")
    assert "no undo" in found
    assert "SESSION_ADVISOR_STATE" in found


def test_an_automatic_mode_with_no_plugin_needs_mending(command):
    configure("[trim]\nautomatic = 'cold'")
    assert lines(command, "Automatic").startswith("FIX")
