"""Replay your own sessions under other set-ups, recommend one, and apply it.

The options are the auto-compact window, the cache lifetime, automatic keep-warm and automatic trim.
Nothing is changed without --apply or --undo (see docs/tune.md).
"""

import argparse
import time
from pathlib import Path

from advisor import config, words
from advisor.claude import settings
from advisor.claude.settings import ClientSettings
from advisor.commands import options, plugin_setup
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.history import workers
from advisor.history.library import Library
from advisor.history.tune import output, setups, verdict
from advisor.setup import plugin_files, settings_entries, tune_edits, tune_overrides
from advisor.setup.tune_edits import Applied, Edit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_since(parser, "replay only the requests since then")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--json", action="store_true", help="the options, for programs")
    action.add_argument("--apply", metavar="NAME", help="put an option in force, after showing the change")
    action.add_argument("--undo", action="store_true", help="take back the latest --apply")
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask before --apply or --undo")


def run(arguments: argparse.Namespace) -> int:
    setup = config.load(arguments.root)
    if arguments.undo:
        return _undo(setup.root, arguments.yes)
    in_force = settings.load(setup.root, Path.cwd(), settings.own_variables())
    if arguments.apply is not None:
        return _apply(arguments.apply, setup, in_force, arguments.yes)

    with workers.progress_bar() as progress:
        found = verdict.of_history(Library(setup, progress), arguments.since, time.time(), "everything")
    if arguments.json:
        options.print_json(output.as_json(found))
    else:
        print(output.as_text(found))
    return 0


def _apply(name: str, setup: Setup, in_force: ClientSettings, agreed: bool) -> int:
    changes = setups.parse(name)
    edits = tune_edits.plan(setup.root, changes)
    notes = tune_overrides.of(changes, in_force, setup.config)
    if changes.keeps_warm:
        cap = words.usd(setup.config.away.daily_cap_usd)
        notes.append(setup.away_problem or f"Keeping warm sends pings without asking, for at most {cap} a day.")

    if not edits:
        print("\n".join([f"{changes.name} is already set.", *notes]))
    elif _is_accepted(edits, notes, agreed):
        _say_changed(edits, tune_edits.apply(setup.root, Applied(changes.name, edits)))
        print("It holds for new sessions. `session-advisor tune --undo` takes it back.")
    else:
        return 1
    if changes.needs_plugin:
        _offer_plugin(setup.root, in_force, agreed)
    return 0


def _offer_plugin(root: Path, in_force: ClientSettings, agreed: bool) -> None:
    if plugin_files.installed(root) is None:
        plugin_setup.offer(root, "user", asked_for=False, agreed=agreed)
    if plugin_files.installed(root) is None:
        print("Nothing is trimmed or kept warm until you add the plugin: session-advisor install --plugin")
    switch = settings_entries.switched_off(in_force)
    if switch:
        print(f"Claude Code may not run the plugin while {switch} is set.")


def _undo(root: Path, agreed: bool) -> int:
    history = tune_edits.history(root)
    if not history:
        raise AdvisorError("There is nothing to undo: `tune` has no change on record.")
    latest = history[-1]
    edits = tune_edits.plan_undo(latest)
    if edits and not _is_accepted(edits, [], agreed):
        return 1
    _say_changed(edits, tune_edits.undo(root, edits))
    if edits:
        print(f"Took back {latest.name}.")
    else:
        print(f"The settings of {latest.name} have been changed since, so they were left as they are.")
    return 0


def _is_accepted(edits: list[Edit], notes: list[str], agreed: bool) -> bool:
    print("\n".join([*(edit.diff for edit in edits), *notes]), flush=True)
    if agreed or options.confirm("Make this change?"):
        return True
    print("Nothing was changed. --yes skips the question.")
    return False


def _say_changed(edits: list[Edit], backups: list[Path]) -> None:
    for edit in edits:
        print(f"Changed {edit.path}")
    for backup in backups:
        print(f"Backup: {backup}")
