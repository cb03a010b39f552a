"""What the plugin is told to show, and what its reports tell us."""

import json
import time

import pytest

from advisor.advice.from_files import quick_advice
from advisor.claude import client_figures
from advisor.hooks import log
from advisor.plugin_link.protocol import PROTOCOL
from advisor.setup import plugin_files
from advisor.setup.plugin_files import Installation
from tests.advice.test_what_leads import talk
from tests.fake_plugin import FakePlugin
from tests.support import claude_root, configure, grow, iso, load_setup, report_figures


@pytest.fixture
def plugin(writer):
    return FakePlugin(grow(writer, 180_000))


def bands(plugin):
    return [band["text"] for band in plugin.consult()["schedule"]["bands"]]


def test_the_band_is_silent_while_there_is_nothing_to_do(writer):
    assert not any(bands(FakePlugin(grow(writer, 35_000))))


def test_the_band_is_scheduled_for_the_expiry(writer):
    plugin = FakePlugin(talk(writer, 180_000))
    now, expiring, cold = plugin.consult()["schedule"]["bands"]
    assert (expiring["start"], cold["start"]) == (plugin.writer.touched + 3_000, plugin.writer.touched + 3_600)
    assert "$" in expiring["text"]
    assert expiring["text"] not in (now["text"], cold["text"])
    configure("[plugin]\nband = false")
    assert not any(bands(plugin))


def test_advise_cannot_be_taken_for_markdown(plugin):
    plugin.writer.title("``` [x](y)")
    text = plugin.consult("advise")["text"]
    assert "cost now" in text
    assert all(line.startswith("    ") for line in text.splitlines() if line)


def test_prompts_are_left_alone_unless_the_user_agreed(plugin):
    plugin_files.install(claude_root(), Installation(["session-advisor"]))
    plugin.writer.wait(9_000)
    assert plugin.consult()["schedule"]["mindsColdRequests"] is False
    assert plugin.consult("prompt")["question"] is None


def test_a_large_session_is_asked_about_from_its_expiry(plugin):
    plugin_files.install(claude_root(), Installation(["session-advisor"], asks_when_cold=True))
    assert plugin.consult()["schedule"]["coldFrom"] == plugin.writer.touched + 3_600
    assert plugin.consult("prompt")["question"] is None
    plugin.writer.wait(9_000)
    question = plugin.consult("prompt")["question"]
    assert question["send"].startswith("Send: about $1.")
    trim, handoff = question["moves"]
    assert (trim["label"].startswith("Trim and send: about $0."), trim["arguments"]) == (True, None)
    assert "about $0." in handoff["label"]
    assert plugin.advise(handoff["arguments"])["order"]["action"]["brief"].startswith("# Handoff")
    configure("[guard]\nprompt_min_extra_usd = 5")
    assert plugin.consult("prompt")["question"] is None


def test_the_prompt_guard_does_not_stop_what_was_just_agreed(new_session, command):
    configure("[guard]\nprompts = true")
    plugin = FakePlugin(grow(new_session(at=time.time() - 9_000), 180_000))
    plugin.writer.at = time.time()
    assert plugin.consult("prompt")["question"]
    given = {"hook_event_name": "UserPromptSubmit", "prompt": "Go on.", "transcript_path": str(plugin.writer.path)}
    assert command("hook", stdin=json.dumps(given)).out == ""


def test_a_report_stands_in_for_the_status_line(plugin):
    resets = plugin.writer.at + 600
    plugin.consult()
    plugin.writer.wait(5)
    plugin.consult(
        model="claude-sonnet-5-6", limits=[{"kind": "five_hour", "percentUsed": 62, "resetsAt": iso(resets)}]
    )
    advice = quick_advice(plugin.writer.path, plugin.writer.at, load_setup())
    assert advice.inputs.cache.reason == "model switched to Sonnet 5.6"
    assert (advice.plan_limits["five_hour"].used_percent, advice.plan_limits["five_hour"].resets_at) == (62, resets)


def test_a_status_lines_fuller_figures_are_kept(plugin):
    report_figures(plugin.writer, effort="high", fast=False)
    plugin.consult()
    assert client_figures.load(plugin.writer.path.stem).effort == "high"


@pytest.mark.parametrize("shape", [7, "text", [None, {"kind": [], "resetsAt": 1}], {"tokens": "many"}])
def test_figures_of_a_new_shape_are_left_out(plugin, shape):
    assert plugin.consult(context=shape, limits=shape)["schedule"]
    figures = client_figures.load(plugin.writer.path.stem)
    assert (figures.context, figures.limits) == (None, {})


def test_a_session_with_no_transcript_yet_is_connected(command, project):
    asked = {"protocol": PROTOCOL, "trigger": "change", "state": {"session": "new", "transcript": ""}}
    assert command("plugin", stdin=json.dumps(asked)).json["schedule"]["orderFile"].endswith("new.json")


def test_a_plugin_from_another_release_is_told_to_show_the_remedy(command):
    asked = {"protocol": 1, "trigger": "change", "state": {"session": "new"}}
    schedule = command("plugin", stdin=json.dumps(asked)).json["schedule"]
    assert "session-advisor install" in schedule["bands"][0]["text"]
    assert not schedule["heartbeatFile"].endswith("new.json")


def test_a_failure_is_logged_and_gives_no_schedule(command):
    asked = {"protocol": "?", "trigger": "change", "state": {"session": "new", "transcript": ""}}
    ran = command("plugin", stdin=json.dumps(asked))
    assert (ran.status, ran.out, "ValidationError" in log.latest()) == (1, "", True)
