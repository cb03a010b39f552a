"""The one question of `install`."""

import json

import pytest

from advisor import locations
from advisor.automatic.modes import stop, stop_notices
from advisor.setup import plugin_files
from advisor.store import files
from tests.support import configure, load_setup, work

SETTINGS = b'{\r\n\t"model": "opus"\r\n}'
CONFIG = b"# My notes.\n[away]\ndaily_cap_usd = 2\n"


@pytest.fixture(autouse=True)
def settings(root, project):
    files.write(root / "settings.json", SETTINGS)
    files.write(locations.config_file(), CONFIG)
    return root / "settings.json"


def modes():
    config = load_setup().config
    return [config.away.automatic, config.trim.automatic != "off", config.brake.loops, config.brake.limits]


def is_untouched(settings):
    has_plugin = plugin_files.folder(settings.parent).exists()
    return (settings.read_bytes(), locations.config_file().read_bytes(), has_plugin) == (SETTINGS, CONFIG, False)


def said(ran):
    return " ".join(ran.out.split())


@pytest.mark.parametrize(("flags", "answer"), [((), "1\n"), ((), "y\n Automatic \n"), (("--auto",), "")])
def test_one_answer_turns_everything_on_and_uninstall_takes_it_back(command, settings, root, flags, answer):
    assert command("install", *flags, stdin=answer).status == 0
    assert all(modes())
    assert plugin_files.is_current(root)
    assert list(json.loads(settings.read_bytes())["hooks"]) == ["PreCompact", "UserPromptSubmit"]
    assert command("doctor").status == 0

    ran = command("uninstall", stdin="y\n")
    assert (ran.status, ran.err.count("[y/N]")) == (0, 1)
    assert is_untouched(settings)


@pytest.mark.parametrize("answer", ["3\n", "n\n", "", "d\n", "\n", "y\n" * 1_000], ids=lambda text: repr(text[:4]))
def test_nothing_but_a_clear_choice_changes_anything(command, settings, answer):
    assert command("install", stdin=answer).status == 1
    assert is_untouched(settings)


def test_it_says_what_is_agreed_to_and_shows_the_diff_only_if_asked(command):
    text = said(command("install", stdin="3\n"))
    for part in ("no history", "trim", "at most $2.00 a day", "live API", "repeats a call", "limit", "uninstall"):
        assert part in text
    assert "PreCompact" not in text
    asked = command("install", stdin="d\n3\n").out
    assert '"PreCompact"' in asked
    assert "+loops = true" in asked


def test_it_gives_the_saving_that_tune_gives_for_that_setup(command, new_session, settings):
    for number in range(5):
        writer = new_session(f"long-{number}", ttl=300)
        for size in (150_000, 250_000, 330_000):
            work(writer, size).wait(900)
    found = command("tune", "--json").json
    (best,) = [each for each in found["options"] if each["name"] == found["recommended"]]
    text = said(command("install", "--auto"))
    assert "5 sessions" in text
    assert f"{best['saving_share']:.0%}" in text
    assert ("autoCompactWindow" in settings.read_text()) == ("auto-compact window" in text)


def test_advice_only_turns_nothing_on(command, root, settings):
    assert command("install", stdin="2\n").status == 0
    assert locations.config_file().read_bytes() == CONFIG
    assert plugin_files.installed(root).asks_when_cold
    assert json.loads(settings.read_bytes()).keys() == {"model", "hooks"}


def test_advice_only_takes_back_an_earlier_yes(command, settings):
    command("install", "--auto")
    command("install", stdin="2\n")
    assert locations.config_file().read_bytes() == CONFIG
    assert json.loads(settings.read_bytes()).keys() == {"model", "hooks"}


def test_advice_only_turns_off_a_mode_that_was_set_by_hand(command):
    configure("[away]\nautomatic = true\n[trim]\nautomatic = 'always'\n")
    command("install", stdin="2\n")
    assert not any(modes())


def test_a_second_yes_changes_nothing(command, settings):
    command("install", "--auto")
    after = settings.read_bytes(), locations.config_file().read_bytes()
    assert "Changed" not in command("install", "--auto").out
    assert (settings.read_bytes(), locations.config_file().read_bytes()) == after


def test_choosing_it_again_turns_on_a_mode_that_stopped_itself(command):
    command("install", "--auto")
    stop("keeping warm", "its pings missed the cache", 1)
    command("install", "--yes")
    assert "its pings missed" in command("doctor").out
    assert "its pings missed" in said(command("install", stdin="3\n"))
    assert stop_notices()
    command("install", stdin="1\n")
    assert not stop_notices()


def test_yes_alone_adds_only_hooks_and_leaves_an_automatic_setup_on(command, root):
    command("install", "--yes")
    assert not any(modes())
    assert not plugin_files.is_present(root)
    command("install", "--auto")
    command("install", "--yes")
    assert all(modes())


def test_uninstall_takes_back_install_and_tune_in_any_order(command, settings):
    command("tune", "--apply", "window-300k", "--yes")
    command("install", "--auto")
    command("tune", "--apply", "window-150k+trim-cold", "--yes")
    command("uninstall", "--yes")
    assert is_untouched(settings)


def test_uninstall_keeps_what_the_user_changed_since(command):
    command("install", "--auto")
    with locations.config_file().open("a") as file:
        file.write("\n[alerts]\nmute = true\n")
    command("uninstall", "--yes")
    assert not any(modes())
    assert load_setup().config.alerts.mute


def test_a_broken_config_is_named_and_nothing_is_written(command, settings, root):
    configure("[away")
    ran = command("install", "--auto")
    assert (ran.status, settings.read_bytes(), plugin_files.is_present(root)) == (1, SETTINGS, False)
    assert "not valid TOML" in ran.err
