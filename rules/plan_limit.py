"""Your plan's five-hour limit is about to run out.

Evidence: Claude Code reports 90% of it used, or half of it and a pace that ends it within 45 minutes, before the
reset. It needs the plugin or the status-line bridge, and warns once in each window.

What to do: pause the session that is using most, or move to a cheaper model at its next reset.

When it is wrong: the pace drops, or your plan goes on into extra usage.
"""

from advisor import words
from advisor.rules.contract import Finding, RuleContext

_NEARLY_USED, _WORTH_A_FORECAST = 90, 50  # percent
_LEAD_SECONDS = 45 * 60


def check(context: RuleContext) -> Finding | None:
    plan, now = context.plan_use, context.inputs.now
    if plan is None:
        return None
    is_soon = plan.runs_out_at is not None and plan.runs_out_at - now <= _LEAD_SECONDS
    if plan.used_percent < (_WORTH_A_FORECAST if is_soon else _NEARLY_USED):
        return None
    resets = f"resets at {words.clock(plan.resets_at)}" if plan.resets_at else "has no known reset time"
    message = f"Your 5-hour limit is {plan.used_percent:.0f}% used, and {resets}."
    if plan.used_percent < 100 and plan.runs_out_at:
        message += f" At this pace it runs out at {words.clock(plan.runs_out_at)}."
    if plan.used_percent < 100:
        message += " A cheaper model, or pausing other sessions, makes it last."
    once_for = f"plan-{round((plan.resets_at or 0) / 1800)}"
    return Finding(message, None, "alarm", title="Plan limit is near", once_for=once_for)
