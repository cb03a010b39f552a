"""The cache was rebuilt inside its TTL for a reason that you can avoid, or is about to be.

Evidence: one of the last five requests wrote again at least 10k tokens that should have been cached, or the model,
effort level or speed has just been changed. A miss with no known remedy is left to `report`.

What to do: change model, effort, speed and MCP servers at the start of a session or right after a reset. Undoing a
change before the next prompt keeps the cache. That is free, so it is recommended ahead of a compaction or a handoff.

When it is wrong: some models keep the cache through an effort change.
"""

from advisor import words
from advisor.rules.contract import Finding, RuleContext
from advisor.session.cache_misses import REMEDIES
from advisor.session.meter_reading import SWITCHES
from advisor.session.records import Rebuild

_NEWS_FOR = 5  # requests
_TOKENS = 10_000
_SAME_REQUEST_SECONDS = 120


def check(context: RuleContext) -> Finding | None:
    return _coming(context) or _recent(context)


def _coming(context: RuleContext) -> Finding | None:
    inputs, reading, extra = context.inputs, context.inputs.reading, context.prices.cold_extra
    if inputs.context < _TOKENS or not inputs.is_inside_ttl:
        return None
    cost = f"{words.tokens(inputs.context)} tokens" + ("" if extra is None else f" (+{words.usd(extra)})")
    if reading.cache_break in SWITCHES:
        message = f"The {reading.cache_break} change rewrites {cost}. Switch back before the next prompt to avoid that."
        return Finding(message, extra, "warning", undo=reading.cache_break)
    if reading.effort_changed:
        return Finding(f"The effort change may rewrite {cost} on this model. Switch back to be sure.", extra)
    return None


def _recent(context: RuleContext) -> Finding | None:
    recent = (each for each in context.facts.rebuilds if context.inputs.reading.requests - each.index <= _NEWS_FOR)
    miss = max((each for each in recent if each.is_miss), key=lambda each: each.index, default=None)
    if miss is None or miss.tokens < _TOKENS or (remedy := REMEDIES.get(cause := _cause(context, miss))) is None:
        return None
    extra = miss.extra_usd(context.inputs.tariff)
    cost = "" if extra is None else f" for {words.usd(extra)} extra"
    return Finding(f"A cache miss ({cause}) rewrote {words.tokens(miss.tokens)} tokens{cost}. {remedy}", extra)


def _cause(context: RuleContext, miss: Rebuild) -> str:
    """Claude Code's own word comes first."""
    figures = context.outside.figures
    if figures and abs((figures.miss_at or 0) - (miss.request.start or 0)) < _SAME_REQUEST_SECONDS:
        return next(
            (cause for each in figures.miss_causes if (cause := each.replace("_", " ")) in REMEDIES), miss.cause
        )
    return miss.cause
