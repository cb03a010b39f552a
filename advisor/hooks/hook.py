"""usage: session-advisor hook

Started by Claude Code, with its JSON on standard input. Stops a cold /compact once, and gives an armed brief to the
session that follows /clear. `session-advisor install` sets it up.
"""

import json
import os
import time

from advisor import config
from advisor.errors import AdvisorError, describe
from advisor.hooks import log, payload
from advisor.hooks.payload import Payload


def main(arguments: list[str]) -> int:
    """Always 0: Claude Code takes 2 as a veto, and shows any other status as an error."""
    if arguments in (["--help"], ["-h"]):
        print(__doc__, end="")
        return 0
    try:
        if arguments:
            raise AdvisorError(f"unexpected arguments: {' '.join(arguments)}")
        if answer := _answer(payload.decode(payload.receive()), time.time()):
            print(json.dumps(answer), flush=True)
    except Exception as error:
        log.write("hook", describe(error))
    return 0


def _answer(given: Payload, now: float) -> dict[str, object] | None:
    event = given.get("hook_event_name")
    if event == "SessionStart" and given.get("source") == "clear":
        return _armed_brief(given, now)
    compacts = event == "PreCompact" and given.get("trigger") == "manual"
    prompts = event == "UserPromptSubmit" and given.get("source") in (None, "user")
    if not (compacts or prompts) or _is_unattended(given):
        return None
    setup = config.load()
    if setup.problem:  # the broken file may be the one that turns the guard off
        raise AdvisorError(setup.problem)
    if not (setup.config.guard.compact if compacts else setup.config.guard.prompts):
        return None
    from advisor.hooks import guard  # most calls are prompts with that guard off, and need no pricing

    path, typed = payload.transcript(given), given.get("prompt")
    reason = guard.compaction(path, now, setup) if compacts else guard.prompt(path, typed, now, setup)
    return {"decision": "block", "reason": reason} if reason else None


def _is_unattended(given: Payload) -> bool:
    if given.get("agent_id"):
        return True
    attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
    return attended == "0" if attended else os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _armed_brief(given: Payload, now: float) -> dict[str, object] | None:
    from advisor.brief import armed

    path = payload.transcript(given)
    if _is_unattended(given) or armed.is_for_another_terminal(path) or not (brief := armed.take(path, now)):
        return None
    return {
        "systemMessage": "This session starts from your handoff brief.",  # shown to the user, not the model
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": brief},
    }
