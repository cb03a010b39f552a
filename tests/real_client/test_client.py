"""What we rely on Claude Code to do. Run these on each new release."""

import time

import pytest

from advisor.brief import delivery
from tests.support import configure


def test_the_transcript_is_read_through_a_model_switch_and_a_clear(client, status):
    client.start()
    client.talk("First request", "Second request")
    seen = status()
    assert seen["context"]["tokens"] == pytest.approx(client.requests[-1].context, abs=500)
    assert (seen["cache"]["state"], seen["cache"]["ttl_seconds"], seen["problems"]) == ("warm", 300, [])
    assert [each["prompt"] for each in seen["rewind_targets"]] == ["First request", "Second request"]
    client.say("/model sonnet")
    client.press("Enter")  # it may ask whether to give up the cache
    client.until(lambda: status()["cache"]["state"] == "cold")
    client.say("/clear")
    client.talk("Third request")
    assert status()["session"]["id"] != seen["session"]["id"]


def test_a_cold_compact_is_stopped_once_with_no_request(client, command):
    command("install", "--yes")
    client.start()
    client.grow(4)
    client.let_the_cache_expire()
    sent = len(client.requests)
    client.say("/compact")
    client.see("Do the same again to go ahead.")
    assert len(client.requests) == sent
    client.say("/compact")
    client.until(lambda: command("report", "--json").json["compactions"])
    assert len(client.requests) > sent


def test_a_warm_compact_is_not_touched(client, command):
    command("install", "--yes")
    client.start()
    client.talk("First request", "Second request")
    client.say("/compact")
    client.until(lambda: any(each["usd"] for each in command("report", "--json").json["compactions"]))
    assert "Do the same again" not in client.screen


def test_the_bridge_sees_a_side_question_and_a_rewind(client, command, status):
    command("install", "--yes", "--statusline")
    client.start()
    client.talk("First request")
    first = client.requests[-1].context
    client.grow(1)
    before = status()
    time.sleep(4)  # more than the client's rounding
    client.say("/btw what is this")
    client.see("Reply 4 is here")
    client.press("Escape")  # the status line is not run while the answer is open
    client.until(lambda: status()["cache"]["expires_at"] > before["cache"]["expires_at"])
    client.say("/rewind")
    client.press("Up", "Enter", "Enter")
    client.until(lambda: status()["context"]["tokens"] == pytest.approx(first, abs=500))


def test_an_armed_brief_reaches_the_first_request_after_clear_once(client, command):
    command("install", "--yes")
    client.start()
    client.talk("Rename the orders table. Never drop a column.")
    command("handoff", "--arm")
    counts = []
    for prompt in ("After one clear", "After another"):
        client.say("/clear")
        client.talk(prompt)
        counts.append(client.requests[-1].text.count("# Handoff"))
        assert ("starts from your handoff brief" in client.screen) == bool(counts[-1])
        assert "starts from your handoff brief" not in client.requests[-1].text
    assert counts == [1, 0]


def test_a_long_armed_brief_arrives_whole_and_once(client, command, project):
    command("install", "--yes")
    client.start()
    client.talk("First request")
    lines = [f"Line {number:04} of the brief, with é and 数 to be counted right." for number in range(440)]
    assert len("\n".join(lines)) > 25_000
    delivery.arm(client.transcript, str(project), "\n".join(["# Handoff", *lines]), time.time())
    for prompt, times in (("After one clear", 1), ("After another", 0)):
        client.say("/clear")
        client.talk(prompt)
        sent = client.requests[-1].text
        assert {sent.count(line) for line in lines} == {times}


def test_a_stopped_prompt_stays_in_the_box_and_enter_sends_it(client, command):
    configure("[guard]\nprompts = true\nprompt_min_extra_usd = 0.1")
    command("install", "--yes")
    client.start()
    client.grow(3)
    client.let_the_cache_expire()
    client.say("The dear one")
    client.see("Send it again to go ahead.")
    assert not any("The dear one" in each.text for each in client.requests)
    client.press("Enter")
    client.until(lambda: any("The dear one" in each.text for each in client.requests))
