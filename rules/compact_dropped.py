"""The last compaction dropped a skill, a rule file or a plan.

Evidence: for 15 requests after a compaction, one that was in the context before it has not come back.

What to do: paste the reminder, which asks Claude to read them again.

When it is wrong: the work no longer needs them. `audit --judge` has a model look for other losses.
"""

from advisor import words
from advisor.brief.audit import reminder
from advisor.rules.contract import Finding, RuleContext


def check(context: RuleContext) -> Finding | None:
    lost = [f"the {kind} {words.one_line(words.file_name(name), 40)}" for kind, name in context.gone.kinds_and_names]
    if not lost:
        return None
    message = f"Not back after the compaction: {words.some(lost)}. Paste the audit's reminder if you still need them."
    return Finding(message, command=reminder(context.gone.orders))
