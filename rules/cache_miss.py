"""The cache was rebuilt inside its TTL for a reason that you can avoid, or is about to be.

Evidence: one of the last five requests wrote again at least 10k tokens that should have been cached, or the model,
effort level or speed has just been changed. A miss with no known remedy is left to `report`.

What to do: change model, effort, speed and MCP servers at the start of a session or right after a reset. Undoing a
change before the next prompt keeps the cache. That is free, so it is recommended ahead of a compaction or a handoff.

When it is wrong: some models keep the cache through an effort change.
"""

from advisor import words
from advisor.rules.contract import Finding, RuleContext
from advisor.session.history_records import Rebuild
from advisor.session.meter.cache_misses import REMEDIES
from advisor.session.meter.meter_reading import SWITCHES

_RECENT_REQUESTS = 5
_LEAST_TOKENS = 10_000
_SAME_REQUEST_SECONDS = 120


def check(context: RuleContext) -> Finding | None:
    return _coming_miss(context) or _recent_miss(context)


def _coming_miss(context: RuleContext) -> Finding | None:
    inputs = context.inputs
    reading = inputs.reading
    extra = context.prices.cold_extra
    if inputs.context < _LEAST_TOKENS or not inputs.is_inside_ttl:
        return None
    cost = f"{words.tokens(inputs.context)} tokens"
    if extra is not None:
        cost += f" (+{words.usd(extra)})"
    if reading.cache_break in SWITCHES:
        message = f"The {reading.cache_break} change rewrites {cost}. Switch back before the next prompt to avoid that."
        return Finding(message, extra, severity="warning", undo=reading.cache_break)
    if reading.effort_changed:
        return Finding(f"The effort change may rewrite {cost} on this model. Switch back to be sure.", extra)
    return None


def _recent_miss(context: RuleContext) -> Finding | None:
    misses = [rebuild for rebuild in context.facts.rebuilds if rebuild.is_miss]
    if not misses:
        return None
    miss = max(misses, key=lambda each: each.index)
    if context.inputs.reading.requests - miss.index > _RECENT_REQUESTS or miss.tokens < _LEAST_TOKENS:
        return None
    cause = _cause(context, miss)
    remedy = REMEDIES.get(cause)
    if remedy is None:
        return None
    extra = miss.extra_usd(context.inputs.tariff)
    cost = "" if extra is None else f" for {words.usd(extra)} extra"
    return Finding(f"A cache miss ({cause}) rewrote {words.tokens(miss.tokens)} tokens{cost}. {remedy}", extra)


def _cause(context: RuleContext, miss: Rebuild) -> str:
    """Why the cache was missed. A cause that Claude Code reports is preferred to the one that we inferred."""
    figures = context.outside.figures
    if figures and abs((figures.miss_at or 0) - (miss.request.start or 0)) < _SAME_REQUEST_SECONDS:
        for reported in figures.miss_causes:
            cause = reported.replace("_", " ")
            if cause in REMEDIES:
                return cause
    return miss.cause
