"""The account's five-hour limit as Claude Code has reported it, beside what each session spent meanwhile."""

import contextlib
from pathlib import Path

import msgspec
from msgspec import Struct

from advisor import locations, storage

_MAX_BYTES = 256 << 10  # about two thousand readings
_MOST_OVERSPENT = 1_000  # percent


class PlanReading(Struct, frozen=True, gc=False):
    at: float
    used_percent: float
    resets_at: float
    session: str
    model: str
    usd: float  # by this session, since its reading before
    read_tokens: int  # from the cache, within those dollars
    format: int = 1


def is_in_range(used_percent: float, limit: str = "five_hour") -> bool:
    """The client has been seen to send a timestamp as a percentage. Only a spend limit can be overrun."""
    most = _MOST_OVERSPENT if limit == "spend_limit" else 100
    return 0 <= used_percent <= most


def file() -> Path:
    return locations.state_folder() / "plan" / "readings.jsonl"


def append(reading: PlanReading) -> None:
    """One short write, so that several clients can append at once. Raises OSError."""
    path = file()
    if not path.exists():
        storage.write(path, b"")
    elif path.stat().st_size > _MAX_BYTES:
        storage.write(path, path.read_bytes()[-_MAX_BYTES // 2 :].partition(b"\n")[2])
    with path.open("ab") as log:
        log.write(msgspec.json.encode(reading) + b"\n")


def load(until: float) -> tuple[PlanReading, ...]:
    decode, readings = msgspec.json.Decoder(PlanReading).decode, []
    with contextlib.suppress(OSError):
        for line in file().read_bytes().splitlines():
            with contextlib.suppress(ValueError):
                readings.append(decode(line))
    usable = [each for each in readings if each.at <= until and is_in_range(each.used_percent)]
    return tuple(sorted(usable, key=lambda each: each.at))
