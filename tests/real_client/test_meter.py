"""Our price for the next request, held against what the mock then bills."""

import subprocess
import time

import pytest
from msgspec.structs import asdict

from advisor.advice.from_files import advice_for
from advisor.moves.compact import COMPACT
from advisor.session import reader
from tests.real_client.terminal import calling
from tests.support import configure, load_setup

SLACK = 600  # tokens: the prompt itself, and the client's reminders


def assert_next_request_is_priced_right(client, status):
    ours = status()["moves"]["continue"]["tokens"]
    prompt = f"Request {len(client.requests) + 1}"
    client.talk(prompt)
    billed = next(each for each in client.requests if each.words == prompt).tokens
    assert ours == pytest.approx(billed, abs=SLACK)
    return ours, billed


def pick_model(client, status, row, model):
    client.press("M-p")
    client.see("Select model")
    client.press(row)
    if "Select model" in client.screen:
        client.press("Enter")
    client.until(lambda: model in status()["session"]["model"])


@pytest.mark.parametrize("source", ["--statusline", "--plugin"])
def test_the_picker_is_cold_and_switching_back_is_warm(client, command, status, source):
    command("install", "--yes", source)
    client.start()
    client.grow(2)
    pick_model(client, status, "4", "sonnet")
    assert status()["cache"]["state"] == "cold"
    _, billed = assert_next_request_is_priced_right(client, status)
    assert billed["read"] == 0
    pick_model(client, status, "2", "opus")
    assert status()["cache"]["state"] == "warm"
    _, billed = assert_next_request_is_priced_right(client, status)
    assert billed["read"] > 50_000


def test_a_prompt_suggestion_is_allowed_for(client, status):
    client.start(CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION="true")
    client.grow(1)
    client.talk("say 3000", "say 3001", "say 3002", "say 3003", "say 3004")
    assert client.requests[-1].kind == "suggestion"
    assert client.requests[-1].tokens["write_5m"] > 3_000
    assert_next_request_is_priced_right(client, status)


def test_a_session_is_followed_into_a_worktree(client, status, project, monkeypatch):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "init", "--quiet"], check=True)
    subprocess.run(["git", *who, "commit", "--quiet", "--allow-empty", "--message=Begin"], check=True)
    client.start()
    client.grow(1)
    client.talk(calling("EnterWorktree", name="side"))
    for folder in (project, project / ".claude/worktrees/side"):
        monkeypatch.chdir(folder)
        assert "worktrees-side" in status()["session"]["path"]
        assert_next_request_is_priced_right(client, status)


def test_a_scheduled_task_passes_the_prompt_guard_and_is_metered(client, command, status):
    configure("[guard]\nprompts = true\nprompt_min_extra_usd = 0.01")
    command("install", "--yes")
    client.start()
    client.grow(1)
    client.talk(calling("CronCreate", cron="* * * * *", prompt="Check the deploy", recurring=True))
    client.let_the_cache_expire()
    sent = len(client.requests)
    client.until(lambda: any(each.words == "Check the deploy" for each in client.requests[sent:]), seconds=150)
    client.until(lambda: status()["cache"]["state"] == "warm")
    assert "Send it again" not in client.screen
    assert_next_request_is_priced_right(client, status)


@pytest.mark.parametrize("then", [(), ("Thanks",), ("say 3000",)], ids=["large-result", "short-turn", "long-reply"])
def test_the_summary_request_is_priced_right(client, then):
    client.start()
    client.grow(3)
    client.talk(*then)
    setup = load_setup()
    advice = advice_for(reader.read(client.transcript, setup.price_table), time.time(), setup)
    ours = asdict(advice.prices[COMPACT].requests[0].tokens)
    client.talk("/compact")
    billed = next(each for each in client.requests if each.kind == "compaction").tokens
    assert ours | {"output": 0} == pytest.approx(billed | {"output": 0}, abs=SLACK)
