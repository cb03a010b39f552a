import os

import pytest

from advisor.brief import focus
from advisor.secrets import mask
from tests.support import advice_of, grow

GOAL = "Move the cart totals to the pricing service."
RULE = "Never change the public schema in api/v1.json."
ERROR = "FAILED tests/test_cart.py::test_half_cent - assert 1005 == 1004"


@pytest.fixture
def worked(writer):
    writer.prompt(f"{GOAL} {RULE}")
    writer.read("docs/pricing.md")
    writer.edit("src/cart.py")
    writer.run("ruff check src", "All checks passed")
    writer.reply("I chose integer cents instead of floats. Caching the rates did not work, since they change hourly.")
    writer.prompt("Now round each line before summing them up.")
    tasks = [{"content": "Round lines", "status": "completed"}, {"content": "Migrate old carts", "status": "pending"}]
    writer.result(writer.call("TodoWrite", {"todos": tasks}))
    writer.edit("src/rounding.py")
    writer.run("pytest tests/test_cart.py -q", ERROR, failed=True)
    writer.reply("One test fails on a half cent.")
    return writer


def sections(brief):
    return {part.partition("\n")[0]: part.partition("\n")[2] for part in brief.split("\n## ")[1:]}


def test_it_carries_what_a_fresh_session_needs(worked, command):
    parts = sections(command("handoff").out)
    assert parts["Goal (the first request)"] == f"{GOAL} {RULE}\n"
    assert parts["Files changed"] == "- src/rounding.py\n- src/cart.py\n"
    assert parts["Files read"] == "- docs/pricing.md\n"
    assert parts["Open tasks"] == "- Migrate old carts (pending)\n"
    assert "`pytest tests/test_cart.py -q`" in parts["Last failing command"] and ERROR in parts["Last failing command"]
    assert "`ruff check src` passed, before later edits" in parts["Verified, and not"]
    assert "integer cents" in parts["Decisions and findings"] and "Caching the rates" in parts["Dead ends to avoid"]
    assert "User: Now round each line" in parts["Latest episode"]
    assert "Resolve the failure" in parts["Next step"] and "Migrate old carts" in parts["Next step"]


def test_a_failure_that_passed_later_is_closed_and_a_later_edit_is_unverified(worked, command):
    worked.run("pytest tests/test_cart.py -q", "9 passed")
    worked.edit("src/tax.py")
    brief = command("handoff").out
    assert ERROR not in brief and "Not verified: no test, build or lint ran after the last edit to src/tax.py" in brief


@pytest.mark.parametrize("budget", [300, 1_000, 3_000])
def test_it_fits_its_budget_and_says_what_was_left_out(worked, command, budget):
    for number in range(150):
        worked.prompt(f"Please move handler number {number} over to the new service as well.")
        worked.edit(f"src/handlers/handler_{number}.py")
        worked.reply("That handler is moved, and its callers are updated.")
    brief = command("handoff", "--budget", budget).out
    assert len(brief) <= budget * 2.3
    assert "changed files" in brief.splitlines()[-1] and "Move the cart totals" in brief


def test_constraints_and_the_summary_outlive_a_compaction(worked, command):
    worked.turn("One more thing. Do not add any dependency.")
    worked.compact("1. Primary Request and Intent:\nTotals belong to pricing.\n\n2. Pending Tasks:\nTell the tax team.")
    grow(worked, 50_000)
    brief = command("handoff").out
    assert "- Do not add any dependency.\n" in brief and "Tell the tax team." in brief


