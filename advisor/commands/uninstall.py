"""Take our hooks and status line out of Claude Code's settings, and restore what was there."""

import argparse
from pathlib import Path

from advisor import locations
from advisor.client import settings
from advisor.commands.install import SCOPES, carry_out
from advisor.hooks import installation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask")
    parser.add_argument("--scope", choices=SCOPES, default="user", help="as given to install (default: user)")


def run(arguments: argparse.Namespace) -> int:
    path = settings.files(locations.claude_root(), Path.cwd())[arguments.scope]
    change = installation.plan_uninstall(path)
    if change.after == change.before:
        print(f"Nothing of ours is in {path}. `session-advisor doctor` looks at the other scopes.")
        return 0
    return 0 if carry_out(change, arguments.yes) else 1
