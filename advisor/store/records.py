"""Every kind of file in the state folder, each declared once. The table in docs/privacy.md is made from this."""

import contextlib
import time
from pathlib import Path
from typing import Literal, NamedTuple

from advisor import locations
from advisor.store import files
from advisor.store.files import Record

KEEP_DAYS = 30  # This is how long Claude Code keeps transcripts by default.
KEEP_SECONDS = KEEP_DAYS * 86_400


class Kind(NamedTuple):
    folder_name: str  # Empty for a file that lies directly in the state folder.
    # The name of the class that a file holds. It is not imported, because its feature depends on this module, and a
    # hook would then load every feature. None for text, markers and formats that their feature writes itself.
    type_name: str | None
    purpose: str
    user_text: Literal["no", "masked", "unmasked"] = "no"
    expires: bool = True  # Whether a file goes after KEEP_DAYS.
    suffix: str = ".json"

    def folder(self) -> Path:
        return locations.state_folder() / self.folder_name

    def file(self, name: str) -> Path:
        """`name`, which is usually a session's id, is untrusted, so only its letters and digits are kept."""
        safe = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in name[-120:])
        return self.folder() / f"{safe}{self.suffix}"

    def all_files(self) -> list[Path]:
        return list(self.folder().glob(f"[!.]*{self.suffix}"))  # A draft's name begins with a dot.

    def load(self, name: str, record_type: type[Record]) -> Record | None:
        """Returns None if the file is absent or damaged."""
        return files.load(self.file(name), record_type)

    def save(self, name: str, record: object) -> Path:
        """Stores bytes as they are, and any other record as JSON. Raises OSError."""
        path = self.file(name)
        is_new = not path.exists()
        if isinstance(record, bytes):
            files.write(path, record)
        else:
            files.save(path, record)
        if is_new:
            self.delete_expired()
        return path

    def claim(self, name: str) -> bool:
        """Creates a marker. Returns True only in the first of any number of processes that try. Raises OSError."""
        is_first = files.claim(self.file(name))
        if is_first:
            self.delete_expired()
        return is_first

    def delete(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            files.delete(self.file(name))

    def delete_expired(self) -> None:
        if not self.expires:
            return
        oldest = time.time() - KEEP_SECONDS
        for path in self.folder().glob("*"):
            with contextlib.suppress(OSError):  # Another process may be deleting the same old files.
                if path.stat().st_mtime < oldest:
                    path.unlink()


# Briefs and prompts
ARMED = Kind("armed", "_Armed", "A brief that waits for `/clear`, for up to 24 hours", "masked")
DELIVERED = Kind("delivered", "_Armed", "A brief that was delivered", "masked")
PROMPTS = Kind("prompts", None, "A session's last stopped prompt", "unmasked", suffix=".txt")
HELD_PROMPTS = Kind("held-prompts", None, "A prompt held back in the desktop app or VS Code", "unmasked", suffix=".txt")
COPIES = Kind("copies", None, "The last text that may have missed the clipboard", "masked", suffix=".txt")

# The plugin, and what it does
ORDERS = Kind("orders", "Order", "An order, until the plugin takes it", "masked")
ANSWERS = Kind("answers", "Answer", "Each order's outcome and bill")
HEARTBEATS = Kind("heartbeats", "Heartbeat", "The plugin's state, with a piece of a paused command", "masked")
WAITING_MOVES = Kind("waiting-moves", "WaitingMove", "A move that waits for the turn's end")
CLEARED_FROM = Kind("cleared-from", "_ClearedFrom", "Which session a `/clear` came from")
UNDONE = Kind("undone", "_Undone", "Which session an undo set aside, and which it brought back")
KEEPING_WARM = Kind("keeping-warm", "KeepWarmRun", "A keep-warm run and its cap")
BUDGET_LOCK = Kind("", None, "Lets one session at a time reserve money", expires=False, suffix=".lock")
PAUSES = Kind("pauses", None, "Your answer to the brake's question")
BRAKES = Kind("brakes", "BrakeRecord", "What the brake has done in a turn")
AUTOMATIC = Kind(
    "automatic", "ModeRecord", "Paused sessions, and automatic modes that stopped themselves", expires=False
)
STOPPED = Kind("stopped", None, "Markers, so that the guard stops you only once", suffix="")

# What was read
CHECKPOINTS = Kind("checkpoints", None, "Progress in large transcripts, with their latest turns", "masked", suffix="")
REPORTS = Kind("reports", None, "Past sessions' figures, with the paths of projects and transcripts", suffix="")
CLIENT_FIGURES = Kind("bridge", "ClientFigures", "Figures that Claude Code reported")
PLAN_READINGS = Kind("plan", "PlanReading", "The latest readings of plan limits", expires=False, suffix=".jsonl")
STARTED_WINDOWS = Kind("started", "StartedWindow", "The auto-compact window that a running client started with")
LESSONS = Kind("lessons", "_Store", "Sizes and pace of your latest sessions", expires=False)

# What the user told the app
HINTS = Kind("hints", "_Said", "What you said about a session")
DISMISSED = Kind("dismissed", "_Dismissed", "Findings that you dismissed")
ABSENCE = Kind("absence", "_Away", "When you will be back")
THEME = Kind("theme", "_Chosen", "The theme that you chose", expires=False)
NOTIFIED = Kind("notified", None, "Markers, so that each notification comes once", suffix="")

# Set-up
BACKUPS = Kind("backups", None, "Earlier settings and config files, with any tokens in them", "unmasked", expires=False)
HOOK_LOG = Kind("", None, "Why a hook or the plugin failed", expires=False, suffix=".log")

KINDS = [value for value in list(globals().values()) if isinstance(value, Kind)]
