"""Each session's digest, and the latest report, kept for the next run.

Each is stored under a key made of all that it depends on, and is used only while that key is the same.
"""

import contextlib
import hashlib
import os
import zlib
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from advisor import locations, storage
from advisor.baseline.price_table import PriceTable
from advisor.report import spend
from advisor.report.build import Report
from advisor.report.digest import Digest
from advisor.report.sources import Source, Stamp
from advisor.session import checkpoint_version

_CHECKSUM_BYTES = 4
_LATEST = "latest"
# A second change within one tick of a file system's clock would leave the same stamp.
_FINE_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000

Record = TypeVar("Record")


class Store:
    def __init__(self, price_table: PriceTable) -> None:
        self._folder = locations.state_folder() / "reports"
        code = [checkpoint_version.CODE, checkpoint_version.of_code("pricing", "report")]
        self._basis = ascii([checkpoint_version.of_prices(price_table), locations.config_file(), code]).encode()

    def digest(self, source: Source) -> Digest | None:
        return self._load(_file_name(source), self._key([source]), Digest)

    def keep_digest(self, source: Source, packed: bytes) -> None:
        if _are_settled([source]):
            self._save(_file_name(source), self._key([source]), packed)

    def report(self, sources: Sequence[Source], since: float | None) -> Report | None:
        report = self._load(_LATEST, self._key(sources, since), Report)
        return report if report and all(spend.local_day(step) == day for step, day in report.days.items()) else None

    def keep_report(self, sources: Sequence[Source], report: Report) -> None:
        if sources and _are_settled(sources):
            self._save(_LATEST, self._key(sources, report.since), msgspec.msgpack.encode(report))

    def prune(self) -> None:
        with contextlib.suppress(OSError):
            storage.prune(self._folder)

    def _key(self, sources: Sequence[Source], since: float | None = None) -> bytes:
        return hashlib.sha256(self._basis + ascii([since, *(each.stamps for each in sources)]).encode()).digest()

    def _load(self, name: str, key: bytes, kind: type[Record]) -> Record | None:
        with contextlib.suppress(OSError, ValueError):
            data, start = memoryview((self._folder / name).read_bytes()), len(key) + _CHECKSUM_BYTES
            if data[:start] == key + _checksum(data[start:]):
                return msgspec.msgpack.decode(data[start:], type=kind)
        return None

    def _save(self, name: str, key: bytes, packed: bytes) -> None:
        """A write that is cut short fails its checksum, so there is no need to wait for the disk."""
        with contextlib.suppress(OSError):  # the report needs nothing stored
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with open(self._folder / name, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(key + _checksum(packed) + packed)


def _file_name(source: Source) -> str:
    return hashlib.sha256(os.fsencode(source.path)).hexdigest()[:32]


def _are_settled(sources: Sequence[Source]) -> bool:
    return all(_is_settled(stamp, source.seen_ns) for source in sources for stamp in source.stamps)


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)


def _is_settled(stamp: Stamp, seen_ns: int) -> bool:
    tick = _FINE_TICK_NS if stamp.changed_ns % 1_000_000_000 else _COARSE_TICK_NS
    return all(abs(seen_ns - moment) > tick for moment in (stamp.written_ns, stamp.changed_ns))
