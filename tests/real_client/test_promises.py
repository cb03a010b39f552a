"""Actions keep their word in the real client: through an exit, an API error, a change of model and a long command."""

import os
import shutil
import time

import pytest
from msgspec.structs import replace

from advisor.advice import user_choices
from advisor.advice.from_files import quick_advice
from advisor.config import AwayConfig
from advisor.errors import AdvisorError
from advisor.keep_warm import run_control
from advisor.plugin_link import mailbox, outcomes
from tests.real_client.terminal import Client, calling
from tests.support import configure, load_setup, write_json


def pings(client):
    return [each for each in client.requests if each.kind == "ping"]


def booked(client):
    return outcomes.spent(outcomes.of_session(client.session_id, load_setup().price_table))


def keep_warm(client, minutes=10):
    setup = load_setup()
    setup = replace(setup, config=replace(setup.config, away=AwayConfig(cap_share=1)))
    now = time.time()
    return run_control.start(quick_advice(client.transcript, now, setup), setup, now + 60 * minutes)


def assert_priced_as_billed(priced, request):
    assert priced["usd_low"] <= request.usd <= priced["usd_high"] + 0.001


def test_a_brief_arrives_once_after_an_exit(plugged, command, status):
    priced = status()["moves"]["handoff"]
    title = status()["session"]["title"]
    assert command("do", "handoff").status == 0
    plugged.see("was carried over")
    plugged.exit()
    plugged.start("--continue")
    plugged.talk("Go on")
    first = plugged.requests[-1]
    assert (first.text.count("# Handoff"), "Rename the orders table." in first.text) == (1, True)
    assert status()["session"]["title"] == title
    assert_priced_as_billed(priced, first)
    plugged.talk("And on")
    assert plugged.requests[-1].text.count("# Handoff") == 1


def test_a_clear_is_no_handoff_though_a_brief_was_armed(plugged, command):
    command("handoff", "--arm")
    assert command("do", "clear").status == 0
    plugged.talk("Something new")
    assert "orders table" not in plugged.requests[-1].text


def test_a_rewind_past_an_edit_keeps_its_checkpoint(client, command, status, project):
    command("install", "--yes", "--plugin")
    client.start("--permission-mode", "acceptEdits")
    client.talk("Rename the orders table.", calling("Write", file_path="made.txt", content="a bad edit"))
    client.wait_for_the_plugin()
    made = quick_advice(client.transcript, time.time(), load_setup()).session.prompt_id
    user_choices.say_of_turn(client.session_id, made, done=False, wrong_path=False, rewind_to=made)
    priced = status()["moves"]["rewind"]
    ran = command("do", "rewind")
    assert (ran.status, 'pick "call Write' in ran.err, "1 prompt" in ran.err) == (1, True, True)
    client.see("Restore the code")
    client.press("Up", "Enter")
    client.see("Restore code and conversation")
    client.press("Enter")
    client.until(lambda: not (project / "made.txt").exists())
    client.press("C-c")
    client.talk("Another way")
    assert "a bad edit" not in client.requests[-1].text
    assert_priced_as_billed(priced, client.requests[-1])


def test_the_first_request_after_a_handoff_at_a_cold_prompt_is_whole(client, command, status, project):
    configure("[guard]\nprompts = true\nprompt_min_extra_usd = 0.1")
    command("install", "--yes", "--plugin")
    client.start("--permission-mode", "plan")
    client.grow(3)
    client.go_cold()
    priced = status()["moves"]["handoff"]
    client.paste("".join(f"Pasted line {number}\n" for number in range(30)))
    client.see("Pasted text")
    client.press("Enter")
    client.see("Hand off, then")
    client.press("Down", "Down", "Enter")
    client.see("Press Enter to send")
    sent = len(client.requests)
    client.press("Enter")
    client.see("Reply 1 is here")
    client.press("Enter")  # the box is empty now, so this sends nothing
    time.sleep(2)
    (first,) = client.requests[sent:]
    assert (first.text.count("# Handoff"), first.text.count("Pasted line 29")) == (1, 1)
    for part in (f"working directory: {project}", "Plan mode is active", "skills are available"):
        assert part in first.text
    assert_priced_as_billed(priced, first)


def test_a_ping_is_retried_after_a_529_and_its_output_is_bounded(plugged, machine, command):
    machine.refuse(529, times=4)
    assert command("do", "warm").err == ""
    (ping,) = pings(plugged)
    assert (machine.refusals, ping.body["max_tokens"]) == ([529] * 4, 1)
    assert booked(plugged) == pytest.approx(ping.usd)


def test_a_ping_does_not_wait_out_a_429_past_the_expiry(plugged, machine):
    """This takes five and a half minutes."""
    last = plugged.requests[-1]
    machine.refuse(429, times=1, retry_after=30)
    reserved_usd = keep_warm(plugged).run.promised_usd
    time.sleep(last.at + 320 - time.time())
    assert (machine.refusals, pings(plugged)) == ([429], [])
    assert booked(plugged) < reserved_usd  # the plugin cannot tell that it was free, so its reservation stands
    assert not run_control.is_running(plugged.session_id, time.time())
    plugged.see("Stopped keeping warm")


