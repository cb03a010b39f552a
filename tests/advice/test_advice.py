"""What leads, and when the advice keeps quiet."""

import json

import pytest

from advisor.advice import choose, phrases, user_choices
from advisor.moves.carry_on import CONTINUE
from advisor.moves.clear import CLEAR
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.pricing.inputs import NotNow
from advisor.rules import registry
from tests.fake_plugin import beat
from tests.payers import use_list_prices
from tests.support import (
    START,
    advice_of,
    configure,
    grow,
    launch,
    move_of,
    notify,
    register,
    work,
    write_json,
)

EXPIRING, COLD = 3_100, 4_000
RESETS = ("compact", "handoff")


@pytest.fixture(autouse=True)
def _list_prices(home):
    use_list_prices()


def type_on(writer, prompts):
    for number in range(prompts):
        writer.turn(f"Now column {number}.", 500)
    return writer


def called_for(writer, after=0, **choices):
    """The move that interrupts the user, if one does."""
    chosen = advice_of(writer, after, **choices).recommendation
    return chosen.move.name if chosen.calls_for_a_move else None


def say_not_now(writer, after=0):
    advice = advice_of(writer, after)
    refusal = choose.refusal(advice.prices, advice.recommendation.move, advice.occasion)
    user_choices.say_not_now(advice.session.id, refusal, writer.at + after)


@pytest.fixture
def large(writer):
    """A reset would save over a dollar."""
    return work(writer, 250_000, 1_500)


def test_with_the_plugin_a_near_auto_compact_interrupts_once_and_a_trim_puts_it_off(writer):
    configure("[advice]\nmin_saving_usd = 50\nremaining_requests = 20")
    beat(writer.path.stem, work(writer, 355_000, 1_500).at)
    assert called_for(writer) == "trim"
    beat(writer.path.stem, type_on(writer, 1).at)
    assert (move_of(writer), called_for(writer)) == ("trim", None)


def test_forgetting_is_cheapest_but_is_not_advised(writer):
    advice = advice_of(work(writer, 70_000, 2_000))
    assert advice.prices.saving(CLEAR) > 0
    assert (advice.recommendation.move, advice.recommendation.urgency) == (CONTINUE, "none")


def test_the_work_that_remains_decides(large):
    assert move_of(large) in RESETS and move_of(large, remaining=3) == "continue"


def test_the_users_word_decides(large):
    large.turn("Try the wrapper.", 9_000)
    assert (move_of(large, done=True), move_of(large, wrong_path=True)) == ("clear", "rewind")


class TestTheFloor:
    def test_a_saving_under_a_dollar_is_left_to_the_table(self, writer):
        advice = advice_of(work(writer, 80_000, 3_000))
        assert 0.3 < advice.prices.saving(HANDOFF) < 1
        assert advice.recommendation.move is CONTINUE and not [each for each in advice.findings if each.about]

    def test_it_does_not_apply_on_an_occasion_unless_the_user_set_it(self, writer):
        advice = advice_of(work(writer, 135_000, 3_000), COLD)
        assert "compact-pays" in [each.rule for each in advice.findings] and advice.prices.saving(COMPACT) < 1
        assert advice.recommendation.move is HANDOFF
        configure("[advice]\nmin_saving_usd = 2")
        assert move_of(writer, COLD) == "continue"

    def test_a_lower_one_of_the_users_own_applies(self, writer):
        work(writer, 220_000, 3_000)
        configure('[advice]\ndisabled_rules = ["handoff-pays"]')
        assert move_of(writer, remaining=30) == "continue"
        configure('[advice]\ndisabled_rules = ["handoff-pays"]\nmin_saving_usd = 0.1')
        assert move_of(writer, remaining=30) == "compact"

    @pytest.mark.parametrize(("more", "move"), [(-0.02, "compact"), (0.02, "continue")])
    def test_it_is_also_a_share_of_what_a_move_can_change(self, large, more, move):
        prices = advice_of(large).prices
        share = prices.saving(COMPACT) / (prices[CONTINUE].horizon_usd - prices.horizon.unavoidable())
        configure(f'[advice]\ndisabled_rules = ["handoff-pays"]\nmin_saving_share = {share + more}')
        assert move_of(large) == move

    @pytest.mark.parametrize(("size", "move"), [(120_000, "continue"), (190_000, "compact")])
    def test_without_a_price_it_is_in_tokens(self, new_session, size, move):
        configure('[advice]\ndisabled_rules = ["handoff-pays"]')
        assert move_of(work(new_session(model="claude-unheard-of"), size)) == move

    def test_a_finding_needs_ten_cents(self, new_session):
        assert advice_of(work(new_session(startup=12_000, shared=0), 14_000), COLD).findings == ()


