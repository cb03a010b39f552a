"""Pausing what is automatic, and the modes that stop themselves."""

import pytest

from advisor.automatic import modes, outlook
from advisor.keep_warm import run_control
from tests.fake_plugin import FakePlugin
from tests.support import advice_of, configure, grow, load_setup, usage

HOUR = 3_600
MISS = {"usage": usage(write=200_000)}


@pytest.fixture
def plugin(new_session):
    configure("[away]\nautomatic = true\n[trim]\nautomatic = 'cold'\n[brake]\nloops = true")
    return FakePlugin(grow(new_session(ttl=300), 200_000))


def pause_and_return(plugin, seconds):
    plugin.stay_away(seconds)
    plugin.writer.turn("I am back.", 100)
    plugin.consult()


def test_off_pauses_all_that_is_automatic_in_one_session(plugin):
    plugin.advise("OFF")
    plugin.stay_away(HOUR)
    assert (plugin.orders, plugin.ask("prompt")["trimsFirst"]) == ([], False)
    assert not modes.in_force(load_setup(), plugin.id).config.brake.is_on
    assert modes.in_force(load_setup(), "another").config == load_setup().config
    plugin.advise("on")
    assert plugin.ask("prompt")["trimsFirst"]


def test_with_nothing_set_up_on_says_how_to_set_it_up(plugin):
    configure("")
    assert "session-advisor install" in plugin.advise("on")["text"]


def test_a_first_ping_that_misses_stops_the_mode_and_says_so_once(plugin):
    plugin.result = MISS
    pause_and_return(plugin, HOUR)
    pause_and_return(plugin, HOUR)
    assert plugin.orders == ["warm"]
    (notice,) = [line for line in plugin.lines if "stopped itself" in line]
    assert "1 of the last 1 ping missed" in notice and "/advise on" in notice


def test_one_miss_after_a_hit_is_forgiven_and_a_second_is_not(plugin):
    pause_and_return(plugin, 400)
    plugin.result = MISS
    pause_and_return(plugin, 400)
    assert modes.stop_notices() == []
    pause_and_return(plugin, 400)
    assert len(modes.stop_notices()) == 1


def test_a_mode_that_is_turned_on_again_starts_with_a_clean_record(plugin):
    plugin.result = MISS
    pause_and_return(plugin, 400)
    modes.restart_stopped(plugin.writer.at)
    plugin.result = None
    pause_and_return(plugin, 400)
    assert (plugin.orders, modes.stop_notices()) == (["warm", "warm"], [])


def test_the_outlook_says_what_comes_next_and_when(plugin):
    def next_step():
        now = plugin.writer.at
        pinging = run_control.status(plugin.id, load_setup(), now) if run_control.is_running(plugin.id, now) else None
        return outlook.of(advice_of(plugin.writer), load_setup(), pinging).next_step

    plugin.consult()
    assert next_step().startswith("pings until") and next_step().endswith("then trims when you return")
    plugin.stay_away(5 * HOUR)
    assert next_step() == "trims before the next request"
    plugin.advise("off")
    assert next_step() == ""


@pytest.mark.parametrize(("comes_back_after", "stops"), [(5 * HOUR, True), (400, False)])
def test_keeping_warm_stops_once_its_recent_runs_have_lost_money(plugin, comes_back_after, stops):
    configure("[away]\nautomatic = true\ndaily_cap_usd = 100")
    for _ in range(22):
        pause_and_return(plugin, comes_back_after)
    plugin.writer.wait(HOUR)
    plugin.consult()
    assert any("it lost about $" in line for line in plugin.lines) is stops
