"""A compaction repays itself within the rest of the session.

Evidence: compacting saves at least `advice.min_saving_usd` and `advice.min_saving_share` of the costs that differ
between the moves, after its summary, rebuild and re-reading, and waiting would not save more. In the requests just
after a compaction, and with no expiry to beat, it must also shed twice what would be read again.

What to do: at the next break, paste the focused `/compact` line.

When it is wrong: the session is nearly over. Say how much work remains, and it is priced again.
"""

from advisor import words
from advisor.advice.finding import Finding, Offer
from advisor.baseline import priors


def check(offer: Offer) -> Finding | None:
    compact, saving = offer.moves["compact"], offer.saving("compact")
    if saving is None or not offer.saves_clearly("compact") or not offer.is_ripe("compact"):
        return None
    if _is_too_soon(offer):
        return None
    if offer.position.reply_chance < 1:
        price = f"{words.usd(compact.usd)} now, {words.usd(compact.usd_cold)} once cold."
    elif compact.break_even:
        price = f"{words.usd(compact.usd)} now, repaid in {words.count(compact.break_even, 'request')}."
    else:
        price = f"{words.usd(compact.usd)} now, against {words.usd(offer.moves['continue'].usd)} to continue."
    return Finding(f"Compacting costs {price} Saves about {words.usd(saving)} if the work goes on.", saving, "compact")


def _is_too_soon(offer: Offer) -> bool:
    """What has come in since the last compaction is mostly what the next would have to read again."""
    position = offer.position
    is_recent = position.snapshot.compactions > 0 and position.snapshot.since_reset < priors.REREAD_REQUESTS
    is_safe = position.cache.is_warm and position.reply_chance == 1
    return is_recent and is_safe and offer.shed("compact") < 2 * offer.moves["compact"].reread
