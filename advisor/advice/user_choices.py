"""What the user has told us, kept on disk so that every front end takes it into account."""

from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from advisor import locations, storage
from advisor.pricing.inputs import NotNow, UserChoices
from advisor.session.session import Session


class _Dismissed(Struct):
    rules: frozenset[str]
    format: int = 1


class _Said(Struct):
    turn: str = ""  # `done`, `wrong_path` and `rewind_to` hold only while this turn is the latest.
    done: bool = False
    wrong_path: bool = False
    rewind_to: str | None = None
    remaining: int | None = None
    remaining_at: float = 0
    not_now: NotNow | None = None
    not_now_at: float = 0
    format: int = 1


class _Away(Struct):
    until: float | None
    at: float
    format: int = 1


class ChoiceFiles(NamedTuple):
    said: Path
    dismissed: Path
    away: Path


# Records that could not be saved, as on a full disk, are kept in memory so that they still hold in this process.
_unsaved: dict[Path, object] = {}


def _load(path: Path, kind: type[storage.Record]) -> storage.Record | None:
    unsaved = _unsaved.get(path)
    if isinstance(unsaved, kind):
        return unsaved
    return storage.load(path, kind)


def _save(path: Path, record: object) -> None:
    _unsaved[path] = record
    storage.save(path, record)
    del _unsaved[path]


def files(session_id: str) -> ChoiceFiles:
    return ChoiceFiles(
        said=locations.state_file("hints", session_id),
        dismissed=locations.state_file("dismissed", session_id),
        away=_away_file(),
    )


def _away_file() -> Path:
    """All sessions share one file for the user's absence."""
    return locations.state_file("absence", "all")


def load(session: Session, now: float) -> UserChoices:
    """The user's stored choices that still hold."""
    said = _load(files(session.id).said, _Said) or _Said()
    return UserChoices(
        done=said.done,
        wrong_path=said.wrong_path,
        rewind_to=said.rewind_to,
        about_turn=said.turn or None,
        remaining=_requests_left(said, session),
        away_until=_away_until(session, now),
        not_now=_standing_refusal(said, session),
        dismissed=dismissed(session.id),
    )


def _requests_left(said: _Said, session: Session) -> int | None:
    """Counts down the user's stated number of remaining requests. The statement lapses once they are used up."""
    if said.remaining is None:
        return None
    latest = session.meter.requests[-said.remaining - 1 :]
    used = sum((request.start or 0) > said.remaining_at for request in latest)
    if used and used >= said.remaining:
        return None
    return said.remaining - used


def _standing_refusal(said: _Said, session: Session) -> NotNow | None:
    """The user's "not now" holds until the next compaction."""
    compactions = session.meter.compactions.all
    if compactions and (compactions[-1].at or 0) > said.not_now_at:
        return None
    return said.not_now


def _away_until(session: Session, now: float) -> float | None:
    """When the user is due back. Typing a prompt in the session ends the absence."""
    away = _load(_away_file(), _Away)
    if away is None or away.until is None:
        return None
    if _last_prompt_at(session) <= away.at <= now < away.until:
        return away.until
    return None


def _last_prompt_at(session: Session) -> float:
    for turn in reversed(session.work.turns):
        if turn.prompt:
            return turn.at or 0
    return 0


def dismissed(session_id: str) -> frozenset[str]:
    record = _load(files(session_id).dismissed, _Dismissed)
    if record is None:
        return frozenset()
    return record.rules


# `dismiss` and the `say_` functions raise OSError if the choice cannot be saved.


def dismiss(session_id: str, rules: frozenset[str]) -> None:
    _save(files(session_id).dismissed, _Dismissed(rules))


def say_away(until: float | None, now: float) -> None:
    _save(_away_file(), _Away(until, now))


def say_of_turn(session_id: str, turn: str, done: bool, wrong_path: bool, rewind_to: str | None) -> None:
    _change(session_id, turn=turn, done=done, wrong_path=wrong_path, rewind_to=rewind_to)


def say_remaining(session_id: str, requests: int | None, now: float) -> None:
    _change(session_id, remaining=requests, remaining_at=now)


def say_not_now(session_id: str, refusal: NotNow, now: float) -> None:
    """Stores a "not now", and withdraws "done" and "wrong path", which would keep their move recommended."""
    _change(session_id, not_now=refusal, not_now_at=now, done=False, wrong_path=False)


def _change(session_id: str, **changes: object) -> None:
    path = files(session_id).said
    _save(path, replace(_load(path, _Said) or _Said(), **changes))
