"""The sessions that are running now. Only `<pid>.json` is opened: the key files beside it are the client's own."""

import contextlib
import os
import sys
import time
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from advisor import storage
from advisor.client import folders

_Life = Literal["alive", "dead", "unknown"]
_UNCHECKED_SECONDS = 2 * 3600  # an unchecked client that is silent for longer has no cache left to lose
_CLOCK_SLACK_SECONDS = 60


class RunningSession(Struct, frozen=True):
    pid: int
    session_id: str
    cwd: str = ""
    name: str | None = None
    status: str | None = None
    waiting_for: str | None = None  # such as "permission prompt"
    started_at: float | None = None
    slot: str = ""  # its file's name, which stays the same while the session id changes
    is_certain: bool = True  # false for a client in another container, whose process we cannot see
    updated_at: float | None = None

    @property
    def busy(self) -> bool | None:
        return None if self.status is None else self.status in ("busy", "shell")


class _Entry(Struct, frozen=True, rename="camel"):
    """As the client writes it. A field of a new type must not hide the session."""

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
            )
            found.append(client)
    return found


def has_exited(root: Path, session_id: str) -> bool:
    """Only on evidence: a clean exit leaves no entry, and so looks like a client that keeps no registry."""
    return {_life(entry) for _, entry in _entries(root) if entry.session_id == session_id} == {"dead"}


def above_us(live: list[RunningSession]) -> RunningSession | None:
    """The client that this process descends from."""
    import psutil  # slow to load, and hooks seldom get here

    by_pid = {entry.pid: entry for entry in live if entry.is_certain}
    with contextlib.suppress(psutil.Error):
        return next((by_pid[parent.pid] for parent in psutil.Process().parents() if parent.pid in by_pid), None)
    return None


def _entries(root: Path) -> list[tuple[Path, _Entry]]:
    paths = sorted((root / "sessions").glob("*.json"))
    return [(path, entry) for path in paths if (entry := storage.load(path, _Entry))]


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _seconds(milliseconds: object) -> float | None:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) and 0 < milliseconds < 1e14 else None


def _life(entry: _Entry) -> _Life:
    """A crash leaves its entry behind, and the pid may since have gone to another process."""
    if _is_foreign(entry.pid_domain):
        return "unknown"
    if not 0 < entry.pid < 2**31:
        return "dead"
    return _life_on_linux(entry) if sys.platform == "linux" else _life_by_start_time(entry)


def _is_foreign(domain: object) -> bool:
    """Its pid counts in another container or system. A Linux domain ends in the name of its pid namespace."""
    if not isinstance(domain, str) or (system := domain.partition(":")[0]) not in ("linux", "darwin", "win32"):
        return False
    if system == sys.platform == "linux":
        with contextlib.suppress(OSError):
            return not domain.endswith(os.readlink("/proc/self/ns/pid"))
    return system != sys.platform


def _life_on_linux(entry: _Entry) -> _Life:
    """`procStart` is in ticks since boot, so no change of the clock can upset it."""
    try:
        fields = Path(f"/proc/{entry.pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
        state, ticks = fields[0], fields[19]
    except (FileNotFoundError, ProcessLookupError):
        return "dead"
    except (OSError, IndexError):
        return "unknown"
    stated = str(entry.proc_start)
    return "dead" if state in "ZX" or (stated.isdigit() and stated != ticks) else "alive"


def _life_by_start_time(entry: _Entry) -> _Life:
    import psutil

    try:
        born = psutil.Process(entry.pid).create_time()
    except psutil.NoSuchProcess:
        return "dead"
    except psutil.Error:
        return "unknown"
    started = _seconds(entry.started_at)
    return "dead" if started and born > started + _CLOCK_SLACK_SECONDS else "alive"


def _was_lately_active(root: Path, path: Path, entry: _Entry) -> bool:
    try:
        latest = _seconds(entry.updated_at) or path.stat().st_mtime
        # In a long turn only the transcript moves.
        if entry.status == "busy" and (transcript := folders.transcript_of(root, entry.session_id, entry.cwd)):
            latest = max(latest, transcript.stat().st_mtime)
    except OSError:
        return False
    return time.time() - latest < _UNCHECKED_SECONDS
