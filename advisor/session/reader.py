"""A session kept in step with its files: the transcript, its subagents and its log of side calls."""

import contextlib
import math
import os
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from advisor import words
from advisor.baseline.table import PriceTable
from advisor.errors import AdvisorError, describe
from advisor.session.session import Session
from advisor.transcript import events
from advisor.transcript.events import Entry
from advisor.transcript.parse import belongs_to
from advisor.transcript.tail import MAX_LINE_BYTES, Replaced, Tail

CALL_LOG = Path("subagents/model-calls/calls.jsonl.record")
_HEAD_STEP, _HEAD_LIMIT = 32 << 10, 4 << 20
_SUBAGENT_FOLDERS_SINCE = (2, 1, 14)  # the oldest client seen to use them
_DATED = (
    *(events.Response, events.Prompt, events.Results, events.Boundary, events.RequestSent),
    *(events.Command, events.Notice, events.Queued, events.Remark),
)

# "figures" is enough for a report, but not for advice. "advice" leaves out subagents' files, and so the total.
Purpose = Literal["everything", "figures", "advice"]


class Totals(Struct, frozen=True):
    """What reading the files gave, beside the session."""

    spent_usd: float | None = None
    skipped_lines: int = 0
    problems: tuple[str, ...] = ()


class Reader:
    """`until` shows the session as it stood at that time. `subagent_files` spares it the search for them."""

    def __init__(
        self,
        path: Path,
        prices: PriceTable,
        until: float | None = None,
        purpose: Purpose = "everything",
        subagent_files: list[str] | None = None,
    ) -> None:
        self.path = path
        self._purpose = purpose
        self._prices = prices
        self._until = until
        self._subagent_files = subagent_files
        self._start_over()

    def _start_over(self) -> None:
        self.session = Session(self.path, self._prices, self._purpose == "figures")
        self.caught_up = False  # the last poll reached the end of every file
        self.file_of: dict[str, str] = {}  # each subagent response's, for a report
        self._main = Tail(self.path, "figures" if self._purpose == "figures" else "all")
        self._asides: dict[str, Tail] = {}
        self._unreadable: dict[str, str] = {}
        self._calls: deque[Entry] = deque()  # read from the log, and not yet due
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
        is_whole = not (self._purpose == "advice" or self._unreadable or all_lost)
        return is_whole and not (ledger.unpriced_models or ledger.unmeasured)

    @property
    def totals(self) -> Totals:
        spent = self.session.ledger.priced_usd if self.spend_is_known else None
        return Totals(spent, self.skipped_lines, tuple(self.problems))

    @property
    def unreadable(self) -> list[str]:
        return list(self._unreadable.values())

    @property
    def problems(self) -> list[str]:
        found = [f"Spend is unknown: cannot read {cause}" for cause in self.unreadable]
        if unmeasured := self.session.ledger.unmeasured:
            found.append(f"Spend is unknown: {words.count(unmeasured, 'response')} came with no token counts")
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
        self._read_calls()
        self._read_main(start + most_bytes)
        if self._main.offset < start + most_bytes:
            self._apply_calls(math.inf)
        self.caught_up = self._read_asides(start + most_bytes - self._main.offset)

    def _read_main(self, stop: int | None) -> None:
        if self._reached_until:
            return
        until, apply, calls = self._until, self.session.apply, self._calls
        for entry in self._main.read(stop):
            if until is not None and entry.at is not None and entry.at > until and isinstance(entry.event, _DATED):
                if entry.uuid is None:
                    # Only the conversation's rows are in order. A fork opens with the queue's rows for its first
                    # prompt, ahead of the older history that it copies.
                    continue
                self._reached_until = True
                return
            if calls and entry.at is not None and entry.uuid is not None:
                self._apply_calls(entry.at)
            apply(entry)

    def _read_calls(self) -> None:
        self._read_aside(str(self.path.parent / self.path.stem / CALL_LOG), sys.maxsize, self._calls.append)

    def _apply_calls(self, until: float) -> None:
        """In their place among the transcript's rows, so that a file read at once folds as one followed live."""
        while self._calls and (self._calls[0].at or 0) <= until:
            self.session.apply(self._calls.popleft())

    def _read_asides(self, most_bytes: int) -> bool:
        """True if that many bytes were more than enough."""
        for name in self._aside_files() if most_bytes > 0 else ():
            most_bytes -= self._read_aside(name, most_bytes, self.session.apply)
            if most_bytes <= 0:
                break
        return most_bytes > 0

    def _read_aside(self, name: str, most_bytes: int, take: Callable[[Entry], None]) -> int:
        """Gives the bytes that it read."""
        if name not in self._asides:
            self._asides[name] = Tail(Path(name), "spend")
        tail = self._asides[name]
        start = tail.offset
        try:
            for entry in tail.read(start + most_bytes):
                is_copy = name.endswith(CALL_LOG.name) and isinstance(entry.event, events.Response)  # of a call's bill
                if not is_copy and (self._until is None or (entry.at or 0) <= self._until):
                    take(entry)
                    if self._purpose == "figures" and isinstance(entry.event, events.Response):
                        self.file_of.setdefault(entry.event.id, name)
            self._unreadable.pop(name, None)
        except Replaced:  # the ledger counts nothing twice
            del self._asides[name]
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self._unreadable[name] = words.one_line(describe(error))
        return tail.offset - start

    def _aside_files(self) -> list[str]:
        folder = self.path.parent / self.path.stem
        if self._purpose == "advice":
            return []
        if self._subagent_files is not None:
            return self._subagent_files
        errors: list[OSError] = []
        walk = os.walk(folder / "subagents", onerror=errors.append)
        found = [os.path.join(at, name) for at, _, names in walk for name in names if name.endswith(".jsonl")]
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
                    self._owned[path] = belongs_to(row, self.session.id)
        return self._owned.get(path, False)

    def _require_transcript(self) -> None:
        """An empty file is a session that has yet to begin; anything else must start with rows that we know."""
        main = self._main
        while not main.recognised and main.offset < _HEAD_LIMIT and self.poll(_HEAD_STEP):
            pass
        if not main.recognised and (main.offset or main.unfinished):
            limit = f"a line over {MAX_LINE_BYTES >> 20} MB"
            cause = limit if main.too_long else "no Claude Code rows (JSON lines in UTF-8)"
            raise AdvisorError(f"{self.path} is not a transcript: it has {cause}")

    def load(self) -> None:
        """The first read. Raises AdvisorError for a file that is no transcript."""
        path = self.path
        try:
            if not path.is_file():
                cause = " is not a transcript: it is no regular file" if path.exists() else ": no such file"
                raise AdvisorError(f"{path}{cause}")
            self._require_transcript()
            self.poll()
        except OSError as error:
            raise AdvisorError(f"Cannot read {describe(error)}") from error


def read(path: Path, prices: PriceTable, until: float | None = None) -> Reader:
    reader = Reader(path, prices, until)
    reader.load()
    return reader


def read_for_advice(path: Path, prices: PriceTable, until: float | None = None) -> Reader:
    """Gives the same advice as `read`. It skips the subagents' files, so the spend is unknown."""
    reader = Reader(path, prices, until, "advice")
    reader.load()
    return reader
