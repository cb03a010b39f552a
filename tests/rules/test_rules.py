"""Each rule fires on its evidence, and stays silent on the near misses."""

import os
import re

import pytest

from advisor.moves.clear import CLEAR
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.moves.rewind import REWIND
from advisor.rules import registry
from advisor.usage import Tokens
from tests.payers import use_list_prices
from tests.support import advice_of, configure, finding, grow, move_of, report_figures, work, write_json

EXPIRING, COLD = 3_100, 4_000


@pytest.fixture(autouse=True)
def _list_prices(home):
    use_list_prices()


def todos(writer, *statuses):
    tasks = [{"content": f"Step {number}", "status": status} for number, status in enumerate(statuses)]
    writer.result(writer.call("TodoWrite", {"todos": tasks}))


class TestCacheExpiring:
    def test_prices_the_ways_out(self, writer):
        found = finding(grow(writer, 150_000), "cache-expiring", EXPIRING)
        assert found.stake_usd == pytest.approx(134_000 * 7.8 / 1e6, rel=0.02)
        assert "keep it warm ($0.06)" in found.message and "compact now" in found.message
        assert "by itself" not in found.message

    @pytest.mark.parametrize(("size", "after"), [(150_000, 2_900), (150_000, COLD), (40_000, EXPIRING)])
    def test_not_early_late_or_for_little(self, writer, size, after):
        assert not finding(grow(writer, size), "cache-expiring", after)

    def test_a_stated_absence_brings_it_forward(self, writer):
        found = finding(grow(writer, 150_000), "cache-expiring", away_until=writer.at + COLD)
        assert found.severity == "warning" and "reply" not in found.message

    def test_mentions_the_clients_idle_compaction(self, writer):
        assert "may compact by itself" in finding(grow(writer, 220_000), "cache-expiring", EXPIRING).message

    def test_the_parents_clock_runs_down_while_subagents_work(self, writer):
        grow(writer, 150_000).prompt("Research it.")
        writer.call("Agent", {"description": "Research"})
        writer.wait(EXPIRING)
        writer.subagent(Tokens(write_5m=9_000))
        assert "Subagents do not refresh" in finding(writer, "cache-expiring").message


class TestColdCompact:
    def test_warns_with_both_prices_even_where_compacting_beats_continuing(self, writer):
        assert "costs $1.78 instead of $0.43" in finding(work(writer, 300_000), "cold-compact", COLD).message

    def test_not_while_warm_or_just_compacted(self, writer):
        assert not finding(work(writer, 300_000), "cold-compact", EXPIRING)
        writer.compact()
        assert not finding(writer, "cold-compact", COLD)


class TestCompactPays:
    def test_gives_the_break_even(self, writer):
        assert "repaid in 13 requests" in finding(work(writer, 250_000, 1_500), "compact-pays").message

    def test_not_when_small_or_nearly_done(self, writer):
        assert not finding(work(writer, 80_000), "compact-pays")
        assert not finding(work(writer, 300_000), "compact-pays", remaining=8)

    def test_the_floor_is_configurable(self, writer):
        configure("[advice]\nmin_saving_usd = 50")
        assert not finding(work(writer, 300_000), "compact-pays")


class TestAutoCompact:
    def test_near(self, writer):
        assert not finding(work(writer, 300_000), "auto-compact-near")
        assert finding(work(writer, 360_000), "auto-compact-near").about is COMPACT
        assert not finding(writer, "auto-compact-near", remaining=1)
        assert not finding(writer, "auto-compact-stuck")

    def test_stuck(self, writer, root):
        write_json(root / "settings.json", {"autoCompactWindow": 200_000})
        assert not finding(grow(writer, 168_000), "auto-compact-stuck")
        assert "should have run at 167k" in finding(grow(writer, 190_000), "auto-compact-stuck").message
        assert not finding(writer, "auto-compact-near")

    def test_neither_when_it_is_off(self, writer, root):
        write_json(root / "settings.json", {"autoCompactWindow": 200_000, "autoCompactEnabled": False})
        assert not finding(grow(writer, 190_000), "auto-compact-stuck") and not finding(writer, "auto-compact-near")


def test_context_large(writer):
    configure("[advice]\nsoft_ceiling_tokens = 100_000")
    assert not finding(work(writer, 95_000), "context-large")
    assert finding(work(writer, 105_000), "context-large").about is COMPACT
    assert finding(writer, "context-large", remaining=3).about is None


