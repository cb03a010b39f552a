"""Tells later whether a file has only been appended to, without reading it all again."""

import zlib
from pathlib import Path

from msgspec import Struct

_SAMPLES = 64
_SAMPLE_BYTES = 2048


class FileMark(Struct, frozen=True):
    """A fingerprint of a file, for checking later that the file has only been appended to.

    The check can miss an edit that keeps the text's length, falls between the samples, and comes with an append.
    """

    path: Path
    inode: int
    size: int
    written_ns: int
    offset: int  # The number of bytes that had been read.
    checksum: int  # The checksum covers samples of the bytes before the offset.

    @classmethod
    def of(cls, path: Path, offset: int) -> "FileMark":
        """Fingerprint a file that has been read up to `offset`. Raises OSError."""
        status = path.stat()
        return cls(path, status.st_ino, status.st_size, status.st_mtime_ns, offset, _sample(path, offset))

    def still_holds(self) -> bool:
        """Whether the file is unchanged, apart from appended bytes. Raises OSError."""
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
