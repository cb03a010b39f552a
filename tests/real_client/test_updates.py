"""Progress updates in the real client: a trim and a brief keep each one, once."""

import json

from tests.real_client.terminal import calling


def said_by_claude(request):
    """The type and the text of each block of Claude's that is no tool call."""
    blocks = [block for each in request.body["messages"] if each["role"] == "assistant" for block in each["content"]]
    return [(block["type"], block.get("text") or block.get("thinking")) for block in blocks if "input" not in block]


def updates_in(request, block_type):
    texts = [text for kind, text in said_by_claude(request) if kind == block_type and text]
    return [line for text in texts for line in text.splitlines() if line.startswith("Update ")]


def test_updates_survive_two_trims_and_a_resume_as_text(client, machine, command, status, project):
    machine.switch_on("thinking")
    machine.switch_on("updates")
    (project / "note.txt").write_text("A note.\n")
    command("install", "--yes", "--plugin")
    client.start("--allowedTools", "Bash")
    side_by_side = [["Read", {"file_path": "note.txt"}], ["Bash", {"command": "echo short"}]]
    client.talk(f"calls {json.dumps(side_by_side)}", calling("Bash", command="echo <long *500> | wc"))
    client.grow(2)
    client.wait_for_the_plugin()
    updates = updates_in(client.requests[-1], "thinking")
    assert len(updates) == 5

    predicted = status()["moves"]["trim"]["context_after"]
    assert command("do", "trim").err == ""
    client.talk("Go on.")
    after = client.requests[-1]
    assert updates_in(after, "text") == updates
    assert "thinking" not in dict(said_by_claude(after)) and "result missing" not in after.text
    assert abs(after.context / predicted - 1) < 0.1

    client.grow(2)
    updates += updates_in(client.requests[-1], "thinking")
    assert command("do", "trim").err == ""
    client.exit()
    client.start("--continue")
    client.talk("Go on again.")
    assert updates_in(client.requests[-1], "text") == updates and len(updates) == 7
    assert "result missing" not in client.requests[-1].text and machine.refusals == []


def test_the_update_of_an_interrupted_turn_is_in_the_brief(client, machine, command):
    machine.switch_on("updates")
    client.start("--allowedTools", "Bash")
    client.say(calling("Bash", command="python3 -c 'import time; time.sleep(60)'"))
    client.until(lambda: client.requests and "now for the next step" in client.transcript.read_text())
    client.press("Escape")
    client.see("Interrupted")
    client.until(lambda: "now for the next step" in command("handoff").out)
