"""Signs that the work since some prompt is a dead end. The cues in prompts are English."""

import re
from functools import lru_cache

from advisor.session.snapshot import DeadEnd
from advisor.session.work import Turn, Work

_FAILING_ROUNDS = 3
_TURNS_TO_A_FIX = 3
_UNDONE_EDITS = 3
_LOOK_BACK = 6  # turns
_OPENING = 160  # characters; what follows is usually pasted

_SETBACK = (
    r"\bstill (?:\w+ )?(?:fail|broken|not\b|no\b|the same|same|wrong|see|get|happen|error|crash|hang|missing|there\b)"
    r"|\b(?:didn'?t|did not|doesn'?t|does not|isn'?t|not) (?:work(?:s|ing)?|help|fix(?:ed)?)\b"
    r"|\bsame (?:error|issue|problem|failure)|\b(?:fail\w*|happen\w*|broke\w*|issue|error) again|\bagain fail"
)
_PASTED_ERROR = r"(?m)^\W{0,4}(?:[Ee]rror|ERROR|fatal|panic|Traceback|FAIL(?:ED)?|\w+Error)\b[: (\t].*"
_RETREAT = (
    r"^(?:\S+ ){0,5}(?<!not )(?<!n't )(?:revert|undo|roll ?back) (?:th\w+|it|all|every\w*|your)\b"
    r"|\bwrong (?:approach|direction|path|track)|\blet'?s (?:start over|go back\W*$|abandon|scrap)"
)


def find(work: Work) -> DeadEnd | None:
    turns = [turn for turn in work.turns[-_LOOK_BACK:] if turn.prefix is not None]
    found = turns and (_failing_check(work) or _setbacks(turns) or _retreat(turns, bool(work.streaks)))
    if not found:
        return None
    number, evidence = found
    dropped = [turn for turn in work.turns if turn.number >= number and turn.prefix is not None]
    if not dropped or dropped[0].prefix is None:
        return None
    edited = {path for turn in dropped for path in turn.edited}
    return DeadEnd(dropped[0].number, dropped[0].prompt, dropped[0].prefix, evidence, len(edited))


def _failing_check(work: Work) -> tuple[int, str] | None:
    for streak in work.streaks.values():
        if streak.rounds >= _FAILING_ROUNDS and streak.last_turn >= work.turn.number - 1:
            return streak.first_turn, f"A check has failed the same way {streak.rounds} times"
    return None


def _setbacks(turns: list[Turn]) -> tuple[int, str] | None:
    """The latest prompt reports a failure again, after a try at fixing it. A different error is progress."""
    latest = turns[-1].prompt
    complains, errors = _complains(latest), _errors(latest)
    tries = [
        turn
        for index, turn in enumerate(turns[:-1])
        if (errors & _errors(turn.prompt) or (complains and (_complains(turn.prompt) or _errors(turn.prompt))))
        and any(each.edited for each in turns[index:-1][:_TURNS_TO_A_FIX])
    ]
    return (tries[0].number, f"You have reported the failure {len(tries) + 1} times") if tries else None


def _retreat(turns: list[Turn], failing: bool) -> tuple[int, str] | None:
    """Edits are also undone to tidy up or to split commits, so that counts only while something fails."""
    latest, asked = turns[-1], _retreats(turns[-1].prompt)
    if not asked and not (len(latest.undone) >= _UNDONE_EDITS and (failing or _complains(latest.prompt))):
        return None
    for turn in reversed(turns[:-1]):
        if turn.edited.keys() & latest.undone or (asked and turn.edited):
            return turn.number, "You asked to undo the work" if asked else "Several edits have been undone"
    return None


@lru_cache(maxsize=64)
def _complains(prompt: str) -> bool:
    """A question that mentions a failure is not a report of one."""
    opening = _opening(prompt)
    return not opening.startswith(("what ", "how ", "when ", "if ")) and re.search(_SETBACK, opening) is not None


@lru_cache(maxsize=64)
def _errors(prompt: str) -> frozenset[str]:
    return frozenset(re.sub(r"\d+", "", line).strip() for line in re.findall(_PASTED_ERROR, prompt))


@lru_cache(maxsize=64)
def _retreats(prompt: str) -> bool:
    return re.search(_RETREAT, _opening(prompt)) is not None


def _opening(prompt: str) -> str:
    return prompt[:_OPENING].lower().replace("’", "'")
