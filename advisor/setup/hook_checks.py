"""The checks of `doctor` on the hooks and the status line that `install` sets up."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from advisor import words
from advisor.claude.settings import ClientSettings
from advisor.config import GuardConfig
from advisor.hooks import log, shell
from advisor.setup import settings_entries
from advisor.setup.command_line import InstalledCommand
from advisor.setup.diagnosis import Diagnosis
from advisor.setup.settings_entries import Values


def guard(
    in_force: ClientSettings, config: GuardConfig, plugin_asks: bool, obstacle: str | None
) -> Iterator[Diagnosis]:
    """Checks the guard's hooks in each scope of Claude Code's settings.

    `obstacle` is a reason from outside the settings why the guard cannot work.
    `plugin_asks` is whether the plugin guards prompts, for which no hook is needed.
    """
    installed = {scope: values for scope, values in in_force.scopes if settings_entries.installed_hooks(values)}
    if not installed:
        yield Diagnosis("note", "Guard", "Off: no hook is installed. `session-advisor install` adds it.")
    for scope, values in installed.items():
        diagnosis = _guard_in_scope(in_force, scope, values, config, obstacle)
        if diagnosis.verdict == "ok" and (plugin_asks or _hook_guards_prompts(values, config)):
            diagnosis = replace(diagnosis, text=f"{diagnosis.text}; prompt guard on")
        yield diagnosis


def handoff(in_force: ClientSettings, plugin_delivers: bool) -> Iterator[Diagnosis]:
    """Whether a brief that waits for /clear will arrive whole."""
    if settings_entries.is_hooked(in_force, "SessionStart"):
        if not settings_entries.delivers_parts(in_force):
            remedy = "Run `session-advisor install --yes` for each scope, and remove each SessionStart with no --part."
            yield Diagnosis("note", "Handoff", f"These hooks may cut a long brief. {remedy}")
    elif settings_entries.is_hooked(in_force, "PreCompact") and not plugin_delivers:
        remedy = "Mend the plugin, or run `session-advisor install --yes` to add the hooks for it."
        yield Diagnosis("note", "Handoff", f"Nothing delivers a brief after /clear. {remedy}")


def latest_failure(plugin_copied_at: float | None) -> Iterator[Diagnosis]:
    """Leaves out a failure of a plugin that has been replaced since, as happens in the middle of an upgrade."""
    failure = log.latest()
    if not failure:
        return
    logged_at, _, cause = failure.partition(" ")
    replaced_at = words.iso(plugin_copied_at)
    if replaced_at and cause.startswith("plugin:") and logged_at < replaced_at:
        return
    yield Diagnosis("note", "Hook log", f"{failure} (in {log.file()})")


def status_line(in_force: ClientSettings) -> Diagnosis:
    command = settings_entries.parse(in_force.get("statusLine"), "statusline")
    if command is None:
        text = "Ours is not installed. You need it only without the plugin, to see /btw and /rewind."
        return Diagnosis("note", "Status line", text)

    scopes = [scope for scope, values in in_force.scopes if "statusLine" in values]
    scope = scopes[0]  # Claude Code uses the status line of the highest scope that has one.
    remedy = _remedy(scope)
    if command.is_edited:
        remedy = f"You edited that line in {scope} settings, so mend it by hand."
    if command.is_powershell and not shell.is_powershell():
        return Diagnosis("FIX", "Status line", f"It is written for PowerShell, which no longer runs it. {remedy}")
    fault = _fault(command)
    if fault:
        return Diagnosis("FIX", "Status line", f"Ours is off: {fault}. {remedy}")
    switch = settings_entries.switched_off(in_force, scope)
    if switch:
        return Diagnosis("note", "Status line", f"Ours is installed, but {switch} may stop it")
    return Diagnosis("ok", "Status line", "Ours is on")


def _guard_in_scope(
    in_force: ClientSettings, scope: str, values: Values, config: GuardConfig, obstacle: str | None
) -> Diagnosis:
    hooks = [hook for hook in settings_entries.working_calls(values, "PreCompact") if not hook.arguments]
    if not hooks:
        text = f"Off in {scope} settings: no hook waits for a manual /compact. {_remedy(scope)}"
        return Diagnosis("FIX", "Guard", text)
    if all(_fault(hook) for hook in hooks):
        remedy = _remedy(scope)
        if hooks[0].is_edited:
            remedy = "You edited that line, so mend it by hand."
        return Diagnosis("FIX", "Guard", f"Off in {scope} settings: {_fault(hooks[0])}. {remedy}")

    off = f"Off: it is in {scope} settings, but"
    switch = settings_entries.switched_off(in_force, scope)
    if switch:
        return Diagnosis("FIX", "Guard", f"{off} {switch} stops it. Remove that setting.")
    if obstacle:
        return Diagnosis("note", "Guard", f"{off} {obstacle}")
    if not config.compact:
        return Diagnosis("note", "Guard", f"{off} guard.compact is false in the config")
    return Diagnosis("ok", "Guard", f"On, in {scope} settings")


def _hook_guards_prompts(values: Values, config: GuardConfig) -> bool:
    hooks = settings_entries.working_calls(values, "UserPromptSubmit")
    return config.prompts and any(not _fault(hook) for hook in hooks)


def _remedy(scope: str) -> str:
    if scope == "managed":
        return "Ask its administrator."
    return f"Run `session-advisor install --yes --scope {scope}`."


def _fault(command: InstalledCommand) -> str | None:
    """Why an installed command cannot run. We never run it, because a repository's settings could name any program."""
    script = shutil.which(os.path.expandvars(os.path.expanduser(command.program)))
    if script is None:
        return f"{command.program} is gone"
    python = _interpreter(Path(script))
    if python and not os.path.exists(python):
        return f"its Python, {python}, is gone"
    needs_sh = command.is_program_quoted or "||" in command.after
    if shell.is_powershell() and needs_sh and not command.is_powershell:
        return "it is written for Git Bash, which is not installed"
    return None


def _interpreter(script: Path) -> str | None:
    """The program on the script's #! line."""
    try:
        with script.open("rb") as file:
            line = file.readline(1_000)
    except OSError:
        return None
    if not line.startswith(b"#!/"):
        return None
    return os.fsdecode(line[2:].split()[0])
