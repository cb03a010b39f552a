"""Our entries in Claude Code's settings: how they are added, recognised and taken out. Nothing here writes a file."""

import copy
import shlex
from typing import Any

from advisor import words
from advisor.client.settings import ClientSettings
from advisor.errors import AdvisorError
from advisor.transcript.fields import dig, items

Values = dict[str, Any]

# Each event, and the matcher that spares us the calls we would ignore.
EVENTS = {"PreCompact": "manual", "SessionStart": "clear", "UserPromptSubmit": None}
_TIMEOUT_SECONDS = 10


def parse(handler: object, verb: str) -> tuple[str, list[str]] | None:
    """The program, and the arguments after `verb`, if this hook or status line is ours."""
    command = dig(handler, "command")
    try:
        program, *rest = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return None
    if rest[:3] == ["-P", "-m", "advisor"]:
        rest = rest[3:]
    elif words.file_name(program).lower().removesuffix(".exe") != "session-advisor":
        return None
    return (program, rest[1:]) if rest[:1] == [verb] else None


def hooked_program(values: Values, event: str) -> str | None:
    handlers = (handler for group in items(dig(values, "hooks", event)) for handler in items(dig(group, "hooks")))
    return next((ours[0] for handler in handlers if (ours := parse(handler, "hook"))), None)


def is_hooked(settings: ClientSettings, event: str) -> bool:
    return not switched_off(settings) and any(hooked_program(values, event) for _, values in settings.scopes)


def switched_off(settings: ClientSettings) -> str | None:
    """The setting that keeps Claude Code from running our commands."""
    return next((key for key in ("disableAllHooks", "allowManagedHooksOnly") if settings.get(key) is True), None)


def inherited_status_line(settings: ClientSettings) -> str | None:
    for _, values in settings.scopes:
        line = _unwrapped(values.get("statusLine"))
        if isinstance(command := dig(line, "command"), str):
            return command
    return None


def with_hooks(values: Values, program: list[str]) -> Values:
    """Raises AdvisorError where the settings have a shape that Claude Code would not take either."""
    values, command = copy.deepcopy(values), shlex.join([*program, "hook"])
    hooks = values.setdefault("hooks", {})
    if not isinstance(hooks, dict):
        raise AdvisorError('"hooks" is not an object')
    for event, matcher in EVENTS.items():
        groups = hooks.setdefault(event, [])
        if not isinstance(groups, list):
            raise AdvisorError(f'"hooks.{event}" is not a list')
        ours: list[Any] = [each for group in groups for each in items(dig(group, "hooks")) if parse(each, "hook")]
        for handler in ours:
            handler["command"] = command
        if not ours:
            handler = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}
            groups.append(({"matcher": matcher} if matcher else {}) | {"hooks": [handler]})
    return values


def with_status_line(values: Values, program: list[str], inherit: bool) -> Values:
    """The user's own command moves into ours, so the settings file alone says how to put it back."""
    current = values.get("statusLine")
    if current is None:
        current, arguments = {"type": "command"}, ["--inherit"] if inherit else []
    elif ours := parse(current, "statusline"):
        arguments = ours[1]
    elif isinstance(theirs := dig(current, "command"), str):
        arguments = ["--wrap", theirs]
    else:
        raise AdvisorError('"statusLine" has no command')
    return values | {"statusLine": current | {"command": shlex.join([*program, "statusline", *arguments])}}


def without_ours(values: Values) -> Values:
    values = copy.deepcopy(values)
    if parse(values.get("statusLine"), "statusline"):
        values["statusLine"] = _unwrapped(values["statusLine"])
        if values["statusLine"] is None:
            del values["statusLine"]
    hooks: Any = values.get("hooks")
    events = [event for event in hooks if hooked_program(values, event)] if isinstance(hooks, dict) else []
    for event in events:
        hooks[event] = [group for group in hooks[event] if not _emptied(group)]
        if not hooks[event]:
            del hooks[event]
    if events and not hooks:
        del values["hooks"]
    return values


def _emptied(group: Any) -> bool:
    """Takes our handlers out of a group. True if it held no others."""
    handlers = items(dig(group, "hooks"))
    kept = [handler for handler in handlers if not parse(handler, "hook")]
    if len(kept) == len(handlers):
        return False
    group["hooks"] = kept
    return not kept


def _unwrapped(line: Any) -> Any:
    ours = parse(line, "statusline")
    if ours is None:
        return line
    return line | {"command": ours[1][1]} if len(ours[1]) == 2 and ours[1][0] == "--wrap" else None
