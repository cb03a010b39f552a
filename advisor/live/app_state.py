"""All that the app shows, as one value that the monitor's thread hands to the screen's."""

from msgspec import Struct

from advisor.advice.advice import Advice
from advisor.brief.audit import Audit, audit
from advisor.claude.settings import ClientSettings
from advisor.config import Config, Setup
from advisor.live.board import BoardEntry
from advisor.live.history import SessionHistory
from advisor.live.plugin_orders import PluginState
from advisor.session.session import Session
from advisor.setup import settings_entries


class SessionPast(Struct, frozen=True):
    latest_reset: str | None = None  # The kind of reset, such as "trim", that an undo would take back.
    audit: Audit | None = None


class CaptionLine(Struct, frozen=True):
    text: str
    lead: str = ""  # These words come before the text, and stand out.


class Caption(Struct, frozen=True):
    """What the demo says about one of its scenes."""

    number: int
    of: int
    title: str
    lines: tuple[CaptionLine, ...]


class AppState(Struct, frozen=True):
    advice: Advice | None = None  # The advice is for the followed session.
    past: SessionPast = SessionPast()
    history: SessionHistory = SessionHistory()
    loading: float | None = None
    board: tuple[BoardEntry, ...] = ()
    session_names: dict[str, str] = {}  # By id, for the other sessions that used most of a plan's limits.
    config: Config = Config()
    setup: Setup | None = None  # Pages that read other sessions price them with this.
    guard_note: str = ""  # The note says why the guard is off, and is empty while the guard is on.
    can_deliver_brief: bool = False
    armed: bool = False
    brief_is_behind: bool = False  # The user edited the brief, and the session has gone on since.
    plugin: PluginState = PluginState()
    trims_first: bool = False  # The cache is cold, and the plugin will trim before the next request.
    week_usd: float | None = None  # What the advisor has saved in the last week, while an automatic mode is set up.
    problems: tuple[str, ...] = ()
    caption: Caption | None = None


def past_of(session: Session) -> SessionPast:
    reset = session.latest_reset
    return SessionPast(latest_reset=reset.kind if reset else None, audit=audit(session.work.turns, session.home))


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
