"""Finds the transcript that a /clear started, for versions of Claude Code that go on reporting the old session id."""

import contextlib
import math
from bisect import bisect_left
from functools import lru_cache
from pathlib import Path

from advisor.claude.sessions import project_transcripts, transcript_ends

SLACK_SECONDS = 5  # After a /clear, the old transcript may get a last row just as the new one begins.
_MAY_BE_LIVE_SECONDS = 3600
_CANDIDATES = 5


def latest(path: Path, others: frozenset[str] | None, since: float = 0) -> Path:
    """Follows each /clear after `since` to its new transcript, unless another session may be the one cleared.

    `others` are the ids of the other live sessions, or None if Claude Code keeps no list of its running sessions.
    """
    with contextlib.suppress(OSError):
        folder_changed = path.parent.stat().st_mtime
        folder_state = project_transcripts.state_of(path.parent)
        while True:
            ended = path.stat().st_mtime
            if ended > folder_changed + SLACK_SECONDS:
                break  # No file has appeared in the folder since the transcript's last write, so no /clear followed.
            successor = _successor(path, ended, others, since, folder_state)
            if successor is None:
                break
            path = successor
    return path


@lru_cache(maxsize=256)
def _successor(path: Path, ended: float, others: frozenset[str] | None, since: float, _state: object) -> Path | None:
    """The transcript that a /clear in `path` started. `_state` expires the cached answer when the folder changes."""
    files = project_transcripts.listing(path.parent)
    taken = {f"{session_id}.jsonl" for session_id in others or ()}
    newer = _written_between(files, ended - SLACK_SECONDS, math.inf)
    candidates = [name for name in newer if name != path.name and name not in taken]
    for name in candidates[:_CANDIDATES]:
        candidate = path.with_name(name)
        start = transcript_ends.beginning(candidate)
        if not start.by_clear or start.at < max(since, ended - SLACK_SECONDS):
            continue
        if start.at <= transcript_ends.beginning(path).at or _is_another_project(path, start.cwd):
            continue
        # A rival is another session that was live and has been silent since the /clear, so may be the one cleared.
        live_from = ended
        if others is None:
            live_from = min(ended, start.at - _MAY_BE_LIVE_SECONDS)
        rivals = {*_written_between(files, live_from, start.at + SLACK_SECONDS), *taken} - {path.name, name}
        if _beats_rivals(ended, start.at, [path.parent / rival for rival in rivals]):
            return candidate
    return None


def _written_between(files: list[tuple[float, str]], start: float, end: float) -> list[str]:
    first = bisect_left(files, (start, ""))
    last = bisect_left(files, (end, ""))
    return [name for _, name in files[first:last]]


def _beats_rivals(ended: float, cleared_at: float, rivals: list[Path]) -> bool:
    """Whether the /clear at `cleared_at` belongs to the transcript last written at `ended`, and not to a rival."""
    silent_since = []
    for rival in rivals:
        with contextlib.suppress(OSError):
            written = rival.stat().st_mtime
            if written <= cleared_at + SLACK_SECONDS:
                silent_since.append(written)
    if not silent_since:
        return True
    return cleared_at - ended <= SLACK_SECONDS and cleared_at - max(silent_since) > SLACK_SECONDS


def _is_another_project(path: Path, cwd: str) -> bool:
    """Whether `cwd` is a different project whose transcripts happen to lie in the same folder as `path`."""
    home = transcript_ends.beginning(path).cwd
    if not home:
        return False
    return project_transcripts.project_name(home) == project_transcripts.project_name(
        cwd
    ) and not project_transcripts.same_project(home, cwd)
