"""Times the app by when its text reaches the terminal."""

import contextlib
import json
import os
import shutil
import time
from collections.abc import Iterator
from itertools import pairwise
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
_ON_A_FAST_CLOCK = """
import sys, time
from pathlib import Path
from advisor import config, locations
from advisor.commands import app
from advisor.live.monitor import Monitor
began, speed = map(float, sys.argv[2:])
setup = config.load(locations.claude_root())
clock = lambda: began + speed * (time.time() - began)
app.show(Monitor(Path.cwd(), Path(sys.argv[1]), lambda: setup, clock, 1 / speed))
"""
_FIRST_FRAME = "(?i)reading"
_LOADED = r"\$[\d,.]+ spent"
_APPENDS = 60
_IDLE_SECONDS = 60
_DAY_SPEED = 720
_PROMPTS = 1_000
_LIVE = 20
_OLD = 5_000


def first_frame(bench: Bench, transcripts: dict[str, Path]) -> Iterator[Result]:
    def seconds_until(text: str, command: list[str], environment: dict[str, str]) -> float:
        began = time.perf_counter()
        with terminal.opened(command, environment, bench.folder) as screen:
            screen.await_text(text)
            return time.perf_counter() - began

    for name, path in transcripts.items():
        root = path.parents[2]
        ours = []
        empty = []
        for _ in range(9):
            ours.append(seconds_until(_FIRST_FRAME, [bench.advisor], bench.fresh_environment(root)))
            empty.append(seconds_until(_FIRST_FRAME, [bench.python, "-c", _EMPTY_APP], bench.fresh_environment(root)))
        yield Result.ratio(f"First frame, {name}", median(ours), median(empty), "an empty Textual app")
        bench.run([bench.advisor, "status", str(path)], root)  # This run stores the checkpoint.
        resumed = [seconds_until(_LOADED, [bench.advisor], bench.environment(root)) for _ in range(9)]
        yield Result.time(f"Advice on screen, {name}, from a checkpoint", median(resumed))


def following(bench: Bench, name: str, path: Path) -> Iterator[Result]:
    with _app(bench, path.parents[2], str(path)) as screen, splice.restored(path):
        screen.await_text(_LOADED)
        writer = Writer(path, time.time(), startup=100_000)
        writer.parent = "the latest row"
        yield Result.time(f"Append to screen, {name}, p95", _append_p95(screen, writer))
        screen.pass_time(5)
        used = sum(screen.process.cpu_times()[:2])
        screen.pass_time(_IDLE_SECONDS)
        share = (sum(screen.process.cpu_times()[:2]) - used) / _IDLE_SECONDS
        yield Result(f"Idle with the countdown and the chart, {name}", f"{share:.1%} of a core")
        yield Result.memory(f"The app's memory, {name}", screen.megabytes)


def day(bench: Bench) -> Iterator[Result]:
    """Measures memory over a sped-up day. Each hour has a turn, a countdown, a warning and an expiry."""
    root = bench.folder / "day"
    began = time.time()
    writer = Writer(root / "projects/shop/day.jsonl", began, startup=150_000)
    writer.turn("Begin.")
    command = [bench.python, "-c", _ON_A_FAST_CLOCK, str(writer.path), str(began), str(_DAY_SPEED)]
    with terminal.opened(command, bench.fresh_environment(root), bench.folder) as screen:
        sizes = []
        for _ in range(24):
            screen.pass_time(3_700 / _DAY_SPEED)
            writer.at = began + _DAY_SPEED * (time.time() - began)
            writer.turn("Go on.")
            sizes.append(screen.megabytes)
    # A leak shows in every hour. Python's own tables grow in a few large steps, which the total includes.
    hourly = median(after - before for before, after in pairwise(sizes))
    measured = f"{hourly:.1f} MB ({sizes[0]:.0f} MB at first, {sizes[-1]:.0f} MB at the end)"
    yield Result("Memory over a simulated day, growth in the median hour", measured)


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
        for _ in range(9):
            screen.pass_time(0.5)
            began = time.perf_counter()
            screen.press(b"b")
            screen.await_text(f"{live}.*idle")
            delays.append(time.perf_counter() - began)
            screen.press(b"q")
        yield Result.time(f"Opening the board, {work}", median(delays))


def history(bench: Bench) -> Iterator[Result]:
    root = bench.folder / "history"
    writer = Writer(root / "projects/shop/long.jsonl", time.time() - 8 * _PROMPTS)
    for number in range(1, _PROMPTS + 1):
        writer.turn(f"Step {number} of the work.", 300)
    with _app(bench, root, str(writer.path)) as screen:
        screen.await_text("dearest prompts")
        delays = []
        for _ in range(9):
            screen.pass_time(1)
            began = time.perf_counter()
            screen.press(b"h")
            screen.await_text(f"newest first.*Step {_PROMPTS} ")
            delays.append(time.perf_counter() - began)
            screen.pass_time(0.5)
            screen.press(b"q")
    work = f"Opening the history page, {_PROMPTS:,} prompts"
    yield Result.time(f"{work}, the first time", delays[0])
    yield Result.time(f"{work}, later", median(delays[1:]))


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
    return quantiles(delays, n=20)[-1]
