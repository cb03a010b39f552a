"""Finds signs that recent work is a dead end. Signs taken from a prompt's English wording are never certain."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec import Struct

from advisor.session.work.turn import Turn
from advisor.session.work.turn_log import Streak

_FAILING_ROUNDS = 3
_UNDONE_EDITS = 3
_LOOK_BACK_TURNS = 6
_OPENING_CHARS = 240  # Only a prompt's opening is searched for cues, because the rest is usually pasted text.

_AGAIN = (
    r"\bstill (?:\w+ ){0,2}(?:fail|broken|not\b|no\b|the same|same|wrong|see|get|happen|error|crash|hang|missing"
    r"|there\b|show|stuck|empty|slow|(?:does|is|ca|wo|do)n'?t)|\bsame (?:error|issue|problem|failure|result|thing)"
    r"|\b(?:fail\w*|happen\w*|broke\w*|issue|error) again|\bagain fail|\bno (?:change|difference|luck)\b"
    r"|\b(?:didn'?t|did not|doesn'?t|does not) (?:help|fix|change anything)"
)
_COMPLAINT = (
    r"\b(?:didn'?t|did not|doesn'?t|does not|isn'?t|not|won'?t) (?:\w+ )?(?:work|fixed|show|load|render|appear|right\b)"
    r"|\bfail(?:s|ed|ing)\b|\bbroke|\bcrash|\bworse\b|^(?:no|nope|nah)\W+(?:it|that|this|still|same)"
    r"|\b(?:an|this|get|got) error"
)
_PASTED_ERROR = r"(?m)^\W{0,4}(?:[Ee]rror|ERROR|fatal|panic|Traceback|FAIL(?:ED)?|\w+Error)\b[: (\t].*"
_RETREAT = (
    r"^(?:\S+ ){0,5}(?<!not )(?<!n't )(?:revert|undo|roll ?back) (?:th(?:at|is|ese|ose)|it|all|every\w*|your)\b"
    r"|\bwrong (?:approach|direction|path|track)|\blet'?s (?:start over|go back\W*$|abandon|scrap)"
)


class DeadEnd(Struct, frozen=True):
    turn: int  # The number of the turn in which the dead end began.
    evidence: str
    is_certain: bool = False  # True when the evidence is a count of failed checks, and not someone's wording.


def find(turns: Sequence[Turn], streaks: Iterable[Streak]) -> DeadEnd | None:
    recent = [turn for turn in turns[-_LOOK_BACK_TURNS:] if turn.prefix is not None]
    if not recent:
        return None
    failing = [streak for streak in streaks if streak.last_turn >= recent[-1].number - 1]
    for streak in failing:
        if streak.rounds >= _FAILING_ROUNDS:
            evidence = f"A check has failed the same way {streak.rounds} times"
            return DeadEnd(streak.first_turn, evidence, is_certain=streak.last_turn == recent[-1].number)
    return _setbacks(recent) or _retreat(recent, bool(failing))


def _setbacks(turns: list[Turn]) -> DeadEnd | None:
    """Find a dead end where the latest prompt reports a failure after an attempt to fix one."""
    latest = turns[-1].prompt
    if not _reports_failure(latest):
        return None
    tries = [
        turn
        for index, turn in enumerate(turns[:-1])
        if _reports_failure(turn.prompt) and any(each.edited for each in turns[index:-1])
    ]
    if tries:
        return DeadEnd(tries[0].number, f"You have reported a failure {len(tries) + 1} times")
    if _says(_AGAIN, latest):
        for turn in reversed(turns[-3:-1]):
            if turn.edited:
                return DeadEnd(turn.number, "You said that a fix did not work")
    return None


def _retreat(turns: list[Turn], failing: bool) -> DeadEnd | None:
    """Find a dead end where the user asked to undo the work, or where several edits were undone."""
    latest = turns[-1]
    asked = _says(_RETREAT, latest.prompt)
    if not asked:
        # Edits are also undone to tidy up or to split commits, so undone edits count only while something fails.
        if len(latest.undone) < _UNDONE_EDITS:
            return None
        if not (failing or _reports_failure(latest.prompt)):
            return None
    for turn in reversed(turns[:-1]):
        if turn.edited.keys() & latest.undone or (asked and turn.edited):
            return DeadEnd(turn.number, "You asked to undo the work" if asked else "Several edits have been undone")
    return None


@lru_cache(maxsize=64)
def _reports_failure(prompt: str) -> bool:
    """Whether a prompt reports a failure. A question that only mentions a failure does not count."""
    if prompt[:5].lower().startswith(("what ", "how ", "when ", "if ", "/")):
        return False
    return _says(f"{_AGAIN}|{_COMPLAINT}", prompt) or re.search(_PASTED_ERROR, prompt[:4_000]) is not None


def _says(cue: str, prompt: str) -> bool:
    return re.search(cue, prompt[:_OPENING_CHARS].lower().replace("’", "'")) is not None
