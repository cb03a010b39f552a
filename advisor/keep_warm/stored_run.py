"""One spell of keeping a session warm: its stored record, and what is said about it."""

from msgspec import Struct

from advisor import words
from advisor.moves.actions import Compact
from advisor.plugin_link import outcomes
from advisor.plugin_link.outcomes import Outcome
from advisor.store import records

STOPPED_BY_USER = "You asked for that."


class KeepWarmRun(Struct, frozen=True):
    began: float
    format: int = 1
    is_automatic: bool = False
    may_compact: bool = False
    cap_usd: float = 0
    cold_extra_usd: float = 0  # what going cold would add
    until: float | None = None  # as the user asked; the automatic mode goes on while pings are likely to pay
    promised_usd: float = 0  # set aside from the daily cap, so that other sessions cannot cut this run short
    warm_until: float | None = None  # when the cache goes cold after the last planned ping
    next_at: float | None = None  # the time of the next request
    compacts_next: bool = False  # that request is a compaction, and not a ping
    stopped: str | None = None  # why the run stopped; None if it has not
    returned: float | None = None  # when the user's next prompt came
    summary: str | None = None  # the line shown on return; the next automatic run carries it over
    trims_on_return: bool = False  # the plan for this absence is no pings, and a trim before the first cold request

    @property
    def is_active(self) -> bool:
        return not (self.stopped or self.returned)

    @property
    def is_planned(self) -> bool:
        """Whether it still follows a plan that the user accepted."""
        return self.until is not None and not self.returned and (self.is_active or self.trims_on_return)

    @property
    def promised_until(self) -> float | None:
        """The end of the time for which the user was told that the conversation stays warm and whole."""
        if self.trims_on_return and not self.returned:
            return self.until
        if self.is_automatic or self.returned or self.stopped == STOPPED_BY_USER:
            return None
        return self.warm_until


class KeepWarmStatus(Struct, frozen=True):
    """A run with its costs so far."""

    run: KeepWarmRun
    orders: list[Outcome]
    today_usd: float  # spent by all sessions
    promised_elsewhere_usd: float  # set aside for the runs of other sessions
    daily_cap_usd: float

    @property
    def pings(self) -> list[Outcome]:
        return outcomes.pings(self.orders)

    @property
    def spent_usd(self) -> float:
        return outcomes.spent(self.orders)

    @property
    def left_today_usd(self) -> float:
        return self.daily_cap_usd - self.today_usd - self.promised_elsewhere_usd

    @property
    def compaction(self) -> Outcome | None:
        return next((each for each in self.orders if each.action_type is Compact and not each.refusal), None)

    @property
    def caps_text(self) -> str:
        own = f"{words.usd(self.spent_usd)} of {words.usd(self.run.cap_usd)} spent"
        return f"{own}; {words.usd(self.today_usd)} of {words.usd(self.daily_cap_usd)} today."

    @property
    def end_text(self) -> str:
        if self.run.warm_until is None:
            return "once Claude has replied"
        return f"until {words.clock(self.run.warm_until)}"

    @property
    def next_step_text(self) -> str:
        if self.run.next_at is None:
            return ""
        step = "Compacting" if self.run.compacts_next else "Next ping"
        return f"{step} at {words.clock(self.run.next_at)}. "

    @property
    def text(self) -> str:
        if self.run.returned:
            return self.run.summary or ""
        if self.run.trims_on_return:
            return "The cache may go cold. It is trimmed when you return."
        if self.run.stopped:
            return f"Stopped keeping warm. {self.run.stopped} {self.caps_text}"
        return f"Keeping warm {self.end_text}. {self.next_step_text}{self.caps_text}"

    @property
    def is_noteworthy(self) -> bool:
        """The automatic mode starts a run after every turn, so it says nothing until it has sent something."""
        return bool(self.orders) or not self.run.is_automatic


def load(session_id: str) -> KeepWarmRun | None:
    return records.KEEPING_WARM.load(session_id, KeepWarmRun)


def save(session_id: str, run: KeepWarmRun) -> None:
    records.KEEPING_WARM.save(session_id, run)
