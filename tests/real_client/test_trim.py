"""Trim and undo in the real client, with signed thinking."""

import base64
import json
import re
import time
from pathlib import Path

import pytest

from tests.real_client.terminal import calling
from tests.support import configure

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
STUB_FILE = r"now in (\S+?\.txt)\]"


@pytest.fixture(autouse=True)
def thinking(machine):
    (machine.scratch / "thinking").touch()


def fill(project, name, rows=750):
    path = project / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{path.stem}, row {n}: {'filler ' * 12}\n" for n in range(rows)), "utf-8")
    return name


def bill(client):
    return sum(each.usd for each in client.requests)


def reported(command):
    return command("report", "--json").json["totals"]["usd"]


def compactions(client):
    return [each for each in client.requests if each.kind == "compaction"]


def before_each_call(client, home, shell_command, trigger="compaction"):
    first = f"""case "$request" in *'"trigger":"{trigger}"'*) {shell_command};; esac"""
    client.launch_the_program_through(home / "launcher", first)
    time.sleep(8)  # the client reloads a plugin whose files have changed
    client.wait_for_the_plugin()


def history(request):
    """The conversation before the newest prompt."""
    messages = json.loads(re.sub(r', "cache_control": \{[^}]*\}', "", json.dumps(request.body["messages"])))
    for message in messages:
        if isinstance(message["content"], str):
            message["content"] = [{"type": "text", "text": message["content"]}]
    last_reply = max(index for index, message in enumerate(messages) if message["role"] == "assistant")
    return messages[:last_reply]


def test_a_trim_keeps_every_word_and_survives_a_resume(client, machine, command, status, project):
    (project / ".claude/rules").mkdir(parents=True)
    (project / ".claude/rules/sql.md").write_text('---\npaths: ["*.sql"]\n---\nThe path rule.\n')
    (project / ".claude/skills/tidy").mkdir(parents=True)
    (project / ".claude/skills/tidy/SKILL.md").write_text("---\ndescription: Tidy\n---\n" + "The skill. " * 300)
    (project / "pixel.png").write_bytes(PIXEL)
    command("install", "--yes", "--plugin")
    client.start("--allowedTools", "Bash,Skill")

    client.paste(str(project / "pixel.png"))
    client.see("[Image #1]")
    client.talk(" See the image.")
    client.talk(calling("Skill", skill="tidy"), calling("Read", file_path=fill(project, "ruled.sql", 100)))
    client.say(calling("Write", file_path="noted.txt", content="<written *900>"))
    client.see("Do you want to")
    client.press("Tab")
    client.say("The note on an approval")
    client.until(lambda: "The note on an approval" in client.requests[-1].text)
    time.sleep(2)
    client.say(calling("Bash", command="python3 -c 'import time; time.sleep(4); print(5000 * \"x\")'"))
    client.until(lambda: client.requests[-1].words.startswith("call Bash"))
    client.say("The prompt in mid-turn")
    client.until(lambda: "The prompt in mid-turn" in client.requests[-1].text)
    time.sleep(2)
    side_by_side = [["Read", {"file_path": fill(project, "a.txt")}], ["Bash", {"command": "echo <long *500> | wc"}]]
    client.talk(f"calls {json.dumps([*side_by_side, ['Read', {'file_path': fill(project, 'b.txt')}]])}")
    client.talk(calling("Bash", command="tail -f /dev/null", run_in_background=True))
    client.grow(2)
    client.wait_for_the_plugin()

    predicted = status()["moves"]["trim"]
    sent = len(client.requests)
    client.type("The draft")
    ran = command("do", "trim")
    assert (ran.err, len(client.requests)) == ("", sent)
    client.see("old thinking was dropped")
    client.press("Enter")
    client.until(lambda: client.requests[-1].words == "The draft")
    after = client.requests[-1]
    assert after.context == pytest.approx(predicted["context_after"], rel=0.1)
    assert after.usd == pytest.approx(predicted["usd"], rel=0.1)
    assert after.context < 0.5 * client.requests[sent - 1].context

    def assert_whole(request):
        for words in ("The note on an approval", "The prompt in mid-turn", "The path rule", "The skill.", "image/png"):
            assert words in request.text
        assert ("part1, row 700" in request.text, "a, row 700" in request.text) == (True, False)
        assert "result missing" not in request.text

    assert_whole(after)
    assert '"type": "thinking"' not in json.dumps(after.body["messages"])
    assert [job["kind"] for job in status()["running"]] == ["command"]
    assert "1 shell" in client.screen

    saved = re.findall(STUB_FILE, after.text)
    assert "long long long" in "".join(Path(each).read_text() for each in saved)
    first_read = next(each for each in saved if "a, row 700" in Path(each).read_text())
    client.talk(calling("Read", file_path=first_read, limit=3))
    assert "a, row 2" in client.requests[-1].text

    before_exit = client.requests[-1]
    client.kill()
    client.start("--continue")
    client.talk("After the resume")
    assert_whole(client.requests[-1])
    assert client.requests[-1].context < before_exit.context + 2_000
    assert (machine.refusals, compactions(client)) == ([], [])
    assert reported(command) == pytest.approx(bill(client), abs=1e-5)


