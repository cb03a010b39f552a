"""The plugin under the protocol of the desktop app, VS Code and scripts. Neither real app is run."""

import re
import time

import pytest

from advisor.store import records
from tests.real_client.host import HostedClient
from tests.real_client.test_trim import compactions
from tests.support import configure

ASKS = "[guard]\nprompts = true\nprompt_min_extra_usd = 0.05\n"
TRIMS = "[trim]\nautomatic = 'cold'\n"
SAID = "Never touch the billing schema."


@pytest.fixture
def hosted(machine, command):
    """Starts a session of about 70k tokens."""
    clients = []

    def start(kind, config=""):
        configure(config)
        machine.switch_on("thinking")
        command("install", "--yes", "--plugin")
        client = HostedClient(machine, kind)
        clients.append(client)
        client.start()
        client.talk(SAID)
        client.grow(3)
        if kind != "script":
            client.wait_for_the_plugin()
        return client

    yield start
    for client in clients:
        client.exit()


def assert_trimmed(client, machine, before):
    assert client.requests[-1].context < 0.7 * before.context
    assert SAID in client.requests[-1].text
    assert (machine.refusals, compactions(client)) == ([], [])


@pytest.mark.parametrize("kind", ["desktop", "vscode"])
def test_a_trim_is_made_and_no_undo_is_promised(hosted, machine, command, kind):
    client = hosted(kind)
    before = client.requests[-1]
    client.say("/advise")
    assert not any("Handoff" in label for label in client.answer("Trim"))
    client.answer("Trim")
    client.see("Trimmed ")
    client.talk("Go on")
    assert_trimmed(client, machine, before)
    said = client.screen.partition("cost now")[2]
    assert re.findall(r".{60}(?:Undo brings|/resume|type undo).{40}", said) == []

    session = client.session_id
    client.say("/advise undo")
    client.see("There is no undo in")
    for verb in ("undo", "handoff", "clear", "rewind"):
        ran = command("do", verb, "--yes")
        assert (ran.status, "desktop app" in ran.err or "VS Code" in ran.err) == (1, True)
    assert (client.session_id, client.open_questions) == (session, [])


def test_the_band_is_drawn_and_a_compaction_is_made(hosted, command):
    client = hosted("vscode")
    client.say("/advise back 10")
    client.answer("This session")
    client.until(lambda: "Keeping warm until" in client.band())
    assert command("do", "compact").err == ""
    assert len(compactions(client)) == 1


def test_the_cold_question_loses_no_prompt(hosted, machine):
    client = hosted("desktop", ASKS)
    before = client.requests[-1]
    client.go_cold()
    client.say("A prompt that is held back")
    assert [label.partition(":")[0] for label in client.answer(None)] == ["Send", "Trim and send", "Do not send yet"]
    client.see("Your prompt was:\\n\\nA prompt that is held back")
    assert [path.read_text() for path in records.HELD_PROMPTS.all_files()] == ["A prompt that is held back"]
    assert ("in the box" in client.screen, client.requests[-1].at) == (False, before.at)

    client.say("A prompt that is sent")
    client.answer("Trim and send")
    client.until(lambda: client.requests[-1].words == "A prompt that is sent")
    assert_trimmed(client, machine, before)


def test_a_prompt_straight_after_a_restart_is_trimmed(hosted, machine):
    """This takes six minutes."""
    client = hosted("desktop", TRIMS)
    before = client.requests[-1]
    session = client.session_id
    client.exit()
    time.sleep(before.at + 305 - time.time())
    client.start("--resume", session)
    client.talk("Go on at once")
    assert_trimmed(client, machine, before)


def test_the_brake_asks_there_too(hosted):
    client = hosted("vscode", "[brake]\nloops = true")
    client.say('loop 40 Bash {"command": "echo still running"}')
    client.answer("Stop")
    client.see("Claude does nothing until")
    assert len(client.requests) < 35


def test_a_script_is_left_alone(hosted):
    client = hosted("script", f"{ASKS}{TRIMS}[away]\nautomatic = true\n[brake]\nloops = true\nturn_usd = 0.01")
    before = client.requests[-1]
    client.go_cold()
    client.talk('loop 25 Bash {"command": "echo still running"}')
    assert client.requests[-1].context > before.context
    assert (client.open_questions, client.heartbeat, records.KEEPING_WARM.all_files()) == ([], None, [])
    assert "wait with one blocking call" not in client.requests[-1].text
