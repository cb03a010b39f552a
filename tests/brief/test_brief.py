"""The brief, the /compact line and the audit."""

import json
import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from advisor.brief import delivery, fitting
from advisor.moves.clear import CLEAR
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.session.work.turn import Utterance
from tests.support import advice_of, configure, launch, respond, session_of, usage, work

GOAL = "Move the cart totals to the pricing service."
RULE = "Never change the public schema in api/v1.json."
ERROR = "FAILED tests/test_cart.py::test_half_cent - assert 1005 == 1004"
LONG_REPLY = "The worker retries without a bound, and that hides the cause of each failure. " * 40


@pytest.fixture
def worked(writer):
    writer.prompt(f"{GOAL} {RULE}")
    writer.read("docs/pricing.md")
    writer.edit("src/cart.py")
    writer.run("ruff check src", "All checks passed")
    writer.run("git commit -am 'Use cents'", "[main 1a2b3c4] Use cents\n 1 file changed")
    writer.reply("I chose integer cents.")
    writer.prompt("Now round each line before summing them up.")
    tasks = [{"content": "Round lines", "status": "completed"}, {"content": "Migrate old carts", "status": "pending"}]
    writer.result(writer.call("TodoWrite", {"todos": tasks}))
    writer.edit("src/rounding.py")
    writer.run("ls build/old-*", "no matches", failed=True)
    writer.run("pytest tests/test_cart.py -q", f"collected 9 items\n{ERROR}", failed=True)
    writer.reply("One test fails on a half cent.")
    return writer


def brief_of(writer):
    return advice_of(writer).brief.text


def test_it_is_the_conversation_and_then_the_facts(worked, command):
    head, _, rest = command("handoff").out.partition("\n\n")
    assert "Later turns override earlier ones" in head and head.endswith(str(worked.path))
    assert rest.splitlines() == [
        *("=== User ===", f"{GOAL} {RULE}", ""),
        *("=== Claude ran ===", "git commit -am 'Use cents'", "", "=== Claude ===", "I chose integer cents.", ""),
        *("=== User ===", "Now round each line before summing them up.", ""),
        *("=== Claude ===", "One test fails on a half cent.", ""),
        *("=== Facts from the transcript ===", "The last turn finished.", "Branch: main"),
        f"Relative paths start from {worked.cwd}",
        *("Task list, last changed in the last turn:", "- Migrate old carts (pending)", "- 1 task completed"),
        "Latest checks, newest first:",
        f"- `pytest tests/test_cart.py -q` failed: {ERROR}",
        "- `ruff check src` passed; files were edited after that",
        *("Commits made, newest first:", "- 1a2b3c4 Use cents"),
        *("Files changed, newest first:", "- src/rounding.py", "- src/cart.py"),
        *("Files only read, newest first:", "- docs/pricing.md"),
    ]


def test_every_kind_of_the_users_words_is_kept_in_order_in_any_language(writer):
    writer.prompt("请把购物车总额移到定价服务。")
    writer.row("attachment", attachment={"type": "queued_command", "prompt": "Und nie das Schema ändern."})
    writer.result(
        writer.call("AskUserQuestion", {}), 'User has answered your questions: "Which?"="Cents". You can now continue'
    )
    refused = "The user doesn't want to proceed. To tell you how to proceed, the user said:\nNo uses floats."
    writer.result(writer.call("Edit", {"file_path": "a.py"}), refused, failed=True)
    writer.result(writer.call("ExitPlanMode", {"plan": "1. Draft"}), "Approved.\n## Approved Plan:\n1. As edited")
    writer.reply("Готово.")
    writer.row("user", message={"content": "<bash-input>make demo</bash-input>"})
    writer.row("user", message={"content": "<command-name>/goal</command-name><command-args>all green</command-args>"})
    said = [
        "购物车",
        "nie das Schema",
        '"Which?"="Cents"',
        "No uses floats.",
        "1. As edited",
        "Готово.",
        "make demo",
        "/goal all green",
    ]
    places = [brief_of(writer).index(each) for each in said]
    assert places == sorted(places)


