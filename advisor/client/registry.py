"""The sessions that are running now. Only `<pid>.json` is opened: the key files beside it are the client's own."""

import contextlib
import os
from pathlib import Path
from typing import Any

import psutil
from msgspec import Struct
from msgspec.structs import replace

from advisor import storage


class Running(Struct, frozen=True, rename="camel"):
    pid: int
    session_id: str
    cwd: str = ""
    name: Any = None
    status: Any = None
    pid_domain: Any = None
    slot: str = ""  # its file's name, which stays the same while the session id changes

    @property
    def busy(self) -> bool | None:
        return None if self.status is None else self.status in ("busy", "shell")


def running(root: Path) -> list[Running]:
    entries = {path.stem: storage.load(path, Running) for path in sorted((root / "sessions").glob("*.json"))}
    return [replace(entry, slot=slot) for slot, entry in entries.items() if entry and _is_alive(entry)]


def above_us(live: list[Running]) -> Running | None:
    """The client that this process descends from."""
    by_pid = {entry.pid: entry for entry in live}
    with contextlib.suppress(psutil.Error):
        return next((by_pid[parent.pid] for parent in psutil.Process().parents() if parent.pid in by_pid), None)
    return None


def _is_alive(entry: Running) -> bool:
    """A crash leaves its entry behind. One from another container cannot be checked, and is believed."""
    if isinstance(entry.pid_domain, str) and entry.pid_domain.startswith("linux:"):
        with contextlib.suppress(OSError):
            if not entry.pid_domain.endswith(os.readlink("/proc/self/ns/pid")):
                return True
    return 0 < entry.pid < 2**31 and psutil.pid_exists(entry.pid)
