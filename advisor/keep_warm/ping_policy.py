"""What a keep-warm run calls for next: a ping, a compaction or letting go. It reads and writes no files."""

import math

from msgspec.structs import replace

from advisor import words
from advisor.advice.advice import Advice
from advisor.config import AwayConfig
from advisor.keep_warm import ping_costs
from advisor.keep_warm.ping_costs import Cover, PingStakes
from advisor.keep_warm.stored_run import KeepWarmRun, KeepWarmStatus
from advisor.moves.compact import COMPACT

NO_PRICE = "This model has no price, so no cap could be kept."
LAST_CALL_SECONDS = 3  # a request that starts closer to the expiry than this may miss the cache
_LONGEST_SUMMARY_TOKENS = 20_000  # the room that Claude Code itself keeps for a summary


def needed_cover(status: KeepWarmStatus, advice: Advice, until: float) -> Cover:
    """The pings that it takes to keep the cache warm until then, whatever the caps."""
    return ping_costs.cover(advice.inputs, math.inf, until, is_first_ping(status, advice))


def cap_passed(status: KeepWarmStatus, usd: float, about_to_be_promised_usd: float = 0) -> str | None:
    """The cap that spending this much more would pass, in words."""
    if usd + about_to_be_promised_usd > status.left_today_usd:
        return f"today's cap of {words.usd(status.daily_cap_usd)}"
    if status.spent_usd + usd > status.run.cap_usd:
        return f"the cap of {words.usd(status.run.cap_usd)}"
    return None


def schedule_next(status: KeepWarmStatus, advice: Advice, config: AwayConfig) -> KeepWarmRun:
    """The run with the time of its next request, or with the reason that it has stopped."""
    run = status.run
    cache = advice.inputs.cache
    stakes = ping_costs.stakes(advice.inputs)
    fault = reason_to_stop(status, advice, config)
    if fault or stakes is None or cache.expires_at is None or cache.ttl is None:
        return stopped(run, fault or NO_PRICE)

    run = replace(run, cold_extra_usd=stakes.cold_extra_usd)
    if run.is_automatic:
        run = replace(run, cap_usd=config.cap_share * stakes.cold_extra_usd)
    status = replace(status, run=run)

    left_usd = min(run.cap_usd - status.spent_usd, status.left_today_usd)
    summary_usd = compaction_usd(status, advice)
    can_compact = summary_usd is not None and summary_usd <= left_usd
    if summary_usd is not None and can_compact and run.until is None:
        left_usd -= summary_usd  # no end was promised, so the pings stop while there is still room for it
    cover = _remaining_cover(status, advice, left_usd)
    if not cover.pings and not can_compact:
        return stopped(run, _why_no_ping(status, advice, stakes, cache.expires_at))

    # Our own record of a ping counts too, so that a transcript which lags behind can never cause a second one.
    last_refresh = max([cache.expires_at - cache.ttl, *(each.at for each in status.pings)])
    return replace(
        run,
        next_at=last_refresh + ping_costs.period(cache.ttl),
        warm_until=cover.until,
        compacts_next=not cover.pings,
    )


def stopped(run: KeepWarmRun, reason: str) -> KeepWarmRun:
    return replace(run, next_at=None, stopped=reason)


def is_first_ping(status: KeepWarmStatus, advice: Advice) -> bool:
    """Whether no ping has been sent since Claude's latest request."""
    last_request = advice.inputs.reading.last_request or 0
    return not any(each.at > last_request for each in status.pings)


def compaction_usd(status: KeepWarmStatus, advice: Advice) -> float | None:
    """The most that a compaction at the run's end can cost. None if it is not allowed, or would not pay."""
    inputs = advice.inputs
    expected_usd = advice.prices.upfront(COMPACT)
    if not status.run.may_compact or inputs.reading.busy or expected_usd is None or inputs.tariff is None:
        return None
    # It pays if it costs less than writing again, after an expiry, what it would remove.
    spared_usd = status.run.cold_extra_usd * advice.prices.shed(COMPACT) / inputs.context
    if expected_usd >= spared_usd:
        return None
    request = advice.prices[COMPACT].requests[0].tokens
    return inputs.tariff.cost(replace(request, output=max(request.output, _LONGEST_SUMMARY_TOKENS)))


def reason_to_stop(status: KeepWarmStatus, advice: Advice, config: AwayConfig) -> str | None:
    """A reason to spend nothing more, not even on a compaction."""
    inputs = advice.inputs
    if status.compaction:
        return "It was compacted while still warm."
    if status.orders:
        last = status.orders[-1]
        # A refusal does no harm if a turn began just then, because its request has renewed the cache.
        if last.refusal and last.at > (inputs.reading.last_request or 0) + LAST_CALL_SECONDS:
            return last.refusal
        if last.fell_short:
            return "A ping read less than was cached."
    expires_at = inputs.cache.expires_at
    if expires_at and inputs.now > expires_at - LAST_CALL_SECONDS and status.run.next_at:
        return "The time for a ping was missed; the machine may have slept."
    if not inputs.cache.is_warm:
        return f"There is no warm cache to keep ({inputs.cache.reason})."
    if any(limit.used_percent >= config.plan_limit_percent for limit in advice.plan_limits.values()):
        return "A limit of your plan is nearly used."
    return ping_costs.why_unavailable(inputs)


def _remaining_cover(status: KeepWarmStatus, advice: Advice, left_usd: float) -> Cover:
    inputs = advice.inputs
    is_first = is_first_ping(status, advice)
    if status.run.until is not None:
        return ping_costs.cover(inputs, left_usd, status.run.until, is_first)
    back_at = inputs.choices.away_until
    cover = ping_costs.cover(inputs, left_usd, back_at, is_first)
    if back_at is not None and cover.until <= back_at:
        return ping_costs.cover(inputs, 0, back_at)  # pings that end before the user is back would all be wasted
    return cover


def _why_no_ping(status: KeepWarmStatus, advice: Advice, stakes: PingStakes, expires_at: float) -> str:
    run = status.run
    if run.until is not None and expires_at > run.until:
        return f"It is warm until {words.clock(expires_at)}, which covers the time that you asked for."
    if cap := cap_passed(status, stakes.most_usd(is_first_ping(status, advice))):
        return f"Another ping would pass {cap}."
    if advice.inputs.choices.away_until is not None:
        return f"Pinging until you are back would pass the cap of {words.usd(run.cap_usd)}."
    return "After so long away, another ping is unlikely to pay."
