"""`/advise MOVE`, and moves that wait for the end of a turn."""

import time

import pytest

from advisor.acting import offer, waiting_move
from advisor.advice.from_files import quick_advice
from advisor.errors import AdvisorError
from advisor.keep_warm import run_control
from tests.fake_plugin import FakePlugin, listening
from tests.support import load_setup


@pytest.fixture
def plugin(live):
    plugin = FakePlugin(live())
    plugin.ask()
    return plugin


def first_answer(response):
    return response["menu"]["options"][0]["arguments"]


def order_at_the_end(plugin, verb):
    plugin.ask(status="busy")
    with listening(plugin.id):
        waiting_move.place(offer.of(quick_advice(plugin.writer.path, time.time(), load_setup()), verb, load_setup()))


@pytest.mark.parametrize("verb", ["trim", "compact", "handoff", "clear"])
def test_a_move_is_ordered_only_after_its_question(plugin, verb):
    asked = plugin.advise(verb.upper())
    assert asked["order"] is None
    assert "$" in asked["menu"]["text"]
    assert plugin.advise(first_answer(asked))["order"]["action"]["type"] == verb


def test_a_bare_advise_offers_no_more_than_the_client_can_show(plugin):
    menu = plugin.advise("")["menu"]
    assert [option["arguments"] for option in menu["options"]] == ["trim", "compact", "handoff", None]
    assert "undo" in menu["text"]


def test_a_question_that_outlived_the_cache_is_priced_again(plugin):
    warm = plugin.advise("compact")
    plugin.writer.at += 2 * plugin.writer.ttl
    cold = plugin.advise(first_answer(warm))
    assert cold["order"] is None
    assert "cold" in cold["menu"]["text"]
    assert plugin.advise(first_answer(cold))["order"]["action"]["type"] == "compact"


@pytest.mark.parametrize(
    "arguments", ["shrink", "trim now", "trim yes please", "warm -5", "warm 1e9", "warm yes this x 1", "undo"]
)
def test_what_cannot_be_done_gets_a_sentence_and_no_order(plugin, arguments):
    response = plugin.advise(arguments)
    assert response["text"]
    assert (response["order"], response["menu"]) == (None, None)


def test_keeping_warm_is_started_and_stopped(plugin):
    asked = plugin.advise("warm 120")
    assert not run_control.is_running(plugin.id, plugin.writer.at)
    with listening(plugin.id, beats=False):
        plugin.advise(first_answer(asked))
        plugin.ask()
        assert run_control.is_running(plugin.id, plugin.writer.at)
        assert "ends keeping warm" in plugin.advise("trim")["menu"]["text"]
        plugin.advise(first_answer(plugin.advise("warm")))
    assert not run_control.is_running(plugin.id, plugin.writer.at)


def test_a_waiting_move_is_ordered_once_when_the_turn_ends(plugin):
    order_at_the_end(plugin, "trim")
    assert plugin.ask()["order"] is None
    assert plugin.ask(status="idle")["order"]["action"]["type"] == "trim"
    assert plugin.ask()["order"] is None


def test_a_cancelled_move_is_not_made(plugin):
    order_at_the_end(plugin, "trim")
    assert waiting_move.cancel(plugin.id)
    assert plugin.ask(status="idle")["order"] is None


@pytest.mark.parametrize(
    "change", [{"prompt": "p2"}, {"turn": "interrupted"}, {"turn": "failed"}, {"status": "background"}]
)
def test_a_waiting_move_lapses_when_the_session_changes(plugin, change):
    order_at_the_end(plugin, "trim")
    response = plugin.ask(**{"status": "idle"} | change)
    assert response["order"] is None
    assert "was not made" in response["text"]
    assert plugin.ask(status="idle", prompt="p1", turn="finished")["order"] is None


def test_a_waiting_compaction_lapses_if_the_cache_goes_cold(plugin):
    order_at_the_end(plugin, "compact")
    plugin.writer.at += 2 * plugin.writer.ttl
    response = plugin.ask(status="idle")
    assert response["order"] is None
    assert "cold" in response["text"]


def test_a_rewind_cannot_wait(plugin):
    with pytest.raises(AdvisorError):
        order_at_the_end(plugin, "rewind")


@pytest.mark.parametrize("typed", ["2h", "2 hours", "120 min", "120m"])
def test_a_time_can_be_spelt_in_several_ways(plugin, typed):
    assert plugin.advise(f"warm {typed}") == plugin.advise("warm 120")


def test_in_mid_turn_a_move_is_offered_for_the_turns_end(plugin):
    plugin.ask(status="busy", turn="running")
    with listening(plugin.id):
        assert plugin.advise(first_answer(plugin.advise("trim")))["order"] is None
    assert plugin.ask(status="idle")["order"]["action"]["type"] == "trim"