def test_under_opusplan_only_the_cached_model_is_pinged(client, command, status, root):
    write_json(root / "settings.json", {"model": "opusplan"})
    command("install", "--yes", "--plugin")
    client.start("--permission-mode", "acceptEdits")
    client.grow(2)
    client.press("BTab")
    client.see("plan mode on")
    client.until(lambda: "opus" in status()["session"]["model"])
    assert (command("do", "warm").status, status()["cache"]["state"], pings(client)) == (1, "cold", [])

    client.talk("Plan it")
    client.wait_for_the_plugin()
    assert command("do", "warm").err == ""
    (ping,) = pings(client)
    assert ("opus" in ping.body["model"], "opus" in status()["session"]["model"]) == (True, True)
    assert booked(client) == pytest.approx(ping.usd)


def test_a_long_command_is_kept_warm(client, command, status):
    """This takes five and a half minutes."""
    command("install", "--yes", "--plugin")
    client.start("--allowedTools", "Bash")
    client.grow(2)
    client.say(calling("Bash", command="python3 -c 'import time; time.sleep(315)'", timeout=400_000))
    client.until(lambda: client.requests[-1].words.startswith("call Bash"))
    before = client.requests[-1]
    client.wait_for_the_plugin()
    promised_usd = keep_warm(client).run.promised_usd
    client.until(lambda: run_control.is_running(client.session_id, time.time()))
    client.until(lambda: client.requests[-1].kind == "turn" and client.requests[-1].at > before.at, seconds=360)
    (ping,) = pings(client)
    assert client.requests[-1].at - before.at > 300
    assert client.requests[-1].tokens["read"] > 0.99 * before.context
    assert booked(client) == pytest.approx(ping.usd)
    assert ping.usd < promised_usd


def test_a_subagent_does_not_stop_a_ping(plugged, command):
    job = {"description": "Side job", "subagent_type": "general-purpose", "run_in_background": False}
    plugged.say(calling("Agent", prompt="wait 20", **job))
    plugged.until(lambda: any(each.words == "wait 20" for each in plugged.requests))
    plugged.wait_for_the_plugin()
    assert command("do", "warm").err == ""
    assert booked(plugged) == pytest.approx(pings(plugged)[0].usd)


def test_a_resumed_session_is_refused_at_once_until_it_replies(plugged):
    plugged.exit()
    plugged.start("--continue")
    plugged.wait_for_the_plugin()
    with pytest.raises(AdvisorError, match="resumed"):
        keep_warm(plugged)
    plugged.talk("Go on")
    plugged.wait_for_the_plugin()
    assert keep_warm(plugged).run.is_active


def test_a_session_in_two_terminals_is_not_handed_off_from_the_one_behind(plugged, machine, command):
    other = Client(machine, "second")
    other.start("--resume", plugged.session_id)
    other.talk("The latest turn")
    assert "2 terminals" in command("do", "handoff").err
    other.exit()
    time.sleep(6)  # for the next heartbeat of the terminal that is left
    assert "latest turns" in command("do", "handoff").err


def test_a_ping_on_the_one_hour_tier_stays_within_its_reservation(client, command, root):
    write_json(root / "settings.json", {"promptCacheTtl": "1h"})
    command("install", "--yes", "--plugin")
    client.start()
    client.grow(1)
    client.talk("say 9000")  # the ping has to write this reply
    client.wait_for_the_plugin()
    assert command("do", "warm").err == ""
    (ping,) = pings(client)
    (answer,) = mailbox.answers_of(client.session_id)
    assert ping.tokens["write_1h"] > 8_000
    assert booked(client) == pytest.approx(ping.usd)
    assert ping.usd <= answer.record.reserved_usd


@pytest.mark.parametrize("missing", ["program for a while", "program", "folder"])
def test_keeping_warm_outlasts_what_goes_missing_or_says_that_it_stopped(client, command, project, home, missing):
    """This takes five and a half minutes."""
    command("install", "--yes", "--plugin")
    launcher = client.launch_the_program_through(home / "launcher")
    client.start()
    client.grow(2)
    client.wait_for_the_plugin()
    last = client.requests[-1]
    keep_warm(client, minutes=7)
    client.see("Keeping warm until")

    if missing == "folder":
        os.chdir(home)
        shutil.rmtree(project)
    else:
        launcher.rename(home / "elsewhere")
    time.sleep(last.at + 279 - time.time())  # the first try has failed by now
    if missing == "program for a while":
        (home / "elsewhere").rename(launcher)
    time.sleep(last.at + 310 - time.time())

    is_kept = missing != "program"
    assert [ping.tokens["read"] >= last.context for ping in pings(client)] == [True] * is_kept
    assert ("cannot be started" in client.screen) != is_kept
    assert is_kept or not run_control.is_running(client.session_id, time.time())


def test_the_plugin_delivers_an_armed_brief_once(plugged, command):
    command("handoff", "--arm")
    plugged.say("/clear")
    plugged.see("starts from your handoff brief")
    plugged.talk("Go on")
    assert plugged.requests[-1].text.count("# Handoff") == 1
