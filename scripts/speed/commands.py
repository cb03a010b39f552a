"""Times each of our commands in turn with the nearest command of ccusage, the peer."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from advisor.demo.writer import Writer
from scripts.speed import splice
from scripts.speed.bench import Bench, Ran
from scripts.speed.result import Result

_ROUNDS = 3
_STATUS_LINE = "ccusage's status line"
_SESSION_REPORT = "ccusage's session report"


class Command(NamedTuple):
    arguments: list[str]
    proof: str


class Visits(NamedTuple):
    """One command's runs on a transcript."""

    first: list[Ran]
    after_a_turn: list[Ran]


def against_status_line(bench: Bench, peer: str, transcript: Path) -> Iterator[Result]:
    commands = {
        "hook": Command([bench.advisor, "hook"], '"block"'),
        "statusline": Command([bench.advisor, "statusline"], "cold"),
        "status": _status(bench, transcript),
    }
    visits = {name: Visits([], []) for name in commands}
    peer_runs = []
    for _ in range(_ROUNDS):
        peer_runs.append(_run_on(bench, _peer_status_line(peer), transcript))
        for name, command in commands.items():
            _visit_twice(bench, command, transcript, visits[name])
    theirs = _median(peer_runs)
    for name, each in visits.items():
        yield Result.ratio(f"`{name}`, 100 MB, grown by a turn", _median(each.after_a_turn), theirs, _STATUS_LINE)
    for name, each in visits.items():
        yield Result.ratio(f"`{name}`, 100 MB, first read", _median(each.first), theirs, _STATUS_LINE)


def large_results(bench: Bench, peer: str, transcript: Path) -> Iterator[Result]:
    ours = []
    theirs = []
    for _ in range(_ROUNDS):
        theirs.append(_run_on(bench, _peer_status_line(peer), transcript))
        ours.append(_run_on(bench, _status(bench, transcript), transcript))
    work = "`status`, 100 MB with large tool results, first read"
    yield Result.ratio(work, _median(ours), _median(theirs), _STATUS_LINE)


def history(bench: Bench, peer: str, small: Path, large: Path) -> Iterator[Result]:
    """The commands that read every session. `install` is timed until its question, which is declined."""
    commands = {
        "report": Command([bench.advisor, "report"], "Spent"),
        "sessions --since": Command([bench.advisor, "sessions", "--since", "2020-01-01"], "$"),
        "tune": Command([bench.advisor, "tune"], "$"),
        "install": Command([bench.advisor, "install"], "By itself"),
    }
    theirs = _median([_run(bench, Command([peer, "session", "--offline"], "Total"), large) for _ in range(_ROUNDS)])
    for name, command in commands.items():
        on_small = _run(bench, command, small)
        first = [_run(bench, command, large) for _ in range(_ROUNDS if name == "report" else 1)]
        again = _run(bench, command, large, again=True)
        size = splice.size_of(large)
        yield Result.time(f"`{name}`, {splice.size_of(small)}", on_small.seconds)
        yield Result.ratio(f"`{name}`, {size}", _median(first), theirs, _SESSION_REPORT)
        yield Result.ratio(f"`{name}`, {size}, again", again.seconds, _median(first), "the first run")


def gigabyte(bench: Bench, huge: Path) -> Iterator[Result]:
    visits = Visits([], [])
    _visit_twice(bench, _status(bench, huge), huge, visits)
    yield Result.time("`status`, 1 GB, first read", _median(visits.first))
    yield Result.time("`status`, 1 GB, grown by a turn", _median(visits.after_a_turn))
    yield Result.memory("`status`, 1 GB, peak memory", visits.first[0].megabytes)


def _status(bench: Bench, transcript: Path) -> Command:
    return Command([bench.advisor, "status", str(transcript)], " spent")


def _peer_status_line(peer: str) -> Command:
    return Command([peer, "statusline", "--offline", "--no-cache"], "$")


def _visit_twice(bench: Bench, command: Command, transcript: Path, visits: Visits) -> None:
    """Run the command with nothing stored, append a turn, and run it again with what it stored."""
    visits.first.append(_run_on(bench, command, transcript))
    with splice.restored(transcript):
        # The turn is as old as the rest, so the cache is still cold.
        writer = Writer(transcript, time.time() - splice.ENDED_AGO, startup=150_000)
        writer.parent = "the latest row"
        writer.turn("Look at the next file, please.", 2_000)
        visits.after_a_turn.append(_run_on(bench, command, transcript, again=True))


def _run_on(bench: Bench, command: Command, transcript: Path, again: bool = False) -> Ran:
    return _run(bench, command, transcript.parents[2], _client_input(bench, transcript), again)


def _run(bench: Bench, command: Command, root: Path, stdin: str = "", again: bool = False) -> Ran:
    return bench.run(command.arguments, root, stdin, again, command.proof)


def _median(runs: list[Ran]) -> float:
    return median(run.seconds for run in runs)


def _client_input(bench: Bench, transcript: Path) -> str:
    """Returns JSON that serves as the input of both a status line and a hook."""
    given = {
        "session_id": transcript.stem,
        "transcript_path": str(transcript),
        "cwd": str(bench.folder),
        "model": {"id": "claude-opus-4-6", "display_name": "Opus 4.6"},
        "workspace": {"current_dir": str(bench.folder), "project_dir": str(bench.folder)},
        "hook_event_name": "PreCompact",
        "trigger": "manual",
    }
    return json.dumps(given)
