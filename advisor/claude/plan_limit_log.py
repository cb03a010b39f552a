"""A log of how much of an account's limits was used, with what each session spent between readings.

Each Claude folder has its own account, so a reading names its folder.
"""

import contextlib
import os
import zlib
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from advisor import locations
from advisor.store import files, records

_MAX_BYTES = 384 << 10  # The log has room for about 1,500 readings.
_KEPT_WHOLE = 300  # When it is full, this many of the latest stay as they are, and older ones are added up.
_MOST_SUMS = 700
_MOST_SPEND_LIMIT_PERCENT = 1_000


class PlanReading(Struct, frozen=True, gc=False):
    at: float
    used_percent: float  # Of the five-hour limit.
    resets_at: float  # It is 0 if the client did not report that limit.
    session: str
    model: str
    usd: float  # What the session spent since its previous reading.
    read_tokens: int  # The tokens that the session read from the cache since its previous reading.
    format: int = 1
    account: str = ""  # From `account_of`. Readings from before release 1.2.0 have none.
    week_percent: float = 0
    week_resets_at: float = 0


def is_in_range(used_percent: float, limit: str = "five_hour") -> bool:
    """Whether a percentage is believable. Claude Code has sent timestamps here, and only a spend limit can pass 100."""
    most = _MOST_SPEND_LIMIT_PERCENT if limit == "spend_limit" else 100
    return 0 <= used_percent <= most


def account_of(root: Path) -> str:
    """A short name for a Claude folder, which is the same for every link to the folder."""
    return f"{zlib.crc32(os.fsencode(os.path.realpath(root))):08x}"


def file() -> Path:
    return records.PLAN_READINGS.file("readings")


def append(reading: PlanReading) -> None:
    """Adds a reading in one short write, so that several clients can append at once. Raises OSError."""
    path = file()
    if path.exists() and path.stat().st_size > _MAX_BYTES:
        files.write(path, msgspec.json.Encoder().encode_lines(_shortened(_stored())))
    files.append(path, msgspec.json.encode(reading), 2 * _MAX_BYTES)


def _shortened(readings: list[PlanReading]) -> list[PlanReading]:
    """Adds up each session's older readings by the hour, so that the log still shows who used a whole week."""
    sums: dict[object, PlanReading] = {}
    for each in readings[:-_KEPT_WHOLE]:
        key = (each.account, each.session, each.model, each.at // 3600, round(each.resets_at / 3600))
        earlier = sums.pop(key, None)
        if earlier:
            each = replace(each, usd=earlier.usd + each.usd, read_tokens=earlier.read_tokens + each.read_tokens)
        sums[key] = each
    return [*list(sums.values())[-_MOST_SUMS:], *readings[-_KEPT_WHOLE:]]


def _stored() -> list[PlanReading]:
    decode = msgspec.json.Decoder(PlanReading).decode
    readings = []
    with contextlib.suppress(OSError):
        for line in file().read_bytes().splitlines():
            try:
                readings.append(decode(line))
            except ValueError:
                continue
    return readings


def load(until: float, root: Path | None = None) -> tuple[PlanReading, ...]:
    """The readings of the account that uses `root`, which by default is the Claude folder in use."""
    readings = _stored()
    account = account_of(root or locations.claude_root())
    # A reading that names no account could be anyone's, once the log shows that there is more than one.
    if any(each.account not in ("", account) for each in readings):
        readings = [each for each in readings if each.account == account]
    usable = [each for each in readings if each.at <= until and is_in_range(each.used_percent)]
    return tuple(sorted(usable, key=lambda each: each.at))
