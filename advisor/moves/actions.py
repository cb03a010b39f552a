"""What carrying out a move comes to. Each action has the `text` that a person would type for it."""

from msgspec import Struct

from advisor import words
from advisor.brief.compose import Brief


class SlashCommand(Struct, frozen=True):
    name: str
    arguments: str = ""

    @property
    def text(self) -> str:
        return f"/{self.name} {self.arguments}".strip()


class LoadBrief(Struct, frozen=True):
    brief: Brief
    session_id: str

    @property
    def text(self) -> str:
        return f"session-advisor handoff {words.shell_word(self.session_id)} --arm"


class RewindTo(Struct, frozen=True):
    """Go back to just before this prompt."""

    prompt_id: str  # its row's uuid
    prompt: str
    is_first: bool  # a plugin cannot go back to it

    @property
    def text(self) -> str:
        return "/rewind"


class Ping(Struct, frozen=True):
    @property
    def text(self) -> str:
        return "/btw reply with ok"


Action = SlashCommand | LoadBrief | RewindTo | Ping
