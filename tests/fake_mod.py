"""The mod's side of the mailbox, for tests that need no client."""

import contextlib
import json
import threading
import time
from pathlib import Path

from advisor import storage
from advisor.acting import mailbox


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
