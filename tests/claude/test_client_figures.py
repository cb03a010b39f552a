"""The status line and the plugin report into one record, and the freshest reading of each figure wins."""

import pytest

from advisor.claude import client_figures, settings
from advisor.claude.client_figures import ClientFigures, Origin, PlanLimit
from tests.support import advice_of, work

THRESHOLD = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"


@pytest.fixture
def report(writer):
    work(writer, 100_000)

    def save(source, **figures):
        writer.wait(5)
        client_figures.save(writer.path.stem, ClientFigures(writer.at, model=writer.model, **figures), source)
        return Origin(source, writer.at)

    return save


@pytest.mark.parametrize(("first", "second"), [("status line", "plugin"), ("plugin", "status line")])
def test_a_later_report_replaces_only_the_figures_that_it_gives(writer, report, first, second):
    limits = {"five_hour": PlanLimit(40, writer.at + 9_000), "seven_day": PlanLimit(10, writer.at + 90_000)}
    older = report(first, limits=limits, window=1_000_000, cost_usd=1)
    newer = report(second, limits={"five_hour": PlanLimit(97, writer.at + 9_000)}, cost_usd=2)
    figures = client_figures.load(writer.path.stem)
    assert (figures.window, figures.cost_usd, figures.limits["five_hour"].used_percent) == (1_000_000, 2, 97)
    assert [figures.origin_of(each) for each in ("window", "seven_day", "five_hour")] == [older, older, newer]


def test_a_silent_status_lines_speed_does_not_outlive_the_next_request(writer, report):
    report("status line", fast=True)
    assert advice_of(writer).inputs.reading.cache_break == "speed"
    writer.wait(5)
    writer.turn("Go on at the usual speed.")
    report("plugin", context=writer.cached)
    assert advice_of(writer).inputs.cache.is_warm


def test_an_old_percentage_is_not_read_against_a_new_context(writer, report):
    report("status line", context=100_000, used_percent=20)
    work(writer, 180_000)
    report("plugin", context=180_000)
    assert advice_of(writer).inputs.limits.compact_at == 467_000


def test_the_plugin_gives_the_window_exactly_until_a_later_percentage_rules_it_out(writer, report):
    report("plugin", compact_window=333_000)
    report("status line", context=100_000, used_percent=30)
    assert advice_of(writer).inputs.limits.compact_at == 300_000
    report("status line", context=100_000, used_percent=50)
    assert advice_of(writer).inputs.limits.compact_at == 167_000


def test_a_request_with_no_limits_shows_that_the_plan_is_gone(writer, report):
    report("plugin", limits={"five_hour": PlanLimit(40, writer.at + 9_000)}, cost_usd=1)
    report("status line", cost_usd=1)
    assert advice_of(writer).plan_limits
    report("status line", cost_usd=1.2)
    assert not advice_of(writer).plan_limits


def test_after_a_login_neither_the_cache_nor_the_limits_are_known(writer, report):
    report("plugin", limits={"five_hour": PlanLimit(99, writer.at + 9_000)})
    writer.wait(5)
    writer.command("login", "Login interrupted")
    assert advice_of(writer).inputs.cache.is_warm and advice_of(writer).plan_limits
    writer.command("login", "Login successful")
    advice = advice_of(writer)
    assert (advice.inputs.cache.state, advice.plan_limits) == ("unknown", {})

    writer.cached = 0
    writer.turn("Go on.")
    report("plugin", limits={"five_hour": PlanLimit(3, writer.at + 9_000)})
    advice = advice_of(writer)
    assert (advice.inputs.cache.state, advice.inputs.cache.doubt, advice.facts.rebuilds[-1].cause) == (
        "warm",
        None,
        "login",
    )
    assert advice.plan_limits["five_hour"].used_percent == 3


@pytest.mark.parametrize(("users", "trigger"), [({}, 367_000), ({THRESHOLD: "50"}, 190_000)])
def test_the_threshold_that_the_plugin_lowers_is_never_taken_for_the_users(writer, report, users, trigger):
    report("plugin", variables=users)
    report("status line", variables={THRESHOLD: "1"})
    assert advice_of(writer).inputs.limits.compact_at == trigger


def test_nor_by_a_hook_that_inherits_it(writer, root, monkeypatch):
    monkeypatch.setenv(THRESHOLD, "1")
    assert advice_of(work(writer, 100_000)).inputs.limits.compact_at == 367_000
    assert settings.load(root, None, settings.own_variables()).variables == {}


def test_the_models_own_window_from_the_plugin_says_nothing_of_the_default(writer, report):
    report("plugin", window=1_000_000, compact_window=1_000_000)
    assert advice_of(writer).inputs.limits.compact_at == 367_000
