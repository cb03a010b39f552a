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
from advisor.commands import editing, options
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.history import workers
from advisor.history.library import Library
from advisor.history.tune import output, setups, verdict
from advisor.setup import obstacles, plugin_files, tune_overrides, tuning
from advisor.setup.edit import Plan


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
    plan = Plan()
    tuning.put_in_force(plan, setup.root, changes.name, tuning.keys_for(changes))
    notes = tune_overrides.of(changes, in_force, setup.config)
    if changes.keeps_warm:
        cap = words.usd(setup.config.away.daily_cap_usd)
        notes.append(setup.away_problem or f"Keeping warm sends pings without asking, for at most {cap} a day.")

    if not plan.changed:
        print("\n".join([f"{changes.name} is already set.", *notes]))
    elif editing.is_accepted(plan, notes, agreed):
        editing.report(plan, plan.apply())
        if changes.window:
            print("Restart any session that is running, so that it takes the new window.")
        print("`session-advisor tune --undo` takes it back.")
    else:
        return 1
    if changes.needs_plugin:
        _say_what_the_plugin_needs(setup.root, in_force)
    return 0


def _say_what_the_plugin_needs(root: Path, in_force: ClientSettings) -> None:
    obstacle = obstacles.to_plugin(root, in_force)
    if obstacle:
        print(f"That needs the plugin, which Claude Code will not run because {obstacle.cause}. {obstacle.remedy}")
    elif not plugin_files.is_current(root):
        print("Nothing is automatic until you add the plugin: session-advisor install --plugin")


def _undo(root: Path, agreed: bool) -> int:
    plan = Plan()
    history = tuning.history(plan, root)
    if not history:
        raise AdvisorError("There is nothing to undo: `tune` has no change on record.")
    latest = history[-1]
    tuning.take_back(plan, root, [latest])
    if plan.changed and not editing.is_accepted(plan, [], agreed):
        return 1
    editing.report(plan, plan.apply())
    if plan.changed:
        print(f"Took back {latest.name}.")
    else:
        print(f"The settings of {latest.name} have been changed since, so they were left as they are.")
    return 0
