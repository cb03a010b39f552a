"""The cache is cold, so `/compact` would process the whole history again.

Evidence: the TTL has run out, or the model or effort level has changed.

What to do: compare the prices. A cold compaction can still beat a cold continue, and a handoff written from the
transcript avoids the cold price altogether.

When it is wrong: the cache may outlive its TTL by some seconds, and a keep-alive tool can refresh it unseen.
"""

from advisor import words
from advisor.advice.finding import Finding, Offer


def check(offer: Offer) -> Finding | None:
    compact, carry_on, handoff = (offer.moves[name] for name in ("compact", "continue", "handoff"))
    if not offer.position.cache.lost_history or compact.unavailable:
        return None
    if compact.usd is None or compact.usd_warm is None or carry_on.usd is None:
        return Finding(
            f"The cache is cold: /compact would process all {words.tokens(offer.position.context)} tokens again."
        )
    verdict = "still less than" if compact.usd < carry_on.usd else "against"
    return Finding(
        f"The cache is cold: /compact costs {words.usd(compact.usd)} ({words.usd(compact.usd_warm)} warm), "
        f"{verdict} {words.usd(carry_on.usd)} to continue. A handoff costs {words.usd(handoff.usd)}.",
        compact.usd - compact.usd_warm,
    )
