"""What users stored with a release must open whole in every later one. Never edit tests/stored."""

import json
import shlex
import shutil
import tomllib
from pathlib import Path

import msgspec
import pytest

from advisor import config, locations
from advisor.advice import calibrations, hints
from advisor.brief import armed
from advisor.client import bridge
from tests.support import START, session_of

FORMAT_1 = Path(__file__).with_name("stored") / "1"


def holds(opened, stored):
    """Every stored value is there; a later release may add fields."""
    if isinstance(stored, dict):
        return all(key in opened and holds(opened[key], value) for key, value in stored.items())
    return opened == stored


def plain(record):
    return json.loads(msgspec.json.encode(record))


def test_the_state_opens_whole(writer):
    state = shutil.copytree(FORMAT_1 / "state", locations.state_folder())
    assert armed.deliver(Path("shop/cleared.jsonl"), "/home/dev/shop", 1, START + 60) == "# Handoff\nFinish the cart.\n"
    assert hints.dismissed("cart") == {"heavy-start"}
    assert holds(plain(bridge.load("cart")), json.loads((state / "bridge/cart.json").read_text()))
    (lesson,) = calibrations.gather(session_of(writer), START + 60, config.Setup().prices)
    assert holds(plain(lesson), json.loads((state / "lessons/all.json").read_text())["lessons"][0])


def test_the_config_opens_whole():
    setup = config.load(FORMAT_1 / "config.toml")
    assert setup.problem is None
    assert holds(plain(setup.config), tomllib.loads((FORMAT_1 / "config.toml").read_text()))


@pytest.fixture
def settings(root):
    root.mkdir(exist_ok=True)
    return Path(shutil.copy(FORMAT_1 / "settings.json", root))


def test_the_installed_commands_still_run(settings, command):
    values = json.loads(settings.read_text())
    hook = shlex.split(values["hooks"]["PreCompact"][0]["hooks"][0]["command"])[1:]
    assert command(*hook, stdin='{"hook_event_name": "PreCompact", "trigger": "auto"}') == (0, "", "")


def test_the_installed_hooks_are_recognised(settings, command):
    command("uninstall", "--yes")
    assert json.loads(settings.read_text()) == {"statusLine": {"type": "command", "command": "echo my line"}}
