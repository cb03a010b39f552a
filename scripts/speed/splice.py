"""One transcript of any size, from real sessions laid end to end, so that rows have their real mix and density."""

import contextlib
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from typing import Any

import msgspec

from advisor.transcript import fields

_LONGEST_PAUSE = 600
_ENDED_AGO = 2 * 3600  # so that the cache is cold, and the guard has all its work to do


def write(path: Path, sessions: list[Path], size: int) -> Path:
    """It is made of whole sessions, so it runs a little over `size`."""
    chosen, total = [], 0
    for session in cycle(sessions):
        chosen.append(session)
        if (total := total + session.stat().st_size) >= size:
            break
    lengths = {session: sum(pause for _, pause in _rows(session)) for session in set(chosen)}
    clock = time.time() - _ENDED_AGO - sum(lengths[session] for session in chosen)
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
