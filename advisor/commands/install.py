"""Set up Claude Code: replay your history, say what automatic savings would do, and ask once.

You choose automatic, advice only, or nothing. `session-advisor uninstall` takes all of it back.
"""

import argparse
import time

from advisor import config
from advisor.automatic import modes
from advisor.commands import editing, options
from advisor.history import workers
from advisor.history.tune import verdict
from advisor.setup import installing, plugin_files, question
from advisor.setup.installing import Install, Target

_TRIES = 5  # Input that never answers the question, as from `yes`, must not be asked for ever.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--auto", action="store_true", help="choose automatic without being asked")
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask: add the hooks, and update what is there")
    parser.add_argument("--plugin", action="store_true", help="add the hooks and the plugin, and turn no mode on")
    parser.add_argument("--statusline", action="store_true", help="also record the client's own figures")
    parser.add_argument(
        "--scope",
        choices=installing.SCOPES,
        default="user",
        help="where the hooks go: user (default); this folder's shared .claude/settings.json; or settings.local.json",
    )


def run(arguments: argparse.Namespace) -> int:
    target = installing.target(arguments.root, arguments.scope, arguments.statusline)
    wants_only_hooks = arguments.yes and not (arguments.auto or arguments.plugin)
    if target.obstacle and (not wants_only_hooks or plugin_files.is_present(target.root)):
        editing.say(question.about_obstacle(target.obstacle), "")
    if target.hooks_switch:
        editing.say(f"Claude Code will not run the hooks while {target.hooks_switch} is set.", "")

    has_chosen_plainly = (arguments.yes or arguments.plugin) and not arguments.auto
    if target.obstacle or has_chosen_plainly:
        return _install_plainly(target, arguments.plugin, agreed=arguments.yes or arguments.auto)
    return _ask_once(target, arguments.auto)


def _ask_once(target: Target, chose_automatic: bool) -> int:
    installing.plain(target, adds_plugin=True)  # A broken file is refused now, and not after the replay.
    setup = config.load(target.root)
    options.warn(setup.problem)
    with workers.progress_bar() as progress:
        proposal = verdict.propose(setup, time.time(), progress)
    automatic = installing.automatic(target, proposal.changes)
    editing.say(*modes.stop_notices(), *question.about_automatic(proposal, setup), "")

    chosen = automatic if chose_automatic else _choose(automatic, installing.advice_only(target, setup.config))
    if chosen is None:
        print("Nothing was changed. `session-advisor install --auto` skips the question.")
        return 1
    _carry_out(chosen, target, changes_window=chosen is automatic and proposal.changes.window is not None)
    if chosen is automatic:
        modes.restart_stopped(time.time())
        editing.say("", question.AUTOMATIC_IS_ON)
    else:
        editing.say("", question.ADVICE_IS_ON)
    return 0


def _choose(automatic: Install, advice_only: Install) -> Install | None:
    editing.say(*question.CHOICES, "")
    for _ in range(_TRIES):
        match options.ask("Type 1, 2, 3 or d:"):
            case "1" | "a" | "auto" | "automatic":
                return automatic
            case "2" | "advice" | "advice only":
                return advice_only
            case "3" | "n" | "no" | "nothing" | "q" | None:
                return None
            case "d" | "diff":
                for title, install in (("1  Automatic", automatic), ("2  Advice only", advice_only)):
                    print(f"\n{title}\n{install.plan.diff or 'No file of yours changes.'}")
                print(f"\nBoth copy the plugin to {plugin_files.folder(automatic.root)}\n")
    return None


def _install_plainly(target: Target, adds_plugin: bool, agreed: bool) -> int:
    install = installing.plain(target, adds_plugin)
    notes = []
    if install.plugin and not plugin_files.is_present(target.root):
        notes.append(question.about_plugin(plugin_files.folder(target.root)))
    if install.plan.changed:
        editing.say(question.about_hooks(target.adds_status_line), "")
    else:
        print(f"Already installed in {target.settings_file}")
    if (install.plan.changed or notes) and not editing.is_accepted(install.plan, notes, agreed):
        return 1
    if adds_plugin and not agreed and not target.obstacle:
        install.plan.require_ready()
        install = installing.plain(target, adds_plugin, asks_when_cold=options.confirm(question.ASK_WHEN_COLD))

    _carry_out(install, target)
    editing.say("", question.NEXT_WITHOUT_PLUGIN if target.obstacle else question.NEXT)
    return 0


def _carry_out(install: Install, target: Target, changes_window: bool = False) -> None:
    had_plugin = plugin_files.is_present(target.root)
    has_new_plugin, backups = install.apply()
    editing.report(install.plan, backups)
    if has_new_plugin and had_plugin:
        print(f"Updated the plugin in {plugin_files.folder(target.root)}")
    elif has_new_plugin:
        print(f"Put the plugin in {plugin_files.folder(target.root)}")
    # A running session loads an updated plugin by itself, but neither a new plugin nor a new window.
    if changes_window or (has_new_plugin and not had_plugin):
        print("Restart any Claude Code session that is running, so that it takes this up.")
    editing.report_edited_lines(target.settings_file, "Keep it up to date by hand.")
    if target.scope == "project":
        print("The command's path is this machine's. If the file is shared through git, prefer --scope local.")
