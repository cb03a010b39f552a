"""Take our hooks and status line out of Claude Code's settings, restore what was there, and remove the plugin."""

import argparse
import shutil
from pathlib import Path

from advisor.claude import settings
from advisor.commands import plugin_setup
from advisor.commands.install import SCOPES, carry_out, report_edited_lines
from advisor.session.checkpoints import checkpoint_files
from advisor.setup import backups, settings_change, settings_entries


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask")
    parser.add_argument("--scope", choices=SCOPES, default="user", help="as given to install (default: user)")


def run(arguments: argparse.Namespace) -> int:
    paths = settings.files_by_scope(arguments.root, Path.cwd())[arguments.scope]
    planned = [settings_change.prepare_uninstall(path) for path in paths]
    changes = [change for change in planned if settings_entries.installed_commands(change.before)]
    has_plugin = plugin_setup.belongs_to(arguments.root, arguments.scope)
    if not (changes or has_plugin):
        print(f"Nothing of ours is in {paths[0]}. `session-advisor doctor` looks at the other scopes.")
    for change in changes:
        if change.after != change.before and not carry_out(change, arguments.yes):
            return 1
        if not settings_entries.parse(change.after.get("statusLine"), "statusline"):
            backups.status_line_file(change.path).unlink(missing_ok=True)
        report_edited_lines(change, "Take session-advisor out of it by hand.")
    # Checkpoints are deleted too, because they hold transcript text and serve only to speed up reading.
    shutil.rmtree(checkpoint_files.folder(), ignore_errors=True)
    if has_plugin and not plugin_setup.remove(arguments.root, arguments.yes):
        return 1
    return 0
