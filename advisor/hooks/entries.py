"""Our entries in Claude Code's settings: how they are added, recognised and taken out. Nothing here writes a file."""

import copy
import os
import re
from collections.abc import Iterator
from typing import Any

from advisor.brief import armed
from advisor.client.settings import ClientSettings
from advisor.errors import AdvisorError
from advisor.hooks import command_line, shell
from advisor.hooks.command_line import Call
from advisor.transcript.fields import dig, items

Values = dict[str, Any]

# Each event, and the matcher that spares us the calls we would ignore.
EVENTS = {"PreCompact": "manual", "SessionStart": "clear", "UserPromptSubmit": None}
BRIEF_PARTS = armed.PARTS
_PARTS = [["--part", str(number)] for number in range(1, BRIEF_PARTS + 1)]
_TIMEOUT_SECONDS = 10
_DISABLING = ("async", "asyncRewake", "if")  # with these, the client does not wait for the answer, or never asks


def parse(handler: object, verb: str) -> Call | None:
    """Where this hook or status line starts us, if it does."""
    return command_line.find(dig(handler, "command"), verb)


def installed_calls(values: Values) -> list[Call]:
    """Every one, whether it works or not."""
    hooks = values.get("hooks")
    groups = [group for listed in (hooks.values() if isinstance(hooks, dict) else ()) for group in items(listed)]
    calls = [parse(handler, "hook") for group in groups for handler in items(dig(group, "hooks"))]
    return list(filter(None, [*calls, parse(values.get("statusLine"), "statusline")]))


def working_calls(values: Values, event: str) -> Iterator[Call]:
    """Those that the client makes, and waits for, when we need it to."""
    for group in items(dig(values, "hooks", event)):
        for handler in items(dig(group, "hooks")) if _covers(group, event) else ():
            call = parse(handler, "hook")
            if call and dig(handler, "type") == "command" and not any(dig(handler, key) for key in _DISABLING):
                yield call


def is_hooked(settings: ClientSettings, event: str) -> bool:
    return bool(_calls_in_force(settings, event))


def delivers_parts(settings: ClientSettings) -> bool:
    """A whole brief arrives, and not only what one hook can carry."""
    given = [call.arguments for call in _calls_in_force(settings, "SessionStart")]
    return all(part in given for part in _PARTS)


def _calls_in_force(settings: ClientSettings, event: str) -> list[Call]:
    scopes = (values for scope, values in settings.scopes if not switched_off(settings, scope))
    return [call for values in scopes for call in working_calls(values, event)]


