"""Claude Code will soon compact by itself, probably in the middle of a task.

Evidence: at this session's growth, the trigger is 15 requests away or fewer. It is silent where the trigger is a guess.

What to do: compact at the next break, with a focus. That wins on quality even where it costs a little more.

When it is wrong: the work ends first, or Claude Code was started with `--autocompact`, which cannot be seen. State
the flag with `--autocompact` or in the config.
"""

from advisor import words
from advisor.moves.compact import COMPACT
from advisor.rules.contract import Finding, RuleContext

_WORTH_SHEDDING = 10_000


def check(context: RuleContext) -> Finding | None:
    left = context.requests_to_trigger
    trigger = context.inputs.limits.compact_at
    if left is None or context.inputs.is_past_trigger or context.prices.shed(COMPACT) < _WORTH_SHEDDING:
        return None
    when = f"in about {words.count(left, 'request')}" if left else "at the next request"
    message = f"Auto-compact is due {when}, at {words.tokens(trigger)}. Compact first, to choose what is kept."
    return Finding(message, context.prices[COMPACT].usd, severity="warning", about=COMPACT, grounds="deadline")
