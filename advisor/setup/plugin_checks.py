"""The checks of `doctor` on the plugin: whether it can run, where it does, and what it does by itself."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from advisor import words
from advisor.automatic import modes
from advisor.claude import plugin_heartbeat
from advisor.claude.sessions import running_sessions
from advisor.claude.sessions.running_sessions import RunningSession
from advisor.claude.settings import ClientSettings
from advisor.config import GuardConfig, Setup
from advisor.setup import obstacles, plugin_files
from advisor.setup.diagnosis import Diagnosis

_MEND = "Run `session-advisor install --yes`."
_OLDEST_WITH_MODS = (2, 1, 287)
_HOSTS = {"claude-desktop": "the desktop app", "claude-vscode": "VS Code"}
# These move our folders. A host that is started from the Dock or a menu does not get them from the shell's profile.
_FOLDER_VARIABLES = ("SESSION_ADVISOR_CONFIG", "SESSION_ADVISOR_STATE", "XDG_CONFIG_HOME", "XDG_STATE_HOME")


def everything(setup: Setup, in_force: ClientSettings) -> Iterator[Diagnosis]:
    # The plugin leaves a script alone, so a script that is not connected is no fault.
    live = [each for each in running_sessions.running(setup.root) if not (each.entrypoint or "").startswith("sdk")]
    connected = [each for each in live if plugin_heartbeat.is_listening(each.session_id, time.time())]
    fault = _fault(setup.root, in_force)
    if fault:
        yield fault
    else:
        yield from _connections(live, connected)
        yield from _hosts(live)
    yield from _automatic(setup, plugin_runs=fault is None)


def asks_when_cold(root: Path, in_force: ClientSettings, config: GuardConfig) -> bool:
    """Whether a working plugin asks before it sends a prompt into a cold cache."""
    record = plugin_files.installed(root)
    if record is None or _fault(root, in_force):
        return False
    return record.asks_when_cold or config.prompts


def _fault(root: Path, in_force: ClientSettings) -> Diagnosis | None:
    """Why the plugin does nothing in any session."""
    obstacle = obstacles.to_plugin(root, in_force)
    if not plugin_files.is_present(root):
        text = "Not installed, so moves are copied for you to paste. `session-advisor install` adds it."
        if obstacle:
            text = f"Not installed. Claude Code would not run it, because {obstacle.cause}. {obstacle.remedy}"
        return Diagnosis("note", "Plugin", text)
    if obstacle:
        text = f"Claude Code will not load it, because {obstacle.cause}. {obstacle.remedy}"
        return Diagnosis("FIX", "Plugin", text)
    record = plugin_files.installed(root)
    if not (record and record.program and plugin_files.is_current(root)):
        text = f"It is from another release, or damaged, so moves and keeping warm may not work. {_MEND}"
        return Diagnosis("FIX", "Plugin", text)
    if not shutil.which(record.program[0]):
        return Diagnosis("FIX", "Plugin", f"Off: {record.program[0]} is gone. {_MEND}")
    return None


def _connections(live: list[RunningSession], connected: list[RunningSession]) -> Iterator[Diagnosis]:
    if not live:
        yield Diagnosis("ok", "Plugin", "Installed; no session is live")
    if connected:
        yield Diagnosis("ok", "Plugin", f"Connected in {len(connected)} of {words.count(len(live), 'live session')}")
    names_by_remedy: dict[str, list[str]] = {}
    for session in live:
        if session not in connected:
            names_by_remedy.setdefault(_how_to_connect(session), []).append(session.name or session.session_id[:8])
    for remedy, names in names_by_remedy.items():
        yield Diagnosis("note", "Plugin", f"Not connected in {words.some(names)}. {remedy}")


def _how_to_connect(session: RunningSession) -> str:
    host = _HOSTS.get(session.entrypoint or "")
    release = tuple(int(number) for number in re.findall(r"[0-9]{1,9}", session.version or "")[:3])
    if release and release < _OLDEST_WITH_MODS:
        return f"Claude Code {session.version} cannot run it. Update {host or 'Claude Code'}."
    if not session.is_certain:
        return "It runs in a container or on another system, which needs session-advisor and this state folder too."
    if host:
        return f"In {host}, open the session again. Its SSH and WSL sessions load no plugin from here."
    return "Type /reload-plugins there; /plugin shows any error."


def _hosts(live: list[RunningSession]) -> Iterator[Diagnosis]:
    hosts = sorted({_HOSTS[each.entrypoint] for each in live if each.entrypoint in _HOSTS})
    for host in hosts:
        text = f"In {host} there is no undo, rewind, clear, handoff or automatic keeping warm. Trim and compact work."
        if host == _HOSTS["claude-desktop"]:
            text += " It stops an idle session after 15 minutes, and with it any pings."
        yield Diagnosis("note", "Host", text)
    moved = [name for name in _FOLDER_VARIABLES if os.environ.get(name)]
    if hosts and moved:
        text = f"This shell sets {words.some(moved)}, which {hosts[0]} may not see. Set the same under `env` in"
        yield Diagnosis("note", "Host", f"{text} Claude Code's settings, or the plugin there uses other folders.")


def _automatic(setup: Setup, plugin_runs: bool) -> Iterator[Diagnosis]:
    config = setup.config
    switches = {
        "trim": config.trim.automatic != "off",
        "keeping warm": config.away.automatic,
        "the brake on loops": config.brake.loops,
        "the brake at plan limits": config.brake.limits,
        "a turn's budget": bool(config.brake.turn_usd),
    }
    chosen = ", ".join(name for name, is_on in switches.items() if is_on)
    if chosen and plugin_runs:
        yield Diagnosis("ok", "Automatic", f"The config turns on {chosen}")
        for notice in modes.stop_notices():
            yield Diagnosis("note", "Automatic", notice)
    elif chosen:
        yield Diagnosis("FIX", "Automatic", f"The config turns on {chosen}, but nothing happens without the plugin.")
