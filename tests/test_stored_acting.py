"""What the plugin and an absence stored must open whole in every later release. Never edit tests/stored."""

import json
import shutil
from pathlib import Path

import msgspec

from advisor import config, locations
from advisor.acting import keeping_warm, mailbox, plugin_files
from tests.support import START
from tests.test_stored import holds

STORED = Path(__file__).with_name("stored") / "2"


def opens_whole(record, path):
    return holds(json.loads(msgspec.json.encode(record)), json.loads(path.read_bytes()))


def test_an_absence_opens_whole_with_its_answers():
    state = shutil.copytree(STORED / "state", locations.state_folder())
    keeping = keeping_warm.state("cart", config.load(), START)
    assert opens_whole(keeping.absence, state / "keeping-warm/cart.json")
    assert [each.deed for each in keeping.orders] == ["warm", "warm", "compact"]
    for path in state.glob("answers/*"):
        assert any(opens_whole(answer, path) for answer in mailbox.answers_of("cart"))
    assert opens_whole(mailbox.heartbeat("cart", START), state / "heartbeats/cart.json")


def test_the_plugins_record_opens_whole():
    plugin_files.folder().mkdir(parents=True)
    path = Path(shutil.copy(STORED / "plugin-installation.json", plugin_files.folder() / "installation.json"))
    assert opens_whole(plugin_files.installed(), path)
