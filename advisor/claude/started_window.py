"""Remembers the auto-compact window that each running client started with.

A client follows most edits of its settings files, their variables included. But it reads `autoCompactWindow` only at
its start, and when the user types /autocompact.
"""

import contextlib
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from advisor.claude import settings
from advisor.claude.sessions import running_sessions
from advisor.claude.sessions.running_sessions import RunningSession
from advisor.claude.settings import ClientSettings
from advisor.claude.transcript.fields import dig
from advisor.store import records

_WINDOW = "autoCompactWindow"
_BY_MODEL = "modelSettings"
_SLACK_SECONDS = 5  # A client may write its settings as it starts, or just after it logs /autocompact.


class StartedWindow(Struct, frozen=True):
    read_at: float  # When the client read the window.
    scopes: dict[str, dict[str, Any]]  # Only the settings that name a window.
    is_in_doubt: bool  # We first saw the client after a file that names a window had changed.


def in_force(on_disk: ClientSettings, root: Path, home: str, client: RunningSession, set_at: float) -> ClientSettings:
    """The settings that a running client obeys. `set_at` is the time of its latest /autocompact, or 0."""
    started = _remembered(on_disk, root, home, client, set_at)
    if started is None:
        return on_disk
    scopes = []
    for scope, values in on_disk.scopes:
        others = {key: value for key, value in values.items() if key != _WINDOW}
        if isinstance(values.get(_BY_MODEL), dict):
            others[_BY_MODEL] = {model: _without_window(each) for model, each in values[_BY_MODEL].items()}
        scopes.append((scope, settings.merged(others, started.scopes.get(scope, {}))))
    # A client that started with no window was seen to drop its 400k default once a file named one.
    lost_its_default = not started.scopes and any(_windows_in(values) for _, values in on_disk.scopes)
    return replace(on_disk, scopes=tuple(scopes), window_is_in_doubt=started.is_in_doubt or lost_its_default)


def remember_all(root: Path) -> None:
    """Call this before you edit a settings file, while the files still show what the running clients started with."""
    for client in running_sessions.running(root):
        _remembered(settings.load(root, client.cwd, {}), root, client.cwd, client, set_at=0)


def _remembered(
    on_disk: ClientSettings, root: Path, home: str, client: RunningSession, set_at: float
) -> StartedWindow | None:
    if not client.started_at:
        return None
    name = f"{client.pid}-{client.started_at:.0f}"
    read_at = max(client.started_at, set_at)
    started = records.STARTED_WINDOWS.load(name, StartedWindow)
    if started and started.read_at >= read_at:
        return started

    scopes = {scope: _windows_in(values) for scope, values in on_disk.scopes if _windows_in(values)}
    files = [path for scope, paths in settings.files_by_scope(root, home).items() if scope in scopes for path in paths]
    started = StartedWindow(read_at, scopes, any(_changed_at(path) > read_at + _SLACK_SECONDS for path in files))
    if not on_disk.problems:  # A file that is broken now may have been whole at the start.
        with contextlib.suppress(OSError):
            records.STARTED_WINDOWS.save(name, started)
    return started


def _windows_in(values: dict[str, Any]) -> dict[str, Any]:
    found = {_WINDOW: values[_WINDOW]} if _WINDOW in values else {}
    if isinstance(values.get(_BY_MODEL), dict):
        for model, each in values[_BY_MODEL].items():
            if dig(each, _WINDOW) is not None:
                found.setdefault(_BY_MODEL, {})[model] = {_WINDOW: each[_WINDOW]}
    return found


def _without_window(values: object) -> object:
    if not isinstance(values, dict):
        return values
    return {key: value for key, value in values.items() if key != _WINDOW}


def _changed_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