def test_a_stub_is_neither_written_nor_run(client, command, project):
    command("install", "--yes", "--plugin")
    client.start("--allowedTools", "Bash,Write")
    client.talk(calling("Write", file_path="first.txt", content="<written *900>"))
    client.grow(2)
    client.wait_for_the_plugin()
    assert command("do", "trim").err == ""
    client.talk("Go on")
    stub = re.search(r"\[Trimmed: [^]]*\]", client.requests[-1].text)[0]
    client.talk(calling("Write", file_path="second.txt", content=stub))
    client.talk(calling("Write", file_path="third.txt", trimmed=stub))
    client.talk(calling("Bash", command=f"touch fourth.txt; {stub}"))
    assert [path.name for path in project.glob("[stf]*.txt")] == ["first.txt"]


@pytest.mark.parametrize("verb", ["trim", "compact", "handoff", "clear", "rewind"])
def test_undo_gives_back_the_same_history_with_a_cache_hit(plugged, machine, command, status, verb):
    before = plugged.requests[-1]
    assert command("do", verb).err == ""
    plugged.wait_for_the_plugin()
    if verb in ("trim", "clear"):
        plugged.talk("A prompt that is left behind")
        plugged.wait_for_the_plugin()
        declined = command("do", "undo")
        assert (declined.status, "the 1 prompt" in declined.out) == (1, True)
    ran = command("do", "undo", "--yes")
    assert (ran.err, "is warm until" in ran.out) == ("", True)
    plugged.wait_for_the_plugin()
    assert status()["recommendation"]["move"] == "continue"

    plugged.talk("Go on")
    after = plugged.requests[-1]
    assert history(after)[: len(history(before))] == history(before)
    assert "left behind" not in after.text
    assert after.tokens["read"] >= before.context
    assert machine.refusals == []
    assert reported(command) == pytest.approx(bill(plugged), abs=1e-5)
    assert len(command("sessions", "--json").json["sessions"]) == 1


def test_our_compaction_keeps_the_users_words(plugged, command, status):
    predicted = status()["moves"]["compact"]
    assert command("do", "compact").err == ""
    plugged.talk("Go on")
    assert plugged.requests[-1].text.count("User: Rename the orders table.") == 1
    assert plugged.requests[-1].context <= predicted["context_after"]
    assert command("handoff").out.count("word for word and oldest first") == 1


@pytest.mark.parametrize("automatic", [True, False])
def test_a_cold_prompt_is_trimmed_and_sent(client, command, machine, automatic):
    configure("[trim]\nautomatic = 'cold'" if automatic else "[guard]\nprompts = true\nprompt_min_extra_usd = 0.05")
    command("install", "--yes", "--plugin")
    client.start("--allowedTools", "Bash")
    client.grow(3)
    before = client.requests[-1]
    client.go_cold()
    prompt = calling("Bash", command="echo threshold=$CLAUDE_AUTOCOMPACT_PCT_OVERRIDE.")
    client.say(prompt)
    if not automatic:
        client.see("Trim and send")
        client.press("Down", "Enter")
    client.until(lambda: "threshold=." in client.requests[-1].text)
    client.see("on the next request")
    assert client.requests[-1].context < 0.6 * before.context
    assert (machine.refusals, compactions(client)) == ([], [])
    assert command("handoff").out.count("echo threshold=$") in (1, 2)  # as typed, and perhaps as run


