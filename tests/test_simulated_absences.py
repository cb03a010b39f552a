"""The savings simulation pings only where the plugin would."""

from advisor.config import AwayConfig
from scripts.savings import rivals, trace
from scripts.savings.advised import AdvisedUser, Habits
from scripts.savings.trace import Step, Trace
from scripts.savings.world import WORLDS, World
from tests.support import START

KEEPS_WARM = Habits(follows_advice=False, keeps_warm=True)


def test_only_a_pause_after_a_finished_turn_in_a_running_client_can_be_pinged(writer):
    writer.turn("Begin.")
    writer.turn("After a finished turn, and then under a tool call.", 1_000)
    writer.row("user", message={"content": "[Request interrupted by user]"})
    writer.turn("After an interruption.")
    writer.append({"type": "cost-state", "sessionId": writer.path.stem})
    writer.turn("After an exit.")
    writer.turn("After a finished turn again.")
    steps = trace.load(writer.path, set()).steps
    assert [step.can_ping for step in steps[1:]] == [True, False, False, False, True]


def test_a_pause_that_cannot_be_pinged_goes_cold():
    def bill(can_ping):
        steps = [Step(START, 0, 500, True), Step(START + 700, 0, 500, True, can_ping)]
        return AdvisedUser(WORLDS[2], Trace("shop", (2, 1, 358), 150_000, steps), KEEPS_WARM).outcome().usd

    assert bill(False) > bill(True) + 0.5


def test_pings_stop_at_the_daily_cap():
    world, midnight = World("claude-opus-4-6", 300), START - START % 86_400
    too_long_to_bridge = [Step(midnight + 3_600 * hour, 0, 500, True) for hour in range(20)]
    day = Trace("shop", (2, 1, 358), 300_000, too_long_to_bridge)
    wasted = AdvisedUser(world, day, KEEPS_WARM).outcome().usd - rivals.follow(rivals.never, world, day)
    assert AwayConfig().daily_cap_usd - 0.2 < wasted <= AwayConfig().daily_cap_usd
