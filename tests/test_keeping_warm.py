"""An absence, from its start to the line on return."""

import pytest

from advisor.acting import absence, keeping_warm, outcomes
from advisor.advice.loading import quick_advice
from advisor.errors import AdvisorError
from tests.fake_mod import Mod, listening
from tests.support import START, configure, grow, load_setup, usage

HOUR = 3_600


@pytest.fixture
def mod(new_session):
    return Mod(grow(new_session(ttl=300), 200_000))


def start(mod, **options):
    setup = load_setup()
    with listening(mod.writer.path.stem):
        return keeping_warm.start(quick_advice(mod.writer.path, mod.writer.at, setup), setup, **options)


def kept(mod):
    name = mod.writer.path.stem
    return absence.with_costs(name, absence.load(name), load_setup(), mod.writer.at)


def come_back(mod):
    mod.writer.turn("I am back.")
    mod.consult()
    return mod.lines


def test_nothing_is_spent_unasked(mod):
    keeping_warm.offer(quick_advice(mod.writer.path, mod.writer.at, load_setup()), load_setup())
    assert mod.stay_away(HOUR)["wakeAt"] is None
    assert (mod.orders, come_back(mod)) == ([], [])


def test_the_return_says_once_what_was_spent_and_saved(mod):
    start(mod)
    (band,) = mod.stay_away(12 * 60)["bands"]
    assert "$0.08 of $0.4" in band["text"]
    assert "$0.08 of $5.00 today" in band["text"]
    mod.writer.prompt("I am back.")
    assert mod.consult(status="busy")["schedule"]["awaitsReturn"]
    mod.writer.reply()
    mod.consult(status="idle")
    mod.stay_away(HOUR)
    (line,) = mod.lines
    assert line.startswith("While you were away, 2 pings cost $0.08 and spared a rewrite of about $0.")
    assert mod.orders == ["ping", "ping"]
    (receipt,) = outcomes.ping_receipts(outcomes.of_session(mod.writer.path.stem, load_setup().prices))
    assert (receipt.covers, receipt.billed_usd) == ("2 pings", pytest.approx(receipt.estimate_usd, rel=0.01))


@pytest.mark.parametrize(("seconds", "cause"), [(280, "back before"), (5 * HOUR, "lost all the same")])
def test_no_saving_is_claimed_that_the_bill_does_not_show(mod, seconds, cause):
    start(mod)
    mod.stay_away(seconds - (mod.writer.at - mod.writer.touched))
    (line,) = come_back(mod)
    assert ("saved nothing" in line, cause in line) == (True, True)


def test_it_stops_at_its_cap_and_a_second_start_gets_no_more(mod):
    configure("[away]\ncap_share = 0.15")
    start(mod)
    mod.stay_away(15 * 60)
    keeping = kept(mod)
    assert keeping.absence.cap_usd * 0.7 < keeping.spent_usd <= keeping.absence.cap_usd
    assert "would pass the cap" in keeping.text
    with pytest.raises(AdvisorError, match="would pass the cap"):
        start(mod)


def test_the_default_cap_is_half_of_what_going_cold_adds(mod):
    extra = quick_advice(mod.writer.path, mod.writer.at, load_setup()).prices.cold_extra
    assert start(mod).absence.cap_usd == pytest.approx(extra / 2)


def test_the_daily_cap_is_for_all_sessions_and_counts_a_rewrite(mod, new_session):
    configure("[away]\ndaily_cap_usd = 1.0")
    start(mod)
    mod.result = {"usage": usage(write=200_000)}
    mod.stay_away(HOUR)
    assert (mod.orders, kept(mod).absence.stopped) == (["ping"], "A ping read less than was cached.")
    with pytest.raises(AdvisorError, match=r"today's cap of \$1.00"):
        start(Mod(grow(new_session("second", at=mod.writer.at, ttl=300), 200_000)))
    assert start(Mod(grow(new_session("tomorrow", at=START + 30 * HOUR, ttl=300), 200_000))).is_active


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"model": "claude-sonnet-5-6"}, "model switched"),
        ({"interrupted": True}, "interrupted"),
        ({"limits": [{"kind": "seven_day", "percentUsed": 93}]}, "nearly used"),
    ],
)
def test_a_change_stops_it_for_good(mod, change, reason):
    start(mod, may_compact=True)
    mod.stay_away(60)
    mod.consult(**change)
    mod.consult(interrupted=False, limits=[])
    mod.stay_away(HOUR)
    assert (mod.orders, reason in kept(mod).text) == ([], True)


