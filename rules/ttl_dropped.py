"""Cache writes moved from the 1h tier to the 5m tier.

Evidence: the change was seen in the last 30 requests. It happens when a plan runs into extra usage.

What to do: keep pauses under five minutes, or set `"promptCacheTtl": "1h"` in Claude Code's settings.

When it is wrong: you chose the shorter TTL.
"""

from advisor import words
from advisor.advice.finding import Case, Finding

_NEWS_FOR = 30  # requests


def check(case: Case) -> Finding | None:
    meter = case.session.meter
    if meter.ttl_dropped_at is None or len(meter.requests) - meter.ttl_dropped_at > _NEWS_FOR:
        return None
    cost = "" if case.cold_extra is None else f" A longer pause now adds {words.usd(case.cold_extra)}."
    message = f'The TTL fell from 1h to 5m, as on plan overage.{cost} "promptCacheTtl": "1h" in settings restores it.'
    return Finding(message, case.cold_extra)
