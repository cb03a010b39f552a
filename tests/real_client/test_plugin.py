"""The plugin in the real client."""

import json
import re
import time

import pytest
from msgspec.structs import asdict

from advisor.advice.from_files import quick_advice
from advisor.claude import plugin_heartbeat
from advisor.keep_warm import run_control
from advisor.plugin_link import outcomes
from advisor.setup import plugin_files
from advisor.setup.plugin_files import Installation
from tests.real_client.terminal import Client, calling
from tests.support import claude_root, configure, load_setup, write_json

DRAFT = "a half-typed thought"
RESETS = ("compact", "handoff", "clear", "rewind")


def done(command, client, verb):
    """Carries it out beside a draft, then sends the draft. Gives that request."""
    client.type(DRAFT)
    client.see(DRAFT)
    ran = command("do", verb)
    assert (ran.status, ran.err) == (0, "")
    client.press("Enter")
    client.until(lambda: client.requests[-1].words == DRAFT)
    return client.requests[-1]


def test_compact(plugged, command, status):
    session, before = plugged.session_id, plugged.requests[-1]
    focus = status()["moves"]["compact"]["command"].removeprefix("/compact ")
    after = done(command, plugged, "compact")
    (summary,) = (each for each in plugged.requests if each.kind == "compaction")
    assert focus in summary.words
    assert after.context < before.context
    (outcome,) = outcomes.of_session(session, load_setup().price_table)
    assert asdict(outcome.tokens) == summary.tokens


def test_handoff_gives_the_brief_once_though_it_was_also_armed(plugged, command):
    session = plugged.session_id
    command("handoff", "--arm")
    after = done(command, plugged, "handoff")
    assert plugged.session_id != session
    assert after.text.count("# Handoff") == 1
    assert "Rename the orders table." in after.text
    assert "filler" not in after.text


def test_clear(plugged, command):
    assert "orders table" not in done(command, plugged, "clear").text


def test_rewind(plugged, command):
    after = done(command, plugged, "rewind")
    assert ("part0" in after.text, "part1" in after.text) == (True, False)
    assert after.tokens["write_5m"] < 500


def test_warm(plugged, command, status):
    before, expiry = plugged.requests[-1], status()["cache"]["expires_at"]
    time.sleep(2)  # the JSON has whole seconds
    assert command("do", "warm").status == 0
    assert plugged.requests[-1].tokens["read"] == before.context
    plugged.until(lambda: status()["cache"]["expires_at"] > expiry)
    assert "prompt cache warm" not in done(command, plugged, "warm").text


def test_resets_are_refused_under_a_permission_dialog(plugged, command, project):
    plugged.say(calling("Write", file_path="made.txt", content="text"))
    plugged.see("Do you want to")
    session, sent = plugged.session_id, len(plugged.requests)
    for verb in RESETS:
        ran = command("do", verb)
        assert (ran.status, "dialog" in ran.err) == (1, True), ran.err
    assert "Do you want to" in plugged.screen
    assert not (project / "made.txt").exists()
    plugged.press("Enter")
    plugged.until((project / "made.txt").exists)
    time.sleep(3)  # for an order that would run late
    assert (plugged.session_id, [each.kind for each in plugged.requests[sent:]]) == (session, ["turn"])


def test_a_ping_leaves_a_permission_dialog_alone(plugged, command, project):
    plugged.say(calling("Write", file_path="made.txt", content="text"))
    plugged.see("Do you want to")
    plugged.wait_for_the_plugin()
    earlier = plugged.requests[-2]
    assert command("do", "warm").status == 0
    assert plugged.requests[-1].tokens["read"] >= earlier.context  # in mid-turn it sends the newest message uncached
    assert ("Do you want to" in plugged.screen, (project / "made.txt").exists()) == (True, False)


def test_a_session_is_pinged_but_not_reset_while_a_background_agent_works(plugged, command):
    job = {"description": "Side job", "subagent_type": "general-purpose", "run_in_background": True}
    plugged.say(calling("Agent", prompt="wait 40", **job))
    plugged.see("Reply 7 is here")
    plugged.wait_for_the_plugin()
    last = next(each for each in reversed(plugged.requests) if each.words.startswith("call Agent"))
    assert "working" in command("do", "clear").err
    assert command("do", "warm").err == ""
    assert plugged.requests[-1].tokens["read"] == last.context
    setup = load_setup()
    run_control.start(quick_advice(plugged.transcript, time.time(), setup), setup, time.time() + 400)
    time.sleep(3)  # for the plugin's own plan to replace ours
    plugged.see("Keeping warm until")
    plugged.until(lambda: "Reply 8 is here" in plugged.screen, seconds=90)
    plugged.wait_for_the_plugin()
    assert run_control.is_running(plugged.session_id, time.time())  # its result is not the user's return


def test_an_interrupted_turn_is_not_pinged(plugged, command):
    plugged.say(calling("Write", file_path="made.txt", content="text"))
    plugged.see("Do you want to")
    plugged.press("Escape")
    plugged.wait_for_the_plugin()
    sent, ran = len(plugged.requests), command("do", "warm")
    assert (ran.status, "interrupted" in ran.err, len(plugged.requests)) == (1, True, sent), ran.err


