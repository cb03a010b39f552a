"""Cache writes moved from the 1h tier to the 5m tier.

Evidence: the change was seen in the last 30 requests. It happens when a plan runs into extra usage.

What to do: keep pauses under five minutes, or set `"promptCacheTtl": "1h"` in Claude Code's settings.

When it is wrong: you chose the shorter TTL.
"""

from advisor import words
from advisor.rules.contract import Finding, RuleContext

_RECENT_REQUESTS = 30


def check(context: RuleContext) -> Finding | None:
    dropped_at = context.facts.ttl_dropped_at
    extra = context.prices.cold_extra
    if dropped_at is None or context.inputs.reading.requests - dropped_at > _RECENT_REQUESTS:
        return None
    cost = "" if extra is None else f" A longer pause now adds {words.usd(extra)}."
    message = (
        f"The cache now lasts 5 minutes, not an hour, as when a plan runs into extra usage.{cost} "
        '"promptCacheTtl": "1h" in Claude Code\'s settings restores it.'
    )
    return Finding(message, extra, severity="warning")
