"""What it costs to keep an idle session's cache warm with pings, and how long a sum of money lasts."""

import math

from msgspec import Struct

from advisor.pricing import priors
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import TokenCounter
from advisor.session.meter.cache_clock import WHOLE_READ
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Tokens

# How long before the expiry a ping is sent. On the 1h tier this is after the client's own idle compaction.
_LEAD_SECONDS = {FIVE_MINUTES: 25, ONE_HOUR: 90}
# Room in a ping's reservation for its own prompt and reply, and for the reminders that the client adds.
_SPARE_INPUT_TOKENS = 500
_SPARE_OUTPUT_TOKENS = 20


class PingStakes(Struct, frozen=True):
    ping_usd: float  # The expected cost of one ping.
    first_usd: float  # The most that the first ping after a reply can cost, if the ping finds the cache.
    later_usd: float  # The most that each later ping can cost, if the ping finds the cache.
    cold_extra_usd: float  # How much more the next request costs if the cache is lost.

    def most_usd(self, is_first: bool) -> float:
        return self.first_usd if is_first else self.later_usd


class Cover(Struct, frozen=True):
    """A series of pings, and how long it keeps the cache."""

    pings: int
    until: float  # The time at which the cache goes cold after the last ping.
    most_usd: float


def period(ttl: int) -> int:
    """How much longer each ping keeps the cache."""
    return ttl - _LEAD_SECONDS[ttl]


def why_unavailable(inputs: PricingInputs) -> str | None:
    reading = inputs.reading
    if not inputs.cache.is_warm or inputs.cache.ttl is None:
        return "There is no warm cache to keep."
    if reading.fast:
        return "In fast mode a ping would go out at standard speed, which has another cache."
    if reading.interrupted:
        return "After an interrupted turn, a ping would refresh only part of the cache."
    if reading.readable is not None or reading.effort_changed:
        return "The model or the effort level has changed."
    if expected_read(inputs) < WHOLE_READ * reading.prefix.cached:
        return "In mid-turn a ping cannot refresh the newest message, and that is a large part of this context."
    return None


def expected_read(inputs: PricingInputs) -> int:
    """What a ping reads from the cache. In mid-turn the client sends the newest message uncached."""
    prefix = inputs.reading.prefix
    if inputs.reading.busy and not inputs.reading.in_flight:
        return prefix.cached - prefix.answered
    return prefix.cached


def pings_to_cover(inputs: PricingInputs) -> int | None:
    """How many pings it takes until the user said that they would be back. None if they did not say."""
    until = inputs.choices.away_until
    cache = inputs.cache
    if until is None or cache.expires_at is None or cache.ttl is None:
        return None
    if until < cache.expires_at:
        return 0
    return math.floor((until - cache.expires_at) / period(cache.ttl)) + 1


def stakes(inputs: PricingInputs) -> PingStakes | None:
    """What pings cost and what they protect. A model with no price gives None."""
    tariff = inputs.tariff
    if tariff is None:
        return None
    warm = TokenCounter(inputs, inputs.estimates.likely, warm=True)
    cold = TokenCounter(inputs, inputs.estimates.likely, warm=False)

    # A ping also writes to the cache whatever follows the cached part, such as Claude's last reply.
    read = expected_read(inputs)
    tail = max(0, inputs.context_by(inputs.estimates.dear) - read)
    rates = tariff.at(inputs.context)
    # Unlike a compaction, a ping writes at the conversation's own tier.
    write_rate = rates.write(inputs.cache.ttl or ONE_HOUR)
    spare_usd = _SPARE_INPUT_TOKENS * write_rate + _SPARE_OUTPUT_TOKENS * rates.output
    first_usd = read * rates.read + tail * write_rate + spare_usd

    # Later pings read what the first ping wrote, except in mid-turn, where that text is sent uncached.
    later_usd = first_usd if inputs.reading.busy else tariff.cost(Tokens(read=read + tail)) + spare_usd

    return PingStakes(
        ping_usd=tariff.cost(warm.ping()),
        first_usd=first_usd,
        later_usd=later_usd,
        cold_extra_usd=tariff.cost(cold.next_request()) - tariff.cost(warm.next_request()),
    )


def cover(inputs: PricingInputs, budget_usd: float, until: float | None, is_first: bool = True) -> Cover:
    """The pings that a budget pays for: up to `until`, or without it for as long as each is a good bet."""
    at_stake = stakes(inputs)
    expiry = inputs.cache.expires_at
    ttl = inputs.cache.ttl
    if at_stake is None or expiry is None or ttl is None:
        return Cover(0, expiry or inputs.now, 0)

    pings = 0
    total_usd = 0.0
    while True:
        is_wanted = _is_a_good_bet(inputs, at_stake, expiry, ttl) if until is None else expiry <= until
        price = at_stake.most_usd(is_first and pings == 0)
        if not is_wanted or price <= 0 or total_usd + price > budget_usd:
            return Cover(pings, expiry, total_usd)
        pings += 1
        total_usd += price
        expiry += period(ttl)


def _is_a_good_bet(inputs: PricingInputs, at_stake: PingStakes, expiry: float, ttl: int) -> bool:
    """The bet is at list prices even on a plan, where in simulation cheaper reads tripled the pings for no gain."""
    idle = expiry - (inputs.reading.last_request or inputs.now)
    return _chance_of_return(idle, period(ttl)) * at_stake.cold_extra_usd >= at_stake.ping_usd


def _chance_of_return(idle: float, within: float) -> float:
    """The chance that the user returns within so many more seconds."""
    share_in_time = 1 - priors.still_idle(idle + within) / priors.still_idle(idle)
    return priors.chance_of_return(idle) * share_in_time