def test_automatic_trims_get_a_long_turn_past_the_trigger(client, machine, command, project):
    configure("[trim]\nautomatic = 'always'")
    for number in range(24):
        fill(project, f"f{number}.txt", 300)
    command("install", "--yes", "--plugin")
    client.start(CLAUDE_CODE_AUTO_COMPACT_WINDOW=110_000)
    client.wait_for_the_plugin()
    client.say('loop 24 Read {"file_path": "f#.txt"}')
    client.until(lambda: "is here" in client.screen, seconds=120)
    assert "Reply 25 is here" in client.screen
    time.sleep(2)
    assert client.transcript.read_text().count('"subtype":"compact_boundary"') >= 3
    assert max(each.context for each in client.requests) < 85_000
    assert (machine.refusals, compactions(client)) == ([], [])
    assert reported(command) == pytest.approx(bill(client), abs=1e-5)


def test_a_trim_comes_in_mid_turn_when_it_pays(client, machine, command, project):
    configure("[trim]\nautomatic = 'always'")
    for number in range(12):
        fill(project, f"f{number}.txt")
    command("install", "--yes", "--plugin")
    client.start()
    client.wait_for_the_plugin()
    client.say('loop 12 Read {"file_path": "f#.txt"}')
    client.until(lambda: "Reply 13 is here" in client.screen, seconds=120)
    assert max(each.context for each in client.requests) < 200_000  # it would reach 250k, far below the trigger
    assert (machine.refusals, compactions(client)) == ([], [])


@pytest.mark.parametrize("fault", ["full disk", "kill", "timeout"])
def test_a_trim_that_fails_changes_nothing_and_pays_for_no_summary(plugged, command, home, fault):
    before = plugged.requests[-1]
    trouble = {"full disk": "ulimit -f 8", "kill": "kill -9 $$", "timeout": "sleep 45"}[fault]
    before_each_call(plugged, home, trouble)
    ran = command("do", "trim")
    assert (ran.status, "Nothing was trimmed" in ran.err) == (1, True), ran.err
    plugged.talk("Go on")
    assert (plugged.requests[-1].tokens["read"] >= before.context, compactions(plugged)) == (True, [])


def test_an_escape_during_a_trim_leaves_the_box_empty(plugged, home):
    before_each_call(plugged, home, f"touch {home}/began; sleep 10")
    plugged.say("/advise trim")
    plugged.see("Loses:")
    plugged.press("Enter")
    plugged.until((home / "began").exists)
    plugged.press("Escape")
    time.sleep(2)
    plugged.talk("Go on")
    assert (plugged.requests[-1].words, compactions(plugged)) == ("Go on", [])


@pytest.mark.parametrize("verb", ["trim", "compact", "handoff", "clear", "rewind"])
def test_the_next_command_sees_what_do_did(plugged, command, verb):
    for _ in range(2):
        assert command("do", verb).err == ""
        assert command("do", "undo", "--yes").err == ""


@pytest.mark.parametrize("job", ["command", "subagent"])
def test_undo_asks_about_work_that_ended_since_and_tells_claude_of_it(client, command, machine, status, job):
    command("install", "--yes", "--plugin")
    client.start("--allowedTools", "Bash")
    client.grow(2)
    if job == "command":
        client.talk(calling("Bash", command="sleep 25", run_in_background=True))
        client.wait_for_the_plugin()
        assert command("do", "trim").err == ""
    else:
        # No order is taken while a subagent works, but the user can compact.
        client.say(calling("Agent", prompt="wait 25", description="Side job", subagent_type="general-purpose"))
        client.until(lambda: any(each.words == "wait 25" for each in client.requests))
        time.sleep(2)
        client.say("/compact")
    client.until(lambda: "<status>completed" in client.requests[-1].text, seconds=60)
    time.sleep(3)

    refusals = machine.refusals  # the client's own compaction keeps thinking that the mock rejects
    declined = command("do", "undo")
    assert (declined.status, "told again" in declined.out) == (1, True)
    assert command("do", "undo", "--yes").err == ""
    assert status()["running"] == []
    client.talk("Go on")
    assert client.requests[-1].text.count("<status>completed") == 1
    assert machine.refusals == refusals


def test_undo_after_a_change_of_model_costs_what_it_said(plugged, command):
    assert command("do", "trim").err == ""
    plugged.go_cold()
    said = command("do", "undo", "--yes").out
    plugged.talk("Go on")
    quoted = float(re.search(r"is cold .* costs about \$([\d.]+\d)", said)[1])
    assert quoted == pytest.approx(plugged.requests[-1].usd, abs=0.02)
