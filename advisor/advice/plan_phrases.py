"""A plan's limits in words."""

import time
from collections.abc import Mapping

from advisor import words
from advisor.advice.advice import Advice
from advisor.moves.move import Move
from advisor.pricing.plan_usage import FullLimit, PlanUse

_NAMED_SESSIONS = 2  # Of the sessions that used a limit, this many are named.
_LEAST_SHARE = 0.005  # A smaller share would read 0%.
_SHORT_NAMES = {"five_hour": "5 hours", "seven_day": "week"}
_SAME_DAY_SECONDS = 20 * 3600


def when(moment: float, now: float) -> str:
    """A time of day, with the weekday if it is far off."""
    if moment - now < _SAME_DAY_SECONDS:
        return words.clock(moment)
    return time.strftime("%a %H:%M", time.localtime(moment))


def short_name(use: PlanUse) -> str:
    return _SHORT_NAMES.get(use.name, use.label.removesuffix(" limit"))


def outlook(advice: Advice, use: PlanUse) -> str:
    """Whether the limit lasts at this pace, and when it resets."""
    now = advice.inputs.now
    parts = []
    if use.used_percent >= 100:
        parts.append("extra usage" if advice.plan.extra_usage else "used up")
    elif use.runs_out_at:
        # A forecast that reaches past tomorrow is not good to the minute, so only its day is given.
        parts.append(f"runs out {when(use.runs_out_at, now).split()[0]}")
    elif use.percent_per_hour is not None:
        parts.append("lasts")
    if use.resets_at:
        parts.append(f"resets {when(use.resets_at, now)}")
    return ", ".join(parts)


def users(advice: Advice, use: PlanUse, names: Mapping[str, str], name_width: int = 30) -> str:
    """The sessions on this machine that used most of the limit. `names` maps the ids of other sessions to names."""
    named = []
    for session_id, share in _largest_shares(use):
        name = names.get(session_id) or words.one_line(session_id[:8])
        if session_id == advice.session.id:
            name = "this session"
        named.append(f"{words.clip(name, name_width)} {share:.0%}")
    return ", ".join(named)


def ids_to_name(advice: Advice) -> set[str]:
    """The other sessions that `users` names."""
    top = {session_id for use in advice.plan.limits.values() for session_id, _ in _largest_shares(use)}
    return top - {advice.session.id}


def _largest_shares(use: PlanUse) -> list[tuple[str, float]]:
    return [(session_id, share) for session_id, share in use.shares[:_NAMED_SESSIONS] if share > _LEAST_SHARE]


def summary(advice: Advice, use: PlanUse, names: Mapping[str, str]) -> str:
    text = f"{short_name(use)} {use.used_percent:.0f}%: {outlook(advice, use) or 'no reset time was given'}."
    if use.shares:
        text += f" Used here by {users(advice, use, names)}."
    return text


def until(limit: FullLimit, now: float) -> str:
    if limit.resets_at is None:
        return "until it resets"
    return f"until {when(limit.resets_at, now)}"


def share(advice: Advice, move: Move) -> str:
    percent = advice.plan_percent(move)
    if percent is None:
        return ""
    if percent < 0.95:
        return "under 1% of your 5-hour limit"
    return f"about {percent:.0f}% of your 5-hour limit"
