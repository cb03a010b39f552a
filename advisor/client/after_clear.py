"""Which transcript a /clear led to, for clients whose registry entry keeps the old session id."""

import contextlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from advisor.client import folders, transcript_ends

SLACK_SECONDS = 5  # the old file may get a last row as the new one begins
_MAY_BE_LIVE_SECONDS = 3600
_CANDIDATES = 5


def latest(path: Path, others: frozenset[str] | None, since: float = 0) -> Path:
    """Where each /clear after `since` led, as far as no sibling could have been the one cleared.

    `others` are the ids of the other live sessions, or None where the client keeps no registry.
    """
    with contextlib.suppress(OSError):
        changed, folder_state = path.parent.stat().st_mtime, folders.state_of(path.parent)
        # A file that was written after its folder last changed can have no successor there.
        while (ended := path.stat().st_mtime) <= changed + SLACK_SECONDS:
            later = _after_clear(path, ended, others, since, folder_state)
            if later is None:
                break
            path = later
    return path


@lru_cache(maxsize=256)
def _after_clear(path: Path, ended: float, others: frozenset[str] | None, since: float, _state: object) -> Path | None:
    """`_state` spares us the work until the folder changes."""
    files, taken = folders.listing(path.parent), {f"{each}.jsonl" for each in others or ()}

    def written_between(start: float, end: float = float("inf")) -> Iterator[str]:
        return (files[n][1] for n in range(bisect_left(files, (start, "")), bisect_left(files, (end, ""))))

    newer = (name for name in written_between(ended - SLACK_SECONDS) if name != path.name and name not in taken)
    for candidate in map(path.with_name, islice(newer, _CANDIDATES)):
        start = transcript_ends.beginning(candidate)
        began = start.at
        if (
            not start.by_clear
            or began < max(since, ended - SLACK_SECONDS)
            or began <= transcript_ends.beginning(path).at
        ):
            continue
        if _is_another_project(path, start.cwd):
            continue
        # Any session that was live, and has been silent since, could be the one.
        live_from = min(ended, began - _MAY_BE_LIVE_SECONDS) if others is None else ended
        names = {*written_between(live_from, began + SLACK_SECONDS), *taken} - {path.name, candidate.name}
        rivals = [each for each in _write_times(path.parent / name for name in names) if each <= began + SLACK_SECONDS]
        if not rivals or (began - ended <= SLACK_SECONDS and began - max(rivals) > SLACK_SECONDS):
            return candidate
    return None


def _write_times(paths: Iterable[Path]) -> Iterator[float]:
    for path in paths:
        with contextlib.suppress(OSError):
            yield path.stat().st_mtime


def _is_another_project(path: Path, cwd: str) -> bool:
    """Two paths can share one transcript folder."""
    home = transcript_ends.beginning(path).cwd
    return (
        bool(home) and folders.project_name(home) == folders.project_name(cwd) and not folders.same_project(home, cwd)
    )
