"""What the report says to change: the set-up that `tune` recommends, and the habits whose cost the bills show."""

from msgspec import Struct

from advisor import words
from advisor.history.report.findings import Findings
from advisor.history.report.session_detail import SessionDetail
from advisor.history.tune import output
from advisor.history.tune.verdict import Verdict
from advisor.session.meter.cache_misses import CHOSEN_CAUSES

_LEAST_SAVING_USD = 0.05


class Habit(Struct, frozen=True):
    name: str
    advice: str
    saving_usd: float


def set_up(verdict: Verdict) -> list[Habit]:
    """The recommended set-up, if there is one and it would have saved anything."""
    best = verdict.recommended
    if best is None or best.saving_usd <= 0:
        return []
    name = best.changes.name
    return [Habit(name, f"{output.conclusion(verdict)} Run `session-advisor tune --apply {name}`.", best.saving_usd)]


def habits(findings: Findings) -> list[Habit]:
    """Each saving is a sum of real bills, and the largest comes first."""
    report = findings.report
    found = [
        Habit(
            "compact-warm",
            "When you mean to /compact, do it before a break. After one, trim or hand off instead.",
            sum(each.cold_extra_usd or 0 for each in report.compactions),
        ),
        Habit(
            "switch-at-resets",
            "Change the model, effort or fast mode only at the start, or right after a trim, /clear or /compact.",
            sum(each.extra_usd or 0 for each in report.restarts if each.cause in CHOSEN_CAUSES),
        ),
    ]
    if findings.detail:
        found += _stopping_loops(findings.detail, findings.brakes_loops)
    return sorted((each for each in found if each.saving_usd >= _LEAST_SAVING_USD), key=lambda each: -each.saving_usd)


def _stopping_loops(detail: SessionDetail, brake_is_on: bool) -> list[Habit]:
    own = {number: prompt for number, prompt in detail.prompts.items() if not prompt.is_inherited}
    loops = [(number, loop) for number, prompt in own.items() for loop in prompt.loops]
    if not loops:
        return []
    number, dearest = max(loops, key=lambda each: each[1].usd or 0)
    calls = sum(loop.calls for _, loop in loops)
    advice = f"Claude made {calls:,} calls in loops, such as `{words.one_line(dearest.label, 70)}` at prompt {number}."
    if brake_is_on:
        advice += " The brake is on, but it takes several calls to see a loop."
    else:
        advice += " `brake.loops` in the config lets the plugin pause such loops."
    advice += " Ask Claude to wait with one blocking call."
    # One call of each loop was needed.
    saving_usd = sum((loop.usd or 0) * (loop.calls - 1) / loop.calls for _, loop in loops)
    return [Habit("stop-loops", advice, saving_usd)]
