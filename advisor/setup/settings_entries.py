"""Adds, recognises and removes our entries in Claude Code's settings. Nothing here writes a file.

The settings list groups under each event. A group has a matcher and handlers, and a handler has a command line.
"""

import copy
import os
import re
from collections.abc import Collection, Iterator
from typing import Any

from advisor.brief import delivery
from advisor.claude.settings import ClientSettings
from advisor.claude.transcript.fields import dig, items
from advisor.errors import AdvisorError
from advisor.hooks import shell
from advisor.setup import command_line
from advisor.setup.command_line import InstalledCommand

Values = dict[str, Any]

# Each event that we hook, with the matcher that spares us the calls we would ignore.
EVENTS = {"PreCompact": "manual", "SessionStart": "clear", "UserPromptSubmit": None}
# One hook can add only so much text, so a long brief is delivered by several.
_PART_ARGUMENTS = [["--part", str(number)] for number in range(1, delivery.PARTS + 1)]
_TIMEOUT_SECONDS = 10
# With one of these options, the client may skip the hook or not wait for its answer.
_DISABLING_OPTIONS = ("async", "asyncRewake", "if")


def parse(handler: object, verb: str) -> InstalledCommand | None:
    """Our command in this hook handler or status line, if it has one."""
    return command_line.find(dig(handler, "command"), verb)


def installed_hooks(values: Values) -> list[InstalledCommand]:
    """Every hook of ours, whether it works or not."""
    hooks = values.get("hooks")
    if not isinstance(hooks, dict):
        return []
    found = []
    for groups in hooks.values():
        for group in items(groups):
            for handler in _handlers(group):
                command = parse(handler, "hook")
                if command:
                    found.append(command)
    return found


def installed_commands(values: Values) -> list[InstalledCommand]:
    """Every hook of ours, and our status line."""
    found = installed_hooks(values)
    command = parse(values.get("statusLine"), "statusline")
    if command:
        found.append(command)
    return found


def working_calls(values: Values, event: str) -> Iterator[InstalledCommand]:
    """Our hooks that the client runs for this event, and waits for."""
    for group in items(dig(values, "hooks", event)):
        if not _matches(group, event):
            continue
        for handler in _handlers(group):
            command = parse(handler, "hook")
            if command and _is_awaited(handler):
                yield command


def is_hooked(settings: ClientSettings, event: str) -> bool:
    return bool(_hooks_in_force(settings, event))


def delivers_parts(settings: ClientSettings) -> bool:
    """Whether a long brief arrives whole, and not cut to what one hook can carry."""
    given = [command.arguments for command in _hooks_in_force(settings, "SessionStart")]
    if [] in given:
        # A hook with no --part may run first, and then it delivers a cut brief in place of all the parts.
        return False
    return all(part in given for part in _PART_ARGUMENTS)


def switched_off(settings: ClientSettings, scope: str = "user") -> str | None:
    """The setting that keeps Claude Code from running the hooks of that scope."""
    if scope == "managed":
        return "disableAllHooks" if settings.managed("disableAllHooks") is True else None
    if settings.get("disableAllHooks") is True:
        return "disableAllHooks"
    if settings.managed("allowManagedHooksOnly") is True:
        return "allowManagedHooksOnly"
    plugins_only = settings.managed("strictPluginOnlyCustomization")
    if plugins_only is True or "hooks" in items(plugins_only):
        return "strictPluginOnlyCustomization"
    for variable in ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"):
        if settings.is_set(variable):
            return variable
    return None


def inherited_status_line(settings: ClientSettings) -> str | None:
    """The status line command that the user would have without session-advisor."""
    for _, values in settings.scopes:
        line = values.get("statusLine")
        ours = parse(line, "statusline")
        command = ours.wrapped if ours else dig(line, "command")
        if isinstance(command, str):
            return command
    return None


def with_hooks(values: Values, program: list[str], events: Collection[str] = EVENTS) -> Values:
    """The settings with our hooks for these events, and for no other.

    Raises AdvisorError if the settings have a shape that Claude Code would not accept either.
    """
    values = copy.deepcopy(values)
    hooks = values.setdefault("hooks", {})
    if not isinstance(hooks, dict):
        raise AdvisorError('"hooks" is not an object')
    for event in EVENTS:
        if event not in events:
            _remove_event(hooks, event)
            continue
        groups = hooks.setdefault(event, [])
        if not isinstance(groups, list):
            raise AdvisorError(f'"hooks.{event}" is not a list')
        _install_event(groups, event, program)
    return values


