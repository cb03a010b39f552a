"""Your plan's five-hour or weekly limit is about to run out, has run out, or is being passed on extra usage.

Evidence: Claude Code reports 90% of a limit used. Or the pace ends it soon, before its reset: within 45 minutes from
half of the five-hour limit, or within a day from three quarters of the weekly one. Percentages need the plugin or our
status line; a refused request shows in the transcript. Each warning comes once in a window.

What to do: pause the session that is using most, or move to a cheaper model at its next reset.

When it is wrong: the pace drops.
"""

from typing import NamedTuple

from advisor import words
from advisor.pricing.plan_usage import FullLimit, PlanUse
from advisor.rules.contract import Finding, RuleContext

_NEARLY_USED_PERCENT = 90
_LEAST_PACE_SECONDS = 300  # A shorter burst is shown, but is too little to sound an alarm on.
_SAME_DAY_SECONDS = 20 * 3600


class _Forecast(NamedTuple):
    from_percent: float
    lead_seconds: float


_FORECASTS = {"five_hour": _Forecast(50, 45 * 60), "seven_day": _Forecast(75, 24 * 3600)}


def check(context: RuleContext) -> Finding | None:
    plan = context.plan
    now = context.inputs.now
    if plan.reached:
        message = f"Your {plan.reached.label} is reached, and {_resets(plan.reached, now)}."
        return _alarm(message, "Plan limit is reached", "reached", plan.reached)
    if plan.extra_usage:
        limit = plan.extra_usage
        message = f"Extra usage has begun, so requests cost real money. Your {limit.label} {_resets(limit, now)}."
        return _alarm(message, "Extra usage has begun", "extra", limit)

    near = [use for use in plan.limits.values() if _is_near(use, now)]
    if not near:
        return None
    # The limit that resets last comes first, because running out of it costs the longest wait.
    near.sort(key=lambda use: -(use.resets_at or 0))
    sentences = [_outlook(use, now) for use in near]
    sentences.append("A cheaper model, or pausing other sessions, makes it last.")
    is_nearly_used = any(use.used_percent >= _NEARLY_USED_PERCENT for use in near)
    title = "Plan limit is near" if is_nearly_used else "Plan limit may run out soon"
    return _alarm(" ".join(sentences), title, "near", near[-1])


def _is_near(use: PlanUse, now: float) -> bool:
    forecast = _FORECASTS.get(use.name)
    if forecast is None:
        return False
    is_soon = use.runs_out_at is not None and use.runs_out_at - now <= forecast.lead_seconds
    if is_soon and use.pace_seconds >= _LEAST_PACE_SECONDS:
        return use.used_percent >= forecast.from_percent
    return use.used_percent >= _NEARLY_USED_PERCENT


def _outlook(use: PlanUse, now: float) -> str:
    text = f"Your {use.label} is {int(use.used_percent)}% used, and {_resets(use, now)}."
    if use.runs_out_at:
        text += f" At this pace it runs out {_when(use.runs_out_at, now)}."
    return text


def _resets(limit: PlanUse | FullLimit, now: float) -> str:
    if not limit.resets_at:
        return "has no known reset time"
    return f"resets {_when(limit.resets_at, now)}"


def _when(moment: float, now: float) -> str:
    if moment - now < _SAME_DAY_SECONDS:
        return f"at {words.clock(moment)}"
    return f"in {words.span(moment - now)}"


def _alarm(message: str, title: str, stage: str, limit: PlanUse | FullLimit) -> Finding:
    # The reported reset time varies a little, so it is rounded to half an hour to give one alarm for each window.
    once_for = f"plan-{stage}-{limit.name}-{round((limit.resets_at or 0) / 1800)}"
    return Finding(message, severity="alarm", title=title, once_for=once_for)