def switched_off(settings: ClientSettings, scope: str = "user") -> str | None:
    """The setting that keeps Claude Code from running the hooks of that scope."""
    if scope == "managed":
        return "disableAllHooks" if settings.managed("disableAllHooks") is True else None
    plugins_only = settings.managed("strictPluginOnlyCustomization")
    switches = {
        "disableAllHooks": settings.get("disableAllHooks") is True,
        "allowManagedHooksOnly": settings.managed("allowManagedHooksOnly") is True,
        "strictPluginOnlyCustomization": plugins_only is True or "hooks" in items(plugins_only),
        **{name: settings.is_set(name) for name in ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")},
    }
    return next((name for name, is_on in switches.items() if is_on), None)


def inherited_status_line(settings: ClientSettings) -> str | None:
    for _, values in settings.scopes:
        line = values.get("statusLine")
        command = call.wrapped if (call := parse(line, "statusline")) else dig(line, "command")
        if isinstance(command, str):
            return command
    return None


def with_hooks(values: Values, program: list[str]) -> Values:
    """Raises AdvisorError where the settings have a shape that Claude Code would not take either."""
    values = copy.deepcopy(values)
    hooks = values.setdefault("hooks", {})
    if not isinstance(hooks, dict):
        raise AdvisorError('"hooks" is not an object')
    for event in EVENTS:
        groups = hooks.setdefault(event, [])
        if not isinstance(groups, list):
            raise AdvisorError(f'"hooks.{event}" is not a list')
        hooks[event] = _with_handlers(groups, event, program)
    return values


def _with_handlers(groups: list[Any], event: str, program: list[str]) -> list[Any]:
    """Ours are brought up to date where they stand, those in a wrong place go, and the missing are added."""
    matcher, home = EVENTS[event], None
    missing = list(_PARTS) if event == "SessionStart" else [[]]
    kept = []
    for group in groups:
        handlers: list[Any] = items(dig(group, "hooks"))
        left = []
        for handler in handlers:
            if call := parse(handler, "hook"):
                arguments = call.arguments or (_PARTS[0] if event == "SessionStart" else [])
                is_usable = call.is_all_ours or not any(handler.get(key) for key in _DISABLING)
                if is_usable and _covers(group, event) and arguments in missing:
                    missing.remove(arguments)
                    handler = _renewed(handler, call, program, arguments)
                    home = group if group.get("matcher") == matcher else home
                elif call.is_all_ours:
                    continue
            left.append(handler)
        if left:
            group["hooks"] = left
        if left or not handlers:
            kept.append(group)
    if missing and home is None:
        kept.append(home := ({"matcher": matcher} if matcher else {}) | {"hooks": []})
    if home:
        home["hooks"] += [_handler(program, arguments) | {"timeout": _TIMEOUT_SECONDS} for arguments in missing]
    return kept


def _handler(program: list[str], arguments: list[str]) -> Values:
    powershell = shell.is_powershell()
    handler = {"type": "command", "command": command_line.hook(program, arguments, powershell)}
    return handler | {"shell": "powershell"} if powershell else handler  # it then survives installing Git


def _renewed(handler: Values, call: Call, program: list[str], arguments: list[str]) -> Values:
    if not call.is_all_ours:
        return handler | {"command": _mended(call, program, *arguments[len(call.arguments) :])}
    theirs = {key: value for key, value in handler.items() if key not in (*_DISABLING, "shell")}
    return theirs | _handler(program, arguments)


def _mended(call: Call, program: list[str], *added: str) -> str:
    """A line that the user wrote stays as it is, unless the program has moved."""
    is_gone = os.path.isabs(call.program) and not os.path.exists(call.program)
    return call.with_program(program if is_gone else None, *added)


def _covers(group: object, event: str) -> bool:
    """A matcher is a list of names or else a regular expression. Events that have none ignore it."""
    wanted, matcher = EVENTS[event], dig(group, "matcher")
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


def with_status_line(values: Values, program: list[str], inherit: bool, inherited: str | None = None) -> Values:
    """The user's own command moves into ours, so the settings file alone says how to put it back.

    `inherited` is what to show, if the program is ever gone, in place of a line that other files give.
    """
    current = values.get("statusLine")
    if current is None:
        current, theirs = {"type": "command"}, None
    elif call := parse(current, "statusline"):
        if not call.is_all_ours:
            return values | {"statusLine": current | {"command": _mended(call, program)}}
        inherit, theirs = call.arguments == ["--inherit"], call.wrapped
    elif isinstance(own := dig(current, "command"), str):
        inherit, theirs = False, own
    else:
        raise AdvisorError('"statusLine" has no command')
    command = command_line.status_line(program, inherit, inherited if inherit else theirs, shell.is_powershell())
    return values | {"statusLine": current | {"command": command}}


def without_ours(values: Values) -> Values:
    """A line in which the user's commands depend on ours stays whole."""
    values = copy.deepcopy(values)
    if call := parse(values.get("statusLine"), "statusline"):
        if call.wrapped is not None:
            values["statusLine"]["command"] = call.line_with(call.wrapped)
        elif rest := call.line_without():
            values["statusLine"]["command"] = rest
        elif rest is not None:
            del values["statusLine"]
    hooks: Any = values.get("hooks")
    for event, groups in list(hooks.items()) if isinstance(hooks, dict) else ():
        if items(groups):
            hooks[event] = [group for group in groups if not _emptied(group)]
            if not hooks[event]:
                del hooks[event]
            if not hooks:
                del values["hooks"]
    return values


def _emptied(group: Any) -> bool:
    """Takes our calls out of a group. True if it held nothing else."""
    handlers: list[Any] = items(dig(group, "hooks"))
    kept = []
    for handler in handlers:
        rest = call.line_without() if (call := parse(handler, "hook")) else None
        if rest is None:
            kept.append(handler)
        elif rest:
            kept.append(handler | {"command": rest})
    if handlers:
        group["hooks"] = kept
    return bool(handlers) and not kept
