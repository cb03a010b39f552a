import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from advisor import locations
from advisor.acting import guard
from advisor.brief import delivery
from advisor.claude import client_figures
from advisor.hooks import log, shell
from advisor.moves.compact import COMPACT
from tests.support import advice_of, configure, grow, launch, register, spawn, write_json


@pytest.fixture
def session(new_session):
    """One of this size, last used that many seconds ago by the real clock."""

    def start(size=300_000, idle=3_800, **options):
        writer = new_session(at=time.time() - idle - 200, **options)
        grow(writer, size - 2_000, 40_000).at = time.time() - idle
        writer.turn("Go on.")
        return writer

    return start


def given(writer, event="PreCompact", **fields):
    named = {"session_id": writer.path.stem, "transcript_path": str(writer.path), "hook_event_name": event}
    return json.dumps(named | {"trigger": "manual"} | fields)


@pytest.fixture
def hook(command):
    def run(*arguments, **fields):
        ran = command("hook", stdin=given(*arguments, **fields))
        assert ran.status == 0
        return ran.out and ran.json

    return run


def test_a_cold_compact_is_stopped_once_in_a_few_truthful_lines(session, hook):
    writer = session()
    answer = hook(writer)
    assert answer["decision"] == "block"
    assert answer["reason"].splitlines() == [
        "The cache has been cold for 3 min, so 298k tokens must be processed again.",
        "Compacting costs about $1.77 now; warm it would be $0.42.",
        "Continuing costs $2.26. A handoff costs $0.12 (session-advisor handoff first-se --arm).",
        "Recommended: handoff, which saves $2.14 on your next prompt.",
        "Do the same again to go ahead.",
    ]
    assert hook(writer) == ""


def test_the_next_cold_spell_is_stopped_again(session, hook):
    writer = session(idle=9_000, ttl=300)
    assert "Continuing costs" in hook(writer)["reason"]
    writer.wait(1_000)
    writer.turn("Back for a moment.")
    assert hook(writer)


def test_a_model_switch_is_cold(session, hook):
    writer = session(idle=10)
    writer.command("model", "Set model to Sonnet 5.6")
    assert "model switched to Sonnet 5.6" in hook(writer)["reason"]


@pytest.mark.parametrize("options", [{"idle": 3_500}, {"size": 34_000}])
def test_warm_or_cheap_is_not_touched(session, hook, options):
    assert hook(session(**options)) == ""


@pytest.mark.parametrize("fields", [{"trigger": "auto"}, {"agent_id": "a1"}, {"event": "PostCompact"}])
def test_only_a_manual_compact_is_stopped(session, hook, fields):
    assert hook(session(), **fields) == ""


@pytest.mark.parametrize("variable", [("CLAUDE_CODE_ENTRYPOINT", "sdk-cli"), ("CLAUDE_CODE_SESSION_ATTENDED", "0")])
def test_an_unattended_run_is_not_stopped(session, hook, monkeypatch, variable):
    monkeypatch.setenv(*variable)
    assert hook(session()) == ""


@pytest.mark.parametrize("setting", ["min_extra_usd = 5", "compact = false"])
def test_the_floor_and_the_switch(session, hook, setting):
    configure(f"[guard]\n{setting}")
    assert hook(session()) == "" and log.latest() is None


def test_a_transcript_from_the_sdk_is_stopped_only_when_it_is_attended(session, hook, monkeypatch):
    writer = session()
    writer.path.write_text(writer.path.read_text().replace('"entrypoint":"cli"', '"entrypoint":"sdk-py"'))
    assert hook(writer) == ""
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
    assert hook(writer)["decision"] == "block"


def test_a_broken_config_lets_it_through_and_is_logged(session, hook):
    configure("[guard]\ncompact = flase")
    assert hook(session()) == "" and "Config ignored" in log.latest()


def test_a_prompt_has_a_higher_floor_than_a_compaction(session, hook):
    writer = session(100_000)
    configure("[guard]\nprompts = true")
    assert hook(writer, "UserPromptSubmit", prompt="Go on.") == "" and hook(writer)
    configure("[guard]\nprompts = true\nprompt_min_extra_usd = 0.5")
    assert hook(writer, "UserPromptSubmit", prompt="Go on.")["decision"] == "block"


