"""Wakes the monitor as soon as a watched file changes. Without file events, the monitor's polling finds the change."""

import threading
from collections.abc import Iterable
from pathlib import Path

from watchdog.events import FileCreatedEvent, FileModifiedEvent, FileMovedEvent, FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from advisor.errors import describe

# Only writes are watched, because otherwise the monitor's own reads would wake it.
_WRITES: list[type[FileSystemEvent]] = [FileCreatedEvent, FileModifiedEvent, FileMovedEvent]


class Wakeups(FileSystemEventHandler):
    def __init__(self, wake: threading.Event) -> None:
        self.problem: str | None = None
        self._wake = wake
        self._watches: dict[Path, ObservedWatch | None] = {}
        self._observer = Observer()
        self._observer.start()

    def on_any_event(self, event: FileSystemEvent) -> None:
        self._wake.set()

    def listen_to(self, folders: Iterable[Path]) -> None:
        wanted = {folder for folder in folders if folder.is_dir()}
        for folder in self._watches.keys() - wanted:
            watch = self._watches.pop(folder)
            if watch:
                self._observer.unschedule(watch)
        for folder in wanted - self._watches.keys():
            try:
                self._watches[folder] = self._observer.schedule(self, str(folder), event_filter=_WRITES)
            except OSError as error:
                self._watches[folder] = None
                self.problem = f"No file events ({describe(error)}), so the screen may lag by a second."

    def stop(self) -> None:
        self._observer.stop()
