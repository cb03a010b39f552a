"""The commands, each in turn with the peer's nearest one."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from scripts.speed.bench import Bench
from scripts.speed.result import Result

_ROUNDS = 9


def against_status_line(bench: Bench, peer: str, transcript: Path) -> Iterator[Result]:
    root = transcript.parents[2]
    given = {
        "session_id": transcript.stem,
        "transcript_path": str(transcript),
        "cwd": str(bench.folder),
        "model": {"id": "claude-opus-4-6", "display_name": "Opus 4.6"},
        "workspace": {"current_dir": str(bench.folder), "project_dir": str(bench.folder)},
        "hook_event_name": "PreCompact",
        "trigger": "manual",
    }
    # Each with what it must print: a hook that fails is silent, and would look fast.
    commands = {
        "peer": ([peer, "statusline", "--offline", "--no-cache"], "$"),
        "hook": ([bench.advisor, "hook"], '"block"'),
        "statusline": ([bench.advisor, "statusline"], "cold"),
        "status": ([bench.advisor, "status", str(transcript)], " spent"),
    }
    seconds = _in_turn(bench, commands, root, json.dumps(given))
    for name, target in (("hook", 0.2), ("statusline", 0.2), ("status", 1.5)):
        yield Result.ratio(f"`{name}`, 100 MB", seconds[name], seconds["peer"], "the peer's status line", target)
    yield Result.under("`hook`, 100 MB, alone", 1000 * seconds["hook"], 150, "ms")


def report(bench: Bench, peer: str, root: Path) -> Iterator[Result]:
    commands = {"peer": ([peer, "session", "--offline"], "Total"), "ours": ([bench.advisor, "report"], "$")}
    seconds = _in_turn(bench, commands, root)
    size = sum(path.stat().st_size for path in root.rglob("*.jsonl")) / 1e6
    yield Result.ratio(f"`report`, {size:.0f} MB", seconds["ours"], seconds["peer"], "the peer's session report", 3)


def gigabyte(bench: Bench, large: Path, huge: Path) -> Iterator[Result]:
    rounds = [
        [bench.run([bench.advisor, "status", str(path)], path.parents[2]) for path in (large, huge)] for _ in range(3)
    ]
    smaller, larger = (median(run.seconds for run in runs) for runs in zip(*rounds, strict=True))
    yield Result.ratio("`status`, 1 GB", larger, smaller, "100 MB", 12)
    yield Result.under("`status`, 1 GB, peak memory", max(run.megabytes for _, run in rounds), 150, "MB")


def _in_turn(bench: Bench, commands: dict[str, tuple[list[str], str]], root: Path, stdin: str = "") -> dict[str, float]:
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(_ROUNDS):
        for name, (command, proof) in commands.items():
            ran = bench.run(command, root, stdin)
            if proof not in ran.output:
                raise SystemExit(f"{name} did not do its job. It printed: {ran.output[:300]}")
            seconds[name].append(ran.seconds)
    return {name: median(times) for name, times in seconds.items()}
