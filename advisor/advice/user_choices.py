"""What the user has told us, kept on disk so that every front end takes it into account."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from advisor.pricing.inputs import NotNow, UserChoices
from advisor.session.session import Session
from advisor.store import records
from advisor.store.files import Record
from advisor.store.records import Kind


class _Dismissed(Struct):
    rules: frozenset[str]
    format: int = 1


class _Said(Struct):
    turn: str = ""  # `done`, `wrong_path` and `rewind_to` hold only while this turn is the latest.
    done: bool = False
    wrong_path: bool = False
    rewind_to: str | None = None
    remaining: int | None = None  # Only earlier releases stored a number of requests.
    remaining_at: float = 0
    not_now: NotNow | None = None
    not_now_at: float = 0
    format: int = 1


class _Away(Struct):
    until: float | None
    at: float
    format: int = 1


_ALL_SESSIONS = "all"  # An absence is stored under this name, unless it was stated for one session.
# Records that could not be saved, as on a full disk, are kept in memory so that they still hold in this process.
_unsaved: dict[Path, object] = {}


def _load(kind: Kind, name: str, record_type: type[Record]) -> Record | None:
    unsaved = _unsaved.get(kind.file(name))
    if isinstance(unsaved, record_type):
        return unsaved
    return kind.load(name, record_type)


def _save(kind: Kind, name: str, record: object) -> None:
    _unsaved[kind.file(name)] = record
    kind.save(name, record)
    del _unsaved[kind.file(name)]


def files(session_id: str) -> list[Path]:
    own = [kind.file(session_id) for kind in (records.HINTS, records.DISMISSED, records.ABSENCE)]
    return [*own, records.ABSENCE.file(_ALL_SESSIONS)]


def load(session: Session, now: float) -> UserChoices:
    """The user's stored choices that still hold."""
    said = _load(records.HINTS, session.id, _Said) or _Said()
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
    """When the user is due back, by what they said last. Typing a prompt in the session ends the absence."""
    stated = [_load(records.ABSENCE, name, _Away) for name in (session.id, _ALL_SESSIONS)]
    away = max((each for each in stated if each), key=lambda each: each.at, default=None)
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
    record = _load(records.DISMISSED, session_id, _Dismissed)
    if record is None:
        return frozenset()
    return record.rules


# `dismiss` and the `say_` functions raise OSError if the choice cannot be saved.


def dismiss(session_id: str, rules: frozenset[str]) -> None:
    _save(records.DISMISSED, session_id, _Dismissed(rules))


def say_away(until: float | None, now: float, session_id: str | None = None) -> None:
    """With no id, the absence holds for every session. With no time, it is cancelled."""
    _save(records.ABSENCE, session_id or _ALL_SESSIONS, _Away(until, now))


def say_of_turn(session_id: str, turn: str, done: bool, wrong_path: bool, rewind_to: str | None) -> None:
    _change(session_id, turn=turn, done=done, wrong_path=wrong_path, rewind_to=rewind_to)


def say_not_now(session_id: str, refusal: NotNow, now: float) -> None:
    """Stores a "not now", and withdraws "done" and "wrong path", which would keep their move recommended."""
    _change(session_id, not_now=refusal, not_now_at=now, done=False, wrong_path=False)


def _change(session_id: str, **changes: object) -> None:
    said = _load(records.HINTS, session_id, _Said) or _Said()
    _save(records.HINTS, session_id, replace(said, **changes))