def test_short_notes_between_tool_calls_are_left_out_and_substantial_ones_stay(writer):
    writer.prompt(GOAL)
    for note in ("Let me look.", LONG_REPLY, "Now the edit."):
        respond(
            writer,
            usage(write=31_000),
            id=f"msg_{len(note)}",
            content=[{"type": "text", "text": note}],
            stop="tool_use",
        )
    writer.reply("Moved.")
    brief = brief_of(writer)
    assert LONG_REPLY.strip() in brief and "Let me look." not in brief and "Now the edit." not in brief


def test_the_last_summary_stands_for_what_came_before_without_the_clients_orders(worked):
    worked.compact("Totals belong to pricing.\nPlease continue the conversation from where we left it off.")
    worked.turn("Tell the tax team.")
    brief = brief_of(worked)
    assert "Totals belong to pricing." in brief and "Tell the tax team." in brief and "src/cart.py" in brief
    assert GOAL not in brief and "Please continue" not in brief


class TestUnderPressure:
    @pytest.fixture
    def crowded(self, writer):
        log = "\n".join(f"2026-12-01 10:00:{n % 60:02} [w{n}] GET /a/{n} 500" for n in range(400))
        self.findings = "\n".join(f"{n}. Finding {n} is that retries are unbounded." for n in range(1, 40))
        writer.turn(f"{RULE} Why this?\n{log}\nAnd keep the old cookies valid.", reply=self.findings)
        for number in range(40):
            writer.turn(f"Please move handler {number + 100} as well.", 3_000, f"Handler {number + 100}. {LONG_REPLY}")
        writer.turn("Now build 6 and 7.", reply=f"The last word. {LONG_REPLY}".strip())
        return writer

    def test_logs_and_old_replies_go_and_the_users_words_and_what_they_point_to_stay(self, crowded):
        brief = brief_of(crowded)
        assert all(f"Please move handler {number + 100} as well." in brief for number in range(40))
        assert all(
            each in brief for each in (RULE, "keep the old cookies", self.findings, f"word. {LONG_REPLY.strip()}")
        )
        assert "pasted lines cut" in brief and "characters cut" in brief and "GET /a/200 " not in brief

    @pytest.mark.parametrize("budget", [300, 1_000, 3_000, 12_000, 30_000])
    def test_it_fits_its_budget_and_is_priced_at_its_real_size(self, crowded, command, budget):
        brief = command("handoff", "--budget", budget).out
        assert len(brief) <= budget * 2.3 and "Now build 6 and 7." in brief
        configure(f"[brief]\nbudget_tokens = {budget}")
        prices = advice_of(crowded).prices
        assert prices[HANDOFF].context_after - prices[CLEAR].context_after == pytest.approx(len(brief) / 2.3, rel=0.1)

    def test_the_default_is_12k_and_at_most_a_tenth_of_a_large_context(self, crowded, new_session):
        assert len(brief_of(crowded)) / 2.3 == pytest.approx(12_000, rel=0.03)
        smaller = new_session("smaller")
        for _ in range(20):
            smaller.turn("Go on.", 3_500, LONG_REPLY)
        assert len(brief_of(smaller)) / 2.3 <= smaller.context / 10 < 11_000

    @given(
        st.lists(
            st.tuples(st.sampled_from(list(fitting.HEADINGS)), st.sampled_from("a数\n"), st.integers(1, 5_000)),
            max_size=30,
        ),
        st.integers(300, 20_000),
    )
    def test_any_conversation_fits_any_room(self, parts, room):
        messages = [Utterance(kind, letter * count, len(letter.encode()) * count) for kind, letter, count in parts]
        size = len(fitting.fit(messages, room).encode())
        assert size == fitting.size_of(messages) if fitting.size_of(messages) <= room else 0 < size <= room


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"type": "user", "message": {"content": "[Request interrupted by user]"}}, "interrupted the last turn"),
        (
            {
                "type": "assistant",
                "message": {"model": "<synthetic>"},
                "isApiErrorMessage": True,
                "error": "rate_limit",
            },
            "usage limit",
        ),
        ({"type": "assistant", "message": {"model": "<synthetic>"}, "isApiErrorMessage": True}, "API error"),
        ({"type": "system"}, "still under way"),
    ],
)
def test_it_says_how_the_last_turn_ended(worked, row, said):
    worked.prompt("Go on.")
    worked.edit("src/tax.py")
    worked.row(row.pop("type"), **row)
    assert said in brief_of(worked)


