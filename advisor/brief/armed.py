"""A brief that waits for the next /clear in its project."""

import os
from pathlib import Path

from msgspec import Struct

from advisor import locations, storage
from advisor.errors import AdvisorError

MAX_CHARS = 10_000  # Claude Code passes a longer hook output on only as a preview
LIFETIME_SECONDS = 24 * 3600


class _Armed(Struct):
    text: str
    at: float
    format: int = 1
    session: str = ""


def _file(transcript: Path) -> Path:
    return locations.state_file("armed", transcript.parent.name)


def arm(transcript: Path, text: str, now: float) -> None:
    length = len(text.encode("utf-16-le", "replace")) // 2  # as the client counts
    if length > MAX_CHARS:
        raise AdvisorError(
            f"The brief has {length:,} characters; Claude Code takes {MAX_CHARS:,} from a hook. Shorten it."
        )
    storage.save(_file(transcript), _Armed(text, now, session=transcript.stem))


def is_armed(transcript: Path, now: float) -> bool:
    return _text(_file(transcript), now) is not None


def is_for_another_terminal(transcript: Path) -> bool:
    """From a hook: the session that was armed is still running, and it is not the client that started us."""
    waiting = storage.load(_file(transcript), _Armed)
    if waiting is None:
        return False
    from advisor.client import folders, registry  # only a waiting brief pays for psutil

    live = registry.running(folders.root_of(transcript, locations.claude_root()))
    ours = registry.above_us(live)
    armed_in = {each.pid for each in live if each.session_id == waiting.session}
    return ours is not None and bool(armed_in) and ours.pid not in armed_in


def take(transcript: Path, now: float) -> str | None:
    """Only one of several hooks can win the rename, so the brief is given once."""
    waiting = _file(transcript)
    claimed = waiting.with_suffix(f".{os.getpid()}.taken")
    try:
        waiting.rename(claimed)
    except FileNotFoundError:
        return None
    text = _text(claimed, now)
    claimed.unlink()
    return text


def _text(path: Path, now: float) -> str | None:
    armed = storage.load(path, _Armed)
    return armed.text if armed and now - armed.at < LIFETIME_SECONDS else None
