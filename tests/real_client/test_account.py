"""Where the money went and what was saved, held against the mock's bill."""

import time

import pytest

from advisor.usage import FIVE_MINUTES
from tests.real_client.terminal import calling


def do(command, client, verb):
    client.wait_for_the_plugin()
    ran = command("do", verb, stdin="y\n")
    assert ran.status == 0, ran.err


def bill(requests):
    return pytest.approx(sum(each.usd for each in requests), abs=1e-5)


def test_a_day_of_moves_agrees_with_the_bill(plugged, command):
    first_session = plugged.session_id
    plugged.grow(1)
    do(command, plugged, "warm")
    do(command, plugged, "warm")

    sent = len(plugged.requests)
    job = {"description": "Side job", "subagent_type": "general-purpose", "run_in_background": False}
    plugged.talk(calling("Agent", prompt="say 500", **job))
    do(command, plugged, "warm")
    delegated = plugged.requests[sent:]
    plugged.talk("Before the trim")

    do(command, plugged, "trim")
    plugged.talk("After the trim")
    do(command, plugged, "undo")
    plugged.until(lambda: plugged.session_id != first_session)
    plugged.talk("After the undo")
    do(command, plugged, "handoff")
    plugged.talk("After the handoff", "One more")
    do(command, plugged, "warm")
    time.sleep(2)  # The client logs a ping a little after the plugin has answered.

    report = command("report", "--json").json
    assert report["totals"]["usd"] == bill(plugged.requests)
    assert len(report["by_session"]) == 3
    assert sum(row["usd"] for row in report["by_session"]) == bill(plugged.requests)
    for row in report["by_session"]:
        prompts = command("report", row["session"], "--json").json["by_prompt"]
        assert sum(prompt["usd"] for prompt in prompts) == pytest.approx(row["usd"], abs=1e-5)
    prompts = command("report", first_session, "--json").json["by_prompt"]
    (delegating,) = (prompt for prompt in prompts if prompt["subagents"])
    assert delegating["usd"] == bill(delegated)

    saved = report["saved"]
    entries = saved["entries"][::-1]
    assert [(entry["kind"], entry["count"], entry["requests"]) for entry in entries] == [
        ("ping", 2, 1),
        ("ping", 1, 1),
        ("trim", 1, 1),
        ("handoff", 1, 2),
        ("ping", 1, 0),
    ]
    assert saved["paid_usd"] == bill(each for each in plugged.requests if each.kind == "ping")
    for entry in entries:
        if entry["kind"] == "ping":
            assert entry["estimated_net_usd"] == -entry["paid_usd"] < 0

    # The undo sends the whole conversation again, so its bill shows what the request would have cost with no trim.
    by_words = {each.words: each for each in plugged.requests}
    trim_usd = by_words["After the undo"].usd - by_words["After the trim"].usd
    assert entries[2]["estimated_net_usd"] == pytest.approx(trim_usd, abs=0.01)
    assert trim_usd < 0


def test_a_ping_that_carries_the_cache_through_a_pause_is_a_gain(plugged, command):
    time.sleep(0.6 * FIVE_MINUTES)
    do(command, plugged, "warm")
    time.sleep(0.45 * FIVE_MINUTES)
    plugged.talk("Back again")
    assert plugged.requests[-1].tokens["write_5m"] < 1_000
    (entry,) = command("report", "--json").json["saved"]["entries"]
    assert entry["paid_usd"] == bill(each for each in plugged.requests if each.kind == "ping")
    assert entry["estimated_net_usd"] > 0
