"""The simulator pings only where the plugin would, within the same caps, and pays for every ping."""

import pytest

from advisor.config import AwayConfig
from advisor.history.replay.trace import Step, Trace
from advisor.history.replay.world import Policy, World
from tests.history.replaying import bill_of, trace_of
from tests.support import START

WORLD = World(model="claude-opus-5-6")


def saving(*traces):
    return bill_of(WORLD, Policy(), traces).cost - bill_of(WORLD, Policy(keeps_warm=True), traces).cost


def returning(**second_step):
    return Trace(150_000, [Step(START, 0, 500), Step(START + 700, 500, 500, **second_step)])


def test_a_pause_with_an_exit_or_an_interruption_cannot_be_pinged(writer):
    writer.turn("Begin.")
    writer.turn("After a finished turn, and then under a tool call.", 1_000)
    writer.row("user", message={"content": "[Request interrupted by user]"})
    writer.turn("After an interruption.")
    writer.append({"type": "cost-state", "sessionId": writer.path.stem})
    writer.turn("After an exit.")
    writer.turn("After a finished turn again.")
    steps = trace_of(writer).steps
    assert [step.can_ping for step in steps[1:]] == [True, True, False, False, True]
    assert [step.after_idle for step in steps[1:3]] == [True, False]


def test_keeping_warm_saves_on_a_return_and_is_charged_for_a_session_that_never_resumes():
    wasted = saving(Trace(150_000, [Step(START, 0, 500)]))
    assert -0.36 < wasted < -0.03
    # The return is spared a rewrite of $0.72, and two pings cost $0.06.
    assert saving(returning(after_idle=True)) == pytest.approx(wasted + 0.72 - 0.06, abs=0.01)


def test_a_pause_that_cannot_be_pinged_goes_cold():
    assert saving(returning(can_ping=False)) < 0 < saving(returning())


def test_pings_stop_at_a_daily_cap_that_all_sessions_share():
    midnight = START - START % 86_400
    abandoned = [Trace(300_000, [Step(midnight + 1_800 * index, 0, 500)]) for index in range(40)]
    assert AwayConfig().daily_cap_usd - 0.2 < -saving(*abandoned) <= AwayConfig().daily_cap_usd
