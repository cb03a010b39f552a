"""This session's pauses would have cost less on the 1h tier.

Evidence: rewrites after pauses of 5 to 60 minutes cost more than the 1h tier's dearer writes would have added, by
$0.20, or by twice `advice.min_saving_usd` if you set that. It shows for ten requests after such a rewrite.

What to do: set `"promptCacheTtl": "1h"` in Claude Code's settings. The change rebuilds the cache once.

When it is wrong: your other sessions pause less. `session-advisor report` compares the tiers over all of them.
"""

from advisor import words
from advisor.rules.contract import LEAST_STAKE_USD, Finding, RuleContext
from advisor.usage import FIVE_MINUTES

_NEWS_FOR = 10  # requests


def check(context: RuleContext) -> Finding | None:
    inputs, facts = context.inputs, context.facts
    is_news = any(not each.is_miss and inputs.reading.requests - each.index <= _NEWS_FOR for each in facts.rebuilds)
    if inputs.tariff is None or inputs.reading.ttl != FIVE_MINUTES or not (is_news and facts.lost_to_short_pauses):
        return None
    rates, kept = inputs.tariff.at(inputs.context), facts.lost_to_short_pauses
    saving = kept * (rates.write_5m - rates.read) - (facts.written_5m - kept) * (rates.write_1h - rates.write_5m)
    if saving < 2 * (context.advice.min_saving_usd or LEAST_STAKE_USD):
        return None
    message = (
        f"A one-hour cache would have saved {words.usd(saving)} on the pauses here. "
        'Set "promptCacheTtl": "1h" in Claude Code\'s settings.'
    )
    return Finding(message, saving)
