"""All that has been read of one session's files so far. A checkpoint stores exactly this."""

import math
from collections import deque
from pathlib import Path

from advisor.session.session import Session
from advisor.transcript.events import Entry
from advisor.transcript.parse import Depth
from advisor.transcript.tail import Tail

CALL_LOG = Path("subagents/model-calls/calls.jsonl.record")


class ReadingState:
    def __init__(self, session: Session, depth: Depth) -> None:
        path = session.path
        self.session = session
        self.transcript = Tail(path, depth)
        self.call_log = Tail(path.parent / path.stem / CALL_LOG, "spend")
        self.subagents: dict[str, Tail] = {}
        self.latest_at = -math.inf  # the latest date in any of the files
        # False once reading afresh might give something else, as when a call arrives too late for its place.
        self.is_exact = True
        self._waiting_calls: deque[Entry] = deque()
        self._latest_row_at = -math.inf
        self._early_call_at = -math.inf

    @property
    def tails(self) -> list[Tail]:
        return [self.transcript, self.call_log, *self.subagents.values()]

    @property
    def bytes_read(self) -> int:
        return sum(tail.offset for tail in self.tails)

    @property
    def has_subagents(self) -> bool:
        return any(tail.offset for tail in self.subagents.values())

    def add_row(self, entry: Entry) -> None:
        """Fold a row of the transcript, after the logged calls that are dated before it."""
        at = entry.at
        if at is not None:
            if at > self.latest_at:
                self.latest_at = at
            if entry.uuid is not None:
                if at > self._latest_row_at:
                    self._latest_row_at = at
                if self._latest_row_at < self._early_call_at:
                    self.is_exact = False
                while self._waiting_calls and (self._waiting_calls[0].at or 0) <= at:
                    self.session.apply(self._waiting_calls.popleft())
        self.session.apply(entry)

    def add_call(self, entry: Entry) -> None:
        """A logged call waits for its place among the transcript's rows."""
        at = entry.at or 0
        if at <= self._latest_row_at:
            self.is_exact = False
        self.latest_at = max(self.latest_at, at)
        self._waiting_calls.append(entry)

    def add_subagent_row(self, entry: Entry) -> None:
        self.latest_at = max(self.latest_at, entry.at or 0)
        self.session.apply(entry)

    def fold_waiting_calls(self) -> None:
        """At the end of the transcript there is no later row to wait for."""
        while self._waiting_calls:
            entry = self._waiting_calls.popleft()
            self._early_call_at = max(self._early_call_at, entry.at or 0)
            self.session.apply(entry)
