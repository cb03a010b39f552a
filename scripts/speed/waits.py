"""Times what a user waits for in one session, on a small transcript and on a large one that was read before."""

import contextlib
import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import msgspec

from advisor.demo.writer import Writer
from advisor.plugin_link.protocol import PROTOCOL, ClientState, PluginRequest, PluginResponse, Schedule, Trigger
from advisor.store import files
from scripts.speed import splice, terminal
from scripts.speed.bench import Bench
from scripts.speed.result import Result

_ROUNDS = 3
_LOADED = r"\$[\d,.]+ spent"
# Each command, with text that proves that it did its job.
_COMMANDS = {
    ("status",): " spent",
    ("sessions",): "cold",
    ("handoff",): "Step 9",
    ("audit",): "",
    ("doctor",): "Connected",
    ("rules",): "plan-limit",
}
# Each page of the app, with its key or its name in the palette, and text that it shows once it is ready.
_PAGES = {
    "move's detail": ("\r", "next request"),
    "history": ("h", "Step 9"),
    "rewind": ("r", "Step 8"),
    "board": ("b", "1 live session"),
    "help": ("?", "undo the last"),
    "savings": ("Saved", "In the last"),
    "contents": ("Contents", "largest items"),
    "brief": ("Brief", "# Handoff"),
    "findings": ("Findings", r"\d finding"),
    "audit": ("Lost", "Lost in the last"),
}


class _LiveSession:
    """A transcript that ends with some tool output, a trim and a cold cache, and a stand-in for its plugin."""

    def __init__(self, bench: Bench, transcript: Path) -> None:
        self._bench = bench
        self.transcript = transcript
        self.root = transcript.parents[2]
        self._state = ClientState(transcript.stem, str(transcript), prompt="p1")
        bench.run([bench.advisor, "install", "--yes", "--plugin"], self.root)
        self.call("change")  # As in any live session, this stores a checkpoint before the trim.
        writer = Writer(transcript, time.time() - splice.ENDED_AGO, startup=100_000, cwd=str(bench.folder))
        writer.parent = "the latest row"
        writer.turn("Begin.")
        writer.prune(kept=100_000)
        for number in range(10):
            writer.turn(f"Step {number} of the work.", 15_000)
        entry = {"pid": os.getpid(), "sessionId": transcript.stem, "cwd": str(bench.folder), "status": "idle"}
        files.save(self.root / "sessions/1.json", entry)
        files.write(bench.folder / "home/.config/session-advisor/config.toml", b"[guard]\nprompts = true\n")

    def call(self, trigger: Trigger, arguments: str = "") -> tuple[float, PluginResponse]:
        request = msgspec.json.encode(PluginRequest(PROTOCOL, trigger, self._state, arguments=arguments))
        ran = self._bench.run([self._bench.advisor, "plugin"], self.root, request.decode(), again=True)
        return ran.seconds, msgspec.json.decode(ran.output, type=PluginResponse)

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        _, response = self.call("change")
        assert response.schedule
        done = threading.Event()
        thread = threading.Thread(target=_obey, args=(response.schedule, done))
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def in_a_session(bench: Bench, small: Path, large: Path) -> Iterator[Result]:
    on_small = dict(_times(bench, small))
    on_large = dict(_times(bench, large))
    for work, seconds in on_small.items():
        yield Result.sizes(work, seconds, splice.size_of(small), on_large[work], splice.size_of(large))


def _times(bench: Bench, transcript: Path) -> Iterator[tuple[str, float]]:
    with splice.restored(transcript):
        session = _LiveSession(bench, transcript)
        with session.listening():
            bench.run([bench.advisor, "status", str(transcript)], session.root, again=True)  # It stores a checkpoint.
            yield from _commands(bench, session)
            yield from _pages(bench, session)
            yield from _in_claude_code(session)


def _commands(bench: Bench, session: _LiveSession) -> Iterator[tuple[str, float]]:
    for arguments, proof in _COMMANDS.items():
        command = [bench.advisor, *arguments]
        runs = [bench.run(command, session.root, again=True, proof=proof) for _ in range(_ROUNDS)]
        yield f"`{' '.join(arguments)}`", median(run.seconds for run in runs)


def _pages(bench: Bench, session: _LiveSession) -> Iterator[tuple[str, float]]:
    """Each page is timed the first time that it opens, which is the slowest."""
    command = [bench.advisor, str(session.transcript)]
    began = time.perf_counter()
    with terminal.opened(command, bench.environment(session.root), bench.folder) as screen:
        screen.await_text(_LOADED)
        yield "The app, until advice is on screen", time.perf_counter() - began
        for page, (key, text) in _PAGES.items():
            screen.pass_time(0.5)
            if len(key) > 1:
                for typed in ("\x10", key):  # Ctrl+P opens the palette.
                    screen.press(typed.encode())
                    screen.pass_time(1)
                key = "\r"
            began = time.perf_counter()
            screen.press(key.encode())
            screen.await_text(text, patience=30)
            yield f"The app's {page}", time.perf_counter() - began
            screen.pass_time(0.3)
            screen.press(b"q")


def _in_claude_code(session: _LiveSession) -> Iterator[tuple[str, float]]:
    def timed(trigger: Trigger, arguments: str, is_right: Callable[[PluginResponse], object]) -> float:
        calls = [session.call(trigger, arguments) for _ in range(_ROUNDS)]
        if not is_right(calls[0][1]):
            raise SystemExit(f"The plugin's {trigger} {arguments} got the wrong response: {calls[0][1]}")
        return median(seconds for seconds, _ in calls)

    yield "`/advise`", timed("advise", "", lambda response: response.menu)
    yield "The cold question", timed("prompt", "", lambda response: response.question)
    yield "The gate, when it has to ask the program", timed("step", "", lambda response: True)
    yield "`/advise undo`, until its question", timed("advise", "undo", lambda response: response.menu)

    _, asked = session.call("advise", "undo")
    assert asked.menu and asked.menu.options[0].arguments
    seconds, response = session.call("advise", asked.menu.options[0].arguments)
    copies = [path for path in session.transcript.parent.glob("*.jsonl") if path != session.transcript]
    if not copies:
        raise SystemExit(f"Nothing was undone: {response}")
    copies[0].unlink()
    yield "An undo, after the yes", seconds


def _obey(schedule: Schedule, done: threading.Event) -> None:
    """Beats, and answers each order at once. The plugin looks four times a second, and Claude Code takes time too."""
    order_file = Path(schedule.order_file)
    beaten_at = 0.0
    while not done.wait(0.02):
        if time.time() - beaten_at > 5:
            beaten_at = time.time()
            files.save(Path(schedule.heartbeat_file), {"at": beaten_at, "prompt": "p1"})
        with contextlib.suppress(FileNotFoundError):
            order = json.loads(order_file.replace(order_file.with_suffix(".taken")).read_bytes())
            files.save(Path(order["answerFile"]), {"label": order["label"], "at": time.time()})
