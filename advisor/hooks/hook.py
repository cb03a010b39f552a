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
from advisor.moves.actions import TRIM_INSTRUCTIONS


def main(root: Path, arguments: list[str]) -> int:
    """Always returns 0, because Claude Code takes exit status 2 as a veto and shows any other as an error."""
    if arguments in (["--help"], ["-h"]):
        print(__doc__, end="")
        return 0
    try:
        part = _part(arguments)
        given = payload.decode(payload.receive())
        answer = _answer(root, given, part, time.time())
        if answer:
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
    is_compaction = event == "PreCompact" and given.get("trigger") == "manual"
    if is_compaction and given.get("custom_instructions") == TRIM_INSTRUCTIONS:
        # The plugin answers a trim before this hook runs. If the plugin has failed, a paid summary would follow.
        return {"decision": "block", "reason": "The trim failed, so the conversation is as it was."}
    is_prompt = event == "UserPromptSubmit" and given.get("source") in (None, "user")
    if not (is_compaction or is_prompt) or _is_unattended(given):
        return None
    setup = config.load(root)
    if setup.is_unreadable:
        raise AdvisorError(setup.problem)
    if is_compaction and not setup.config.guard.compact:
        return None
    if is_prompt and not setup.config.guard.prompts:
        return None
    # Most hook calls return before this point, so they are spared the slow import of the pricing code.
    from advisor.acting import guard

    path = payload.transcript(given)
    setup = setup.for_transcript(path)
    if is_compaction:
        reason = guard.compaction(path, given.get("custom_instructions"), now, setup)
    else:
        reason = guard.prompt(path, given.get("prompt"), now, setup)
    if not reason:
        return None
    return {"decision": "block", "reason": reason}


def _is_unattended(given: Payload) -> bool:
    if given.get("agent_id"):
        return True
    attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
    if attended:
        return attended == "0"
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _armed_brief(root: Path, given: Payload, part: int | None, now: float) -> dict[str, object] | None:
    from advisor.brief import delivery

    path = payload.transcript(given)
    if _is_unattended(given):
        return None
    cwd = str(given.get("cwd") or "")
    brief = delivery.deliver(root, path, cwd, part, now)
    if not brief:
        return None
    if os.environ.get("SESSION_ADVISOR_HANDING_OFF"):
        # A clear or handoff made by the plugin withdraws any armed brief, so the brief is taken but not delivered.
        return None

    answer: dict[str, object] = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": brief}}
    # Claude Code shows a systemMessage to the user, and not to the model.
    if delivery.is_cut(brief):
        answer["systemMessage"] = (
            "Only the end of your handoff brief fitted, so Claude is asked to read the rest from a file. "
            "Run `session-advisor install --yes` to have long briefs arrive whole."
        )
    elif part in (None, 1):
        answer["systemMessage"] = "This session starts from your handoff brief."
    return answer