def test_it_offers_no_handoff_over_running_work(session, hook):
    reason = hook(launch(session(), "command"))["reason"]
    assert "A handoff would lose work that is still running." in reason and "--arm" not in reason


def test_a_side_question_seen_by_the_bridge_keeps_it_warm(session, hook):
    writer = session()
    client_figures.save(
        writer.path.stem, client_figures.ClientFigures(time.time() - 60, expires_at=time.time() + 3_000)
    )
    assert hook(writer) == ""


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["--what"], "{}", "unexpected arguments"),
        ([], "", "JSONDecodeError"),
        ([], "[]", "not a JSON object"),
        ([], '{"hook_event_name": "PreCompact", "trigger": "manual"}', "no transcript_path"),
        ([], '{"hook_event_name": "PreCompact", "trigger": "manual", "transcript_path": "gone"}', "no such file"),
    ],
)
def test_its_own_failure_lets_the_action_through_and_is_logged(command, arguments, stdin, cause):
    assert command("hook", *arguments, stdin=stdin)[:2] == (0, "")
    assert cause in log.latest()


def test_input_past_the_limit_is_refused(command):
    assert command("hook", stdin=" " * (17 << 20))[:2] == (0, "")
    assert "larger than 16 MB" in log.latest()


def test_a_try_that_cannot_be_noted_is_not_stopped(session, hook):
    locations.state_folder().write_text("a file where the folder should be")
    assert hook(session()) == ""


def test_of_several_hooks_at_once_only_one_stops_it(session):
    text = given(session())
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: spawn("hook", stdin=text).stdout, range(4)))
    assert sum(map(bool, answers)) == 1


def test_the_prompt_guard_is_opt_in_stops_once_and_keeps_the_text(session, hook):
    writer, typed = session(), "A long thought\nover two lines"
    assert hook(writer, "UserPromptSubmit", prompt=typed) == ""
    configure("[guard]\nprompts = true")
    reason = hook(writer, "UserPromptSubmit", prompt=typed)["reason"]
    saved = locations.state_folder() / "prompts" / "first-session.txt"
    assert reason.endswith(str(saved)) and saved.read_text() == typed
    assert hook(writer, "UserPromptSubmit", prompt=typed) == ""


def test_an_armed_brief_is_given_once_after_clear_in_its_project(session, new_session, hook, command):
    writer = session()
    assert "No hook is installed" in command("handoff", "--arm").err
    brief, cleared = command("handoff").out, new_session("cleared")
    assert hook(cleared, "SessionStart", source="startup") == ""
    assert hook(new_session("other", cwd="/home/dev/blog"), "SessionStart", source="clear") == ""
    assert hook(cleared, "SessionStart", source="clear")["hookSpecificOutput"]["additionalContext"] == brief
    assert hook(cleared, "SessionStart", source="clear") == ""
    command("handoff", writer.path, "--arm")
    command("handoff", writer.path, "--disarm")
    assert hook(cleared, "SessionStart", source="clear") == ""


def test_the_status_line_records_the_figures_and_prints_advice(session, command):
    limits = {"five_hour": {"used_percentage": 41, "resets_at": time.time() + 600}}
    text = given(session(70_000, idle=10), rate_limits=limits, context_window={"context_window_size": 1_000_000})
    assert command("statusline", stdin=text).out.startswith("68k | warm until ")
    assert command("status", "--json").json["plan_limits"]["five_hour"]["used_percent"] == 41


@pytest.mark.skipif(shell.is_powershell(), reason="the wrapped commands are for sh")
def test_the_users_own_status_line_is_passed_through(writer, root):
    text = given(writer)
    assert spawn("statusline", "--wrap", "cat; printf '\\033[1m!'", stdin=text).stdout == text + "\x1b[1m!"
    assert client_figures.load(writer.path.stem)
    assert spawn("statusline", "--wrap", "echo mine", stdin="not JSON").stdout == "mine\n"
    write_json(root / "settings.json", {"statusLine": {"type": "command", "command": "echo inherited"}})
    assert spawn("statusline", "--inherit", stdin=text).stdout == "inherited\n"


@pytest.mark.skipif(psutil.Process().parent() is None, reason="the parent process stands in for a client")
def test_a_clear_in_a_sibling_terminal_leaves_the_brief_waiting(session, new_session, hook, command):
    writer = session()
    command("handoff", writer.path, "--arm")
    register(writer, 1, pid=os.getpid())
    ours = register(new_session("sibling"), 2, pid=os.getppid())
    assert not hook(writer, hook_event_name="SessionStart", source="clear")
    ours.unlink()
    assert hook(writer, hook_event_name="SessionStart", source="clear")


