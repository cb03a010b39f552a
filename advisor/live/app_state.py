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
from advisor.session.meter import Meter

_RECEIPT_IS_NEWS_FOR = 8  # The overview shows a new receipt for this many requests.


class SessionPast(Struct, frozen=True):
    timeline: Timeline = Timeline()
    receipts: tuple[Receipt, ...] = ()
    receipts_basis: object = None
    new_receipt: Receipt | None = None
    audit: Audit | None = None


class AppState(Struct, frozen=True):
    advice: Advice | None = None  # The advice is for the followed session.
    past: SessionPast = SessionPast()
    loading: float | None = None
    board: tuple[BoardEntry, ...] = ()
    config: Config = Config()
    guard_note: str = ""  # The note says why the guard is off, and is empty while the guard is on.
    can_deliver_brief: bool = False
    armed: bool = False
    brief_is_behind: bool = False  # The user edited the brief, and the session has gone on since.
    plugin: PluginState = PluginState()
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
    session = watched.session
    meter = session.meter
    receipts_basis = (setup, basis(meter, watched.outside))
    paid = earlier.receipts
    if receipts_basis != earlier.receipts_basis:
        paid = tuple(receipts(meter, setup, watched.outside))
    return SessionPast(
        timeline=timeline.of(meter),
        receipts=paid,
        receipts_basis=receipts_basis,
        new_receipt=_new_receipt(paid, meter),
        audit=audit(session.work.turns, session.home),
    )


def _new_receipt(newest_first: tuple[Receipt, ...], meter: Meter) -> Receipt | None:
    if not newest_first:
        return None
    newest = newest_first[0]
    if len(meter.requests) > _RECEIPT_IS_NEWS_FOR:
        cutoff = meter.requests[-_RECEIPT_IS_NEWS_FOR - 1].start or 0
        if newest.at < cutoff:
            return None
    return newest


def guard_note(setup: Setup, settings: ClientSettings) -> str:
    if switch := settings_entries.switched_off(settings):
        return f"guard off: {switch}"
    if not settings_entries.is_hooked(settings, "PreCompact"):
        return "no guard"
    if setup.is_unreadable:
        return "guard off: mend the config"
    if not setup.config.guard.compact:
        return "guard off in the config"
    return ""
