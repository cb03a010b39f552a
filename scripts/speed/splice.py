"""One transcript of any size, from real sessions laid end to end, so that rows have their real mix and density."""

import contextlib
import os
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from typing import Any

import msgspec

from advisor.transcript import fields
from advisor.transcript.events import Place

_LONGEST_PAUSE = 600
ENDED_AGO = 2 * 3600  # so that the cache is cold, and the guard has all its work to do
_RECENT = (2, 1, 100)


def with_large_results(sessions: list[Path]) -> list[Path]:
    """Of the sessions from recent clients, the quarter in which tool results are largest on average."""
    sizes = {}
    for session in sessions:
        rows = [row for row, _ in _rows(session)]
        release = max((Place(version=fields.name(row.get("version"))).release for row in rows), default=())
        results = [len(msgspec.json.encode(row)) for row in rows if "toolUseResult" in row]
        if release >= _RECENT and results:
            sizes[session] = sum(results) / len(results)
    if not sizes:
        raise SystemExit("The folder has no recent session with a tool result.")
    return sorted(sizes, key=lambda each: -sizes[each])[: max(1, len(sizes) // 4)]


def write(path: Path, sessions: list[Path], size: int) -> Path:
    """It is made of whole sessions, so it runs a little over `size`."""
    chosen, total = [], 0
    for session in cycle(sessions):
        chosen.append(session)
        if (total := total + session.stat().st_size) >= size:
            break
    lengths = {session: sum(pause for _, pause in _rows(session)) for session in set(chosen)}
    clock = time.time() - ENDED_AGO - sum(lengths[session] for session in chosen)
    path.parent.mkdir(parents=True, exist_ok=True)
    latest = None
    with path.open("wb") as file:
        for copy, session in enumerate(chosen):
            for row, pause in _rows(session):
                clock += pause
                _rekey(row, f"{path.stem[-4:]}{copy:x}")
                if "parentUuid" in row and row["parentUuid"] is None and row.get("type") != "system":
                    row["parentUuid"] = latest
                if "timestamp" in row:
                    row["timestamp"] = datetime.fromtimestamp(clock, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
                if "sessionId" in row:
                    row["sessionId"] = path.stem
                latest = row.get("uuid") or latest
                file.write(msgspec.json.encode(row) + b"\n")
    return path


@contextlib.contextmanager
def restored(path: Path) -> Iterator[None]:
    """Takes off whatever is appended meanwhile."""
    size = path.stat().st_size
    yield
    os.truncate(path, size)


def _rows(session: Path) -> Iterator[tuple[dict[str, Any], float]]:
    """Each with the pause before it."""
    previous = None
    with session.open("rb") as file:
        for line in file:
            with contextlib.suppress(ValueError):
                row = msgspec.json.decode(line, type=dict[str, Any])
                at = fields.moment(fields.name(row.get("timestamp"))) or previous
                yield row, min(_LONGEST_PAUSE, max(0, at - previous)) if at and previous else 0
                previous = max(at or 0, previous or 0) or None


def _rekey(row: dict[str, Any], suffix: str) -> None:
    """Or a session's second copy would be dropped as a repeat."""
    nested = fields.dig(row, "data", "message", "message")
    for holder, keys in ((row, ("uuid", "parentUuid", "requestId")), (row.get("message"), ("id",)), (nested, ("id",))):
        for key in keys:
            if isinstance(holder, dict) and isinstance(holder.get(key), str):
                holder[key] += suffix
