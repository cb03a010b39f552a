"""The checks of `doctor` on what `install` sets up."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from advisor.client.settings import ClientSettings
from advisor.config import GuardConfig
from advisor.hooks import entries, log, shell
from advisor.hooks.command_line import Call

Check = tuple[Literal["ok", "note", "FIX"], str, str]


def guard(in_force: ClientSettings, config: GuardConfig, obstacle: str | None) -> Iterator[Check]:
    """`obstacle` is a reason from outside the settings, which has a line of its own."""
    installed = [(scope, values) for scope, values in in_force.scopes if _hook_calls(values)]
    if not installed:
        yield "note", "Guard", "Off: no hook is installed. `session-advisor install` adds it."
    for scope, values in installed:
        calls = [call for call in entries.working_calls(values, "PreCompact") if not call.arguments]
        faults = [_fault(call) for call in calls] or ["no hook waits for a manual /compact"]
        if all(faults):
            yield "FIX", "Guard", f"Off in {scope} settings: {faults[0]}. {_mend(scope)}"
        elif switch := entries.switched_off(in_force, scope):
            yield "FIX", "Guard", f"Off: it is in {scope} settings, but {switch} stops it. Remove that setting."
        elif obstacle:
            yield "note", "Guard", f"Off: it is in {scope} settings, but {obstacle}"
        elif not config.compact:
            yield "note", "Guard", f"Off: it is in {scope} settings, but guard.compact is false in the config"
        else:
            prompts = config.prompts and not all(map(_fault, entries.working_calls(values, "UserPromptSubmit")))
            yield "ok", "Guard", f"On, in {scope} settings; prompt guard {'on' if prompts else 'off'}"
            if not entries.delivers_parts(in_force):
                yield "note", "Handoff", f"These hooks cannot carry a long brief. {_mend(scope)}"
    if failure := log.latest():
        yield "note", "Hook log", f"{failure} (in {log.file()})"


def status_line(in_force: ClientSettings) -> Check:
    scope = next((scope for scope, values in in_force.scopes if "statusLine" in values), "user")
    call = entries.parse(in_force.get("statusLine"), "statusline")
    if call is None:
        return "note", "Status line", "No bridge. You need it only without the plugin, to see /btw and /rewind."
    if call.is_powershell and not shell.is_powershell():
        return "FIX", "Status line", f"It is written for PowerShell, which no longer runs it. {_mend(scope)}"
    if fault := _fault(call):
        return "FIX", "Status line", f"The bridge is off: {fault}. {_mend(scope)}"
    if switch := entries.switched_off(in_force, scope):
        return "note", "Status line", f"The bridge is installed, but {switch} may stop it"
    return "ok", "Status line", "The bridge is on"


def _hook_calls(values: entries.Values) -> list[Call]:
    return entries.installed_calls({"hooks": values.get("hooks")})


def _mend(scope: str) -> str:
    return "Ask its administrator." if scope == "managed" else f"Run `session-advisor install --scope {scope}` again."


def _fault(call: Call) -> str | None:
    """The program is never started: a repository's settings could name anything."""
    found = shutil.which(os.path.expandvars(os.path.expanduser(call.program)))
    if found is None:
        return f"{call.program} is gone"
    if (python := _interpreter(Path(found))) and not os.path.exists(python):
        return f"its Python, {python}, is gone"
    needs_sh = call.program_text.startswith(("'", '"')) or "||" in call.after
    if shell.is_powershell() and needs_sh and not call.is_powershell:
        return "it is written for Git Bash, which is not installed"
    return None


def _interpreter(script: Path) -> str | None:
    try:
        with script.open("rb") as file:
            line = file.readline(1_000)
    except OSError:
        return None
    return os.fsdecode(line[2:].split()[0]) if line.startswith(b"#!/") else None
