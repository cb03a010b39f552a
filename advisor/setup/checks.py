"""The checks of `doctor`. Those on the hooks and on the plugin have modules of their own."""

import os
import tempfile
import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import humanize

from advisor import locations, words
from advisor.advice import phrases
from advisor.advice.from_files import advice_for
from advisor.claude import settings
from advisor.claude.sessions import find_session, project_transcripts, running_sessions
from advisor.claude.settings import ClientSettings
from advisor.claude.transcript.events import Place
from advisor.config import Setup
from advisor.errors import AdvisorError, describe
from advisor.pricing.price_table import how_to_price
from advisor.session import reader
from advisor.setup import hook_checks, obstacles, plugin_checks, plugin_files
from advisor.setup.diagnosis import Diagnosis

# The release of Claude Code that the rules were last checked against.
NEWEST_CLIENT = (2, 1, 358)
_OLDEST_FOR_GUARD = (2, 1, 105)
_STALE_PRICES_DAYS = 90
_RECENT_SESSIONS = 10
_SHOWN_SETTINGS = ("model", "autoCompactEnabled", "autoCompactWindow", "promptCacheTtl", "idleCompaction")


def everything(setup: Setup) -> list[Diagnosis]:
    root = setup.root
    in_force = settings.load(root, Path.cwd(), settings.own_variables())
    transcripts = list(_transcripts(root, setup))
    our_files = [_config(setup), _state_folder(), _prices(setup)]
    obstacle = _guard_obstacle([*transcripts, *our_files])
    plugin_asks = plugin_checks.asks_when_cold(root, in_force, setup.config.guard)
    return [
        *transcripts,
        *hook_checks.guard(in_force, setup.config.guard, plugin_asks, obstacle),
        *hook_checks.handoff(in_force, obstacles.plugin_can_run(root, in_force)),
        *hook_checks.latest_failure(plugin_files.copied_at(root)),
        hook_checks.status_line(in_force),
        *plugin_checks.everything(setup, in_force),
        *_client_settings(in_force),
        *our_files,
    ]


def _guard_obstacle(diagnoses: list[Diagnosis]) -> str | None:
    for diagnosis in diagnoses:
        if diagnosis.stops_guard:
            return diagnosis.stops_guard
    return None


def _transcripts(root: Path, setup: Setup) -> Iterator[Diagnosis]:
    found = project_transcripts.transcripts(*project_transcripts.all_projects(root))
    if not found:
        text = f"None under {root}. Send a prompt in Claude Code, or set CLAUDE_CONFIG_DIR."
        yield Diagnosis("note", "Transcripts", text)
        return

    newest_written, _ = found[0]
    age = humanize.naturaldelta(max(0, time.time() - newest_written))
    live = len(running_sessions.running(root))
    yield Diagnosis("ok", "Transcripts", f"{len(found):,} under {root}; {live} live; the newest was written {age} ago")
    active = find_session.active(root, Path.cwd())
    if active:
        yield from _session(active, setup)
    yield from _models([path for _, path in found[:_RECENT_SESSIONS]], setup)


def _session(path: Path, setup: Setup) -> Iterator[Diagnosis]:
    try:
        read = reader.read_for_advice(path, setup.price_table)
    except AdvisorError:
        return  # The check for unknown models reads the same transcript, and reports the error.

    stops_guard = None
    if read.session.ledger.unpriced_models:
        stops_guard = "it lets through what it cannot price, and this session has a model with no price"
    advice = advice_for(read, time.time(), setup)
    yield Diagnosis("ok", "Session", f"{advice.session.name}: {phrases.trigger(advice.inputs)}", stops_guard)
    for problem in read.problems:
        yield Diagnosis("note", "Session", problem)
    yield _client_version(read.session.place)


def _client_version(place: Place) -> Diagnosis:
    if not place.release:
        return Diagnosis("note", "Client", "The transcript names no version")
    if place.release < _OLDEST_FOR_GUARD:
        text = f"{place.version}. Update Claude Code: hooks can stop /compact only from 2.1.105."
        return Diagnosis("note", "Client", text, stops_guard=f"Claude Code {place.version} is too old for it")
    if place.release > NEWEST_CLIENT:
        text = f"{place.version} is newer than any we checked. If figures look wrong, upgrade this tool."
        return Diagnosis("note", "Client", text)
    return Diagnosis("ok", "Client", place.version)


