"""Adds up what each cause of a lost prompt cache cost, and says what the cause means and how to avoid it."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from advisor.history.report.restarts_and_compactions import Restart
from advisor.session.history_records import EXPIRED
from advisor.session.meter import cache_misses
from advisor.usage import sum_if_known

_UNEXPLAINED = "unexplained"
_MEANINGS = {
    EXPIRED: "A pause outlasted the cache",
    cache_misses.MODEL: "The model was changed",
    cache_misses.EFFORT: "The effort level was changed",
    cache_misses.THINKING: "Thinking was turned on or off",
    cache_misses.FAST: "Fast mode was switched",
    cache_misses.UPGRADE: "Claude Code was upgraded",
    cache_misses.RESUME: "The session was closed and resumed",
    cache_misses.RESULTS_CLEARED: "Claude Code cleared old tool results",
    cache_misses.TIER: "The cache lifetime changed",
    "tools changed": "The set of tools changed",
    "system prompt changed": "The system prompt changed",
    "earlier messages changed": "Earlier messages were altered",
    _UNEXPLAINED: "No cause was recorded",
}
# The report adds remedies that are useful over many sessions, but not as a finding in one live session.
_REMEDIES = cache_misses.REMEDIES | {
    EXPIRED: "Keep the cache warm through a break, or trim when you return. With no plugin, /compact first.",
    cache_misses.RESULTS_CLEARED: "Claude Code does this by itself. A smaller context makes each one cheaper.",
    "earlier messages changed": "Check any proxy or plugin that rewrites requests, and keep Claude Code up to date.",
    _UNEXPLAINED: "These may be out of your hands. A smaller context makes each one cheaper.",
}


class Cause(Struct, frozen=True):
    cause: str
    count: int
    extra_usd: float | None
    remedy: str


def meaning(cause: str) -> str:
    return _MEANINGS.get(cause, cause.capitalize())


def dearest_first(restarts: Sequence[Restart]) -> list[Cause]:
    costs_by_cause: dict[str, list[float | None]] = defaultdict(list)
    for restart in restarts:
        costs_by_cause[restart.cause].append(restart.extra_usd)
    causes = []
    for cause, costs in costs_by_cause.items():
        remedy = _REMEDIES.get(cause, _REMEDIES[_UNEXPLAINED])
        causes.append(Cause(cause, count=len(costs), extra_usd=sum_if_known(costs), remedy=remedy))
    return sorted(causes, key=lambda each: -(each.extra_usd or 0))