class TestDeadEnd:
    @pytest.fixture(autouse=True)
    def _earlier_work(self, writer):
        writer.turn("Set up the payment client for the shop.", 10_000)

    def attempt(self, writer, prompt, error=None):
        writer.prompt(prompt)
        writer.edit("retry.py", prompt)
        writer.run("pytest -q", error or "3 passed", 30_000, failed=error is not None)
        writer.reply()

    def test_the_same_failure_three_times(self, writer):
        for prompt in ("Try the retry wrapper", "Go on", "Once more"):
            assert not finding(writer, "dead-end")
            self.attempt(writer, prompt, "FAILED test_pay - TimeoutError")
        advice = advice_of(writer)
        assert 'before "Try the retry wrapper" removes 92k' in advice.recommendation.reason
        assert advice.recommendation.move is REWIND
        assert advice.target.prompt == "Try the retry wrapper"
        self.attempt(writer, "Raise the timeout")
        assert not finding(writer, "dead-end")

    def test_a_new_error_each_time_is_progress(self, writer):
        for error in ("ImportError", "TypeError", "KeyError"):
            self.attempt(writer, "Go on", f"FAILED test_pay - {error}")
        assert not finding(writer, "dead-end")

    def test_the_user_reports_the_failure_again(self, writer):
        self.attempt(writer, "The checkout button doesn't work")
        assert not finding(writer, "dead-end")
        self.attempt(writer, "Still broken, same error")
        question = finding(writer, "dead-end")
        assert (
            question.message.startswith("Stuck? You have reported a failure 2 times")
            and "removes 61k" in question.message
        )
        assert (question.grounds, move_of(writer)) == (None, "continue")

    def test_no_target_crosses_a_commit(self, writer):
        self.attempt(writer, "The checkout button doesn't work")
        writer.run("git commit -am 'Fix' && make deploy", "[main 1a2b3c4] Fix\nmake: no rule", failed=True)
        self.attempt(writer, "Still broken, same error")
        assert advice_of(writer).target.prompt == "Still broken, same error"
        writer.run("git commit -qam 'Fix again'")
        writer.reply()
        assert not finding(writer, "dead-end") and move_of(writer, wrong_path=True) != "rewind"

    def test_no_target_sheds_next_to_nothing(self, writer):
        for prompt in ("The checkout button doesn't work", "Still broken"):
            writer.prompt(prompt)
            writer.edit("retry.py", prompt)
            writer.reply()
        assert not finding(writer, "dead-end")

    @pytest.mark.parametrize(
        ("prompt", "fires"),
        [("Revert that, please", True), ("Don't revert that yet", False), ("Add an undo button", False)],
    )
    def test_a_request_to_undo(self, writer, prompt, fires):
        self.attempt(writer, "Try the retry wrapper")
        writer.turn(prompt)
        assert bool(finding(writer, "dead-end")) is fires


class TestTaskFinished:
    @pytest.fixture(autouse=True)
    def _shipped(self, writer):
        grow(writer, 150_000, 4_000).prompt("Ship it.")

    def test_after_a_pull_request(self, writer):
        writer.run("git push && gh pr create --fill")
        assert not finding(writer, "task-finished")  # the turn goes on
        writer.reply("The pull request is open.")
        assert finding(writer, "task-finished").message.startswith(
            "A pull request was opened. New task? /clear removes 120k"
        )
        assert move_of(writer) != "clear"
        writer.prompt("Now the review comments.")
        assert not finding(writer, "task-finished")

    @pytest.mark.parametrize(
        ("output", "fires"), [("Merged pull request #7", True), ("Added to the merge queue", False)]
    )
    def test_a_queued_merge_is_not_a_merge(self, writer, output, fires):
        writer.run("gh pr merge 7", output)
        writer.reply()
        assert bool(finding(writer, "task-finished")) is fires

    def test_a_commit_needs_a_closed_task_list(self, writer):
        writer.run("git commit -m 'Round totals'")
        writer.reply("Committed.")
        assert not finding(writer, "task-finished")
        todos(writer, "completed", "completed")
        writer.reply("Committed.")
        assert finding(writer, "task-finished").about is CLEAR

    @pytest.mark.parametrize(
        "loose_end",
        [
            lambda writer: todos(writer, "completed", "pending"),
            lambda writer: writer.edit("cart.py"),
            lambda writer: writer.run("pytest", "1 failed", failed=True),
        ],
    )
    def test_not_with_a_loose_end(self, writer, loose_end):
        writer.run("git push")
        loose_end(writer)
        writer.reply("Pushed.")
        assert not finding(writer, "task-finished")

    @pytest.mark.parametrize(
        ("command", "failed", "reply"),
        [
            ("git push", True, "Tried."),
            ("git push --dry-run", False, "Fine."),
            ("git push", False, "Pushed. Shall I open a pull request?"),
            ("git push && gh pr merge 7 --auto --squash", False, "It will merge."),
        ],
    )
    def test_near_misses(self, writer, command, failed, reply):
        writer.run(command, failed=failed)
        writer.reply(reply)
        assert not finding(writer, "task-finished")


