"""Reads entries from a growing file, going on from the byte where the last read stopped."""

import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from advisor.claude.transcript.events import Entry, RequestSent
from advisor.claude.transcript.parse import is_claude_row, parse
from advisor.claude.transcript.rows import CorruptRow, Depth

MAX_LINE_BYTES = 32 << 20  # The limit is ten times the longest row that users have reported.
_BUFFER = 1 << 18
_SEAM_BYTES = 256
HELPER_BYTES = 16 << 20  # A shorter stretch is parsed before a second process would have been of any use.


class Replaced(Exception):
    """The file is no longer the one that was read so far."""


class _FileState(NamedTuple):
    inode: int
    size: int
    written_ns: int


class Tail:
    def __init__(self, path: Path, depth: Depth = "all") -> None:
        self.path = path
        self.offset = 0
        self.recognised = False  # True once a row has been recognised as Claude Code's.
        self.corrupt = 0
        self.too_long = 0
        self.unfinished = False  # True when the last line has no newline yet and does not parse.
        self._depth = depth
        self._asking_request: str | None = None  # The id of the latest request, if it asked for progress updates.
        self._mid_line = False
        # A checksum of the last bytes read reveals a rewrite that did not shrink the file.
        self._seam: int | None = None
        self._inode: int | None = None
        self._drained: _FileState | None = None  # The file's state when it was last read to the end.

    def jump(self, offset: int) -> None:
        """Go on from the first line that starts at or after `offset`."""
        self.offset = offset - 1
        self._mid_line = True
        self._seam = None
        self._drained = None

    def read(self, stop: int | None = None) -> Iterator[Entry]:
        """New entries, from lines that start before `stop`. Raises OSError and Replaced."""
        status = self.path.stat()
        state = _FileState(status.st_ino, status.st_size, status.st_mtime_ns)
        if state == self._drained:
            return
        with self.path.open("rb", buffering=_BUFFER) as file:
            if self._inode not in (None, status.st_ino) or self._seam not in (None, self._seam_of(file)):
                raise Replaced
            self._inode = status.st_ino
            end = status.st_size if stop is None else min(stop, status.st_size)
            try:
                if end - self.offset >= HELPER_BYTES and self._depth == "all":
                    yield from self._entries_from_helper(end)
                file.seek(self.offset)
                yield from self._entries(file, end)
            finally:
                self._seam = self._seam_of(file)
        if end == status.st_size:
            self._drained = state

    def read_batch(self, stop: int) -> tuple[list[tuple[Entry, int]], "Tail"]:
        """For the helper process: new entries, each with the offset after it, and how the tail then stands."""
        return [(entry, self.offset) for entry in self.read(stop)], self

    def _entries_from_helper(self, end: int) -> Iterator[Entry]:
        from advisor.claude.transcript import parse_ahead  # Most reads are short, and are spared its imports.

        for entries, helpers_tail in parse_ahead.batches(self, end):
            for entry, offset in entries:
                self.offset = offset
                yield entry
            vars(self).update(vars(helpers_tail))

    def _seam_of(self, file: BinaryIO) -> int:
        start = max(0, self.offset - _SEAM_BYTES)
        file.seek(start, os.SEEK_SET)
        return zlib.crc32(file.read(self.offset - start))

    def _entries(self, file: BinaryIO, end: int) -> Iterator[Entry]:
        self.unfinished = False
        while self.offset < end and (line := file.readline(_BUFFER if self._mid_line else MAX_LINE_BYTES)):
            size = len(line)
            if self._mid_line or (size == MAX_LINE_BYTES and not line.endswith(b"\n")):
                if not self._mid_line:
                    self.too_long += 1
                self._mid_line = not line.endswith(b"\n")
                self.offset += size
                continue
            try:
                entry = parse(line, self._depth, self._asking_request)
            except CorruptRow:
                blank = not line.removeprefix(b"\xef\xbb\xbf").strip()
                if not line.endswith(b"\n"):
                    self.unfinished = not blank
                    return
                if not blank:
                    self.corrupt += 1
                self.offset += size
                continue
            self.offset += size
            if type(entry.event) is RequestSent:
                self._asking_request = entry.event.id if entry.event.shows_updates else None
            self.recognised = self.recognised or is_claude_row(entry, line)
            yield entry
