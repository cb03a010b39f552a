"""Which session continues which. A clear, a handoff and an undo each give one conversation a new session id."""

from typing import Literal

from msgspec import Struct

from advisor.store import files, records

# A client goes on reporting a session for a moment after an undo has replaced it.
_SWITCH_SECONDS = 30


class Link(Struct, frozen=True):
    session: str  # the one that is continued
    kind: Literal["clear", "undo"]


class _ClearedFrom(Struct):
    session: str
    format: int = 1


class _Undone(Struct):
    restored: str
    at: float
    format: int = 1


def cleared_from(session_id: str) -> str | None:
    record = records.CLEARED_FROM.load(session_id, _ClearedFrom)
    return record.session if record else None


def replaced() -> dict[str, str]:
    """For each session that an undo has set aside, the session that it brought back."""
    loaded = {path.stem: files.load(path, _Undone) for path in records.UNDONE.all_files()}
    return {session_id: record.restored for session_id, record in loaded.items() if record}


def earlier(session_id: str) -> Link | None:
    """The session that this one followed. After an undo of a clear, the two sessions each follow the other."""
    for set_aside, restored in replaced().items():
        if restored == session_id:
            return Link(set_aside, "undo")
    before_clear = cleared_from(session_id)
    return Link(before_clear, "clear") if before_clear else None


# The functions below raise OSError.


def note_clear(session_id: str, cleared_session_id: str) -> None:
    """Only the plugin knows for certain which session a /clear came from."""
    if not records.CLEARED_FROM.file(session_id).exists():
        records.CLEARED_FROM.save(session_id, _ClearedFrom(cleared_session_id))


def note_undo(set_aside: str, restored: str, now: float) -> None:
    records.UNDONE.delete(restored)
    records.UNDONE.save(set_aside, _Undone(restored, now))


def note_use(session_id: str, now: float) -> None:
    """A session that was set aside, and is now open again, is a conversation of its own."""
    record = records.UNDONE.load(session_id, _Undone)
    if record and now > record.at + _SWITCH_SECONDS:
        records.UNDONE.delete(session_id)
