"""Digests kept from one report to the next. One is used only if all that it was made from is unchanged.

Days, `--since` and copies between sessions are worked out afresh each time, so none of those can be stale.
"""

import contextlib
import hashlib
import os
import zlib
from pathlib import Path

import msgspec

import advisor
from advisor import locations, storage
from advisor.report.digest import Digest
from advisor.report.sources import Source, Stamp

_CHECKSUM_BYTES = 4
_READING_CODE = ("", "baseline", "report", "session", "transcript")
# A second change within one tick of a file system's clock would leave the same stamp.
_FINE_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000
_decode = msgspec.msgpack.Decoder(Digest).decode


class Store:
    def __init__(self, overrides: object) -> None:
        """A digest holds no dollars, but the config's `overrides` of what is known of a model can shape it."""
        self._folder = locations.state_folder() / "reports"
        self._basis = ascii([overrides, _code_stamps()]).encode()

    def load(self, source: Source) -> Digest | None:
        with contextlib.suppress(OSError, ValueError):
            data = memoryview(self._file(source).read_bytes())
            key = self._key(source)
            body = data[len(key) + _CHECKSUM_BYTES :]
            if data[: len(key) + _CHECKSUM_BYTES] == key + _checksum(body):
                return _decode(body)
        return None

    def save(self, source: Source, packed: bytes) -> None:
        """A write that is cut short fails its checksum, so there is no need to wait for the disk."""
        if not all(_is_settled(stamp, source.seen_ns) for stamp in source.stamps):
            return
        with contextlib.suppress(OSError):  # the report needs nothing stored
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with open(self._file(source), "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(self._key(source) + _checksum(packed) + packed)

    def prune(self) -> None:
        with contextlib.suppress(OSError):
            storage.prune(self._folder)

    def _file(self, source: Source) -> Path:
        return self._folder / hashlib.sha256(os.fsencode(source.path)).hexdigest()[:32]

    def _key(self, source: Source) -> bytes:
        return hashlib.sha256(self._basis + ascii(source.stamps).encode()).digest()


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)


def _is_settled(stamp: Stamp, seen_ns: int) -> bool:
    tick = _FINE_TICK_NS if stamp.changed_ns % 1_000_000_000 else _COARSE_TICK_NS
    return all(abs(seen_ns - moment) > tick for moment in (stamp.written_ns, stamp.changed_ns))


def _code_stamps() -> list[tuple[str, int, int]]:
    """Surer than a version number, which an edited clone keeps."""
    files = (file for name in _READING_CODE for file in Path(advisor.__file__).parent.joinpath(name).glob("*.*"))
    return sorted((file.name, (status := file.stat()).st_size, status.st_mtime_ns) for file in files)
