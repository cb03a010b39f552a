"""Tracks which turns are still in the conversation. Rows form a tree, and a rewind starts a new branch."""

import heapq
import zlib
from array import array
from bisect import bisect_left

from msgspec import Struct

from advisor.claude.transcript import events
from advisor.claude.transcript.events import Entry
from advisor.session.history_records import Reset
from advisor.session.meter.meter import Meter
from advisor.session.meter.meter_reading import Prefix
from advisor.session.work.turn import Turn
from advisor.session.work.turn_log import TurnLog
from advisor.usage import Tokens

_REWOUND = events.Signal("rewound")
_SIDE_TURNS_KEPT = 50
_ROWS_WORTH_PACKING = 40_000


class _SideTurn(Struct):
    """A turn that a rewind dropped. A second terminal on the same session may still continue from that turn."""

    turn: Turn
    follows: int  # The number of the previous turn.
    end: Prefix  # The conversation's size and cache state after this turn.


class _Rewind(Struct):
    dropped: list[Turn]
    before: Prefix


class Branch:
    def __init__(self, work: TurnLog, meter: Meter) -> None:
        self._work = work
        self._meter = meter
        self._turn_of: dict[str, int] = {}  # Maps each row's uuid to the number of the turn that the row descends from.
        self._packed = b""  # The sorted fingerprints of rows from before a compaction, in a fifteenth of the memory.
        self.latest_rewind: Reset | None = None
        self._side_turns: dict[int, _SideTurn] = {}
        self._unconfirmed: _Rewind | None = None  # The latest rewind is in doubt until a request confirms it.

    def has(self, uuid: str) -> bool:
        if uuid in self._turn_of:
            return True
        if not self._packed:
            return False
        packed = memoryview(self._packed).cast("Q")
        fingerprint = _fingerprint(uuid)
        index = bisect_left(packed, fingerprint)
        return index < len(packed) and packed[index] == fingerprint

    def compacted(self) -> None:
        """No rewind reaches past a compaction, so all that still matters of an earlier row is that it was seen."""
        if len(self._turn_of) < _ROWS_WORTH_PACKING:
            return
        newer = sorted(map(_fingerprint, self._turn_of))
        self._packed = array("Q", heapq.merge(memoryview(self._packed).cast("Q"), newer)).tobytes()
        self._turn_of = {}

    def link(self, entry: Entry, uuid: str) -> Turn | None:
        """Place a row in the tree. If the row rewinds the conversation, return the first turn that is dropped."""
        current = self._work.turns[-1].number
        if entry.parent is None:
            turn = 0
        else:
            turn = self._turn_of.get(entry.parent, current)

        dropped = []
        if turn != current and (
            isinstance(entry.event, events.Prompt | events.SlashCommand) or entry.event == _REWOUND
        ):
            dropped = self._go_on_from(turn, is_certain=entry.event == _REWOUND)
            turn = self._work.turn.number
        if dropped:
            self.latest_rewind = Reset("rewind", entry.at or 0, uuid, last_turn=dropped[-1].number)
        self._turn_of[uuid] = turn
        return dropped[0] if dropped else None

    def _go_on_from(self, number: int, is_certain: bool) -> list[Turn]:
        """Make the turn with this number the latest, and return the turns that are dropped as a result."""
        returning: list[_SideTurn] = []
        while number in self._side_turns:
            returning.insert(0, self._side_turns.pop(number))
            number = returning[0].follows

        before = self._meter.prefix
        dropped = self._work.rewind_after(number)
        self._set_aside(dropped, before)
        if returning and self._work.turn.number == number:
            self._work.restore([each.turn for each in returning])
            self._unconfirmed = None
            self._meter.rewound(returning[-1].end)
        elif dropped and dropped[0].prefix:
            self._unconfirmed = None if is_certain else _Rewind(dropped, before)
            self._meter.rewound(dropped[0].prefix)
        return dropped

    def _set_aside(self, dropped: list[Turn], last_end: Prefix) -> None:
        follows = self._work.turn.number
        ends = [*(turn.prefix or last_end for turn in dropped[1:]), last_end]
        for turn, end in zip(dropped, ends, strict=False):
            self._side_turns[turn.number] = _SideTurn(turn, follows, end)
            follows = turn.number
        for number in list(self._side_turns)[:-_SIDE_TURNS_KEPT]:
            del self._side_turns[number]

    def adopt(self, uuid: str | None) -> None:
        """Assign a row to the latest turn, whatever parent the row names."""
        if uuid is not None:
            self._turn_of[uuid] = self._work.turn.number

    def confirm(self, tokens: Tokens, uuid: str | None) -> None:
        """Undo a supposed rewind if the next request's size disproves it. The client sometimes names a stale parent."""
        rewind = self._unconfirmed
        self._unconfirmed = None
        if rewind and self._meter.disproves_rewind(tokens, rewind.before):
            self.latest_rewind = None
            self._work.restore(rewind.dropped)
            self._meter.rewind_undone(rewind.before)
            for turn in rewind.dropped:
                self._side_turns.pop(turn.number, None)
            if self._work.turn is not rewind.dropped[-1]:
                self._work.turn.prefix = rewind.before
        if tokens.context >= self._meter.prefix.cached:
            self.adopt(uuid)


def _fingerprint(uuid: str) -> int:
    """64 bits that are the same in every process, which `hash` would not be."""
    data = uuid.encode(errors="replace")
    return zlib.crc32(data) << 32 | zlib.crc32(data[::-1])
