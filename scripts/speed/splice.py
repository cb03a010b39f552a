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

from advisor.claude.transcript import fields
from advisor.claude.transcript.events import Place
from advisor.demo.writer import Writer

_LONGEST_PAUSE = 600
ENDED_AGO = 2 * 3600  # The transcript ends this many seconds ago, so the cache is cold and the guard does all its work.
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
    """Writes a transcript of whole sessions, which therefore runs a little over `size` bytes."""
    chosen = []
    total = 0
    for session in cycle(sessions):
        chosen.append(session)
        total += session.stat().st_size
        if total >= size:
            break
    # Whatever the last session is, the transcript ends with a large context, for which the guard has work to do.
    ending = Writer(path.with_suffix(".ending"), time.time(), startup=150_000)
    ending.turn("Look at the next file, please.", 2_000)
    chosen.append(ending.path)
    lengths = {session: sum(pause for _, pause in _rows(session)) for session in set(chosen)}
    clock = time.time() - ENDED_AGO - sum(lengths[session] for session in chosen)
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
    ending.path.unlink()
    return path


def size_of(path: Path) -> str:
    """The size of a transcript, or of all those in a folder."""
    paths = path.rglob("*.jsonl") if path.is_dir() else [path]
    return f"{sum(each.stat().st_size for each in paths) / 1e6:,.0f} MB"


@contextlib.contextmanager
def restored(path: Path) -> Iterator[None]:
    """Cuts the file back to its present size when the block ends."""
    size = path.stat().st_size
    yield
    os.truncate(path, size)


def _rows(session: Path) -> Iterator[tuple[dict[str, Any], float]]:
    """Yields each row of a transcript with the seconds that passed before that row."""
    latest = 0.0
    with session.open("rb") as file:
        for line in file:
            try:
                row = msgspec.json.decode(line, type=dict[str, Any])
                at = fields.moment(fields.name(row.get("timestamp"))) or latest
            except ValueError:
                continue
            pause = 0.0
            if latest and at > latest:
                pause = min(_LONGEST_PAUSE, at - latest)
            yield row, pause
            latest = max(at, latest)


def _rekey(row: dict[str, Any], suffix: str) -> None:
    """Gives a row new ids. Otherwise the reader would drop a session's second copy as a repeat."""
    for key in ("uuid", "parentUuid", "requestId"):
        _add_suffix(row, key, suffix)
    _add_suffix(row.get("message"), "id", suffix)
    _add_suffix(fields.dig(row, "data", "message", "message"), "id", suffix)


def _add_suffix(holder: object, key: str, suffix: str) -> None:
    if isinstance(holder, dict) and isinstance(holder.get(key), str):
        holder[key] += suffix
