"""A session kept in step with its files: the transcript, its subagents and its log of side calls."""

import contextlib
import os
import sys
from pathlib import Path

from advisor import words
from advisor.baseline.table import PriceTable
from advisor.errors import AdvisorError, describe
from advisor.session.session import Session
from advisor.transcript import events
from advisor.transcript.tail import MAX_LINE_BYTES, Replaced, Tail

CALL_LOG = Path("subagents/model-calls/calls.jsonl.record")
_HEAD_STEP, _HEAD_LIMIT = 32 << 10, 4 << 20
_TAIL = 384 << 10
_SUBAGENT_FOLDERS_SINCE = (2, 1, 14)  # the oldest client seen to use them
_DATED = (events.Response, events.Prompt, events.Results, events.Boundary, events.RequestSent, events.Command)


class Reader:
    """`until` shows the session as it stood at that time. `figures_only` is enough for a report, but not for advice."""

    def __init__(self, path: Path, prices: PriceTable, until: float | None = None, figures_only: bool = False) -> None:
        self.path = path
        self._figures_only = figures_only
        self._prices = prices
        self._until = until
        self._start_over()

    def _start_over(self) -> None:
        self.session = Session(self.path, self._prices, self._figures_only)
        self.caught_up = False  # the last poll reached the end of every file
        self._main = Tail(self.path, "figures" if self._figures_only else "all")
        self._asides: dict[str, Tail] = {}
        self._unreadable: dict[str, str] = {}
        self._owned: dict[Path, bool] = {}
        self._reached_until = False

    @property
    def offset(self) -> int:
        return self._main.offset

    @property
    def skipped_lines(self) -> int:
        return sum(tail.corrupt + tail.too_long for tail in (self._main, *self._asides.values()))

    @property
    def spend_is_known(self) -> bool:
        ledger = self.session.ledger
        all_lost = self.skipped_lines and not ledger.charges
        return not (self.session.partial or self._unreadable or ledger.unpriced_models or all_lost)

    @property
    def unreadable(self) -> list[str]:
        return list(self._unreadable.values())

    @property
    def problems(self) -> list[str]:
        found = [f"Spend is unknown: cannot read {cause}" for cause in self.unreadable]
        if self.skipped_lines:
            too_long = (
                f" ({self._main.too_long} over the {MAX_LINE_BYTES >> 20} MB limit)" if self._main.too_long else ""
            )
            found.append(f"{words.count(self.skipped_lines, 'unreadable line')} skipped{too_long}; totals may be low")
        return found

    def poll(self, most_bytes: int = sys.maxsize) -> bool:
        """Read what is new, or up to `most_bytes` of it. True if anything was. Raises OSError."""
        before = (self.session, self._position())
        try:
            self._read_all(most_bytes)
        except Replaced:
            self._start_over()
            self._read_all(most_bytes)
        return before != (self.session, self._position())

    def _position(self) -> tuple[int, int, int]:
        return self._main.offset, sum(tail.offset for tail in self._asides.values()), len(self._unreadable)

    def _read_all(self, most_bytes: int) -> None:
        start = self._main.offset
        self._read_main(start + most_bytes)
        self.caught_up = self._read_asides(start + most_bytes - self._main.offset)

    def _read_main(self, stop: int | None) -> None:
        if self._reached_until:
            return
        until, apply = self._until, self.session.apply
        for entry in self._main.read(stop):
            if until is not None and entry.at is not None and entry.at > until and isinstance(entry.event, _DATED):
                self._reached_until = True
                return
            apply(entry)

    def _read_asides(self, most_bytes: int) -> bool:
        """True if that many bytes were more than enough."""
        for name in self._aside_files() if most_bytes > 0 else ():
            if name not in self._asides:
                self._asides[name] = Tail(Path(name), "spend")
            tail = self._asides[name]
            start = tail.offset
            try:
                for entry in tail.read(start + most_bytes):
                    if self._until is None or (entry.at or 0) <= self._until:
                        self.session.apply(entry)
                self._unreadable.pop(name, None)
            except Replaced:  # the ledger counts nothing twice
                del self._asides[name]
            except FileNotFoundError:
                pass
            except OSError as error:
                self._unreadable[name] = words.one_line(describe(error))
            most_bytes -= tail.offset - start
            if most_bytes <= 0:
                break
        return most_bytes > 0

    def _aside_files(self) -> list[str]:
        folder = self.path.parent / self.path.stem
        if self.session.partial:
            return [str(folder / CALL_LOG)]
        errors: list[OSError] = []
        walk = os.walk(folder / "subagents", onerror=errors.append)
        found = [
            os.path.join(at, name) for at, _, names in walk for name in names if name.endswith((".jsonl", ".record"))
        ]
        self._unreadable.pop(str(folder), None)
        if denied := [error for error in errors if not isinstance(error, FileNotFoundError | NotADirectoryError)]:
            self._unreadable[str(folder)] = words.one_line(describe(denied[0]))
        if () < self.session.place.release < _SUBAGENT_FOLDERS_SINCE:
            found += map(str, filter(self._is_own_subagent, self.path.parent.glob("agent-*.jsonl")))
        return sorted(found)

    def _is_own_subagent(self, path: Path) -> bool:
        """Old clients kept every session's subagents side by side. Their first row names the session."""
        if path not in self._owned:
            with contextlib.suppress(OSError), path.open("rb") as file:
                if (row := file.readline(MAX_LINE_BYTES)).endswith(b"\n"):
                    self._owned[path] = f'"{self.session.id}"'.encode(errors="replace") in row
        return self._owned.get(path, False)

    def _glance(self) -> None:
        """Read only the head and the tail: enough for context, clock and prices, in constant time."""
        size, reach = self.path.stat().st_size, _TAIL
        while True:
            self._start_over()
            self._read_head(size)
            head_requests, gap = len(self.session.meter.requests), size - reach - self._main.offset
            if gap <= 0:
                break
            self.session.skip()
            self._main.jump(size - reach)
            with contextlib.suppress(Replaced):
                self._read_main(None)
            meter = self.session.meter
            seen = len(meter.requests) - head_requests
            if (seen >= 2 and meter.ttl is not None) or seen >= 20:
                meter.unread_requests = round(seen * gap / reach)
                break
            reach *= 4
        self.poll()

    def _read_head(self, size: int) -> None:
        for stop in range(_HEAD_STEP, min(size, _HEAD_LIMIT) + _HEAD_STEP, _HEAD_STEP):
            self._read_main(stop)
            if self.session.meter.requests:
                return

    def _require_transcript(self) -> None:
        """An empty file is a session that has yet to begin; anything else must start with rows that we know."""
        main = self._main
        while not main.recognised and main.offset < _HEAD_LIMIT and self.poll(_HEAD_STEP):
            pass
        if not main.recognised and (main.offset or main.unfinished):
            limit = f"a line over {MAX_LINE_BYTES >> 20} MB"
            cause = limit if main.too_long else "no Claude Code rows (JSON lines in UTF-8)"
            raise AdvisorError(f"{self.path} is not a transcript: it has {cause}")

    def load(self, whole: bool = True) -> None:
        """The first read. Raises AdvisorError for a file that is missing, unreadable or no transcript."""
        path = self.path
        try:
            if not path.is_file():
                cause = " is not a transcript: it is no regular file" if path.exists() else ": no such file"
                raise AdvisorError(f"{path}{cause}")
            self._require_transcript()
            if whole:
                self.poll()
            else:
                self._glance()
        except OSError as error:
            raise AdvisorError(f"Cannot read {describe(error)}") from error


def read(path: Path, prices: PriceTable, until: float | None = None, whole: bool = True) -> Reader:
    reader = Reader(path, prices, until)
    reader.load(whole)
    return reader
