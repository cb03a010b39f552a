"""What the brake does at a plan limit: it holds subagents until the reset, and asks before a fan-out that will not fit.

A subagent's refused request is simply sent again. Resuming a subagent that has failed would be less sturdy, because
Claude hears of the failure first, and may start the same work a second time.
"""

from advisor import words
from advisor.advice.advice import Advice
from advisor.brake import pauses
from advisor.config import Setup
from advisor.plugin_link.protocol import BrakeCheck, BrakeVerdict
from advisor.pricing.plan_usage import PlanUse
from advisor.session.session import Session
from advisor.usage import Tokens

_LONGEST_UNASKED_SECONDS = 6 * 3_600  # any five-hour limit resets within this
_AFTER_RESET_SECONDS = 20
_SHORTEST_WAIT_SECONDS = 30
_LONGEST_WAIT_SECONDS = 300
_TRIES_ON_EXTRA_USAGE = 2  # there the limit is probably not the cause, so it is not named before these have failed
_NEARLY_FULL_PERCENT = 95  # an estimate of a fan-out is too rough to be trusted with so little room
_FEWEST_IN_A_FAN_OUT = 2
# What a subagent is assumed to use until this session has finished one: 20 requests, which grow to 50k tokens.
_ASSUMED_SUBAGENT = Tokens(read=700_000, write_5m=50_000, output=8_000)


def at_a_refusal(advice: Advice, check: BrakeCheck) -> BrakeVerdict:
    """With no time to wait for, the subagent fails as it would without us. Raises OSError."""
    now = advice.inputs.now
    full = [use for use in advice.plan.limits.values() if use.used_percent >= 100 and use.resets_at]
    if not full:
        return BrakeVerdict()
    limit = max(full, key=lambda use: use.resets_at or 0)
    resets_at = limit.resets_at or now
    retry_at = _next_try(resets_at, check.tries, now)
    if advice.plan.extra_usage and check.tries <= _TRIES_ON_EXTRA_USAGE:
        return BrakeVerdict(retry_at=retry_at)
    reached = f"Your {limit.label} is reached, and {_resets(limit, now)}."
    if resets_at - now <= _LONGEST_UNASKED_SECONDS or check.has_agreed:
        return BrakeVerdict(retry_at=retry_at, news=f"{reached} Subagents wait, and then carry on by themselves.")
    if not check.can_ask:
        return BrakeVerdict()
    pause = pauses.new(
        "limit",
        agent=None,
        title=f"your {limit.label} is reached",
        text=f"{reached} The subagents can wait with their work intact, as long as this session stays open.",
        options={"go on": "Wait for the reset", "stop": "Stop them"},
        for_claude=f"The user stopped the subagents at the plan's {limit.label}. Their work is unfinished.",
    )
    return BrakeVerdict(pause=pause)


def before_a_fan_out(session: Session, advice: Advice, check: BrakeCheck, setup: Setup) -> BrakeVerdict:
    """Raises OSError."""
    if check.agents < _FEWEST_IN_A_FAN_OUT or not check.can_ask or advice.plan.extra_usage:
        return BrakeVerdict()
    each_usd, basis = _subagent_usd(session, advice, setup)
    for limit in advice.plan.limits.values():
        if limit.percent_per_usd and each_usd:
            needed_percent = check.agents * each_usd * limit.percent_per_usd
            will_fit = limit.used_percent + needed_percent <= 100 and limit.used_percent < _NEARLY_FULL_PERCENT
            needs = f"They may need about {needed_percent:.0f}%, {basis}."
        else:
            will_fit = limit.used_percent < setup.config.away.plan_limit_percent
            needs = "How much they need is not known yet."
        if not will_fit:
            return _ask_about_fan_out(limit, check.agents, needs, advice.inputs.now)
    return BrakeVerdict()


def _next_try(resets_at: float, tries: int, now: float) -> float:
    """A refusal is free, and we cannot see its cause. So the request is also tried before the reset, ever less often.

    That gets it through after a login, on extra usage, or if an overload was at fault.
    """
    next_try = now + min(tries * _SHORTEST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS)
    # The client forgets a limit at its reset, so a refusal just then would look like any other failure.
    if next_try > resets_at - _SHORTEST_WAIT_SECONDS:
        return max(now, resets_at) + _AFTER_RESET_SECONDS
    return next_try


def _ask_about_fan_out(limit: PlanUse, agents: int, needs: str, now: float) -> BrakeVerdict:
    left = f"{max(0, 100 - limit.used_percent):.0f}%"
    pause = pauses.new(
        "fan-out",
        agent=None,
        title=f"{agents} subagents may not fit in your {limit.label}",
        text=f"{agents} subagents would be at work, and {left} of your {limit.label} is left. "
        f"{needs} It {_resets(limit, now)}.",
        options={"go on": "Start, and wait for the reset if need be", "stop": "Do not start them"},
        for_claude=f"The user chose not to start more subagents, because only {left} of their {limit.label} is left.",
    )
    return BrakeVerdict(pause=pause)


def _subagent_usd(session: Session, advice: Advice, setup: Setup) -> tuple[float | None, str]:
    finished = [agent for agent in session.agents.values() if agent.has_stopped]
    charges = [agent.ledger.charges.get(response) for agent in finished for response in agent.responses]
    spent_usd = sum(charge.priced_usd(setup.price_table) for charge in charges if charge)
    if spent_usd:
        return spent_usd / len(finished), "going by this session's earlier ones"
    tariff = advice.inputs.tariff
    return (tariff.cost(_ASSUMED_SUBAGENT) if tariff else None), "assuming 20 requests each"


def _resets(limit: PlanUse, now: float) -> str:
    if limit.resets_at is None:
        return "resets at a time that is not known"
    if limit.resets_at - now > _LONGEST_UNASKED_SECONDS:
        return f"resets in {words.span(limit.resets_at - now)}"
    return f"resets at {words.clock(limit.resets_at)}"
