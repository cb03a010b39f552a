"""The commands, each in turn with the peer's nearest one."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from scripts.speed.bench import Bench
from scripts.speed.result import Result

_ROUNDS = 9
_AGAIN = "again"  # a command of this name finds what the one before it stored

Command = tuple[list[str], str]  # with what it must print: a hook that fails is silent, and would look fast


def against_status_line(bench: Bench, peer: str, transcript: Path) -> Iterator[Result]:
    commands = {
        "peer": _peer_status_line(peer),
        "hook": ([bench.advisor, "hook"], '"block"'),
        "statusline": ([bench.advisor, "statusline"], "cold"),
        "status": ([bench.advisor, "status", str(transcript)], " spent"),
    }
    seconds = _in_turn(bench, commands, transcript.parents[2], _client_input(bench, transcript))
    for name, target in (("hook", 0.2), ("statusline", 0.2), ("status", 1.5)):
        yield Result.ratio(f"`{name}`, 100 MB", seconds[name], seconds["peer"], "the peer's status line", target)
    yield Result.under("`hook`, 100 MB, alone", 1000 * seconds["hook"], 150, "ms")


def large_results(bench: Bench, peer: str, transcript: Path) -> Iterator[Result]:
    commands = {"peer": _peer_status_line(peer), "status": ([bench.advisor, "status", str(transcript)], " spent")}
    seconds = _in_turn(bench, commands, transcript.parents[2], _client_input(bench, transcript))
    work = "`status`, 100 MB of recent sessions with large tool results"
    yield Result.ratio(work, seconds["status"], seconds["peer"], "the peer's status line", 1.2)


def report(bench: Bench, peer: str, root: Path) -> Iterator[Result]:
    ours = [bench.advisor, "report"], "Spent: "
    commands = {"peer": ([peer, "session", "--offline"], "Total"), "ours": ours, _AGAIN: ours}
    seconds = _in_turn(bench, commands, root)
    size = sum(path.stat().st_size for path in root.rglob("*.jsonl")) / 1e6
    yield Result.ratio(f"`report`, {size:.0f} MB", seconds["ours"], seconds["peer"], "the peer's session report", 3)
    yield Result.ratio("`report` again, unchanged", seconds[_AGAIN], seconds["peer"], "the peer's session report", 0.5)


def gigabyte(bench: Bench, large: Path, huge: Path) -> Iterator[Result]:
    rounds = [
        [bench.run([bench.advisor, "status", str(path)], path.parents[2]) for path in (large, huge)] for _ in range(3)
    ]
    smaller, larger = (median(run.seconds for run in runs) for runs in zip(*rounds, strict=True))
    yield Result.ratio("`status`, 1 GB", larger, smaller, "100 MB", 12)
    yield Result.under("`status`, 1 GB, peak memory", max(run.megabytes for _, run in rounds), 150, "MB")


def _peer_status_line(peer: str) -> Command:
    return [peer, "statusline", "--offline", "--no-cache"], "$"


def _client_input(bench: Bench, transcript: Path) -> str:
    """It serves both a status line and a hook."""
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


def _in_turn(bench: Bench, commands: dict[str, Command], root: Path, stdin: str = "") -> dict[str, float]:
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(_ROUNDS):
        for name, (command, proof) in commands.items():
            ran = bench.run(command, root, stdin, again=name == _AGAIN)
            if proof not in ran.output:
                raise SystemExit(f"{name} did not do its job. It printed: {ran.output[:300]}")
            seconds[name].append(ran.seconds)
    return {name: median(times) for name, times in seconds.items()}