@pytest.mark.parametrize(
    "text",
    [
        "key sk-ant-api03-{}",
        "ghp_{}",
        "export DB_PASSWORD={}",
        '"api_key": "{}"',
        "postgres://shop:{}@db/shop",
        "Authorization: Bearer {}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_secrets_are_masked(writer, command, text):
    secret = "Xy7" * 8
    writer.prompt(f"Always use {text.format(secret)} for this.")
    writer.run(f"connect {text.format(secret)}", text.format(secret), failed=True)
    writer.reply(text.format(secret))
    shown = command("handoff").out + advice_of(writer).commands["compact"]
    assert "Xy7Xy7" not in shown and "[secret]" in shown


@pytest.mark.parametrize(
    "text", ["src/auth/token.py", "the token is invalid", "API_KEY=$API_KEY", "task-runner-for-the-shop"]
)
def test_ordinary_text_is_not_masked(text):
    assert mask(text) == text


def test_a_file_is_private_and_never_overwritten_unasked(worked, command, project):
    file = project / "brief.md"
    command("handoff", "-o", file)
    assert os.name == "nt" or file.stat().st_mode & 0o077 == 0
    file.write_text("mine")
    assert (command("handoff", "-o", file).status, file.read_text()) == (1, "mine")
    assert command("handoff", "-o", file, stdin="y\n").status == 0 and GOAL in file.read_text(encoding="utf-8")
    assert "the transcript itself" in command("handoff", "-o", worked.path, "--force").err


def test_the_prompt_for_claude_is_priced(worked, command):
    ran = command("handoff", "--prompt")
    assert ran.out.startswith("Write a handoff brief") and "$" in ran.err


def test_the_focus_line_names_this_sessions_facts_and_stays_short(worked):
    line = advice_of(worked).commands["compact"]
    assert all(part in line for part in ("Move the cart totals", RULE, "rounding.py", "pytest tests/test_cart.py -q"))
    for number in range(30):
        worked.turn(f"Always keep rule {number} in mind.\n" + "Words. " * 50)
    line = advice_of(worked).commands["compact"]
    assert len(line) <= focus.LONGEST and line.isprintable()


def test_the_audit_lists_what_is_gone_and_a_reminder_restores_it(worked, command):
    assert command("audit", "--json").json["compaction"] is None
    worked.row("attachment", attachment={"type": "nested_memory", "path": f"{worked.cwd}/src/CLAUDE.md"})
    worked.row("user", message={"content": "Base directory for this skill: /skills/deploy\nSteps"}, isMeta=True)
    worked.compact("Cart totals are moving to the pricing service. src/cart.py changed. Left: migrating old carts.")
    worked.row("attachment", attachment={"type": "file", "filename": f"{worked.cwd}/src/rounding.py"})
    result = command("audit", "--json").json["compaction"]
    cards = {card["text"]: (card["weight"], card["verdict"]) for card in result["cards"]}
    assert cards["src/cart.py"] == cards["src/rounding.py"] == ("exact-required", "fully")
    assert cards["Migrate old carts"] == ("critical", "actionably")
    assert cards[RULE] == ("critical", "missing")
    assert (result["rules_gone"], result["skills_gone"]) == (["src/CLAUDE.md"], ["deploy"])
    assert RULE in command("audit").out
    worked.turn(result["reminder"])
    after = command("audit", "--json").json["compaction"]["cards"]
    assert all(card["kept"] for card in after if card["weight"] != "supporting")


@pytest.mark.parametrize("later_request", [False, True])
def test_spare_room_goes_to_the_requests_whole(writer, command, later_request):
    steps = " ".join(f"Step {number} moves table {number}." for number in range(70))
    writer.turn(f"Here is the plan. {steps}", reply="The changes:\n1. Tables moved.")
    if later_request:
        writer.turn(f"Now the views. {steps.replace('table', 'view')}")
    brief = command("handoff", writer.path).out
    assert brief.count(steps) == 1
    assert (steps.replace("table", "view") in brief) == later_request
    assert "The changes: 1." not in brief


def test_one_check_filtered_two_ways_is_one_check(writer, command):
    writer.prompt("Make the parser's tests pass again, please.")
    writer.run("pytest 2>&1 | tail -40", "1 failed")
    writer.run("pytest 2>&1 | tail -5", "9 passed")
    checks = command("handoff", writer.path).out.partition("## Verified, and not\n")[2].partition("\n\n")[0]
    assert checks == "- `pytest 2>&1 | tail -5` showed no failure (piped)"


def test_a_pasted_log_is_no_constraint(writer, command):
    writer.prompt("Find out why the stop hook is silent, please.")
    for said in (
        "Feb 9 09:56:50.789 INFO stop hook invoked",
        '{"type": "stop", "only": 1}',
        "do this as a separate PR",
    ):
        writer.row("attachment", attachment={"type": "queued_command", "prompt": said})
    brief = command("handoff", writer.path).out
    assert "word for word\n- do this as a separate PR\n\n" in brief
