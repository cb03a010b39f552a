"""What the program decides when one of the plugin's counts is reached."""

import json
import time

import pytest

from advisor.brake import pauses
from advisor.plugin_link import respond
from advisor.plugin_link.protocol import PROTOCOL, BrakeVerdict
from tests.fake_plugin import FakePlugin
from tests.support import claude_root, configure, iso, work

DAY = 86_400


@pytest.fixture
def plugin(writer):
    configure("[brake]\nloops = true\nlimits = true\nturn_usd = 2")
    plugin = FakePlugin(work(writer, 150_000))
    writer.prompt("Wait for the build.")
    return plugin


def verdict(plugin, cause, limits=None, **check):
    state = plugin.state | {"status": "busy", "turn": "running", "limits": limits}
    request = {"protocol": PROTOCOL, "trigger": "brake", "state": state, "brake": {"cause": cause, **check}}
    return respond.respond(claude_root(), json.dumps(request).encode(), plugin.writer.at).brake


def limit(plugin, kind, percent, resets_in):
    return [{"kind": kind, "percentUsed": percent, "resetsAt": iso(plugin.writer.at + resets_in)}]


def poll(plugin, times):
    for _ in range(times):
        plugin.writer.run("scripts/status", "still running")
    return verdict(plugin, "loop")


def test_nothing_is_counted_unless_the_user_turned_it_on(plugin):
    assert plugin.ask()["schedule"]["brake"]["turnUsd"] == 2
    configure("[brake]\nturn_usd = 0")
    assert plugin.ask()["schedule"]["brake"] is None
    assert (poll(plugin, 30).note, verdict(plugin, "budget", turnUsd=9).pause) == (None, None)


def test_a_loop_gets_one_note_then_a_pause_and_another_only_when_it_has_doubled(plugin):
    assert poll(plugin, 5).note is None
    assert "9 times" in poll(plugin, 4).note
    assert poll(plugin, 3) == BrakeVerdict()
    assert "18 times" in poll(plugin, 6).pause.text
    assert poll(plugin, 12).pause is None
    assert poll(plugin, 6).pause


def test_a_note_quotes_nothing_from_the_transcript(plugin):
    assert "scripts/status" not in poll(plugin, 9).note


def test_a_budget_says_what_was_spent_and_offers_a_trim(plugin):
    plugin.writer.read("big.py", 9_000)
    pause = verdict(plugin, "budget", turnUsd=2.1).pause
    assert "has cost $2.10" in pause.text and "on the main conversation" in pause.text
    assert list(pause.options) == ["go on", "trim and go on", "stop"]


def test_a_budget_is_in_the_users_own_prices(plugin):
    configure("price_multiplier = 0.5\n[brake]\nturn_usd = 2")
    assert plugin.ask()["schedule"]["brake"]["turnUsd"] == 4
    assert "has cost $2.05" in verdict(plugin, "budget", turnUsd=4.1).pause.text


def test_a_subagent_waits_for_a_reset_that_is_near(plugin):
    def wait(resets_in, tries):
        return (
            verdict(plugin, "limit", limit(plugin, "five_hour", 100, resets_in), tries=tries).retry_at
            - plugin.writer.at
        )

    assert [wait(3_000, 1), wait(3_000, 3), wait(3_000, 50)] == [30, 90, 300]
    plugin.writer.wait(2_900)
    assert wait(100, 50) == 120


def test_a_reset_that_is_days_away_is_waited_for_only_after_a_yes(plugin):
    limits = limit(plugin, "five_hour", 100, 3_000) + limit(plugin, "seven_day", 100, 2 * DAY)
    assert "weekly limit" in verdict(plugin, "limit", limits).pause.text
    assert verdict(plugin, "limit", limits, hasAgreed=True).retry_at
    assert verdict(plugin, "limit", limits, canAsk=False).retry_at is None


def test_a_failure_that_no_limit_explains_is_not_waited_out(plugin):
    assert verdict(plugin, "limit", limit(plugin, "five_hour", 60, 3_000)).retry_at is None


@pytest.mark.parametrize(("percent", "agents", "asks"), [(96, 3, True), (96, 1, False), (40, 3, False)])
def test_a_fan_out_is_asked_about_only_if_it_may_not_fit(plugin, percent, agents, asks):
    assert bool(verdict(plugin, "fan-out", limit(plugin, "five_hour", percent, 3_000), agents=agents).pause) is asks


def test_a_wait_ends_at_its_file_or_its_time(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "time", lambda: clock[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: clock.append(clock.pop() + seconds))
    pauses.wait(str(tmp_path), None)
    assert clock == [0]
    pauses.wait(str(tmp_path / "absent"), 30)
    assert clock == [pytest.approx(30, abs=0.3)]
    pauses.wait(None, DAY)
    assert clock[0] < 600
