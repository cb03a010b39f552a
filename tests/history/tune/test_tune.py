"""`session-advisor tune`: what it recommends, and how it changes the user's files and takes that back."""

import errno
import json
import shutil

import pytest

from advisor import locations, storage
from advisor.history.tune import comparison
from tests.support import claude_root, iso, load_setup, work

EVERYTHING = "window-200k+cache-1h+keep-warm+trim-cold"
SETTINGS = b'{\n\t"model": "opus",\n\t"autoCompactWindow": 500000\n}'
CONFIG = b"# My notes.\r\ntheme = 'nord'\r\n\r\n[Away]\r\nAutomatic = false # not yet\r\ndaily_cap_usd = 2\r\n"


@pytest.fixture
def files():
    paths = (claude_root() / "settings.json", locations.config_file())
    for path, data in zip(paths, (SETTINGS, CONFIG), strict=True):
        storage.write(path, data)
    return paths


@pytest.fixture
def history(new_session):
    writers = [new_session(f"long-{number}", ttl=300) for number in range(5)]
    for writer in writers:
        for size in (150_000, 250_000, 330_000):
            work(writer, size).wait(900)
    return writers


def contents(paths):
    return [path.read_bytes() for path in paths]


def test_it_recommends_a_saving_and_changes_nothing(history, command):
    found = command("tune", "--json").json
    (best,) = [each for each in found["options"] if each["name"] == found["recommended"]]
    assert found["billing"] == "api" and best["saving_share"] > 0.1
    assert best["saving_usd"] == pytest.approx(best["saving_share"] * found["baseline"]["usd"], abs=0.01)
    (window,) = [each for each in found["options"] if each["name"] == "window-200k"]
    assert window["extra_compactions"] == 10 and window["extra_wait_seconds"] == 1_390
    assert f"--apply {best['name']}" in command("tune", "--yes").out
    assert not (claude_root() / "settings.json").exists() and not locations.config_file().exists()


def test_the_baseline_is_the_present_setup(history, command):
    before = command("tune", "--json").json
    (promised,) = [each["saving_usd"] for each in before["options"] if each["name"] == "window-200k+cache-1h"]
    command("tune", "--apply", "window-200k+cache-1h", "--yes")
    after = command("tune", "--json").json
    assert after["baseline"]["usd"] == pytest.approx(before["baseline"]["usd"] - promised, abs=0.001)
    assert "window-200k" not in [each["name"] for each in after["options"]]


def test_workers_give_the_same_result(history, command, monkeypatch):
    alone = command("tune", "--json").json
    shutil.rmtree(locations.state_folder())
    monkeypatch.setattr(comparison, "_LONG_REPLAY_REQUESTS", 0)
    assert command("tune", "--json").json == alone


def test_a_short_history_gets_no_recommendation(history, command):
    for since in (history[0].at - 1_000, history[0].at + 1_000):
        found = command("tune", "--json", "--since", iso(since)).json
        assert found["too_short"] and found["recommended"] is None
    assert found["options"] == [] and found["baseline"] is None


def test_what_cannot_be_read_or_priced_is_left_out_and_named(writer, new_session, command):
    writer.turn("Priced.")
    new_session("other", model="claude-next-9").turn("Not priced.")
    found = command("tune", "--json").json
    assert found["sessions"] == 1 and len(found["problems"]) == 1


@pytest.mark.parametrize(
    ("variable", "value", "part"),
    [
        ("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "600000", "window-200k"),
        ("FORCE_PROMPT_CACHING_5M", "1", "cache-1h"),
        ("DISABLE_AUTO_COMPACT", "1", "trim-cold"),
    ],
)
def test_an_overriding_variable_is_named_and_its_options_are_not_recommended(
    history, command, monkeypatch, variable, value, part
):
    monkeypatch.setenv(variable, value)
    assert part not in (command("tune", "--json").json["recommended"] or "")
    assert variable in command("tune").out and variable in command("tune", "--apply", part).out


def test_a_managed_setting_is_named(command):
    storage.write(claude_root() / "remote-settings.json", b'{"autoCompactWindow": 300000}')
    assert "managed" in command("tune", "--apply", "window-200k").out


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
    storage.write(locations.config_file(), text.encode())
    assert command("tune", "--apply", "keep-warm+trim-cold", "--yes").status == 0
    config = load_setup().config
    assert config.away.automatic and config.away.daily_cap_usd == 2 and config.trim.automatic == "cold"


def test_a_new_key_does_not_part_a_comment_from_its_table(command):
    storage.write(locations.config_file(), b"[away]\ncompact = true\n\n# Quiet.\n[alerts]\nmute = true\n")
    command("tune", "--apply", "keep-warm", "--yes")
    assert "compact = true\nautomatic = true\n\n# Quiet.\n[alerts]" in locations.config_file().read_text()


@pytest.mark.parametrize("fault", ["read-only", "broken", "full disk"])
def test_if_one_file_cannot_be_changed_neither_is(files, command, monkeypatch, fault):
    rewrite = storage.rewrite

    def fail_for_the_config(path, data):
        if path == files[1]:
            raise OSError(errno.ENOSPC, "No space left on device")
        rewrite(path, data)

    if fault == "read-only":
        files[1].chmod(0o400)
    elif fault == "broken":
        files[1].write_text("[away")
    else:
        monkeypatch.setattr(storage, "rewrite", fail_for_the_config)
    before = contents(files)
    failed = command("tune", "--apply", EVERYTHING, "--yes")
    assert failed.status == 1 and files[1].name in failed.err
    assert contents(files) == before
    assert command("tune", "--undo", "--yes").status == 1


@pytest.mark.parametrize("name", ["", "window-50k", "window-200k+window-300k", "trim"])
def test_an_unknown_name_is_refused(command, name):
    assert command("tune", "--apply", name, "--yes").status == 1
    assert not (claude_root() / "settings.json").exists()
