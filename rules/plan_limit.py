"""Your plan's five-hour limit is about to run out.

Evidence: Claude Code reports 90% of it used, or half of it and a pace that ends it within 45 minutes, before the
reset. It needs the plugin or our status line, and warns once in each window.

What to do: pause the session that is using most, or move to a cheaper model at its next reset.

When it is wrong: the pace drops, or your plan goes on into extra usage.
"""

from advisor import words
from advisor.rules.contract import Finding, RuleContext

_NEARLY_USED_PERCENT = 90
_FORECAST_FROM_PERCENT = 50
_LEAD_SECONDS = 45 * 60


def check(context: RuleContext) -> Finding | None:
    plan = context.plan_use
    now = context.inputs.now
    if plan is None:
        return None
    is_soon = plan.runs_out_at is not None and plan.runs_out_at - now <= _LEAD_SECONDS
    warn_from = _FORECAST_FROM_PERCENT if is_soon else _NEARLY_USED_PERCENT
    if plan.used_percent < warn_from:
        return None
    resets = "has no known reset time"
    if plan.resets_at:
        resets = f"resets at {words.clock(plan.resets_at)}"
    message = f"Your 5-hour limit is {plan.used_percent:.0f}% used, and {resets}."
    if plan.used_percent < 100 and plan.runs_out_at:
        message += f" At this pace it runs out at {words.clock(plan.runs_out_at)}."
    if plan.used_percent < 100:
        message += " A cheaper model, or pausing other sessions, makes it last."
    # The reported reset time varies a little, so it is rounded to half an hour to give one alarm for each window.
    once_for = f"plan-{round((plan.resets_at or 0) / 1800)}"
    return Finding(message, severity="alarm", title="Plan limit is near", once_for=once_for)
