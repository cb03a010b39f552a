"""Tells later whether a file has only been appended to, without reading it all again."""

import zlib
from pathlib import Path

from msgspec import Struct

_SAMPLES = 64
_SAMPLE_BYTES = 2048


class FileMark(Struct, frozen=True):
    """It misses only an edit in place that keeps its length, falls between the samples, and comes with an append."""

    path: Path
    inode: int
    size: int
    written_ns: int
    offset: int  # how far the file had been read
    checksum: int  # of samples from before the offset

    @classmethod
    def of(cls, path: Path, offset: int) -> "FileMark":
        """Raises OSError."""
        status = path.stat()
        return cls(path, status.st_ino, status.st_size, status.st_mtime_ns, offset, _sample(path, offset))

    def still_holds(self) -> bool:
        """Raises OSError."""
        status = self.path.stat()
        if status.st_ino != self.inode or status.st_size < self.size:
            return False
        if status.st_size == self.size:
            return status.st_mtime_ns == self.written_ns
        return _sample(self.path, self.offset) == self.checksum


def _sample(path: Path, end: int) -> int:
    """A checksum of evenly spaced pieces, which include the first bytes and the last."""
    step = max(_SAMPLE_BYTES, end // _SAMPLES)
    checksum = 0
    with path.open("rb", buffering=0) as file:
        for start in (*range(0, end, step), max(0, end - _SAMPLE_BYTES)):
            file.seek(start)
            checksum = zlib.crc32(file.read(min(_SAMPLE_BYTES, end - start)), checksum)
    return checksum
