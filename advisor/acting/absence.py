"""One spell of keeping a session warm: its record, and what is said about it."""

from pathlib import Path

from msgspec import Struct

from advisor import locations, storage, words
from advisor.acting import outcomes
from advisor.acting.outcomes import Outcome
from advisor.config import Setup

ON_REQUEST = "You asked for that."


class Absence(Struct, frozen=True):
    began: float
    format: int = 1
    is_automatic: bool = False
    may_compact: bool = False
    cap_usd: float = 0
    cold_extra_usd: float = 0  # what going cold would add
    next_at: float | None = None
    compacts_next: bool = False  # and does not ping
    stopped: str | None = None  # why
    returned: float | None = None
    summary: str | None = None  # the line on return, if anything was spent; the next automatic absence keeps it


class Keeping(Struct, frozen=True):
    """An absence with its costs so far."""

    absence: Absence
    orders: list[Outcome]
    today_usd: float
    daily_cap_usd: float

    @property
    def is_active(self) -> bool:
        return not (self.absence.stopped or self.absence.returned)

    @property
    def pings(self) -> list[Outcome]:
        return outcomes.pings(self.orders)

    @property
    def spent_usd(self) -> float:
        return outcomes.spent(self.pings)

    @property
    def compaction(self) -> Outcome | None:
        return next((each for each in self.orders if each.deed == "compact" and not each.refusal), None)

    @property
    def caps(self) -> str:
        own = f"{words.usd(self.spent_usd)} of {words.usd(self.absence.cap_usd)} spent"
        return f"{own}; {words.usd(self.today_usd)} of {words.usd(self.daily_cap_usd)} today."

    @property
    def text(self) -> str:
        absence = self.absence
        if absence.returned:
            return absence.summary or ""
        if absence.stopped:
            return f"Stopped keeping warm. {absence.stopped} {self.caps}"
        return f"Keeping warm: {self.next_step}. {self.caps}"

    @property
    def next_step(self) -> str:
        if self.absence.next_at is None:
            return "once this turn ends"
        return f"{'compacting' if self.absence.compacts_next else 'next ping'} at {words.clock(self.absence.next_at)}"

    @property
    def is_noteworthy(self) -> bool:
        """The automatic mode starts after every turn, so it says nothing until a ping is near."""
        return bool(self.orders) or not self.absence.is_automatic


def file_for(session_id: str) -> Path:
    return locations.state_file("keeping-warm", session_id)


def load(session_id: str) -> Absence | None:
    return storage.load(file_for(session_id), Absence)


def save(session_id: str, absence: Absence) -> None:
    storage.save(file_for(session_id), absence)


def with_costs(session_id: str, absence: Absence, setup: Setup, now: float) -> Keeping:
    orders = [each for each in outcomes.of_session(session_id, setup.prices) if each.absence == absence.began]
    return Keeping(absence, orders, outcomes.spent_on_pings_today(now, setup.prices), setup.config.away.daily_cap_usd)
