"""What the user has told us, kept on disk so that every front end takes it into account."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from advisor import locations, storage
from advisor.pricing.inputs import NotNow, UserChoices
from advisor.session.session import Session


class _Dismissed(Struct):
    rules: frozenset[str]
    format: int = 1


class _Said(Struct):
    turn: str = ""  # the next three hold while it is the latest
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


# What could not be written, as on a full disk. It still holds in this process.
_unsaved: dict[Path, object] = {}


def _load(path: Path, kind: type[storage.Record]) -> storage.Record | None:
    unsaved = _unsaved.get(path)
    return unsaved if isinstance(unsaved, kind) else storage.load(path, kind)


def _save(path: Path, record: object) -> None:
    _unsaved[path] = record
    storage.save(path, record)
    del _unsaved[path]


def files(session_id: str) -> tuple[Path, Path, Path]:
    """An absence is the same for every session."""
    state_file = locations.state_file
    return state_file("hints", session_id), state_file("dismissed", session_id), state_file("absence", "all")


def load(session: Session, now: float) -> UserChoices:
    """Requests use up those that remain, a compaction answers "not now", and a prompt ends an absence."""
    said_file, _, away_file = files(session.id)
    said, away, meter = _load(said_file, _Said) or _Said(), _load(away_file, _Away), session.meter
    left = said.remaining
    if left is not None and (
        used := sum((each.start or 0) > said.remaining_at for each in meter.requests[-left - 1 :])
    ):
        left = left - used if left > used else None
    is_answered = any((each.at or 0) > said.not_now_at for each in meter.compactions.all[-1:])
    prompted_at = next((turn.at for turn in reversed(session.work.turns) if turn.prompt), None) or 0
    is_away = away is not None and prompted_at <= away.at <= now < (away.until or 0)
    return UserChoices(
        done=said.done,
        wrong_path=said.wrong_path,
        rewind_to=said.rewind_to,
        said_of=said.turn or None,
        remaining=left,
        away_until=away.until if away and is_away else None,
        not_now=None if is_answered else said.not_now,
        dismissed=dismissed(session.id),
    )


def dismissed(session_id: str) -> frozenset[str]:
    record = _load(files(session_id)[1], _Dismissed)
    return record.rules if record else frozenset()


# Each of the rest raises OSError.


def dismiss(session_id: str, rules: frozenset[str]) -> None:
    _save(files(session_id)[1], _Dismissed(rules))


def say_away(until: float | None, now: float) -> None:
    _save(files("")[2], _Away(until, now))


def say_of_turn(session_id: str, turn: str, done: bool, wrong_path: bool, rewind_to: str | None) -> None:
    _change(session_id, turn=turn, done=done, wrong_path=wrong_path, rewind_to=rewind_to)


def say_remaining(session_id: str, requests: int | None, now: float) -> None:
    _change(session_id, remaining=requests, remaining_at=now)


def say_not_now(session_id: str, refusal: NotNow, now: float) -> None:
    """It also takes back "done" and "wrong path", which would keep their move in the lead."""
    _change(session_id, not_now=refusal, not_now_at=now, done=False, wrong_path=False)


def _change(session_id: str, **changes: object) -> None:
    path = files(session_id)[0]
    _save(path, replace(_load(path, _Said) or _Said(), **changes))
