"""Take our hooks and status line out of Claude Code's settings, restore what was there, and remove the plugin."""

import argparse
from pathlib import Path

from advisor.client import settings
from advisor.commands import plugin_setup
from advisor.commands.install import SCOPES, carry_out
from advisor.hooks import entries, installation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask")
    parser.add_argument("--scope", choices=SCOPES, default="user", help="as given to install (default: user)")


def run(arguments: argparse.Namespace) -> int:
    paths = settings.files_by_scope(arguments.root, Path.cwd())[arguments.scope]
    changes = [change for change in map(installation.plan_uninstall, paths) if entries.installed_calls(change.before)]
    has_plugin = plugin_setup.belongs_to(arguments.root, arguments.scope)
    if not (changes or has_plugin):
        print(f"Nothing of ours is in {paths[0]}. `session-advisor doctor` looks at the other scopes.")
    for change in changes:
        if change.after != change.before and not carry_out(change, arguments.yes):
            return 1
        if entries.installed_calls(change.after):
            print(f"A command of your own in {change.path} depends on session-advisor. Take it out by hand.")
    return 1 if has_plugin and not plugin_setup.remove(arguments.root, arguments.yes) else 0
