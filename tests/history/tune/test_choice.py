"""`tune` leaves the standard set-up only on good evidence."""

import pytest

from advisor.history.replay.trace import Step, Trace
from advisor.history.replay.world import Bill, Policy, World
from advisor.history.tune import cached_replays, choice, setups
from advisor.history.tune.trials import Trials
from advisor.history.tune.workload import PackedTrace, Workload
from tests.support import START

STANDARD = "keep-warm+trim-cold"
RIVAL = "window-300k+keep-warm+trim-cold"
PRESENT = Policy(ttl=3_600)


@pytest.fixture
def chosen(monkeypatch):
    """The choice on a plan, given each session's bill under some set-ups. Under any other, each costs $10."""

    def choose(bills_by_name, sessions=10):
        given = {setups.parse(name).on_top_of(PRESENT): bills for name, bills in bills_by_name.items()}

        def bills(world, policies, workload, progress):
            return {policy: given.get(policy, [Bill(10)] * sessions) for policy in policies}

        monkeypatch.setattr(cached_replays, "bills", bills)
        trace = PackedTrace.of("session", Trace(0, [Step(START, 0, 0)] * 100))
        option, _ = choice.choose(Trials(Workload([trace] * sessions), World(billing="plan"), PRESENT, 400_000))
        return option.changes.name

    return choose


@pytest.mark.parametrize(
    "rival, name",
    [
        pytest.param([Bill(8)] * 10, RIVAL, id="a steady gain"),
        pytest.param([Bill(8.9)] * 10, STANDARD, id="a small gain"),
        pytest.param([Bill(0)] + [Bill(9)] * 9, STANDARD, id="a gain in one session"),
        pytest.param([Bill(8, summaries=2)] * 10, STANDARD, id="a gain that takes many summaries"),
    ],
)
def test_a_rival_needs_a_large_and_steady_lead(chosen, rival, name):
    assert chosen({STANDARD: [Bill(9)] * 10, RIVAL: rival}) == name


def test_a_short_history_is_no_evidence(chosen):
    assert chosen({STANDARD: [Bill(11)] * 4, RIVAL: [Bill(1)] * 4}, sessions=4) == STANDARD


@pytest.mark.parametrize("only_trimming, name", [(9.9, "trim-cold"), (10.1, "")])
def test_a_setup_that_would_have_lost_money_is_not_recommended(chosen, only_trimming, name):
    losing = [Bill(10.1)] * 10
    assert chosen({STANDARD: losing, RIVAL: losing, "trim-cold": [Bill(only_trimming)] * 10}) == name


@pytest.mark.parametrize("billing", ["api", "plan", None])
def test_every_option_has_a_name_that_can_be_applied(billing):
    for changes in (setups.standard(billing), *setups.rivals(billing, PRESENT), *setups.others(billing, PRESENT)):
        assert setups.parse(changes.name) == changes
