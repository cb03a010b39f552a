"""This session's pauses would have cost less on the 1h tier.

Evidence: rewrites after pauses of 5 to 60 minutes cost more than the 1h tier's dearer writes would have added, by
$0.20, or by twice `advice.min_saving_usd` if you set that. It shows for ten requests after such a rewrite.

What to do: set `"promptCacheTtl": "1h"` in Claude Code's settings. The change rebuilds the cache once.

When it is wrong: your other sessions pause less. `session-advisor tune` compares the tiers over all of them.
"""

from advisor import words
from advisor.rules.contract import LEAST_STAKE_USD, Finding, RuleContext
from advisor.usage import FIVE_MINUTES

_RECENT_REQUESTS = 10


def check(context: RuleContext) -> Finding | None:
    inputs = context.inputs
    facts = context.facts
    rewritten = facts.lost_to_short_pauses
    if inputs.tariff is None or inputs.reading.ttl != FIVE_MINUTES or not rewritten:
        return None
    if context.config.away.automatic:
        return None  # Pings bridge these pauses for less than the 1h tier's dearer writes would cost.
    expiries = [rebuild for rebuild in facts.rebuilds if not rebuild.is_miss]
    if not any(inputs.reading.requests - expiry.index <= _RECENT_REQUESTS for expiry in expiries):
        return None

    rates = inputs.tariff.at(inputs.context)
    saved_on_rewrites = rewritten * (rates.write_5m - rates.read)
    added_to_other_writes = (facts.written_5m - rewritten) * (rates.write_1h - rates.write_5m)
    saving = saved_on_rewrites - added_to_other_writes
    if saving < 2 * (context.advice.min_saving_usd or LEAST_STAKE_USD):
        return None
    message = (
        f"A one-hour cache would have saved {words.usd(saving)} on the pauses here. "
        'Set "promptCacheTtl": "1h" in Claude Code\'s settings.'
    )
    return Finding(message, saving)
