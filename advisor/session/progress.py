"""What the latest turns suggest: a finished task, a dead end, or an approved plan."""

import re
from functools import lru_cache

from advisor.session import commands
from advisor.session.snapshot import DeadEnd, Progress
from advisor.session.work import Turn, Work

_NOTHING = Progress()
_PLAN_STEPS = 6  # tool calls after which an approved plan is already under way
_LOOK_BACK = 8  # turns

_SETBACK = re.compile(
    r"\bstill (?:\w+ ){0,2}(?:fail|broken|not\b|no\b|the same|same|wrong|seeing|getting|happen|error|crash|hang|missing)"
    r"|\b(?:didn'?t|did not|doesn'?t|does not|isn'?t|not) (?:\w+ )?(?:work|help|fix)"
    r"|\bsame (?:error|issue|problem|failure|result)|\bfail\w* again|\bagain fail"
)
_RETREAT = re.compile(
    r"^(?:\w+,? ){0,4}(?:revert|undo|roll ?back) (?:th|it|all|every|your)"
    r"|\bwrong (?:approach|direction|path|track)|\bstart over\b"
)
_MORE_TO_DO = re.compile(
    r"\b(?:next (?:step|up|is|:)|remaining|still (?:need|open|to|pending|running|fail)|not yet|waiting|in progress|i'll |now let)"
)


def assess(work: Work, busy: bool) -> Progress:
    turn = work.turn
    planned = bool(turn.plan) and not turn.edited and work.step - turn.plan_step < _PLAN_STEPS
    finished = None if busy else _finished(turn)
    dead_end = None if finished else _dead_end(work)
    return Progress(finished, dead_end, planned) if finished or dead_end or planned else _NOTHING


def _finished(turn: Turn) -> str | None:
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
    return f"{what}, and the task list is done" if turn.tasks else what


@lru_cache(maxsize=64)
def _complains(prompt: str) -> bool:
    return _SETBACK.search(prompt[:240].lower()) is not None


@lru_cache(maxsize=64)
def _retreats(prompt: str) -> bool:
    return _RETREAT.search(prompt[:240].lower()) is not None


def _dead_end(work: Work) -> DeadEnd | None:
    return None
