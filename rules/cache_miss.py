"""The cache was rebuilt inside its TTL, or is about to be.

Evidence: one of the last five requests wrote again at least 10k tokens that should have been cached, or the model or
effort level has just been changed. Compaction, rewinding and cleared tool results are expected rebuilds, and
do not count.

What to do: change model, effort and MCP servers at the start of a session or right after a reset. Undoing a change
before the next prompt keeps the cache.

When it is wrong: some misses are the server's own, and some models keep the cache through an effort change.
"""

from advisor import words
from advisor.advice.finding import Case, Finding
from advisor.session.history import Rebuild

_NEWS_FOR = 5  # requests
_TOKENS = 10_000
_SAME_REQUEST_SECONDS = 120


def check(case: Case) -> Finding | None:
    return _coming(case) or _recent(case)


def _coming(case: Case) -> Finding | None:
    position, snapshot = case.position, case.position.snapshot
    if position.context < _TOKENS or position.now >= (snapshot.touched or 0) + (snapshot.ttl or 0):
        return None
    cost = f"{words.tokens(position.context)} tokens" + (
        "" if case.cold_extra is None else f" (+{words.usd(case.cold_extra)})"
    )
    if snapshot.rupture in ("model", "effort"):
        return Finding(
            f"The {snapshot.rupture} change rewrites {cost}. Change back before the next prompt to avoid that.",
            case.cold_extra,
        )
    model = case.setup.prices.model(snapshot.model)
    if case.session.meter.effort_chosen and not snapshot.rupture and not (model and model.effort_change == "keeps"):
        return Finding(f"The effort change may rewrite {cost}; that is not documented for this model.", case.cold_extra)
    return None


def _recent(case: Case) -> Finding | None:
    meter = case.session.meter
    recent = (each for each in reversed(meter.rebuilds[-_NEWS_FOR:]) if len(meter.requests) - each.index <= _NEWS_FOR)
    miss = next((each for each in recent if each.is_miss and each.tokens >= _TOKENS), None)
    if miss is None:
        return None
    extra = miss.extra_usd(case.setup.prices)
    cost = "" if extra is None else f" for {words.usd(extra)} extra"
    return Finding(
        f"A cache miss rewrote {words.tokens(miss.tokens)} tokens{cost}. Cause: {_cause(case, miss)}.", extra
    )


def _cause(case: Case, miss: Rebuild) -> str:
    figures = case.around.figures
    if (
        figures
        and figures.miss_causes
        and abs((figures.miss_at or 0) - (miss.request.start or 0)) < _SAME_REQUEST_SECONDS
    ):
        return ", ".join(figures.miss_causes).replace("_", " ") + ", says Claude Code"
    return miss.cause