class TestSteppingBack:
    def test_after_two_prompts_the_best_move_stays_and_goes_quiet(self, large):
        assert called_for(type_on(large, 1)) == "compact"
        advice = advice_of(type_on(large, 1))
        chosen = advice.recommendation
        assert (chosen.move, chosen.urgency, chosen.is_quiet) == (COMPACT, "none", True)
        assert chosen.command.startswith("/compact") and chosen.reason.startswith("Compacting costs")
        assert phrases.headline(advice) == ("COMPACT", "if you like")
        assert phrases.line(advice, large.at).count("|") == 1

    def test_it_interrupts_again_once_the_stake_has_doubled(self, large):
        configure("autocompact = '1M'\n[advice]\nsoft_ceiling_tokens = 900_000")
        passed = choose.stake(advice_of(type_on(large, 2)).prices, COMPACT)
        assert called_for(work(large, 270_000, 1_500)) is None
        assert called_for(work(large, 520_000, 1_500)) == "compact"
        assert choose.stake(advice_of(large).prices, COMPACT) > 2 * passed

    def test_it_interrupts_again_on_each_occasion(self, large):
        type_on(large, 3)
        led = [advice_of(large, EXPIRING), advice_of(large, COLD), advice_of(large, away_until=large.at + COLD)]
        led.append(advice_of(work(large, 362_000, 1_500)))
        assert [each.occasion for each in led] == ["expiry", "cold return", "absence", "auto-compact"]
        assert all(each.recommendation.calls_for_a_move and each.recommendation.urgency == "high" for each in led)

    def test_not_now_holds_until_an_occasion_or_a_compaction(self, large):
        say_not_now(large)
        assert (move_of(large), called_for(large), called_for(large, EXPIRING)) == ("compact", None, "keep warm")
        large.wait(1)
        large.compact()
        assert called_for(work(large, 300_000, 1_500)) == "compact"

    @pytest.mark.parametrize(("growth", "called"), [(1.1, None), (1.9, None), (2.1, "compact")])
    def test_not_now_ends_only_when_the_stake_has_doubled(self, large, growth, called):
        advice = advice_of(large)
        stake = choose.stake(advice.prices, advice.recommendation.move)
        user_choices.say_not_now(advice.session.id, NotNow(stake / growth), large.at)
        assert called_for(large) == called

    def test_a_dead_end_interrupts_although_earlier_advice_was_not_followed(self, large):
        assert called_for(type_on(large, 2)) is None
        large.prompt("Try the retry wrapper.")
        for attempt in range(3):
            large.edit("retry.py", f"attempt {attempt}")
            large.run("pytest -q", "FAILED test_pay - TimeoutError", 8_000, failed=True)
        large.reply()
        assert called_for(large) == "rewind"
        say_not_now(large)
        assert (move_of(large), called_for(large)) == ("rewind", None)

    def test_not_now_in_an_occasion_holds_for_that_one_and_ends_its_alarm(self, large):
        assert advice_of(large, EXPIRING).alarms
        say_not_now(large, EXPIRING)
        passed = advice_of(large, EXPIRING + 60)
        assert (passed.recommendation.move.name, passed.recommendation.urgency) == ("keep warm", "none")
        assert passed.alarms == ()
        assert called_for(large, COLD) == "handoff"

    def test_not_now_before_auto_compact_is_not_answered_with_another_reset(self, large):
        say_not_now(work(large, 362_000, 1_500))
        assert (move_of(large), called_for(large)) == ("compact", None)
        assert (called_for(type_on(large, 1)), called_for(large, EXPIRING)) == (None, "keep warm")


class TestASlipWithModel:
    @pytest.fixture(autouse=True)
    def _slip(self, large):
        large.command("model", "Set model to Sonnet 5.6")

    def test_switching_back_leads_while_the_old_cache_lasts(self, large):
        chosen = advice_of(large).recommendation
        assert chosen.move is CONTINUE
        assert chosen.undo == "model"
        assert "handoff" in chosen.reason

    def test_once_that_cache_has_expired_a_reset_leads(self, large):
        chosen = advice_of(large, COLD).recommendation
        assert chosen.move is HANDOFF
        assert chosen.undo is None

    def test_the_users_word_still_decides(self, large):
        assert move_of(large, done=True) == "clear"


class TestUrgency:
    def test_with_no_deadline_it_is_low(self, large):
        advice = advice_of(large)
        assert (advice.recommendation.urgency, phrases.headline(advice)[1]) == ("low", "when convenient")

    def test_an_absence_past_expiry_makes_it_high(self, writer):
        work(writer, 150_000)
        assert move_of(writer, remaining=10, away_until=writer.at + 600) == "continue"
        advice = advice_of(writer, remaining=10, away_until=writer.at + 5_400)
        assert phrases.headline(advice) == ("COMPACT NOW", "before you leave")

    def test_while_claude_works_only_a_deadline_leads(self, large):
        large.prompt("Go on.")
        large.call("Bash", {"command": "make"})
        advice = advice_of(large, done=True)
        assert advice.recommendation.move is CONTINUE and not [
            each for each in advice.findings if each.grounds == "saving"
        ]
        assert advice_of(large, EXPIRING).recommendation.urgency == "high"
        for number in range(28):
            large.read(f"big_{number}.py", 4_000)
        assert phrases.headline(advice_of(large)) == ("COMPACT", "at the next break")


