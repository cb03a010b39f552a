"""Times the app by when its text reaches the terminal."""

import contextlib
import json
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from advisor import words
from advisor.demo.writer import Writer
from scripts.speed import splice, terminal
from scripts.speed.bench import Bench
from scripts.speed.result import Result
from scripts.speed.terminal import Terminal

_EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("Reading")
Empty().run()
"""
_FIRST_FRAME = "(?i)reading"
_LOADED = r"\$[\d,.]+ spent"
_ROUNDS = 5
_APPENDS = 20
_IDLE_SECONDS = 10
_LIVE = 20
_OLD = 5_000


def first_frame(bench: Bench, transcript: Path) -> Iterator[Result]:
    def seconds_until_drawn(command: list[str]) -> float:
        environment = bench.fresh_environment(transcript.parents[2])
        began = time.perf_counter()
        with terminal.opened(command, environment, bench.folder) as screen:
            screen.await_text(_FIRST_FRAME)
            return time.perf_counter() - began

    ours = median(seconds_until_drawn([bench.advisor, str(transcript)]) for _ in range(_ROUNDS))
    empty = median(seconds_until_drawn([bench.python, "-c", _EMPTY_APP]) for _ in range(_ROUNDS))
    yield Result.ratio(f"First frame, {splice.size_of(transcript)}", ours, empty, "an empty Textual app")


def following(bench: Bench, name: str, path: Path) -> Iterator[Result]:
    with _app(bench, path.parents[2], str(path)) as screen, splice.restored(path):
        screen.await_text(_LOADED)
        writer = Writer(path, time.time(), startup=100_000)
        writer.parent = "the latest row"
        yield Result.time(f"Append to screen, {name}, p95", _append_p95(screen, writer))
        screen.pass_time(2)
        used = sum(screen.process.cpu_times()[:2])
        screen.pass_time(_IDLE_SECONDS)
        share = (sum(screen.process.cpu_times()[:2]) - used) / _IDLE_SECONDS
        yield Result(f"Idle with the countdown and the chart, {name}", f"{share:.1%} of a core")
        yield Result.memory(f"The app's memory, {name}", screen.megabytes)


def board(bench: Bench, sessions: list[Path]) -> Iterator[Result]:
    root = bench.folder / "board"
    for number in range(_OLD):
        Writer(root / f"projects/old-{number % 50}/old-{number}.jsonl", time.time() - 86_400).turn("An old request.")
    largest = sorted(sessions, key=lambda path: path.stat().st_size)[-(_LIVE - 1) :]
    writer = Writer(root / "projects/live/followed.jsonl", time.time(), startup=100_000)
    writer.turn("Begin.")
    (root / "sessions").mkdir()
    copies = [Path(shutil.copy(each, writer.path.parent)) for each in largest]
    for path in (writer.path, *copies):
        entry = {"pid": os.getpid(), "sessionId": path.stem, "cwd": "live"}
        (root / f"sessions/{path.stem}.json").write_text(json.dumps(entry))
    with _app(bench, root, str(writer.path)) as screen:
        live = f"{len(largest) + 1} live sessions"
        screen.await_text(_LOADED)
        screen.press(b"b")
        screen.await_text(live)  # Only the board says when every session has been read.
        screen.press(b"q")
        work = f"{live} among {_OLD:,}"
        yield Result.time(f"Append to screen, {work}, p95", _append_p95(screen, writer))
        delays = []
        for _ in range(_ROUNDS):
            screen.pass_time(0.5)
            began = time.perf_counter()
            screen.press(b"b")
            screen.await_text(f"{live}.*idle")
            delays.append(time.perf_counter() - began)
            screen.press(b"q")
        yield Result.time(f"Opening the board, {work}", median(delays))


def _app(bench: Bench, root: Path, *arguments: str) -> contextlib.AbstractContextManager[Terminal]:
    return terminal.opened([bench.advisor, *arguments], bench.fresh_environment(root), bench.folder)


def _append_p95(screen: Terminal, writer: Writer) -> float:
    delays = []
    for _ in range(_APPENDS):
        screen.pass_time(0.37)  # An odd pause keeps the appends out of step with the app's tick.
        writer.at = time.time() - 8
        began = time.perf_counter()
        writer.turn("Look at the next file, please.", 2_000)
        screen.await_text(f"context {words.tokens(writer.context)}")
        delays.append(time.perf_counter() - began)
    return quantiles(delays, n=20, method="inclusive")[-1]