def test_the_idle_plugin_starts_no_process(client, command, tmp_path):
    command("install", "--yes", "--plugin")
    starts = tmp_path / "starts"
    counting = ["sh", "-c", 'echo >> "$0"; exec "$@"', str(starts)]
    plugin_files.install(claude_root(), Installation([*counting, *plugin_files.installed(claude_root()).program]))
    client.start()
    client.talk("First request")
    client.wait_for_the_plugin()
    time.sleep(3)
    before = starts.read_text()
    time.sleep(30)
    assert starts.read_text() == before != ""
    assert plugin_heartbeat.load(client.session_id, time.time())


def test_the_band_comes_only_with_something_to_do(client, command):
    configure("[alerts]\nlead_seconds_5m = 280\nmin_usd = 0.1")
    command("install", "--yes", "--plugin")
    client.start()
    client.grow(2)
    client.wait_for_the_plugin()
    band = re.compile("going cold adds|Type /advise")  # with or without a move to make
    assert not band.search(client.screen)
    client.until(lambda: band.search(client.screen))
    client.talk("Go on")
    client.until(lambda: not band.search(client.screen))
    assert not band.search(client.requests[-1].text)


def test_resets_are_refused_in_a_turn(plugged, command):
    session = plugged.session_id
    plugged.say("wait 15")
    plugged.until(lambda: plugged.requests[-1].words == "wait 15")
    time.sleep(1)
    for verb in RESETS:
        ran = command("do", verb)
        assert (ran.status, "working" in ran.err) == (1, True), ran.err
    plugged.see("Reply 6 is here")
    time.sleep(3)  # for an order that would run late
    assert (plugged.session_id, plugged.requests[-1].words) == (session, "wait 15")
    assert "rewound" not in plugged.screen


def test_of_two_sessions_in_a_folder_only_the_named_one_acts(plugged, machine, command):
    other = Client(machine, "second")
    other.start()
    other.talk("Other work")
    other.wait_for_the_plugin()
    ours, theirs = plugged.session_id, other.session_id
    unnamed = command("do", "clear")
    assert (unnamed.status, ours[:8] in unnamed.err, theirs[:8] in unnamed.err) == (1, True, True)
    assert command("do", "clear", ours[:8]).status == 0
    plugged.until(lambda: plugged.session_id != ours)
    other.talk("More")
    assert (other.session_id, "Other work" in other.requests[-1].text) == (theirs, True)


def test_a_cold_compact_is_refused_once_and_then_passes_our_guard(plugged, command):
    plugged.go_cold()
    refused = command("do", "compact")
    assert (refused.status, "$" in refused.err) == (1, True)
    assert not any(each.kind == "compaction" for each in plugged.requests)
    assert command("do", "compact").status == 0
    assert plugged.requests[-1].kind == "compaction"


def test_a_cold_prompt_can_be_kept_sent_or_handed_off(machine, client, command):
    configure("[guard]\nprompts = true\nprompt_min_extra_usd = 0.1")
    command("install", "--yes", "--plugin")
    client.start()
    client.grow(3)
    client.go_cold()
    client.say("The dear one")
    client.see("Hand off, then")
    client.press("Escape")
    client.see("back in the box")
    assert client.requests[-1].words != "The dear one"
    client.press("Enter")
    client.see("Hand off, then")
    client.press("Enter")
    client.until(lambda: client.requests[-1].words == "The dear one")
    client.see("Reply 7 is here")
    client.go_cold("fable")
    client.say("The cheap one")
    client.see("Hand off, then")
    client.press("Down", "Down", "Enter")
    client.see("Press Enter to send")
    client.press("Enter")
    client.until(lambda: client.requests[-1].words == "The cheap one")
    after = client.requests[-1].text
    assert (after.count("# Handoff"), after.count("The cheap one"), "filler" in after) == (1, 1, False)


def test_uninstalling_switches_off_a_running_copy(plugged, command):
    command("uninstall", "--yes")
    plugged.until(lambda: not plugin_heartbeat.load(plugged.session_id, time.time()))
    assert command("do", "clear").status == 1
    plugged.talk("Still here")
    assert "orders table" in plugged.requests[-1].text


@pytest.mark.parametrize("fault", ["absent", "disabled", "no program", "garbled program", "broken source"])
def test_without_a_working_plugin_all_is_as_before(client, command, status, root, fault):
    command("install", "--yes", *([] if fault == "absent" else ["--plugin"]))
    if fault == "disabled":
        settings = json.loads((root / "settings.json").read_bytes())
        write_json(root / "settings.json", settings | {"disableAllHooks": True})
    elif fault == "broken source":
        (plugin_files.folder(claude_root()) / "hooks/link/connection.ts").write_text("export function (")
    elif fault != "absent":
        plugin_files.install(claude_root(), Installation(["/no/such/program"] if fault == "no program" else ["echo"]))
    client.start()
    client.talk("First request", "Second request")
    assert status()["cache"]["state"] == "warm"
    ran = command("do", "clear")
    assert (ran.status, "session-advisor " in ran.err) == (1, True)  # it names the command that helps
    assert [each.words for each in client.requests] == ["First request", "Second request"]
    assert "Connected" not in command("doctor").out
