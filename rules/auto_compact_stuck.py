"""The context is past the auto-compact trigger, and no compaction came.

Evidence: the running client sent a request above a trigger that a setting, a variable or the model's own window fixes.

What to do: run `/compact` by hand before the window fills.

When it is wrong: a launch flag overrides the setting.
"""

from advisor import words
from advisor.moves.compact import COMPACT
from advisor.rules.contract import Finding, RuleContext


def check(context: RuleContext) -> Finding | None:
    prices = context.prices
    limits = context.inputs.limits
    if not context.inputs.is_past_trigger or limits.is_guess:
        return None
    message = (
        f"Auto-compact should have run at {words.tokens(limits.compact_at)} ({limits.source}), and has not. "
        "Compact by hand."
    )
    stake = prices.cost_of_keeping(prices.shed(COMPACT))
    return Finding(message, stake, severity="warning", about=COMPACT, grounds="evidence")
