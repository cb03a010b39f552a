"""Loops, agents and a plan's limits, as we read them from the real client."""

import json
import time

import pytest

from advisor.advice.from_files import advice_for
from advisor.session import reader
from tests.real_client.terminal import ON_A_PLAN, calling
from tests.support import load_setup


def advice_on(client):
    setup = load_setup()
    return advice_for(reader.read(client.transcript, setup.price_table), time.time(), setup)


def polling(times):
    return f"loop {times} Bash {json.dumps({'command': 'sleep 0.3; date'})}"


@pytest.mark.parametrize("name", [None, "checker"])
def test_an_agents_loop_and_cost_are_seen_while_it_runs(client, name):
    client.start("--allowedTools", "Bash", CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1)
    client.talk("Hello.")
    named = {"name": name} if name else {}
    sent = len(client.requests)
    client.say(calling("Agent", description="Watch the build", prompt=polling(30), **named))
    client.until(lambda: advice_on(client).facts.loops)

    advice = advice_on(client)
    _, worker = advice.turn_spend.workers
    assert (worker.title, worker.is_teammate) == (name or "Watch the build", bool(name))
    assert worker.loop.label == "Bash sleep 0.3; date" and 0 < worker.loop.usd <= worker.usd
    assert advice.turn_spend.usd <= sum(each.usd for each in client.requests[sent:]) + 1e-6
    assert "repeated-call" in [each.rule for each in advice.alarms]

    client.until(lambda: advice_on(client).turn_spend is None, seconds=90)
    assert not advice_on(client).facts.loops
    still_there = ['idle teammate "checker"'] if name else []
    client.until(lambda: [job.label for job in advice_on(client).facts.running] == still_there)


@pytest.mark.parametrize("option", ["--plugin", "--statusline"])
def test_percentages_the_forecast_extra_usage_and_the_limit_agree_with_the_mock(client, machine, command, option):
    resets_at = int(time.time()) + 9_000
    week = {"percent": 40, "resets_at": resets_at + 300_000, "percent_a_request": 1}
    machine.subscribe({"5h": {"percent": 20, "resets_at": resets_at, "percent_a_request": 4}, "7d": week})
    command("install", "--yes", option)
    client.start(**ON_A_PLAN, CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION="false")
    for _ in range(8):
        client.talk("Go on.")
        time.sleep(2)

    # The headers of a response give the limits as they stood before its request.
    served = (machine.scratch / "ledger.jsonl").read_text().splitlines()[:-1]
    limits = advice_on(client).plan.limits
    assert [limits[name].used_percent for name in ("five_hour", "seven_day")] == [
        20 + 4 * len(served),
        40 + len(served),
    ]
    assert (limits["five_hour"].resets_at, limits["five_hour"].top_session) == (resets_at, client.session_id)
    turns = client.requests[1:]
    seconds_a_point = (turns[-1].at - turns[0].at) / (len(turns) - 1) / 4
    seconds_left = (100 - limits["five_hour"].used_percent) * seconds_a_point
    assert limits["five_hour"].runs_out_at - time.time() == pytest.approx(seconds_left, rel=0.25)

    full = {"5h": {"percent": 100, "resets_at": resets_at}, "7d": week | {"percent": 55}}
    machine.subscribe(full | {"extra_usage": True})
    client.talk("Go on.", "Go on.")
    client.until(lambda: advice_on(client).plan.extra_usage)
    assert advice_on(client).inputs.billing == "api"

    machine.subscribe(full)
    client.say("Go on.")
    client.until(lambda: advice_on(client).plan.reached)
    plan = advice_on(client).plan
    assert (plan.reached.name, plan.reached.resets_at, plan.extra_usage) == ("five_hour", resets_at, None)


@pytest.mark.parametrize(("arguments", "trigger"), [((), 367_000), (("--autocompact", "250k"), 217_000)])
def test_the_plugin_shows_the_trigger_that_the_client_runs_under(client, command, status, arguments, trigger):
    command("install", "--yes", "--plugin")
    client.start(*arguments)
    client.talk("Hello.")
    client.wait_for_the_plugin()
    assert status()["context"]["compact_at"] == trigger
