"""The brake in the real client: loops, a turn's budget, and subagents at a plan limit."""

import json
import time

import pytest

from advisor.brake import pauses
from tests.real_client.terminal import ON_A_PLAN
from tests.real_client.test_trim import before_each_call, bill, compactions, fill
from tests.support import configure

POLL = 'loop 60 Bash {"command": "date; echo still running"}'
READ_ON = 'loop 12 Read {"file_path": "f#.txt"}'
IMPATIENT = {"CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS": 10_000}  # the client gives up on a silent subagent after this
NOTE = "wait with one blocking call"


def agents(count, prompt):
    job = {"prompt": prompt, "subagent_type": "general-purpose"}
    calls = [["Agent", job | {"description": f"Job {number}"}] for number in range(count)]
    return f"calls {json.dumps(calls, separators=(',', ':'))}"


@pytest.fixture
def braked(client, machine, command, project):
    def start(config, *arguments, **variables):
        for number in range(12):
            fill(project, f"f{number}.txt", 400)
        machine.switch_on("thinking")
        configure(f"[brake]\n{config}")
        command("install", "--yes", "--plugin")
        client.start("--allowedTools", "Bash,Read,Agent", *arguments, **variables)
        client.talk("Hello")
        client.wait_for_the_plugin()
        return client

    return start


def paused(client):
    """Waits for the question, and gives the requests so far once it is clear that no more are coming."""
    client.until(lambda: "What now?" in client.screen, seconds=90)
    time.sleep(3)
    return client.requests


def assert_goes_on_warm(client, machine, last):
    client.talk("Go on")
    assert client.requests[-1].tokens["read"] >= last.context
    assert (machine.refusals, compactions(client)) == ([], [])


def test_a_loop_gets_one_note_and_then_a_pause_that_escape_does_not_end(braked, machine, status):
    client = braked("loops = true")
    client.say(POLL)
    sent = paused(client)
    assert (len(sent) < 25, sent[-1].text.count(NOTE)) == (True, 1)
    assert all(each.tokens["read"] > 0.9 * each.context for each in sent[2:])

    client.press("Escape")
    client.see("Type /advise to answer")
    time.sleep(45)  # longer than a hook's own time limit
    assert len(client.requests) == len(sent)
    client.say("/advise")
    client.see("What now?")
    pauses.answer(client.heartbeat.pause, "stop")
    client.see("Claude does nothing until")
    time.sleep(3)
    assert len(client.requests) == len(sent)
    assert status()["spent_usd"] == pytest.approx(bill(client), abs=0.01)
    assert_goes_on_warm(client, machine, sent[-1])
    assert "That work is unfinished" in client.requests[-1].text


def test_a_subagent_that_loops_is_stopped_from_outside_and_claude_is_told(braked, machine):
    client = braked("loops = true")
    client.say(agents(1, POLL))
    paused(client)
    pauses.answer(client.heartbeat.pause, "stop")
    client.until(lambda: "<status>killed" in client.requests[-1].text)
    assert "That work is unfinished" in client.requests[-1].text
    assert ("What now?" in client.screen, machine.refusals) == (False, [])


@pytest.mark.parametrize("answer", ["go on", "trim and go on", "stop"])
def test_a_budget_pauses_the_turn_and_each_answer_leaves_a_sound_conversation(braked, machine, answer):
    client = braked("turn_usd = 0.4")
    spent_before = bill(client)
    client.say(READ_ON)
    sent = paused(client)
    assert bill(client) - spent_before - sent[-1].usd < 0.4 <= bill(client) - spent_before + 0.01

    client.press(*["Down"] * ["go on", "trim and go on", "stop"].index(answer), "Enter")
    if answer == "stop":
        client.see("Claude does nothing until")
        assert_goes_on_warm(client, machine, sent[-1])
        return
    client.until(lambda: len(client.requests) > len(sent))
    following = client.requests[len(sent)]
    if answer == "go on":
        assert following.tokens["read"] >= sent[-1].context
    else:
        assert following.context < 0.7 * sent[-1].context
    assert (machine.refusals, compactions(client)) == ([], [])


def test_a_draft_does_not_count_as_going_on(braked):
    client = braked("turn_usd = 0.05")
    client.say('loop 9 Bash {"command": "sleep 3; head -c 28000 f#.txt"}')
    client.type("A half-typed draft")
    client.until(lambda: client.heartbeat.pause, seconds=90)
    sent = len(client.requests)
    client.press("Enter")
    time.sleep(5)
    assert (len(client.requests), bool(client.heartbeat.pause)) == (sent, True)
    assert "The work is still paused" in client.screen


