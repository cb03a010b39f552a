"""The order for one ping, and the checks that come before it."""

import time

from msgspec.structs import replace

from advisor import words
from advisor.advice.advice import Advice
from advisor.claude.plugin_heartbeat import Heartbeat
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.keep_warm import budget, ping_costs, ping_policy
from advisor.moves.actions import Ping
from advisor.plugin_link import mailbox, orders, outcomes
from advisor.plugin_link.outcomes import Outcome
from advisor.plugin_link.protocol import Order

_SINGLE_PING_SECONDS = 60  # how long `do warm` keeps trying
_DESKTOP_IDLE_SECONDS = 15 * 60


def require_pingable(advice: Advice, setup: Setup, now: float, until: float | None = None) -> Heartbeat:
    """Raises AdvisorError unless pings from now until then would refresh this session's cache."""
    beat = orders.require_plugin(advice, now)
    if setup.away_problem:
        raise AdvisorError(f"No ping is sent while the caps are in doubt. {setup.away_problem}")
    if reason := ping_costs.why_unavailable(advice.inputs):
        raise AdvisorError(reason)
    if until and advice.inputs.reading.in_desktop_app and until > _stopped_by_desktop_at(advice):
        raise AdvisorError("The desktop app stops an idle session after 15 minutes, which ends its pings.")
    if beat.ping_obstacle:
        raise AdvisorError(outcomes.REFUSALS[beat.ping_obstacle])
    return beat


def order_for(advice: Advice, prompt: str | None, send_by: float, is_first: bool) -> Order:
    """The order must not be given before `budget.reserve` has accepted it."""
    stakes = ping_costs.stakes(advice.inputs)
    if stakes is None:
        raise AdvisorError(ping_policy.NO_PRICE)
    order = orders.new(advice, Ping(send_by), prompt, deadline=send_by)
    record = replace(
        order.record,
        cached=ping_costs.expected_read(advice.inputs),
        estimate_usd=stakes.ping_usd,
        reserved_usd=stakes.most_usd(is_first),
    )
    return replace(order, record=record)


def send_one(advice: Advice, setup: Setup) -> Outcome:
    """Pings now, under the daily cap, and waits for the bill. Raises AdvisorError with the reason, or OSError."""
    inputs = advice.inputs
    beat = require_pingable(advice, setup, inputs.now)
    if inputs.idle_compaction_at:
        due = words.clock(inputs.idle_compaction_at)
        raise AdvisorError(f"A ping now would be wasted: Claude Code may compact by itself at {due}.")

    last_call = (inputs.cache.expires_at or 0) - ping_policy.LAST_CALL_SECONDS
    order = order_for(advice, beat.prompt, min(last_call, inputs.now + _SINGLE_PING_SECONDS), is_first=True)
    with budget.locked():
        budget.reserve(order, setup, time.time())
    try:
        outcome = orders.carry_out(replace(order, deadline=time.time() + mailbox.TAKE_SECONDS), setup)
    except mailbox.NotDone:
        budget.release(order)
        raise
    if outcome.fell_short:
        raise AdvisorError(outcome.text)
    return outcome


def _stopped_by_desktop_at(advice: Advice) -> float:
    return (advice.inputs.reading.last_request or advice.inputs.now) + _DESKTOP_IDLE_SECONDS
