"""The context is past the auto-compact trigger, and no compaction came.

Evidence: a request was sent above a trigger that a setting, a variable or the model's own window fixes.

What to do: run `/compact` by hand before the window fills.

When it is wrong: the setting changed after Claude Code started, or a launch flag overrides it.
"""

from advisor import words
from advisor.advice.finding import Finding, Offer
from advisor.pricing.limits import OVERSHOOT
from advisor.pricing.position import Position


def is_stuck(position: Position) -> bool:
    trigger = position.limits.compact_at
    return trigger is not None and min(position.snapshot.prefix.cached, position.snapshot.peak) > trigger + OVERSHOOT


def check(offer: Offer) -> Finding | None:
    position = offer.position
    if not is_stuck(position):
        return None
    message = (
        f"The context is past the {words.tokens(position.limits.compact_at)} trigger ({position.limits.source}) "
        "and was not compacted. Run /compact by hand."
    )
    return Finding(message, offer.cost_of_keeping(offer.shed("compact")), "compact", insists=True)