def with_status_line(values: Values, program: list[str], inherit: bool, fallback: str | None = None) -> Values:
    """The user's own command moves into ours, so the settings file alone says how to put it back.

    With `inherit`, we print the status line of the other settings files, and `fallback` runs if we are removed.
    """
    current = values.get("statusLine")
    ours = parse(current, "statusline")
    if ours and ours.is_edited:
        return values

    theirs = None
    if current is None:
        current = {"type": "command"}
    elif ours:
        inherit = ours.arguments == ["--inherit"]
        theirs = ours.wrapped
    else:
        inherit = False
        own_command = dig(current, "command")
        if not isinstance(own_command, str):
            raise AdvisorError('"statusLine" has no command')
        theirs = own_command

    command = command_line.status_line(program, inherit, fallback if inherit else theirs, shell.is_powershell())
    return values | {"statusLine": current | {"command": command}}


def without_ours(values: Values) -> Values:
    """The settings without our hooks and status line. A command line that the user has edited is left in place."""
    values = copy.deepcopy(values)
    status_line = parse(values.get("statusLine"), "statusline")
    if status_line and not status_line.is_edited:
        if status_line.wrapped is None:
            del values["statusLine"]
        else:
            values["statusLine"]["command"] = status_line.wrapped

    hooks = values.get("hooks")
    if not isinstance(hooks, dict) or not hooks:
        return values
    for event in list(hooks):
        _remove_event(hooks, event)
    if not hooks:
        del values["hooks"]
    return values


def _remove_event(hooks: Values, event: str) -> None:
    """Removes our handlers for the event, and the event if that leaves it empty."""
    groups: list[Any] = items(hooks.get(event))
    if not groups:
        return
    for group in list(groups):
        for handler in _handlers(group):
            command = parse(handler, "hook")
            if command and not command.is_edited:
                _remove_handler(groups, group, handler)
    if not groups:
        del hooks[event]


def _hooks_in_force(settings: ClientSettings, event: str) -> list[InstalledCommand]:
    found: list[InstalledCommand] = []
    for scope, values in settings.scopes:
        if not switched_off(settings, scope):
            found.extend(working_calls(values, event))
    return found


def _install_event(groups: list[Any], event: str, program: list[str]) -> None:
    """Updates our handlers where they stand, removes those in a wrong place, and adds those that are missing."""
    # Each handler that we need is identified by its arguments.
    missing = list(_PART_ARGUMENTS) if event == "SessionStart" else [[]]
    our_group = None
    for group in list(groups):
        for handler in _handlers(group):
            command = parse(handler, "hook")
            if command is None:
                continue
            is_needed = _matches(group, event) and command.arguments in missing
            if command.is_edited:
                if is_needed and _is_awaited(handler) and not _has_moved(command):
                    missing.remove(command.arguments)
            elif is_needed:
                missing.remove(command.arguments)
                _update_handler(handler, program, command.arguments)
                if group.get("matcher") == EVENTS[event]:
                    our_group = group
            else:
                _remove_handler(groups, group, handler)

    if not missing:
        return
    if our_group is None:
        our_group = _new_group(event)
        groups.append(our_group)
    for arguments in missing:
        added: Values = {}
        _update_handler(added, program, arguments)
        added["timeout"] = _TIMEOUT_SECONDS
        our_group["hooks"].append(added)


def _new_group(event: str) -> Values:
    if EVENTS[event] is None:
        return {"hooks": []}
    return {"matcher": EVENTS[event], "hooks": []}


def _update_handler(handler: Values, program: list[str], arguments: list[str]) -> None:
    """The user's harmless options, such as a timeout, are kept."""
    powershell = shell.is_powershell()
    for option in _DISABLING_OPTIONS:
        handler.pop(option, None)
    handler["type"] = "command"
    handler["command"] = command_line.hook(program, arguments, powershell)
    if powershell:
        # Naming the shell keeps the hook working if the user later installs Git Bash.
        handler["shell"] = "powershell"
    else:
        handler.pop("shell", None)


def _remove_handler(groups: list[Any], group: Values, handler: Values) -> None:
    """Removes a hook handler from its group, and removes the group if that leaves it empty."""
    group["hooks"] = [other for other in group["hooks"] if other is not handler]
    if not group["hooks"]:
        groups[:] = [other for other in groups if other is not group]


def _handlers(group: object) -> list[Any]:
    return items(dig(group, "hooks"))


def _is_awaited(handler: Values) -> bool:
    return handler.get("type") == "command" and not any(handler.get(option) for option in _DISABLING_OPTIONS)


def _has_moved(command: InstalledCommand) -> bool:
    return os.path.isabs(command.program) and not os.path.exists(command.program)


def _matches(group: object, event: str) -> bool:
    """Whether the group's matcher lets through the calls that we need. It is a list of names or a pattern."""
    wanted = EVENTS[event]
    matcher = dig(group, "matcher")
    if wanted is None or matcher in (None, "", "*"):
        return True
    if not isinstance(matcher, str):
        return False
    if re.fullmatch(r"[\w ,|-]+", matcher):
        return wanted in re.split(r" *[,|] *", matcher)
    try:
        return re.search(matcher, wanted) is not None
    except re.error:
        return False
