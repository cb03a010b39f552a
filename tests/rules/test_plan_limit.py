"""Both of a plan's limits: near, reached, and passed on extra usage."""

import pytest

from advisor.claude import client_figures, plan_limit_log
from advisor.claude.client_figures import ClientFigures, PlanLimit
from advisor.claude.sessions import continuations
from advisor.live.alerts import Alerts
from tests.support import START, advice_of, agent_writer, finding, refuse_at_limit, work

HOUR, DAY = 3_600, 86_400


@pytest.fixture
def report(writer):
    work(writer, 60_000)
    totals = {}

    def save(five_hour, week, usd=0.0, session=writer.path.stem, after=60, resets_at=START + 2 * HOUR):
        writer.wait(after)
        totals[session] = totals.get(session, 0) + usd
        limits = {"five_hour": PlanLimit(five_hour, resets_at), "seven_day": PlanLimit(week, START + 4 * DAY)}
        figures = ClientFigures(writer.at, model=writer.model, limits=limits, cost_usd=totals[session])
        client_figures.save(session, figures, "plugin")
        return advice_of(writer).plan

    return save


def message(writer, after=0):
    found = finding(writer, "plan-limit", after)
    return found and found.message


def test_the_weekly_limit_has_its_own_pace_end_and_users(writer, report):
    report(0, 40)
    report(0, 40, session="other", after=0)
    for hour in range(1, 21):
        report(0, 40 + 2 * hour - 1, 3, "other", after=HOUR - 1)
        week = report(0, 40 + 2 * hour, 1, after=1).limits["seven_day"]
    assert (week.used_percent, week.percent_per_hour) == (80, pytest.approx(2, rel=0.01))
    assert week.runs_out_at == pytest.approx(writer.at + 10 * HOUR, abs=60)
    assert week.shares == (("other", 0.75), (writer.path.stem, 0.25))
    assert week.percent_per_usd == pytest.approx(0.5, rel=0.1)
    assert message(writer).startswith("Your weekly limit is 80% used, and resets in 3 d. At this pace it runs out at")


@pytest.mark.parametrize(
    ("five_hour", "week", "named"),
    [(20, 30, []), (20, 97, ["weekly"]), (92, 30, ["5-hour"]), (92, 97, ["5-hour", "weekly"])],
)
def test_it_names_each_limit_that_is_near(writer, report, five_hour, week, named):
    report(five_hour, week)
    assert [each for each in ("5-hour", "weekly") if each in (message(writer) or "")] == named


def test_a_burst_is_the_pace_however_quiet_the_hour_was(writer, report):
    report(50, 10)
    report(51, 10, 0.5, after=HOUR - 600)
    for step in range(1, 4):
        use = report(51 + 5 * step, 10, 2).limits["five_hour"]
    assert use.runs_out_at == pytest.approx(writer.at + 34 / 5 * 60)


def test_an_idle_session_knows_what_the_others_have_used_since(writer, report):
    report(40, 10)
    use = report(97, 30, 5, "other").limits["five_hour"]
    assert (use.used_percent, use.source, use.seen_at) == (97, "another session", writer.at)
    assert report(40, 10).limits["seven_day"].used_percent == 30  # Its own old figure, repeated, is no news.

    next_window = report(95, 50, 5, "other", after=3 * HOUR, resets_at=START + 8 * HOUR).limits["five_hour"]
    assert (next_window.used_percent, next_window.resets_at) == (95, START + 8 * HOUR)


def test_a_limit_that_is_reset_early_starts_again(report):
    report(10, 95)
    assert report(11, 1, 0.3).limits["seven_day"].used_percent == 1


def test_a_full_log_still_shows_who_used_the_week(writer, report, monkeypatch):
    monkeypatch.setattr(plan_limit_log, "_MAX_BYTES", 4_000)
    monkeypatch.setattr(plan_limit_log, "_KEPT_WHOLE", 5)
    for session in ("early", writer.path.stem):
        for step in range(31):
            plan = report(5, 10, bool(step) * 0.1, session, after=10)
    assert len(plan_limit_log.load(writer.at)) < 20
    assert [share for _, share in plan.limits["seven_day"].shares] == pytest.approx([0.5, 0.5])


