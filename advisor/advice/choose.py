"""One recommendation from the moves that rules propose."""

import math
from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from advisor import words
from advisor.advice.finding import Finding, Offer
from advisor.pricing.moves import MoveName

DWELL = 4  # requests that a recommendation stands before growth alone may change it


class Recommendation(Struct, frozen=True):
    move: MoveName
    reason: str
    command: str | None = None


def best(offer: Offer, findings: Iterable[Finding]) -> Finding | None:
    """The proposal to follow. None means continue."""
    proposals = [each for each in findings if each.move and not offer.moves[each.move].unavailable]
    hints = offer.position.hints
    stated = {"clear": hints.done, "rewind": hints.wrong_path}

    def rank(finding: Finding) -> tuple[bool, float, bool]:
        move = offer.moves[finding.move or "continue"]
        cost = move.horizon_usd if move.horizon_usd is not None else move.context_after or math.inf
        return not stated.get(move.name, False), cost, not finding.insists

    return min(proposals, key=rank, default=None)


def steady(newest_first: Iterable[Finding | None], compacted: bool = False) -> Finding | None:
    """What stands after a run of choices, one a request, where each change has to stand for a while.

    It is worked out afresh from recent history, so the app and a one-off command agree without sharing state.
    """
    older = iter(newest_first)
    latest = list(islice(older, DWELL + 1))
    if len(latest) > DWELL and len({choice and choice.move for choice in latest}) == 1:
        return latest[0]  # nothing before them can matter, so it need not be worked out
    held: Finding | None = None
    age = -1 if compacted else DWELL  # a compaction changes the advice to continue, and that has to stand too
    for choice in reversed([*latest, *older]):
        age += 1
        if (choice and choice.move) == (held and held.move):
            held = choice
        elif age >= DWELL:
            held, age = choice, 0
    return held


def why_continue(offer: Offer) -> str:
    position, compact = offer.position, offer.moves["compact"]
    if position.snapshot.prefix.context is None:
        return "The context is fresh, so there is nothing to shed."
    if position.tariff is None:
        return "Nothing calls for a reset. This model has no price, so costs were not compared."
    saving = offer.saving("compact")
    if position.cache.lost_history:
        return f"Resuming costs {words.usd(offer.moves['continue'].usd)} once, and no reset that fits saves enough."
    if saving is None:
        return "Nothing calls for a reset."
    if saving > 0 and not offer.is_ripe("compact"):
        more = next((step for step in range(10_000, 500_000, 10_000) if offer.is_ripe("compact", step)), None)
        if more:
            return f"Compacting pays best later, at about {words.tokens(round(position.context + more, -4))}."
    if saving > 0:
        return f"Compacting would save only about {words.usd(saving)}, and loses detail."
    if compact.break_even:
        return f"Compacting would take {words.count(compact.break_even, 'request')} to repay itself."
    return "The context is too small for a reset to pay."
