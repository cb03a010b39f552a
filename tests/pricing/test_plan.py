"""How much of a plan's limit a dollar uses, from simulated readings."""

import pytest

from advisor.advice import plan_phrases
from advisor.claude import client_figures
from advisor.claude.client_figures import ClientFigures, PlanLimit
from advisor.live.alerts import Alerts
from advisor.moves.carry_on import CONTINUE
from tests.support import advice_of, work

COLD = 4_000


class Account:
    """Its meter takes two points a dollar, and a dollar of cache reads counts for a fifth."""

    def __init__(self, writer, used=10):
        self.writer, self.used, self.resets_at, self.totals = writer, used, writer.at + 4 * 3_600, {}

    def spend(self, usd, read_usd=0, session=None, elsewhere=0, seconds=120):
        session = session or self.writer.path.stem
        self.writer.wait(seconds)
        self.used += 2 * (usd - 0.8 * read_usd) + elsewhere
        self.totals[session] = self.totals.get(session, 0) + usd
        limits = {"five_hour": PlanLimit(int(self.used), self.resets_at)}
        figures = ClientFigures(self.writer.at, model=self.writer.model, limits=limits, cost_usd=self.totals[session])
        client_figures.save(session, client_figures.replace(figures, read_tokens=round(read_usd / 0.2e-6)))

    def run(self, steps, **options):
        for step in range(steps):
            self.spend(0.5, 0.45 if step // 8 % 2 else 0, **options)
        return self


@pytest.fixture
def account(writer):
    return Account(work(writer, 270_000))


def test_a_resume_is_given_as_a_share_of_the_limit_once_the_rate_has_proved_itself(account):
    assert advice_of(account.run(5).writer, COLD).plan_percent(CONTINUE) is None
    advice = advice_of(account.run(40).writer, COLD)
    assert advice.plan_percent(CONTINUE) == pytest.approx(2 * advice.prices[CONTINUE].usd, rel=0.15)
    assert plan_phrases.share(advice, CONTINUE) == "about 4% of your 5-hour limit"


def test_reads_weigh_less(account):
    account.run(45).writer.turn("Go on.")
    advice = advice_of(account.writer)
    assert advice.plan_percent(CONTINUE) < 0.5 * 2 * advice.prices[CONTINUE].usd


def test_another_devices_use_withdraws_the_rate_until_it_predicts_again(account):
    account.run(45).run(3, elsewhere=3)
    assert advice_of(account.writer).plan_percent(CONTINUE) is None
    assert advice_of(account.run(16).writer).plan_percent(CONTINUE)


def test_spend_that_does_not_move_the_meter_withdraws_it_too(account):
    account.run(45).run(8, elsewhere=-1)
    assert advice_of(account.writer).plan_percent(CONTINUE) is None


def test_the_pace_the_end_and_who_uses_most(account, command):
    for _ in range(10):
        account.spend(0.5)
        account.spend(2, session="other")
    plan = advice_of(account.writer).plan_use
    assert plan.percent_per_hour == pytest.approx(75, rel=0.1) and plan.used_percent == 60
    assert plan.runs_out_at == pytest.approx(account.writer.at + 40 / 75 * 3_600, abs=200)
    assert plan.shares[0] == ("other", pytest.approx(0.8))


def test_a_slow_pace_lasts_until_the_reset(account):
    advice = advice_of(account.run(6, seconds=600).writer)
    assert advice.plan_use.runs_out_at is None and not [each for each in advice.alarms if each.rule == "plan-limit"]


def test_one_warning_comes_before_the_limit(account):
    alerts, warned_at = Alerts(), []
    while account.used < 99:
        account.spend(1, seconds=60)
        warned_at += [account.used for each in alerts.due([advice_of(account.writer)]) if "run out soon" in each.title]
    assert len(warned_at) == 1 and warned_at[0] < 90


def test_no_limit_is_invented_for_a_session_that_reports_none(account, new_session):
    account.run(45)
    assert advice_of(work(new_session("on-a-key", at=account.writer.at), 50_000)).plan_use is None
