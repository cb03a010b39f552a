"""All that has been read of one session's files so far. A checkpoint stores exactly this."""

import math
from collections import deque
from pathlib import Path

from advisor.claude.transcript.events import Entry
from advisor.claude.transcript.rows import Depth
from advisor.claude.transcript.tail import Tail
from advisor.session.session import Session

CALL_LOG = Path("subagents/model-calls/calls.jsonl.record")


class ReadingState:
    def __init__(self, session: Session, depth: Depth) -> None:
        path = session.path
        self.session = session
        self.transcript = Tail(path, depth)
        self.call_log = Tail(path.parent / path.stem / CALL_LOG, "aside")
        self.subagents: dict[str, Tail] = {}
        self.latest_at = -math.inf  # The latest timestamp in any of the session's files.
        # The state stops being exact when a fresh read could differ, as when a logged call is read too late.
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
        """Apply a transcript row to the session, after any logged calls with an earlier timestamp."""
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
        """Hold a logged call back until the transcript's rows reach the call's timestamp."""
        at = entry.at or 0
        if at <= self._latest_row_at:
            self.is_exact = False
        self.latest_at = max(self.latest_at, at)
        self._waiting_calls.append(entry)

    def add_subagent_row(self, entry: Entry, file: str) -> None:
        self.latest_at = max(self.latest_at, entry.at or 0)
        self.session.apply_from_agent(entry, self.session.agents[file])

    def fold_waiting_calls(self) -> None:
        """Apply the logged calls that are still held back when the end of the transcript is reached."""
        while self._waiting_calls:
            entry = self._waiting_calls.popleft()
            self._early_call_at = max(self._early_call_at, entry.at or 0)
            self.session.apply(entry)
