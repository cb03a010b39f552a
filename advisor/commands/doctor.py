"""Check the set-up, and say what to do about anything amiss. Changes nothing."""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import humanize

from advisor import config, locations, words
from advisor.advice import phrases
from advisor.advice.loading import advice_for
from advisor.baseline.table import how_to_price
from advisor.client import discovery, folders, registry, settings
from advisor.client.settings import ClientSettings
from advisor.commands import doctor_hooks, plugin_setup
from advisor.commands.doctor_hooks import Check
from advisor.config import Setup
from advisor.errors import AdvisorError, describe
from advisor.session import reader

NEWEST_CLIENT = (2, 1, 358)  # the release that the rules were last checked against
_OLDEST_FOR_GUARD = (2, 1, 105)
_STALE_PRICES_DAYS = 90
_RECENT_SESSIONS = 20
_SETTINGS = ("model", "autoCompactEnabled", "autoCompactWindow", "promptCacheTtl", "idleCompaction")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if any line says FIX."


def run(arguments: argparse.Namespace) -> int:
    root, setup = arguments.root, config.load(arguments.root)
    in_force = settings.load(root, Path.cwd(), settings.own_variables())
    obstacles: list[str] = []  # to the guard
    transcripts, ours = [*_transcripts(root, setup, obstacles)], [*_ours(setup, obstacles)]
    guard = doctor_hooks.guard(in_force, setup.config.guard, next(iter(obstacles), None))
    installed = [*guard, doctor_hooks.status_line(in_force), plugin_setup.check(root, in_force)]
    checks = [*transcripts, *installed, *_settings(in_force), *ours]
    for verdict, topic, text in checks:
        print(f"{verdict:<5}{topic:<13}{words.one_line(text, 600)}")
    return int(any(verdict == "FIX" for verdict, _, _ in checks))


def _transcripts(root: Path, setup: Setup, obstacles: list[str]) -> Iterator[Check]:
    found = folders.transcripts(*folders.all_projects(root))
    if not found:
        yield "note", "Transcripts", f"None under {root}. Send a prompt in Claude Code, or set CLAUDE_CONFIG_DIR."
        return
    age, live = humanize.naturaldelta(max(0, time.time() - found[0][0])), len(registry.running(root))
    yield "ok", "Transcripts", f"{len(found):,} under {root}; {live} live; the newest was written {age} ago"
    if path := discovery.active(root, Path.cwd()):
        yield from _session(path, setup, obstacles)
    unpriced: set[str] = set()
    for _, path in found[:_RECENT_SESSIONS]:
        try:
            unpriced.update(reader.read_for_advice(path, setup.prices).session.ledger.unpriced_models)
        except AdvisorError as error:
            yield "note", "Transcripts", str(error)
    for model in sorted(unpriced):
        yield "FIX", "Models", how_to_price(model)
    if not unpriced:
        yield "ok", "Models", "No unknown model in the latest sessions"


def _session(path: Path, setup: Setup, obstacles: list[str]) -> Iterator[Check]:
    try:
        read, now = reader.read_for_advice(path, setup.prices), time.time()
    except AdvisorError:
        return  # reported with the other transcripts
    advice = advice_for(read, now, setup)
    yield "ok", "Session", f"{advice.session.name}: {phrases.trigger(advice.inputs)}"
    yield from (("note", "Session", problem) for problem in read.problems)
    place = read.session.place
    if read.session.ledger.unpriced_models:
        obstacles.append("it lets through what it cannot price, and this session has a model with no price")
    if not place.release:
        yield "note", "Client", "The transcript names no version"
    elif place.release < _OLDEST_FOR_GUARD:
        obstacles.append(f"Claude Code {place.version} is too old for it")
        yield "note", "Client", f"{place.version}. Update Claude Code: hooks can stop /compact only from 2.1.105."
    elif place.release > NEWEST_CLIENT:
        yield (
            "note",
            "Client",
            f"{place.version} is newer than any we checked. If figures look wrong, upgrade this tool.",
        )
    else:
        yield "ok", "Client", place.version


def _settings(in_force: ClientSettings) -> Iterator[Check]:
    yield from (("FIX", "Settings", problem) for problem in in_force.problems)
    chosen = [f"{key}={value}" for key in _SETTINGS if (value := in_force.get(key)) is not None]
    chosen += [f"{name}={value}" for name, value in in_force.variables.items()]
    if chosen or not in_force.problems:
        yield "ok", "Settings", ", ".join(chosen) or "Claude Code's defaults for the window and the TTL"


def _ours(setup: Setup, obstacles: list[str]) -> Iterator[Check]:
    path, state = locations.config_file(), locations.state_folder()
    if setup.problem:
        obstacles.append("the config is broken")
        yield "FIX", "Config", f"{setup.problem} The guard lets everything through until it is mended."
    else:
        yield "ok", "Config", str(path) if path.exists() else f"Defaults; there is no {path}"
    if cause := _unwritable(state):
        obstacles.append("it cannot write to its state folder")
        yield "FIX", "State", f"Cannot write to {state} ({cause}). Mend that, or set SESSION_ADVISOR_STATE."
    else:
        yield "ok", "State", str(state)
    days = max(0, (date.today() - date.fromisoformat(setup.prices.checked)).days)
    age = f"The table is from {setup.prices.checked}, {words.count(days, 'day')} old"
    if days > _STALE_PRICES_DAYS:
        yield "note", "Prices", f"{age}. Upgrade, or override prices in the config."
    else:
        yield "ok", "Prices", age


def _unwritable(state: Path) -> str | None:
    """Only a write tells: permissions say nothing of a full disk."""
    inside = [each for each in state.glob("*") if "." not in each.name]  # not our log, nor a .DS_Store
    nearest = next(folder for folder in (state, *state.absolute().parents) if os.path.lexists(folder))
    try:
        for folder in (nearest, *inside):
            with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
                probe.write(b"probe")
                os.fsync(probe.fileno())
    except OSError as error:
        return error.strerror or describe(error)
    return None
