"""What flows down to the panels, and what flows up from the screens."""

from pathlib import Path

from msgspec import Struct
from textual.message import Message

from advisor.live.state import State
from advisor.pricing.moves import MoveName


class Frame(Struct, frozen=True):
    state: State = State()
    now: float = 0
    selected: MoveName = "continue"
    muted: bool = False


class Said(Message):
    """The user changed some of the `UserHints`."""

    def __init__(self, **changes: object) -> None:
        super().__init__()
        self.changes = changes


class Copied(Message):
    def __init__(self, text: str, notice: str) -> None:
        super().__init__()
        self.text = text
        self.notice = notice


class Followed(Message):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path


class Armed(Message):
    """The brief is to wait for the next /clear, or with `wanted` false, to wait no longer."""

    def __init__(self, wanted: bool = True) -> None:
        super().__init__()
        self.wanted = wanted
