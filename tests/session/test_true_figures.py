"""Figures and states that must stay true when the client's rows or readings are odd."""

import pytest

from advisor.claude import client_figures, plan_limit_log
from advisor.history import digest
from advisor.history.report import restarts_and_compactions
from advisor.session.meter import cache_misses
from tests.support import advice_of, grow, load_setup


def report_limit(writer, used):
    limit = {"used_percentage": used, "resets_at": writer.at + 9_000}
    client_figures.save(
        writer.path.stem, client_figures.from_input({"rate_limits": {"five_hour": limit}}, writer.at, {})
    )


@pytest.mark.parametrize("used", [-1, 250, 1_798_209_000])
def test_a_plan_percentage_outside_its_range_is_dropped(writer, used):
    report_limit(grow(writer, 50_000), used)
    assert advice_of(writer).plan_use is None
    plan_limit_log.append(plan_limit_log.PlanReading(writer.at, used, writer.at + 9_000, "other", writer.model, 0, 0))
    report_limit(writer, 7)
    assert advice_of(writer).plan_use.used_percent == 7


def test_a_rewrite_after_results_were_cleared_is_in_the_report(writer):
    grow(writer, 200_000)
    writer.context -= 40_000
    writer.cached = 0
    writer.turn("Go on.")
    prices = load_setup().price_table
    (restart,) = restarts_and_compactions.restarts([digest.of_transcript(writer.path, prices)], lambda _: prices)
    assert restart.cause == cache_misses.RESULTS_CLEARED
    assert restart.extra_usd > 1


def test_the_parts_of_the_context_add_up_to_it(writer):
    grow(writer, 80_000)
    writer.context += 20_000  # such as reminders, which no row accounts for
    writer.turn("Go on.")
    advice = advice_of(writer)
    assert advice.facts.contents.total == advice.inputs.context
    assert dict(advice.facts.contents.by_kind)["other"] == pytest.approx(20_000, rel=0.05)


@pytest.mark.parametrize("typed", ["/compact", "/compact keep the plan"])
def test_a_compact_command_logged_as_typed_is_no_unfinished_turn(writer, typed):
    grow(writer, 80_000).prompt(typed)
    writer.compact()
    advice = advice_of(writer)
    assert (advice.facts.ending, advice.is_working) == ("finished", False)