def test_the_client_shows_no_line_for_a_stop_that_the_user_asked_for(mod):
    start(mod)
    keeping_warm.stop(mod.writer.path.stem)
    assert not any("keeping warm" in (band["text"] or "").lower() for band in mod.stay_away(10)["bands"])


def test_a_wake_after_sleep_pays_for_nothing(mod):
    start(mod, may_compact=True)
    mod.writer.wait(HOUR)
    mod.consult("wake")
    assert (mod.orders, "slept" in kept(mod).text) == ([], True)


@pytest.mark.parametrize("refusal", ["nothing-to-fork", "failed", "busy"])
def test_a_refused_ping_is_not_tried_again(mod, refusal):
    start(mod)
    mod.result = {"refusal": refusal}
    mod.stay_away(HOUR)
    assert (mod.orders, kept(mod).is_active, kept(mod).spent_usd) == (["ping"], False, 0)


def test_a_ping_with_no_figures_is_not_counted_as_free(mod):
    start(mod)
    mod.result = {"detail": ""}
    mod.stay_away(HOUR)
    assert (mod.orders, kept(mod).spent_usd > 0) == (["ping"], True)
    assert outcomes.ping_receipts(outcomes.of_session(mod.writer.path.stem, load_setup().prices))[0].billed_usd is None


def test_it_compacts_at_the_cap_only_if_allowed(mod):
    configure("[away]\ncap_share = 0.11")
    start(mod, may_compact=True)
    mod.stay_away(HOUR)
    assert mod.orders == ["ping", "ping", "compact"]
    assert "then it was compacted, still warm, for $0." in come_back(mod)[0]


def test_a_small_context_is_not_worth_compacting(new_session):
    configure("[away]\ncap_share = 0.15\ncompact = true")
    mod = Mod(grow(new_session(ttl=300), 45_000))
    start(mod)
    mod.stay_away(HOUR)
    assert set(mod.orders) == {"ping"}


def test_no_ping_comes_before_the_clients_own_idle_compaction(new_session):
    mod = Mod(grow(new_session(), 250_000))
    start(mod)
    mod.stay_away(54 * 60)
    mod.writer.compact(manual=False)
    mod.stay_away(HOUR)
    assert (mod.orders, "just compacted" in kept(mod).text) == ([], True)


def test_it_waits_for_a_turn_that_was_running_as_the_user_left(mod):
    mod.writer.prompt("Do the long job.")
    call = mod.writer.call("Bash", {"command": "make"})
    start(mod)
    assert mod.consult(status="busy")["schedule"]["wakeAt"] is None
    mod.writer.wait(HOUR)
    mod.writer.result(call)
    mod.writer.reply()
    mod.consult(status="idle")
    mod.stay_away(300)
    assert mod.orders == ["ping"]


def test_the_automatic_mode_starts_after_each_turn_until_stopped(mod):
    configure("[away]\nautomatic = true")
    schedule = mod.stay_away(10)
    assert ["Keeping warm" in (band["text"] or "") for band in schedule["bands"]] == [False, True]
    assert come_back(mod) == []
    mod.stay_away(300)
    keeping_warm.stop(mod.writer.path.stem)
    mod.stay_away(HOUR)
    assert come_back(mod) == [kept(mod).absence.summary]
    mod.stay_away(300)
    assert mod.orders == ["ping", "ping"]


@pytest.mark.parametrize("text", ["", "[away]\nautomatic = true\ndaily_cap_usd = 'none'"])
def test_it_stops_when_turned_off_or_the_config_breaks(mod, text):
    configure("[away]\nautomatic = true")
    mod.stay_away(10)
    configure(text)
    mod.stay_away(HOUR)
    assert mod.orders == []


def test_without_the_plugin_it_neither_starts_nor_claims_to_run(mod):
    setup, name = load_setup(), mod.writer.path.stem
    with pytest.raises(AdvisorError, match="not connected"):
        keeping_warm.start(quick_advice(mod.writer.path, mod.writer.at, setup), setup)
    assert keeping_warm.state(name, setup, mod.writer.at) is None
    start(mod)
    assert "not connected" in keeping_warm.state(name, setup, mod.writer.at).text
