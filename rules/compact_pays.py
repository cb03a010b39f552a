"""A compaction repays itself within the rest of the session.

Evidence: after its summary, its new cache and the re-reading, it saves `advice.min_saving_usd` and
`advice.min_saving_share` of the costs that differ between the moves, and waiting would not save more. Soon after a
compaction it must also remove twice what would be read again. With the plugin, it gives way at an expiry to keeping
warm, or to a trim on your return.

What to do: compact at this break. If you type on twice, or say "not now", the advice steps back.

When it is wrong: the session is nearly over. Say how much work remains, and it is priced again.
"""

from advisor import words
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.trim import TRIM
from advisor.pricing import priors
from advisor.rules.contract import Finding, RuleContext
from advisor.trim import when_to_trim


def check(context: RuleContext) -> Finding | None:
    prices = context.prices
    if not context.is_worth_a_reset(COMPACT) or _is_too_soon(context) or _can_wait_for_the_user(context):
        return None
    compact = prices[COMPACT]
    saving = prices.saving(COMPACT)
    break_even = prices.break_even(COMPACT)
    if saving is None:
        message = f"Compacting takes {words.tokens(prices.shed(COMPACT))} off every request."
    elif context.inputs.reply_chance < 1:
        message = f"Compacting costs {words.usd(compact.usd)} now, and {words.usd(compact.usd_cold)} once cold."
    elif break_even:
        message = f"Compacting costs {words.usd(compact.usd)}, repaid in {words.count(break_even, 'request')}."
    else:
        message = f"Compacting costs {words.usd(compact.usd)}, against {words.usd(prices[CONTINUE].usd)} to continue."
    return Finding(message, saving, about=COMPACT, grounds="saving")


def _can_wait_for_the_user(context: RuleContext) -> bool:
    """With the plugin, an expiry need not force a summary on a user who may be back soon, or never."""
    prices = context.prices
    if not prices.materials.has_plugin or context.occasion not in ("expiry", "absence"):
        return False
    if context.occasion == "expiry" and (prices.saving(KEEP_WARM) or 0) > 0:
        return True
    return when_to_trim.makes_room(prices) and prices.saves_about_as_much(TRIM, COMPACT)


def _is_too_soon(context: RuleContext) -> bool:
    """Soon after a compaction, most of the new context is text that Claude would have to read again after another."""
    reading = context.inputs.reading
    prices = context.prices
    is_recent = reading.compactions > 0 and reading.since_reset < priors.REREAD_REQUESTS
    return is_recent and not context.occasion and prices.shed(COMPACT) < 2 * prices[COMPACT].reread
