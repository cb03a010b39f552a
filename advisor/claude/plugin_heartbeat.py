"""What our plugin says of itself in a session. Some moves exist only while it is listening."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from advisor.setup import plugin_files
from advisor.store import records

SILENCE_SECONDS = 15  # the plugin writes a heartbeat every five
STOPPED_BY_ESCAPE = "After an interruption, Claude Code waits for you. Empty its input box, and type /advise there."
_PING_SECONDS = 20  # how long after its time a ping may still be under way

PingObstacle = Literal["nothing-to-fork", "other-model", "interrupted"]
PauseCause = Literal["loop", "budget", "limit", "fan-out"]
PauseAnswer = Literal["go on", "trim and go on", "stop"]


class Pause(Struct, frozen=True, rename="camel"):
    """The brake holds some work until the user answers this."""

    id: str
    cause: PauseCause
    agent: str | None  # the subagent that it is about, if it is about only one
    title: str  # it follows "Paused: "
    text: str
    options: dict[PauseAnswer, str]  # each with its label
    for_claude: str  # what Claude is told if the user stops the work
    answer_file: str  # the app answers by writing this
    wake_files: str  # the plugin ends each wait for this pause by writing a file whose path begins like this


class Heartbeat(Struct, frozen=True, rename="camel"):
    """The plugin writes this every few seconds, which shows that it is listening."""

    at: float
    prompt: str | None
    ping_at: float | None = None  # when it is really going to ping
    warm_until: float | None = None  # when the cache goes cold after the last planned ping
    ping_obstacle: PingObstacle | None = None
    is_acting: bool = False  # it is carrying out an order
    is_stopped: bool = False  # after an Escape, the client runs no command for it until the user sends something
    refuses_threshold: bool = False  # the client does not let it set the variable that starts a trim
    pause: Pause | None = None

    def expects_to_ping(self, now: float) -> bool:
        return self.ping_at is not None and not self.ping_obstacle and now < self.ping_at + _PING_SECONDS


class PluginFacts(Struct, frozen=True):
    is_listening: bool = False
    is_installed: bool = False
    kept_warm_until: float | None = None
    obstacle: str | None = None  # why a trim, a compaction, a clear or a handoff cannot be ordered from outside now
    pause: Pause | None = None


def file_for(session_id: str) -> Path:
    return records.HEARTBEATS.file(session_id)


def load(session_id: str, now: float) -> Heartbeat | None:
    """None unless the session's plugin is listening."""
    beat = records.HEARTBEATS.load(session_id, Heartbeat)
    if beat is None or abs(now - beat.at) >= SILENCE_SECONDS:
        return None
    return beat


def is_listening(session_id: str, now: float) -> bool:
    return load(session_id, now) is not None


def facts(root: Path, session_id: str, now: float) -> PluginFacts:
    beat = load(session_id, now)
    if beat is None:
        return PluginFacts(is_installed=plugin_files.is_present(root))
    return PluginFacts(
        is_listening=True,
        is_installed=True,
        kept_warm_until=beat.warm_until if beat.expects_to_ping(now) else None,
        obstacle=STOPPED_BY_ESCAPE if beat.is_stopped else None,
        pause=beat.pause,
    )
