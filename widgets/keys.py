"""Everything that the main screen can do. The row of keys, the help page and the palette are all made from this."""

from typing import NamedTuple

from textual.binding import Binding


class Command(NamedTuple):
    """An action that has no key, and is found in the palette."""

    action: str
    name: str
    explanation: str


KEYS = (
    Binding("space", "do", "Do it", tooltip="make the selected move"),
    Binding("s", "keep_warm", "Keep warm", tooltip="keep the cache warm, or stop that"),
    Binding("z", "not_now", "Not now", tooltip="put the advice off, or cancel a move"),
    Binding("u", "app.undo", "Undo", tooltip="undo the latest trim or other reset"),
    Binding("r", "open('rewind')", "Rewind", tooltip="pick a prompt to rewind to"),
    Binding("h", "open('history')", "History", tooltip="what each prompt and result cost"),
    Binding("b", "open('board')", "Sessions", tooltip="all sessions, and what was saved"),
    Binding("enter", "open('move')", "Detail", tooltip="the selected move's bill"),
    Binding("question_mark", "open('help')", "Help", tooltip="the keys, and what words mean"),
    Binding("q", "app.quit", "Quit", tooltip="quit"),
)

COMMANDS = (
    Command("copy", "Copy", "the selected move's command"),
    Command("open('savings')", "Saved", "what the advisor saved this week"),
    Command("open('contents')", "Contents", "what fills the context"),
    Command("open('brief')", "Brief", "read or edit a handoff's brief"),
    Command("open('findings')", "Findings", "read them all, or dismiss one"),
    Command("open('compaction_audit')", "Lost", "what the last compaction lost"),
    Command("away", "Away", "say how long you will be away"),
    Command("toggle_done", "Task done", "say that the task is done"),
    Command("toggle_wrong_path", "Wrong path", "say that this is a wrong path"),
    Command("app.mute", "Mute", "the bell and notifications"),
)