class TestHandoffPays:
    def test_needs_size_and_a_margin(self, writer):
        assert not finding(work(writer, 90_000), "handoff-pays", COLD)
        assert "to continue" in finding(work(writer, 300_000), "handoff-pays", COLD).message
        configure("[advice]\nhandoff_margin_usd = 20")
        assert not finding(writer, "handoff-pays", COLD)

    def test_never_while_the_cache_is_warm(self, writer):
        configure("[advice]\nmin_saving_usd = 0.1\nremaining_requests = 200\nhandoff_min_tokens = 100000")
        assert not finding(work(writer, 362_000, 2_000), "handoff-pays")

    def test_at_an_expiry_a_summary_must_save_a_dollar_and_a_handoff_waits(self, writer):
        assert move_of(work(writer, 200_000, 1_500), EXPIRING) == "keep warm"
        assert move_of(work(writer, 250_000, 1_500), EXPIRING + 400, remaining=60) == "compact"

    def test_not_after_an_interrupted_turn(self, writer):
        work(writer, 300_000).row("user", message={"content": "[Request interrupted by user]"})
        assert move_of(writer, COLD) == "compact"


@pytest.mark.parametrize(("first", "then", "fires"), [(3600, 300, True), (300, 3600, False), (300, 300, False)])
def test_ttl_dropped(new_session, first, then, fires):
    writer = grow(new_session(ttl=first), 60_000)
    writer.ttl = then
    writer.turn("Go on.")
    assert bool(finding(writer, "ttl-dropped")) is fires
    assert advice_of(writer).inputs.cache.ttl == then


@pytest.mark.parametrize(("pause", "fires"), [(600, True), (100, False), (COLD, False)])
def test_longer_ttl_pays(new_session, pause, fires):
    writer = grow(new_session(ttl=300), 100_000)
    for _ in range(3):
        writer.wait(pause)
        writer.turn("Go on.")
    assert bool(finding(writer, "longer-ttl-pays")) is fires
    configure("[away]\nautomatic = true")
    assert not finding(writer, "longer-ttl-pays")


class TestCacheMiss:
    def test_a_rebuild_inside_the_ttl_with_its_cost_and_cause(self, writer):
        grow(writer, 116_000).cached = 0
        writer.turn("Go on.")
        assert not finding(writer, "cache-miss")  # with no cause, there is nothing to do about it
        report_figures(writer, miss_at=writer.touched, miss_causes=("tools_changed",))
        found = finding(writer, "cache-miss")
        assert found.stake_usd == pytest.approx(0.78, abs=0.01)
        assert "(tools changed)" in found.message and "MCP servers" in found.message
        grow(writer, 130_000, 2_000)
        assert not finding(writer, "cache-miss")

    def test_before_and_after_a_model_switch(self, writer):
        grow(writer, 100_000).command("model", "Set model to Sonnet 5.6")
        assert "Switch back before the next prompt" in finding(writer, "cache-miss").message
        writer.model = "claude-sonnet-5-6"
        writer.turn("Go on.")
        assert "(model switch)" in finding(writer, "cache-miss").message

    @pytest.mark.parametrize("expected", ["expiry", "compaction", "clearing"])
    def test_expected_rebuilds_are_no_misses(self, writer, expected):
        grow(writer, 100_000)
        if expected == "expiry":
            writer.wait(COLD)
        elif expected == "compaction":
            writer.compact()
        else:
            writer.row("system", subtype="microcompact_boundary")
            writer.cached = 0
        writer.turn("Go on.")
        assert not finding(writer, "cache-miss")


@pytest.mark.parametrize(("names", "fires"), [("aaaa", True), ("abcd", False)])
def test_stale_context(writer, names, fires):
    writer.prompt("Read.")
    for name in names:
        writer.read(f"{name}.py", 20_000)
    writer.reply()
    found = finding(writer, "stale-context")
    assert (
        ("60k of the context is old output" in found.message and "Read a.py" in found.message) if fires else not found
    )


@pytest.mark.parametrize(
    ("reads", "size", "edits", "fires"),
    [(12, 3_000, False, True), (11, 3_000, False, False), (20, 500, False, False), (12, 3_000, True, False)],
)
def test_delegate_research(writer, reads, size, edits, fires):
    writer.prompt("Find out how orders flow.")
    for number in range(reads):
        writer.read(f"{number}.py", size)
        if edits and number == 5:
            writer.edit("5.py")
    assert bool(finding(writer, "delegate-research")) is fires


