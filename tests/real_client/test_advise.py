"""Moves made from inside the real client with /advise, and moves that wait for the end of a turn."""

import time

import pytest

from advisor.acting import offer, waiting_move
from advisor.advice.from_files import quick_advice
from advisor.keep_warm import run_control
from tests.real_client.terminal import calling
from tests.support import load_setup

SLOW_COMMAND = calling("Bash", command="python3 -c 'import time; time.sleep(8)'")


def agree(client, command, question):
    client.say(command)
    client.see(question)
    assert ("Claude is working" in client.screen) == ("this turn" in question)
    client.press("Enter")


def order_for_the_end(client, verb):
    waiting_move.place(offer.of(quick_advice(client.transcript, time.time(), load_setup()), verb, load_setup()))


def test_a_bare_advise_prices_the_moves_and_offers_them(plugged):
    sent = len(plugged.requests)
    plugged.say("/advise")
    plugged.see("cost now")
    plugged.see("Nothing now")
    plugged.press("Enter")
    plugged.see("Loses:")
    plugged.press("Escape")
    time.sleep(1)
    assert len(plugged.requests) == sent

    plugged.talk("Go on")
    after = plugged.requests[-1]
    assert after.tokens["read"] >= plugged.requests[sent - 1].context
    for shown in ("cost now", "Nothing now", "Loses:"):
        assert shown not in after.text


@pytest.mark.parametrize(
    ("verb", "sign"), [("trim", "Trimmed"), ("compact", "Compacted"), ("handoff", "was carried over")]
)
def test_a_move_and_its_undo_are_made_from_the_client(plugged, verb, sign):
    before = plugged.requests[-1]
    agree(plugged, f"/advise {verb}", "Loses:")
    plugged.see(sign)
    plugged.wait_for_the_plugin()

    agree(plugged, "/advise undo", f"before the {verb}")
    plugged.see("back as it was")
    plugged.talk("Go on")
    after = plugged.requests[-1]
    assert after.tokens["read"] >= before.context
    assert "Loses:" not in after.text


def test_keeping_warm_starts_and_stops_from_the_client(plugged):
    agree(plugged, "/advise back 10", "Keep it warm with")
    plugged.until(lambda: run_control.is_running(plugged.session_id, time.time()))
    time.sleep(3)
    agree(plugged, "/advise warm", "Stop it?")
    plugged.until(lambda: not run_control.is_running(plugged.session_id, time.time()))


@pytest.mark.parametrize("user_types", [False, True])
def test_a_move_waits_for_the_end_of_the_turn_unless_the_user_types(client, command, user_types):
    command("install", "--yes", "--plugin")
    client.start("--allowedTools", "Bash")
    client.grow(2)
    client.say(SLOW_COMMAND)
    client.until(lambda: client.requests[-1].words == SLOW_COMMAND)
    time.sleep(2)
    order_for_the_end(client, "trim")
    if user_types:
        client.say("One more thing")
    client.see("Trim was not made" if user_types else "Trimmed")
    assert ("compact_boundary" in client.transcript.read_text()) != user_types


@pytest.mark.parametrize("prompt", [SLOW_COMMAND, "wait 20"])
def test_after_an_interruption_an_order_names_the_way_that_works(client, command, machine, prompt):
    command("install", "--yes", "--plugin")
    client.start("--allowedTools", "Bash")
    client.grow(2)
    client.say(prompt)
    client.see("esc to interrupt")
    time.sleep(2)
    client.press("Escape", "C-u")
    time.sleep(2)
    assert "/advise" in command("do", "trim").err

    sent = len(client.requests)
    agree(client, "/advise trim", "Loses:")
    client.see("Trimmed")
    assert len(client.requests) == sent
    client.talk("Go on")
    assert machine.refusals == []


def test_advise_works_in_mid_turn(client, command):
    command("install", "--yes", "--plugin")
    client.start("--allowedTools", "Bash")
    client.grow(2)
    client.say(calling("Bash", command="python3 -c 'import time; time.sleep(20)'"))
    client.see("esc to interrupt")
    time.sleep(2)
    agree(client, "/advise trim", "At the end of this turn")
    client.see("waiting for the end")
    client.until(lambda: "Trimmed" in client.screen, seconds=60)


def test_a_handoff_can_be_undone_after_a_sudden_exit(plugged):
    agree(plugged, "/advise handoff", "Loses:")
    plugged.see("was carried over")
    plugged.kill()
    plugged.start("--continue")
    plugged.wait_for_the_plugin()
    agree(plugged, "/advise undo", "before the handoff")
    plugged.see("back as it was")


def test_a_clear_that_waits_is_not_made_if_the_turn_dies(client, command, machine):
    command("install", "--yes", "--plugin")
    client.start("--allowedTools", "Bash")
    client.grow(2)
    session = client.session_id
    client.say(SLOW_COMMAND)
    client.until(lambda: client.requests[-1].words == SLOW_COMMAND)
    client.wait_for_the_plugin()
    machine.refuse(400, times=9, kind="turn")
    order_for_the_end(client, "clear")
    client.see("Clear was not made")
    assert ("in an error" in client.screen, client.session_id) == (True, session)
