"""All that the app shows, as one value that the monitor's thread hands to the screen's."""

from msgspec import Struct

from advisor.advice.view import View
from advisor.brief import armed
from advisor.brief.audit import Audit, audit
from advisor.client.settings import ClientSettings
from advisor.config import AlertsConfig, Setup
from advisor.errors import AdvisorError
from advisor.hooks import entries
from advisor.live import timeline
from advisor.live.board import Row
from advisor.live.timeline import Timeline
from advisor.live.watch import Watch
from advisor.pricing.receipts import Receipt, basis, receipts

_RECEIPT_IS_NEWS_FOR = 8  # requests


class Record(Struct, frozen=True):
    """The followed session's past, and its set-up."""

    timeline: Timeline = Timeline()
    receipts: tuple[Receipt, ...] = ()
    receipts_basis: object = None
    new_receipt: Receipt | None = None
    audit: Audit | None = None
    last_activity: float | None = None
    guard_note: str = ""  # why it is off
    can_deliver_brief: bool = False
    brief_budget: int = 0
    chars_per_token: float = 1


class State(Struct, frozen=True):
    view: View | None = None
    record: Record = Record()
    loading: float | None = None
    board: tuple[Row, ...] = ()
    armed: bool = False
    brief_edited_at: float | None = None
    alerts: AlertsConfig = AlertsConfig()
    problems: tuple[str, ...] = ()

    @property
    def brief_is_behind(self) -> bool:
        """The user edited the brief, and the session has gone on since."""
        return self.brief_edited_at is not None and (self.record.last_activity or 0) > self.brief_edited_at

    def arm(self, now: float) -> str:
        """Arms the brief that is shown, and says so. Raises AdvisorError and OSError."""
        if self.view is None or self.loading is not None:
            raise AdvisorError("The transcript is still being read, so the brief is not complete yet.")
        if not self.record.can_deliver_brief:
            raise AdvisorError("No hook would deliver it. Run `session-advisor install`, or copy the brief with c.")
        armed.arm(self.view.path, self.view.advice.brief, now)
        which = "The brief that you edited before the latest work" if self.brief_is_behind else "The brief"
        return f"{which} is armed, and /clear is copied. Paste it in Claude Code."


def record_of(watch: Watch, setup: Setup, earlier: Record) -> Record:
    session, meter, settings = watch.session, watch.session.meter, watch.around.settings
    # The head and tail alone would give a false past.
    grounds = None if session.partial else (setup, basis(meter, watch.around))
    paid = earlier.receipts
    if grounds != earlier.receipts_basis:
        paid = tuple(receipts(meter, setup, watch.around)) if grounds else ()
    recent = meter.requests[-_RECEIPT_IS_NEWS_FOR - 1 : -_RECEIPT_IS_NEWS_FOR]
    return Record(
        timeline=Timeline() if session.partial else timeline.of(meter),
        receipts=paid,
        receipts_basis=grounds,
        new_receipt=paid[0] if paid and not (recent and (recent[0].start or 0) > paid[0].at) else None,
        audit=None if session.partial else audit(session.work.turns, session.home),
        last_activity=session.last_activity,
        guard_note=_guard_note(setup, settings),
        can_deliver_brief=entries.is_hooked(settings, "SessionStart"),
        brief_budget=setup.config.brief.budget_tokens,
        chars_per_token=meter.chars_per_token,
    )


def _guard_note(setup: Setup, settings: ClientSettings) -> str:
    if switch := entries.switched_off(settings):
        return f"guard off: {switch}"
    if not entries.is_hooked(settings, "PreCompact"):
        return "guard off: session-advisor install"
    if setup.problem:
        return "guard off: mend the config"
    return "" if setup.config.guard.compact else "guard off in the config"
