"""The benchmarks' own arithmetic, on invented sessions."""

import pytest

from advisor.config import Setup
from advisor.history.replay.trace import Step, Trace
from advisor.history.replay.world import Policy
from scripts import backtest, replay
from scripts.savings import advised
from scripts.savings.sample import PAYERS
from tests.history.replaying import bill_of
from tests.support import START


def invented(turns=8, requests=12):
    steps = [
        Step(START + 20 * index + 4_000 * (index > 59), 3_000, 500, prompted=index % requests == 0, movable=2_500)
        for index in range(turns * requests)
    ]
    return Trace(30_000, steps)


@pytest.mark.parametrize("payer", PAYERS.values(), ids=PAYERS)
def test_following_the_engine_saves_on_a_long_session(payer):
    policy = Policy(ttl=payer.ttl)
    followed = advised.follow(payer.world(), policy, [invented()], heeds_warnings=False)
    assert followed.bill.cost < bill_of(payer.world(), policy, [invented()]).cost
    assert followed.predictions and all(each.predicted > 0 for each in followed.predictions)


def test_a_move_at_the_last_warning_of_an_abandoned_session_is_charged():
    payer = PAYERS["key"]
    abandoned = [Trace(30_000, [Step(START, 250_000, 500, prompted=True)])]
    followed = advised.follow(payer.world(), Policy(ttl=payer.ttl), abandoned, heeds_warnings=True)
    assert followed.bill.cost > bill_of(payer.world(), Policy(ttl=payer.ttl), abandoned).cost


def test_the_replay_sees_each_request_and_the_pauses(writer):
    writer.turn("Begin.", 170_000), writer.turn("Thanks."), writer.wait(4_000), writer.turn("Go on.", 1_000)
    seen = replay.replay(writer.path)
    assert {"cache-expiring", "cold-compact"} <= seen.findings[2] and seen.findings[0] == set()
    assert [tuple(lead) for lead in seen.leads] == [
        ("continue", "no occasion", False),
        ("handoff", "cold return", True),
    ]


def test_the_backtest_holds_each_forecast_against_the_next_request(writer):
    writer.turn("Begin.", 60_000), writer.turn("Warm."), writer.wait(4_000), writer.turn("Cold.")
    found = list(backtest.forecasts(writer.path, Setup()))
    assert [(each.inputs.cache.state, each.hit) for each in found] == [("warm", True), ("cold", False)]
    assert max(each.error for each in found) < 0.03
