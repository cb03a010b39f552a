"""What the latest turns suggest: a finished task, a dead end, or an approved plan."""

import re

from advisor.session import commands, detours
from advisor.session.snapshot import Progress
from advisor.session.work import Turn, Work

_PLAN_STEPS = 6  # tool calls after which an approved plan is already under way
_ALL_DONE = re.compile(r"\ball (?:done|\w+ (?:\w+ )?(?:addressed|complete|fixed))|\bis complete\b")
_MORE_TO_DO = re.compile(
    r"\b(?:next (?:step|up|is|:)|remaining|still (?:need|open|to|pending|running|fail)"
    r"|not yet|waiting|in progress|i'll |now let|re-?run|re-?test|manual test|paste|you should (?:now )?see|try it"
    r"|ready to push|follow-up)"
)


def assess(work: Work, busy: bool) -> Progress:
    turn = work.turn
    planned = bool(turn.plan) and not turn.edited and work.step - turn.plan_step < _PLAN_STEPS
    finished = None if busy else _finished(turn, work.turns[-2:][0])
    dead_end = None if finished else detours.find(work)
    moved_on = not (busy or finished or dead_end) and bool(turn.edited or any(run.error for run in turn.runs.values()))
    return Progress(finished, dead_end, planned, moved_on)


def _finished(turn: Turn, previous: Turn) -> str | None:
    if turn.interrupted or not turn.reply or any(task.status != "completed" for task in turn.tasks):
        return None
    shipped = [
        (run.step, what) for run in turn.runs.values() if not run.error and (what := commands.ships(run.command))
    ]
    if not shipped:
        return None
    step, what = max(shipped)
    if max(turn.edited.values(), default=0) > step or any(run.error and run.step > step for run in turn.runs.values()):
        return None
    ending = turn.reply[-500:].lower()
    if "?" in ending or _MORE_TO_DO.search(ending):
        return None
    if turn.tasks and turn.tasks != previous.tasks:
        return f"{what}, and the task list is done"
    # A commit alone is as often a step as an end.
    return what if what != commands.COMMITTED or _ALL_DONE.search(turn.reply[:120].lower()) else None
