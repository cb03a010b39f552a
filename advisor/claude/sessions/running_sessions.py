"""Lists the sessions that are running now, from the `<pid>.json` files that Claude Code keeps in `sessions/`.

The key files in the same folder are private to Claude Code, and are never opened.
"""

import contextlib
import os
import sys
import time
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from advisor.claude.sessions import project_transcripts
from advisor.store import files

_Life = Literal["alive", "dead", "unknown"]
# A client whose process we cannot see is dropped after this much silence, when it has no cache left to lose.
_UNCHECKED_SECONDS = 2 * 3600
_CLOCK_SLACK_SECONDS = 60


class RunningSession(Struct, frozen=True):
    pid: int
    session_id: str
    cwd: str = ""
    name: str | None = None
    status: str | None = None
    waiting_for: str | None = None  # What the client needs from the user, such as "permission prompt".
    started_at: float | None = None
    slot: str = ""  # The name of the client's file in `sessions/`, which stays the same when the session id changes.
    is_certain: bool = True  # False for a client in another container, whose process we cannot see.
    updated_at: float | None = None
    entrypoint: str | None = None  # What runs the client, such as "cli" or "claude-desktop".
    version: str | None = None

    @property
    def busy(self) -> bool | None:
        if self.status is None:
            return None
        return self.status in ("busy", "shell")


class _Entry(Struct, frozen=True, rename="camel"):
    """A file in Claude Code's `sessions/`. Most fields take any type, so that a changed type cannot hide a session."""

    pid: int
    session_id: str
    cwd: str = ""
    name: Any = None
    status: Any = None
    waiting_for: Any = None
    started_at: Any = None
    updated_at: Any = None
    proc_start: Any = None
    pid_domain: Any = None
    entrypoint: Any = None
    version: Any = None


def running(root: Path) -> list[RunningSession]:
    found = []
    for path, entry in _entries(root):
        life = _life(entry)
        if life == "alive" or (life == "unknown" and _was_lately_active(root, path, entry)):
            client = RunningSession(
                pid=entry.pid,
                session_id=entry.session_id,
                cwd=entry.cwd,
                name=_text(entry.name),
                status=_text(entry.status),
                waiting_for=_text(entry.waiting_for),
                started_at=_seconds(entry.started_at),
                slot=path.stem,
                is_certain=life == "alive",
                updated_at=_seconds(entry.updated_at),
                entrypoint=_text(entry.entrypoint),
                version=_text(entry.version),
            )
            found.append(client)
    return found


def has_exited(root: Path, session_id: str) -> bool:
    """Whether the session's process is known to be dead.

    A missing entry proves nothing, because some versions of Claude Code keep no list of their running sessions.
    """
    states = {_life(entry) for _, entry in _entries(root) if entry.session_id == session_id}
    return states == {"dead"}


def above_us(live: list[RunningSession]) -> RunningSession | None:
    """The client that this process descends from."""
    import psutil  # psutil is imported late, because the import is slow and hooks seldom need it.

    by_pid = {entry.pid: entry for entry in live if entry.is_certain}
    with contextlib.suppress(psutil.Error):
        for parent in psutil.Process().parents():
            if parent.pid in by_pid:
                return by_pid[parent.pid]
    return None


def _entries(root: Path) -> list[tuple[Path, _Entry]]:
    found = []
    for path in sorted((root / "sessions").glob("*.json")):
        entry = files.load(path, _Entry)
        if entry:
            found.append((path, entry))
    return found


def _text(value: object) -> str | None:
    if isinstance(value, str):
        return value
    return None


def _seconds(milliseconds: object) -> float | None:
    if isinstance(milliseconds, int | float) and 0 < milliseconds < 1e14:
        return milliseconds / 1000
    return None


def _life(entry: _Entry) -> _Life:
    """Whether an entry's client still runs. A crash leaves the entry behind, and another process may reuse the pid."""
    if _is_foreign(entry.pid_domain):
        return "unknown"
    if not 0 < entry.pid < 2**31:
        return "dead"
    if sys.platform == "linux":
        return _life_on_linux(entry)
    return _life_by_start_time(entry)


def _is_foreign(domain: object) -> bool:
    """Whether a client's pid belongs to another container or operating system, where we cannot look the pid up."""
    if not isinstance(domain, str):
        return False
    system, _, _ = domain.partition(":")
    if system not in ("linux", "darwin", "win32"):
        return False
    if system == sys.platform == "linux":
        # On Linux, Claude Code ends the pid domain with the name of the pid namespace.
        with contextlib.suppress(OSError):
            return not domain.endswith(os.readlink("/proc/self/ns/pid"))
    return system != sys.platform


def _life_on_linux(entry: _Entry) -> _Life:
    """Compares the process's start time in ticks since boot, which a change of the system clock cannot upset."""
    try:
        _, _, after_name = Path(f"/proc/{entry.pid}/stat").read_bytes().rpartition(b")")
        fields = after_name.decode().split()
        state = fields[0]
        start_ticks = fields[19]
    except (FileNotFoundError, ProcessLookupError):
        return "dead"
    except (OSError, IndexError):
        return "unknown"
    stated_ticks = str(entry.proc_start)
    has_ended = state in "ZX"
    pid_was_reused = stated_ticks.isdigit() and stated_ticks != start_ticks
    if has_ended or pid_was_reused:
        return "dead"
    return "alive"


def _life_by_start_time(entry: _Entry) -> _Life:
    import psutil

    try:
        born = psutil.Process(entry.pid).create_time()
    except psutil.NoSuchProcess:
        return "dead"
    except psutil.Error:
        return "unknown"
    started = _seconds(entry.started_at)
    if started and born > started + _CLOCK_SLACK_SECONDS:
        return "dead"  # A process that started after the session did has only reused the client's pid.
    return "alive"


def _was_lately_active(root: Path, path: Path, entry: _Entry) -> bool:
    try:
        latest = _seconds(entry.updated_at) or path.stat().st_mtime
        if entry.status == "busy":
            # During a long turn, Claude Code writes to the transcript but does not update its entry in `sessions/`.
            transcript = project_transcripts.transcript_of(root, entry.session_id, entry.cwd)
            if transcript:
                latest = max(latest, transcript.stat().st_mtime)
    except OSError:
        return False
    return time.time() - latest < _UNCHECKED_SECONDS