@pytest.mark.parametrize("answer", ["go on", "stop"])
def test_a_budget_takes_in_three_subagents(braked, machine, status, answer):
    client = braked("turn_usd = 0.6", **IMPATIENT)
    spent_before = bill(client)
    client.say(agents(3, READ_ON))
    sent = paused(client)
    in_flight_usd = sum(sorted(each.usd for each in sent[1:])[-3:])
    assert bill(client) - spent_before <= 0.6 + in_flight_usd
    assert 'on "Job' in client.heartbeat.pause.text

    time.sleep(12)
    pauses.answer(client.heartbeat.pause, answer)
    if answer == "go on":
        client.until(lambda: len(client.requests) >= len(sent) + 3)
        assert all(each.tokens["read"] > 10_000 for each in client.requests[len(sent) :][:3])
    else:
        client.see("Claude does nothing until")
        time.sleep(6)
        assert (len(client.requests), status()["running"]) == (len(sent), [])
        client.talk("Go on")
        told = client.requests[-1].text
        assert (told.count("<status>killed"), "<status>completed" in told) == (3, False)
    assert machine.refusals == []


def test_where_nothing_can_be_asked_a_budget_stops_the_turn(braked):
    client = braked("turn_usd = 0.2", "--permission-mode", "dontAsk")
    client.say(READ_ON)
    client.see("the brake stops the work")
    time.sleep(3)
    assert len(client.requests) < 8


def test_if_the_program_fails_work_goes_on_and_the_user_is_told(braked, home):
    client = braked("turn_usd = 0.2")
    before_each_call(client, home, "exit 3", trigger="brake")
    client.say(READ_ON)
    client.until(lambda: "Reply 14 is here" in client.screen, seconds=90)
    assert "The brake is off" in client.screen


def test_a_pause_keeps_the_cache_warm_if_pings_are_allowed(braked, machine):
    """This takes six minutes."""
    client = braked("turn_usd = 0.2\n[away]\nautomatic = true")
    client.say('loop 99 Read {"file_path": "f0.txt", "offset": 1#, "limit": 30}')
    last = paused(client)[-1]
    time.sleep(last.at + 310 - time.time())
    client.press("Enter")
    client.until(lambda: client.requests[-1].kind == "turn" and client.requests[-1].at > last.at)
    ping, following = [each for each in client.requests if each.at > last.at][:2]
    assert (ping.kind, following.tokens["read"] > 0.9 * last.context) == ("ping", True)


def test_three_subagents_meet_a_limit_and_all_finish_after_the_reset(braked, machine):
    client = braked("limits = true", **ON_A_PLAN, **IMPATIENT)
    resets_at = time.time() + 60
    machine.subscribe({"5h": {"percent": 40, "resets_at": resets_at, "percent_a_request": 4}})
    client.say(agents(3, 'loop 6 Read {"file_path": "f#.txt"}'))
    client.see("carry on by themselves")
    client.until(lambda: client.requests[-1].text.count("<status>completed") == 3, seconds=240)
    steps = [each for each in client.requests if each.words.startswith("loop 6")]
    assert (len(steps), "<status>failed" in client.requests[-1].text) == (3 * 7, False)
    assert 0 < sum(each.at > resets_at for each in steps) < len(steps)


def test_for_a_reset_that_is_days_away_it_asks(braked, machine, status):
    client = braked("limits = true", **ON_A_PLAN)
    machine.subscribe({"7d": {"percent": 60, "resets_at": time.time() + 200_000, "percent_a_request": 5}})
    client.say(agents(1, READ_ON))
    paused(client)
    assert "resets in 2" in client.heartbeat.pause.text
    pauses.answer(client.heartbeat.pause, "stop")
    client.until(lambda: status()["running"] == [])


def test_it_asks_before_a_fan_out_that_will_not_fit(braked, machine):
    client = braked("limits = true", **ON_A_PLAN)
    machine.subscribe({"5h": {"percent": 96, "resets_at": time.time() + 9_000}})
    client.talk("See the limit")
    client.say(agents(3, READ_ON))
    paused(client)
    assert "3 subagents would be at work" in client.heartbeat.pause.text
    client.press("Down", "Enter")
    client.until(lambda: "chose not to start" in client.requests[-1].text)
    assert not any(each.words == READ_ON for each in client.requests)
