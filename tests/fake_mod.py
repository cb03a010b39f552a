"""The mod's side of the mailbox, for tests that need no client."""

import contextlib
import json
import threading
import time
from pathlib import Path

import msgspec

from advisor import storage
from advisor.acting import mailbox
from advisor.acting.protocol import PROTOCOL
from advisor.commands import plugin
from tests.support import claude_root, register, usage


def beat(session_id, at=None, prompt="p1"):
    path = Path(mailbox.empty_schedule(session_id).heartbeat_file)
    storage.save(path, {"at": time.time() if at is None else at, "prompt": prompt})


def answer(order, at=None, **result):
    storage.save(Path(order["answerFile"]), {"label": order["label"], "at": at or time.time(), **result})


@contextlib.contextmanager
def listening(session_id, **result):
    """Answers every order with `result`. Gives the orders as they are taken."""
    taken, done = [], threading.Event()
    waiting = Path(mailbox.empty_schedule(session_id).order_file)

    def listen():
        while not done.wait(0.01):
            with contextlib.suppress(FileNotFoundError):
                claimed = waiting.replace(waiting.with_suffix(".taken"))
                taken.append(json.loads(claimed.read_bytes()))
                answer(taken[-1], **result)

    beat(session_id)
    thread = threading.Thread(target=listen)
    thread.start()
    try:
        yield taken
    finally:
        done.set()
        thread.join()


class Mod:
    """Consults the program as the mod does, on the writer's clock, and bills pings as the API would."""

    def __init__(self, writer):
        self.writer, self.orders, self.lines = writer, [], []
        self.report = {"session": writer.path.stem, "transcript": str(writer.path), "prompt": "p1"}
        self.result = None  # for the next order, in place of a hit
        register(writer)

    def consult(self, occasion="change", **changes):
        """Obeys any order, and reports again. Gives the last reply."""
        writer = self.writer
        self.report |= {"model": writer.model, "expiresAt": writer.touched + writer.ttl, **changes}
        asked = json.dumps({"protocol": PROTOCOL, "occasion": occasion, "report": self.report})
        reply = json.loads(msgspec.json.encode(plugin.reply_to(claude_root(), asked.encode(), writer.at)))
        self.lines += filter(None, [reply["text"]])
        if reply["order"] is None:
            return reply
        self._obey(reply["order"])
        return self.consult()

    def stay_away(self, seconds):
        """Gives the last schedule."""
        until, schedule = self.writer.at + seconds, self.consult()["schedule"]
        while schedule["wakeAt"] and schedule["wakeAt"] <= until:
            self.writer.at = schedule["wakeAt"]
            schedule = self.consult("wake")["schedule"]
        self.writer.at = until
        return schedule

    def _obey(self, order):
        writer, at = self.writer, self.writer.at
        assert at <= order["deadline"] < writer.touched + writer.ttl
        self.orders.append(order["action"]["type"])
        if self.result:
            answer(order, at, **self.result)
        elif order["action"]["type"] == "compact":
            bill = writer.compact()
            answer(order, at, usage=usage(bill.read, bill.write_5m, bill.input, bill.output))
        else:
            answer(order, at, usage=usage(writer.cached, uncached=25, output=20))
            writer.touched = at
