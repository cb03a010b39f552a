"""All that the app shows, as one value that the monitor's thread hands to the screen's."""

from msgspec import Struct

from advisor.acting.keep_warm_run import KeepWarmStatus
from advisor.advice.advice import Advice
from advisor.brief.audit import Audit, audit
from advisor.client.settings import ClientSettings
from advisor.config import Config, Setup
from advisor.hooks import settings_entries
from advisor.live import timeline
from advisor.live.board import BoardEntry
from advisor.live.plugin_link import PluginState
from advisor.live.timeline import Timeline
from advisor.live.watched_session import WatchedSession
from advisor.moves.receipts import Receipt, basis, receipts

_RECEIPT_IS_NEWS_FOR = 8  # requests


class SessionPast(Struct, frozen=True):
    timeline: Timeline = Timeline()
    receipts: tuple[Receipt, ...] = ()
    receipts_basis: object = None
    new_receipt: Receipt | None = None
    audit: Audit | None = None


class AppState(Struct, frozen=True):
    advice: Advice | None = None  # for the followed session
    past: SessionPast = SessionPast()
    loading: float | None = None
    board: tuple[BoardEntry, ...] = ()
    config: Config = Config()
    guard_note: str = ""  # why it is off
    can_deliver_brief: bool = False
    armed: bool = False
    brief_is_behind: bool = False  # the user edited the brief, and the session has gone on since
    plugin: PluginState = PluginState()  # in the followed session
    problems: tuple[str, ...] = ()

    @property
    def leading_keep_warm(self) -> KeepWarmStatus | None:
        """The keep-warm run, where it takes the recommendation's place as the headline."""
        keep_warm = self.plugin.keep_warm
        if keep_warm is None or self.advice is None or self.advice.needs_answer:
            return None
        if keep_warm.is_noteworthy or self.advice.occasion in ("expiry", "absence"):
            return keep_warm
        return None


def past_of(watched: WatchedSession, setup: Setup, earlier: SessionPast) -> SessionPast:
    session, meter = watched.session, watched.session.meter
    grounds = setup, basis(meter, watched.outside)
    paid = earlier.receipts if grounds == earlier.receipts_basis else tuple(receipts(meter, setup, watched.outside))
    recent = meter.requests[-_RECEIPT_IS_NEWS_FOR - 1 : -_RECEIPT_IS_NEWS_FOR]
    return SessionPast(
        timeline=timeline.of(meter),
        receipts=paid,
        receipts_basis=grounds,
        new_receipt=paid[0] if paid and not (recent and (recent[0].start or 0) > paid[0].at) else None,
        audit=audit(session.work.turns, session.home),
    )


def guard_note(setup: Setup, settings: ClientSettings) -> str:
    if switch := settings_entries.switched_off(settings):
        return f"guard off: {switch}"
    if not settings_entries.is_hooked(settings, "PreCompact"):
        return "no guard"
    if setup.is_unreadable:
        return "guard off: mend the config"
    return "" if setup.config.guard.compact else "guard off in the config"
