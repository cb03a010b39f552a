"""Runs the command that the user named, and prints any error as one line.

Each command is a module with the functions `add_arguments` and `run`.
"""

import argparse
import io
import sys
from importlib import import_module
from pathlib import Path

from advisor import words
from advisor.errors import AdvisorError, describe

COMMANDS = {
    "status": "the advice, once",
    "sessions": "live sessions by money at risk and deadline",
    "do": "carry out a move in a live session, through the plugin",
    "handoff": "a brief for a fresh session, written from the transcript",
    "audit": "what the last compaction dropped",
    "report": "where the money went",
    "tune": "the best set-up for you, from your own history",
    "rules": "what each rule looks for",
    "install": "set up Claude Code: automatic savings, or advice only",
    "uninstall": "take all of that back",
    "doctor": "check the set-up",
}
_STARTED_BY_THE_CLIENT = {"hook": "the guard", "statusline": "the status line"}


def main(root: Path, arguments: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    # Abbreviated flags are refused, because adding a flag later could make someone's abbreviation ambiguous.
    parser = argparse.ArgumentParser(
        prog="session-advisor", formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    if arguments and arguments[0] in COMMANDS:
        name, *arguments = arguments
        parser.prog += f" {name}"
    else:
        name = "app"
        parser.epilog = _overview()
    parser.set_defaults(root=root)
    try:
        command = import_module(f"advisor.commands.{name}")
        parser.description = command.__doc__
        command.add_arguments(parser)
        status: int = command.run(parser.parse_intermixed_args(arguments))
        sys.stdout.flush()
    except BrokenPipeError:  # A program such as `head` has stopped reading our output, which is no error.
        return 0
    except (AdvisorError, OSError, MemoryError) as error:
        print(f"session-advisor: {words.problem(describe(error), 1_000)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status


def _overview() -> str:
    lines = [f"  {name:<12}{job}" for name, job in COMMANDS.items()]
    lines += [f"  {name:<12}{job}; Claude Code starts it" for name, job in _STARTED_BY_THE_CLIENT.items()]
    return "\n".join(["commands (each has --help):", *lines])