def test_running_work_comes_with_its_instructions(worked):
    brief = brief_of(launch(launch(worked), "schedule", "c1"))
    assert (
        'subagent "Find gaps", id a1. It was given: Look in src.' in brief and "5 * * * *: Check the deploy." in brief
    )


def test_the_task_list_has_its_age_and_yields_to_the_clients_own(writer):
    writer.prompt(GOAL)
    for number, subject in ((1, "Draft"), (2, "Write"), (3, "Ship")):
        writer.result(writer.call("TaskCreate", {"subject": subject}), f"Task #{number} created")
    writer.result(writer.call("TaskUpdate", {"taskId": "3", "status": "in_progress"}), "Task not found")
    writer.reply(), writer.turn("One."), writer.turn("Two.")
    assert "changed 2 prompts ago, so it may be out of date:\n- Draft (pending)\n- Write (pending)\n" in brief_of(
        writer
    )
    listed = [{"id": "2", "subject": "Write", "status": "in_progress"}]
    writer.row("attachment", attachment={"type": "task_reminder", "content": listed})
    assert ":\n- Write (in progress)\n" in brief_of(writer) and "Draft" not in brief_of(writer)


def test_only_a_checks_latest_result_is_given(writer):
    writer.prompt(GOAL)
    writer.run("pytest 2>&1 | tail -40", "1 failed")
    assert "failed: 1 failed" in brief_of(writer)
    writer.run("pytest 2>&1 | tail -5", "9 passed")
    assert brief_of(writer).endswith("first:\n- `pytest 2>&1 | tail -5` showed no failure\n")


def test_windows_paths_stay_usable(new_session):
    writer = new_session(cwd="C:\\Users\\dev\\my shop")
    writer.prompt(GOAL)
    for path in ("c:\\Users\\dev\\my shop\\src\\new_cart.py", "D:\\notes\\todo.md"):
        writer.result(writer.call("Write", {"file_path": path}))
    assert "start from C:\\Users\\dev\\my shop\n" in brief_of(writer)
    assert "- D:\\notes\\todo.md\n- src\\new_cart.py\n" in brief_of(writer)


