"""The context is past the size at which answers tend to get worse.

Evidence: more than `advice.soft_ceiling_tokens`.

What to do: trim at the next break if that gets below the ceiling, or else compact, even if it saves little.

When it is wrong: the task really needs all of it in view. The ceiling is a preference, not a measurement.
"""

from advisor import words
from advisor.moves.compact import COMPACT
from advisor.moves.trim import TRIM
from advisor.rules.contract import Finding, RuleContext

_NEARLY_DONE_REQUESTS = 10


def check(context: RuleContext) -> Finding | None:
    inputs = context.inputs
    ceiling = context.advice.soft_ceiling_tokens
    if inputs.context <= ceiling or context.prices.shed(COMPACT) <= 0:
        return None
    message = f"The context is past {words.tokens(ceiling)}, where answers tend to get worse."
    if inputs.remaining is not None and inputs.remaining < _NEARLY_DONE_REQUESTS:
        return Finding(f"{message} Compact if the work runs on.")
    if context.is_about_to_expire and context.prices.materials.has_plugin:
        return None  # The user may never be back. If they are, a trim or a handoff costs no more then than now.
    move = COMPACT
    if context.can_lead_with_a_trim and inputs.context - context.prices.shed(TRIM) <= ceiling:
        move = TRIM
    saving = context.prices.saving(move)
    if saving is not None and saving < 0:
        saving = 0
    return Finding(message, saving, about=move, grounds="saving")
