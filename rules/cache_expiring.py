"""A cache worth saving is about to expire.

Evidence: the last minute of the 5m tier or the last ten of the 1h tier, or an absence that outlasts the cache, with
at least `alerts.min_usd` at stake.

What to do: reply, keep the cache warm with `/btw`, or start a compaction. A compaction only has to start in time.

When it is wrong: you are done with the session, or a request that leaves no row has refreshed the cache. The
status-line bridge sees `/btw`; without it the real expiry may be later.
"""

from advisor import words
from advisor.advice.finding import KEEP_WARM, Case, Finding

_TOKENS_AT_STAKE = 100_000  # where the model has no price
_AGENT_QUIET_SECONDS = 120


def check(case: Case) -> Finding | None:
    position, cache, extra = case.position, case.position.cache, case.cold_extra
    if cache.expires_at is None or not (cache.state == "expiring" or (cache.is_warm and position.reply_chance == 0)):
        return None
    if position.context < _TOKENS_AT_STAKE if extra is None else extra < case.setup.config.alerts.min_usd:
        return None
    loss = f"rewrites {words.tokens(position.context)} tokens" if extra is None else f"adds {words.usd(extra)}"
    message = f"Expiry at {words.clock(cache.expires_at)} {loss}. "
    agent_at = case.session.aside_activity or 0
    if case.session.work.agents_running or position.now - agent_at < _AGENT_QUIET_SECONDS:
        message += "Subagents do not refresh this cache, so its clock is running down. "
    keep = f"keep it warm with /btw ({words.usd(case.moves['continue'].usd_warm)})"
    if position.snapshot.busy or case.moves["compact"].unavailable:
        message += f"Answer any open question, or {keep}."
    elif position.hints.away_until is not None:
        message += f"You will be away then; compacting first costs {words.usd(case.moves['compact'].usd)}."
    else:
        message += f"Reply, {keep}, or compact now ({words.usd(case.moves['compact'].usd)})."
    if due := position.idle_compaction_at:
        message += f" Claude Code may compact by itself at {words.clock(due)}, but does not always."
    return Finding(message, extra, command=KEEP_WARM)
