"""What an absence calls for next: a ping, a compaction or letting go. Pure."""

from msgspec.structs import replace

from advisor import words
from advisor.acting.absence import Absence, Keeping
from advisor.advice.advice import Advice
from advisor.config import AwayConfig
from advisor.moves.compact import COMPACT
from advisor.pricing import away

LAST_CALL_SECONDS = 3  # a request that starts closer to the expiry may miss it


def plan(keeping: Keeping, advice: Advice, config: AwayConfig) -> Absence:
    """The absence with the time of its next request, or with the reason that it has stopped."""
    inputs, absence, stakes = advice.inputs, keeping.absence, away.stakes(advice.inputs)
    expires_at, ttl, fault = inputs.cache.expires_at, inputs.cache.ttl, _fault(keeping, advice, config)
    if fault or stakes is None or expires_at is None or ttl is None:
        return replace(absence, next_at=None, stopped=fault or away.next_ping(inputs, 0).why_not)
    absence = replace(absence, cap_usd=config.cap_share * stakes.cold_extra_usd, cold_extra_usd=stakes.cold_extra_usd)
    ping = away.next_ping(inputs, keeping.spent_usd, absence.cap_usd)
    reason = ping.why_not
    if not reason and keeping.today_usd + stakes.ping_usd > config.daily_cap_usd:
        reason = f"Another ping would pass today's cap of {words.usd(config.daily_cap_usd)}."
    if reason and not (absence.may_compact and _compacting_pays(advice, stakes.cold_extra_usd)):
        return replace(absence, next_at=None, stopped=reason)
    # Our own record of a ping counts too, so that a transcript which lags can never cause a second.
    touched = max([expires_at - ttl, *(each.at for each in keeping.pings)])
    return replace(absence, next_at=touched + away.period(ttl), compacts_next=bool(reason))


def _fault(keeping: Keeping, advice: Advice, config: AwayConfig) -> str | None:
    """A reason to spend nothing more, not even on a compaction."""
    cache, last = advice.inputs.cache, next(reversed(keeping.orders), None)
    if keeping.compaction:
        return "It was compacted while still warm."
    # A turn that began just then has renewed the cache itself.
    if last and last.refusal and last.at > (advice.inputs.reading.last_request or 0) + LAST_CALL_SECONDS:
        return last.refusal
    if last and last.fell_short:
        return "A ping read less than was cached."
    if keeping.absence.next_at and cache.expires_at and advice.inputs.now > cache.expires_at - LAST_CALL_SECONDS:
        return "The time for a ping was missed; the machine may have slept."
    if not cache.is_warm:
        return f"There is no warm cache to keep ({cache.reason})."
    if any(limit.used_percent >= config.plan_limit_percent for limit in advice.plan_limits.values()):
        return "A limit of your plan is nearly used."
    return away.why_unavailable(advice.inputs)


def _compacting_pays(advice: Advice, cold_extra: float) -> bool:
    """The summary must cost less than writing again what it sheds."""
    summary = advice.prices.upfront(COMPACT)
    return summary is not None and summary < cold_extra * advice.prices.shed(COMPACT) / advice.inputs.context
