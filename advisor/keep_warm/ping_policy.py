"""What a keep-warm run calls for next: a ping, a compaction or letting go. It reads and writes no files."""

import math

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.advice.advice import Advice
from advisor.config import AwayConfig
from advisor.keep_warm import budget, ping_costs
from advisor.keep_warm.ping_costs import Cover, PingStakes
from advisor.keep_warm.stored_run import KeepWarmRun, KeepWarmStatus
from advisor.moves.compact import COMPACT
from advisor.usage import ONE_HOUR

LAST_CALL_SECONDS = 3  # a request that starts closer to the expiry than this may miss the cache
_LONGEST_SUMMARY_TOKENS = 20_000  # the room that Claude Code itself keeps for a summary


class KeepWarmChoice(Struct, frozen=True):
    """One answer to "for how long?"."""

    cover: Cover
    until: float
    cap_usd: float


class Quote(Struct, frozen=True):
    """The price of keeping a cache warm until the time that the user gave."""

    until: float
    asked: Cover
    within_cap: Cover  # as much of it as both caps allow
    within_daily_cap: Cover  # as much as there would be with a higher cap for this run
    cap_usd: float
    higher_cap_usd: float  # enough for `within_daily_cap`

    @property
    def choices(self) -> list[KeepWarmChoice]:
        """What the cap allows, and then what a higher cap would, where that is more."""
        choices = []
        if self.within_cap.pings:
            choices.append(self._choice(self.within_cap, self.cap_usd))
        if self.within_daily_cap.pings > self.within_cap.pings:
            choices.append(self._choice(self.within_daily_cap, self.higher_cap_usd))
        return choices

    def _choice(self, cover: Cover, cap_usd: float) -> KeepWarmChoice:
        # The cache must still be warm at the chosen time, so that is a little before the cover's end.
        return KeepWarmChoice(cover, min(self.until, cover.until - 60), cap_usd)


def usual_minutes(advice: Advice) -> tuple[int, ...]:
    """The lengths of time to offer."""
    if advice.inputs.cache.ttl == ONE_HOUR:
        return (90, 120, 240, 480)
    return (15, 30, 60, 120)


def quote(status: KeepWarmStatus, advice: Advice, until: float) -> Quote:
    inputs = advice.inputs
    is_first = is_first_ping(status, advice)
    left_usd = min(status.run.cap_usd - status.spent_usd, status.left_today_usd)
    within_daily_cap = ping_costs.cover(inputs, status.left_today_usd, until, is_first)
    needed_usd = status.spent_usd + within_daily_cap.most_usd + (compaction_usd(status, advice) or 0)
    return Quote(
        until=until,
        asked=ping_costs.cover(inputs, math.inf, until, is_first),
        within_cap=ping_costs.cover(inputs, left_usd, until, is_first),
        within_daily_cap=within_daily_cap,
        cap_usd=status.run.cap_usd,
        higher_cap_usd=math.floor(needed_usd * 100 + 1) / 100,  # up to the next cent
    )


def schedule_next(status: KeepWarmStatus, advice: Advice, config: AwayConfig) -> KeepWarmRun:
    """The run with the time of its next request, or with the reason that it has stopped."""
    run = status.run
    cache = advice.inputs.cache
    stakes = ping_costs.stakes(advice.inputs)
    fault = reason_to_stop(status, advice, config)
    if fault or stakes is None or cache.expires_at is None or cache.ttl is None:
        return stopped(run, fault or "This model has no price, so no cap could be kept.")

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
    ping_usd = stakes.most_usd(is_first_ping(status, advice))
    if ping_usd > status.left_today_usd:
        return budget.over_daily_cap(status.daily_cap_usd)
    if status.spent_usd + ping_usd > run.cap_usd:
        return f"Another ping would pass the cap of {words.usd(run.cap_usd)}."
    if advice.inputs.choices.away_until is not None:
        return f"Pinging until you are back would pass the cap of {words.usd(run.cap_usd)}."
    return "After so long away, another ping is unlikely to pay."
