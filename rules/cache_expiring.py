"""A cache worth saving is about to expire.

Evidence: the last minute of the 5m tier or the last ten of the 1h tier, or an absence that outlasts the cache, with
at least `alerts.min_usd` at stake. It is silent while the plugin keeps the cache warm.

What to do: reply, keep the cache warm, or start a compaction. A compaction only has to start in time. Keeping warm
is recommended where a ping is likely to pay, and neither a compaction nor a later trim saves clearly more.

When it is wrong: you are done with the session, or a request that leaves no row has refreshed the cache. The plugin
and our status line see `/btw`; without them the real expiry may be later.
"""

from msgspec.structs import replace

from advisor import words
from advisor.moves.actions import Ping
from advisor.moves.compact import COMPACT
from advisor.moves.keep_warm import KEEP_WARM
from advisor.rules.contract import Finding, RuleContext

NAME = "cache-expiring"
_TOKENS_AT_STAKE = 100_000  # For a model with no price, a cache is worth saving from this size.


def check(context: RuleContext) -> Finding | None:
    inputs = context.inputs
    cache = inputs.cache
    extra = context.prices.cold_extra
    if cache.expires_at is None or not context.is_about_to_expire or context.outside.plugin.kept_warm_until:
        return None
    if extra is None:
        is_worth_saving = inputs.context >= _TOKENS_AT_STAKE
        loss = f"rewrites {words.tokens(inputs.context)} tokens"
    else:
        is_worth_saving = extra >= context.config.alerts.min_usd
        loss = f"adds {words.usd(extra)}"
    if not is_worth_saving:
        return None

    jobs = context.facts.running
    has_agents = any(job.kind in ("subagent", "teammate") and not job.is_idle for job in jobs)
    sentences = [f"At {words.clock(cache.expires_at)} the cache goes cold, which {loss}."]
    if context.facts.awaits_subagent or has_agents:
        sentences.append("Subagents do not refresh this cache.")
    sentences.append(_remedy(context))
    due = inputs.idle_compaction_at
    if due:
        sentences.append(f"Claude Code may compact by itself at {words.clock(due)}, but does not always.")
    finding = Finding(
        " ".join(sentences),
        extra,
        severity="alarm" if cache.state == "expiring" and not context.is_best_trimmed_on_return else "warning",
        command=Ping().text,
        title=f"Cache expires at {words.clock(cache.expires_at)}",
        once_for=f"{context.facts.id}-{cache.expires_at:.0f}",
    )
    if _pings_pay(context) and not context.is_best_trimmed_on_return:
        return replace(finding, about=KEEP_WARM, grounds="deadline")
    return finding


def _pings_pay(context: RuleContext) -> bool:
    if context.outside.client_status == "waiting" or context.outside.client_has_exited:
        return False
    # Without the plugin, a ping is one /btw typed now, which cannot cover an absence.
    if context.occasion == "absence" and not context.prices.materials.has_plugin:
        return False
    return (context.prices.saving(KEEP_WARM) or 0) > 0


def _remedy(context: RuleContext) -> str:
    keep_warm = context.prices[KEEP_WARM]
    compact = context.prices[COMPACT]
    busy = context.inputs.reading.busy
    ways = []
    if context.occasion != "absence":
        ways.append("answer any open question" if busy else "reply")
    if keep_warm.unavailable:
        ways.append("send /btw")
    else:
        ways.append(f"keep it warm ({words.usd(keep_warm.usd)})")
    if not (busy or compact.unavailable):
        ways.append(f"compact now ({words.usd(compact.usd)})")
    return f"To avoid that, {', or '.join(ways)}."
