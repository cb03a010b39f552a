"""What `install` sets up, and what `doctor` says of it, held against the real client."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from advisor.claude import plugin_heartbeat
from advisor.keep_warm import run_control
from advisor.setup import command_line
from tests.setup.test_obstacles import POLICIES, SKILLS
from tests.support import write_json


def test_one_answer_gives_a_trimmed_cold_prompt_and_uninstall_leaves_no_trace(client, command, root):
    assert command("install", stdin="1\n").status == 0
    client.start()
    client.talk("Rename the orders table.")
    client.grow(4)
    client.wait_for_the_plugin()
    whole = client.requests[-1].context
    client.go_cold()
    client.talk("Now the refunds.")
    assert client.requests[-1].context < whole - 30_000
    assert "Rename the orders table." in client.requests[-1].text

    assert "trimmed text" in command("uninstall", "--yes").out
    client.until(lambda: not plugin_heartbeat.is_listening(client.session_id, time.time()))
    assert not (root / "skills/session-advisor").exists()
    assert "session-advisor" not in (root / "settings.json").read_text()


@pytest.mark.parametrize(
    "policy", [*POLICIES.values(), {"strictKnownMarketplaces": [SKILLS]}], ids=[*POLICIES, "allowed"]
)
def test_doctor_finds_an_obstacle_exactly_when_the_client_loads_no_plugin(client, command, root, policy):
    command("install", "--yes", "--plugin")
    # The client takes a policy from its flag, and we from the file. The flag cannot disable a plugin.
    write_json(root / ("settings.json" if "enabledPlugins" in policy else "remote-settings.json"), policy)
    is_named = "will not load it" in command("doctor").out
    client.start("--managed-settings", json.dumps(policy))
    time.sleep(4)
    assert plugin_heartbeat.is_listening(client.session_id, time.time()) != is_named


def test_an_upgrade_under_a_running_plugin_loses_nothing(client, home):
    earlier = Path(os.environ.get("EARLIER_RELEASE", ""))
    if not earlier.is_file():
        pytest.skip("needs EARLIER_RELEASE, the path of an earlier release's session-advisor")
    program = home / "session-advisor"  # An upgrade replaces the target of this link, as pipx and uv do.
    program.symlink_to(earlier)

    def run(*arguments):
        return subprocess.run([program, *arguments], check=True, capture_output=True, text=True, input="").stdout

    run("install", "--yes", "--plugin")
    run("tune", "--apply", "window-300k", "--yes")
    client.start()
    client.talk("Rename the orders table.")
    client.grow(4)
    client.wait_for_the_plugin()
    run("do", "trim", "--yes")
    client.talk("Now the refunds.")
    client.say("/advise warm 10")
    client.see("for how long?")
    client.press("Enter")
    client.see("warm stop ends it")
    run("handoff", "--arm")
    session = client.session_id

    program.unlink()
    program.symlink_to(command_line.program()[0])
    run("install", "--yes")
    client.until(lambda: "Connected in 1 of 1" in run("doctor"))
    client.until(lambda: plugin_heartbeat.load(session, time.time()).ping_at)
    assert run_control.is_running(session, time.time())

    client.say("/clear")
    client.until(lambda: client.session_id != session)
    client.talk("Go on.")
    assert client.requests[-1].text.count("Now the refunds.") == 1
    assert "trim" in run("report").lower()
    run("tune", "--undo", "--yes")
    assert "autoCompactWindow" not in (home / ".claude/settings.json").read_text()
