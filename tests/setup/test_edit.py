"""The editor that `install`, `tune` and `uninstall` share."""

import errno

import pytest

from advisor import locations
from advisor.commands import options
from advisor.setup import edit
from advisor.store import files
from tests.support import load_setup

BOTH_FILES = "window-200k+keep-warm"


@pytest.fixture
def paths(root, project):
    found = {"settings": root / "settings.json", "config": locations.config_file()}
    files.write(found["settings"], b'{"model": "opus"}')
    files.write(found["config"], b"theme = 'nord'\n")
    return found


def contents(paths):
    return {name: path.read_bytes() for name, path in paths.items()}


@pytest.mark.parametrize("action", [("--apply", BOTH_FILES), ("--undo",)], ids=["apply", "undo"])
@pytest.mark.parametrize(("name", "text"), [("settings", b'{"model": "haiku"}'), ("config", b"theme = 'gruvbox'\n")])
def test_tune_leaves_a_file_that_changed_during_its_question(paths, command, monkeypatch, action, name, text):
    if action == ("--undo",):
        command("tune", "--apply", BOTH_FILES, "--yes")
    expected = contents(paths) | {name: text}
    monkeypatch.setattr(options, "confirm", lambda _: paths[name].write_bytes(text))
    ran = command("tune", *action)
    assert (ran.status, contents(paths)) == (1, expected)
    assert "changed meanwhile" in ran.err


@pytest.mark.parametrize(("fault", "status"), [(OSError(errno.ENOSPC, "No space left"), 1), (KeyboardInterrupt, 130)])
def test_a_change_that_is_cut_short_is_taken_back_with_its_record(paths, command, monkeypatch, fault, status):
    before = contents(paths)
    rewrite = edit._rewrite

    def fail_for_the_config(path, data):
        if path == paths["config"].resolve():
            raise fault
        rewrite(path, data)

    monkeypatch.setattr(edit, "_rewrite", fail_for_the_config)
    assert command("tune", "--apply", BOTH_FILES, "--yes").status == status
    assert contents(paths) == before
    assert "nothing to undo" in command("tune", "--undo", "--yes").err


def test_a_config_with_windows_line_ends_keeps_them(paths, command):
    paths["config"].write_bytes(b"theme = 'nord'\r\n")
    command("tune", "--apply", "keep-warm", "--yes")
    text = paths["config"].read_bytes()
    assert text.count(b"\n") == text.count(b"\r\n") > 1


def test_a_key_is_changed_under_the_users_own_spelling(paths, command):
    paths["config"].write_text("[Brake]\nTurn-USD = 9\n")
    command("tune", "--apply", "budget-5", "--yes")
    setup = load_setup()
    assert (setup.problem, setup.config.brake.turn_usd) == (None, 5)
