"""Add the cold-compact guard to Claude Code's settings, after showing the change.

The same hook gives a waiting brief to the new session after /clear, and can guard typed prompts (see docs/config.md).
It then offers the plugin, which carries out moves and keeps the cache warm (see docs/plugin.md).
"""

import argparse
import textwrap
from pathlib import Path

from advisor import storage, words
from advisor.claude import settings
from advisor.commands import options, plugin_setup
from advisor.hooks import shell
from advisor.secrets import mask
from advisor.setup import backups, command_line, settings_change, settings_entries
from advisor.setup.settings_change import Change

SCOPES = ("user", "project", "local")
_WIDTH = 78
_ABOUT_HOOKS = """\
This adds hooks to Claude Code's settings. They stop a /compact once when the cache has gone cold, and tell you what it
would cost. They also give a handoff's brief to the new session after /clear. They call no model, and send nothing
anywhere. Your settings are backed up first, and `session-advisor uninstall` takes all of it out again."""
_ABOUT_STATUS_LINE = "It also adds a status line, which passes on Claude Code's own figures. Yours goes on showing."
_NEXT_STEP = (
    "Next, run `session-advisor tune`. It replays your own sessions, and shows which settings would have cost less."
)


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
    root = arguments.root
    scope = arguments.scope
    path = _settings_file(root, scope)
    in_force = settings.load(root, Path.cwd(), {})

    # The user's own status line must go on working if session-advisor is removed.
    inherited = settings_entries.inherited_status_line(in_force)
    fallback = inherited
    if scope == "project" and inherited:
        # The project's file is shared through git, so the file only points to a private copy of the command.
        fallback = command_line.run_saved_command(backups.status_line_file(path), shell.is_powershell())

    change = settings_change.prepare_install(path, arguments.statusline, inherit=scope != "user", fallback=fallback)
    if change.after == change.before:
        print(f"Already installed in {path}")
    else:
        _explain(arguments.statusline)
        if not carry_out(change, arguments.yes):
            return 1

    status_line = settings_entries.parse(change.after.get("statusLine"), "statusline")
    if scope == "project" and inherited and status_line and status_line.arguments == ["--inherit"]:
        storage.write(backups.status_line_file(path), inherited.encode("utf-8", "replace"))

    report_edited_lines(change, "Keep it up to date by hand.")
    if scope == "project":
        print("The command's path is this machine's. If the file is shared through git, prefer --scope local.")
    switch = settings_entries.switched_off(in_force)
    if switch:
        print(f"Claude Code will not run it while {switch} is set.")
    if not plugin_setup.offer(root, scope, asked_for=arguments.plugin, agreed=arguments.yes):
        return 1
    print()
    print(textwrap.fill(_NEXT_STEP, _WIDTH))
    return 0


def _explain(adds_status_line: bool) -> None:
    print(textwrap.fill(_ABOUT_HOOKS, _WIDTH))
    if adds_status_line:
        print(textwrap.fill(_ABOUT_STATUS_LINE, _WIDTH))
    print("\nHere is the change:\n")


def _settings_file(root: Path, scope: str) -> Path:
    """A scope can have several files. We use the one that already has our entries, or else the first."""
    paths = settings.files_by_scope(root, Path.cwd())[scope]
    for path in paths:
        if settings_entries.installed_commands(settings.read_file(path)):
            return path
    return paths[0]


def report_edited_lines(change: Change, what_to_do: str) -> None:
    for command in settings_entries.installed_commands(change.after):
        if command.is_edited:
            line = words.one_line(mask(command.line), 200)
            print(f"You edited a line in {change.path}, so it was left as it is. {what_to_do}\n  {line}")


def carry_out(change: Change, agreed: bool) -> bool:
    print(change.diff, flush=True)
    if not (agreed or options.confirm("Make this change?")):
        print("Nothing was changed. --yes skips the question.")
        return False
    backup = change.apply()
    print(f"Changed {change.path}")
    if backup:
        print(f"Backup: {backup}")
    return True
