"""usage: session-advisor statusline [--wrap COMMAND | --inherit]

Started by Claude Code, with its JSON on standard input. Records the client's own figures for the app, and prints one
line of advice. `session-advisor install --statusline` sets it up.

  --wrap COMMAND  print that status line instead, unchanged
  --inherit       print the status line of your other settings files instead, if they have one
"""

import sys
import time
from pathlib import Path

from advisor.claude import client_figures, settings
from advisor.claude.transcript.fields import dig, name
from advisor.errors import AdvisorError, describe
from advisor.hooks import log, payload
from advisor.hooks.payload import Payload


def main(root: Path, arguments: list[str]) -> int:
    if arguments in (["--help"], ["-h"]):
        print(__doc__, end="")
        return 0
    now = time.time()
    data = b""
    given = None
    try:
        data = payload.receive()
        given = payload.decode(data)
        session_id = name(given.get("session_id")) or payload.transcript(given).stem
        client_figures.save(session_id, client_figures.from_input(given, now, settings.own_variables()))
    except Exception as error:  # The status line must be printed even if the client's figures cannot be saved.
        log.write("statusline", describe(error))
    try:
        users_command = _users_command(root, arguments, given)
        if users_command:
            from advisor.hooks import shell  # Only a wrapped status line needs the shell module.

            return shell.run(users_command, data)
        line = _advice(root, given, now) if given else "session-advisor: unreadable input"
    except Exception as error:
        log.write("statusline", describe(error))
        line = "session-advisor: no advice; run `session-advisor doctor`"
    sys.stdout.buffer.write(line.encode("utf-8", "replace") + b"\n")
    return 0


def _users_command(root: Path, arguments: list[str], given: Payload | None) -> str | None:
    match arguments:
        case []:
            return None
        case ["--wrap", command]:
            return command
        case ["--inherit"]:
            from advisor.setup.settings_entries import inherited_status_line

            project = name(dig(given, "workspace", "project_dir")) or name(dig(given, "cwd"))
            return inherited_status_line(settings.load(root, project, {}))
    raise AdvisorError(f"unexpected arguments: {' '.join(arguments)}")


def _advice(root: Path, given: Payload, now: float) -> str:
    # The pricing code is imported here, so that a wrapped status line does not wait for it.
    from advisor import config
    from advisor.advice import phrases
    from advisor.advice.from_files import quick_advice

    path = payload.transcript(given)
    setup = config.load(root).for_transcript(path)
    if not path.exists():
        return "no request yet"
    return phrases.line(quick_advice(path, now, setup), now, ticking=False)
