"""A fresh session with a brief beats both continuing and compacting.

Evidence: at least `advice.handoff_min_tokens` of context; an occasion (a cold cache, a plan just approved, or two
compactions already); and a saving of `advice.handoff_margin_usd` over compacting.

What to do: read the brief, arm it, and `/clear`. It is written from the transcript, so it costs no tokens.

When it is wrong: the next steps depend on reasoning that the brief leaves out. A compaction keeps more of that.
"""

from advisor import words
from advisor.advice.finding import Finding, Offer

_REPEATED = 2


def check(offer: Offer) -> Finding | None:
    position, snapshot = offer.position, offer.position.snapshot
    if position.cache.lost_history:
        occasion = "The cache is cold"
    elif snapshot.progress.planned:
        occasion = "The plan is approved"
    elif snapshot.compactions >= _REPEATED:
        occasion = f"Compacted {snapshot.compactions} times already"
    else:
        return None
    if position.context < offer.config.handoff_min_tokens or not (
        offer.saves_clearly("handoff") and offer.is_ripe("handoff")
    ):
        return None
    compact, margin = offer.moves["compact"], offer.saving("handoff", over="compact")
    if margin is not None and margin < offer.config.handoff_margin_usd:
        return None
    rival = compact if margin is not None else offer.moves["continue"]
    message = (
        f"{occasion}. Starting afresh from a brief costs {words.usd(offer.moves['handoff'].usd)}, "
        f"against {words.usd(rival.usd)} to {rival.name}."
    )
    return Finding(message, offer.saving("handoff"), "handoff")
