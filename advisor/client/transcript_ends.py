"""What a transcript's first and last rows say about it, to tell it from others without reading it."""

import contextlib
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from advisor.transcript.events import Prompt, Response, SlashCommand
from advisor.transcript.tail import Replaced, Tail

_HEAD_BYTES = 1 << 20
_TAIL_REACHES = (32 << 10, 1 << 20)


class TranscriptStart(Struct, frozen=True):
    cwd: str = ""
    at: float = 0
    by_clear: bool = False
    has_conversation: bool = False


class TranscriptEnd(Struct, frozen=True):
    cwd: str = ""
    at: float = 0


def beginning(path: Path) -> TranscriptStart:
    try:
        status = path.stat()
        return _beginning(path, (status.st_ino, status.st_size, status.st_mtime_ns))
    except (OSError, Replaced):
        return TranscriptStart(has_conversation=path.exists())  # so that its reader reports why


@lru_cache(maxsize=512)
def _beginning(path: Path, _state: object) -> TranscriptStart:
    cwd, tail = "", Tail(path)
    for entry in tail.read(_HEAD_BYTES):
        cwd = cwd or (entry.place.cwd if entry.place else "")
        if isinstance(event := entry.event, SlashCommand | Prompt | Response):
            return TranscriptStart(cwd, entry.at or 0, isinstance(event, SlashCommand) and event.name == "clear", True)
    return TranscriptStart(cwd, has_conversation=tail.offset >= _HEAD_BYTES)


def ending(path: Path) -> TranscriptEnd:
    last = TranscriptEnd()
    with contextlib.suppress(OSError, Replaced):
        size = path.stat().st_size
        for reach in _TAIL_REACHES:
            tail = Tail(path)
            if size > reach:
                tail.jump(size - reach)
            for entry in tail.read():
                if entry.place and entry.place.cwd:
                    last = TranscriptEnd(entry.place.cwd, entry.at or last.at)
            if last.cwd or size <= reach:
                break
    return last


def is_stub(path: Path) -> bool:
    """The client goes on writing titles and such to a session's old place after it has moved."""
    return not beginning(path).has_conversation


def fullest(copies: list[Path]) -> Path | None:
    """Of several files for one session, the one whose conversation goes furthest."""
    if len(copies) < 2:
        return next(iter(copies), None)
    return max(copies, key=lambda path: (not is_stub(path), ending(path).at, path.stat().st_size))
