"""Keeps each session's digest, and the latest report, on disk for the next run of `report`.

Every cached file begins with a hash of all its inputs, and is used only while those inputs are unchanged.
"""

import contextlib
import hashlib
import os
import zlib
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from advisor import locations, storage
from advisor.history.find_transcripts import FileStamp, SessionFiles
from advisor.history.report import spend_totals
from advisor.history.report.build import Report
from advisor.history.session_figures import Digest
from advisor.pricing.price_table import PriceTable
from advisor.session.checkpoints import checkpoint_version

_CHECKSUM_BYTES = 4
_LATEST = "latest"
# File systems record times in ticks: a few milliseconds on most, and up to two seconds on some.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000

_Cached = TypeVar("_Cached")


class ReportCache:
    def __init__(self, *price_tables: PriceTable, sizes: Sequence[int] = ()) -> None:
        """For a report with several price tables, `sizes` says how many of its sessions each one prices."""
        self._folder = locations.state_folder() / "reports"
        code = [checkpoint_version.CODE, checkpoint_version.of_code("history", "keep_warm")]
        prices = [checkpoint_version.of_prices(price_table) for price_table in price_tables]
        self._basis = ascii([prices, sizes, locations.config_file(), code]).encode()

    def digest(self, files: SessionFiles) -> Digest | None:
        return self._load(_file_name(files), self._key([files]), Digest)

    def keep_digest(self, files: SessionFiles, packed: bytes) -> None:
        if _are_settled([files]):
            self._save(_file_name(files), self._key([files]), packed)

    def report(self, sessions: Sequence[SessionFiles], since: float | None) -> Report | None:
        report = self._load(_LATEST, self._key(sessions, since), Report)
        if report is None:
            return None
        if any(spend_totals.local_day(step) != day for step, day in report.days.items()):
            return None  # The time zone has changed since the report was cached.
        return report

    def keep_report(self, sessions: Sequence[SessionFiles], report: Report) -> None:
        if sessions and _are_settled(sessions):
            self._save(_LATEST, self._key(sessions, report.since), msgspec.msgpack.encode(report))

    def prune(self) -> None:
        with contextlib.suppress(OSError):
            storage.prune(self._folder)

    def _key(self, sessions: Sequence[SessionFiles], since: float | None = None) -> bytes:
        stamps = [files.stamps for files in sessions]
        return hashlib.sha256(self._basis + ascii([since, *stamps]).encode()).digest()

    def _load(self, name: str, key: bytes, kind: type[_Cached]) -> _Cached | None:
        with contextlib.suppress(OSError, ValueError):
            data = memoryview((self._folder / name).read_bytes())
            start = len(key) + _CHECKSUM_BYTES
            if data[:start] == key + _checksum(data[start:]):
                return msgspec.msgpack.decode(data[start:], type=kind)
        return None

    def _save(self, name: str, key: bytes, packed: bytes) -> None:
        """Writes a cache file without waiting for the disk, because a half-written file fails its checksum."""
        with contextlib.suppress(OSError):  # The report still works when the cache cannot be written.
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with open(self._folder / name, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(key + _checksum(packed) + packed)


def _file_name(files: SessionFiles) -> str:
    return hashlib.sha256(os.fsencode(files.path)).hexdigest()[:32]


def _are_settled(sessions: Sequence[SessionFiles]) -> bool:
    return all(_is_settled(stamp, files.seen_ns) for files in sessions for stamp in files.stamps)


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)


def _is_settled(stamp: FileStamp, seen_ns: int) -> bool:
    """Whether a file is old enough to cache. A second write within the same clock tick would leave the same stamp."""
    has_whole_seconds = stamp.changed_ns % 1_000_000_000 == 0
    tick = _COARSE_TICK_NS if has_whole_seconds else _FINE_TICK_NS
    return all(abs(seen_ns - moment) > tick for moment in (stamp.written_ns, stamp.changed_ns))
