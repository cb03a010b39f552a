"""usage: session-advisor hook [--part N]

Started by Claude Code, with its JSON on standard input. Stops a cold /compact once, and gives an armed brief to the
session that follows /clear. `session-advisor install` sets it up.

  --part N  give only that part of a brief that is longer than one hook can carry
"""

import json
import os
import time
from pathlib import Path

from advisor import config
from advisor.errors import AdvisorError, describe
from advisor.hooks import log, payload
from advisor.hooks.payload import Payload


def main(root: Path, arguments: list[str]) -> int:
    """Always 0: Claude Code takes 2 as a veto, and shows any other status as an error."""
    if arguments in (["--help"], ["-h"]):
        print(__doc__, end="")
        return 0
    try:
        part = _part(arguments)
        if answer := _answer(root, payload.decode(payload.receive()), part, time.time()):
            print(json.dumps(answer), flush=True)
    except Exception as error:
        log.write("hook", describe(error))
    return 0


def _part(arguments: list[str]) -> int | None:
    match arguments:
        case []:
            return None
        case ["--part", number] if number.isdecimal() and int(number) > 0:
            return int(number)
    raise AdvisorError(f"unexpected arguments: {' '.join(arguments)}")


def _answer(root: Path, given: Payload, part: int | None, now: float) -> dict[str, object] | None:
    event = given.get("hook_event_name")
    if event == "SessionStart" and given.get("source") == "clear":
        return _armed_brief(root, given, part, now)
    compacts = event == "PreCompact" and given.get("trigger") == "manual"
    prompts = event == "UserPromptSubmit" and given.get("source") in (None, "user")
    if not (compacts or prompts) or _is_unattended(given):
        return None
    setup = config.load(root)
    if setup.is_unreadable:
        raise AdvisorError(setup.problem)
    if not (setup.config.guard.compact if compacts else setup.config.guard.prompts):
        return None
    from advisor.hooks import guard  # most calls are prompts with that guard off, and need no pricing

    path = payload.transcript(given)
    setup = setup.for_transcript(path)
    if compacts:
        reason = guard.compaction(path, given.get("custom_instructions"), now, setup)
    else:
        reason = guard.prompt(path, given.get("prompt"), now, setup)
    return {"decision": "block", "reason": reason} if reason else None


def _is_unattended(given: Payload) -> bool:
    if given.get("agent_id"):
        return True
    attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
    return attended == "0" if attended else os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _armed_brief(root: Path, given: Payload, part: int | None, now: float) -> dict[str, object] | None:
    from advisor.brief import delivery

    path, cwd = payload.transcript(given), str(given.get("cwd") or "")
    if _is_unattended(given) or not (brief := delivery.deliver(root, path, cwd, part, now)):
        return None
    if os.environ.get("SESSION_ADVISOR_HANDING_OFF"):  # the plugin's own clear or handoff withdraws a waiting brief
        return None
    answer: dict[str, object] = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": brief}}
    if part in (None, 1):
        answer["systemMessage"] = "This session starts from your handoff brief."  # shown to the user, not the model
    return answer
