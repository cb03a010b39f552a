"""Tells the plugin what to count, and decides what happens when a count is reached."""

from advisor.advice.advice import Advice
from advisor.brake import loops, plan_limits, turn_budget
from advisor.config import Config, Setup
from advisor.plugin_link.protocol import BrakeCheck, BrakeSchedule, BrakeVerdict
from advisor.session.session import Session

# A cycle becomes a loop in its fourth round, and the newest result may not be on disk yet.
_FIRST_CHECK_AT_REPEATS = 6
_REPEATS_BETWEEN_CHECKS = 3


def schedule(config: Config) -> BrakeSchedule | None:
    if not config.brake.is_on:
        return None
    return BrakeSchedule(
        turn_usd=turn_budget.in_client_dollars(config),
        first_check_at_repeats=_FIRST_CHECK_AT_REPEATS if config.brake.loops else None,
        repeats_between_checks=_REPEATS_BETWEEN_CHECKS,
        minds_limits=config.brake.limits,
    )


def verdict(session: Session, advice: Advice, check: BrakeCheck, setup: Setup) -> BrakeVerdict:
    """The config is tested again, because the plugin's schedule may be older. Raises OSError."""
    config = setup.config
    match check.cause:
        case "loop" if config.brake.loops:
            return loops.verdict(advice, check)
        case "budget" if config.brake.turn_usd:
            return turn_budget.verdict(advice, check, config)
        case "limit" if config.brake.limits:
            return plan_limits.at_a_refusal(advice, check)
        case "fan-out" if config.brake.limits:
            return plan_limits.before_a_fan_out(session, advice, check, setup)
    return BrakeVerdict()
