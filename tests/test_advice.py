from itertools import groupby

import pytest

from advisor.advice import choose, phrases
from advisor.advice.finding import Finding
from advisor.rules import registry
from tests.support import advice_of, configure, grow

COLD = 4_000


def move(writer, after=0, **hints):
    return advice_of(writer, after, **hints).recommendation.move


def test_forgetting_is_cheapest_but_is_not_advised(writer):
    advice = advice_of(grow(writer, 70_000, 2_000))
    assert advice.moves["clear"].horizon_usd < advice.moves["continue"].horizon_usd
    assert advice.recommendation.move == "continue"


def test_eight_remaining_requests_do_not_justify_compacting_60k(writer):
    assert move(grow(writer, 60_000, 2_000), remaining=8) == "continue"


def test_the_work_that_remains_decides(writer):
    grow(writer, 280_000, 4_000)
    assert (move(writer), move(writer, remaining=3)) == ("compact", "continue")


def test_the_users_word_decides(writer):
    grow(writer, 280_000, 4_000)
    assert (move(writer, done=True), move(writer, wrong_path=True)) == ("clear", "rewind")


def test_an_absence_past_expiry_makes_compacting_urgent(new_session):
    writer = grow(new_session(), 150_000, 4_000)
    assert move(writer, remaining=10, away_until=writer.at + 600) == "continue"
    advice = advice_of(writer, remaining=10, away_until=writer.at + 5_400)
    assert phrases.headline(advice) == ("COMPACT NOW", "while the cache is warm")


def test_large_and_cold_is_never_told_to_continue(writer):
    grow(writer, 340_000)
    assert move(writer, COLD) == "handoff"
    configure('[advice]\ndisabled_rules = ["handoff-pays"]')
    assert move(writer, COLD) == "compact"


def test_small_and_cold_continues(writer):
    assert move(grow(writer, 40_000, 2_000), COLD) == "continue"


def test_the_clients_idle_compaction_softens_the_cost_of_staying_away(writer, root):
    grow(writer, 300_000)
    hints = {"away_until": writer.at + 5_400}
    hoped = advice_of(writer, **hints).moves
    (root / "settings.json").write_text('{"idleCompaction": false}')
    certain = advice_of(writer, **hints).moves
    assert hoped["compact"].horizon_usd < hoped["continue"].horizon_usd < certain["continue"].horizon_usd


def test_steady_growth_changes_the_advice_once(writer):
    moves = []
    for index in range(70):
        writer.turn("Look at the next part, please.", 6_500 if index % 3 == 0 else 500)
        moves.append(move(writer))
    assert [name for name, _ in groupby(moves)] == ["continue", "compact"]


@pytest.mark.parametrize(("choices", "held"), [("..c", "c"), ("..c..", "c"), ("..c....", ".")])
def test_a_change_stands_for_a_few_requests(choices, held):
    compact = Finding("", move="compact")
    assert choose.steady(compact if each == "c" else None for each in reversed(choices)) == (
        compact if held == "c" else None
    )


def test_findings_come_by_money_at_stake_and_three_are_shown(new_session):
    writer = new_session(startup=70_000)
    writer.prompt("Read the specification. Never edit it.")
    for _ in range(4):
        writer.read("spec.pdf", 72_000)
    writer.reply()
    advice = advice_of(writer, 3_100)
    stakes = [each.stake_usd or 0 for each in advice.findings]
    assert len(stakes) > 5 and stakes == sorted(stakes, reverse=True)
    assert len(phrases.shown_findings(advice)) == 3


def test_one_failing_rule_does_not_silence_the_rest(writer, monkeypatch):
    monkeypatch.setitem(registry.RULES, "cache-expiring", lambda case: 1 / 0)
    advice = advice_of(grow(writer, 100_000), COLD)
    assert advice.problems == ("Rule cache-expiring failed: ZeroDivisionError: division by zero",)
    assert "cold-compact" in [each.rule for each in advice.findings]


def test_a_dismissed_rule_proposes_nothing(writer):
    assert move(grow(writer, 280_000, 4_000), dismissed=frozenset({"compact-pays"})) == "continue"


def test_continue_stands_for_a_while_after_a_compaction(writer):
    grow(writer, 200_000).compact()
    writer.turn("Read it all again.", 200_000)
    writer.turn("Go on.", 1_000)
    assert move(writer) == "continue"
    writer.turn("Go on.")
    assert move(writer) == "compact"


def test_clear_is_not_held_once_the_work_has_gone_on(writer):
    grow(writer, 100_000, step=5_000).prompt("Push it.")
    writer.run("git push")
    writer.reply("Pushed.")
    assert move(writer) == "clear"
    writer.prompt("Now address the review comments.")
    writer.edit("src/cart.py")
    writer.reply("Which behaviour do you want?")
    assert move(writer) == "continue"
