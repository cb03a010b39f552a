"""The files through which orders reach a session's plugin, and its answers come back."""

import os
import stat
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from advisor import locations
from advisor.claude import plugin_heartbeat
from advisor.claude.plugin_heartbeat import SILENCE_SECONDS
from advisor.errors import AdvisorError
from advisor.plugin_link.protocol import Answer, Order, Schedule
from advisor.store import files, records

TAKE_SECONDS = 3  # the plugin looks for an order four times a second
REPLY_ORDER_SECONDS = TAKE_SECONDS + 10  # for an order in our reply to the plugin's own call, which may be slow
# An order that costs money has an answer with this refusal before it is given. The plugin's answer replaces it.
PENDING = "pending"
_POLL_SECONDS = 0.02
_KINDS = (records.HEARTBEATS, records.ORDERS, records.ANSWERS)


class NotDone(AdvisorError):
    """The order never reached the plugin, or was refused. So it is certain that nothing was done."""


def prepare() -> None:
    """Makes the folders. Whoever can write an order can clear a session or put words in it, so nobody else may."""
    for folder in (locations.state_folder(), *(kind.folder() for kind in _KINDS)):
        files.make_folder(folder)
        if sys.platform != "win32":
            status = folder.stat()
            if status.st_uid != os.getuid() or status.st_mode & stat.S_IWOTH:
                raise AdvisorError(f"Others can write to {folder}, so it cannot hold orders. Make it yours alone.")
            if status.st_mode & stat.S_IWGRP:  # a common umask leaves the state folder writable by the group
                folder.chmod(status.st_mode & ~stat.S_IWGRP)


def empty_schedule(session_id: str) -> Schedule:
    return Schedule(session_id, str(plugin_heartbeat.file_for(session_id)), str(records.ORDERS.file(session_id)))


def new_answer_file(session_id: str) -> str:
    return str(records.ANSWERS.file(f"{session_id}-{os.urandom(6).hex()}"))


def send(order: Order, patience: float) -> Answer:
    """Waits for the answer. An order that is not taken by its deadline is withdrawn."""
    prepare()
    _deliver(order)
    give_up_at = time.monotonic() + patience
    while True:
        # This is asked first, because the plugin answers before it says that it has finished.
        is_worth_waiting = time.monotonic() < give_up_at and _may_still_answer(order)
        answer = _answer_to(order)
        if answer is not None:
            break
        if not is_worth_waiting:
            raise AdvisorError("The plugin took the order and has not answered. Look at the session.")
        time.sleep(_POLL_SECONDS)
    if order.action is None:
        files.delete(Path(order.answer_file))
    return answer


def answers_of(session_id: str) -> list[Answer]:
    """Oldest first."""
    start = records.ANSWERS.file(session_id)
    return _load_all(start.parent.glob(f"{start.stem}-????????????.json"))


def answers_since(moment: float) -> list[Answer]:
    """The answers of every session, oldest first."""
    recent = [path for path in records.ANSWERS.all_files() if _time_written(path) >= moment]
    return [answer for answer in _load_all(recent) if answer.at >= moment]


def delete_old_files() -> None:
    """Our other folders are cleaned up whenever we save to them, but the plugin writes these."""
    for kind in _KINDS:
        kind.delete_expired()


def _deliver(order: Order) -> None:
    """Returns once the plugin has taken the order."""
    path = records.ORDERS.file(order.session)
    earlier = files.load(path, Order)
    if earlier and earlier.deadline > time.time():
        raise NotDone("Another order is on its way to this session.")
    files.save(path, order)
    try:
        while path.exists() and _answer_to(order) is None and time.time() < order.deadline:
            time.sleep(_POLL_SECONDS)
    finally:
        was_withdrawn = _withdraw(order, path)
    if was_withdrawn:
        raise NotDone("The plugin did not take the order, so nothing was done.")


def _withdraw(order: Order, path: Path) -> bool:
    """The plugin takes an order by renaming its file, so either that or this deletion succeeds, and never both."""
    if files.load(path, Order) != order:
        return False
    try:
        files.delete(path)
    except FileNotFoundError:
        return False
    return True


def _answer_to(order: Order) -> Answer | None:
    answer = files.load(Path(order.answer_file), Answer)
    if answer is None or answer.refusal == PENDING:
        return None
    return answer


def _may_still_answer(order: Order) -> bool:
    now = time.time()
    if now < order.deadline + SILENCE_SECONDS:
        return True
    # A plugin that the client has reloaded, as it does after an upgrade, is listening but has forgotten the order.
    beat = plugin_heartbeat.load(order.session, now)
    return beat is not None and beat.is_acting


def _time_written(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def _load_all(paths: Iterable[Path]) -> list[Answer]:
    answers = filter(None, (files.load(path, Answer) for path in paths))
    return sorted(answers, key=lambda answer: answer.at)