class TestRunningWork:
    @pytest.mark.parametrize("kind", ["subagent", "command", "monitor", "schedule"])
    def test_nothing_that_would_drop_it_is_advised(self, large, kind):
        launch(large, kind)
        advised = [advice_of(large, COLD), advice_of(large, done=True), advice_of(large, wrong_path=True)]
        assert not [each for each in advised if each.recommendation.move.drops_running_work]
        assert all(each.facts.running[0].title in each.recommendation.reason for each in advised)

    def test_a_notice_with_a_status_ends_it(self, large):
        notify(launch(large, "monitor"), status="")
        assert move_of(large, done=True) != "clear"
        notify(large)
        assert move_of(large, done=True) == "clear"

    def test_so_does_stopping_it_and_a_message_wakes_an_agent(self, large):
        launch(large).result(large.call("TaskStop", {"task_id": "a1"}))
        assert advice_of(large).facts.running == ()
        large.result(large.call("SendMessage", {"to": "a1", "message": "Look in tests too."}))
        assert advice_of(large).facts.running[0].instructions == "Look in tests too."

    def test_a_wakeup_ends_when_it_is_due(self, large):
        call = large.call("ScheduleWakeup", {"reason": "Poll", "prompt": "Look again."})
        block = {"type": "tool_result", "tool_use_id": call, "content": "Next wakeup scheduled for 12:00"}
        large.row("user", message={"content": [block]}, toolUseResult={"clampedDelaySeconds": 90})
        assert [len(advice_of(large, after).facts.running) for after in (80, 100)] == [1, 0]

    def test_after_a_silent_week_it_counts_only_under_a_client_that_is_known_to_run(self, large):
        launch(large, "monitor")
        assert [len(advice_of(large, days * 86_400).facts.running) for days in (6, 8)] == [1, 0]
        entry = register(large)
        write_json(entry, json.loads(entry.read_bytes()) | {"startedAt": START * 1000})
        assert advice_of(large, 8 * 86_400).facts.running

    @pytest.mark.parametrize("exit", ["row", "crash", "unlisted"])
    def test_it_does_not_count_once_the_client_has_exited(self, large, exit):
        entry = register(launch(large))
        assert move_of(large, COLD) == "compact"
        if exit == "crash":
            register(large, pid=2**31 - 2)
        else:
            entry.unlink()
        if exit == "row":
            entry.parent.rmdir()
            large.append({"type": "cost-state", "sessionId": large.path.stem})
        assert move_of(large, COLD) == "handoff"


def test_a_handoff_takes_the_place_of_a_cold_compaction_unless_the_user_set_a_size(writer):
    work(writer, 140_000)
    assert advice_of(writer, COLD).inputs.context < 150_000
    assert move_of(writer, COLD) == "handoff"
    configure("[advice]\nhandoff_min_tokens = 150000")
    assert move_of(writer, COLD) == "compact"


def test_small_and_cold_continues(writer):
    assert move_of(grow(writer, 40_000, 2_000), COLD) == "continue"


def test_the_clients_idle_compaction_softens_the_cost_of_staying_away(writer, root):
    away_until = grow(writer, 300_000).at + 5_400
    hoped = advice_of(writer, away_until=away_until).prices
    (root / "settings.json").write_text('{"idleCompaction": false, "promptCacheTtl": "1h"}')
    certain = advice_of(writer, away_until=away_until).prices
    assert hoped[COMPACT].horizon_usd < hoped[CONTINUE].horizon_usd < certain[CONTINUE].horizon_usd


def test_an_alarm_comes_first_then_money_and_three_are_shown(new_session):
    writer = new_session(startup=70_000)
    writer.prompt("Read the specification.")
    for _ in range(4):
        writer.read("spec.pdf", 72_000)
    writer.reply()
    advice = advice_of(writer, EXPIRING)
    stakes = [each.stake_usd or 0 for each in advice.findings[1:]]
    assert advice.findings[0].severity == "alarm" and len(stakes) > 4 and stakes == sorted(stakes, reverse=True)
    assert len(phrases.shown_findings(advice)) == 3


def test_one_failing_rule_does_not_silence_the_rest(writer, monkeypatch):
    monkeypatch.setitem(registry.RULES, "cache-expiring", lambda context: 1 / 0)
    advice = advice_of(grow(writer, 100_000), COLD)
    assert advice.problems == ("Rule cache-expiring failed: ZeroDivisionError: division by zero",)
    assert "cold-compact" in [each.rule for each in advice.findings]


def test_dismissing_hides_a_finding_and_changes_neither_the_reasoning_nor_the_alarm(large):
    before, after = (advice_of(large, EXPIRING, dismissed=each) for each in (frozenset(), frozenset(registry.RULES)))
    assert before.findings and not after.findings
    assert (after.recommendation, after.alarms) == (before.recommendation, before.alarms) and after.alarms
