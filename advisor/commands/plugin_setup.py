"""Adds, removes and checks the plugin, for the commands `install`, `uninstall` and `doctor`."""

import shutil
import time
from pathlib import Path

from advisor import words
from advisor.claude.sessions import running_sessions
from advisor.claude.settings import ClientSettings
from advisor.commands import options
from advisor.config import GuardConfig
from advisor.plugin_link import mailbox
from advisor.setup import plugin_files, settings_change, settings_entries
from advisor.setup.doctor_hooks import Diagnosis
from advisor.setup.plugin_files import Installation

_OFFER = """
The plugin lets one key trim, compact, hand off, clear or rewind, and undo any
of them. It can keep the cache warm while you are away. In Claude Code it adds
/advise, and one line when there is something to do. It spends nothing unless
you tell it to. It is a few TypeScript files, copied to
{folder}."""
_ASK_WHEN_COLD = "Should it ask before sending a prompt to which a cold cache adds much (by default, over $1)?"
_MEND = "Run `session-advisor install --plugin` again."


def offer(root: Path, scope: str, asked_for: bool, agreed: bool) -> bool:
    """Offers to add the plugin, or brings an installed plugin up to date.

    `asked_for` is --plugin and `agreed` is --yes. Returns False only if the user gave --plugin and then declined.
    """
    earlier = plugin_files.installed(root)
    folder = plugin_files.folder(root)
    if earlier is None and agreed and not asked_for:
        return True  # --yes alone does not add the plugin.
    if earlier is None and not agreed:
        print(_OFFER.format(folder=folder), flush=True)
        if not options.confirm("Add the plugin?"):
            print("The plugin was not added. `session-advisor install --plugin` adds it later.")
            return not asked_for

    asks = False
    if earlier:
        asks = earlier.asks_when_cold
        scope = earlier.scope
    if not agreed and (asked_for or earlier is None):
        asks = options.confirm(_ASK_WHEN_COLD)
    wanted = Installation(settings_change.program(), scope=scope, asks_when_cold=asks)
    if wanted == earlier and plugin_files.is_current(root):
        print(f"The plugin is already in {folder}")
    else:
        plugin_files.install(root, wanted)
        print(f"Put the plugin in {folder}\nIn a session that is running, type /reload-plugins.")
    return True


def belongs_to(root: Path, scope: str) -> bool:
    """Whether uninstalling from `scope` removes the plugin: the user scope does, and so does the one that added it."""
    if not plugin_files.is_present(root):
        return False
    if scope == "user":
        return True
    earlier = plugin_files.installed(root)
    return earlier is not None and earlier.scope == scope


def remove(root: Path, agreed: bool) -> bool:
    if not (agreed or options.confirm(f"Remove the plugin in {plugin_files.folder(root)}?")):
        print("The plugin was left. --yes skips the question.")
        return False
    plugin_files.uninstall(root)
    print(f"Removed {plugin_files.folder(root)}. Running copies stop by themselves.")
    return True


def asks_when_cold(root: Path, in_force: ClientSettings, config: GuardConfig) -> bool:
    """Whether a working plugin asks before it sends a prompt into a cold cache."""
    record = plugin_files.installed(root)
    if record is None or not record.program or not shutil.which(record.program[0]):
        return False
    if settings_entries.switched_off(in_force):
        return False
    return record.asks_when_cold or config.prompts


def check(root: Path, in_force: ClientSettings) -> Diagnosis:
    if not plugin_files.is_present(root):
        text = "Not installed, so moves are copied for you to paste. `install --plugin` adds it."
        return Diagnosis("note", "Plugin", text)
    record = plugin_files.installed(root)
    if not (record and record.program and plugin_files.is_current(root)):
        text = f"It is from another release, or damaged, so moves and keeping warm may not work. {_MEND}"
        return Diagnosis("FIX", "Plugin", text)
    if not shutil.which(record.program[0]):
        return Diagnosis("FIX", "Plugin", f"Off: {record.program[0]} is gone. {_MEND}")
    live = running_sessions.running(root)
    connected = [each for each in live if mailbox.heartbeat(each.session_id, time.time())]
    if connected:
        text = f"Connected in {len(connected)} of {words.count(len(live), 'live session')}"
        if len(connected) < len(live):
            return Diagnosis("note", "Plugin", f"{text}. Type /reload-plugins in the others.")
        return Diagnosis("ok", "Plugin", text)
    switch = settings_entries.switched_off(in_force)
    if switch:
        return Diagnosis("note", "Plugin", f"Not connected: {switch} may stop it")
    if live:
        return Diagnosis(
            "note", "Plugin", "Not connected. Type /reload-plugins in Claude Code; /plugin shows any error."
        )
    return Diagnosis("ok", "Plugin", "Installed; no session is live")
