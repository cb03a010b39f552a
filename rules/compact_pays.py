"""A compaction repays itself within the rest of the session.

Evidence: after its summary, its new cache and the re-reading, it saves `advice.min_saving_usd` and
`advice.min_saving_share` of the costs that differ between the moves, and waiting would not save more. On a warm cache
with no occasion, it is proposed only without the plugin, and only if 20 requests repay it. Soon after a compaction it
must also remove twice what would be read again. With the plugin, it gives way at an expiry to keeping warm, or to a
trim on your return.

What to do: compact at this break. If you type on twice, or say "not now", it stops interrupting you.

When it is wrong: the session is nearly over, or the next prompt is about something that the summary leaves out.
"""

from advisor import words
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.trim import TRIM
from advisor.pricing import priors
from advisor.rules.contract import Finding, RuleContext

_MOST_REQUESTS_TO_REPAY = 20


def check(context: RuleContext) -> Finding | None:
    prices = context.prices
    if not context.is_worth_a_reset(COMPACT) or _is_too_soon(context) or _can_wait_for_the_user(context):
        return None
    if context.occasion is None and not _is_worth_forgetting_unprompted(context):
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


def _is_worth_forgetting_unprompted(context: RuleContext) -> bool:
    """In the middle of warm work, a summary often drops what the next prompt needs, and often is never repaid."""
    prices = context.prices
    if prices.materials.has_plugin:
        return False  # A trim gets most of the saving, now or at the next cold prompt, and keeps what was said.
    if prices[COMPACT].usd is None:
        return True
    requests_to_repay = prices.break_even(COMPACT)
    return requests_to_repay is not None and requests_to_repay <= _MOST_REQUESTS_TO_REPAY


def _can_wait_for_the_user(context: RuleContext) -> bool:
    """With the plugin, an expiry need not force a summary on a user who may be back soon, or never."""
    prices = context.prices
    if not prices.materials.has_plugin or not context.is_about_to_expire:
        return False
    if context.occasion == "expiry" and (prices.saving(KEEP_WARM) or 0) > 0:
        return True
    return context.can_lead_with_a_trim and prices.saves_about_as_much(TRIM, COMPACT)


def _is_too_soon(context: RuleContext) -> bool:
    """Soon after a compaction, most of the new context is text that Claude would have to read again after another."""
    reading = context.inputs.reading
    prices = context.prices
    is_recent = reading.compactions > 0 and reading.since_reset < priors.REREAD_REQUESTS
    return is_recent and not context.occasion and prices.shed(COMPACT) < 2 * prices[COMPACT].reread
