"""A keep-warm run, from its start to the line on return."""

import errno

import pytest

from advisor.advice.from_files import quick_advice
from advisor.errors import AdvisorError
from advisor.keep_warm import budget, pings, run_control, stored_run
from advisor.store import files, records
from tests.fake_plugin import FakePlugin, answer
from tests.support import START, configure, grow, load_setup, register, respond, usage

HOUR = 3_600
AUTOMATIC = "[away]\nautomatic = true\n"


@pytest.fixture
def plugin(new_session):
    return FakePlugin(grow(new_session(ttl=300), 200_000))


def kept(plugin):
    return budget.status_of(plugin.id, stored_run.load(plugin.id), load_setup(), plugin.writer.at)


def come_back(plugin):
    plugin.writer.turn("I am back.")
    plugin.consult()
    return plugin.lines


def is_alert_silenced(plugin):
    return run_control.is_running(plugin.id, plugin.writer.at)


def test_nothing_is_spent_unasked(plugin):
    plugin.beat()
    assert plugin.advise("back 20")["menu"]
    assert plugin.stay_away(HOUR)["wakeAt"] is None
    assert (plugin.orders, come_back(plugin)) == ([], [])


def test_it_is_warm_until_the_time_that_it_promised_and_then_stops(plugin):
    asked_until = plugin.writer.at + 20 * 60
    started = plugin.keep_warm(20)
    plugin.stay_away(HOUR)
    assert plugin.writer.touched + 300 == pytest.approx(started.run.warm_until, abs=1)
    assert asked_until < started.run.warm_until < asked_until + 300
    assert kept(plugin).spent_usd <= started.run.promised_usd
    assert kept(plugin).run.stopped


def test_a_time_that_the_cap_cannot_cover_needs_a_higher_cap(plugin):
    with pytest.raises(AdvisorError, match="would pass"):
        plugin.keep_warm(60)
    configure("[away]\ncap_share = 0.75")
    plugin.keep_warm(60)
    plugin.stay_away(HOUR)
    assert plugin.writer.touched + 300 > plugin.writer.at
    assert kept(plugin).spent_usd <= 0.7


def test_the_return_says_once_what_was_spent_and_saved(plugin):
    plugin.keep_warm(30)
    (band,) = plugin.stay_away(12 * 60)["bands"]
    assert "$0.08 of $0.4" in band["text"]
    assert "$0.08 of $5.00 today" in band["text"]
    plugin.writer.prompt("I am back.")
    schedule = plugin.consult(status="busy")["schedule"]
    assert (schedule["awaitsReturn"], schedule["pingAt"]) == (True, None)
    plugin.writer.reply()
    plugin.consult(status="idle")
    plugin.stay_away(HOUR)
    (line,) = plugin.lines
    assert line.startswith("While you were away, 2 pings cost $0.08, and saved about $0.")
    assert plugin.orders == ["warm", "warm"]


@pytest.mark.parametrize(("seconds", "cause"), [(280, "back before"), (5 * HOUR, "lost all the same")])
def test_no_saving_is_claimed_that_the_bill_does_not_show(plugin, seconds, cause):
    plugin.keep_warm(30)
    plugin.stay_away(seconds - (plugin.writer.at - plugin.writer.touched))
    (line,) = come_back(plugin)
    assert ("lost about $0." in line, cause in line) == (True, True)


def test_a_second_start_gets_no_second_cap(plugin):
    plugin.keep_warm(30)
    plugin.stay_away(25 * 60)
    with pytest.raises(AdvisorError, match="would pass"):
        plugin.keep_warm(30)


def test_the_default_cap_is_half_of_what_going_cold_adds(plugin):
    extra = quick_advice(plugin.writer.path, plugin.writer.at, load_setup()).prices.cold_extra
    assert plugin.keep_warm(10).run.cap_usd == pytest.approx(extra / 2)


def test_the_daily_cap_is_for_all_sessions_and_counts_a_rewrite(plugin, new_session):
    configure("[away]\ndaily_cap_usd = 1.0")
    plugin.keep_warm(30)
    plugin.result = {"usage": usage(write=200_000)}
    plugin.stay_away(HOUR)
    assert (plugin.orders, kept(plugin).run.stopped) == (["warm"], "A ping read less than was cached.")
    with pytest.raises(AdvisorError, match="would pass"):
        FakePlugin(grow(new_session("second", at=plugin.writer.at, ttl=300), 200_000)).keep_warm(10)
    tomorrow = FakePlugin(grow(new_session("tomorrow", at=START + 30 * HOUR, ttl=300), 200_000))
    assert tomorrow.keep_warm(10).run.is_active


def test_a_promise_to_one_session_is_not_spent_by_another(plugin, new_session):
    configure(AUTOMATIC + "daily_cap_usd = 0.27")
    other = FakePlugin(grow(new_session("other", ttl=300), 200_000), slot=2)
    plugin.keep_warm(30)
    assert other.consult()["schedule"]["pingAt"] is None
    run_control.send_no_pings(plugin.id, plugin.writer.at)
    assert other.consult()["schedule"]["pingAt"] is not None


