"""Which turns are still in the conversation. Rows form a tree, and a rewind starts a new branch of it."""

from advisor.session.meter import Meter
from advisor.session.meter_reading import Prefix
from advisor.session.turn import Turn
from advisor.session.work import Work
from advisor.transcript import events
from advisor.transcript.events import Entry
from advisor.usage import Tokens

_REWOUND = events.Signal("rewound")


class Branch:
    def __init__(self, work: Work, meter: Meter) -> None:
        self._work = work
        self._meter = meter
        self._turn_of: dict[str, int] = {}  # by a row's uuid, the turn it descends from
        self._unconfirmed: tuple[list[Turn], Prefix] | None = None  # what a rewind dropped, until a request shows it

    def has(self, uuid: str) -> bool:
        return uuid in self._turn_of

    def link(self, entry: Entry, uuid: str) -> Turn | None:
        """A prompt or command that descends from an earlier turn is a rewind. Gives the first turn that it drops."""
        turn = current = self._work.turns[-1].number
        if entry.parent != "":
            turn = 0 if entry.parent is None else self._turn_of.get(entry.parent, current)
        dropped = []
        if turn != current and (isinstance(entry.event, events.Prompt | events.Command) or entry.event == _REWOUND):
            dropped = self._work.rewind_after(turn)
            if dropped and dropped[0].prefix:
                self._unconfirmed = None if entry.event == _REWOUND else (dropped, self._meter.prefix)
                self._meter.rewound(dropped[0].prefix)
            turn = self._work.turn.number
        self._turn_of[uuid] = turn
        return dropped[0] if dropped else None

    def adopt(self, uuid: str | None) -> None:
        """The row belongs to the latest turn, whatever its parent."""
        if uuid is not None:
            self._turn_of[uuid] = self._work.turn.number

    def confirm(self, tokens: Tokens, uuid: str | None) -> None:
        """The client sometimes names a stale parent. What a request read shows where it really went on from."""
        if self._unconfirmed:
            (dropped, before), self._unconfirmed = self._unconfirmed, None
            if self._meter.disproves_rewind(tokens, before):
                self._work.restore(dropped)
                self._meter.rewind_undone(before)
                if self._work.turn is not dropped[-1]:
                    self._work.turn.prefix = before
        if tokens.context >= self._meter.prefix.cached:
            self.adopt(uuid)
