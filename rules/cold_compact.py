"""The cache is cold, so `/compact` would process the whole history again.

Evidence: the TTL has run out, or the model or effort level has changed.

What to do: compare the prices. A cold compaction can still beat a cold continue, and a handoff written from the
transcript avoids the cold price altogether.

When it is wrong: the cache may outlive its TTL by some seconds, and a keep-alive tool can refresh it unseen.
"""

from advisor import words
from advisor.moves.compact import COMPACT
from advisor.rules.contract import LEAST_STAKE_TOKENS, Finding, RuleContext


def check(context: RuleContext) -> Finding | None:
    inputs = context.inputs
    if not inputs.cache.lost_history:
        return None
    compact = context.prices[COMPACT]
    if compact.unavailable:
        return None
    if compact.usd is None or compact.usd_warm is None:
        if inputs.context < LEAST_STAKE_TOKENS:
            return None
        message = f"The cache is cold: /compact would process all {words.tokens(inputs.context)} tokens again."
        return Finding(message, severity="warning")
    message = f"The cache is cold, so /compact costs {words.usd(compact.usd)} instead of {words.usd(compact.usd_warm)}."
    return Finding(message, compact.usd - compact.usd_warm, severity="warning", restates_prices=True)