def test_a_single_ping_cannot_spend_what_another_session_was_promised(plugin, new_session):
    configure("[away]\ndaily_cap_usd = 0.27")
    other = FakePlugin(grow(new_session("other", ttl=300), 200_000), slot=2)
    plugin.keep_warm(30)
    now = plugin.writer.at
    order = pings.order_for(quick_advice(other.writer.path, now, load_setup()), "p1", now + 60, is_first=True)
    with pytest.raises(AdvisorError, match="today's cap"):
        budget.reserve(order, load_setup(), now)
    run_control.send_no_pings(plugin.id, plugin.writer.at)
    budget.reserve(order, load_setup(), now)


def test_no_ping_is_sent_in_fast_mode(plugin):
    plugin.writer.prompt("Faster.")
    respond(plugin.writer, usage(plugin.writer.cached, 20, speed="fast"))
    with pytest.raises(AdvisorError, match="fast mode"):
        plugin.keep_warm(10)


def test_a_run_that_the_program_was_missing_for_gives_that_reason(plugin):
    plugin.keep_warm(30)
    plugin.writer.wait(400)
    plugin.consult("wake", outage="no such file")
    assert "could not be started for a ping (no such file)" in kept(plugin).text


def test_sessions_that_are_due_together_share_the_daily_cap(new_session):
    configure(AUTOMATIC + "daily_cap_usd = 0.1")
    plugins = [FakePlugin(grow(new_session(f"s{n}", ttl=300), 200_000, step=200_000), slot=n) for n in range(5)]
    for each in plugins:
        each.writer.at = each.consult()["schedule"]["wakeAt"]
    orders = [each.ask("wake")["order"] for each in plugins]  # none has been answered yet
    assert len(list(filter(None, orders))) == 2


def test_with_no_reservation_there_is_no_ping(plugin, monkeypatch):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    plugin.keep_warm(30)
    plugin.writer.at = plugin.consult()["schedule"]["wakeAt"]
    real_write = files.write
    monkeypatch.setattr(
        files, "write", lambda path, data, **_: (full_disk if "answers" in path.parts else real_write)(path, data)
    )
    with pytest.raises(OSError):
        plugin.ask("wake")


def test_an_order_that_was_never_answered_is_counted_and_not_repeated(plugin):
    plugin.keep_warm(30)
    plugin.writer.at = plugin.consult()["schedule"]["wakeAt"]
    assert plugin.ask("wake")["order"]
    assert plugin.ask("wake")["order"] is None
    assert kept(plugin).today_usd > 0.04


def test_a_transcript_that_lags_behind_a_ping_causes_no_second_one(plugin):
    plugin.keep_warm(30)
    plugin.writer.at = plugin.consult()["schedule"]["wakeAt"]
    answer(plugin.ask("wake")["order"], plugin.writer.at, usage=usage(plugin.writer.cached))
    response = plugin.ask()  # neither the transcript nor the client shows the ping yet
    assert response["order"] is None
    assert response["schedule"]["wakeAt"] == plugin.writer.at + 275


def test_a_ping_is_booked_at_the_model_that_was_billed(plugin):
    plugin.keep_warm(10)
    plugin.result = {"usage": usage(write=100_000), "model": "claude-fable-5-2"}
    plugin.stay_away(HOUR)
    assert kept(plugin).spent_usd == pytest.approx(1.0)


@pytest.mark.parametrize(
    "change",
    [
        {"model": "claude-sonnet-5-6"},
        {"pingObstacle": "interrupted"},
        {"pingObstacle": "other-model"},
        {"pingObstacle": "nothing-to-fork"},
        {"limits": [{"kind": "seven_day", "percentUsed": 93}]},
    ],
)
def test_a_change_stops_it_for_good_and_brings_the_alert_back(plugin, change):
    plugin.keep_warm(30)
    plugin.stay_away(60)
    assert is_alert_silenced(plugin)
    plugin.consult(**change)
    plugin.consult(pingObstacle=None, limits=[])
    assert not is_alert_silenced(plugin)
    plugin.stay_away(HOUR)
    assert plugin.orders == []


def test_the_alert_is_silent_only_while_the_plugin_has_a_ping_scheduled(plugin):
    plugin.keep_warm(30)
    assert not is_alert_silenced(plugin)  # the plugin has yet to say that it heard
    plugin.consult()
    assert is_alert_silenced(plugin)
    assert not run_control.is_running(plugin.id, plugin.writer.at + 20)  # its heartbeat has stopped
    records.KEEPING_WARM.delete(plugin.id)
    assert not is_alert_silenced(plugin)


def test_it_refuses_at_once_where_no_ping_can_be_made(plugin):
    plugin.consult(pingObstacle="nothing-to-fork")
    with pytest.raises(AdvisorError, match="resumed"):
        plugin.keep_warm(30)
    plugin.consult(pingObstacle=None)
    register(plugin.writer, slot=2)
    with pytest.raises(AdvisorError, match="2 terminals"):
        plugin.keep_warm(30)


