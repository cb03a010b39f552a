"""One question, "when will you be back?", and the cheapest safe plan for each session."""

from datetime import datetime

import pytest

from advisor.errors import AdvisorError
from advisor.keep_warm import return_time, stored_run
from tests.fake_plugin import FakePlugin, listening
from tests.support import claude_root, configure, grow, write_json

NOON = datetime(2026, 12, 25, 12).timestamp()


@pytest.fixture
def plugin(new_session):
    plugin = FakePlugin(grow(new_session(ttl=300), 200_000))
    plugin.ask()
    return plugin


def accept(plugin, typed, option=0):
    menu = plugin.advise(f"back {typed}")["menu"]
    with listening(plugin.id, beats=False):
        return menu["text"], plugin.advise(menu["options"][option]["arguments"])["text"]


@pytest.mark.parametrize(
    ("typed", "minutes"),
    [
        ("90", 90),
        ("2h", 120),
        ("1,5 Hours", 90),
        ("1h30", 90),
        ("in 45 min", 45),
        ("14:00", 120),
        ("at 2 PM", 120),
        ("2.30pm", 150),
        ("12am", 720),
        ("9:00", 21 * 60),
    ],
)
def test_a_return_can_be_spelt_in_many_ways(typed, minutes):
    assert return_time.parse(typed, NOON) == NOON + 60 * minutes


@pytest.mark.parametrize("typed", ["", "0", "-5", "1e9", "25:00", "12:75", "999h", "soon"])
def test_what_is_no_time_is_refused(typed):
    with pytest.raises(AdvisorError, match="Give a time"):
        return_time.parse(typed, NOON)


def test_a_short_absence_is_bridged_with_pings(plugin):
    question, _ = accept(plugin, "12")
    assert question.startswith("Back at") and "with 2 pings" in question
    plugin.stay_away(12 * 60)
    assert plugin.orders == ["warm", "warm"]


def test_a_long_absence_costs_nothing_until_a_trim_on_return(plugin):
    configure("[away]\nautomatic = true")
    assert "trim when you return" in accept(plugin, "2h")[0]
    schedule = plugin.stay_away(7_200)
    assert (plugin.orders, schedule["mindsColdRequests"]) == ([], True)
    assert plugin.ask("prompt")["trimsFirst"]


def test_the_trim_on_return_is_made_only_once(plugin):
    accept(plugin, "2h")
    plugin.stay_away(7_200)
    plugin.writer.turn("I am back.")
    plugin.stay_away(7_200)
    assert not plugin.ask("prompt")["trimsFirst"]


def test_a_plan_can_be_cancelled(plugin):
    accept(plugin, "2h")
    with listening(plugin.id, beats=False):
        plugin.advise(plugin.advise("back")["menu"]["options"][0]["arguments"])
    plugin.stay_away(7_200)
    assert not plugin.ask("prompt")["trimsFirst"]


def test_pings_that_would_pass_a_cap_are_not_planned(plugin):
    configure("[away]\ndaily_cap_usd = 0.05")
    assert "Pings would pass today's cap" in accept(plugin, "12")[0]
    plugin.stay_away(12 * 60)
    assert plugin.orders == []


def test_with_no_automatic_compaction_the_trim_is_made_now(plugin):
    write_json(claude_root() / "settings.json", {"env": {"DISABLE_AUTO_COMPACT": "1"}})
    assert "Trim now" in plugin.advise("back 2h")["menu"]["text"]


def test_all_sessions_share_the_daily_cap(plugin, new_session):
    configure("[away]\ndaily_cap_usd = 0.15")
    other = FakePlugin(grow(new_session("larger", ttl=300), 220_000, step=24_000), slot=2)
    other.writer.at = plugin.writer.at = max(other.writer.at, plugin.writer.at)
    other.ask()
    plugin.ask()
    with listening("larger", beats=False):
        accept(plugin, "12", option=1)
    assert stored_run.load("larger").is_active
    assert stored_run.load(plugin.id).trims_on_return


def test_a_plan_that_has_become_dearer_is_asked_about_again(plugin):
    yes = plugin.advise("back 12")["menu"]["options"][0]["arguments"]
    plugin.writer.wait(400)
    plugin.beat()
    again = plugin.advise(yes)
    assert ("changed" in again["text"], bool(again["menu"]), stored_run.load(plugin.id)) == (True, True, None)


def test_a_shorter_absence_replaces_the_earlier_plan(plugin):
    accept(plugin, "12")
    accept(plugin, "2")
    plugin.stay_away(12 * 60)
    assert plugin.orders == []


def test_stop_holds_even_before_the_automatic_mode_has_begun_a_run(plugin):
    configure("[away]\nautomatic = true")
    with listening(plugin.id, beats=False):
        plugin.advise("back stop")
    plugin.stay_away(12 * 60)
    assert plugin.orders == []
