"""Everything that the main screen can do. The row of keys, the help page and the palette are all made from this."""

from typing import NamedTuple

from textual.binding import Binding

from advisor.advice.advice import Advice
from advisor.claude.plugin_heartbeat import PauseAnswer
from advisor.moves.clear import CLEAR


class Command(NamedTuple):
    """An action that has no key, and is found in the palette."""

    action: str
    name: str
    explanation: str


KEYS = (
    Binding("space", "do", "Do it", tooltip="make the selected move"),
    Binding("s", "back_at", "Back at", tooltip="say when you are back, or cancel"),
    Binding("a", "app.switch_automatic", "Automatic", tooltip="pause or resume automatic modes"),
    Binding("z", "not_now", "Not now", tooltip="put advice off, or cancel a move"),
    Binding("u", "app.undo", "Undo", tooltip="undo the last trim or other reset"),
    Binding("r", "open('rewind')", "Rewind", tooltip="pick a prompt to rewind to"),
    Binding("h", "open('history')", "History", tooltip="what each prompt and result cost"),
    Binding("b", "open('board')", "Sessions", tooltip="all sessions, and what was saved"),
    Binding("enter", "open('move')", "Detail", tooltip="the selected move's bill"),
    Binding("question_mark", "open('help')", "Help", tooltip="the keys, and what words mean"),
    Binding("q", "app.quit", "Quit", tooltip="quit"),
)

# These keys act only while the brake has paused something. Enter is not among them, so no stray key can answer.
PAUSE_KEYS: dict[PauseAnswer, Binding] = {
    "go on": Binding("g", "app.answer_pause('go on')", "Go on"),
    "trim and go on": Binding("t", "app.answer_pause('trim and go on')", "Trim, go on"),
    "stop": Binding("x", "app.answer_pause('stop')", "Stop"),
}

# In the desktop app and VS Code, these could only be refused, so they are not listed.
_TERMINAL_ONLY = ("app.undo", "open('rewind')", "toggle_wrong_path")

COMMANDS = (
    Command("copy", "Copy", "the selected move's command"),
    Command("open('savings')", "Saved", "what the advisor saved this week"),
    Command("open('contents')", "Contents", "what fills the context"),
    Command("open('brief')", "Brief", "read or edit a handoff's brief"),
    Command("open('findings')", "Findings", "read them all, or dismiss one"),
    Command("open('compaction_audit')", "Lost", "what the last compaction lost"),
    Command("toggle_done", "Task done", "say that the task is done"),
    Command("toggle_wrong_path", "Wrong path", "say that this is a wrong path"),
    Command("app.mute", "Mute", "the bell and notifications"),
)


def is_listed(action: str, advice: Advice | None) -> bool:
    if advice is None or not advice.prices.materials.host:
        return True
    if action == "toggle_done":
        return not advice.prices[CLEAR].unavailable
    return action not in _TERMINAL_ONLY
