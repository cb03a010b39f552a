"""Check the set-up, and say what to do about anything amiss. Changes nothing."""

import argparse
import os
import shutil
import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Literal

import humanize

from advisor import config, locations, words
from advisor.advice import phrases, surroundings
from advisor.advice.view import look
from advisor.baseline.table import how_to_price
from advisor.client import discovery, folders, registry, settings
from advisor.client.settings import ClientSettings
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.hooks import entries, log
from advisor.pricing.position import Hints
from advisor.session import reader

Check = tuple[Literal["ok", "note", "FIX"], str, str]

NEWEST_CLIENT = (2, 1, 358)  # the release that the rules were last checked against
_OLDEST_FOR_GUARD = (2, 1, 105)
_STALE_PRICES_DAYS = 90
_RECENT_SESSIONS = 20
_SETTINGS = ("model", "autoCompactEnabled", "autoCompactWindow", "promptCacheTtl", "idleCompaction")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if any line says FIX."


def run(arguments: argparse.Namespace) -> int:
    root, setup = locations.claude_root(), config.load()
    in_force = settings.load(root, Path.cwd(), settings.own_variables())
    checks = [*_transcripts(root, setup), *_hooks(in_force, setup), *_settings(in_force), *_ours(setup)]
    for verdict, topic, text in checks:
        print(f"{verdict:<5}{topic:<13}{words.one_line(text, 600)}")
    return int(any(verdict == "FIX" for verdict, _, _ in checks))


def _transcripts(root: Path, setup: Setup) -> Iterator[Check]:
    found = folders.transcripts(*folders.all_projects(root))
    if not found:
        yield "note", "Transcripts", f"None under {root}. Send a prompt in Claude Code, or set CLAUDE_CONFIG_DIR."
        return
    age, live = humanize.naturaldelta(max(0, time.time() - found[0][0])), len(registry.running(root))
    yield "ok", "Transcripts", f"{len(found):,} under {root}; {live} live; the newest was written {age} ago"
    if path := discovery.active(root, Path.cwd()):
        yield from _session(path, setup)
    unpriced: set[str] = set()
    for _, path in found[:_RECENT_SESSIONS]:
        try:
            unpriced.update(reader.read(path, setup.prices, whole=False).session.ledger.unpriced_models)
        except AdvisorError as error:
            yield "note", "Transcripts", str(error)
    for model in sorted(unpriced):
        yield "FIX", "Models", how_to_price(model)
    if not unpriced:
        yield "ok", "Models", "No unknown model in the latest sessions"


def _session(path: Path, setup: Setup) -> Iterator[Check]:
    try:
        read, now = reader.read(path, setup.prices, whole=False), time.time()
    except AdvisorError:
        return  # reported with the other transcripts
    view = look(read, now, setup, surroundings.gather(read.session, now, setup.prices), Hints())
    yield "ok", "Session", f"{view.name}: {phrases.trigger(view.advice.position)}"
    yield from (("note", "Session", problem) for problem in read.problems)
    place = read.session.place
    if not place.release:
        yield "note", "Client", "The transcript names no version"
    elif place.release < _OLDEST_FOR_GUARD:
        yield "note", "Client", f"{place.version}. Update Claude Code: hooks can stop /compact only from 2.1.105."
    elif place.release > NEWEST_CLIENT:
        yield (
            "note",
            "Client",
            f"{place.version} is newer than any we checked. If figures look wrong, upgrade this tool.",
        )
    else:
        yield "ok", "Client", place.version


def _hooks(in_force: ClientSettings, setup: Setup) -> Iterator[Check]:
    hooked = {
        scope: program for scope, values in in_force.scopes if (program := entries.hooked_program(values, "PreCompact"))
    }
    for scope, program in hooked.items():
        if shutil.which(program) is None:
            yield "FIX", "Guard", f"{program} is gone. Run `session-advisor install --scope {scope}` again."
        elif switch := entries.switched_off(in_force):
            yield "FIX", "Guard", f"Installed in {scope} settings, but {switch} stops it. Remove that setting."
        elif not setup.config.guard.compact:
            yield "note", "Guard", f"Installed in {scope} settings, and turned off by guard.compact in the config"
        else:
            yield (
                "ok",
                "Guard",
                f"On, in {scope} settings; prompt guard {'on' if setup.config.guard.prompts else 'off'}",
            )
    if not hooked:
        yield "note", "Guard", "Off: no hook is installed. `session-advisor install` adds it."
    if entries.parse(in_force.get("statusLine"), "statusline"):
        yield "ok", "Status line", "The bridge is on"
    else:
        yield "note", "Status line", "No bridge, so /btw and /rewind go unseen. `install --statusline` adds it."
    if failure := log.latest():
        yield "note", "Hook log", f"{failure} (in {log.file()})"


def _settings(in_force: ClientSettings) -> Iterator[Check]:
    yield from (("FIX", "Settings", problem) for problem in in_force.problems)
    chosen = [f"{key}={value}" for key in _SETTINGS if (value := in_force.get(key)) is not None]
    chosen += [f"{name}={value}" for name, value in in_force.variables.items()]
    if chosen or not in_force.problems:
        yield "ok", "Settings", ", ".join(chosen) or "Claude Code's defaults for the window and the TTL"


def _ours(setup: Setup) -> Iterator[Check]:
    path, state = locations.config_file(), locations.state_folder()
    if setup.problem:
        yield "FIX", "Config", f"{setup.problem} The guard lets everything through until it is mended."
    else:
        yield "ok", "Config", str(path) if path.exists() else f"Defaults; there is no {path}"
    nearest = next(folder for folder in (state, *state.absolute().parents) if os.path.exists(folder))
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        yield "ok", "State", str(state)
    else:
        yield (
            "FIX",
            "State",
            f"Cannot write to {state}, so the guard lets everything through. Set SESSION_ADVISOR_STATE.",
        )
    days = max(0, (date.today() - date.fromisoformat(setup.prices.checked)).days)
    age = f"The table is from {setup.prices.checked}, {words.count(days, 'day')} old"
    if days > _STALE_PRICES_DAYS:
        yield "note", "Prices", f"{age}. Upgrade, or override prices in the config."
    else:
        yield "ok", "Prices", age
