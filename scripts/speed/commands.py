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

_ROUNDS = 9
_GIGABYTE_ROUNDS = 3
_STATUS_LINE = "ccusage's status line"
_SESSION_REPORT = "ccusage's session report"


class Command(NamedTuple):
    arguments: list[str]
    proof: str  # The command must print this text, because a hook that fails is silent and would look fast.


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


def report(bench: Bench, peer: str, root: Path) -> Iterator[Result]:
    ours = Command([bench.advisor, "report"], "Spent: ")
    peer_runs = []
    first = []
    repeated = []
    for _ in range(_ROUNDS):
        peer_runs.append(_run(bench, Command([peer, "session", "--offline"], "Total"), root))
        first.append(_run(bench, ours, root))
        repeated.append(_run(bench, ours, root, again=True))
    size = sum(path.stat().st_size for path in root.rglob("*.jsonl")) / 1e6
    yield Result.ratio(f"`report`, {size:.0f} MB", _median(first), _median(peer_runs), _SESSION_REPORT)
    yield Result.ratio("`report` again, unchanged", _median(repeated), _median(peer_runs), _SESSION_REPORT)


def gigabyte(bench: Bench, large: Path, huge: Path) -> Iterator[Result]:
    smaller = Visits([], [])
    larger = Visits([], [])
    for _ in range(_GIGABYTE_ROUNDS):
        _visit_twice(bench, _status(bench, large), large, smaller)
        _visit_twice(bench, _status(bench, huge), huge, larger)
    rival = "the same on 100 MB"
    yield Result.ratio("`status`, 1 GB, first read", _median(larger.first), _median(smaller.first), rival)
    yield Result.ratio(
        "`status`, 1 GB, grown by a turn", _median(larger.after_a_turn), _median(smaller.after_a_turn), rival
    )
    peak = max(run.megabytes for run in (*larger.first, *larger.after_a_turn))
    yield Result.memory("`status`, 1 GB, peak memory", peak)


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
    ran = bench.run(command.arguments, root, stdin, again)
    if command.proof not in ran.output:
        raise SystemExit(f"{' '.join(command.arguments)} did not do its job. It printed: {ran.output[:300]}")
    return ran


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
