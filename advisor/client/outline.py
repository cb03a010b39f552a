"""What a transcript's first and last rows say about it, to tell it from others without reading it."""

import contextlib
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from advisor.transcript.events import Command, Prompt, Response
from advisor.transcript.tail import Replaced, Tail

_HEAD_BYTES = 1 << 20
_TAIL_REACHES = (32 << 10, 1 << 20)


class Beginning(Struct, frozen=True):
    cwd: str = ""
    at: float = 0
    by_clear: bool = False
    has_conversation: bool = False


class Ending(Struct, frozen=True):
    cwd: str = ""
    at: float = 0


def beginning(path: Path) -> Beginning:
    try:
        status = path.stat()
        return _beginning(path, (status.st_ino, status.st_size, status.st_mtime_ns))
    except (OSError, Replaced):
        return Beginning(has_conversation=path.exists())  # so that its reader reports why


@lru_cache(maxsize=512)
def _beginning(path: Path, _state: object) -> Beginning:
    cwd, tail = "", Tail(path)
    for entry in tail.read(_HEAD_BYTES):
        cwd = cwd or (entry.place.cwd if entry.place else "")
        if isinstance(event := entry.event, Command | Prompt | Response):
            return Beginning(cwd, entry.at or 0, isinstance(event, Command) and event.name == "clear", True)
    return Beginning(cwd, has_conversation=tail.offset >= _HEAD_BYTES)


def ending(path: Path) -> Ending:
    last = Ending()
    with contextlib.suppress(OSError, Replaced):
        size = path.stat().st_size
        for reach in _TAIL_REACHES:
            tail = Tail(path)
            if size > reach:
                tail.jump(size - reach)
            for entry in tail.read():
                if entry.place and entry.place.cwd:
                    last = Ending(entry.place.cwd, entry.at or last.at)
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
