"""The work has shipped, so the next task may be a new one.

Evidence: the turn ended after a push, a pull request or a merge, or after a commit that closed the task list, with no
later edit or failure and no open task. A merge that is only queued does not count. Then clear is offered beside the
recommendation. It is recommended only if you said "task done".

What to do: `/clear`, if the next task is unrelated.

When it is wrong: about half the time the next prompt builds on this task, as review comments would.
"""

from advisor import words
from advisor.moves.clear import CLEAR
from advisor.rules.contract import LEAST_STAKE_TOKENS, Finding, RuleContext


def check(context: RuleContext) -> Finding | None:
    prices = context.prices
    said = context.inputs.choices.done
    evidence = context.facts.shipped
    if not (said or evidence) or prices[CLEAR].unavailable:
        return None
    saving = prices.saving(CLEAR)
    shed = max(0, prices.shed(CLEAR))
    gain = f"removes {words.tokens(shed)}"
    if said:
        return Finding(f"You said the task is done. /clear {gain}.", saving, about=CLEAR, grounds="the user's word")
    if saving is None and shed < LEAST_STAKE_TOKENS:
        return None
    return Finding(f"{evidence}. New task? /clear {gain}.", saving, about=CLEAR)
