"""Take back all that `install` did, offer to take back what `tune` set, and name what stays on disk."""

import argparse
from pathlib import Path

from advisor import words
from advisor.claude import settings
from advisor.commands import editing, options
from advisor.setup import installing, plugin_files, uninstalling


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask; this takes back what tune set too")
    parser.add_argument(
        "--scope", choices=installing.SCOPES, default="user", help="as given to install (default: user)"
    )


def run(arguments: argparse.Namespace) -> int:
    root = arguments.root
    paths = settings.files_by_scope(root, Path.cwd())[arguments.scope]
    # Both plans are made before any question, so that a file which changes meanwhile is noticed.
    plan = uninstalling.plan(root, arguments.scope, with_tuning=arguments.yes)
    plan_with_tuning = uninstalling.plan(root, arguments.scope, with_tuning=True)
    tuned = uninstalling.tuned(root, arguments.scope)
    removes_plugin = uninstalling.removes_plugin(root, arguments.scope)

    notes = [f"This removes the plugin from {plugin_files.folder(root)}."] if removes_plugin else []
    if not (plan.changed or notes):
        print(f"Nothing of ours is in {paths[0]}. `session-advisor doctor` looks at the other scopes.")
    elif not editing.is_accepted(plan, notes, arguments.yes):
        return 1
    if tuned and (arguments.yes or options.confirm(f"Also take back what `tune` set ({words.some(tuned)})?")):
        plan = plan_with_tuning
    elif tuned:
        print("What `tune` set stays. `session-advisor tune --undo` takes it back.")

    editing.report(plan, plan.apply())
    for path in paths:
        editing.report_edited_lines(path, "Take session-advisor out of it by hand.")
    if removes_plugin:
        plugin_files.uninstall(root)
        print("Removed the plugin. Running copies stop by themselves.")
    uninstalling.delete_what_is_unused(root)

    is_last_scope = arguments.scope == "user" or removes_plugin
    staying = uninstalling.what_stays(root) if is_last_scope else []
    if staying:
        print("\nThese stay until you delete them:", *staying, sep="\n  ")
    return 0
