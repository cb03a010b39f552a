"""Whether to ping an idle session's cache once more. It spends nothing itself."""

import math

from msgspec import Struct

from advisor import words
from advisor.baseline import priors
from advisor.config import AwayConfig
from advisor.pricing.bills import Biller
from advisor.pricing.inputs import PricingInputs
from advisor.usage import FIVE_MINUTES, ONE_HOUR

# On the 1h tier this is after the client's own idle compaction, which would have made the ping pointless.
_LEAD_SECONDS = {FIVE_MINUTES: 25, ONE_HOUR: 90}


class PingStakes(Struct, frozen=True):
    ping_usd: float
    cold_extra_usd: float


class NextPing(Struct, frozen=True):
    """Either a time, or why there is none."""

    at: float | None = None
    why_not: str | None = None


def period(ttl: int) -> int:
    """How much longer each ping keeps the cache."""
    return ttl - _LEAD_SECONDS[ttl]


def why_unavailable(inputs: PricingInputs) -> str | None:
    reading, cache = inputs.reading, inputs.cache
    if not cache.is_warm or cache.ttl is None:
        return "There is no warm cache to keep."
    if reading.interrupted:
        return "After an interrupted turn, a ping would refresh only part of the cache."
    if reading.readable is not None or reading.effort_changed:
        return "The model or the effort level has changed."
    return None


def pings_to_cover(inputs: PricingInputs) -> int | None:
    """The stated absence. None where none was stated."""
    until, cache = inputs.hints.away_until, inputs.cache
    if until is None or cache.expires_at is None or cache.ttl is None:
        return None
    return 0 if until < cache.expires_at else math.floor((until - cache.expires_at) / period(cache.ttl)) + 1


def stakes(inputs: PricingInputs) -> PingStakes | None:
    """None where the model has no price."""
    if inputs.tariff is None:
        return None
    warm, cold = (Biller(inputs, inputs.estimates.likely, warm) for warm in (True, False))
    cost = inputs.tariff.cost
    return PingStakes(cost(warm.ping()), cost(cold.next_request()) - cost(warm.next_request()))


def next_ping(inputs: PricingInputs, spent_usd: float, cap_usd: float | None = None) -> NextPing:
    """`spent_usd` is for this absence so far."""
    at_stake, cache = stakes(inputs), inputs.cache
    if (reason := why_unavailable(inputs)) or cache.expires_at is None or cache.ttl is None:
        return NextPing(why_not=reason)
    if at_stake is None:
        return NextPing(why_not="This model has no price, so no cap could be kept.")
    cap = AwayConfig().cap_share * at_stake.cold_extra_usd if cap_usd is None else cap_usd
    needed = pings_to_cover(inputs)
    if spent_usd + at_stake.ping_usd * (needed or 1) > cap:
        what = "Pinging until you are back" if needed and needed > 1 else "Another ping"
        return NextPing(why_not=f"{what} would pass the cap of {words.usd(cap)}.")
    if needed is None and not _is_a_good_bet(inputs, at_stake, cache.expires_at, cache.ttl):
        return NextPing(why_not="After so long away, another ping is unlikely to pay.")
    return NextPing(at=cache.expires_at - _LEAD_SECONDS[cache.ttl])


def warm_until(inputs: PricingInputs, budget_usd: float) -> float | None:
    """When the cache would go cold after all, if nobody came back. None if not even one ping would be made."""
    at_stake, first_expiry, ttl = stakes(inputs), inputs.cache.expires_at, inputs.cache.ttl
    if at_stake is None or first_expiry is None or ttl is None:
        return None
    expiry, stated_return = first_expiry, inputs.hints.away_until or 0
    while 0 < at_stake.ping_usd <= budget_usd and (
        expiry <= stated_return or _is_a_good_bet(inputs, at_stake, expiry, ttl)
    ):
        expiry, budget_usd = expiry + period(ttl), budget_usd - at_stake.ping_usd
    return expiry if expiry > first_expiry else None


def _is_a_good_bet(inputs: PricingInputs, at_stake: PingStakes, expiry: float, ttl: int) -> bool:
    idle = expiry - (inputs.reading.last_request or inputs.now)
    return _chance_of_return(idle, period(ttl)) * at_stake.cold_extra_usd >= at_stake.ping_usd


def _chance_of_return(idle: float, within: float) -> float:
    """The longer a pause has lasted, the likelier it is that the session was abandoned."""
    resumed = 1 - priors.NEVER_RESUMED
    returning = resumed * (priors.still_idle(idle) - priors.still_idle(idle + within))
    return returning / (priors.NEVER_RESUMED + resumed * priors.still_idle(idle))
