"""Shares long work among processes, and shows its progress."""

import contextlib
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from advisor.errors import AdvisorError

# Takes the name of the work, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]

_MOST_WORKERS = 8
_TASKS_PER_WORKER = 24  # More would spend longer on passing tasks than on evening out the load.
_STACK_BYTES = 512 << 10  # The pool's threads would each reserve 8 MB, and it hangs if one cannot start.

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


def results(work: Callable[[_Task], _Result], tasks: Sequence[_Task], in_parallel: bool) -> Iterator[_Result]:
    """The result of each task, in order. A thread must not ask for `in_parallel`, because that forks."""
    count = min(_MOST_WORKERS, os.cpu_count() or 1, len(tasks))
    if count < 2 or not in_parallel:
        yield from map(work, tasks)
        return
    # The pool is imported late, because a short history needs none.
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    threading.stack_size(_STACK_BYTES)
    try:
        pool = ProcessPoolExecutor(count, initializer=_start_worker)
        pending = pool.map(work, tasks, chunksize=max(1, len(tasks) // (count * _TASKS_PER_WORKER)))
    except (OSError, RuntimeError):
        # A sandbox or a tight limit allows no more processes or threads, so this process does the work.
        for worker in multiprocessing.active_children():
            worker.kill()  # A worker that has only just been forked can miss a gentler signal.
            worker.join()
        yield from map(work, tasks)
        return
    try:
        yield from pending
    except BrokenProcessPool as error:
        raise AdvisorError("A worker was killed, perhaps for lack of memory. Try a shorter --since.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    # Ctrl+C reaches every process, and only the parent should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()


def no_progress(label: str, done: int, total: int) -> None:
    pass


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress]:
    """Draws a bar at a terminal, from the first progress that is reported until the block ends."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    with contextlib.ExitStack() as stack:
        bar = None

        def show(label: str, done: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                # Rich is imported late, so that only long runs wait for the import.
                import rich.console
                import rich.progress

                # The bar must start no refresh thread, because workers are forked while it is open.
                console = rich.console.Console(stderr=True)
                bar = stack.enter_context(rich.progress.Progress(console=console, transient=True, auto_refresh=False))
                bar.add_task(label)
            task = bar.tasks[0]
            if label != task.description or 100 * done // total > task.percentage:
                bar.update(task.id, description=label, completed=done, total=total, refresh=True)

        yield show
