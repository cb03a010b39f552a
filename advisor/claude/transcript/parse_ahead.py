"""Parses a long stretch of a transcript in a second process, while this one folds the entries into a session.

The two jobs take about as long as each other, so this nearly halves the first read of a large file. If the helper
fails at any point, the reader goes on alone from there.
"""

import contextlib
import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import Any

_BATCH_BYTES = 256 << 10
_BATCHES_AHEAD = 32
# The helper imports what we did, and nothing from the working folder, which may be any project's.
_HELPER = f"import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); import {__name__} as us; us.serve()"


def batches(tail: object, end: int) -> Iterator[Any]:
    """Has the helper read on from a copy of a `Tail`. Yields each batch, as that tail's `read_batch` returned it."""
    cores = os.cpu_count()
    if sys.platform == "linux":
        cores = len(os.sched_getaffinity(0))
    if not sys.executable or (cores or 1) < 2:
        return
    command = [sys.executable, "-P", "-c", _HELPER]
    with (
        contextlib.suppress(OSError, EOFError, pickle.UnpicklingError),
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as helper,
    ):
        assert helper.stdin and helper.stdout
        try:
            helper.stdin.write(pickle.dumps(sys.path) + pickle.dumps((tail, end)))
            helper.stdin.close()
            while True:
                yield pickle.load(helper.stdout)
        finally:
            helper.kill()


def serve() -> None:
    gc.disable()
    tail, end = pickle.load(sys.stdin.buffer)
    ready: queue.Queue[bytes] = queue.Queue(_BATCHES_AHEAD)
    threading.Thread(target=_send, args=(ready,), daemon=True).start()
    while tail.offset < end:
        start = tail.offset
        ready.put(pickle.dumps(tail.read_batch(min(end, start + _BATCH_BYTES)), pickle.HIGHEST_PROTOCOL))
        if tail.offset == start:
            break  # The last line is unfinished, or the file has been cut short.
    ready.join()


def _send(ready: "queue.Queue[bytes]") -> None:
    """A pipe holds little, so a thread waits for the reader while the parsing goes on."""
    try:
        while True:
            sys.stdout.buffer.write(ready.get())
            sys.stdout.buffer.flush()
            ready.task_done()
    finally:
        os._exit(1)  # The reader has gone.
