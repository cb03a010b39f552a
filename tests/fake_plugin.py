"""The plugin's side of the mailbox, for tests that need no client."""

import contextlib
import json
import threading
import time
from pathlib import Path

import msgspec

from advisor.advice.from_files import quick_advice
from advisor.keep_warm import run_control
from advisor.plugin_link import mailbox, respond
from advisor.plugin_link.protocol import PROTOCOL
from advisor.store import files
from tests.support import claude_root, load_setup, register, usage


def beat(session_id, at=None, prompt="p1", **more):
    path = Path(mailbox.empty_schedule(session_id).heartbeat_file)
    files.save(path, {"at": time.time() if at is None else at, "prompt": prompt, **more})


def answer(order, at=None, **result):
    files.save(Path(order["answerFile"]), {"label": order["label"], "at": at or time.time(), **result})


@contextlib.contextmanager
def listening(session_id, beats=True, **result):
    """Answers every order with `result`. Gives the orders as they are taken."""
    taken = []
    done = threading.Event()
    waiting = Path(mailbox.empty_schedule(session_id).order_file)

    def listen():
        while not done.wait(0.005):
            with contextlib.suppress(FileNotFoundError):
                claimed = waiting.replace(waiting.with_suffix(".taken"))
                taken.append(json.loads(claimed.read_bytes()))
                answer(taken[-1], **result)

    if beats:
        beat(session_id)
    thread = threading.Thread(target=listen)
    thread.start()
    try:
        yield taken
    finally:
        done.set()
        thread.join()


class FakePlugin:
    """Consults the program as the plugin does, on the writer's clock, and bills pings as the API would."""

    def __init__(self, writer, slot=1):
        self.writer = writer
        self.id = writer.path.stem
        self.orders = []
        self.lines = []
        self.state = {"session": self.id, "transcript": str(writer.path), "prompt": "p1"}
        self.result = None  # for the next order, in place of a hit
        self.schedule = None
        register(writer, slot)

    def ask(self, trigger="change", **changes):
        """One call to the program, without obeying its order."""
        writer = self.writer
        self.state |= {"model": writer.model, "expiresAt": writer.touched + writer.ttl, **changes}
        request = json.dumps({"protocol": PROTOCOL, "trigger": trigger, "state": self.state})
        response = json.loads(msgspec.json.encode(respond.respond(claude_root(), request.encode(), writer.at)))
        self.lines += filter(None, [response["text"]])
        self.schedule = response["schedule"] or self.schedule
        self.beat()
        return response

    def advise(self, arguments):
        request = json.dumps({"protocol": PROTOCOL, "trigger": "advise", "state": self.state, "arguments": arguments})
        return json.loads(msgspec.json.encode(respond.respond(claude_root(), request.encode(), self.writer.at)))

    def beat(self):
        ping_at = self.schedule["pingAt"] if self.schedule else None
        warm_until = self.schedule["warmUntil"] if self.schedule else None
        beat(self.id, self.writer.at, pingAt=ping_at, warmUntil=warm_until, pingObstacle=self.state.get("pingObstacle"))

    def consult(self, trigger="change", **changes):
        """Obeys any order, and reports again. Gives the last response."""
        response = self.ask(trigger, **changes)
        if response["order"] is None:
            return response
        self._obey(response["order"])
        return self.consult()

    def keep_warm(self, minutes):
        """As when the user confirms it in the app."""
        setup = load_setup()
        self.beat()
        advice = quick_advice(self.writer.path, self.writer.at, setup)
        with listening(self.id, beats=False):
            return run_control.start(advice, setup, self.writer.at + 60 * minutes)

    def stay_away(self, seconds):
        """Gives the last schedule."""
        until = self.writer.at + seconds
        self.consult()
        while self.schedule["wakeAt"] and self.schedule["wakeAt"] <= until:
            self.writer.at = self.schedule["wakeAt"]
            self.consult("wake")
        self.writer.at = until
        self.beat()
        return self.schedule

    def _obey(self, order):
        writer = self.writer
        at = writer.at
        assert at <= order["deadline"] < writer.touched + writer.ttl
        self.orders.append(order["action"]["type"])
        if self.result:
            answer(order, at, **self.result)
        elif order["action"]["type"] == "compact":
            bill = writer.compact()
            answer(order, at, usage=usage(bill.read, bill.write_5m, bill.input, bill.output))
        else:
            answer(order, at, usage=usage(writer.cached, uncached=25, output=1))
            writer.touched = at
