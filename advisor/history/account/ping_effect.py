"""What the pings of one pause spared. The account and the line shown at the user's return both go by this."""

from msgspec import Struct

from advisor import words
from advisor.pricing import priors
from advisor.pricing.price_table import PriceTable
from advisor.session.meter.cache_clock import WHOLE_READ
from advisor.session.meter.meter_reading import LearnedSizes
from advisor.usage import Usage


class PingEffect(Struct, frozen=True):
    spared_usd: float | None  # Before the pings' own bill. None if the model has no price.
    note: str


def of_pause(
    before: Usage, after: Usage, seconds: float, ttl: int, learned: LearnedSizes, price_table: PriceTable
) -> PingEffect:
    """`before` and `after` are the bills of the requests around the pause. Only a hit in `after` is a saving."""
    if seconds < ttl:
        return PingEffect(0, "you were back before the cache would have expired")
    if after.tokens.read < WHOLE_READ * before.tokens.cached:
        return PingEffect(0, "the cache was lost all the same")
    tariff = price_table.tariff_for(after)
    if tariff is None:
        return PingEffect(None, "the model has no price")

    # Other sessions keep the system prompt and the tools cached, so those were never at stake.
    safe = learned.cold_read or learned.shared or round(priors.SHARED_SHARE * (learned.startup or priors.STARTUP))
    kept = max(0, after.tokens.read - safe)
    rates = tariff.at(after.tokens.context)
    # The request's own bill shows its tier. A summary request writes for five minutes even in a one-hour session.
    write_rate = rates.write_5m if after.tokens.write_5m else rates.write(ttl)
    return PingEffect(kept * (write_rate - rates.read), f"kept {words.tokens(kept)} tokens cached")
