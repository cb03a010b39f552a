"""Which transcript a /clear led to, for clients whose registry entry keeps the old session id."""

import contextlib
import time
from functools import lru_cache
from pathlib import Path

from advisor.client import folders
from advisor.transcript.events import Command, Prompt, Response
from advisor.transcript.tail import Replaced, Tail

SLACK_SECONDS = 5  # the old file may get a last row as the new one begins
_SETTLING_SECONDS = 3  # a new file may get its first rows a little after it appears
_MAY_BE_LIVE_SECONDS = 3600
_HEAD_BYTES = 256 << 10
_CANDIDATES = 5


def latest(path: Path, others: frozenset[str] | None, since: float = 0) -> Path:
    """Where each /clear after `since` led, as far as no sibling could have been the one cleared.

    `others` are the ids of the other live sessions, or None where the client keeps no registry.
    """
    with contextlib.suppress(OSError):
        changed, now = path.parent.stat().st_mtime, time.time()
        folder_state = now if abs(now - changed) < _SETTLING_SECONDS else changed
        # A file that was written after its folder last changed can have no successor there.
        while (ended := path.stat().st_mtime) <= changed + SLACK_SECONDS:
            later = _after_clear(path, ended, others, since, folder_state)
            if later is None:
                break
            path = later
    return path


@lru_cache(maxsize=256)
def _after_clear(path: Path, ended: float, others: frozenset[str] | None, since: float, _state: float) -> Path | None:
    """`_state` spares us the listing of a large folder until it changes."""
    files = {each: written for written, each in folders.transcripts(path.parent)}
    files.pop(path, None)
    taken = others or frozenset()
    newer = [each for each in reversed(files) if files[each] >= ended - SLACK_SECONDS and each.stem not in taken]
    for candidate in newer[:_CANDIDATES]:
        began, by_clear = _beginning(candidate)
        if not by_clear or began < max(since, ended - SLACK_SECONDS) or began <= _beginning(path)[0]:
            continue
        # Any session that was live, and has been silent since, could be the one.
        live_from = min(ended, began - _MAY_BE_LIVE_SECONDS) if others is None else ended
        rivals = [
            written
            for each, written in files.items()
            if each != candidate and written <= began + SLACK_SECONDS and (written >= live_from or each.stem in taken)
        ]
        if not rivals or (began - ended <= SLACK_SECONDS and began - max(rivals) > SLACK_SECONDS):
            return candidate
    return None


def _beginning(path: Path) -> tuple[float, bool]:
    """When the session began, and whether by /clear."""
    with contextlib.suppress(OSError, Replaced):
        for entry in Tail(path).read(_HEAD_BYTES):
            if isinstance(entry.event, Command | Prompt | Response):
                return entry.at or 0, entry.event == Command("clear")
    return 0, False