def test_research_cannot_have_added_more_than_the_context_holds(writer):
    writer.prompt("Find out how orders flow.")
    for number in range(24):
        writer.result(writer.call("Read", {"file_path": f"{number}.py"}), "x" * 60_000)
        writer.context -= 20_000  # Claude Code sends less than the row holds.
    writer.reply()
    added = int(re.search(r"about (\d+)k", finding(writer, "delegate-research").message)[1])
    assert 1_000 * added < advice_of(writer).inputs.context


@pytest.mark.parametrize(
    ("startup", "pasted", "fires"), [(70_000, 0, True), (50_000, 0, False), (35_000, 80_000, False)]
)
def test_heavy_start(new_session, startup, pasted, fires):
    writer = new_session(startup=startup)
    writer.turn("Hello" + "x" * pasted)
    assert bool(finding(writer, "heavy-start")) is fires


@pytest.mark.parametrize(
    ("name", "size", "edited", "fires"),
    [
        ("spec.PDF", 15_000, False, True),
        ("spec.pdf", 4_000, False, False),
        ("a.md", 15_000, False, False),
        ("a.html", 15_000, True, False),
    ],
)
def test_heavy_format(writer, name, size, edited, fires):
    writer.prompt("Read it.")
    writer.read(name, size)
    if edited:
        writer.edit(name)
    writer.reply()
    assert bool(finding(writer, "heavy-format")) is fires


class TestLostOnCompact:
    def test_names_what_will_not_come_back(self, writer):
        writer.prompt("Never touch the vendored code.")
        writer.row("attachment", attachment={"type": "nested_memory", "path": f"{writer.cwd}/api/CLAUDE.md"})
        skill = "Base directory for this skill: /skills/deploy\n" + "x" * 14_000
        writer.row("user", message={"content": skill}, isMeta=True)
        for number in range(7):
            writer.edit(f"{number}.py")
        advice = advice_of(work(writer, 300_000))
        assert all(part in advice.loses(COMPACT) for part in ("api/CLAUDE.md", "5k of deploy", "2 of 7 edited"))
        assert not finding(writer, "lost-on-compact") and "deploy" not in advice.loses(HANDOFF)
        configure('[advice]\ndisabled_rules = ["lost-on-compact"]')
        assert advice_of(writer).loses(COMPACT) == COMPACT.loses

    def test_not_with_nothing_to_lose(self, writer):
        assert advice_of(work(writer, 300_000)).loses(COMPACT) == COMPACT.loses


@pytest.mark.parametrize("comes_back", [False, True])
def test_compact_dropped_names_only_what_is_known_to_be_gone(writer, comes_back):
    writer.prompt("Never touch the vendored code in this repo.")
    writer.result(writer.call("ExitPlanMode", {"plan": "1. Move"}), "Your plan has been saved to: /plans/move.md\n")
    writer.reply()
    writer.compact("Some work was done.")
    if comes_back:
        writer.row("attachment", attachment={"type": "plan_file_reference", "planFilePath": "/plans/move.md"})
    found = finding(writer, "compact-dropped")
    assert not found if comes_back else "/plans/move.md" in found.command and "vendored" not in found.command


def test_memory_edited(writer, project):
    memory = project / "CLAUDE.md"
    memory.write_text("Be brief.")
    os.utime(memory, (writer.at - 60,) * 2)
    assert not finding(grow(writer, 60_000), "memory-edited")
    os.utime(memory, (writer.at,) * 2)
    assert finding(writer, "memory-edited").message.startswith("CLAUDE.md changed")
    writer.compact()
    assert not finding(writer, "memory-edited")


@pytest.mark.parametrize("name", registry.RULES)
def test_each_rule_explains_itself(command, name):
    out = command("rules", name.upper()).out
    assert all(heading in out for heading in ("Evidence:", "What to do:", "When it is wrong:"))


def test_a_rule_can_be_turned_off(writer, command):
    configure('[advice]\ndisabled_rules = ["cold-compact"]')
    assert not finding(grow(writer, 100_000), "cold-compact", COLD)
    assert "cold-compact        (off)" in command("rules").out
    assert command("rules", "no-such-rule").status == 1


@pytest.mark.parametrize(("added", "fires"), [(24_000, False), (70_000, True)])
def test_compact_pays_does_not_fire_on_the_re_reading_after_a_compaction(new_session, added, fires):
    configure("[advice]\nmin_saving_usd = 0.1")
    writer = grow(new_session(model="claude-opus-4-6", ttl=300), 150_000, step=1_500)
    writer.compact(output=2_500, kept=6_000)
    writer.turn("Go on.", added)
    assert bool(finding(writer, "compact-pays")) == fires