@pytest.mark.parametrize(("idle", "mentions"), [(10, True), (3_800, False)])
def test_after_a_model_switch_it_mentions_switching_back_while_that_cache_lasts(session, hook, idle, mentions):
    writer = session(idle=idle)
    writer.command("model", "Set model to Sonnet 5.6")
    assert ("switch back" in hook(writer)["reason"]) == mentions


def test_its_message_suits_summarize_from_here_too(session, hook):
    assert "/compact" not in hook(session())["reason"]


def test_a_compaction_taken_from_the_app_goes_through_and_a_typed_one_is_still_stopped(session, hook):
    writer = session()
    advice = advice_of(writer, 3_800)
    guard.let_through(advice, instructions := advice.prices[COMPACT].action.instructions)
    assert hook(writer, custom_instructions=instructions) == ""
    assert hook(writer, custom_instructions=None)["decision"] == "block"


@pytest.mark.parametrize(
    "text",
    ["Check the deploy.", "<task-notification>Done</task-notification>", '<agent-message from="a">Hi</agent-message>'],
)
def test_the_prompt_guard_stops_only_what_a_person_typed(session, hook, text):
    configure("[guard]\nprompts = true")
    writer = launch(session(), "schedule")
    assert hook(writer, "UserPromptSubmit", prompt=text) == ""
    assert hook(writer, "UserPromptSubmit", prompt="One quick question")["decision"] == "block"


def test_the_prompt_guard_passes_a_prompt_that_the_client_says_is_not_the_users(session, hook):
    configure("[guard]\nprompts = true")
    writer = session()
    assert hook(writer, "UserPromptSubmit", prompt="Go on.", source="system") == ""
    assert hook(writer, "UserPromptSubmit", prompt="Go on.", source="user")["decision"] == "block"


def test_the_prompt_guard_passes_a_task_scheduled_in_the_middle_of_a_very_long_file(new_session, hook):
    configure("[guard]\nprompts = true")
    writer = grow(new_session(at=time.time() - 9_000), 60_000)
    padding = {"type": "file-history-snapshot", "pad": "x" * (6 << 20)}
    writer.append(padding)
    launch(writer, "schedule").append(padding)
    grow(writer, 300_000)
    assert hook(writer, "UserPromptSubmit", prompt="Check the deploy.") == ""
    assert hook(writer, "UserPromptSubmit", prompt="One quick question")["decision"] == "block"


LONG_BRIEF = "".join(f"Decision {number} was to keep the cart on the server.\n" for number in range(600))


@pytest.fixture
def after_clear(writer, new_session, command):
    """Arms a brief that is too long for one hook, and gives a function that runs a hook of the next session."""
    delivery.arm(writer.path, writer.cwd, LONG_BRIEF, time.time())
    text = given(new_session("cleared"), "SessionStart", source="clear", cwd=writer.cwd)

    def run(*arguments):
        ran = command("hook", *arguments, stdin=text)
        return ran.out and ran.json

    return run


@pytest.mark.parametrize("parts_before", [0, 1])
def test_a_hook_without_a_part_keeps_a_long_brief_whole_and_tells_the_user(after_clear, parts_before):
    for number in range(1, parts_before + 1):
        assert after_clear("--part", str(number))
    answer = after_clear()
    context = answer["hookSpecificOutput"]["additionalContext"]
    whole = locations.state_folder() / "delivered" / "cleared.md"
    assert len(context) <= delivery.HOOK_CHARS
    assert context.endswith(LONG_BRIEF[-9_000:])
    assert str(whole) in context
    assert whole.read_text() == LONG_BRIEF
    assert "session-advisor install" in answer["systemMessage"]
    assert after_clear("--part", "2") == ""


def test_a_hook_without_a_part_still_delivers_if_the_whole_brief_cannot_be_copied(after_clear):
    folder = locations.state_folder() / "delivered"
    (folder / "cleared.md").mkdir(parents=True)
    context = after_clear()["hookSpecificOutput"]["additionalContext"]
    assert str(folder / "cleared.json") in context
    assert json.loads((folder / "cleared.json").read_text())["text"] == LONG_BRIEF
