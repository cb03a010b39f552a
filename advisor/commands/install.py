"""Add the cold-compact guard to Claude Code's settings, after showing the change.

The same hook delivers an armed brief after /clear, and can guard typed prompts (see docs/config.md).
It then offers the plugin, which carries out moves and keeps the cache warm (see docs/plugin.md).
"""

import argparse
from pathlib import Path

from advisor.client import settings
from advisor.commands import options, plugin_setup
from advisor.hooks import backups, entries, installation
from advisor.hooks.installation import Change

SCOPES = ("user", "project", "local")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask")
    parser.add_argument("--statusline", action="store_true", help="also record the client's own figures")
    parser.add_argument("--plugin", action="store_true", help="also add the plugin, which --yes alone does not")
    parser.add_argument(
        "--scope",
        choices=SCOPES,
        default="user",
        help="user (default); this folder's shared .claude/settings.json; or the repository's settings.local.json",
    )


def run(arguments: argparse.Namespace) -> int:
    root, scope = arguments.root, arguments.scope
    paths, in_force = settings.files_by_scope(root, Path.cwd())[scope], settings.load(root, Path.cwd(), {})
    path = next((each for each in paths if entries.installed_calls(settings.read_file(each))), paths[0])
    # The project's file is shared through git, so the user's own command is not copied into it.
    inherited = entries.inherited_status_line(in_force) if scope == "local" else None
    change = installation.plan_install(path, arguments.statusline, scope != "user", inherited)
    if change.after == change.before:
        print(f"Already installed in {path}")
    elif not carry_out(change, arguments.yes):
        return 1
    if scope == "project":
        print("The command's path is this machine's. If the file is shared through git, prefer --scope local.")
    if switch := entries.switched_off(in_force):
        print(f"Claude Code will not run it while {switch} is set.")
    if scope != "user":
        for backup in backups.left_beside(path):
            print(f"An old backup may hold tokens, and git does not ignore it. Delete it: {backup}")
    return 0 if plugin_setup.offer(root, scope, arguments.plugin, arguments.yes) else 1


def carry_out(change: Change, agreed: bool) -> bool:
    print(change.diff, flush=True)
    if not (agreed or options.confirm("Make this change?")):
        print("Nothing was changed. --yes skips the question.")
        return False
    backup = change.apply()
    print(f"Changed {change.path}" + (f"\nBackup: {backup}" if backup else ""))
    return True
