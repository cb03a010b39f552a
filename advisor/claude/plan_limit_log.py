"""A log of how much of an account's five-hour limit was used, with what each session spent between readings.

Each Claude folder has its own account, so a reading names its folder.
"""

import contextlib
import os
import zlib
from pathlib import Path

import msgspec
from msgspec import Struct

from advisor import locations, storage

_MAX_BYTES = 256 << 10  # The log has room for about two thousand readings.
_MOST_SPEND_LIMIT_PERCENT = 1_000


class PlanReading(Struct, frozen=True, gc=False):
    at: float
    used_percent: float
    resets_at: float
    session: str
    model: str
    usd: float  # What the session spent since its previous reading.
    read_tokens: int  # The tokens that the session read from the cache since its previous reading.
    format: int = 1
    account: str = ""  # From `account_of`. Readings from before release 1.2.0 have none.


def is_in_range(used_percent: float, limit: str = "five_hour") -> bool:
    """Whether a percentage is believable. Claude Code has sent timestamps here, and only a spend limit can pass 100."""
    most = _MOST_SPEND_LIMIT_PERCENT if limit == "spend_limit" else 100
    return 0 <= used_percent <= most


def account_of(root: Path) -> str:
    """A short name for a Claude folder, which is the same for every link to the folder."""
    return f"{zlib.crc32(os.fsencode(os.path.realpath(root))):08x}"


def file() -> Path:
    return locations.state_folder() / "plan" / "readings.jsonl"


def append(reading: PlanReading) -> None:
    """Adds a reading in one short write, so that several clients can append at once. Raises OSError."""
    path = file()
    if not path.exists():
        storage.write(path, b"")
    elif path.stat().st_size > _MAX_BYTES:
        newer_half = path.read_bytes()[-_MAX_BYTES // 2 :]
        _, _, whole_lines = newer_half.partition(b"\n")
        storage.write(path, whole_lines)
    with path.open("ab") as log:
        log.write(msgspec.json.encode(reading) + b"\n")


def load(until: float, root: Path | None = None) -> tuple[PlanReading, ...]:
    """The readings of the account that uses `root`, which by default is the Claude folder in use."""
    decode = msgspec.json.Decoder(PlanReading).decode
    readings = []
    with contextlib.suppress(OSError):
        for line in file().read_bytes().splitlines():
            with contextlib.suppress(ValueError):
                readings.append(decode(line))
    account = account_of(root or locations.claude_root())
    # A reading that names no account could be anyone's, once the log shows that there is more than one.
    if any(each.account not in ("", account) for each in readings):
        readings = [each for each in readings if each.account == account]
    usable = [each for each in readings if each.at <= until and is_in_range(each.used_percent)]
    return tuple(sorted(usable, key=lambda each: each.at))
