"""This session's pauses would have cost less on the 1h tier.

Evidence: rewrites after pauses of 5 to 60 minutes cost more than the 1h tier's dearer writes would have added, by at
least twice `advice.min_saving_usd`.

What to do: set `"promptCacheTtl": "1h"` in Claude Code's settings. The change rebuilds the cache once.

When it is wrong: your other sessions pause less. `session-advisor report` compares the tiers over all of them.
"""

from advisor import words
from advisor.advice.finding import Case, Finding
from advisor.usage import FIVE_MINUTES


def check(case: Case) -> Finding | None:
    meter, tariff = case.session.meter, case.position.tariff
    if tariff is None or meter.ttl != FIVE_MINUTES or case.session.partial:
        return None
    rates, kept = tariff.at(case.position.context), meter.lost_to_short_pauses
    saving = kept * (rates.write_5m - rates.read) - (meter.written_5m - kept) * (rates.write_1h - rates.write_5m)
    if not kept or saving < 2 * case.config.min_saving_usd:
        return None
    message = (
        f'The 1h TTL would have saved {words.usd(saving)} on the pauses here. Set "promptCacheTtl": "1h" in settings.'
    )
    return Finding(message, saving)