def test_the_client_shows_no_line_for_a_stop_that_the_user_asked_for(plugin):
    plugin.keep_warm(30)
    run_control.send_no_pings(plugin.id, plugin.writer.at)
    assert not any("keeping warm" in (band["text"] or "").lower() for band in plugin.stay_away(10)["bands"])


def test_a_wake_after_sleep_pays_for_nothing(plugin):
    configure("[away]\ncompact = true")
    plugin.keep_warm(30)
    plugin.writer.wait(HOUR)
    plugin.consult("wake")
    assert (plugin.orders, "slept" in kept(plugin).text) == ([], True)


@pytest.mark.parametrize("refusal", ["nothing-to-fork", "api-error", "late"])
def test_a_refused_ping_is_free_and_not_tried_again(plugin, refusal):
    plugin.keep_warm(30)
    plugin.result = {"refusal": refusal}
    plugin.stay_away(HOUR)
    assert (plugin.orders, kept(plugin).run.is_active, kept(plugin).spent_usd) == (["warm"], False, 0)


@pytest.mark.parametrize("result", [{"detail": ""}, {"refusal": "no-answer"}])
def test_a_ping_with_no_figures_is_not_counted_as_free(plugin, result):
    plugin.keep_warm(30)
    plugin.result = result
    plugin.stay_away(HOUR)
    assert (plugin.orders, kept(plugin).spent_usd > 0) == (["warm"], True)
    assert kept(plugin).pings[0].billed_usd is None


def test_the_closing_compaction_is_inside_the_cap(plugin):
    configure(AUTOMATIC + "compact = true\ncap_share = 0.62")
    plugin.stay_away(HOUR)
    assert plugin.orders[-2:] == ["warm", "compact"]
    assert kept(plugin).pings[-1].counted_usd < kept(plugin).spent_usd <= kept(plugin).run.cap_usd
    assert "then it was compacted, still warm, for $0." in come_back(plugin)[0]


@pytest.mark.parametrize("limit", ["cap_share = 0.15", "cap_share = 1\ndaily_cap_usd = 0.15"])
def test_a_compaction_that_a_cap_has_no_room_for_is_not_made(plugin, limit):
    configure(AUTOMATIC + "compact = true\n" + limit)
    plugin.stay_away(HOUR)
    assert set(plugin.orders) == {"warm"}


def test_a_small_context_is_not_worth_compacting(new_session):
    configure("[away]\ncompact = true\ncap_share = 1")
    plugin = FakePlugin(grow(new_session(ttl=300), 45_000))
    plugin.keep_warm(10)
    plugin.stay_away(HOUR)
    assert set(plugin.orders) == {"warm"}


def test_only_a_confirmed_run_holds_off_the_clients_idle_compaction(new_session):
    configure(AUTOMATIC)
    plugin = FakePlugin(grow(new_session(), 250_000))
    schedule = plugin.consult()["schedule"]
    assert schedule["noIdleCompactionUntil"] is None
    assert schedule["pingAt"] > plugin.writer.touched + 55 * 60  # a ping before that compaction would be wasted
    promised = plugin.keep_warm(90).run.warm_until
    assert plugin.stay_away(HOUR)["noIdleCompactionUntil"] == pytest.approx(promised, abs=1)


def test_it_pings_during_a_long_command(plugin):
    plugin.writer.prompt("Do the long job.")
    plugin.writer.call("Bash", {"command": "make"})
    plugin.consult(status="busy")
    plugin.keep_warm(30)
    plugin.stay_away(600)
    assert (plugin.orders, is_alert_silenced(plugin)) == (["warm", "warm"], True)


def test_the_automatic_mode_starts_after_each_turn_until_stopped(plugin):
    configure(AUTOMATIC)
    schedule = plugin.stay_away(10)
    assert ["Keeping warm" in (band["text"] or "") for band in schedule["bands"]] == [False, True]
    assert come_back(plugin) == []
    plugin.stay_away(300)
    run_control.send_no_pings(plugin.id, plugin.writer.at)
    plugin.stay_away(HOUR)
    assert come_back(plugin) == [kept(plugin).run.summary]
    plugin.stay_away(300)
    assert plugin.orders == ["warm", "warm"]


@pytest.mark.parametrize("text", ["", AUTOMATIC + "daily_cap_usd = 'none'"])
def test_it_stops_when_turned_off_or_the_caps_are_in_doubt(plugin, text):
    configure(AUTOMATIC)
    plugin.stay_away(10)
    configure(text)
    plugin.stay_away(HOUR)
    assert plugin.orders == []


def test_without_the_plugin_it_neither_starts_nor_claims_to_run(plugin):
    setup = load_setup()
    now = plugin.writer.at
    with pytest.raises(AdvisorError, match="not connected"):
        run_control.start(quick_advice(plugin.writer.path, now, setup), setup, now + 600)
    assert run_control.status(plugin.id, setup, now) is None
    plugin.keep_warm(10)
    assert run_control.status(plugin.id, setup, now + 60).run.stopped == run_control.NO_PLUGIN
