"""Reads only the first or last rows of a transcript, to learn where and when the session began and ended."""

import contextlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from advisor.claude.transcript.events import Place, Prompt, Response, SlashCommand
from advisor.claude.transcript.tail import Replaced, Tail

_HEAD_BYTES = 1 << 20
_TAIL_REACHES = (32 << 10, 1 << 20)
_COPYING_SECONDS = 600  # Files that were written this close together may have been copied in one go.
_COPIED_AFTER_SECONDS = 86_400
_MOST_REDATED = 300


class TranscriptStart(Struct, frozen=True):
    cwd: str = ""
    at: float = 0
    by_clear: bool = False
    has_conversation: bool = False
    team: str = ""
    teammate: str = ""  # A teammate's transcript lies beside its lead's, and is no session of the user's.


class TranscriptEnd(Struct, frozen=True):
    cwd: str = ""
    at: float = 0


def beginning(path: Path) -> TranscriptStart:
    try:
        status = path.stat()
        return _beginning(path, (status.st_ino, status.st_size, status.st_mtime_ns))
    except (OSError, Replaced):
        # An unreadable transcript counts as a conversation, so that it is opened and the user sees the error.
        return TranscriptStart(has_conversation=path.exists())


@lru_cache(maxsize=512)
def _beginning(path: Path, _state: object) -> TranscriptStart:
    place = Place()
    tail = Tail(path, "figures")
    for entry in tail.read(_HEAD_BYTES):
        if not place.cwd and entry.place:
            place = entry.place
        event = entry.event
        if isinstance(event, SlashCommand | Prompt | Response):
            by_clear = isinstance(event, SlashCommand) and event.name == "clear"
            return TranscriptStart(place.cwd, entry.at or 0, by_clear, True, place.team, place.teammate)
    return TranscriptStart(place.cwd, 0, False, tail.offset >= _HEAD_BYTES, place.team, place.teammate)


def ending(path: Path) -> TranscriptEnd:
    last = TranscriptEnd()
    with contextlib.suppress(OSError, Replaced):
        size = path.stat().st_size
        for reach in _TAIL_REACHES:
            tail = Tail(path, "figures")
            if size > reach:
                tail.jump(size - reach)
            for entry in tail.read():
                if entry.place and entry.place.cwd:
                    last = TranscriptEnd(entry.place.cwd, entry.at or last.at)
            if last.cwd or size <= reach:
                break
    return last


def latest_first(by_write: Sequence[tuple[float, Path]]) -> list[Path]:
    """Takes transcripts with their write times, newest first, and corrects the order of those that were copied.

    Copying a folder gives all its files the time of the copy. Their last rows then tell which is the latest.
    """
    paths = [path for _, path in by_write]
    if len(paths) < 2:
        return paths
    newest = by_write[0][0]
    together = [each for each in by_write[:_MOST_REDATED] if newest - each[0] < _COPYING_SECONDS]
    if len(together) < 2 or newest - _last_row_at(*together[0]) < _COPIED_AFTER_SECONDS:
        return paths
    together.sort(key=lambda each: -_last_row_at(*each))
    return [path for _, path in together] + paths[len(together) :]


@lru_cache(maxsize=2 * _MOST_REDATED)
def _last_row_at(_written: float, path: Path) -> float:
    return ending(path).at


def is_stub(path: Path) -> bool:
    """Whether a transcript holds no conversation. Claude Code writes such a file at a moved session's old place."""
    return not beginning(path).has_conversation


def is_teammate(path: Path) -> bool:
    return bool(beginning(path).teammate)


def fullest(copies: list[Path]) -> Path | None:
    """Of several files for one session, the one whose conversation goes furthest."""
    if not copies:
        return None
    if len(copies) == 1:
        return copies[0]
    return max(copies, key=lambda path: (not is_stub(path), ending(path).at, path.stat().st_size))
