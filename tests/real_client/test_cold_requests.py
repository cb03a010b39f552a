"""Every kind of request to a cold cache goes out trimmed, and a mode that does not help stops itself."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from advisor.automatic import modes
from tests.real_client.terminal import ON_A_PLAN, calling
from tests.real_client.test_advise import agree
from tests.real_client.test_trim import before_each_call, compactions
from tests.support import configure, write_json

PAST_THE_TTL = 305
SLEEP = f"python3 -c 'import time; time.sleep({PAST_THE_TTL})'"
SAID = "Never touch the billing schema."
PRINT_THRESHOLD = 'import os; print("threshold", os.getenv("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"))'
SHOW_THRESHOLD = calling("Bash", command=f"python3 -c '{PRINT_THRESHOLD}'")
QUESTION = {
    "question": "Which one?",
    "header": "Pick",
    "multiSelect": False,
    "options": [{"label": "A", "description": "One"}, {"label": "B", "description": "Two"}],
}


@pytest.fixture
def working(client, machine, command, project, root):
    """Starts a session of about 70k tokens under that config."""

    def start(config="[trim]\nautomatic = 'cold'", **variables):
        (project / ".claude/skills/tidy").mkdir(parents=True)
        (project / ".claude/skills/tidy/SKILL.md").write_text("---\ndescription: Tidy\n---\nThe skill's text.")
        (project / ".claude/commands").mkdir()
        (project / ".claude/commands/review-it.md").write_text("The command's text.")
        write_json(root / "settings.json", {"promptCacheTtl": "5m"})
        machine.switch_on("thinking")
        configure(config)
        command("install", "--yes", "--plugin")
        client.start("--allowedTools", "Bash(python3:*),Bash(echo:*),CronCreate", **variables)
        client.talk(SAID)
        client.grow(3)
        client.wait_for_the_plugin()
        return client

    return start


def after_a_notice(client, machine):
    client.talk(calling("Bash", command=SLEEP, run_in_background=True))


def after_a_late_answer(client, machine):
    client.say(calling("AskUserQuestion", questions=[QUESTION]))
    client.see("Which one?")
    return lambda: client.press("Enter")


def after_a_late_permission(client, machine):
    client.say(calling("Bash", command="touch allowed"))
    client.see("Do you want to proceed")
    return lambda: client.press("Enter")


def after_a_long_command(client, machine):
    client.say(calling("Bash", command=SLEEP, timeout=400_000))


def for_a_scheduled_task(client, machine):
    due = datetime.now(UTC) + timedelta(seconds=PAST_THE_TTL + 75)
    # The client runs a task early if it is due on the hour or the half hour.
    due += timedelta(minutes=due.minute % 30 == 0)
    client.talk(calling("CronCreate", cron=f"{due.minute} {due.hour} * * *", prompt="Check it", recurring=False))


def for_a_skill(client, machine):
    return lambda: client.say("/tidy")


def for_a_custom_command(client, machine):
    return lambda: client.say("/review-it")


def for_a_shell_line(client, machine):
    return lambda: client.say("!echo hello")


def straight_after_a_resume(client, machine):
    client.exit()
    return lambda: client.start("--continue", "Go on at once")


def after_a_limit(client, machine):
    machine.subscribe({"5h": {"percent": 100, "resets_at": time.time() + PAST_THE_TTL}})
    client.say("This meets the limit")


@pytest.mark.parametrize(
    "leave",
    [
        after_a_notice,
        after_a_late_answer,
        after_a_late_permission,
        after_a_long_command,
        for_a_scheduled_task,
        for_a_skill,
        for_a_custom_command,
        for_a_shell_line,
        straight_after_a_resume,
        after_a_limit,
    ],
)
def test_a_cold_request_goes_out_trimmed(working, machine, leave):
    """This takes six to eight minutes."""
    client = working(**ON_A_PLAN) if leave is after_a_limit else working()
    come_back = leave(client, machine)
    time.sleep(5)
    before = client.requests[-1]
    time.sleep(before.at + PAST_THE_TTL - time.time())
    if come_back:
        come_back()
    client.until(lambda: client.requests[-1].at > before.at, seconds=200)

    first = next(each for each in client.requests if each.at > before.at)
    assert first.context < 0.7 * before.context
    assert (SAID in first.text, "Reply 1 is here" in first.text, before.words[:9] in first.text) == (True,) * 3
    assert (set(machine.refusals) - {429}, compactions(client)) == (set(), [])


@pytest.mark.parametrize("typed", ["/tidy", "/review-it", "!echo hello"])
def test_the_cold_question_covers_all_that_a_person_types(working, typed):
    client = working("[guard]\nprompts = true\nprompt_min_extra_usd = 0.05")
    before = client.requests[-1]
    client.go_cold()
    client.say(typed)
    client.see("Trim and send")
    client.press("Escape")
    client.see("Not sent")
    assert client.requests[-1].at == before.at

    client.press("C-u")
    client.say(typed)
    client.see("Trim and send")
    client.press("Down", "Enter")
    client.until(lambda: client.requests[-1].at > before.at)
    assert client.requests[-1].context < 0.7 * before.context


@pytest.mark.parametrize("moment", ["prompt", "own hook", "compaction"])
def test_an_escape_leaves_no_variable_set_and_causes_no_summary(working, home, root, moment):
    slow = f"[ -e {home}/began ] || {{ touch {home}/began; sleep 6; }}"
    client = working()
    if moment == "own hook":
        write_json(root / "settings.json", {"hooks": {"UserPromptSubmit": [{"hooks": [command_hook(slow)]}]}})
        time.sleep(5)
    else:
        before_each_call(client, home, slow, trigger=moment)
    client.go_cold()
    client.say("This is interrupted")
    client.until((home / "began").exists)
    client.press("Escape")
    time.sleep(7)
    client.press("C-u")

    client.say("/clear")
    time.sleep(3)
    client.grow(2)
    client.talk(SHOW_THRESHOLD)
    assert "threshold None" in client.requests[-1].text
    assert (compactions(client), "compact_boundary" in client.transcript.read_text()) == ([], False)


def command_hook(line):
    return {"type": "command", "command": line}


def test_a_rejected_trim_is_undone_and_stops_the_mode(working, machine):
    client = working()
    machine.refuse(400, times=99, kind="turn", holds="[Trimmed:")
    client.go_cold()
    client.say("Now the refunds")
    client.see("has stopped itself")
    time.sleep(2)
    if "Tell Claude" in client.screen:
        client.type("Continue")
    client.press("Enter")
    client.until(lambda: "Now the refunds" in client.requests[-1].text)
    assert "[Trimmed:" not in client.requests[-1].text
    assert modes.record_of("trimming").stopped


def test_an_undone_trim_is_neither_promised_nor_made_again(working):
    client = working()
    client.go_cold()
    client.talk("Now the refunds")
    assert "[Trimmed:" in client.requests[-1].text
    client.wait_for_the_plugin()
    agree(client, "/advise undo", "This brings back")
    client.see("back as it was")
    time.sleep(6)
    assert "goes out trimmed" not in client.screen
    client.talk("Continue")
    assert "[Trimmed:" not in client.requests[-1].text and "Nothing was trimmed" not in client.screen


def test_pings_that_miss_stop_the_mode(working, machine):
    """This takes six minutes."""
    client = working("[away]\nautomatic = true")
    machine.switch_on("evict")
    client.until(lambda: "has stopped itself" in client.screen, seconds=330)
    client.talk("I am back")
    client.wait_for_the_plugin()
    assert client.heartbeat.ping_at is None
    client.say("/advise on")
    client.see("automatic modes are on")
    assert modes.stop_notices() == []


def test_advise_off_pauses_the_automatic_trim(working):
    client = working()
    before = client.requests[-1]
    client.say("/advise off")
    client.see("Nothing automatic runs")
    client.go_cold()
    client.talk("Go on")
    assert client.requests[-1].context > before.context * 0.95
