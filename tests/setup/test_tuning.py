"""How `tune --apply` changes the user's files, and how `tune --undo` takes that back."""

import json

import pytest

from advisor import locations
from advisor.store.files import write
from tests.support import claude_root, load_setup

EVERYTHING = "window-200k+cache-1h+keep-warm+trim-cold"
SETTINGS = b'{\n\t"model": "opus",\n\t"autoCompactWindow": 500000\n}'
CONFIG = b"# My notes.\r\ntheme = 'nord'\r\n\r\n[Away]\r\nAutomatic = false # not yet\r\ndaily_cap_usd = 2\r\n"


@pytest.fixture
def files():
    paths = (claude_root() / "settings.json", locations.config_file())
    for path, data in zip(paths, (SETTINGS, CONFIG), strict=True):
        write(path, data)
    return paths


def contents(paths):
    return [path.read_bytes() for path in paths]


def test_apply_asks_keeps_the_rest_and_undo_restores_every_byte(files, command):
    assert command("tune", "--apply", EVERYTHING, stdin="n\n").status == 1
    assert contents(files) == [SETTINGS, CONFIG]

    applied = command("tune", "--apply", EVERYTHING, stdin="y\nn\n")
    assert applied.status == 0 and "install --plugin" in applied.out
    assert json.loads(files[0].read_text()) == {"model": "opus", "autoCompactWindow": 200_000, "promptCacheTtl": "1h"}
    setup = load_setup()
    assert setup.problem is None and setup.config.away.automatic and setup.config.trim.automatic == "cold"
    assert b"# My notes." in files[1].read_bytes() and b"# not yet" in files[1].read_bytes()
    assert sorted(contents(locations.state_folder().rglob("*.bak"))) == sorted([SETTINGS, CONFIG])

    assert command("tune", "--undo", "--yes").status == 0
    assert contents(files) == [SETTINGS, CONFIG]
    assert command("tune", "--undo", "--yes").status == 1


def test_undo_steps_back_through_each_change_to_no_files(command):
    path = claude_root() / "settings.json"
    command("tune", "--apply", "window-300k+trim-always", "--yes")
    command("tune", "--apply", "window-200k", "--yes")
    command("tune", "--undo", "--yes")
    assert json.loads(path.read_text()) == {"autoCompactWindow": 300_000}
    command("tune", "--undo", "--yes")
    assert not path.exists() and not locations.config_file().exists()


def test_undo_keeps_what_the_user_changed_since(files, command):
    command("tune", "--apply", EVERYTHING, "--yes")
    files[0].write_text('{"autoCompactWindow": 150000, "promptCacheTtl": "1h", "theme": "dark"}')
    files[1].write_bytes(b"# A later note.\n" + files[1].read_bytes())
    command("tune", "--undo", "--yes")
    assert json.loads(files[0].read_text()) == {"autoCompactWindow": 150_000, "theme": "dark"}
    config = load_setup().config
    assert not config.away.automatic and config.trim.automatic == "off" and b"A later note" in files[1].read_bytes()


@pytest.mark.parametrize(
    "text", ["away.daily_cap_usd = 2", "away = { daily_cap_usd = 2 }", "\ufeff[away]\ndaily_cap_usd=2"]
)
def test_any_layout_of_the_config_can_be_edited(command, text):
    write(locations.config_file(), text.encode())
    assert command("tune", "--apply", "keep-warm+trim-cold", "--yes").status == 0
    config = load_setup().config
    assert config.away.automatic and config.away.daily_cap_usd == 2 and config.trim.automatic == "cold"


def test_a_new_key_does_not_part_a_comment_from_its_table(command):
    write(locations.config_file(), b"[away]\ncompact = true\n\n# Quiet.\n[alerts]\nmute = true\n")
    command("tune", "--apply", "keep-warm", "--yes")
    assert "compact = true\nautomatic = true\n\n# Quiet.\n[alerts]" in locations.config_file().read_text()


@pytest.mark.parametrize("fault", ["read-only", "broken"])
def test_if_one_file_cannot_be_changed_neither_is(files, command, fault):
    if fault == "read-only":
        files[1].chmod(0o400)
    else:
        files[1].write_text("[away")
    before = contents(files)
    failed = command("tune", "--apply", EVERYTHING, "--yes")
    assert failed.status == 1 and files[1].name in failed.err
    assert contents(files) == before
    assert command("tune", "--undo", "--yes").status == 1


@pytest.mark.parametrize("name", ["", "window-50k", "window-200k+window-300k", "trim"])
def test_an_unknown_name_is_refused(command, name):
    assert command("tune", "--apply", name, "--yes").status == 1
    assert not (claude_root() / "settings.json").exists()
