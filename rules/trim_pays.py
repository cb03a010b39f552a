"""A trim repays itself within the rest of the session.

Evidence: the plugin is connected, and after its new cache and what Claude reads again, a trim saves
`advice.min_saving_usd` and `advice.min_saving_share` of the costs that differ between the moves. It must also remove
20k, and leave room below the auto-compact trigger. On a cold cache it costs less than continuing.
At an expiry it is proposed for your return, with no alarm, if that clearly beats keeping the cache warm.

What to do: trim. It takes seconds, keeps everything that was said, and can be undone.

When it is wrong: the next step needs much of the old tool output, which Claude must then read again.
"""

from advisor import words
from advisor.moves.carry_on import CONTINUE
from advisor.moves.trim import TRIM
from advisor.rules.contract import Finding, RuleContext


def check(context: RuleContext) -> Finding | None:
    prices = context.prices
    cost = words.usd(prices[TRIM].usd)
    if context.is_best_trimmed_on_return:
        cold_cost = words.usd(prices[TRIM].usd_cold)
        message = f"No need to keep the cache. Once it has gone, a trim and your next prompt cost {cold_cost}."
        return Finding(message, prices.saving(TRIM), about=TRIM, grounds="saving")
    if context.is_about_to_expire or not context.can_lead_with_a_trim or not context.is_worth_a_reset(TRIM):
        return None

    break_even = prices.break_even(TRIM)
    if prices[TRIM].usd is None:
        message = f"Trimming takes {words.tokens(prices.shed(TRIM))} off every request."
    elif break_even:
        message = f"A trim and your next prompt cost {cost}, repaid in {words.count(break_even, 'request')}."
    else:
        message = f"After a trim your next prompt costs {cost}, not {words.usd(prices[CONTINUE].usd)}."
    return Finding(message, prices.saving(TRIM), "note", TRIM, "saving")