def test_a_refused_request_is_enough_to_know_the_limit_until_it_resets(writer):
    work(writer, 60_000).prompt("Go on.")
    plan = advice_of(refuse_at_limit(writer, "seven_day", 3 * DAY)).plan
    assert (plan.reached.name, plan.limits["seven_day"].source) == ("seven_day", "transcript")
    assert message(writer) == "Your weekly limit is reached, and resets in 2 d."
    assert message(writer, after=3 * DAY) is None


@pytest.mark.parametrize("end", [lambda w: w.turn("Again."), lambda w: w.command("login", "Login successful")])
def test_or_until_a_request_is_answered_or_the_account_may_have_changed(writer, end):
    refuse_at_limit(work(writer, 60_000)).wait(5)
    end(writer)
    assert advice_of(writer).plan.reached is None


def test_a_subagents_refusal_counts_too(writer):
    refuse_at_limit(agent_writer(work(writer, 60_000)))
    assert advice_of(writer, 5).plan.reached.name == "five_hour"


@pytest.mark.parametrize(
    ("ttl", "said"), [(HOUR, "Your usage limit is reached, and has no known reset time."), (300, None)]
)
def test_a_refusal_that_names_no_limit_counts_only_on_a_plan(writer, ttl, said):
    writer.ttl = ttl
    assert message(refuse_at_limit(work(writer, 60_000), limit=None)) == said


def test_of_two_full_limits_the_later_reset_binds(report):
    assert report(100, 100).reached.name == "seven_day"


def test_extra_usage_is_announced_once_and_ends_with_the_window(writer, report):
    alerts = Alerts()
    report(60, 10)
    alerts.due([advice_of(writer)])
    writer.ttl = 300
    titles = []
    for _ in range(3):
        writer.turn("Go on.")
        plan = report(100, 10, 0.2)
        titles += [each.title for each in alerts.due([advice_of(writer)])]
    assert (plan.reached, plan.extra_usage.name, advice_of(writer).inputs.billing) == (None, "five_hour", "api")
    assert sum("Extra usage" in title for title in titles) == 1
    assert advice_of(writer, 2 * HOUR).plan.extra_usage is None

    assert advice_of(refuse_at_limit(writer)).plan.reached  # The extra usage has run out too.


def test_an_idle_session_learns_of_extra_usage_from_the_others(writer, report):
    report(99, 10)
    assert report(100, 10, 1, "other").reached
    assert report(100, 10, 1, "other", after=300).reached  # That may be a late report of a request in flight.
    assert report(100, 10, 1, "other").extra_usage


def test_an_answer_after_the_limit_shows_extra_usage_even_if_the_tier_stays(writer, report):
    assert report(100, 10).reached
    writer.wait(5)
    writer.turn("Go on.")
    assert not advice_of(writer).plan.extra_usage  # The limit may have been reset early.
    assert report(100, 10, 0.1, after=1).extra_usage


def test_a_later_answer_below_the_limit_shows_that_it_is_no_longer_full(writer, report):
    report(99, 10)
    report(100, 10, 1)
    writer.wait(300)
    writer.turn("Go on.")
    assert report(96, 10, 0.1, after=1).limits["five_hour"].used_percent == 96
    plan = report(100, 10, 0.1, after=5)
    assert plan.reached and not plan.extra_usage


def test_a_short_burst_sounds_no_alarm_and_an_idle_account_has_no_forecast(writer, report):
    report(23, 10)
    assert report(50, 10, 1).limits["five_hour"].runs_out_at and not message(writer)
    assert not advice_of(writer, 90).plan.limits["five_hour"].runs_out_at
    for step in range(1, 11):
        report(50 + 2 * step, 10, 0.1)
    assert "At this pace it runs out" in message(writer)
    assert not advice_of(writer, 700).plan.limits["five_hour"].runs_out_at


def test_what_came_before_an_undo_or_a_clear_counts_for_this_conversation(writer, report):
    for session in ("cleared", "set-aside", "other"):
        report(10, 10, session=session)
        report(10, 10, 1, session)
    continuations.note_clear("set-aside", "cleared")
    continuations.note_undo("set-aside", writer.path.stem, writer.at)
    shares = report(10, 10).limits["five_hour"].shares
    assert shares == ((writer.path.stem, pytest.approx(2 / 3)), ("other", pytest.approx(1 / 3)))
