"""The files through which orders reach a session's mod, and its answers come back."""

import os
import stat
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from advisor import locations, storage
from advisor.acting.protocol import Action, Answer, Heartbeat, Label, Order, Schedule
from advisor.errors import AdvisorError

TAKE_SECONDS = 3  # the mod looks four times a second
_SILENCE_SECONDS = 15  # it beats every five
_POLL_SECONDS = 0.02
_FOLDERS = ("heartbeats", "orders", "answers")


def prepare() -> None:
    """Whoever can write an order can clear a session or put words in it, so nobody else may."""
    state = locations.state_folder()
    for folder in (state, *(state / name for name in _FOLDERS)):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if sys.platform != "win32":
            status = folder.stat()
            if status.st_uid != os.getuid() or status.st_mode & stat.S_IWOTH:
                raise AdvisorError(f"Others can write to {folder}, so it cannot hold orders. Make it yours alone.")
            if status.st_mode & stat.S_IWGRP:  # as a common umask leaves the state folder
                folder.chmod(status.st_mode & ~stat.S_IWGRP)


def empty_schedule(session_id: str) -> Schedule:
    return Schedule(str(_file("heartbeats", session_id)), str(_file("orders", session_id)))


def heartbeat(session_id: str, now: float) -> Heartbeat | None:
    """None unless the session's mod is listening."""
    beat = storage.load(_file("heartbeats", session_id), Heartbeat)
    return beat if beat and abs(now - beat.at) < _SILENCE_SECONDS else None


def new_order(action: Action, label: Label, prompt: str | None, deadline: float) -> Order:
    answer_file = _file("answers", f"{label.session}-{os.urandom(6).hex()}")
    return Order(label.session, prompt, deadline, action, str(answer_file), label)


def send(order: Order, patience: float) -> Answer:
    """Waits for the answer. An order that is not taken by its deadline is withdrawn."""
    prepare()
    waiting, answer_file = _file("orders", order.session), Path(order.answer_file)
    _place(order, waiting)
    try:
        while waiting.exists() and not answer_file.exists() and time.time() < order.deadline:
            time.sleep(_POLL_SECONDS)
    finally:
        withdrawn = _withdraw(order, waiting)
    if withdrawn:
        raise AdvisorError("The plugin did not take the order, so nothing was done.")
    give_up = time.monotonic() + patience
    while (answer := storage.load(answer_file, Answer)) is None:
        if time.monotonic() > give_up or not (answer_file.exists() or _may_still_answer(order)):
            raise AdvisorError("The plugin took the order and has not answered. Look at the session.")
        time.sleep(_POLL_SECONDS)
    if order.label.deed is None:
        answer_file.unlink()
    return answer


def answers_of(session_id: str) -> list[Answer]:
    """Oldest first."""
    start = _file("answers", session_id)
    return _loaded(start.parent.glob(f"{start.stem}-????????????.json"))


def answers_since(moment: float) -> list[Answer]:
    """Of every session."""
    paths = (locations.state_folder() / "answers").glob("*.json")
    return [each for each in _loaded(path for path in paths if _written(path) >= moment) if each.at >= moment]


def tidy() -> None:
    """The mod makes these files, so no save of ours would prune them."""
    for name in _FOLDERS:
        storage.prune(locations.state_folder() / name)


def _file(kind: str, name: str) -> Path:
    return locations.state_file(kind, name).absolute()


def _place(order: Order, path: Path) -> None:
    earlier = storage.load(path, Order)
    if earlier and earlier.deadline > time.time():
        raise AdvisorError("Another order is on its way to this session.")
    storage.save(path, order)


def _withdraw(order: Order, path: Path) -> bool:
    """The mod takes an order by renaming it, so only one of us can succeed."""
    if storage.load(path, Order) != order:
        return False
    try:
        path.unlink()
    except FileNotFoundError:
        return False
    return True


def _may_still_answer(order: Order) -> bool:
    now = time.time()
    return now < order.deadline + _SILENCE_SECONDS or heartbeat(order.session, now) is not None


def _written(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def _loaded(paths: Iterable[Path]) -> list[Answer]:
    return sorted(filter(None, (storage.load(path, Answer) for path in paths)), key=lambda answer: answer.at)