def _models(paths: list[Path], setup: Setup) -> Iterator[Diagnosis]:
    unpriced: set[str] = set()
    for path in paths:
        try:
            session = reader.read_for_advice(path, setup.price_table).session
        except AdvisorError as error:
            yield Diagnosis("note", "Transcripts", str(error))
            continue
        unpriced.update(session.ledger.unpriced_models)
    for model in sorted(unpriced):
        yield Diagnosis("FIX", "Models", how_to_price(model))
    if not unpriced:
        yield Diagnosis("ok", "Models", "No unknown model in the latest sessions")


def _client_settings(in_force: ClientSettings) -> Iterator[Diagnosis]:
    for problem in in_force.problems:
        yield Diagnosis("FIX", "Settings", problem)
    chosen = [f"{key}={in_force.get(key)}" for key in _SHOWN_SETTINGS if in_force.get(key) is not None]
    chosen += [f"{name}={value}" for name, value in in_force.variables.items()]
    if chosen:
        yield Diagnosis("ok", "Settings", ", ".join(chosen))
    elif not in_force.problems:
        yield Diagnosis("ok", "Settings", "Claude Code's defaults for the window and the TTL")


def _config(setup: Setup) -> Diagnosis:
    path = locations.config_file()
    if setup.is_unreadable:
        text = f"{setup.problem} The guard lets everything through until it is mended."
        return Diagnosis("FIX", "Config", text, stops_guard="the config is broken")
    if setup.problem:
        return Diagnosis("FIX", "Config", setup.problem)
    if not path.exists():
        return Diagnosis("ok", "Config", f"Defaults; there is no {path}")
    return Diagnosis("ok", "Config", str(path))


def _state_folder() -> Diagnosis:
    state = locations.state_folder()
    cause = _why_unwritable(state)
    if cause:
        text = f"Cannot write to {state} ({cause}). Mend that, or set SESSION_ADVISOR_STATE."
        return Diagnosis("FIX", "State", text, stops_guard="it cannot write to its state folder")
    return Diagnosis("ok", "State", str(state))


def _why_unwritable(state: Path) -> str | None:
    """Tries a real write to the state folder, because permissions say nothing about a full disk."""
    # Names with a dot are files, such as our log or a .DS_Store.
    subfolders = [each for each in state.glob("*") if "." not in each.name]
    existing = [folder for folder in (state, *state.absolute().parents) if os.path.lexists(folder)]
    nearest_existing = existing[0]
    try:
        for folder in (nearest_existing, *subfolders):
            with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
                probe.write(b"probe")
                os.fsync(probe.fileno())
    except OSError as error:
        return error.strerror or describe(error)
    return None


def _prices(setup: Setup) -> Diagnosis:
    days = max(0, (date.today() - date.fromisoformat(setup.price_table.checked)).days)
    age = f"The table is from {setup.price_table.checked}, {words.count(days, 'day')} old"
    if days > _STALE_PRICES_DAYS:
        return Diagnosis("note", "Prices", f"{age}. Upgrade, or override prices in the config.")
    return Diagnosis("ok", "Prices", age)


def notifications(setup: Setup, was_sent: bool | None) -> Diagnosis:
    """The system may accept a notification and not show it, so only the user can tell that one arrived."""
    if was_sent is None:
        return Diagnosis("note", "Notifications", "Not tested. `session-advisor doctor --notify` sends one.")
    if not was_sent:
        text = "No desktop service took the test. The app asks the terminal to notify instead."
        return Diagnosis("note", "Notifications", text)

    text = "A test was sent. If you saw nothing, check the system's notification settings (on macOS, Script Editor's)."
    if setup.config.alerts.mute or not setup.config.alerts.desktop:
        text += " Your config turns the real ones off."
    return Diagnosis("note", "Notifications", text)