class TestDelivery:
    LONG = "# Handoff\n" + "".join(f"Line {number} of the 数据 😀 brief.\n" for number in range(1_000))

    @pytest.fixture
    def hook(self, writer, command):
        def run(*arguments, cwd=writer.cwd, name="cleared"):
            path = writer.path.with_stem(name)
            given = {"hook_event_name": "SessionStart", "source": "clear", "transcript_path": str(path), "cwd": cwd}
            ran = command("hook", *arguments, stdin=json.dumps(given))
            return ran.out and ran.json["hookSpecificOutput"]["additionalContext"]

        return run

    def test_a_long_one_arrives_whole_and_once_through_hooks_in_any_order(self, writer, hook):
        delivery.arm(writer.path, writer.cwd, self.LONG, time.time())
        parts = sorted(filter(None, (hook("--part", number) for number in (3, 8, 1, 2, 4, 7, 6, 5))))
        assert "".join(part.partition("\n")[2] for part in parts) == self.LONG
        assert max(len(part.encode("utf-16-le")) // 2 for part in parts) <= 10_000
        assert not (hook("--part", 1) or hook() or hook("--part", 1, name="cleared-again"))

    def test_a_single_hook_gives_the_newest_part_and_the_path_of_the_rest(self, writer, hook):
        delivery.arm(writer.path, writer.cwd, self.LONG, time.time())
        head, _, newest = (given := hook()).partition("\n")
        assert 9_900 < len(given.encode("utf-16-le")) // 2 <= 10_000 and self.LONG.endswith(newest)
        with open(head.partition("first: ")[2].removesuffix(")"), encoding="utf-8") as whole:
            assert whole.read() == self.LONG

    def test_one_too_long_for_all_the_hooks_is_refused(self, writer):
        with pytest.raises(Exception, match="smaller --budget"):
            delivery.arm(writer.path, writer.cwd, self.LONG * 3, time.time())

    def test_it_reaches_its_own_project_and_its_subfolders_and_not_a_namesake(self, writer, hook):
        delivery.arm(writer.path, "/dev/商城", "Shop", time.time())
        assert [hook(cwd=cwd) for cwd in ("/dev/博客", "/dev/博客/web", "/dev/商城/web")] == ["", "", "Shop"]

    def test_the_next_session_bills_it_as_a_handoff_and_carries_it_on(self, worked, new_session):
        brief, cleared = brief_of(worked), new_session("cleared", at=worked.at + 5)
        cleared.row("attachment", attachment={"type": "hook_additional_context", "content": [brief]})
        cleared.command("clear")
        cleared.turn("Go on.")
        assert session_of(cleared).prompts.all[-1].follows == "handoff"
        assert RULE in brief_of(cleared) and advice_of(cleared).session.title == "Go on."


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


def test_the_compact_line_calls_a_prompt_the_latest_message_only_if_it_is(writer):
    work(writer, 60_000).prompt("Add the tests.")
    assert 'my latest message ("Add the tests.")' in advice_of(writer).prices[COMPACT].command
    writer.row("attachment", attachment={"type": "queued_command", "prompt": "And commit."})
    assert 'my message ("Add the tests.") and those I sent after it' in advice_of(writer).prices[COMPACT].command


def test_the_compact_line_names_only_what_is_certain_and_stays_short(worked):
    line = advice_of(launch(worked)).prices[COMPACT].command
    assert all(
        part in line for part in ("standing instructions verbatim", "Now round each", "Migrate old", "Find gaps")
    )
    assert GOAL not in line and RULE not in line
    for number in range(6):
        worked.turn(f"Step {number}.\n" + "Words. " * 50)
    line = advice_of(work(worked, 60_000)).prices[COMPACT].command
    assert len(line) < 500 and line.isprintable() and "Migrate old" not in line


def test_the_audit_has_cards_and_its_reminder_only_what_is_known_to_be_gone(worked, command):
    assert command("audit", "--json").json["compaction"] is None
    worked.row("attachment", attachment={"type": "nested_memory", "path": f"{worked.cwd}/src/CLAUDE.md"})
    worked.row("user", message={"content": "Base directory for this skill: /skills/deploy\nSteps"}, isMeta=True)
    worked.compact("Cart totals are moving to the pricing service. src/cart.py changed. Left: migrating old carts.")
    worked.row("attachment", attachment={"type": "file", "filename": f"{worked.cwd}/src/rounding.py"})
    result = command("audit", "--json").json["compaction"]
    cards = {card["text"]: (card["weight"], card["verdict"]) for card in result["cards"]}
    assert cards["src/cart.py"] == cards["src/rounding.py"] == ("exact-required", "fully")
    assert (cards["Migrate old carts"], cards[RULE]) == (("critical", "actionably"), ("critical", "missing"))
    assert (result["rules_gone"], result["skills_gone"]) == (["src/CLAUDE.md"], ["deploy"])
    assert result["reminder"].count("\n- ") == 2 and RULE not in result["reminder"] and RULE in command("audit").out
